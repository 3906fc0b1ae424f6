#include "client/commands/annotate/instructions.h"

#include "client/base/memory.h"
#include "client/cli/sides.h"
#include "client/commands/annotate/costs.h"

static const cJSON *piece_of(const cJSON *result, const cJSON *row)
{
	return row ? json_item(result, "pieces", (size_t)json_number(row, "piece")) : NULL;
}

/* NULL if all sides ran the piece. */
static const char *only_side(const cJSON *result, const cJSON *piece, size_t *side)
{
	const cJSON *first = json_item(piece, "in_sides", 0);
	size_t count = json_count(result, "sides");

	if (!first || json_count(piece, "in_sides") == count)
		return NULL;
	*side = (size_t)first->valueint;
	return side_name(*side, count);
}

static const char *origin_of(const cJSON *row)
{
	if (json_has(row, "inlined"))
		return text_format("%s at %s:%.0f", json_text(row, "inlined", ""),
				   base_name(json_text(row, "file", "")), json_number(row, "line"));
	return NULL;
}

static void put_instruction(struct table *table, const cJSON *row, const void *context)
{
	const struct costs *costs = context;
	const cJSON *piece = piece_of(costs->result, row);
	double line = json_number(row, json_has(row, "call_line") && !view_is_data(table->view)
					       ? "call_line"
					       : "line");
	size_t side;

	costs_begin_row(table, costs, row);
	if (json_count(costs->result, "sides") > 1)
		table_text(table, COLUMN(NULL, "build", 0), only_side(costs->result, piece, &side));
	table_text(table, COLUMN(NULL, "symbol", 0), json_text(piece, "symbol", NULL));
	table_text(table, COLUMN(NULL, "file", 0), json_text(row, "file", NULL));
	table_figure(table, COLUMN("Line", "line", COLUMN_IF_USED | COLUMN_PLACE),
		     line > 0 ? figure_bare(line) : NULL, line);
	table_style(table, STYLE_DIM);
	table_text(table, COLUMN("Address", "address", 0), json_text(row, "address", "..."));
	table_style(table, STYLE_DIM);
	table_text(table, COLUMN("Instruction", "text", COLUMN_PROSE | COLUMN_IF_USED),
		   json_text(row, "text", NULL));
	table_style(table, costs_style(costs, row));
	table_text(table, COLUMN("Inlined", NULL, COLUMN_PROSE | COLUMN_IF_USED), origin_of(row));
	table_style(table, STYLE_DIM);
	table_locate(table, json_text(row, "file", NULL), json_number(row, "line"));
}

static void print_title(const struct answer *answer, const cJSON *piece, const char *side)
{
	view_heading(answer->view, "%s%s in %s%s",
		     json_flag(piece, "host") ? "Inlined into " : "Code of ",
		     json_text(piece, "symbol", "no name"), json_text(piece, "dso", ""),
		     side ? text_format(" (%s)", side) : "");
}

/* Returns the first row of the next piece. */
static const cJSON *print_piece(const struct answer *answer, struct costs costs, const cJSON *first)
{
	const cJSON *piece = piece_of(answer->result, first), *end = first;
	const char *side = only_side(answer->result, piece, &costs.first_side);
	struct table *table = table_create(answer->view);

	while (end && json_number(end, "piece") == json_number(first, "piece"))
		end = end->next;
	if (side) {
		costs.side_count = 1;
		costs.hottest = 0;
		for (const cJSON *row = first; row && row != end; row = row->next)
			costs.hottest = GREATER(
				costs.hottest,
				json_number(json_item(row, "sides", costs.first_side), "period"));
	}
	for (const cJSON *row = first; row && row != end; row = row->next) {
		if (json_has(row, "skipped") && row != first)
			put_instruction(table, NULL, &costs);
		put_instruction(table, row, &costs);
	}
	print_title(answer, piece, side);
	table_print(table);
	return end;
}

void instructions_print(const struct answer *answer)
{
	struct costs costs = costs_for(answer, "instructions");
	const cJSON *rows = json_get(answer->result, "instructions");

	if (answer->view->format > FORMAT_MARKDOWN) {
		table_print(table_of_list(answer->view, rows, put_instruction, &costs));
		return;
	}
	for (const cJSON *row = rows ? rows->child : NULL; row;) {
		row = print_piece(answer, costs, row);
		if (row)
			view_gap(answer->view);
	}
}
