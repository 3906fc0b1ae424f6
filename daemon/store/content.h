/* The bytes of items, in files that never change. For store/ alone. */
#pragma once

#include "store/folder.h"

/* Whether the text has the form of a hash. */
bool content_hash_is_valid(const char *text);
/* Fills in the item's hash from its input, and writes the bytes unless they are there. */
struct error *content_put(struct store_lock *lock, struct store_item *item);
