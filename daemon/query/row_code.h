/* What became of the code of a comparison's rows, from the first side to the last. */
#pragma once

#include "query/explain/code_change.h"
#include "query/judge/judge.h"

struct row_code {
	struct query *query;
	const struct family *family;
	struct code_changes *changes;
	struct idmap known; /* enum code_change, by function */
};

struct row_code *row_code_create(struct query *query, const struct family *family);

/*
 * Of the row's line if it has one, and else of its function; either can be NO_ID. A function takes
 * time to compare, so it stays unknown where `weights` are small and their change is within noise.
 */
enum code_change row_code_change(struct row_code *code, uint32_t function, uint32_t line,
				 const struct weight *weights);
