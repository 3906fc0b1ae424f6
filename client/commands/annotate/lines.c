/* The command `lines`. */
#include <unistd.h>

#include "client/base/memory.h"
#include "client/cli/option_groups.h"
#include "client/cli/sides.h"
#include "client/commands/annotate/source.h"
#include "client/commands/query.h"
#include "client/io/files.h"

#define READABLE_CALLERS 3

static void print_lines(const struct answer *answer)
{
	const struct view *view = answer->view;
	const cJSON *result = answer->result;
	const char *source = json_text(answer->params, "source", "");
	const char *file = json_text(result, "file", NULL);
	/* An editor should open the user's file, if the rows have its numbers. */
	bool is_local = *source == '/' && (json_has(answer->params, "text") ||
					   same_text(json_text(result, "found_by", ""), "suffix") ||
					   (file && access(file, F_OK) != 0));

	if (!file && view_has_prose(view)) {
		totals_print(answer);
		view_note(view, STYLE_PLAIN, "No samples in %s.", path_shown(source));
		return;
	}
	if (file)
		costs_print_heading(answer, path_shown(file));
	else
		notice("no samples in %s", path_shown(source));
	source_print(answer, "rows", is_local ? source : NULL);
	if ((double)json_count(result, "rows") < json_number(result, "count"))
		view_gap(view);
	view_note_cut(view, result, "rows");
	costs_print_footer(answer);
}

static void read_buffer(struct invocation *invocation, const char *path)
{
	for (size_t i = 0; same_text(path, "-") && i < invocation->operand_count; i++)
		if (same_text(invocation->operands[i].text, "-"))
			usage_fail(invocation,
				   "standard input cannot be both the recording and the buffer");
	json_set_text(invocation->params, "text", file_read_text(path));
}

static int run_lines(struct invocation *invocation)
{
	struct view view = view_of(invocation);
	cJSON *params = invocation->params;
	const char *source = json_text(params, "source", "");
	const char *buffer = json_text(invocation->settings, "buffer", NULL);
	bool by_children = json_flag(invocation->settings, "children");

	if (!*source)
		usage_fail(invocation, "name the source file with --source PATH");
	/* What names no file here is the end of a recorded path. */
	if (access(source, F_OK) == 0)
		json_set_text(params, "source", path_absolute(source));
	if (buffer)
		read_buffer(invocation, buffer);
	if (by_children || !view_is_data(&view) || json_has(params, "limit"))
		json_set_text(params, "order", by_children ? "children" : "self");
	if (view.format != FORMAT_JSON && !json_has(params, "callers"))
		json_set_number(params, "callers", READABLE_CALLERS);
	if (by_children && view.format == FORMAT_JSON)
		json_set(params, "children", cJSON_CreateTrue());
	json_set(params, "with_text", cJSON_CreateTrue());
	sides_from_operands(invocation, SIDES_EITHER);
	query_run(invocation, &(struct query){"lines", "rows", READABLE_ROWS, print_lines});
	return 0;
}

static const struct option_spec options[] = {
	{"source", "source", OPTION_TEXT, "PATH",
	 .help = "the source file, or the end of its path"},
	{"buffer", NULL, OPTION_TEXT, "PATH",
	 .help = "number the lines as in this edited copy of the source; - is standard input"},
	{"callers", "callers", OPTION_COUNT, "N", .help = "at most N callers for each line"},
	{"children", NULL, OPTION_FLAG, .help = "choose and rank lines by their inclusive cost"},
	{0},
};
static const struct option_group lines_options = {"Lines", .options = options};

COMMAND(lines, .operands = "[FILE | OLD NEW] --source PATH", .rank = 55,
	.summary = "Show the cost of each line of one source file",
	.details = "Text shows the hottest lines, or those that changed most, in the order of the "
		   "file. Children includes what a line calls or has inlined.",
	.groups = OPTION_GROUPS(&lines_options, QUERY_OPTIONS, &page_options, &format_options),
	.letters = OPTION_LETTERS(REPORT_LETTERS, FORMAT_LETTERS), .run = run_lines);
