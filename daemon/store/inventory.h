/* Counts what the store holds, and removes what it has no room for. For store/ alone. */
#pragma once

#include "store/folder.h"

/*
 * Ends a write: if the store is over its limit, removes what was used longest ago, and the cache
 * before any entry. It leaves the count of bytes for the next writer.
 */
struct error *inventory_settle(struct store_lock *lock);
/* Removes all entries, and the cache. */
struct error *inventory_clear(struct store_lock *lock);
