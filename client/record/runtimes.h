/* Has node, Python and the JVM name the code that they run. */
#pragma once

#include "client/record/process.h"

/*
 * Returns the launch's environment with the runtimes' switches, which so also reach a runtime that
 * a script starts. A runtime for which the launch has a switch of its own is left as it is.
 */
const char *const *runtimes_environment(const struct launch *launch);
/* Such a user may want the runtime's files for another tool, so they are not removed. */
bool runtimes_are_switched_by_user(const struct launch *launch);
