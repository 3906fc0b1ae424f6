/* The method `annotate`. */
#include "base/job.h"
#include "query/annotate/highlights.h"
#include "server/methods/annotate/cost_reply.h"
#include "server/methods/query_params.h"
#include "server/rpc/params.h"

struct code_reply {
	struct cost_reply costs;
	const struct annotation *annotation;
	/* Runs of instructions have one file, whose path is then mapped once. */
	const struct source_file *file;
	const char *path;
};

static void reply_pieces(struct json_writer *json, const struct annotation *annotation)
{
	json_array(json, "pieces");
	vec_each (piece, &annotation->pieces) {
		json_object(json, NULL);
		json_string(json, "symbol",
			    piece->symbol == NO_ID
				    ? NULL
				    : binary_symbol_name(piece->binary, piece->symbol));
		json_string(json, "dso", piece->dso);
		json_bool(json, "host", piece->is_host);
		json_array(json, "in_sides");
		for (uint32_t side = 0; side < annotation->ledger.query->side_count; side++)
			if (piece->in_side[side])
				json_uint(json, NULL, side);
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void reply_place(struct code_reply *reply, const struct instruction_row *row)
{
	struct json_writer *json = reply->costs.json;
	const struct pairs *pairs = &reply->annotation->ledger.query->pairs;
	const struct location *level = row->chain.depth ? row->chain.levels : NULL;

	if (!level || !level->file) {
		json_null(json, "file");
		json_null(json, "line");
		return;
	}
	if (level->file != reply->file)
		reply->path = source_origin_map_path(pairs->origins[row->piece->first_side],
						     level->file->path);
	reply->file = level->file;
	json_string(json, "file", reply->path);
	json_uint(json, "line", level->line);

	const struct location *own =
		annotation_own_level(reply->annotation, row->piece, row->chain);

	if (own && own != level && level->function) {
		json_string(json, "inlined", level->function->name);
		json_uint(json, "call_line", own->line);
	}
}

static void reply_instruction(struct code_reply *reply, const struct instruction_row *row)
{
	struct json_writer *json = reply->costs.json;

	json_object(json, NULL);
	json_address(json, "address", row->address);
	json_string(json, "text", row->text);
	json_uint(json, "piece", (uint64_t)(row->piece - reply->annotation->pieces.items));
	if (row->skipped)
		json_uint(json, "skipped", row->skipped);
	reply_place(reply, row);
	cost_reply_cells(&reply->costs, "sides", row->account, NO_ID);
	json_end_object(json);
}

static void reply_subject(struct json_writer *json, struct query *query, uint32_t function)
{
	const struct function_pair *pair = &query->pairs.functions.items[function];
	bool is_paired = query->side_count > 1 && pair->sides[0].entry && pair->sides[1].entry;

	json_object(json, "function");
	reply_function(json, query, function, LAST_SIDE, WITH_DSO | WITH_DEFINITION);
	json_string(json, "match", is_paired ? reason_name(pair->reason) : NULL);
	json_array(json, "sides");
	for (uint32_t side = 0; side < query->side_count; side++) {
		json_object(json, NULL);
		json_bool(json, "present", pair->sides[side].entry != NULL);
		reply_function(json, query, function, side, WITH_DSO | WITH_DEFINITION);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

/* Returns each hunk's place in the reply. */
static const uint32_t *reply_hunks(const struct cost_reply *reply, const struct hunk_costs *hunks)
{
	struct json_writer *json = reply->json;
	const struct query *query = reply->ledger->query;
	id_vec ranked = hunk_costs_rank(hunks, &reply->family);
	uint32_t *places = pool_ids(query->pool, ranked.count);

	json_array(json, "hunks");
	for (uint32_t place = 0; place < ranked.count; place++) {
		const struct hunk_cost *hunk = &hunks->list.items[ranked.items[place]];

		places[ranked.items[place]] = place;
		json_object(json, NULL);
		reply_file(json, query, hunk->file, LAST_SIDE);
		json_uint(json, "line", hunk->first_line);
		json_uint(json, "end_line", hunk->last_line);
		cost_reply_cells(reply, "sides", hunk->account, NO_ID);
		json_end_object(json);
	}
	json_end_array(json);
	return places;
}

static bool is_too_long(const struct call *call, const struct annotation *annotation,
			struct page page)
{
	const line_row_vec *lines = &annotation->lines;
	size_t instructions = page.end - page.first;

	/* Code that is mostly without lines is best shown by its instructions. */
	return annotation->ledger.query->side_count > 1 && lines->count &&
	       (lines->items[0].line != NO_ID || !instructions) &&
	       lines->count + instructions >
		       params_count(call->params, "shorten_above", UINT32_MAX);
}

static double largest_line_cost(const struct annotation *annotation)
{
	double largest = 0;

	vec_each (row, &annotation->lines) {
		double own = largest_mean_period(
			annotation->ledger.query,
			ledger_cost(&annotation->ledger, row->account).inclusive);

		largest = GREATER(largest, own);
	}
	return largest;
}

static void reply_annotation(struct call *call, struct annotation *annotation)
{
	struct json_writer *json = call->result;
	struct code_reply reply = {{json, &annotation->ledger,
				    line_rows_family(&annotation->ledger, &annotation->lines),
				    false, params_flag(call->params, "short_empty_cells")},
				   .annotation = annotation};
	struct page page = query_params_page(call->params, annotation->instructions.count);

	if (is_too_long(call, annotation, page) &&
	    annotation_has_highlights(annotation, &reply.costs.family)) {
		json_object(json, "shortened");
		json_real(json, "largest_children_period", largest_line_cost(annotation));
		json_end_object(json);
		annotation_shorten(annotation, &reply.costs.family);
		page = (struct page){0};
	}
	cost_reply_summary(&reply.costs, annotation->total);
	reply_subject(json, annotation->ledger.query, annotation->function);

	const uint32_t *hunk_places = reply_hunks(&reply.costs, &annotation->hunks);

	json_array(json, "lines");
	vec_each (row, &annotation->lines) {
		uint32_t hunk = hunk_costs_of_line(&annotation->hunks, row->line);

		job_poll();
		json_object(json, NULL);
		cost_reply_line(&reply.costs, row, true);
		if (hunk != NO_ID)
			json_uint(json, "hunk", hunk_places[hunk]);
		if (annotation_is_inlined_line(annotation, row))
			json_bool(json, "inlined", true);
		json_end_object(json);
	}
	json_end_array(json);
	reply_pieces(json, annotation);
	json_uint(json, "count", annotation->instructions.count);
	json_array(json, "instructions");
	for (size_t i = page.first; i < page.end; i++) {
		job_poll();
		reply_instruction(&reply, &annotation->instructions.items[i]);
	}
	json_end_array(json);
}

static struct error *handle_annotate(struct call *call)
{
	struct query_request wanted = {.needs = NEED_STACKS | NEED_LINES,
				       .stacks_are_optional = true,
				       .warns_of_its_sources = true,
				       .subject = params_string(call->params, "symbol", "")};
	struct annotation *annotation;
	struct query *query;

	TRY(query_params_open(call, wanted, (struct side_count){1, 2}, &query));
	TRY(annotation_build(query, wanted.subject, params_count(call->params, "around", NO_ID),
			     line_order_named(params_string(call->params, "order", "file")),
			     &annotation));
	reply_annotation(call, annotation);
	return NULL;
}

METHOD(annotate, handle_annotate);
