/* What the frames of folded stacks and flame graphs are called. Equal names have one id. */
#pragma once

#include "query/query.h"

struct frame_style {
	bool by_line;
	/*
	 * In folded stacks a name is only text: separators in it are replaced, and equal names in
	 * two binaries are one.
	 */
	bool is_folded;
};

struct frame_name {
	const char *text;
	/* Pair ids, of the first code that had this name. `line` is NO_ID if it names no line. */
	uint32_t function, line;
};

struct frame_names {
	struct query *query;
	struct frame_style style;
	VEC(struct frame_name) list;

	struct interner keys;
	struct idmap by_code;
	const char **files; /* by pair id */
};

struct frame_names *frame_names_create(struct query *query, struct frame_style style);
/* The id in `list`. Code whose line is NO_ID is named after its function. */
uint32_t frame_names_add(struct frame_names *names, uint32_t function, uint32_t line);

/* As in a table: qualified only if its binary has another function of that name. */
const char *frame_names_function(struct query *query, uint32_t function);
/* A file's path on the last side that has it. */
const char *frame_names_path(const struct query *query, uint32_t file);
