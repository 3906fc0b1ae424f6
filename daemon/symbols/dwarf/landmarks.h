/*
 * What the debug information knows of a source file's text: where names are declared, and where
 * code starts. gcc and rustc write no checksum, so this is all that a text can be checked against.
 */
#pragma once

#include "base/vec.h"
#include "symbols/dwarf/functions.h"

struct landmark {
	uint32_t line;
	uint32_t column : 31; /* in bytes from 1; 0 if unknown */
	uint32_t is_function : 1;
	const char *name; /* NULL for code. A template's has its arguments. */
};

typedef VEC(struct landmark) landmark_vec;
typedef VEC(const struct source_file *) source_file_vec;

struct landmarks {
	uint64_t hash;
	landmark_vec names; /* by line */
	landmark_vec code;
	_Atomic uint64_t fitting_text; /* the hash of a text that was found to fit them all */
};

/* Never NULL; empty for a file of the system. Any thread. They last as long as the binary. */
struct landmarks *functions_landmarks(struct binary *binary, const struct source_file *file);
/* Likewise, the files that are compiled together with it, but for those of the system. */
const source_file_vec *functions_companions(struct binary *binary, const struct source_file *file);

struct units;

/* The same two, for the caller that holds the lock of the units. */
struct landmarks *landmarks_of_file(struct units *units, const struct source_file *file);
const source_file_vec *landmarks_companions(struct units *units, const struct source_file *file);
