#include "client/commands/streams/flow.h"

#include "client/base/memory.h"

#define FUNCTIONS_NAMED 12
/* A smaller change of cycles prints as 0. */
#define LEAST_CHANGE 0.05

static const struct option_spec options[] = {
	{"changed-func", "changed_func", OPTION_REPEATED, "NAME",
	 .help = "treat this function as changed, even if its source is the same: paths through it "
		 "are not paired"},
	{"detect-changed", "detect_changed", OPTION_FLAG,
	 .help = "find changed functions by comparing their machine code"},
	{"baseline-only", "baseline_only", OPTION_FLAG, .help = "only pairs"},
	{"percent-limit", "percent_limit", OPTION_NUMBER, "PERCENT",
	 .help = "hide entries whose share is below this on every side"},
	/* perf takes these, and its streams and blocks are the same with them. */
	{"sort", NULL, OPTION_TEXT, .argument = "KEYS"},
	{"total-cycles", .kind = OPTION_FLAG},
	{0},
};
const struct option_group flow_options = {"Comparison", .options = options};

const char *flow_cycles(double cycles)
{
	char *text = text_format("%.1f", cycles);

	return ends_with(text, ".0") ? text_copy(text, strlen(text) - 2) : text;
}

unsigned flow_change_style(double change)
{
	if (change >= LEAST_CHANGE)
		return STYLE_WORSE;
	return change <= -LEAST_CHANGE ? STYLE_BETTER : STYLE_PLAIN;
}

const char *flow_cycles_change(double change)
{
	if (flow_change_style(change) == STYLE_PLAIN)
		return "0";
	return text_format("%s%s", change > 0 ? "+" : "", flow_cycles(change));
}

static void put_class(struct table *table, const cJSON *result, const char *key, const char *name)
{
	const cJSON *amounts = json_get(json_get(result, "summary"), key);
	const cJSON *old = json_item(result, "sides", 0), *new = json_item(result, "sides", 1);
	struct scale scale = scale_for(common_unit(result), GREATER(json_number(old, "period"),
								    json_number(new, "period")));

	table_row(table, STYLE_PLAIN);
	table_text(table, COLUMN(json_text(old, "event", ""), NULL, COLUMN_PROSE), name);
	table_figure(table, COLUMN("Old", NULL, 0),
		     figure_scaled(scale, json_number(amounts, "old")), 0);
	table_figure(table, COLUMN("New", NULL, 0),
		     figure_scaled(scale, json_number(amounts, "new")), 0);
	table_figure(table, COLUMN("Change", NULL, 0),
		     figure_change(scale, json_number(amounts, "change")), 0);
}

static void print_changed_functions(const struct answer *answer)
{
	size_t count = json_count(answer->result, "changed_functions");
	struct builder names = {0};

	for (size_t i = 0; i < LESSER(count, FUNCTIONS_NAMED); i++)
		builder_join(&names, ", ",
			     keys_function(json_item(answer->result, "changed_functions", i)));
	if (count > FUNCTIONS_NAMED)
		builder_put(&names, text_format(" and %zu more, which --json lists",
						count - FUNCTIONS_NAMED));
	if (count)
		view_note(answer->view, STYLE_PLAIN,
			  "Changed functions, kept out of the pairs: %s.", builder_text(&names));
	else if (json_flag(answer->params, "detect_changed"))
		view_note(answer->view, STYLE_PLAIN,
			  "No function's machine code was found to differ.");
}

void flow_print_summary(const struct answer *answer)
{
	const cJSON *unchecked = json_get(json_get(answer->result, "summary"), "unchecked");

	if (!unchecked || !view_has_prose(answer->view))
		return;
	struct table *table = table_create(answer->view);

	put_class(table, answer->result, "changed", "in changed code");
	put_class(table, answer->result, "unchanged", "in unchanged code");
	if (json_number(unchecked, "old") > 0 || json_number(unchecked, "new") > 0)
		put_class(table, answer->result, "unchecked", "with no source to compare");
	view_gap(answer->view);
	table_print(table);
	print_changed_functions(answer);
}
