/* The command `callchains`. */
#include "client/base/memory.h"
#include "client/cli/option_groups.h"
#include "client/cli/sides.h"
#include "client/commands/calltree/call_graph.h"
#include "client/commands/calltree/nodes.h"
#include "client/commands/query.h"

/* How many branches of a tree a person gets without asking for more. */
#define READABLE_TIPS 40
/* With no threshold a tree can have tens of millions, and the client holds all that it shows. */
#define MOST_NODES_UNASKED 100000

static void choose_order(struct invocation *invocation, const struct option_spec *option,
			 UNUSED const char *value)
{
	json_set_text(invocation->params, "order",
		      same_text(option->name, "callers") ? "callee" : "caller");
}

static void choose_key(struct invocation *invocation, const struct option_spec *option,
		       const char *value)
{
	option_parse_sort(invocation, option, value);
	json_set_text(invocation->params, "key",
		      option_sorts_by_line(invocation) ? "srcline" : "function");
}

static const struct option_spec options[] = {
	{"call-graph", NULL, OPTION_CUSTOM, "WORD,...",
	 "as perf, in any order: graph|flat|fractal|folded, a threshold in percent, a limit of "
	 "siblings, caller|callee, function|srcline|address, percent|period|count",
	 .parse = call_graph_parse},
	{"symbol", "symbol", OPTION_TEXT, "NAME", .help = "the tree of this function"},
	{"callees", NULL, OPTION_CUSTOM, NULL, "go down to what is called: -g caller, the default",
	 .parse = choose_order},
	{"callers", NULL, OPTION_CUSTOM, NULL, "go up to what calls: -g callee",
	 .parse = choose_order},
	{"follow", "follow", OPTION_FLAG, .help = "only the path on which most of the growth lies"},
	{"recorded-frames", "recorded_frames", OPTION_FLAG,
	 .help = "keep call paths apart that differ only by a frame that one build lacks"},
	{"depth", "depth", OPTION_COUNT, "N", .help = "only N levels; (+) marks where more follow"},
	{"expand", "expand", OPTION_TEXT, "ID",
	 .help = "the tree of the node with this id in --json"},
	{"percent-limit", "threshold", OPTION_NUMBER, "PERCENT",
	 .help = "hide paths with a smaller share, as the threshold of -g does"},
	{"sort", NULL, OPTION_CUSTOM, "symbol|srcline",
	 "a node for each function, or for each line", .parse = choose_key},
	{"inverted", NULL, OPTION_CUSTOM, .parse = choose_order},
	{"no-children", .kind = OPTION_FLAG},
	{"children", .kind = OPTION_FLAG},
	{0},
};
static const struct option_group tree_options = {"Tree", .options = options};

static bool is_of_chains(const cJSON *owner)
{
	const char *type = json_text(owner, "type", "");

	return same_text(type, "flat") || same_text(type, "folded");
}

static void print_subject(const struct answer *answer)
{
	const char *symbol = json_text(answer->params, "symbol", NULL);
	bool upwards = same_text(json_text(answer->result, "order", ""), "callee");

	if (symbol)
		view_note(answer->view, STYLE_PLAIN,
			  upwards ? "What calls %s; --callees shows what it calls."
				  : "What %s calls; --callers shows what calls it.",
			  symbol);
	else if (upwards)
		view_note(answer->view, STYLE_PLAIN,
			  "Each sampled function, and then its callers.");
	if (symbol || upwards)
		view_gap(answer->view);
}

static const char *end_of_path(const struct node_view *view)
{
	const cJSON *nodes = json_get(view->answer->result, "nodes"), *node, *end = NULL;

	cJSON_ArrayForEach (node, nodes)
		if (!json_has(node, "hidden"))
			end = node;
	if (!end)
		return NULL;
	const char *place = keys_place(end);

	return place ? text_format("%s (%s)", node_name(view, end), place) : node_name(view, end);
}

static void print_end_of_path(const struct node_view *view)
{
	const struct view *out = view->answer->view;
	const cJSON *followed = json_get(view->answer->result, "followed");
	const char *outcome = json_text(followed, "outcome", "none"), *end = end_of_path(view);
	double change = json_number(followed, "change"), whole = json_number(followed, "whole");
	const char *amount = figure_change(view->scale, change);
	bool is_noise = !json_flag(followed, "significant") && !units_differ(view->answer->result);

	if (change_was_corrected(whole, change))
		amount = text_format("%s of %s", amount, figure_change(view->scale, whole));
	if (same_text(outcome, "none") || (is_noise && !end))
		view_note(out, STYLE_PLAIN,
			  "No path above the threshold grew, apart from noise and cost that moved "
			  "between callers.");
	else if (is_noise)
		view_note(out, STYLE_PLAIN,
			  "The largest rise ends at %s: %s, which is within noise.", end, amount);
	else if (same_text(outcome, "leads"))
		view_note(out, STYLE_BOLD, "The growth leads to %s: %s.", end, amount);
	else
		view_note(out, STYLE_BOLD, "The growth is spread over many paths%s%s: %s.",
			  end ? " below " : "", end ? end : "", amount);
}

static void print_what_is_hidden(const struct answer *answer)
{
	const cJSON *nodes = json_get(answer->result, "nodes"), *node;
	double threshold = json_number(answer->result, "threshold");
	double limit = json_number(answer->params, "print_limit");
	struct builder causes = {0};
	bool hides = false;

	cJSON_ArrayForEach (node, nodes)
		hides |= json_has(node, "hidden");
	if (threshold > 0)
		builder_put(&causes, text_format("under %s%%", figure_bare(threshold)));
	if (limit > 0)
		builder_join(&causes, " or ", text_format("past the first %.0f", limit));
	if (hides)
		view_note(answer->view, STYLE_DIM,
			  "[...] sums the paths that are %s; -g 0%s shows them all.",
			  builder_text(&causes), limit > 0 ? ",0" : "");
}

static void print_callchains(const struct answer *answer)
{
	struct node_view view = node_view_of(answer);
	bool is_whole =
		(double)json_count(answer->result, "nodes") >= json_number(answer->result, "count");

	totals_print(answer);
	print_subject(answer);
	if (is_of_chains(answer->result))
		chains_print(&view);
	else
		tree_print(&view);
	view_gap(answer->view);
	if (!json_flag(answer->params, "follow"))
		print_what_is_hidden(answer);
	else if (is_whole && !json_has(answer->params, "depth"))
		print_end_of_path(&view);
	if (json_flag(answer->result, "levelled"))
		view_note(answer->view, STYLE_DIM,
			  "Paths that differ by a frame are paired; --recorded-frames keeps them "
			  "apart.");
	view_note_cut(answer->view, answer->result, "nodes");
	totals_print_noise(answer);
}

static int run_callchains(struct invocation *invocation)
{
	struct view view = view_of(invocation);
	cJSON *params = invocation->params;

	if (!json_has(params, "order") && json_flag(invocation->settings, "no-children"))
		json_set_text(params, "order", "callee");
	if (view.format != FORMAT_JSON && (!view_is_data(&view) || is_of_chains(params)))
		json_set(params, "bare", cJSON_CreateTrue());
	if (view_has_prose(&view) && !is_of_chains(params) && !json_has(params, "threshold") &&
	    !json_flag(invocation->settings, "all"))
		json_set_number(params, "fit", READABLE_TIPS);
	sides_from_operands(invocation,
			    json_flag(params, "follow") ? SIDES_COMPARED : SIDES_EITHER);
	query_run(invocation,
		  &(struct query){"callchains", "nodes", MOST_NODES_UNASKED, print_callchains});
	return 0;
}

COMMAND(callchains, .operands = "[FILE | OLD NEW]", .rank = 40,
	.summary = "Show the call tree, or which call paths changed",
	.details = "FILE is " DEFAULT_FILE " by default, and needs stacks: 'perf record -g'. A "
		   "function's only callee stands right under it, and a fork indents. With two "
		   "sides, siblings rank by the size of their change.",
	.groups = OPTION_GROUPS(&tree_options, QUERY_OPTIONS, &page_options, &format_options),
	.letters = OPTION_LETTERS(REPORT_LETTERS, FORMAT_LETTERS, {'g', "call-graph"},
				  {'G', "inverted"}, {'s', "sort"}),
	.run = run_callchains);
