/*
 * Serials are the parts of a name that Go's compiler or the JVM makes up, and that can differ in
 * another build or run: the 2 in `main.run.func2`, or the 14 in `App$$Lambda$14.apply`.
 */
#pragma once

#include "base/pool.h"

/* `at` is NULL if there is none. */
struct serial {
	const char *at;
	size_t length;
};

/* Finds the first serial in `name` that begins at `from` or later. */
typedef struct serial serial_finder(const char *name, const char *from);

serial_finder go_serial, jvm_serial;

/* A copy with `*` for each serial. NULL if the name has none. */
const char *name_without_serials(struct pool *pool, const char *name, serial_finder *find);
/* Equal for names that differ only in serials. 0 if the name has none. */
uint64_t hash_without_serials(const char *name, serial_finder *find);
