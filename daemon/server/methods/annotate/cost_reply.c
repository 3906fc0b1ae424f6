#include "server/methods/annotate/cost_reply.h"

#include "query/compare.h"
#include "query/table_lines.h"

void cost_reply_summary(const struct cost_reply *reply, uint32_t total)
{
	const struct query *query = reply->ledger->query;

	reply_query(reply->json, query, &(struct totals_extra){&reply->family, NULL});
	json_bool(reply->json, "stacks", query_has_stacks(query));
	reply_noise_basis(reply->json, query);
	cost_reply_cells(reply, "total", total, NO_ID);
}

static void reply_cost(const struct cost_reply *reply, uint32_t side, struct cost cost)
{
	struct json_writer *json = reply->json;
	const struct query *query = reply->ledger->query;
	struct weight inclusive = query_sum(query, side, cost.inclusive);

	json_bool(json, "present", inclusive.samples > 0);
	reply_figures(json, query, side, cost.self);
	json_uint(json, "children_samples", inclusive.samples);
	reply_period(json, "children_period", query, side, inclusive);
	json_real(json, "children_share", query_share(query, side, inclusive));
	if (side == 0)
		return;
	reply_comparison(json, query, side, reply->compares_inclusive ? cost.inclusive : cost.self,
			 &reply->family);
	reply_change(json, "children_change", query, side, cost.inclusive);
	json_bool(json, "children_significant",
		  judge_row(&reply->family, side, cost.inclusive).significant);

	double own = compare_change(query, side, cost.self);
	double callees = compare_change(query, side, cost.inclusive) - own;

	if (compare_has_one_unit(query, side) && callees_undo_fall(own, callees))
		json_real(json, "callees_gain", callees);
}

/* Most rows of a long function are like this, and are not worth the arithmetic. */
static void reply_no_cost(const struct cost_reply *reply, uint32_t side)
{
	struct json_writer *json = reply->json;

	json_bool(json, "present", false);
	json_raw(json, "samples", "0");
	json_raw(json, "period", "0");
	json_raw(json, "share", "0");
	if (reply->shortens_empty_cells)
		return;
	json_raw(json, "children_samples", "0");
	json_raw(json, "children_period", "0");
	json_raw(json, "children_share", "0");
	if (side == 0)
		return;
	json_raw(json, "change", "0");
	json_raw(json, "delta", "0");
	json_null(json, "ratio");
	json_bool(json, "significant", false);
	json_raw(json, "children_change", "0");
	json_bool(json, "children_significant", false);
}

void cost_reply_cells(const struct cost_reply *reply, const char *key, uint32_t account,
		      uint32_t line)
{
	const struct query *query = reply->ledger->query;

	json_array(reply->json, key);
	for (uint32_t side = 0; side < query->side_count; side++) {
		json_object(reply->json, NULL);
		if (line != NO_ID)
			reply_line(reply->json, query, line, side);
		if (account == NO_ID)
			reply_no_cost(reply, side);
		else
			reply_cost(reply, side, ledger_cost(reply->ledger, account));
		json_end_object(reply->json);
	}
	json_end_array(reply->json);
}

void cost_reply_line(const struct cost_reply *reply, const struct line_row *row, bool with_text)
{
	struct json_writer *json = reply->json;
	struct query *query = reply->ledger->query;
	const struct line_pair *pair =
		row->line == NO_ID ? NULL : &query->pairs.lines.items[row->line];

	if (pair)
		reply_file(json, query, pair->file, LAST_SIDE);
	else
		json_null(json, "file");
	if (row->number == NO_ID)
		json_null(json, "line");
	else
		json_uint(json, "line", row->number);
	if (pair && row->number == NO_ID)
		json_uint(json, "near", row->place);
	json_string(json, "status", line_status_name(pair ? pair->status : LINE_UNCHANGED));
	if (with_text)
		reply_source_line(json, "text", row->text, row->number_in_text);
	if (with_text && pair && pair->status == LINE_EDITED)
		reply_source_line(json, "old_text", pairs_source(query, pair->file, 0)->text,
				  pair->sides[0]);
	reply_match(json, query, line_row_reason(query, row),
		    ledger_cost(reply->ledger, row->account).inclusive);
	cost_reply_cells(reply, "sides", row->account, row->line);
}

enum line_order line_order_named(const char *name)
{
	if (same_text(name, "self"))
		return ORDER_BY_SELF;
	return same_text(name, "children") ? ORDER_BY_INCLUSIVE : ORDER_OF_FILE;
}
