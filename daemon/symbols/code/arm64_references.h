/*
 * arm64 code builds an address in steps: `adrp` gives a page, and an `add`, a load or a store adds
 * the rest. gcc takes one step more: it reaches all the variables of a file from a "section
 * anchor", at distances that shift when a variable is added. So registers are followed along the
 * function's branches, and each step gets the address that it really means.
 */
#pragma once

#include "symbols/code/decode.h"

/* What references_find() does for arm64. It keeps nothing in the pool. */
void arm64_references_find(struct pool *pool, decoded_vec *instructions);
