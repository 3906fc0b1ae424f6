#include "client/commands/diff.h"

#include "client/base/memory.h"
#include "client/cli/sides.h"
#include "client/commands/benchmarks.h"
#include "client/commands/query.h"
#include "client/render/row_source.h"
#include "client/render/rows.h"
#include "client/render/short_json.h"

static const struct option_spec options[] = {
	{"compute", NULL, OPTION_TEXT, "HOW",
	 .help = "perf's columns and ranking: delta, delta-abs, ratio, wdiff:W1,W2, or cycles for "
		 "blocks; change is the default"},
	{"order", "order", OPTION_COUNT, "N",
	 .help = "rank by file N's computed value; 0 ranks by the baseline"},
	{"baseline-only", "baseline_only", OPTION_FLAG, .help = "only rows that are on both sides"},
	{"symbol-filter", "symbol_filter", OPTION_TEXT, "TEXT",
	 .help = "list only functions with this in their name, in any case"},
	{"summary", NULL, OPTION_FLAG,
	 .help = "short JSON, for programs: the verdict, and the first few rows"},
	{"period", NULL, OPTION_FLAG, .help = "show the exact periods"},
	{"formula", NULL, OPTION_FLAG, .help = "show the arithmetic"},
	{"stream", NULL, OPTION_FLAG, .help = "compare streams, as 'perfq streams'"},
	{"cycles-hist", NULL, OPTION_FLAG,
	 .help = "compare blocks, as 'perfq blocks --cycles-hist'"},
	{"modules", .kind = OPTION_FLAG},
	{0},
};
const struct option_group diff_options = {"Comparison", .options = options};

/* Recordings of one build have no edit between them. */
static bool points_to_causes(const cJSON *result)
{
	const cJSON *verdict = json_get(result, "verdict");

	return json_count(result, "sides") == 2 && !json_flag(verdict, "same_build") &&
	       !units_differ(result) &&
	       (!same_text(json_text(verdict, "outcome", "same"), "same") ||
		json_number(verdict, "grew") > 0);
}

static void print_diff(const struct answer *answer)
{
	verdict_print(answer);
	benchmarks_print(answer);
	totals_print(answer);
	diff_print_table(answer);
	view_note_cut(answer->view, answer->result, "rows");
	if (json_number(answer->result, "outer_frames") > 0)
		view_note(
			answer->view, STYLE_DIM,
			"Not shown: %s whose cost is nearly all in one callee; --all shows every "
			"row.",
			figure_plural(json_number(answer->result, "outer_frames"), "outer frame"));
	totals_print_unpaired(answer);
	totals_print_noise(answer);
	if (points_to_causes(answer->result))
		view_note(answer->view, STYLE_PLAIN,
			  "'perfq explain' on the same recordings names the edits behind the "
			  "change.");
}

static bool asks_for_certain_rows(const struct invocation *invocation)
{
	return json_flag(invocation->settings, "all") ||
	       json_has(invocation->settings, "compute") ||
	       json_has(invocation->params, "symbols") ||
	       json_has(invocation->params, "symbol_filter");
}

void diff_prepare(struct invocation *invocation)
{
	const char *compute = json_text(invocation->settings, "compute", NULL);
	struct view view = view_of(invocation);

	gate_check_options(invocation);
	if ((view.format <= FORMAT_MARKDOWN || json_flag(invocation->settings, "summary")) &&
	    !compute && !json_has(invocation->params, "order"))
		cJSON_AddTrueToObject(invocation->params, "significant_first");
	if (view.format <= FORMAT_MARKDOWN && json_flag(invocation->params, "children") &&
	    !asks_for_certain_rows(invocation))
		cJSON_AddTrueToObject(invocation->params, "skip_outer_frames");
	if (view.format <= FORMAT_MARKDOWN)
		cJSON_AddTrueToObject(invocation->params, "places_optional");
	if (json_flag(invocation->settings, "summary") && !json_has(invocation->params, "limit") &&
	    !json_flag(invocation->settings, "all"))
		json_set_number(invocation->params, "limit", SHORT_JSON_ROWS);
	if (compute)
		json_set_text(invocation->params, "compute", compute);
	rows_ask_for_lines(invocation);
	rows_ask_for_text(invocation);
	sides_from_operands(invocation, SIDES_COMPARED);
}

int diff_show(struct invocation *invocation)
{
	const cJSON *result = query_run(
		invocation, &(struct query){"diff", "rows", rows_on_screen(), print_diff});

	return gate_finish(invocation, result);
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
		   "rank by the size of their change, the significant first, and " NOISE_MARK
		   " marks one within noise.",
	.groups = DIFF_GROUPS, .letters = ALL_DIFF_LETTERS, .run = run_diff,
	.hand_over = diff_other_command);
