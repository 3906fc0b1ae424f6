/* Binaries, names and pairs depend on no filter, so queries of the same runs share one pairing. */
#include <stdatomic.h>

#include "query/match/match.h"
#include "query/memo.h"
#include "query/stages.h"

static _Atomic uint64_t pairing_count;

uint64_t query_pairing_count(void)
{
	return pairing_count;
}

/* The matcher sees only this request, so it cannot come to depend on what is left out. */
static struct query_request *request_without_filters(const struct query *query)
{
	struct query_request *request = query_request_copy(query->pool, query->request);

	vec_each (side, &request->sides)
		side->selection = (struct selection){.symbols = side->selection.symbols};
	request->needs &= NEED_LINES;
	/* A name can be one that only the debug information has. */
	request->omits_places &= !request->symbols.count;
	request->subject = NULL;
	request->dsos = request->symbols = (text_vec){0};
	request->max_stack = request->looks = 0;
	request->fail_above = 0;
	request->stacks_are_optional = request->relative = request->runtime_frames = false;
	request->per_second = request->has_gate = false;
	request->has_chosen_runs = request->in_elapsed_time = false;
	return request;
}

struct pairing_order {
	const struct query *query;
	const struct query_request *request;
};

static struct error *make_pairing(struct pool *pool, void *context, const void **out)
{
	const struct pairing_order *order = context;
	struct query *query = query_create(pool, order->request);

	pairing_count++;
	query->names_all_frames = order->query->names_all_frames;
	query->seeks_inlined_functions = order->query->seeks_inlined_functions;
	query->hides_runtimes = order->query->hides_runtimes;
	stage_lay_out_runs(query);
	for (uint32_t run = 0; run < query->run_count; run++)
		query->runs[run].index = order->query->runs[run].index;
	stage_bind(query);
	match_binaries(query);
	stage_name(query);
	TRY(match_functions_and_lines(query));
	if (!query->request->by_name)
		pairs_index_names(query);
	*out = query;
	return NULL;
}

static void take_over_warnings(struct query *query, const struct warnings *warnings)
{
	size_t *places = pool_new_array(query->pool, size_t, warnings->list.count + 1);

	for (size_t i = 0; i < warnings->list.count; i++)
		places[i + 1] = 1 + warnings_take_over(query->warnings, &warnings->list.items[i]);
	vec_each (file, &query->pairs.files)
		for (uint32_t side = 0; side < query->side_count; side++)
			file->sides[side].warning = places[file->sides[side].warning];
}

struct error *stage_pair(struct query *query)
{
	struct pairing_order order = {query, request_without_filters(query)};
	struct memo_key key = memo_key_on(query->pool, NULL);

	key.is_general = true;
	query_request_add_to_key(&key, order.request);
	memo_key_add(&key, query->names_all_frames);
	memo_key_add(&key, query->seeks_inlined_functions);
	memo_key_add(&key, query->hides_runtimes);
	for (uint32_t run = 0; run < query->run_count; run++)
		memo_key_add(&key, (uintptr_t)query->runs[run].index);
	TRY(memo_get(query->pool, &key, make_pairing, &order, &query->pairing));
	const struct query *paired = memo_value(query->pairing);

	for (uint32_t run = 0; run < query->run_count; run++)
		query->runs[run].dsos = paired->runs[run].dsos;
	query->pairs = pairs_fork(query->pool, &paired->pairs, query->side_count);
	vec_unshare(query->pool, &query->pairs.functions);
	take_over_warnings(query, paired->warnings);
	return NULL;
}
