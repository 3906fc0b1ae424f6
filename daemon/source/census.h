/*
 * Lists the project's own source files of some binaries, sampled or not: those that the debug
 * information names, and the headers that those include.
 */
#pragma once

#include "base/interner.h"
#include "source/source.h"

/* The text that was compiled, or NULL if there is no such file or it cannot be trusted. */
typedef const struct source_text *text_finder(void *context, struct binary_file use);

/* Whether the compiler left out a line of a file's text. */
typedef bool skip_finder(void *context, const struct source_text *text, uint32_t line);

struct file_census {
	struct pool *pool;
	text_finder *find_text;
	void *context;
	skip_finder *is_skipped; /* optional: an #include that was left out is not followed */
	binary_file_vec files;	 /* each path once */
	struct interner paths, folders;
	struct interner known_names; /* of headers: those sought so far, and the endings of paths */
};

struct file_census census_start(struct pool *pool, text_finder *find_text, void *context);
void census_add_binary(struct file_census *census, struct binary *binary);
/* Call it last. It asks for the text of every file. */
void census_add_included(struct file_census *census);
