/*
 * A query in a memo (memo.h) is frozen. A request works on a fork of it, which shares its weights,
 * steps and pairs, and has its own list of what a method adds: files, lines, texts and warnings.
 */
#pragma once

#include "query/memo.h"
#include "query/query.h"

/* It takes over none of the frozen query's warnings. */
struct query *query_fork(struct pool *pool, const struct query *frozen, struct warnings *warnings);

/* Starts the key of something that is worked out from the query. */
static inline struct memo_key query_key(const struct query *query)
{
	return memo_key_on(query->pool, query->memo);
}

/* Works a value out in `query->pool`. The rules of a memo_maker hold. */
typedef struct error *query_step(struct query *query, void *context, const void **out);

/*
 * Runs a step on a fork of the query as it was opened or last advanced, unless the step's value is
 * kept. That lasts as long as the query. Whatever the step adds to its fork is lost.
 */
struct error *query_derive(const struct query *query, struct memo_key key, query_step *step,
			   void *context, const void **out);
/*
 * As query_derive(), and then the query and its warnings are as if the step had run on them.
 * Nothing must have been added to the query before. The queries that the value points to are
 * frozen, so the caller puts `query` or forks in their place.
 */
struct error *query_advance(struct query *query, struct memo_key key, query_step *step,
			    void *context, const void **out);
