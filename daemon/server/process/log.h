/* One line on standard error for each event, in the form that the journal wants if it listens. */
#pragma once

#include <syslog.h>

#include "base/common.h"

/* Before log_start(), nothing is logged. `is_own_file` lets the log be emptied when it is long. */
void log_start(bool is_own_file);
/* `level` is LOG_INFO, LOG_WARNING or LOG_ERR. Any thread; never waits for a reader. */
void log_line(int level, const char *format, ...) PRINTF_LIKE(2);
