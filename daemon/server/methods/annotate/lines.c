/* The method `lines`. */
#include "base/job.h"
#include "query/annotate/file_lines.h"
#include "server/methods/annotate/cost_reply.h"
#include "server/methods/query_params.h"
#include "server/rpc/params.h"

enum {
	DEFAULT_CALLERS = 5
};

static void reply_callers(const struct cost_reply *reply, const struct file_lines *lines,
			  const struct line_row *row, size_t most)
{
	struct json_writer *json = reply->json;
	struct query *query = lines->ledger.query;
	struct cost_reply of_callers = *reply;
	size_t count;
	const struct line_caller *callers = file_lines_callers(lines, row, &count);

	of_callers.ledger = &lines->callers.ledger;
	if (most)
		json_uint(json, "caller_count", count);
	json_array(json, "callers");
	for (size_t i = 0; i < LESSER(count, most); i++) {
		json_object(json, NULL);
		if (callers[i].function == NO_ID)
			json_null(json, "symbol");
		else
			reply_function(json, query, callers[i].function, LAST_SIDE, 0);
		json_string(json, "context", file_lines_context(query, &callers[i]));
		cost_reply_cells(&of_callers, "sides", callers[i].account, NO_ID);
		json_end_object(json);
	}
	json_end_array(json);
}

static void reply_choice(struct json_writer *json, const struct query *query,
			 const struct file_choice *choice)
{
	bool sampled = choice->file != NO_ID;

	json_bool(json, "sampled", sampled);
	if (sampled) {
		reply_file(json, query, choice->file, LAST_SIDE);
		json_string(json, "found_by", choice->by_suffix ? "suffix" : "path");
	} else {
		json_null(json, "file");
		json_null(json, "found_by");
	}
	json_array(json, "files");
	for (uint32_t side = 0; side < query->side_count; side++)
		json_string(json, NULL,
			    sampled ? query->pairs.files.items[choice->file].sides[side].path
				    : NULL);
	json_end_array(json);
}

static void reply_renumbering(struct json_writer *json, const struct file_lines *lines)
{
	json_array(json, "renumbering");
	vec_each (run, &lines->renumbering) {
		json_object(json, NULL);
		json_uint(json, "built", run->built);
		json_uint(json, "line", run->line);
		json_uint(json, "count", run->count);
		json_bool(json, "edited", run->edited);
		json_end_object(json);
	}
	json_end_array(json);
}

static struct error *reply_lines(struct call *call, struct file_lines *lines, size_t callers)
{
	struct json_writer *json = call->result;
	struct cost_reply reply = {json, &lines->ledger, .family = lines->family};

	file_lines_drop_below(lines, params_real(call->params, "percent_limit", 0));
	struct page page = query_params_page(call->params, lines->rows.count);
	bool with_text = params_flag(call->params, "with_text");
	bool has_buffer = params_get(call->params, "text");

	if (callers && query_has_stacks(lines->ledger.query))
		TRY(file_lines_find_callers(lines, page.first, page.end));
	reply.compares_inclusive = params_flag(call->params, "children");
	cost_reply_summary(&reply, lines->total);
	reply_choice(json, lines->ledger.query, &lines->choice);
	if (lines->choice.file != NO_ID)
		json_uint(json, "side", lines->side);
	json_uint(json, "count", lines->rows.count);
	json_array(json, "rows");
	for (size_t i = page.first; i < page.end; i++) {
		const struct line_row *row = &lines->rows.items[i];

		job_poll();
		json_object(json, NULL);
		cost_reply_line(&reply, row, with_text);
		if (has_buffer)
			json_bool(json, "edited", row->edited);
		reply_callers(&reply, lines, row, callers);
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

static struct error *handle_lines(struct call *call)
{
	const char *text = params_string(call->params, "text", NULL);
	size_t callers = params_count(call->params, "callers", DEFAULT_CALLERS);
	struct file_lines_request request = {
		params_string(call->params, "source", ""),
		.order = line_order_named(params_string(call->params, "order", "file"))};
	struct query_request wanted = {.needs = NEED_STACKS | NEED_LINES,
				       .stacks_are_optional = true,
				       .warns_of_its_sources = true};
	struct file_lines lines;
	struct query *query;

	if (text)
		TRY(source_text_from_buffer(call->pool, "the buffer", text, strlen(text),
					    &request.buffer));
	TRY(query_params_open(call, wanted, (struct side_count){1, 2}, &query));
	TRY(file_lines_build(query, &request, &lines));
	TRY(reply_lines(call, &lines, callers));
	if (params_flag(call->params, "with_renumbering") && file_lines_renumber(&lines, &request))
		reply_renumbering(call->result, &lines);
	return NULL;
}

METHOD(lines, handle_lines);
