/* The command `match`. */
#include "client/base/memory.h"
#include "client/cli/option_groups.h"
#include "client/cli/sides.h"
#include "client/commands/query.h"
#include "client/render/rows.h"

/* More than other tables show, since the leftovers come last. */
#define READABLE_MATCHES 200

static const char *lone_side(const cJSON *row, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (json_flag(json_item(row, "sides", i), "present"))
			return text_format("%s only", side_name(i, count));
	return NULL;
}

static void add_match_row(struct table *table, const cJSON *row, const void *result)
{
	size_t count = json_count(result, "sides");
	const char *reason = json_text(row, "match", NULL);

	table_row(table, STYLE_PLAIN);
	table_text(table, COLUMN("Paired by", NULL, 0), reason ? reason : lone_side(row, count));
	table_style(table, reason ? STYLE_PLAIN : STYLE_ACCENT);
	table_text(table, COLUMN(NULL, "match", 0), reason);
	for (size_t i = 0; i < count; i++) {
		const cJSON *cell = json_item(row, "sides", i);
		double share = json_number(cell, json_has(cell, "children_share") ? "children_share"
										  : "share");

		table_figure(table, COLUMN(side_title(i, count), side_key(i, count, "share"), 0),
			     json_flag(cell, "present") ? figure_share(share) : NULL, share);
	}
	row_put_keys(table, row, result);
}

static void print_match(const struct answer *answer)
{
	const cJSON *result = answer->result;

	totals_print(answer);
	table_print(table_of_list(answer->view, json_get(result, "rows"), add_match_row, result));
	view_gap(answer->view);
	view_note_cut(answer->view, result, "rows");
	totals_print_unpaired(answer);
}

static int run_match(struct invocation *invocation)
{
	rows_ask_for_lines(invocation);
	sides_from_operands(invocation, SIDES_COMPARED);
	query_run(invocation, &(struct query){"match", "rows", READABLE_MATCHES, print_match});
	return 0;
}

COMMAND(match, .operands = "[OLD NEW]", .summary = "Show which entries pair, and why", .rank = 20,
	.details = "Pairs come first, then leftovers. The files are chosen as for diff.",
	.groups = OPTION_GROUPS(QUERY_OPTIONS, &row_options, &page_options, &format_options),
	.letters = OPTION_LETTERS(DIFF_LETTERS, FORMAT_LETTERS, {'s', "sort"},
				  {'n', "show-nr-samples"}),
	.run = run_match);
