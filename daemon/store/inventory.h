/* Counts what the store holds, and removes what it has no room for. For store/ alone. */
#pragma once

#include "store/folder.h"

/*
 * Keeps the most recently used entries that fit in `room`, and the contents that they name.
 * Afterwards the lock has the true count of bytes.
 */
struct error *inventory_trim(struct store_lock *lock, uint64_t room);
