/* The benchmarks of a comparison, as a table. */
#pragma once

#include "client/commands/query.h"

/* Prints nothing where the verdict's own line says it all. */
void benchmarks_print(const struct answer *answer);
/* Calls `print` under a heading for each benchmark that has causes to show, the slower first. */
void benchmarks_print_each(const struct answer *answer, void (*print)(const struct answer *own));
