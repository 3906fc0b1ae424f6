/*
 * Puts a binary's tables in the store's cache, if they were slow to make: the index of large debug
 * information (dwarf/index.h), and the symbols of the running kernel. Any thread.
 */
#pragma once

#include "symbols/binary_source.h"

/* Whether the binary has had to make such a table, and nobody has set out to write it yet. */
bool cached_tables_are_due(const struct binary *binary);
/* Does nothing unless they are due. It can take seconds, and is not tried twice. */
void cached_tables_write(struct pool *pool, struct binary *binary);

/* The symbols of the running kernel itself, without its modules. False if they are not cached. */
bool cached_tables_read_kernel(struct pool *pool, struct symbol_table *out);
