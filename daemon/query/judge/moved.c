#include "query/judge/moved.h"

#include <math.h>

#include "base/hash.h"
#include "query/compare.h"
#include "query/judge/call_graph.h"

/* Code with less than this part of its cost on one side is new or gone, but for stray samples. */
#define STRAY_PART 0.05
/* A loss and a gain are taken as related if they differ by less than this part of the greater. */
#define LIKE_AMOUNTS 0.3
/* A caller with more of the total than this has callees that do unrelated things. */
#define WIDEST_CALLER 0.5

enum {
	MOST_SAMPLES_FOR_CALLERS = 200000,
	MOST_NEW_LEVELS = 8,
};

/* What a caller's callees and its own code gained and lost. All amounts are positive. */
struct caller_balance {
	double growth, new_growth; /* the second is the part in calls that are new */
	double own_fall, fall, gone;
	/* The part of each kind of growth that the falls make up for. */
	double covered, new_covered;
};

struct move_search {
	const struct family *family;
	const struct query *query; /* the family's, or the same with stacks */
	uint32_t side;
	const struct call_graph *graph; /* NULL without stacks */
	const struct weight *self;	/* by function */
	struct caller_balance *balances;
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

static bool is_new(const struct move_search *search, const struct weight *weights)
{
	return compare_cost(search->query, 0, weights) <
	       STRAY_PART * compare_cost(search->query, search->side, weights);
}

static bool is_gone(const struct move_search *search, const struct weight *weights)
{
	return compare_cost(search->query, search->side, weights) <
	       STRAY_PART * compare_cost(search->query, 0, weights);
}

static bool are_alike(double a, double b)
{
	return fabs(a - b) < LIKE_AMOUNTS * fmax(a, b);
}

static void settle(const struct move_search *search, uint32_t function)
{
	struct caller_balance *balance = &search->balances[function];
	const struct weight *inclusive = weights_at(search, search->graph->inclusive, function);
	bool is_narrow = query_share(search->query, 0, query_sum(search->query, 0, inclusive)) <
			 100 * WIDEST_CALLER;

	if (balance->growth <= 0)
		return;
	balance->own_fall = fmax(-change_of(search, weights_at(search, search->self, function)), 0);

	double all_falls = balance->own_fall + balance->fall;
	bool traded = are_alike(all_falls, balance->growth);

	balance->covered =
		fmin((traded && is_narrow ? all_falls : balance->own_fall) / balance->growth, 1);
	if (balance->new_growth > 0)
		balance->new_covered =
			fmin(balance->covered +
				     (traded ? balance->fall : balance->gone) / balance->new_growth,
			     1);
}

static double covered_part(const struct move_search *search, const struct call_edge *edge)
{
	if (edge->caller == NO_ID)
		return 0;
	const struct caller_balance *balance = &search->balances[edge->caller];

	return is_new(search, edge->weights) ? balance->new_covered : balance->covered;
}

/* The part of the growth of a function's calls that its callers make up for. */
static const double *cover_functions(struct pool *pool, const struct move_search *search)
{
	size_t count = search->query->pairs.functions.count;
	double *covered = pool_new_array(pool, double, count);
	double *growth = pool_new_array(pool, double, count);

	vec_each (edge, &search->graph->edges) {
		double change = edge->caller == edge->callee ? 0 : change_of(search, edge->weights);

		growth[edge->callee] += fmax(change, 0);
		covered[edge->callee] += fmax(change, 0) * covered_part(search, edge);
	}
	for (size_t function = 0; function < count; function++)
		covered[function] = growth[function] > 0 ? covered[function] / growth[function] : 0;
	return covered;
}

static const double *balance_callers(struct pool *pool, struct move_search *search)
{
	uint32_t count = (uint32_t)search->query->pairs.functions.count;

	search->balances = pool_new_array(pool, struct caller_balance, count);
	vec_each (edge, &search->graph->edges) {
		if (edge->caller == NO_ID || edge->caller == edge->callee)
			continue;
		struct caller_balance *balance = &search->balances[edge->caller];
		double change = change_of(search, edge->weights);

		*(change > 0 ? &balance->growth : &balance->fall) += fabs(change);
		balance->new_growth += is_new(search, edge->weights) ? fmax(change, 0) : 0;
		balance->gone += is_gone(search, edge->weights) ? fmax(-change, 0) : 0;
	}
	for (uint32_t function = 0; function < count; function++)
		settle(search, function);

	/* A new function hands on to its callees what its own callers gave up. */
	const double *covered = cover_functions(pool, search);

	bool changed = true;

	for (int level = 0; changed && level < MOST_NEW_LEVELS; level++) {
		changed = false;
		for (uint32_t function = 0; function < count; function++)
			if (covered[function] > search->balances[function].new_covered &&
			    is_new(search,
				   weights_at(search, search->graph->inclusive, function))) {
				search->balances[function].new_covered = covered[function];
				changed = true;
			}
		covered = changed ? cover_functions(pool, search) : covered;
	}
	return covered;
}

static const char *file_of(const struct query *query, uint32_t function)
{
	const struct function *source = pairs_last_function(query, function)->entry->function;

	return source && source->file ? base_name(source->file->path) : NULL;
}

/* Without callers, all that shows a replacement is a neighbour that went, and cost as much. */
static bool replaces_a_function(const struct move_search *search, uint32_t function, bool *replaced)
{
	const struct query *query = search->query;
	const struct function_pair *pairs = query->pairs.functions.items;
	const struct weight *own = weights_at(search, search->self, function);

	for (uint32_t other = 0; is_new(search, own) && other < query->pairs.functions.count;
	     other++) {
		const struct weight *theirs = weights_at(search, search->self, other);

		if (!replaced[other] && pairs[other].binary == pairs[function].binary &&
		    is_gone(search, theirs) &&
		    same_text(file_of(query, other), file_of(query, function)) &&
		    are_alike(-change_of(search, theirs), change_of(search, own)))
			return replaced[other] = true;
	}
	return false;
}

static uint64_t identity_of(const struct query *query, uint32_t function)
{
	const struct function_member *member = pairs_last_function(query, function);
	uintptr_t source = (uintptr_t)member->entry->function;

	return hash_text(member->dso, hash_text(member->entry->name, source));
}

/* What is left of a growth must be too small to tell from nothing. */
static bool is_made_up_for(struct estimate growth, double rest)
{
	return rest < fmin(growth.margin, growth.change / 2);
}

static void mark_side(const struct table *table, struct move_search search, bool *moved)
{
	const struct query *query = table->query;
	SCRATCH_POOL(scratch, query->pool);
	const double *covered = search.graph ? balance_callers(scratch, &search) : NULL;
	bool *replaced = pool_new_array(scratch, bool, search.query->pairs.functions.count);
	struct idmap functions = {.pool = scratch};

	for (uint32_t id = 0; search.query != query && id < search.query->pairs.functions.count;
	     id++)
		idmap_put(&functions, identity_of(search.query, id), id);
	for (size_t row = 0; row < table->rows.count; row++) {
		struct estimate growth =
			judge_row(search.family, search.side, table_ranked_weights(table, row));
		uint32_t function = table_row_function(table, row);
		bool *flag = &moved[row * query->side_count + search.side];

		if (is_growth(growth) && function != NO_ID && search.query != query)
			function = idmap_get(&functions, identity_of(query, function));
		if (!is_growth(growth) || function == NO_ID)
			continue;
		double own = change_of(&search, weights_at(&search, search.self, function));

		if (table->keys & KEY_SRCLINE && !table->children)
			*flag = is_made_up_for(growth, own);
		if (*flag || !search.graph) {
			*flag = *flag || replaces_a_function(&search, function, replaced);
			continue;
		}
		double inclusive =
			change_of(&search, weights_at(&search, search.graph->inclusive, function));

		*flag = is_made_up_for(growth, inclusive * (1 - covered[function]));
	}
}

/* Cost can only have moved to a row if other rows lost a good part of it. */
static bool may_have_moved(const struct table *table, const struct family *family)
{
	for (uint32_t side = 1; side < table->query->side_count; side++) {
		double least_growth = INFINITY, falls = 0;

		for (size_t row = 0; row < table->rows.count; row++) {
			struct estimate own =
				judge_row(family, side, table_ranked_weights(table, row));

			if (is_growth(own))
				least_growth = fmin(least_growth, own.change);
			if (own.change < -2 * own.error)
				falls -= own.change;
		}
		if (least_growth < (table->children ? INFINITY : 2 * falls))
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
	struct query_request *request = pool_copy(query->pool, query->request, sizeof(*request));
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
			 const bool **out)
{
	struct query *query = table->query;
	bool *moved = pool_new_array(query->pool, bool, table->rows.count * query->side_count);
	struct move_search search = {.family = family, .query = query};

	*out = moved;
	if (!(table->keys & (KEY_SYMBOL | KEY_SRCLINE)) || !may_have_moved(table, family))
		return NULL;
	if (can_read_callers(query, needs_callers)) {
		struct query *with_callers;

		TRY(open_with_callers(query, &with_callers));
		search.query = with_callers;
		search.graph = call_graph_build(with_callers);
	}
	search.self =
		search.graph ? search.graph->self : query_function_weights(query->pool, query);
	for (search.side = 1; search.side < query->side_count; search.side++)
		mark_side(table, search, moved);
	return NULL;
}
