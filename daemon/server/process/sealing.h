/*
 * The two filters that `perfq record` runs, in a process of their own and with no socket. Each
 * reads standard input and writes standard output. They are no part of the public interface.
 *
 *     perfqd --spool
 *     perfqd --seal COMMAND-PID KALLSYMS remove|leave WORD...
 *
 * The third argument says what becomes of the JIT maps and jitdumps once the recording has them.
 */
#pragma once

#include "base/common.h"

/* `arguments` are those after the program's name. */
bool sealing_is_asked_for(char *const *arguments);
/* Prints the cause of a failure, and returns whether all went well. */
bool sealing_run(char *const *arguments);
