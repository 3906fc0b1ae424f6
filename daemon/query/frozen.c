#include "query/frozen.h"

#include "base/inputs.h"
#include "query/judge/noise.h"
#include "query/match/match.h"

struct query *query_fork(struct pool *pool, const struct query *frozen, struct warnings *warnings)
{
	struct query *query = pool_copy(pool, frozen, sizeof(*query));

	query->pool = pool;
	query->warnings = warnings;
	query->pairs = pairs_fork(pool, &frozen->pairs, query->side_count);
	query->sides = pool_copy(pool, frozen->sides, query->side_count * sizeof(struct side));
	for (struct side *side = query->sides + 1; side < query->sides + query->side_count; side++)
		side->noise = noise_fork(pool, side->noise);
	return query;
}

struct step_call {
	const struct query *query;
	query_step *step;
	void *context;
	bool carries_warnings;
};

/* The value of a memo that is on a query begins with a query, as the basis of later ones. */
struct stepped_query {
	struct query query;
	const void *value;
};

static struct error *take_step(struct pool *pool, void *context, const void **out)
{
	const struct step_call *call = context;
	struct stepped_query *stepped = pool_new(pool, struct stepped_query);
	struct warnings *warnings = pool_new(pool, struct warnings);

	warnings->pool = pool;
	if (call->carries_warnings)
		warnings_replace(warnings, call->query->warnings);
	stepped->query = *query_fork(pool, memo_value(call->query->memo), warnings);
	stepped->query.memo = call->query->memo;
	stepped->query.suite = call->query->suite;
	*out = stepped;
	TRY(call->step(&stepped->query, call->context, &stepped->value));
	stepped->query.suite = NULL;
	/* A suite is no part of the key, so a value that may rest on it serves only once. */
	if (call->query->suite)
		inputs_distrust();
	return NULL;
}

static struct error *get_step(struct memo_key *key, struct step_call call, const struct memo **out)
{
	memo_key_add(key, (uintptr_t)call.step);
	memo_key_add(key, call.carries_warnings);
	memo_key_add(key, (bool)call.query->suite);
	return memo_get(call.query->pool, key, take_step, &call, out);
}

struct error *query_derive(const struct query *query, struct memo_key key, query_step *step,
			   void *context, const void **out)
{
	const struct memo *memo;

	TRY(get_step(&key, (struct step_call){query, step, context, false}, &memo));
	*out = ((const struct stepped_query *)memo_value(memo))->value;
	return NULL;
}

struct error *query_advance(struct query *query, struct memo_key key, query_step *step,
			    void *context, const void **out)
{
	const struct suite *suite = query->suite;
	const struct memo *memo;

	vec_each (warning, &query->warnings->list) {
		memo_key_add_text(&key, warning->code);
		memo_key_add_text(&key, warning->message);
		memo_key_add_text(&key, warning->recording);
		memo_key_add(&key, warning->share);
		memo_key_add(&key, warning->is_ordinary);
		memo_key_add(&key, warning->is_minor);
	}
	TRY(get_step(&key, (struct step_call){query, step, context, true}, &memo));
	const struct stepped_query *stepped = memo_value(memo);

	warnings_replace(query->warnings, stepped->query.warnings);
	*query = *query_fork(query->pool, &stepped->query, query->warnings);
	query->memo = memo;
	query->suite = suite;
	*out = stepped->value;
	return NULL;
}
