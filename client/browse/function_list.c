#include "client/browse/function_list.h"

#include "client/browse/findings.h"
#include "client/commands/diff.h"
#include "client/commands/report.h"

/* Rows are asked for, and laid out, this many at a time, so columns stay put while scrolling. */
#define PAGE_ROWS 50
#define TREE_INDENT "  | "

/* The pages of rows that are in view. */
struct pages {
	size_t first_row;
	const cJSON **rows;
	size_t count;
	struct printout text; /* the titles, and then the rows */
};

static bool compares(const struct screen *screen)
{
	return json_count(screen->params, "sides") > 1;
}

/* A thread's number means something within one recording only. */
static bool knows_threads_by_number(const struct screen *screen)
{
	return !compares(screen) && json_count(json_item(screen->params, "sides", 0), "files") == 1;
}

static cJSON *page_params(const struct screen *screen, size_t page)
{
	const struct list *list = screen->state;
	cJSON *params = screen_params(screen);

	json_append(params, "sort", cJSON_CreateString(list->is_of_threads ? "comm" : "dso"));
	if (!list->is_of_threads || knows_threads_by_number(screen))
		json_append(params, "sort",
			    cJSON_CreateString(list->is_of_threads ? "tid" : "symbol"));
	if (list->ranks_inclusive && !list->is_of_threads)
		cJSON_AddTrueToObject(params, "children");
	if (compares(screen))
		cJSON_AddTrueToObject(params, "significant_first");
	if (compares(screen) && json_flag(params, "children") && !*screen->search)
		cJSON_AddTrueToObject(params, "skip_outer_frames");
	if (*screen->search)
		json_set_text(params, "symbol_filter", screen->search);
	json_set_number(params, "offset", (double)(page * PAGE_ROWS));
	json_set_number(params, "limit", PAGE_ROWS);
	return params;
}

static struct reply get_page(const struct screen *screen, size_t page)
{
	return replies_get(compares(screen) ? "diff" : "report", page_params(screen, page));
}

static struct position position_of(const struct list *list, size_t line)
{
	for (struct unfolded *tree = list->trees; tree && tree->row <= line; tree = tree->next) {
		size_t below = line - tree->row;

		if (below <= tree->view.text.count)
			return (struct position){tree->row, tree, below ? below - 1 : NO_LINE,
						 below ? tree->view.lines[below - 1].node : NULL};
		line -= tree->view.text.count;
	}
	return (struct position){.row = line, .tree_line = NO_LINE};
}

static void add_rows(struct pages *pages, cJSON *list, const cJSON *result)
{
	for (cJSON *row = json_item(result, "rows", 0); row; row = row->next) {
		cJSON_AddItemReferenceToArray(list, row);
		*APPEND(pages->rows, pages->count) = row;
	}
}

/* Leaves the text empty if some page has not come. */
static void gather_pages(const struct screen *screen, struct frame *frame, size_t first_row,
			 size_t last_row, struct pages *pages)
{
	cJSON *joined = cJSON_CreateObject(), *rows = cJSON_AddArrayToObject(joined, "rows");
	bool is_whole = true;

	*pages = (struct pages){.first_row = first_row - first_row % PAGE_ROWS};
	for (size_t page = first_row / PAGE_ROWS; page <= last_row / PAGE_ROWS; page++) {
		struct reply reply = get_page(screen, page);

		is_whole &= screen_has_result(frame, reply);
		/* Rows of two versions of a recording must not stand in one list. */
		if (reply.result && !same_text(json_text(reply.result, "snapshot", ""),
					       json_text(frame->result, "snapshot", ""))) {
			replies_forget();
			frame->is_waiting = true;
			is_whole = false;
		}
		add_rows(pages, rows, reply.result);
	}
	/* The first page is laid out too, out of view, so that all pages have its unit. */
	if (pages->first_row)
		add_rows(&(struct pages){0}, rows, frame->result);
	if (!is_whole || pages->first_row + pages->count <= last_row)
		return;
	for (cJSON *member = frame->result->child; member; member = member->next)
		if (!same_text(member->string, "rows"))
			cJSON_AddItemReferenceToObject(joined, member->string, member);
	printout_begin(frame->width);
	(compares(screen) ? diff_print_table : report_print_table)(
		printout_answer(page_params(screen, 0), joined, NULL));
	pages->text = printout_end();
}

void list_remove_tree(struct list *list, const struct unfolded *tree)
{
	struct unfolded **link = &list->trees;

	while (*link != tree)
		link = &(*link)->next;
	*link = tree->next;
}

/* After a new recording, another function can stand where a tree was unfolded. */
static bool remove_stray_tree(struct list *list, const struct pages *pages)
{
	for (struct unfolded *tree = list->trees; tree; tree = tree->next) {
		size_t at = tree->row - pages->first_row;

		if (at < pages->count &&
		    !same_text(json_text(pages->rows[at], "label", NULL), tree->tree.symbol)) {
			list_remove_tree(list, tree);
			return true;
		}
	}
	return false;
}

/* Returns the number of lines that the trees take. */
static size_t compose_trees(struct screen *screen, struct frame *frame, size_t row_count)
{
	struct list *list = screen->state;
	size_t lines = 0;

	for (struct unfolded **link = &list->trees; *link; link = &(*link)->next) {
		struct unfolded *tree = *link;

		if (tree->row >= row_count) {
			*link = NULL;
			break;
		}
		tree->view = tree_compose(&tree->tree, screen, frame->width - strlen(TREE_INDENT));
		frame->is_waiting |= tree->view.is_waiting;
		lines += tree->view.text.count;
	}
	return lines;
}

static void step_in(struct screen *screen)
{
	struct list *list = screen->state;
	struct position at = position_of(list, screen->cursor);

	/* From a row, the step goes past the titles and the function itself. */
	if (at.unfolded && at.tree_line == NO_LINE)
		screen->cursor += LESSER(at.unfolded->view.text.count, 3);
	else if (at.unfolded && at.unfolded->view.lines[at.tree_line].is_open)
		screen->cursor++;
	list->steps_in = false;
}

static void compose_body(struct screen *screen, struct frame *frame, size_t line_count)
{
	struct list *list = screen->state;
	struct position *cursor = memory_get(sizeof(*cursor));
	struct pages pages = {0};

	printout_add(&frame->head, "");
	size_t room = screen_scroll(screen, frame, line_count), titles = frame->head.count - 1;

	if (room)
		gather_pages(screen, frame, position_of(list, screen->top).row,
			     position_of(list, screen->top + room - 1).row, &pages);
	if (!pages.text.lines || !pages.rows)
		return;
	if (remove_stray_tree(list, &pages)) {
		frame->is_stale = true;
		return;
	}
	if (titles < frame->head.count)
		frame->head.lines[titles] = pages.text.lines[0];
	for (size_t line = screen->top; line < screen->top + room; line++) {
		struct position at = position_of(list, line);

		printout_add(
			&frame->body,
			at.tree_line == NO_LINE
				? pages.text.lines[1 + at.row - pages.first_row].text
				: text_format(TREE_INDENT "%s",
					      at.unfolded->view.text.lines[at.tree_line].text));
	}
	*cursor = position_of(list, screen->cursor);
	if (cursor->tree_line == NO_LINE)
		cursor->keys = pages.rows[cursor->row - pages.first_row];
	frame->detail = cursor;
}

void list_compose(struct screen *screen, struct frame *frame)
{
	struct list *list = screen->state;
	struct reply first = get_page(screen, 0);
	size_t row_count = (size_t)json_number(first.result, "count");

	frame->title = list->is_of_threads
			       ? "Threads"
			       : text_format("By %s cost, unfolding %s",
					     list->ranks_inclusive ? "inclusive" : "self",
					     list->unfolds_callees ? "callees" : "callers");
	frame->result = first.result;
	if (!screen_has_result(frame, first))
		return;
	findings_compose(screen, frame, !list->is_of_threads);
	if (!row_count) {
		printout_add(&frame->head, "No rows.");
		return;
	}
	size_t line_count = row_count + compose_trees(screen, frame, row_count);

	if (list->steps_in && !frame->is_waiting)
		step_in(screen);
	compose_body(screen, frame, line_count);
}
