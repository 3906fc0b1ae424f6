/*
 * Functions as a symbol table alone gives them, for a query that shows no source places and so can
 * leave the debug information unread. They are other objects than those of functions.h. Any thread.
 */
#pragma once

#include "symbols/dwarf/functions.h"

/* The function that a symbol is, or is a part of; never NULL. */
const struct function *unplaced_of_symbol(struct binary *binary, uint32_t index);
/* Whether debug information could give the function another name. */
bool unplaced_may_be_misnamed(const struct function *function);
/* For two functions of one name: whether debug information would tell them apart the same way. */
bool unplaced_are_overloads(const struct function *a, const struct function *b);
