/* The methods `report`, `match` and `diff`: one table, ranked in three ways. */
#include "base/job.h"
#include "query/frozen.h"
#include "query/ranking.h"
#include "server/methods/memory_reply.h"
#include "server/methods/query_params.h"
#include "server/methods/suite_reply.h"
#include "server/methods/verdict_reply.h"
#include "server/rpc/params.h"

static const char *const key_names[] = {"comm", "pid",	  "tid",     "cpu",
					"dso",	"symbol", "srcfile", "srcline"};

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

struct table_order {
	const struct call *call;
	unsigned keys;
	bool children;
};

struct table_answer {
	struct judged_table judged;
	/* These two are only for a diff. It has no verdict if it must be opened again with places.
	 */
	bool needs_places;
	struct verdict verdict;
};

static struct error *build(struct call *call, unsigned keys, struct side_count sides,
			   bool omits_places, query_step *step, struct table_answer *out)
{
	struct table_order order = {call, keys, params_flag(call->params, "children")};
	struct query_request wanted = {
		.needs = (keys & (KEY_SRCFILE | KEY_SRCLINE) ? NEED_LINES : 0U) |
			 (order.children ? NEED_STACKS : 0U),
		.omits_places = omits_places && !order.children};
	struct query *query;
	const void *frozen;

	TRY(query_params_open(call, wanted, sides, &query));
	struct memo_key key = query_key(query);

	memo_key_add(&key, order.keys);
	memo_key_add(&key, order.children);
	memo_key_add(&key, gates_memory(call));
	TRY(query_advance(query, key, step, &order, &frozen));
	*out = *(const struct table_answer *)frozen;
	out->judged = judged_table_fork(query, &out->judged);
	return NULL;
}

static struct table_answer *sum_rows(struct query *query, const struct table_order *order)
{
	struct table_answer *answer = pool_new(query->pool, struct table_answer);

	answer->judged = judge_table(table_build(query, order->keys, order->children));
	return answer;
}

static struct error *make_table(struct query *query, void *order, const void **out)
{
	*out = sum_rows(query, order);
	return NULL;
}

static struct error *reply_table(const struct call *call, struct table_style *style,
				 struct ranking ranking)
{
	struct json_writer *json = call->result;
	const struct table *table = style->judged->table;

	TRY(table_lines_create(style->judged, &style->lines));
	style->with_text = params_flag(call->params, "with_text");
	ranking.least_share = params_real(call->params, "percent_limit", 0);
	ranking.name_part = params_string(call->params, "symbol_filter", NULL);

	id_vec rows = rank_rows(style->judged, &ranking);

	if (params_flag(call->params, "skip_outer_frames"))
		json_uint(json, "outer_frames", drop_outer_frames(table, &rows));
	struct page page = query_params_page(call->params, rows.count);

	reply_query(json, table->query,
		    &(struct totals_extra){&style->judged->family, table->query->side_count > 1
									   ? unpaired_shares(table)
									   : NULL});
	reply_noise_basis(json, table->query);
	json_uint(json, "count", rows.count);
	json_array(json, "rows");
	for (size_t i = page.first; i < page.end; i++) {
		job_poll();
		reply_row(json, rows.items[i], style);
	}
	json_end_array(json);
	return NULL;
}

static struct error *handle_report(struct call *call)
{
	struct table_answer answer;

	TRY(build(call, reply_keys(call, KEY_COMM | KEY_DSO | KEY_SYMBOL),
		  (struct side_count){1, 1}, false, make_table, &answer));
	return reply_table(call, &(struct table_style){.judged = &answer.judged},
			   (struct ranking){.by = RANK_BY_FIRST_SIDE});
}

static struct error *handle_match(struct call *call)
{
	struct table_answer answer;

	TRY(build(call, reply_keys(call, KEY_DSO | KEY_SYMBOL), (struct side_count){2, UINT32_MAX},
		  false, make_table, &answer));
	return reply_table(call, &(struct table_style){.judged = &answer.judged},
			   (struct ranking){.by = RANK_PAIRS_FIRST});
}

static struct error *read_ranking(const cJSON *params, struct ranking *out)
{
	uint32_t order = params_count(params, "order", 1);
	int sides = cJSON_GetArraySize(params_get(params, "sides"));

	*out = (struct ranking){order ? RANK_BY_COMPUTATION : RANK_BY_FIRST_SIDE, .side = order,
				.significant_first = params_flag(params, "significant_first"),
				.only_pairs = params_flag(params, "baseline_only")};
	TRY(computation_parse(params_string(params, "compute", "change"), &out->computation));
	if (sides > 1 && order >= (uint32_t)sides)
		return error_new(ERROR_INVALID_PARAMS,
				 "order %u is not below the number of sides, which is %d", order,
				 sides);
	return NULL;
}

static bool has_unplaced_move(const struct judged_table *judged)
{
	const struct table *table = judged->table;

	for (size_t row = 0; row < table->rows.count; row++) {
		uint32_t id = table->rows.items[row].code->function;

		for (uint32_t side = 1; id != NO_ID && side < table->query->side_count; side++) {
			if (!judged_row_moved(judged, row, side))
				continue;
			const struct function *function =
				pairs_last_function(table->query, id)->entry->function;

			if (function && function->is_unplaced)
				return true;
		}
	}
	return false;
}

static struct error *make_diff(struct query *query, void *context, const void **out)
{
	const struct table_order *order = context;
	struct table_answer *answer = sum_rows(query, order);

	*out = answer;
	TRY(check_gate(order->call, answer->judged.table));
	TRY(judge_moves(&answer->judged, query->request->has_gate));
	/* Whether one function took another's place depends on their files. */
	answer->needs_places = query->request->omits_places && has_unplaced_move(&answer->judged);
	return answer->needs_places ? NULL : verdict_of(&answer->judged, &answer->verdict);
}

static struct error *handle_diff(struct call *call)
{
	const struct side_count sides = {2, UINT32_MAX};
	struct table_answer answer;
	struct ranking ranking;
	struct table_style style = {&answer.judged, .computation = &ranking.computation};
	unsigned keys = reply_keys(call, KEY_DSO | KEY_SYMBOL);

	TRY(read_ranking(call->params, &ranking));
	TRY(build(call, keys, sides, params_flag(call->params, "places_optional"), make_diff,
		  &answer));
	if (answer.needs_places)
		TRY(build(call, keys, sides, false, make_diff, &answer));
	struct query *query = answer.judged.table->query;

	reply_verdict(call->result, query, &answer.verdict);
	TRY(reply_memory(call, query, &answer.verdict));
	style.code = row_code_create(query, &answer.judged.family);
	TRY(reply_table(call, &style, ranking));
	reply_gate(call, &answer.verdict, &style);
	return reply_benchmarks(call, query, NULL);
}

METHOD(report, handle_report);
METHOD(match, handle_match);
METHOD(diff, handle_diff);
