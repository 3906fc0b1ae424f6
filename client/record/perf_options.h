/* As much of the syntax of `perf record` as it takes to pass its options on. */
#pragma once

#include "base/common.h"

/* Whether the word after this option is its value, as after -F or --call-graph. */
bool perf_option_takes_next(const char *option);
/* Whether any of the words, which end with NULL, is this option. Either spelling can be absent. */
bool perf_options_have(const char *const *words, char letter, const char *name);
