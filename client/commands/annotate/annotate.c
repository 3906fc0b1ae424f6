/* The command `annotate`. */
#include "client/commands/annotate/annotate.h"

#include "client/base/memory.h"
#include "client/cli/option_groups.h"
#include "client/cli/sides.h"
#include "client/commands/annotate/highlights.h"
#include "client/commands/annotate/instructions.h"
#include "client/commands/annotate/source.h"
#include "client/commands/query.h"

/* Lines and instructions that people see on either side of a sampled one. */
#define READABLE_AROUND 2
/* A comparison with more lines and instructions would push its highlights off the screen. */
#define MOST_ROWS_UNASKED 60

static const char *title_of(const cJSON *function)
{
	const char *place = keys_place(function);

	return text_format("%s in %s%s%s", row_function(function), json_text(function, "dso", ""),
			   place ? ", " : "", place ? place : "");
}

static void print_lines_that_matter(const struct answer *answer)
{
	source_print(answer, "lines", NULL);
	view_gap(answer->view);
	view_note(answer->view, STYLE_DIM,
		  "Only the lines around significant changes are shown. --around 2 shows all "
		  "sampled lines, and their instructions.");
	totals_print_noise(answer);
}

void annotate_print(const struct answer *answer)
{
	const struct view *view = answer->view;
	const cJSON *result = answer->result, *settings = answer->invocation->settings;
	bool has_lines =
		json_has(json_item(result, "lines", 0), "file") || json_has(result, "shortened");
	bool without_code = json_flag(settings, "no-asm");
	bool with_source = !json_flag(settings, "no-source") && (has_lines || without_code);

	costs_print_heading(answer, title_of(json_get(result, "function")));
	if (!json_flag(json_item(result, "total", 0), "present") &&
	    !json_flag(json_item(result, "total", 1), "present"))
		notice("none of its samples passes the filters; 'perfq callchains --symbol NAME' "
		       "shows who calls it");
	if (with_source && view_has_prose(view))
		highlights_print(answer);
	if (json_has(result, "shortened")) {
		print_lines_that_matter(answer);
		return;
	}
	if (with_source)
		source_print(answer, "lines", NULL);
	/* Programs and editors read one table. */
	if (!without_code && (!with_source || view->format <= FORMAT_MARKDOWN)) {
		if (with_source && json_count(result, "instructions"))
			view_gap(view);
		instructions_print(answer);
		view_note_cut(view, result, "instructions");
	}
	costs_print_footer(answer);
}

static int run_annotate(struct invocation *invocation)
{
	struct view view = view_of(invocation);
	cJSON *params = invocation->params;

	if (!json_has(params, "symbol"))
		usage_fail(invocation, "name the function with --symbol NAME");
	if (json_flag(invocation->settings, "no-asm") &&
	    json_flag(invocation->settings, "no-source"))
		usage_fail(invocation, "--no-source and --no-asm together leave nothing to show");
	if (view.format == FORMAT_QUICKFIX)
		json_set_text(params, "order", "self");
	if (!json_has(params, "around") && view.format == FORMAT_QUICKFIX)
		json_set_number(params, "around", 0);
	if (!json_has(params, "around") && !view_is_data(&view) &&
	    !json_flag(invocation->settings, "all")) {
		json_set_number(params, "around", READABLE_AROUND);
		if (view_has_prose(&view) && !json_flag(invocation->settings, "no-source"))
			json_set_number(params, "shorten_above", MOST_ROWS_UNASKED);
	}
	if (view.format <= FORMAT_MARKDOWN)
		cJSON_AddTrueToObject(params, "short_empty_cells");
	if (json_flag(invocation->settings, "no-asm") && view.format != FORMAT_JSON)
		json_set_number(params, "limit", 0);
	sides_from_operands(invocation, SIDES_EITHER);
	query_run(invocation, &(struct query){"annotate", "instructions", 0, annotate_print});
	return 0;
}

static const struct option_spec options[] = {
	{"symbol", "symbol", OPTION_TEXT, "NAME", .help = "the function"},
	{"around", "around", OPTION_COUNT, "N",
	 .help = "N lines and instructions around each sampled one; 2 in text, unless --all"},
	{"order", "order", OPTION_CHOICE, "file|self|children", .help = NULL},
	{"no-source", NULL, OPTION_FLAG, .help = "instructions only, in CSV and quickfix too"},
	{"no-asm", NULL, OPTION_FLAG, .help = "source lines only"},
	/* As perf annotate has them; they change nothing here. */
	{"print-line", .kind = OPTION_FLAG},
	{"stdio2", .kind = OPTION_FLAG},
	{0},
};
static const struct option_group annotate_options = {"Annotation", .options = options};

COMMAND(annotate, .operands = "[FILE | OLD NEW] --symbol NAME", .rank = 50,
	.summary = "Show the cost of one function's lines and instructions",
	.details =
		"With --context, only the calls from there count. A call carries the cost of its "
		"callees as Children. With two files, lines pair through the edits between the "
		"builds.",
	.groups = OPTION_GROUPS(&annotate_options, QUERY_OPTIONS, &page_options, &format_options),
	.letters = OPTION_LETTERS(REPORT_LETTERS, FORMAT_LETTERS, {'s', "symbol"},
				  {'l', "print-line"}),
	.run = run_annotate);
