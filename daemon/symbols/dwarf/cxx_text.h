/* The C++ names that gcc writes into DWARF, as text. */
#pragma once

#include "base/pool.h"

/* Where the template arguments of `vector<int>` or `operator< <int>` begin, or else its end. */
size_t cxx_text_stem_length(const char *name);
/* How many there are in `<int, pair<a, b> >`. */
size_t cxx_text_count_arguments(const char *arguments);
/* In the demangler's spelling: `const long unsigned int*` becomes `unsigned long const*`. */
const char *cxx_text_respell(struct pool *pool, const char *text);
