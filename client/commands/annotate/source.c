#include "client/commands/annotate/source.h"

#include <stdlib.h>

#include "client/base/text.h"
#include "client/io/files.h"

#define FOLD "..."
#define INDENT_WIDTH 4

struct sheet {
	struct table *table;
	struct costs costs;
	const char *local_path;
	bool with_callers;
};

/* What a table row shows. Folds, headings and old texts have no `row`. */
struct shown {
	const cJSON *row;
	const char *number, *text;
};

static const char *number_of(const cJSON *keys)
{
	return json_number(keys, "line") > 0 ? figure_bare(json_number(keys, "line")) : NULL;
}

static const char *edit_of(const cJSON *row)
{
	const char *status = json_text(row, "status", "unchanged");

	if (json_flag(row, "edited"))
		return json_has(row, "line") ? "edited since" : "deleted since";
	return same_text(status, "unchanged") ? NULL : status;
}

/* Of one side, its part of the line's cost; of two, the change under it. */
static const char *caller_part(const struct sheet *sheet, const cJSON *row, const cJSON *caller)
{
	double whole = json_number(json_item(row, "sides", 0), "children_period");
	double part = json_number(json_item(caller, "sides", 0), "children_period");

	if (sheet->costs.side_count > 1)
		return figure_change(sheet->costs.scale,
				     json_number(json_item(caller, "sides", 1), "children_change"));
	return text_format("%.0f%%", whole > 0 ? 100 * part / whole : 0);
}

static const char *callers_of(const struct sheet *sheet, const cJSON *row)
{
	const cJSON *callers = json_get(row, "callers"), *caller;
	double count = json_number(row, "caller_count");
	struct builder text = {0};

	cJSON_ArrayForEach (caller, callers) {
		const char *name =
			json_text(caller, "signature", json_text(caller, "symbol", NULL));

		name = name ? name : json_text(caller, "context", "");
		builder_join(&text, ", ", same_text(name, "^") ? "[root]" : name);
		if (count > 1)
			builder_put(&text, text_format(" %s", caller_part(sheet, row, caller)));
	}
	if (count > (double)json_count(row, "callers"))
		builder_join(&text, ", ", FOLD);
	return builder_text(&text);
}

/* The figures leave little room, so a tab of indentation takes less than its usual width. */
static const char *indented(const char *text)
{
	size_t tabs = strspn(text, "\t");

	return text_format("%*s%s", (int)(tabs * INDENT_WIDTH), "", text_expand_tabs(text + tabs));
}

static void put_place(const struct sheet *sheet, struct shown shown)
{
	struct table *table = sheet->table;
	const cJSON *row = shown.row, *old = json_item(row, "sides", 0);
	const char *file = json_text(row, "file", NULL);
	bool has_shifted = !same_text(number_of(old), shown.number);

	table_text(table, COLUMN(NULL, "file", 0), file);
	if (sheet->costs.side_count > 1) {
		table_figure(
			table,
			COLUMN("Was", "old_line", COLUMN_IF_USED | COLUMN_OPTIONAL | COLUMN_PLACE),
			has_shifted || view_is_data(table->view) ? number_of(old) : NULL,
			json_number(old, "line"));
		table_style(table, STYLE_DIM);
	}
	table_figure(table, COLUMN("Line", "line", COLUMN_PLACE), shown.number,
		     json_number(row, "line"));
	table_style(table, STYLE_DIM);
	table_text(table, COLUMN("", NULL, COLUMN_IF_USED), edit_of(row));
	table_style(table, STYLE_ACCENT);
	table_text(table, COLUMN(NULL, "status", 0), json_text(row, "status", NULL));
	table_figure(table, COLUMN(NULL, "edited", 0), json_has(row, "edited") ? "" : NULL,
		     json_flag(row, "edited"));
	table_locate(table, sheet->local_path ? sheet->local_path : file,
		     json_number(row, json_has(row, "line") ? "line" : "near"));
}

static void put_row(const struct sheet *sheet, struct shown shown)
{
	struct table *table = sheet->table;
	const char *text = shown.text;

	if (text && table->view->format == FORMAT_TEXT)
		text = indented(text);
	else if (text)
		text += strspn(text, " \t");
	costs_begin_row(table, &sheet->costs, shown.row);
	if (sheet->with_callers)
		table_text(table,
			   COLUMN("Callers", "callers",
				  COLUMN_PROSE | COLUMN_IF_USED | COLUMN_OPTIONAL),
			   callers_of(sheet, shown.row));
	put_place(sheet, shown);
	table_text(table, COLUMN("Source", "text", COLUMN_PROSE | COLUMN_IF_USED), text);
	table_style(table, costs_style(&sheet->costs, shown.row));
}

static void put_line(const struct sheet *sheet, const cJSON *row)
{
	bool has_no_line = row && !json_has(row, "near") && !number_of(row);

	put_row(sheet, (struct shown){row, number_of(row),
				      has_no_line && !view_is_data(sheet->table->view)
					      ? "[code without a line]"
					      : json_text(row, "text", NULL)});
}

static double place_of(const cJSON *row)
{
	return json_has(row, "line") ? json_number(row, "line") : json_number(row, "near") + 0.5;
}

static int compare_places(const void *left, const void *right)
{
	const cJSON *a = *(const cJSON *const *)left, *b = *(const cJSON *const *)right;

	if (place_of(a) != place_of(b))
		return COMPARE(place_of(a), place_of(b));
	return COMPARE(json_number(json_item(a, "sides", 0), "line"),
		       json_number(json_item(b, "sides", 0), "line"));
}

static void put_readable(const struct sheet *sheet, const cJSON *before, const cJSON *row)
{
	const char *file = json_text(row, "file", NULL);
	bool is_inlined = json_flag(row, "inlined");
	bool leaves_file = before && (!same_text(file, json_text(before, "file", NULL)) ||
				      is_inlined != json_flag(before, "inlined"));

	if (leaves_file && file && place_of(row) > 0) {
		put_row(sheet, (struct shown){0});
		put_row(sheet, (struct shown){.text = text_format("[%s%s]",
								  is_inlined ? "inlined from " : "",
								  path_shown(file))});
	} else if (before && place_of(row) > place_of(before) + 1) {
		put_row(sheet, (struct shown){.number = FOLD});
	}
	if (json_has(row, "old_text"))
		put_row(sheet, (struct shown){NULL, "was", json_text(row, "old_text", "")});
	put_line(sheet, row);
}

void source_print(const struct answer *answer, const char *list, const char *local_path)
{
	const struct view *view = answer->view;
	struct sheet sheet = {table_create(view), costs_for(answer, list), local_path,
			      json_number(answer->params, "callers") > 0};
	const cJSON *all = json_get(answer->result, list), *row, **rows = NULL;
	bool is_readable = view->format <= FORMAT_MARKDOWN;
	size_t count = 0;

	cJSON_ArrayForEach (row, all)
		if (view->format != FORMAT_QUICKFIX || costs_row_is_sampled(row))
			*APPEND(rows, count) = row;
	/* With `order`, the daemon sent the hottest rows first, but people read in file order. */
	if (count && json_has(answer->params, "order") && is_readable)
		qsort(rows, count, sizeof(const cJSON *), compare_places);
	for (size_t i = 0; i < count; i++)
		if (is_readable)
			put_readable(&sheet, i ? rows[i - 1] : NULL, rows[i]);
		else
			put_line(&sheet, rows[i]);
	if (!count) {
		put_line(&sheet, NULL);
		sheet.table->row_count = 0;
	}
	table_print(sheet.table);
}
