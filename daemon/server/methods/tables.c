/* The methods `report`, `match` and `diff`: one table, ranked in three ways. */
#include "base/job.h"
#include "server/methods/query_params.h"
#include "server/methods/table_reply.h"
#include "server/rpc/params.h"

static const char *const key_names[] = {"comm", "pid",	  "tid",     "cpu",
					"dso",	"symbol", "srcfile", "srcline"};

struct ranked_row {
	double rank, weight;
	uint32_t row;
};

struct table_answer {
	struct call *call;
	struct table *table;
	struct noise noise;
	struct computation computation;
	uint32_t order;
	VEC(struct ranked_row) ranked;
};

static unsigned key_named(const char *name)
{
	unsigned bit = 0;

	while (!same_text(key_names[bit], name))
		bit++;
	return 1U << bit;
}

static unsigned reply_keys(struct call *call, unsigned fallback)
{
	text_vec names = query_params_texts(call->pool, params_get(call->params, "sort"));
	unsigned keys = 0;

	for (unsigned bit = 0; !params_get(call->params, "sort") && bit < COUNT_OF(key_names);
	     bit++)
		if (fallback >> bit & 1)
			vec_push(call->pool, &names, key_names[bit]);
	json_array(call->result, "sort");
	vec_each (name, &names) {
		if (!(keys & key_named(*name)))
			json_string(call->result, NULL, *name);
		keys |= key_named(*name);
	}
	json_end_array(call->result);
	return keys;
}

static struct error *build(struct table_answer *answer, unsigned default_keys,
			   struct side_count sides)
{
	struct call *call = answer->call;
	unsigned keys = reply_keys(call, default_keys);
	bool children = params_flag(call->params, "children");
	struct query_request wanted = {
		.needs = (keys & (KEY_SRCFILE | KEY_SRCLINE) ? NEED_LINES : 0U) |
			 (children ? NEED_STACKS : 0U)};
	struct query *query;
	size_t comparisons = 1; /* the total */

	TRY(query_params_open(call, wanted, sides, &query));
	answer->table = table_build(query, keys, children);
	for (size_t row = 0; row < answer->table->rows.count; row++)
		comparisons += noise_can_tell(query, table_ranked_weights(answer->table, row));
	answer->noise = noise_for(query, comparisons);
	return NULL;
}

static double largest_share(const struct query *query, const struct weight *weights)
{
	double largest = 0;

	for (uint32_t side = 0; side < query->side_count; side++) {
		double share = query_share(query, side, query_sum(query, side, weights));

		largest = GREATER(largest, share);
	}
	return largest;
}

/* Rows are numbered in the order of the files, so ties fall the same way each time. */
static int compare_ranked(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;

	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->row, b->row);
}

static void rank_rows(struct table_answer *answer,
		      double (*rank)(const struct table_answer *, const struct weight *))
{
	const struct table *table = answer->table;
	const struct query *query = table->query;
	double limit = params_real(answer->call->params, "percent_limit", 0);
	bool only_pairs = params_flag(answer->call->params, "baseline_only");

	for (uint32_t row = 0; row < table->rows.count; row++) {
		const struct weight *weights = table_ranked_weights(table, row);
		double share = largest_share(query, weights);

		job_poll_at(row);
		if (share >= limit && (!only_pairs || (query_sum(query, 0, weights).samples &&
						       compare_sides_present(query, weights) > 1)))
			vec_push(query->pool, &answer->ranked,
				 (struct ranked_row){rank(answer, weights), share, row});
	}
	vec_sort(&answer->ranked, compare_ranked);
}

static const double *unpaired_shares(const struct table *table)
{
	const struct query *query = table->query;
	double *shares = pool_new_array(query->pool, double, query->side_count);

	for (size_t row = 0; row < table->rows.count; row++)
		if (compare_sides_present(query, table_ranked_weights(table, row)) == 1)
			for (uint32_t side = 0; side < query->side_count; side++)
				shares[side] += query_share(
					query, side,
					query_sum(query, side, table_self_weights(table, row)));
	return shares;
}

static void reply_table(const struct table_answer *answer)
{
	struct json_writer *json = answer->call->result;
	const struct query *query = answer->table->query;
	struct table_style style = {&answer->noise, &answer->computation};
	struct page page = query_params_page(answer->call->params, answer->ranked.count);
	bool compares = query->side_count > 1;

	reply_query(json, query,
		    &(struct totals_extra){&answer->noise,
					   compares ? unpaired_shares(answer->table) : NULL});
	reply_noise_basis(json, query);
	json_uint(json, "count", answer->ranked.count);
	json_array(json, "rows");
	for (size_t i = page.first; i < page.end; i++) {
		job_poll();
		reply_row(json, answer->table, answer->ranked.items[i].row, &style);
	}
	json_end_array(json);
}

static double rank_by_period(const struct table_answer *answer, const struct weight *weights)
{
	return (double)query_sum(answer->table->query, 0, weights).period;
}

static double rank_pairs_first(const struct table_answer *answer, const struct weight *weights)
{
	return compare_sides_present(answer->table->query, weights) > 1;
}

static double rank_by_computation(const struct table_answer *answer, const struct weight *weights)
{
	if (answer->order == 0)
		return rank_by_period(answer, weights);
	return compare_rank(answer->table->query, answer->order, weights, &answer->computation);
}

static bool trips_gate(const struct table_answer *answer, const struct weight *weights,
		       double percent)
{
	const struct query *query = answer->table->query;
	double allowed = percent / 100 * query_mean_period(query, 0, query_total(query, 0));

	for (uint32_t side = 1; side < query->side_count; side++) {
		struct change_estimate estimate = noise_estimate(&answer->noise, side, weights);

		if (estimate.significant && estimate.change > allowed)
			return true;
	}
	return false;
}

/* The total of what passes the filters: the rest is not the gate's business. */
static const struct weight *sum_of_rows(const struct table *table)
{
	const struct query *query = table->query;
	struct weight *sums = pool_new_array(query->pool, struct weight, query->run_count);

	for (size_t row = 0; row < table->rows.count; row++)
		for (uint32_t run = 0; run < query->run_count; run++)
			weight_add(&sums[run], table_self_weights(table, row)[run]);
	return sums;
}

static double largest_change(const struct query *query, const struct weight *weights)
{
	double largest = compare_change(query, 1, weights);

	for (uint32_t side = 2; side < query->side_count; side++) {
		double change = compare_change(query, side, weights);

		largest = GREATER(largest, change);
	}
	return largest;
}

/* What only trims the output (`limit`, `percent_limit`, `baseline_only`) hides nothing from the
 * gate. */
static void reply_gate(const struct table_answer *answer, double percent)
{
	struct json_writer *json = answer->call->result;
	const struct table *table = answer->table;
	const struct query *query = table->query;
	const struct weight *sums = sum_of_rows(table);
	bool total = trips_gate(answer, sums, percent);
	VEC(struct ranked_row) tripping = {0};

	for (uint32_t row = 0; row < table->rows.count; row++)
		if (trips_gate(answer, table_ranked_weights(table, row), percent))
			vec_push(query->pool, &tripping,
				 (struct ranked_row){
					 largest_change(query, table_ranked_weights(table, row)), 0,
					 row});
	vec_sort(&tripping, compare_ranked);
	json_object(json, "gate");
	json_bool(json, "tripped", total || tripping.count);
	json_bool(json, "total", total);
	json_real(json, "change", largest_change(query, sums));
	json_array(json, "rows");
	vec_each (ranked, &tripping)
		reply_row(json, table, ranked->row,
			  &(struct table_style){&answer->noise, &answer->computation});
	json_end_array(json);
	json_end_object(json);
}

static struct error *handle_report(struct call *call)
{
	struct table_answer answer = {.call = call};

	TRY(build(&answer, KEY_COMM | KEY_DSO | KEY_SYMBOL, (struct side_count){1, 1}));
	rank_rows(&answer, rank_by_period);
	reply_table(&answer);
	return NULL;
}

static struct error *handle_match(struct call *call)
{
	struct table_answer answer = {.call = call};

	TRY(build(&answer, KEY_DSO | KEY_SYMBOL, (struct side_count){2, UINT32_MAX}));
	rank_rows(&answer, rank_pairs_first);
	reply_table(&answer);
	return NULL;
}

/* Time minus a count is no change of anything, but their shares still compare. */
static struct error *allow_for_units(struct table_answer *answer)
{
	const struct query *query = answer->table->query;
	bool differ = false;

	for (uint32_t side = 1; side < query->side_count; side++)
		differ |= event_is_clock(query->sides[side].runs->event) !=
			  event_is_clock(query->runs->event);
	if (differ && params_get(answer->call->params, "fail_above"))
		return error_new(
			ERROR_INVALID_PARAMS,
			"a gate cannot weigh time against a count; give all sides one --event");
	if (differ && !params_get(answer->call->params, "compute"))
		answer->computation.compute = COMPUTE_DELTA_ABS;
	return NULL;
}

static struct error *handle_diff(struct call *call)
{
	struct table_answer answer = {.call = call,
				      .order = params_count(call->params, "order", 1)};
	int sides = cJSON_GetArraySize(params_get(call->params, "sides"));

	TRY(computation_parse(params_string(call->params, "compute", "change"),
			      &answer.computation));
	if (sides > 1 && answer.order >= (uint32_t)sides)
		return error_new(ERROR_INVALID_PARAMS,
				 "order %u is not below the number of sides, which is %d",
				 answer.order, sides);
	TRY(build(&answer, KEY_DSO | KEY_SYMBOL, (struct side_count){2, UINT32_MAX}));
	TRY(allow_for_units(&answer));
	if (params_get(call->params, "fail_above") && !answer.table->rows.count)
		return error_new(ERROR_NO_SAMPLES,
				 "no sample passes the filters, so the gate has nothing to judge; "
				 "check their names against 'perfq report'");
	rank_rows(&answer, rank_by_computation);
	reply_table(&answer);
	if (params_get(call->params, "fail_above"))
		reply_gate(&answer, params_real(call->params, "fail_above", 0));
	return NULL;
}

METHOD(report, handle_report);
METHOD(match, handle_match);
METHOD(diff, handle_diff);
