/* The command `report`. */
#include "client/commands/report.h"

#include "client/base/memory.h"
#include "client/cli/option_groups.h"
#include "client/cli/sides.h"
#include "client/commands/query.h"
#include "client/render/row_source.h"
#include "client/render/rows.h"

struct report {
	const cJSON *result;
	bool children;
	struct scale scale;
};

static void put_cost(struct table *table, const struct report *report, const cJSON *cell,
		     const char *title, const char *prefix)
{
	const char *share_key = text_format("%sshare", prefix);
	const char *period_key = text_format("%speriod", prefix);
	double share = json_number(cell, share_key), period = json_number(cell, period_key);
	const char *unit = json_text(json_item(report->result, "sides", 0), "unit", "");
	const char *period_title = unit_title(unit);

	table_figure(table, COLUMN(title, share_key, 0), figure_share(share), share);
	table_style(table, share >= 5 ? STYLE_BOLD : STYLE_PLAIN);
	table_figure(table,
		     COLUMN(report->children ? "" : period_title, period_key,
			    report->children ? COLUMN_OPTIONAL : 0),
		     figure_scaled(report->scale, period), period);
}

static void add_report_row(struct table *table, const cJSON *row, const void *context)
{
	const struct report *report = context;
	const cJSON *cell = json_item(row, "sides", 0);
	double samples = json_number(cell, "samples");

	table_row(table, STYLE_PLAIN);
	if (report->children)
		put_cost(table, report, cell, "Children", "children_");
	put_cost(table, report, cell, report->children ? "Self" : "Share", "");
	table_figure(table, COLUMN("Samples", "samples", COLUMN_OPTIONAL), figure_count(samples),
		     samples);
	row_put_keys(table, row, report->result);
	row_put_source(table, row, report->result);
}

void report_print_table(const struct answer *answer)
{
	const cJSON *result = answer->result;
	bool children = json_flag(answer->params, "children");
	struct report report = {
		result, children,
		rows_scale(result, "rows", children ? "children_period" : "period")};

	table_print(table_of_list(answer->view, json_get(result, "rows"), add_report_row, &report));
}

static void print_report(const struct answer *answer)
{
	const cJSON *result = answer->result;

	totals_print(answer);
	report_print_table(answer);
	if ((double)json_count(result, "rows") < json_number(result, "count"))
		view_gap(answer->view);
	view_note_cut(answer->view, result, "rows");
}

static int run_report(struct invocation *invocation)
{
	rows_ask_for_lines(invocation);
	rows_ask_for_text(invocation);
	sides_from_operands(invocation, SIDES_ONE);
	query_run(invocation, &(struct query){"report", "rows", rows_on_screen(), print_report});
	return 0;
}

static const char *other_command(const struct invocation *invocation)
{
	return json_flag(invocation->settings, "total-cycles") ? "blocks" : NULL;
}

static void refuse_call_graph(UNUSED struct invocation *invocation,
			      UNUSED const struct option_spec *option, const char *value)
{
	if (!starts_with(value, "none"))
		fail("report shows no call graphs; use 'perfq callchains', which takes -g as perf "
		     "report does");
}

static const struct option_spec perf_report_flags[] = {
	{"total-cycles", NULL, OPTION_FLAG, .help = "show basic blocks, as 'perfq blocks'"},
	{"symbol-filter", "symbol_filter", OPTION_TEXT, "TEXT",
	 .help = "list only functions with this in their name, in any case"},
	{"show-total-period", .kind = OPTION_FLAG},
	{"no-call-graph", .kind = OPTION_FLAG},
	{"call-graph", NULL, OPTION_CUSTOM, "none; for call graphs use 'perfq callchains'",
	 .parse = refuse_call_graph},
	{0},
};
static const struct option_group perf_report_options = {"Output", .options = perf_report_flags};

COMMAND(report, .operands = "[FILE...]", .summary = "Show where the time went", .rank = 30,
	.details = "FILE is " DEFAULT_FILE
		   " by default. Several files are taken as runs of one program, and averaged.",
	.groups = OPTION_GROUPS(QUERY_OPTIONS, &row_options, &page_options, &format_options,
				&perf_report_options),
	.letters = OPTION_LETTERS(REPORT_LETTERS, FORMAT_LETTERS, {'s', "sort"},
				  {'n', "show-nr-samples"}, {'g', "call-graph"}),
	.run = run_report, .hand_over = other_command);
