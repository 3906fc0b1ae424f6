/* The two small protocols of sd_listen_fds(3) and sd_notify(3). */
#pragma once

#include "base/error.h"

/* The listening socket that the service manager passed, or -1 in *out if it passed none. */
struct error *systemd_take_socket(int *out);
/* Tells the service manager, if there is one: "READY=1", say. */
void systemd_notify(const char *state);
