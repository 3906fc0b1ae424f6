/* Going into the background, while the caller waits to hear that the start went well. */
#pragma once

#include "base/error.h"

/*
 * Before any thread starts. Returns in a child that has only the standard descriptors. The parent
 * exits with 0 after detach_finish() or the child's own exit with 0, and otherwise with 2.
 */
struct error *detach_begin(void);
/* Lets go of the caller's descriptors, and of the caller. Standard error becomes SOCKET.log. */
void detach_finish(const char *socket);
