/* An entry as a file. For store/ alone. */
#pragma once

#include "store/folder.h"

/* False if it is absent. A damaged one is complained of and removed. Does not count as a use. */
bool entry_read(struct pool *pool, const char *key, struct stored_entry *out);
struct error *entry_write(struct store_lock *lock, const char *key,
			  const struct store_entry *entry);
