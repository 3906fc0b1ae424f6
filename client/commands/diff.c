#include "client/commands/diff.h"

#include "client/base/memory.h"
#include "client/cli/sides.h"
#include "client/render/rows.h"

#define GATE_ROWS_NAMED 20

static const struct option_spec options[] = {
	{"compute", NULL, OPTION_TEXT, "HOW",
	 .help = "perf's columns and ranking: delta, delta-abs, ratio, wdiff:W1,W2, or cycles for "
		 "blocks; change is the default"},
	{"order", "order", OPTION_COUNT, "N",
	 .help = "rank by file N's computed value; 0 ranks by the baseline"},
	{"baseline-only", "baseline_only", OPTION_FLAG, .help = "only rows that are on both sides"},
	{"period", NULL, OPTION_FLAG, .help = "show the exact periods"},
	{"formula", NULL, OPTION_FLAG, .help = "show the arithmetic"},
	{"fail-above", "fail_above", OPTION_NUMBER, "PERCENT",
	 .help = "exit 1 if the total or a row grows significantly by more than this share of the "
		 "old total"},
	{"stream", NULL, OPTION_FLAG, .help = "compare streams, as 'perfq streams'"},
	{"cycles-hist", NULL, OPTION_FLAG,
	 .help = "compare blocks, as 'perfq blocks --cycles-hist'"},
	{"modules", .kind = OPTION_FLAG},
	{0},
};
const struct option_group diff_options = {"Comparison", .options = options};

static const char *growth_of_total(const cJSON *result, const cJSON *cell)
{
	const cJSON *old = json_item(result, "sides", 0);
	double change = json_number(cell, "change"), total = json_number(old, "period");
	const char *amount = figure_change(scale_for(json_text(old, "unit", ""), change), change);

	return total > 0 ? text_format("%s, %s of the old total", amount,
				       figure_share(change / total * 100))
			 : amount;
}

static const cJSON *worst_side(const cJSON *row)
{
	const cJSON *worst = json_item(row, "sides", 1);

	for (const cJSON *side = worst; side; side = side->next)
		if (json_number(side, "change") > json_number(worst, "change"))
			worst = side;
	return worst;
}

/* Where the output is for a program, the verdict goes to standard error. */
static void say_of_gate(const struct view *view, unsigned style, const char *line)
{
	if (view_has_prose(view))
		view_note(view, style, "%s", line);
	else
		notice("%s", line);
}

static void print_gate(const struct invocation *invocation, const cJSON *result)
{
	struct view view = view_of(invocation);
	const cJSON *gate = json_get(result, "gate");
	const char *limit = figure_bare(json_number(invocation->params, "fail_above"));
	const char *event = json_text(json_item(result, "sides", 0), "event", "");
	size_t count = json_count(gate, "rows");

	view_gap(&view);
	if (!json_flag(gate, "tripped")) {
		view_note(&view, STYLE_BETTER,
			  "Gate passed: no significant growth in %s above %s%% of the old total.",
			  event, limit);
		return;
	}
	say_of_gate(&view, STYLE_BOLD | STYLE_WORSE,
		    text_format("Gate tripped: growth in %s above %s%% of the old total.", event,
				limit));
	if (json_flag(gate, "total"))
		say_of_gate(&view, STYLE_PLAIN,
			    text_format("  the total: %s", growth_of_total(result, gate)));
	for (size_t i = 0; i < LESSER(count, GATE_ROWS_NAMED); i++) {
		const cJSON *row = json_item(gate, "rows", i);

		say_of_gate(&view, STYLE_PLAIN,
			    text_format("  %s: %s", row_name(row, result),
					growth_of_total(result, worst_side(row))));
	}
	if (count > GATE_ROWS_NAMED)
		say_of_gate(
			&view, STYLE_PLAIN,
			text_format("  and %zu more, which --json lists", count - GATE_ROWS_NAMED));
}

static void print_diff(const struct answer *answer)
{
	totals_print(answer);
	diff_print_table(answer);
	view_gap(answer->view);
	view_note_cut(answer->view, answer->result, "rows");
	totals_print_unpaired(answer);
	if (!units_differ(answer->result))
		totals_print_noise(answer);
}

void diff_prepare(struct invocation *invocation)
{
	const char *compute = json_text(invocation->settings, "compute", NULL);

	if (compute)
		json_set_text(invocation->params, "compute", compute);
	rows_ask_for_lines(invocation);
	sides_from_operands(invocation, SIDES_COMPARED);
}

int diff_show(struct invocation *invocation)
{
	const cJSON *result = query_run(
		invocation, &(struct query){"diff", "rows", rows_on_screen(), print_diff});

	if (!json_has(invocation->params, "fail_above"))
		return 0;
	if (!json_has(result, "gate"))
		fail("the daemon gave no verdict on --fail-above; restart it with 'perfq stop'");
	print_gate(invocation, result);
	return json_flag(json_get(result, "gate"), "tripped") ? EXIT_GATE : 0;
}

static int run_diff(struct invocation *invocation)
{
	diff_prepare(invocation);
	return diff_show(invocation);
}

const char *diff_other_command(const struct invocation *invocation)
{
	if (json_flag(invocation->settings, "stream"))
		return "streams";
	if (json_flag(invocation->settings, "cycles-hist") ||
	    same_text(json_text(invocation->settings, "compute", NULL), "cycles"))
		return "blocks";
	return NULL;
}

COMMAND(diff, .operands = "[OLD NEW...]", .summary = "Show what got slower or faster", .rank = 10,
	.details = "The files are " DEFAULT_OLD_FILE " and " DEFAULT_FILE
		   " by default. A lone file "
		   "is the new one; with --old-NAME or --new-NAME it is compared with itself. Rows "
		   "rank by the size of their change, and " NOISE_MARK " marks one within noise.",
	.groups = DIFF_GROUPS, .letters = ALL_DIFF_LETTERS, .run = run_diff,
	.hand_over = diff_other_command);
