/* The parameters that all queries share (`query` in common.json). */
#pragma once

#include "query/query.h"
#include "server/rpc/method.h"

struct side_count {
	uint32_t least, most;
};

/*
 * Reads them, gets the profiles and opens the query. `wanted` has what the method adds: its needs,
 * its subject, and whether stacks are optional. `sides` bounds how many the method takes.
 */

struct error *query_params_open(struct call *call, struct query_request wanted,
				struct side_count sides, struct query **out);

/* The texts stay the request's. */
text_vec query_params_texts(struct pool *pool, const cJSON *array);
/* A side's options, with those of the top level where it has none. `side` can be NULL. */
struct symbol_options query_params_symbol_options(const cJSON *params, const cJSON *side);

struct page {
	size_t first, end;
};

/* The part of a list of `count` that `offset` and `limit` ask for. */
struct page query_params_page(const cJSON *params, size_t count);
