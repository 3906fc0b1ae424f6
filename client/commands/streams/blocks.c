/* The command `blocks`. */
#include "client/base/memory.h"
#include "client/cli/sides.h"
#include "client/commands/query.h"
#include "client/commands/streams/flow.h"

static const struct option_spec options[] = {
	{"cycles-hist", "cycles_hist", OPTION_FLAG,
	 .help = "show how a pair's first 8 passes differ, and the standard error of that"},
	{"order", "order", OPTION_COUNT, "N",
	 .help = "0 ranks by the old share, and 1 by the change of mean cycles"},
	{"top", "limit", OPTION_COUNT, "N", .help = "the same as --limit"},
	{0},
};
static const struct option_group block_options = {"Comparison", .options = options};

static const char *range_of(const cJSON *block)
{
	if (!cJSON_IsObject(block))
		return NULL;
	if (!json_has(block, "start_line") || !json_has(block, "end_line"))
		return text_format("%s -> %s", json_text(block, "start_offset", ""),
				   json_text(block, "end_offset", ""));
	const char *end_file = json_text(block, "end_file", NULL);

	return text_format("%s:%.0f -> %s%s%.0f", base_name(json_text(block, "file", "")),
			   json_number(block, "start_line"), end_file ? base_name(end_file) : "",
			   end_file ? ":" : "", json_number(block, "end_line"));
}

static void put_member(struct table *table, struct column column, const cJSON *owner,
		       const char *member, const char *(*show)(double))
{
	double value = json_number(owner, member);

	table_figure(table, column, json_has(owner, member) ? show(value) : NULL, value);
}

/* As in perf: the size of the difference, pass by pass, and its standard error over its mean. */
static const char *histogram_of(const cJSON *row)
{
	static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	const cJSON *old = json_item(json_item(row, "sides", 0), "observations", 0);
	const cJSON *new = json_item(json_item(row, "sides", 1), "observations", 0);
	double sizes[8], largest = 0;
	size_t count = 0, highest = COUNT_OF(bars) - 1;
	struct builder line = {0};

	for (; old && new &&count < COUNT_OF(sizes); old = old->next, new = new->next) {
		double change = cJSON_GetNumberValue(new) - cJSON_GetNumberValue(old);

		sizes[count] = GREATER(change, -change);
		largest = GREATER(largest, sizes[count]);
		count++;
	}
	if (!json_has(row, "relative_error") || largest <= 0)
		return NULL;
	for (size_t i = 0; i < count; i++)
		builder_put(&line, bars[(size_t)(sizes[i] / largest * (double)highest)]);
	return text_format("%s ±%.1f%%", builder_text(&line), json_number(row, "relative_error"));
}

static void put_lone_block(struct table *table, const cJSON *block)
{
	put_member(table, COLUMN("Share", "share", 0), block, "share", figure_share);
	put_member(table, COLUMN("Cycles", "cycles", COLUMN_IF_USED), block, "cycles",
		   figure_count);
	put_member(table, COLUMN("Passes", "count", 0), block, "count", figure_count);
	put_member(table, COLUMN("Mean%", "average_share", COLUMN_IF_USED | COLUMN_OPTIONAL), block,
		   "average_share", figure_share);
	put_member(table, COLUMN("Mean", "average_cycles", COLUMN_IF_USED), block, "average_cycles",
		   flow_cycles);
	table_text(table, COLUMN("Block", "range", COLUMN_PATH), range_of(block));
}

static const char *status_of(const cJSON *row)
{
	const char *status = json_text(row, "status", "");

	if (ends_with(status, "_only"))
		return text_format("%.3s only%s", status,
				   json_has(row, "reason") ? ": changed function" : "");
	return status;
}

static void put_compared_blocks(struct table *table, const cJSON *row, const struct answer *answer)
{
	const cJSON *old = json_item(row, "sides", 0), *new = json_item(row, "sides", 1);
	bool timed = json_flag(answer->result, "has_cycles");

	table_text(table, COLUMN("Status", NULL, 0), status_of(row));
	table_style(table, same_text(status_of(row), "matched") ? STYLE_PLAIN : STYLE_ACCENT);
	table_text(table, COLUMN(NULL, "status", 0), json_text(row, "status", NULL));
	table_text(table, COLUMN(NULL, "reason", 0), json_text(row, "reason", NULL));
	put_member(table, COLUMN("Old", "old_share", 0), old, "share", figure_share);
	put_member(table, COLUMN("New", "new_share", 0), new, "share", figure_share);
	put_member(table, COLUMN("Delta", "delta", COLUMN_SPARE), row, "delta", figure_points);
	put_member(table, COLUMN(timed ? NULL : "Old passes", "old_count", 0), old, "count",
		   figure_count);
	put_member(table, COLUMN(timed ? NULL : "New passes", "new_count", 0), new, "count",
		   figure_count);
	put_member(table, COLUMN("Old mean", "old_average_cycles", COLUMN_IF_USED | COLUMN_SPARE),
		   old, "average_cycles", flow_cycles);
	put_member(table, COLUMN("New mean", "new_average_cycles", COLUMN_IF_USED | COLUMN_SPARE),
		   new, "average_cycles", flow_cycles);
	put_member(table, COLUMN("Change", "average_change", COLUMN_IF_USED), row, "average_change",
		   flow_cycles_change);
	table_style(table, flow_change_style(json_number(row, "average_change")));
	if (json_flag(answer->params, "cycles_hist"))
		table_text(table, COLUMN("Histogram", "histogram", 0), histogram_of(row));
	table_text(table, COLUMN(NULL, "old_range", 0), range_of(old));
	table_text(table, COLUMN(NULL, "new_range", 0), range_of(new));
	table_text(table, COLUMN("Block", NULL, COLUMN_PATH),
		   range_of(cJSON_IsObject(new) ? new : old));
}

static void add_block_row(struct table *table, const cJSON *row, const void *context)
{
	const struct answer *answer = context;
	const cJSON *old = json_item(row, "sides", 0), *new = json_item(row, "sides", 1);
	const cJSON *last = cJSON_IsObject(new) ? new : old;

	table_row(table, STYLE_PLAIN);
	if (json_count(answer->result, "sides") > 1)
		put_compared_blocks(table, row, answer);
	else
		put_lone_block(table, old);
	table_text(table, COLUMN("Binary", "dso", COLUMN_PATH | COLUMN_OPTIONAL),
		   json_text(row, "dso", NULL));
	table_text(table, COLUMN("Symbol", "symbol", COLUMN_FUNCTION), keys_function(row));
	if (json_has(last, "file"))
		table_locate(table, json_text(last, "file", ""), json_number(last, "start_line"));
}

static void print_blocks(const struct answer *answer)
{
	const cJSON *result = answer->result;

	totals_print(answer);
	table_print(table_of_list(answer->view, json_get(result, "rows"), add_block_row, answer));
	view_gap(answer->view);
	view_note_cut(answer->view, result, "rows");
	view_note(answer->view, STYLE_DIM, "%s",
		  json_flag(result, "has_cycles")
			  ? "Shares are of the cycles in branch stacks; a mean is cycles for one "
			    "pass."
			  : "The CPU gave no cycle counts, so shares are of the passes counted.");
	flow_print_summary(answer);
}

static int run_blocks(struct invocation *invocation)
{
	/* perf diff ranks by the computed value. */
	if (handed_over_by(invocation, "diff") && !json_has(invocation->params, "order"))
		json_set_number(invocation->params, "order", 1);
	sides_from_operands(invocation,
			    handed_over_by(invocation, "report") ? SIDES_ONE : SIDES_EITHER);
	query_run(invocation, &(struct query){"blocks", "rows", rows_on_screen(), print_blocks});
	return 0;
}

COMMAND(blocks, .operands = "[FILE | OLD NEW]",
	.summary = "Show or compare the cycles of basic blocks", .rank = 35,
	.details =
		"Needs 'perf record -b'. For one file it is 'perf report --total-cycles'; for two, "
		"blocks pair through the changes to the source. Lines are the new side's.",
	.groups = OPTION_GROUPS(&block_options, &flow_options, QUERY_OPTIONS, &page_options,
				&format_options),
	.letters = FLOW_LETTERS, .run = run_blocks);
