/* Source lines with their costs, as `lines` and `annotate` show them. */
#pragma once

#include "client/commands/annotate/costs.h"

/*
 * Prints the rows of a result's `list`: for people in the order of the file, with gaps folded, and
 * for quickfix hottest first. Quickfix names `local_path` for their file, unless that is NULL.
 */
void source_print(const struct answer *answer, const char *list, const char *local_path);
