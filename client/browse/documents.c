#include "client/browse/documents.h"

#include "client/base/names.h"
#include "client/commands/annotate/annotate.h"
#include "client/commands/explain/explain.h"
#include "client/rpc/connection.h"
#include "client/rpc/warnings.h"

/* Lines or instructions on either side of a sampled one. */
#define AROUND 4
/* On a narrow screen the figures leave the code little room, so they can be moved out of view. */
#define SHIFT_COLUMNS 48

static const char help[] =
	"Moving\n"
	"  Up Down j k, PgUp PgDn Space, Home End g G\n"
	"  Esc    goes back: out of a screen, a zoom or a search      q  quits\n"
	"  /      searches: filters the functions, or finds a text; n finds the next\n"
	"Functions\n"
	"  Enter +   unfolds or folds; Right steps in, and Left or - steps out\n"
	"  r      unfolds callers, or callees\n"
	"  s      ranks by self cost, or by inclusive cost\n"
	"  a      annotates the function\n"
	"  A      in a tree, annotates for that call path alone\n"
	"  d      zooms to the function's binary       t  zooms to a thread\n"
	"  x      explains the change                  1 to 9  annotate a cause\n"
	"Annotation\n"
	"  s      shows source lines, or instructions  n  goes to the next hot line\n"
	"  Right  gives the code more room, and Left takes that back\n"
	"Everywhere\n"
	"  o      opens $EDITOR at the line            Tab  switches the event\n"
	"  w      lists the warnings                   R  asks everything again\n"
	"Marks\n"
	"  ~      within noise            new, gone  only one side has it\n";

struct document {
	const char *title;
	/* The text is that of a query, or else fixed. */
	const char *method, *fixed;
	void (*print)(const struct answer *answer);
	struct annotation_request annotation;
	bool shows_instructions, is_shifted, has_cursor;

	/* A long function takes longer to lay out than a key may, so its lines are kept. */
	struct arena *arena;
	struct printout text;
	unsigned reply_id;
	size_t width;
};

static cJSON *params_of(const struct screen *screen)
{
	const struct document *document = screen->state;
	cJSON *params = screen_params(screen);

	if (!document->annotation.symbol)
		return params;
	json_set_text(params, "symbol", document->annotation.symbol);
	if (document->annotation.context)
		json_set_text(params, "context", document->annotation.context);
	json_set_number(params, "around", AROUND);
	if (!document->shows_instructions)
		json_set_number(params, "limit", 0);
	return params;
}

static void print_fixed(const char *text, size_t width)
{
	for (const char *end; (end = strchr(text, '\n')); text = end + 1)
		output_paragraph(STYLE_PLAIN, text_copy(text, (size_t)(end - text)), 0, width);
}

static size_t rows_above(const struct printout *text, size_t line)
{
	size_t count = 0;

	for (size_t i = 0; i < LESSER(line, text->count); i++)
		count += text->lines[i].row != NULL;
	return count;
}

static void lay_out(struct screen *screen, const cJSON *params, struct reply reply, size_t width)
{
	struct document *document = screen->state;

	if (document->arena && document->reply_id == reply.id && document->width == width)
		return;
	size_t rows = rows_above(&document->text, screen->cursor);
	bool is_on_row =
		screen->cursor < document->text.count && document->text.lines[screen->cursor].row;

	arena_destroy(document->arena);
	document->arena = arena_create();
	document->reply_id = reply.id;
	document->width = width;
	IN_ARENA(document->arena);
	cJSON *settings = cJSON_CreateObject();

	cJSON_AddTrueToObject(settings, document->shows_instructions ? "no-source" : "no-asm");
	printout_begin(width);
	if (document->method)
		document->print(printout_answer(params, reply.result, settings));
	else
		print_fixed(document->fixed, width);
	document->text = printout_end();
	/* The heading wraps differently at another width, but the cursor stays on its row. */
	for (size_t line = 0; is_on_row && line < document->text.count; line++)
		if (document->text.lines[line].row && rows-- == 0)
			screen->cursor = line;
}

/* The line of the result whose cost with callees is greatest, or has changed most. */
static const cJSON *hottest_line(const cJSON *result)
{
	const cJSON *hottest = NULL;
	double most = 0;

	for (const cJSON *row = json_item(result, "lines", 0); row; row = row->next) {
		const cJSON *new = json_item(row, "sides", 1);
		double heat = new ? json_number(new, "children_change")
				  : json_number(json_item(row, "sides", 0), "children_period");

		if (json_has(row, "line") && GREATER(heat, -heat) > most) {
			most = GREATER(heat, -heat);
			hottest = row;
		}
	}
	return hottest;
}

static void edit_at_cursor(const struct screen *screen)
{
	const struct printout *text = &((const struct document *)screen->state)->text;
	const struct output_row *row =
		screen->cursor < text->count ? text->lines[screen->cursor].row : NULL;

	screen_say(row && row->file && row->line > 0 ? terminal_edit(row->file, row->line)
						     : "There is no source line here.");
}

static void place_cursor(struct screen *screen, const cJSON *result, size_t height)
{
	struct document *document = screen->state;
	const cJSON *hottest = hottest_line(result);
	bool is_given = document->annotation.line > 0;
	double line = is_given ? document->annotation.line : json_number(hottest, "line");
	const char *file = json_text(is_given ? json_get(result, "function") : hottest, "file", "");

	document->has_cursor = true;
	screen->cursor = 0;
	for (size_t i = document->text.count; i-- > 0;) {
		const struct output_row *row = document->text.lines[i].row;

		if (row && row->line == line && same_text(row->file, file))
			screen->cursor = i;
	}
	screen->top = screen->cursor + 2 < height ? 0 : screen->cursor - height / 2;
	if (document->annotation.edits)
		edit_at_cursor(screen);
	document->annotation.edits = false;
}

/* The titles of the table that the top of the screen is in, once they have scrolled away. */
static const char *titles_above(const struct printout *text, size_t top)
{
	size_t first = top;

	while (first && text->lines[first].row)
		first--;
	return first < top ? text->lines[first].text : NULL;
}

static void compose(struct screen *screen, struct frame *frame)
{
	struct document *document = screen->state;
	const cJSON *params = params_of(screen);
	struct reply reply =
		document->method ? replies_get(document->method, params) : (struct reply){0};

	frame->title = document->title;
	frame->result = reply.result;
	if (document->method && !screen_has_result(frame, reply))
		return;
	size_t shift = document->is_shifted ? SHIFT_COLUMNS : 0;

	lay_out(screen, params, reply, frame->width + shift);
	if (document->annotation.symbol && !document->has_cursor)
		place_cursor(screen, reply.result, frame->height);
	size_t room = screen_scroll(screen, frame, document->text.count);
	const char *titles =
		document->annotation.symbol ? titles_above(&document->text, screen->top) : NULL;

	for (size_t i = 0; i < room; i++) {
		const struct printed_line *line = &document->text.lines[screen->top + i];
		/* The titles cover the first line, unless the cursor is on it. */
		const char *text =
			titles && !i && screen->cursor > screen->top ? titles : line->text;
		bool is_in_table =
			line->row || (screen->top + i + 1 < document->text.count && line[1].row);

		printout_add(&frame->body, printout_shifted(text, is_in_table ? shift : 0));
	}
}

static bool is_sought(const struct screen *screen, const struct printed_line *line)
{
	if (*screen->search)
		return strcasestr(printout_plain(line->text), screen->search) != NULL;
	return line->row && line->row->file &&
	       line->row->style & (STYLE_BOLD | STYLE_WORSE | STYLE_BETTER);
}

static void find_from(struct screen *screen, const struct frame *frame, size_t start)
{
	const struct document *document = screen->state;

	for (size_t i = 0; i < frame->line_count; i++) {
		size_t at = (start + i) % frame->line_count;

		if (is_sought(screen, &document->text.lines[at])) {
			screen->cursor = at;
			if (at < screen->top || at >= screen->top + frame->body.count)
				screen->top = at - LESSER(at, frame->body.count / 2);
			return;
		}
	}
	screen_say("Not found.");
}

static void search(struct screen *screen, const struct frame *frame)
{
	if (*screen->search)
		find_from(screen, frame, screen->cursor);
}

static bool press(struct screen *screen, const struct frame *frame, int key)
{
	struct document *document = screen->state;

	if (key == 'n') {
		find_from(screen, frame, screen->cursor + 1);
	} else if (key == 'o' && frame->line_count) {
		edit_at_cursor(screen);
	} else if (key == 's' && document->annotation.symbol) {
		document->shows_instructions = !document->shows_instructions;
		document->has_cursor = false;
	} else if (key == (document->is_shifted ? PRESSED_LEFT : PRESSED_RIGHT) &&
		   document->annotation.symbol) {
		document->is_shifted = !document->is_shifted;
	} else {
		return false;
	}
	return true;
}

static void close_document(struct screen *screen)
{
	arena_destroy(((struct document *)screen->state)->arena);
}

static const struct screen_kind text_kind = {"Esc back  / search", compose, press, search,
					     close_document};
static const struct screen_kind causes_kind = {"Esc back  n next cause  o edit", compose, press,
					       search, close_document};
static const struct screen_kind annotation_kind = {"Esc back  n next hot  s source/code  o edit",
						   compose, press, search, close_document};

static const char *copy_of(const char *text)
{
	return text ? text_format("%s", text) : NULL;
}

static void open_document(const struct screen_kind *kind, struct document document)
{
	struct screen *screen = screen_push(kind, sizeof(document));

	IN_ARENA(screen->arena);
	document.title = copy_of(document.title);
	document.fixed = copy_of(document.fixed);
	document.annotation.symbol = copy_of(document.annotation.symbol);
	document.annotation.context = copy_of(document.annotation.context);
	*(struct document *)screen->state = document;
}

void open_annotation(struct annotation_request request)
{
	const char *title = text_format("%s%s", name_fold(request.symbol),
					request.context ? ", one call path" : "");

	open_document(&annotation_kind,
		      (struct document){title, "annotate", .print = annotate_print,
					.annotation = request});
}

void open_explanation(void)
{
	open_document(&causes_kind, (struct document){"Causes", "explain", .print = explain_print});
}

cJSON *warnings_of_frame(const struct frame *frame)
{
	const cJSON *results[] = {frame->result, frame->explanation};
	cJSON *both = cJSON_CreateObject(), *seen = cJSON_CreateObject();

	for (size_t i = 0; i < COUNT_OF(results); i++) {
		for (cJSON *one = json_item(results[i], "warnings", 0); one; one = one->next) {
			if (json_has(seen, json_text(one, "message", "")))
				continue;
			if (!json_flag(one, "minor"))
				cJSON_AddTrueToObject(seen, json_text(one, "message", ""));
			json_append(both, "warnings", cJSON_Duplicate(one, true));
		}
	}
	cJSON *lines = warnings_lines(both);

	if (replies_are_of_old_daemon())
		cJSON_AddItemToArray(lines, cJSON_CreateString(OUTDATED_DAEMON));
	return lines;
}

void open_warnings(const struct frame *frame)
{
	struct builder text = {0};

	for (const cJSON *line = warnings_of_frame(frame)->child; line; line = line->next)
		builder_put(&text, text_format("%s\n\n", line->valuestring));
	open_document(&text_kind,
		      (struct document){"Warnings", .fixed = text.length ? text.bytes : "None.\n"});
}

void open_help(void)
{
	open_document(&text_kind, (struct document){"Keys", .fixed = help});
}
