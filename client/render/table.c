#include "client/render/table.h"

#include "client/base/text.h"
#include "client/io/files.h"
#include "client/render/figures.h"

/* A longer row makes a pull request scroll sideways. */
enum {
	MARKDOWN_ROW_BYTES = 300,
	NARROWEST_MARKDOWN_CELL = 20
};

struct table *table_create(const struct view *view)
{
	struct table *table = memory_get(sizeof(*table));

	table->view = view;
	return table;
}

void table_row(struct table *table, unsigned style)
{
	APPEND(table->rows, table->row_count)->style = style;
}

void table_text(struct table *table, struct column column, const char *text)
{
	struct table_row *row = &table->rows[table->row_count - 1];

	table->last_cell = NULL;
	if (view_is_data(table->view) ? !column.key : !column.title)
		return;
	if (row->cell_count == table->column_count)
		*APPEND(table->columns, table->column_count) = column;
	table->last_cell = APPEND(row->cells, row->cell_count);
	table->last_cell->text = text ? text_safe(text) : "";
}

void table_figure(struct table *table, struct column column, const char *shown, double value)
{
	column.flags |= COLUMN_FIGURE;
	table_text(table, column, shown && view_is_data(table->view) ? figure_bare(value) : shown);
}

void table_member(struct table *table, const char *key, const cJSON *owner)
{
	table_figure(table, COLUMN(NULL, key, 0), json_has(owner, key) ? "" : NULL,
		     json_number(owner, key));
}

void table_style(struct table *table, unsigned style)
{
	if (table->last_cell)
		table->last_cell->style |= style;
}

void table_locate(struct table *table, const char *file, double line)
{
	table->rows[table->row_count - 1].file = file;
	table->rows[table->row_count - 1].line = line;
}

struct table *table_of_list(const struct view *view, const cJSON *list,
			    void (*add_row)(struct table *table, const cJSON *item,
					    const void *context),
			    const void *context)
{
	struct table *table = table_create(view);
	const cJSON *item;

	cJSON_ArrayForEach (item, list)
		add_row(table, item, context);
	if (!table->row_count) {
		add_row(table, NULL, context);
		table->row_count = 0;
	}
	return table;
}

bool table_shows_column(const struct table *table, size_t column)
{
	if (!(table->columns[column].flags & COLUMN_IF_USED))
		return true;
	for (size_t i = 0; i < table->row_count; i++)
		if (*table->rows[i].cells[column].text)
			return true;
	return false;
}

/* The rows as Markdown, in which no name, path or prose is wider than `width`. */
static struct builder *markdown_rows(const struct table *table, size_t width)
{
	struct builder *lines = memory_get((table->row_count + 1) * sizeof(*lines));

	for (size_t i = 0; i < table->column_count; i++) {
		unsigned flags = table->columns[i].flags;

		if (!table_shows_column(table, i))
			continue;
		const char **cut = flags & (COLUMN_FUNCTION | COLUMN_PATH | COLUMN_PROSE)
					   ? table_fit_column(table, i, width)
					   : NULL;

		for (size_t row = 0; row < table->row_count; row++) {
			const struct table_cell *cell = &table->rows[row].cells[i];
			bool bold = cell->style & (STYLE_WORSE | STYLE_BETTER) && *cell->text &&
				    flags & COLUMN_FIGURE;

			builder_put(&lines[row],
				    text_format(bold ? "| **%s** " : "| %s ",
						text_markdown(cut ? cut[row] : cell->text)));
		}
	}
	return lines;
}

static bool all_fit_markdown(const struct builder *lines, size_t count)
{
	for (size_t row = 0; row < count; row++)
		if (lines[row].length + strlen("|") >= MARKDOWN_ROW_BYTES)
			return false;
	return true;
}

static void print_markdown_rows(const struct table *table)
{
	struct builder *lines = markdown_rows(table, SIZE_MAX);

	for (size_t width = MARKDOWN_ROW_BYTES;
	     !table->view->full_names && !all_fit_markdown(lines, table->row_count) &&
	     width >= NARROWEST_MARKDOWN_CELL;
	     width -= width / 4)
		lines = markdown_rows(table, width);
	for (size_t row = 0; row < table->row_count; row++)
		output_raw(text_format("%s|\n", builder_text(&lines[row])));
}

static void print_markdown(const struct table *table)
{
	struct builder rule = {0};

	for (size_t i = 0; i < table->column_count; i++) {
		if (!table_shows_column(table, i))
			continue;
		output_raw(text_format("| %s ", text_markdown(table->columns[i].title)));
		builder_put(&rule, table->columns[i].flags & COLUMN_FIGURE ? "| ---: " : "| --- ");
	}
	output_raw(text_format("|\n%s|\n", builder_text(&rule)));
	print_markdown_rows(table);
}

/* A spreadsheet takes a cell that starts like a formula for one, quoted or not. */
static void print_csv_text(const char *text)
{
	char first = text[strspn(text, " ")];

	if (!*text)
		return;
	output_raw(first && strchr("=+-@", first) ? "\"'" : "\"");
	for (; *text; text++)
		output_bytes(*text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
	output_raw("\"");
}

static void print_without(const char *text, const char *separator)
{
	for (const char *at; (at = strstr(text, separator)); text = at + strlen(separator)) {
		output_bytes(text, (size_t)(at - text));
		output_raw(".");
	}
	output_raw(text);
}

static void print_data(const struct table *table)
{
	const struct view *view = table->view;
	const char *separator = view->format == FORMAT_CSV ? "," : view->separator;

	for (size_t i = 0; !view->quiet && i < table->column_count; i++) {
		output_raw(table->columns[i].key);
		output_raw(i + 1 < table->column_count ? separator : "\n");
	}
	for (size_t row = 0; row < table->row_count; row++) {
		for (size_t i = 0; i < table->column_count; i++) {
			const char *text = table->rows[row].cells[i].text;

			if (table->columns[i].flags & COLUMN_FIGURE)
				output_raw(text);
			else if (view->format == FORMAT_CSV)
				print_csv_text(text);
			else
				print_without(text, separator);
			output_raw(i + 1 < table->column_count ? separator : "\n");
		}
	}
}

/* Figures first: editors cut a long message, and names can be very long. */
static const char *quickfix_message(const struct table *table, const struct table_row *row)
{
	struct builder figures = {0}, words = {0};

	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		const char *text = row->cells[i].text;

		if (!*text || column->flags & COLUMN_PLACE)
			continue;
		if (!(column->flags & COLUMN_FIGURE)) {
			builder_join(&words, ", ", text);
			continue;
		}
		builder_join(&figures, *column->title ? ", " : " ", column->title);
		builder_put(&figures, text_format(*column->title ? " %s" : "(%s)", text));
	}
	if (words.length)
		builder_join(&figures, "; ", builder_text(&words));
	return builder_text(&figures);
}

static void print_quickfix(const struct table *table)
{
	size_t placeless = 0;

	for (size_t i = 0; i < table->row_count; i++) {
		const struct table_row *row = &table->rows[i];

		if (row->file && row->line > 0)
			output_line(STYLE_PLAIN, "%s:%.0f: %s", path_shown(row->file), row->line,
				    quickfix_message(table, row));
		else
			placeless++;
	}
	if (placeless)
		notice("left out %s with no source line; lines need a build with -g",
		       figure_plural((double)placeless, "row"));
}

void table_print(const struct table *table)
{
	if (view_is_data(table->view))
		print_data(table);
	else if (table->view->format == FORMAT_QUICKFIX)
		print_quickfix(table);
	else if (!table->row_count)
		view_note(table->view, STYLE_PLAIN, "No rows.");
	else if (table->view->format == FORMAT_MARKDOWN)
		print_markdown(table);
	else
		table_print_text(table, view_width(table->view));
}
