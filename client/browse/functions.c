/* The keys of the main screen. */
#include "client/browse/functions.h"

#include "client/browse/documents.h"
#include "client/browse/findings.h"
#include "client/browse/function_list.h"

static const struct screen_kind function_kind, thread_kind;

static void unfold_row(struct screen *screen, const struct position *at)
{
	IN_ARENA(screen->arena);
	struct list *list = screen->state;
	struct unfolded *tree = memory_get(sizeof(*tree)), **link = &list->trees;

	while (*link && (*link)->row < at->row)
		link = &(*link)->next;
	*tree = (struct unfolded){
		*link, at->row,
		tree_create(json_text(at->keys, "label", ""), !list->unfolds_callees),
		.view.is_waiting = true};
	*link = tree;
}

static void fold_row(struct screen *screen, const struct position *at)
{
	screen->cursor -= at->tree_line == NO_LINE ? 0 : at->tree_line + 1;
	list_remove_tree(screen->state, at->unfolded);
}

/* The first two lines of a tree, its titles and its root, stand for the row. */
static bool is_on_branch(const struct position *at)
{
	return at->tree_line != NO_LINE && at->unfolded->view.lines[at->tree_line].depth > 0;
}

static void toggle(struct screen *screen, const struct position *at)
{
	IN_ARENA(screen->arena);

	if (is_on_branch(at))
		tree_toggle(&at->unfolded->tree, &at->unfolded->view, at->tree_line);
	else if (at->unfolded)
		fold_row(screen, at);
	else
		unfold_row(screen, at);
}

static bool is_open(const struct position *at)
{
	return is_on_branch(at) ? at->unfolded->view.lines[at->tree_line].is_open
				: at->unfolded != NULL;
}

/* False if there is nothing to step out of. */
static bool step_out(struct screen *screen, const struct position *at)
{
	if (is_open(at))
		toggle(screen, at);
	else if (is_on_branch(at))
		screen->cursor -= at->tree_line - at->unfolded->view.lines[at->tree_line].parent;
	return at->unfolded != NULL;
}

/* Brings the lines under the cursor into view, since a tree is about to open there. */
static void make_room_below(struct screen *screen, const struct frame *frame)
{
	size_t above = (frame->height - frame->head.count) / 2;

	screen->top = GREATER(screen->top, screen->cursor - LESSER(screen->cursor, above));
}

static struct screen *open_list(const struct screen_kind *kind, const struct list *like)
{
	struct screen *screen = screen_push(kind, sizeof(*like));

	*(struct list *)screen->state = (struct list){kind == &thread_kind, like->ranks_inclusive,
						      like->unfolds_callees, .trees = NULL};
	return screen;
}

/* Opens the functions that have this value of a row's key, which the filter is named for. */
static void zoom(const struct list *like, const char *filter, const cJSON *value, const char *words)
{
	struct screen *screen = open_list(&function_kind, like);

	IN_ARENA(screen->arena);
	json_remove(screen->params, filter);
	json_append(screen->params, filter, cJSON_Duplicate(value, true));
	screen->zoom = text_format("%s, %s", screen->zoom, words);
}

static void zoom_to_binary(const struct screen *screen, const cJSON *keys)
{
	const char *dso = json_text(keys, "dso", NULL);

	if (dso && json_count(screen->params, "dsos") == 1 &&
	    json_lists(screen->params, "dsos", dso))
		screen_say("Only this binary is shown; Esc zooms out.");
	else if (dso)
		zoom(screen->state, "dsos", json_get(keys, "dso"), text_format("binary %s", dso));
}

static void annotate(const struct position *at, int key)
{
	bool by_path = key == 'A' && json_has(at->keys, "subject");
	struct annotation_request request = {
		json_text(at->keys, by_path ? "subject" : "label", NULL),
		by_path ? json_text(at->keys, "context", NULL) : NULL, .edits = key == 'o'};

	if (key == 'A' && !request.context)
		screen_say("A annotates one call path: unfold a function with Enter, and move to a "
			   "node.");
	else if (!request.symbol)
		screen_say("There is no function on this line.");
	else
		open_annotation(request);
}

static bool press_on_line(struct screen *screen, const struct frame *frame, int key)
{
	const struct position *at = frame->detail;
	struct list *list = screen->state;

	if (key == PRESSED_ENTER || key == '+' || key == PRESSED_RIGHT) {
		list->steps_in = key == PRESSED_RIGHT;
		if (!is_open(at))
			make_room_below(screen, frame);
		if (!is_open(at) || !list->steps_in)
			toggle(screen, at);
	} else if (key == 'a' || key == 'A' || key == 'o') {
		annotate(at, key);
	} else if (key == 'd') {
		zoom_to_binary(screen, at->keys);
	} else {
		return (key == PRESSED_LEFT || key == '-') && step_out(screen, at);
	}
	return true;
}

static void restart_list(struct screen *screen, UNUSED const struct frame *frame)
{
	((struct list *)screen->state)->trees = NULL;
	screen->cursor = screen->top = 0;
}

/* A tree under the cursor turns round with the setting. */
static void reverse(struct screen *screen, const struct position *at)
{
	struct list *list = screen->state;

	list->unfolds_callees = !list->unfolds_callees;
	if (!at || !at->unfolded)
		return;
	IN_ARENA(screen->arena);
	screen->cursor -= at->tree_line == NO_LINE ? 0 : at->tree_line + 1;
	at->unfolded->tree = tree_create(at->unfolded->tree.symbol, !list->unfolds_callees);
}

static bool press(struct screen *screen, const struct frame *frame, int key)
{
	struct list *list = screen->state;

	if (key == 's') {
		/* As in perf, self cost leads to who calls, and inclusive cost to what is called.
		 */
		list->unfolds_callees = list->ranks_inclusive = !list->ranks_inclusive;
		restart_list(screen, frame);
	} else if (key == 'r') {
		reverse(screen, frame->detail);
	} else if (key == 't') {
		open_list(&thread_kind, list);
	} else {
		return findings_press(screen, key) ||
		       (frame->detail && press_on_line(screen, frame, key));
	}
	return true;
}

static bool press_on_thread(struct screen *screen, const struct frame *frame, int key)
{
	const struct position *at = frame->detail;

	if (!at || (key != PRESSED_ENTER && key != 't' && key != PRESSED_RIGHT))
		return false;
	struct list like = *(struct list *)screen->state;
	const cJSON *tid = json_get(at->keys, "tid"), *comm = json_get(at->keys, "comm");

	screen_pop();
	zoom(&like, tid ? "tid" : "comms", tid ? tid : comm,
	     text_format("thread %s%s%s", json_text(at->keys, "comm", ""), tid ? " " : "",
			 json_digits(tid)));
	return true;
}

static const struct screen_kind function_kind = {"Enter unfold  a annotate  / search", list_compose,
						 press, restart_list, NULL};
static const struct screen_kind thread_kind = {"Enter zoom  Esc back", list_compose,
					       press_on_thread, NULL, NULL};

void open_functions(const cJSON *params, bool ranks_inclusive)
{
	struct list *list = screen_start(&function_kind, sizeof(*list), params)->state;

	list->ranks_inclusive = list->unfolds_callees = ranks_inclusive;
}
