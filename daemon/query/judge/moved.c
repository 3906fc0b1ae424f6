#include "query/judge/moved.h"

#include <math.h>

#include "base/hash.h"
#include "query/compare.h"
#include "query/judge/caller_balance.h"
#include "query/judge/moved_rule.h"
#include "query/judge/tail_calls.h"

/* A change of fewer standard errors than this is not looked into. */
#define NOTABLE_ERRORS 2

enum {
	MOST_SAMPLES_FOR_CALLERS = 200000,
};

struct move_search {
	const struct family *family;
	const struct query *query; /* the family's, or the same with stacks */
	bool needs_callers;
	uint32_t side;
	const struct call_graph *graph; /* NULL without stacks */
	const struct weight *self;	/* by function */
};

static const struct weight *weights_at(const struct move_search *search,
				       const struct weight *by_function, uint32_t function)
{
	return by_function + (size_t)function * search->query->run_count;
}

static double change_of(const struct move_search *search, const struct weight *weights)
{
	return judge_row(search->family, search->side, weights).change;
}

static bool is_absent(const struct move_search *search, const struct weight *weights, uint32_t side)
{
	return moved_is_absent(compare_cost(search->query, side, weights),
			       compare_cost(search->query, search->side - side, weights));
}

/* A gate weighs growth that is not significant too. */
static bool is_notable_growth(const struct move_search *search, struct estimate estimate)
{
	return is_growth(estimate) ||
	       (search->needs_callers && estimate.change > NOTABLE_ERRORS * estimate.error);
}

static const char *file_of(const struct query *query, uint32_t function)
{
	const struct function *source = pairs_last_function(query, function)->entry->function;

	return source && source->file ? base_name(source->file->path) : NULL;
}

/* Without callers, all that shows a replacement is a neighbour that went, and cost as much. */
static double cost_of_replaced(const struct move_search *search, uint32_t function,
			       uint32_t *successors)
{
	const struct query *query = search->query;
	const struct function_pair *pairs = query->pairs.functions.items;
	const struct weight *own = weights_at(search, search->self, function);
	double growth = change_of(search, own);

	if (!is_absent(search, own, 0))
		return 0;
	for (uint32_t other = 0; other < query->pairs.functions.count; other++) {
		const struct weight *theirs = weights_at(search, search->self, other);

		if ((successors[other] != NO_ID && successors[other] != function) ||
		    pairs[other].binary != pairs[function].binary ||
		    !is_absent(search, theirs, search->side) ||
		    !same_text(file_of(query, other), file_of(query, function)))
			continue;
		double fall = -change_of(search, theirs);

		if (moved_is_most_of(fall, growth) && moved_is_most_of(growth, fall)) {
			successors[other] = function;
			return moved_amount(growth, -fall);
		}
	}
	return 0;
}

static uint64_t identity_of(const struct query *query, uint32_t function)
{
	const struct function_member *member = pairs_last_function(query, function);
	uintptr_t source = (uintptr_t)member->entry->function;

	return hash_text(member->dso, hash_text(member->entry->name, source));
}

static void measure_side(const struct table *table, const struct move_search *search, double *moved)
{
	const struct query *query = table->query;
	size_t count = search->query->pairs.functions.count;
	SCRATCH_POOL(scratch, query->pool);
	const struct moved_to_function *by_callers =
		search->graph ? caller_balance_settle(scratch, search->graph, search->family,
						      search->side)
			      : NULL;
	uint32_t *successors = pool_ids(scratch, count);
	struct idmap functions = {.pool = scratch};

	for (uint32_t id = 0; search->query != query && id < count; id++)
		idmap_put(&functions, identity_of(search->query, id), id);
	for (size_t row = 0; row < table->rows.count; row++) {
		struct estimate growth =
			judge_row(search->family, search->side, table_ranked_weights(table, row));
		uint32_t function = table_row_function(table, row);

		if (!is_notable_growth(search, growth))
			continue;
		if (function != NO_ID && search->query != query)
			function = idmap_get(&functions, identity_of(query, function));
		if (function == NO_ID || (table->children && !by_callers))
			continue;
		const struct weight *whole =
			table->children ? search->graph->inclusive : search->self;
		double rest = change_of(search, weights_at(search, whole, function));

		if (by_callers)
			rest -= table->children ? by_callers[function].inclusive
						: by_callers[function].own;
		else
			rest -= cost_of_replaced(search, function, successors);
		/* A row can be a part of a function, such as a line, to which the others are
		 * related. */
		moved[row * query->side_count + search->side] =
			moved_amount(growth.change, rest - growth.change);
	}
}

/* Cost can only have moved to a row if other rows lost a good part of it. */
static bool may_have_moved(const struct table *table, const struct move_search *search)
{
	for (uint32_t side = 1; side < table->query->side_count; side++) {
		double least_growth = INFINITY, falls = 0;

		for (size_t row = 0; row < table->rows.count; row++) {
			struct estimate own =
				judge_row(search->family, side, table_ranked_weights(table, row));

			if (is_notable_growth(search, own))
				least_growth = fmin(least_growth, own.change);
			if (own.change < -NOTABLE_ERRORS * own.error)
				falls -= own.change;
		}
		if (moved_is_most_of(table->children ? INFINITY : falls, least_growth))
			return true;
	}
	return false;
}

static bool can_read_callers(const struct query *query, bool needs_callers)
{
	size_t samples = 0;

	if (!query_has_stacks(query))
		return false;
	for (uint32_t run = 0; run < query->run_count; run++)
		samples += query->runs[run].samples->count;
	return needs_callers || query->request->needs & NEED_STACKS ||
	       samples <= MOST_SAMPLES_FOR_CALLERS;
}

/* A flat query names no callers, and one with a filter of names hides some. */
static struct error *open_with_callers(struct query *query, struct query **out)
{
	struct query_request *request = query_request_copy(query->pool, query->request);
	struct warnings *unread = pool_new(query->pool, struct warnings);

	*out = query;
	if (request->needs & NEED_STACKS && !request->dsos.count && !request->symbols.count)
		return NULL;
	request->needs = NEED_STACKS;
	request->dsos = request->symbols = (text_vec){0};
	unread->pool = query->pool;
	return query_open(query->pool, request, unread, out);
}

struct error *moved_find(const struct table *table, const struct family *family, bool needs_callers,
			 const double **out)
{
	struct query *query = table->query;
	double *moved = pool_new_array(query->pool, double, table->rows.count * query->side_count);
	struct move_search search = {family, query, .needs_callers = needs_callers};

	*out = moved;
	if (!(table->keys & (KEY_SYMBOL | KEY_SRCLINE)) || !may_have_moved(table, &search))
		return NULL;
	if (can_read_callers(query, needs_callers)) {
		struct query *with_callers;

		TRY(open_with_callers(query, &with_callers));
		struct call_graph *graph = call_graph_build(with_callers);

		tail_calls_restore(graph);
		search.query = with_callers;
		search.graph = graph;
	}
	search.self =
		search.graph ? search.graph->self : query_function_weights(query->pool, query);
	for (search.side = 1; search.side < query->side_count; search.side++)
		measure_side(table, &search, moved);
	return NULL;
}
