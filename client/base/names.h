/* Function names made short enough to read. Results are in the arena, or are the input. */
#pragma once

#include "client/base/json.h"

/* Replaces each long list of template arguments with "...", in a name or in a sentence. */
const char *name_fold(const char *text);
/*
 * Folds the names of functions throughout a result, in place. Names that would become equal keep
 * the arguments that tell them apart.
 */
void names_fold_all(cJSON *result);

/*
 * Fits safe text into `width` columns. First goes what is in brackets, then the scopes from the
 * left, then a mark such as " [inlined in new]", and last the function's own name. Both halves of
 * "old -> new" keep a part.
 */
const char *name_cut(const char *name, size_t width);
/* The function of a row, a cell or a frame, with the signature where it has one. */
const char *name_with_signature(const char *symbol, const char *signature);
