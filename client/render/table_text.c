/* Lays a table out in aligned columns that fit the terminal. */
#include "client/base/names.h"
#include "client/base/text.h"
#include "client/render/table.h"

#define GAP 2
#define SHRINKING (COLUMN_FUNCTION | COLUMN_PATH | COLUMN_PROSE)
/* Where nothing is cut, one very long cell pushes only its own row out of line. */
#define WIDEST_PADDING 60
#define NARROWEST 8
/* A name is compared with this many rows above it, which keeps a long table quick. */
#define LOOKALIKE_REACH 200

struct layout {
	const struct table *table;
	size_t *widths; /* 0 for a column that is left out */
	bool cuts;
};

static size_t natural_width(const struct table *table, size_t column)
{
	size_t width = text_width(text_safe(table->columns[column].title));

	if (table->view->quiet)
		width = 0;
	for (size_t i = 0; i < table->row_count; i++)
		width = GREATER(width, text_width(table->rows[i].cells[column].text));
	return width;
}

/* The width below which it is better to give up optional columns. */
static size_t readable_width(unsigned flags)
{
	if (flags & (COLUMN_FUNCTION | COLUMN_PROSE | COLUMN_PLACE))
		return 28;
	return flags & COLUMN_PATH ? 14 : SIZE_MAX;
}

/* The width below which even spare columns go. A function's name needs most of its room. */
static size_t bearable_width(unsigned flags)
{
	return flags & COLUMN_FUNCTION ? 24 : readable_width(flags) / 2;
}

/* With the columns that shrink at most as wide as `limit` says. NULL: as they are. */
static size_t total_width(const struct layout *layout, size_t (*limit)(unsigned flags))
{
	size_t total = 0;

	for (size_t i = 0; i < layout->table->column_count; i++) {
		size_t most = limit ? limit(layout->table->columns[i].flags) : SIZE_MAX;

		if (layout->widths[i])
			total += LESSER(layout->widths[i], most) + (total ? GAP : 0);
	}
	return total;
}

static void leave_out(struct layout *layout, unsigned flag, size_t (*limit)(unsigned flags),
		      size_t width)
{
	for (size_t i = 0; i < layout->table->column_count && total_width(layout, limit) > width;
	     i++)
		if (layout->table->columns[i].flags & flag)
			layout->widths[i] = 0;
}

/* Takes a little from the column that has most to spare. False if none has any. */
static bool shrink(struct layout *layout)
{
	size_t *widest = NULL;
	double most = 0;

	for (size_t i = 0; i < layout->table->column_count; i++) {
		unsigned flags = layout->table->columns[i].flags;
		double plenty = (double)layout->widths[i] / (double)readable_width(flags);

		if (flags & SHRINKING && layout->widths[i] > NARROWEST && plenty > most) {
			most = plenty;
			widest = &layout->widths[i];
		}
	}
	if (widest)
		--*widest;
	return widest != NULL;
}

static struct layout lay_out(const struct table *table, size_t width)
{
	struct layout layout = {table, memory_get(table->column_count * sizeof(size_t)),
				width != SIZE_MAX};

	for (size_t i = 0; i < table->column_count; i++) {
		size_t natural = table_shows_column(table, i) ? natural_width(table, i) : 0;
		/* A pair of paths needs room for both, or it would push the next column aside. */
		size_t widest =
			table->columns[i].flags & COLUMN_PATH ? 2 * WIDEST_PADDING : WIDEST_PADDING;

		layout.widths[i] = LESSER(natural, layout.cuts ? width : widest);
	}
	leave_out(&layout, COLUMN_OPTIONAL, readable_width, width);
	leave_out(&layout, COLUMN_SPARE, bearable_width, width);
	while (total_width(&layout, NULL) > width)
		if (!shrink(&layout))
			break;
	return layout;
}

static const char *fit(const char *text, unsigned flags, size_t width)
{
	size_t indent = flags & COLUMN_INDENTED ? LESSER(strspn(text, " +-0123456789"), width) : 0;

	if (flags & COLUMN_FUNCTION)
		return text_format("%.*s%s", (int)indent, text,
				   name_cut(text + indent, width - indent));
	return flags & COLUMN_PATH ? text_cut_pair(text, width, text_cut_start)
				   : text_cut_end(text, width);
}

const char **table_fit_column(const struct table *table, size_t column, size_t width)
{
	const char **cut = memory_get((table->row_count + 1) * sizeof(*cut));
	const char **shown = memory_get((table->row_count + 1) * sizeof(*shown));
	size_t *numbers = memory_get((table->row_count + 1) * sizeof(*numbers));
	unsigned flags = table->columns[column].flags;

	for (size_t row = 0; row < table->row_count; row++) {
		const char *text = table->rows[row].cells[column].text;
		bool numbered = flags & COLUMN_FUNCTION && text_width(text) > width;

		shown[row] = cut[row] = fit(text, flags, width);
		for (size_t other = row - LESSER(row, LOOKALIKE_REACH); numbered && other < row;
		     other++) {
			if (!same_text(cut[other], cut[row]))
				continue;
			numbered = !same_text(table->rows[other].cells[column].text, text);
			numbers[row] = numbered ? GREATER(numbers[row], numbers[other] + 1)
						: numbers[other];
		}
		const char *number = text_format(" #%zu", numbers[row] + 1);

		if (numbers[row] && width > strlen(number))
			shown[row] = text_format("%s%s", fit(text, flags, width - strlen(number)),
						 number);
	}
	return shown;
}

/* `fitted` has the texts by column and then by row; it is NULL for the titles. */
static void print_row(const struct layout *layout, const struct table_row *row,
		      const char ***fitted)
{
	/* Spaces wait for the next text, so that no line ends with any. */
	size_t spaces = 0;

	for (size_t i = 0; i < layout->table->column_count; i++) {
		unsigned flags = layout->table->columns[i].flags;
		size_t width = layout->widths[i];
		const char *text = row->cells[i].text;

		if (!width)
			continue;
		if (layout->cuts)
			text = fitted ? fitted[i][row - layout->table->rows]
				      : fit(text, flags, width);
		size_t used = text_width(text), padding = width - LESSER(used, width);

		spaces += flags & COLUMN_FIGURE ? padding : 0;
		if (*text) {
			output_spaces(spaces);
			output_text(row->style | row->cells[i].style, text);
			spaces = 0;
		}
		spaces += GAP + (flags & COLUMN_FIGURE ? 0 : padding);
	}
	output_raw("\n");
}

static unsigned all_styles(const struct table_row *row)
{
	unsigned styles = row->style;

	for (size_t i = 0; i < row->cell_count; i++)
		styles |= *row->cells[i].text ? row->cells[i].style : 0;
	return styles;
}

void table_print_text(const struct table *table, size_t width)
{
	struct layout layout = lay_out(table, width);
	struct table_row titles = {.style = STYLE_BOLD};
	const char ***fitted = memory_get(table->column_count * sizeof(*fitted));

	titles.cells = memory_get(table->column_count * sizeof(*titles.cells));
	for (size_t i = 0; i < table->column_count; i++)
		titles.cells[i].text = text_safe(table->columns[i].title);
	for (size_t i = 0; layout.cuts && i < table->column_count; i++)
		if (layout.widths[i])
			fitted[i] = table_fit_column(table, i, layout.widths[i]);
	if (!table->view->quiet)
		print_row(&layout, &titles, NULL);
	for (size_t i = 0; i < table->row_count; i++) {
		const struct table_row *row = &table->rows[i];

		output_begin_row((struct output_row){0, all_styles(row), row->file, row->line});
		print_row(&layout, row, fitted);
	}
}
