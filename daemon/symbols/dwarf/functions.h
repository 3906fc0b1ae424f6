/*
 * Source functions and lines. A symbol is a piece of machine code; a function is what the
 * programmer wrote. One function can have several symbols (`f`, `f.cold`, `f.isra.0`) and any
 * number of inlined copies, and within one binary all of them give the same `struct function`
 * pointer. Different functions with one printed name give different pointers. Any thread; results
 * last with the binary.
 */
#pragma once

#include "symbols/binary.h"

/* One per path in a binary, so pointers compare. */
struct source_file {
	const char *path;		/* with the compilation folder, and without `.` and `..` */
	const char *compilation_folder; /* NULL if unknown */
	bool has_md5;
	uint8_t md5[16];
};

struct function {
	const char *name; /* as perf prints it, less the suffix of a clone */
	/*
	 * The name, and what tells overloads and generic instances apart: `work(int)`, `sum<u32>`.
	 * It has no hash, clone suffix, return type or `@@VERSION`, and is the same whether or not
	 * the build inlined it. Where nothing tells two functions apart, they have the same one.
	 */
	const char *signature;
	/* For a function local to one file (a header too), that file's base name; else NULL. */
	const char *unit;
	const struct source_file *file; /* of the definition; NULL without debug information */
	uint32_t line;
	/*
	 * Where the first closure type among its template arguments or enclosing scopes is
	 * declared, else NULL and 0. Its name then has a counter in it, which an edit can change.
	 */
	const struct source_file *lambda_file;
	uint32_t lambda_line;
	bool is_unplaced; /* see unplaced.h */
};

/* One level of an inline chain. */
struct location {
	const struct function *function; /* NULL for code with lines but no name */
	const struct source_file *file;	 /* NULL if unknown */
	uint32_t line;			 /* in an outer level, the line of the inlined call */
};

/* Innermost first. The last is the out-of-line function. Empty if nothing is known. */
struct inline_chain {
	const struct location *levels;
	uint32_t depth;
};

/*
 * The function that a symbol is, or is a part of; never NULL. It reads as little debug information
 * as it can, and without any it does what symbols alone allow.
 */
const struct function *functions_of_symbol(struct binary *binary, uint32_t symbol);
/* Resolves each address once, however often it is asked; a large batch uses the cores. */
void functions_locate(struct binary *binary, const uint64_t *addresses, size_t count,
		      struct inline_chain *out);
/* A .dwo or dwz file that was not found when these addresses were located, or NULL. */
const char *functions_missing_file(struct binary *binary, const uint64_t *addresses, size_t count);
/* Every file that the debug information names, sampled or not. The array is `pool`'s. */
const struct source_file *const *functions_source_files(struct pool *pool, struct binary *binary,
							size_t *count);

/* Either can be NULL. */
struct unit_facts {
	const char *name;
	const char *producer; /* the compiler, and with gcc its flags */
};

/* Of the compilation unit that has code at the address. */
struct unit_facts functions_unit_at(struct binary *binary, uint64_t address);
/* Whether the binary has debug information at all, which this does not read, or is a JIT's with
 * source files. */
bool functions_have_lines(struct binary *binary);
