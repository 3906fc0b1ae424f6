/* Gives back what an idle daemon does not need: freed memory, and profiles of deleted files. */
#pragma once

#include "base/common.h"

/* On the loop thread, about once a second. `active_ms` is when a client was last served. */
void idle_cleanup_if_due(int64_t active_ms);
bool idle_cleanup_is_running(void);
