/* As much of the syntax of `perf record` as it takes to pass its options on. */
#pragma once

#include "base/common.h"

/* Whether the word after this option is its value, as after -F or --call-graph. */
bool perf_option_takes_next(const char *option);
/* How many words the option at `words` has: 2 if its value is the next one, and otherwise 1. */
size_t perf_option_length(const char *const *words);
/* Whether the word is this option. Either spelling can be absent. */
bool perf_option_is(const char *word, char letter, const char *name);
/* Whether any of the words, which end with NULL, is this option. Either spelling can be absent. */
bool perf_options_have(const char *const *words, char letter, const char *name);
