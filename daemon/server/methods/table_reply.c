#include "server/methods/table_reply.h"

/* The table files the threads of a renamed program under its last name. */
static const char *own_comm(const struct query *query, const char *comm, uint32_t side)
{
	const char *own = pairs_comm_on(query, query->side_count - 1, comm, side);

	for (uint32_t run = 0; own != comm && run < query->sides[side].run_count; run++)
		vec_each (task, &query->sides[side].runs[run].index->tasks)
			if (same_text(task->comm, own))
				return own;
	return comm;
}

static void reply_task_keys(struct json_writer *json, const struct table *table,
			    const struct task_key *task, uint32_t side)
{
	if (table->keys & KEY_COMM)
		json_string(json, "comm",
			    own_comm(table->query, interner_get(&table->comms, task->comm), side));
	if (table->keys & KEY_PID)
		json_int(json, "pid", (int32_t)task->pid);
	if (table->keys & KEY_TID)
		json_int(json, "tid", (int32_t)task->tid);
	if (table->keys & KEY_CPU && task->cpu == NO_ID)
		json_null(json, "cpu");
	else if (table->keys & KEY_CPU)
		json_uint(json, "cpu", task->cpu);
}

static void reply_binary(struct json_writer *json, const struct query *query, uint32_t binary,
			 uint32_t side)
{
	const struct binary_member *members = query->pairs.binaries.items[binary].sides;

	if (side == LAST_SIDE)
		for (side = query->side_count - 1; !members[side].name;)
			side--;
	if (members[side].name)
		json_string(json, "dso", members[side].name);
}

static void reply_code_keys(struct json_writer *json, const struct table *table,
			    const struct code_key *code, uint32_t side)
{
	struct query *query = table->query;
	bool by_source = table->keys & (KEY_SRCFILE | KEY_SRCLINE);

	if (code->function != NO_ID && table_merges_names(table))
		reply_function(json, query, code->function, LAST_SIDE, 0);
	else if (code->function != NO_ID)
		reply_function(json, query, code->function, side,
			       WITH_DSO | (by_source ? 0 : WITH_DEFINITION));
	else if (code->binary != NO_ID)
		reply_binary(json, query, code->binary, side);
	if (code->line != NO_ID) {
		reply_line(json, query, code->line, side);
	} else if (code->file != NO_ID) {
		reply_file(json, query, code->file, side);
	} else if (by_source) {
		json_null(json, "file");
		if (table->keys & KEY_SRCLINE)
			json_null(json, "line");
	}
}

static void reply_cell(struct json_writer *json, const struct table *table, size_t row,
		       uint32_t side, const struct table_style *style)
{
	const struct query *query = table->query;
	const struct weight *ranked = table_ranked_weights(table, row);
	struct weight sum = query_sum(query, side, ranked);

	json_object(json, NULL);
	json_bool(json, "present", sum.samples > 0);
	if (sum.samples)
		reply_task_keys(json, table, table->rows.items[row].task, side);
	if (sum.samples || !table_merges_names(table))
		reply_code_keys(json, table, table->rows.items[row].code, side);
	reply_figures(json, query, side, table_self_weights(table, row));
	if (table->children) {
		json_uint(json, "children_samples", sum.samples);
		reply_period(json, "children_period", query, side, sum);
		json_real(json, "children_share", query_share(query, side, sum));
	}
	reply_comparison(json, query, side, ranked, &style->judged->family);
	if (side > 0 && style->computation)
		json_bool(json, "moved", judged_row_moved(style->judged, row, side));
	if (side > 0 && style->computation && style->computation->compute == COMPUTE_WDIFF)
		json_real(json, "wdiff", compare_wdiff(query, side, ranked, style->computation));

	double gain =
		side > 0 && style->lines ? table_line_callees_gain(style->lines, row, side) : 0;

	if (gain > 0)
		json_real(json, "callees_gain", gain);
	json_end_object(json);
}

static void reply_source(struct json_writer *json, size_t row, const struct table_style *style)
{
	struct query *query = style->judged->table->query;
	uint32_t line = style->judged->table->rows.items[row].code->line;

	if (line == NO_ID)
		return;
	json_string(
		json, "function",
		pairs_last_function(query, table_line_function(style->lines, row))->entry->name);
	reply_line_status(json, query, line);
	if (!style->with_text)
		return;
	uint32_t side = pairs_last_side_of_line(query, line);
	const struct line_pair *pair = &query->pairs.lines.items[line];
	const struct source *source = pairs_source(query, pair->file, side);

	if (source->state == SOURCE_TRUSTED)
		reply_source_line(json, "text", source->text, pair->sides[side]);
}

static enum code_change change_of_row(const struct table_style *style, size_t row)
{
	const struct table *table = style->judged->table;
	const struct code_key *code = table->rows.items[row].code;
	uint32_t function = code->line != NO_ID ? table_row_function(table, row) : code->function;

	return row_code_change(style->code, table_merges_names(table) ? NO_ID : function,
			       code->line, table_ranked_weights(table, row));
}

static uint32_t last_side_with(const struct table *table, size_t row)
{
	uint32_t side = table->query->side_count - 1;

	while (side > 0 && !query_sum(table->query, side, table_ranked_weights(table, row)).samples)
		side--;
	return side;
}

void reply_row(struct json_writer *json, size_t row, const struct table_style *style)
{
	const struct table *table = style->judged->table;

	json_object(json, NULL);
	reply_task_keys(json, table, table->rows.items[row].task, last_side_with(table, row));
	reply_code_keys(json, table, table->rows.items[row].code, LAST_SIDE);
	if (style->lines)
		reply_source(json, row, style);
	if (style->code)
		json_string(json, "code", code_change_name(change_of_row(style, row)));
	reply_match(json, table->query, table_row_reason(table, row),
		    table_ranked_weights(table, row));
	json_array(json, "sides");
	for (uint32_t side = 0; side < table->query->side_count; side++)
		reply_cell(json, table, row, side, style);
	json_end_array(json);
	json_end_object(json);
}
