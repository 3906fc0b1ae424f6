/* The command `browse`: its loop, its two bars, and the keys that all screens share. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/base/text.h"
#include "client/browse/documents.h"
#include "client/browse/functions.h"
#include "client/browse/screen.h"
#include "client/cli/option_groups.h"
#include "client/cli/sides.h"
#include "client/render/figures.h"
#include "client/rpc/rpc.h"

#define LEAST_COLUMNS 20
#define LEAST_ROWS 5
#define MOST_KEYS_HELD 64

struct browser {
	bool is_searching;
	/* The events that Tab goes round. The first is null unless the user chose one. */
	cJSON *events;
	size_t event;
	/* Keys that act on a line which has not come yet. */
	int held[MOST_KEYS_HELD];
	size_t held_count;
};

static struct frame compose(void)
{
	struct screen *screen = screen_top();
	struct frame frame;

	do {
		frame = (struct frame){.width = GREATER(terminal_columns(), LEAST_COLUMNS) - MARGIN,
				       .height = GREATER(terminal_rows(), LEAST_ROWS) - 2};
		screen->kind->compose(screen, &frame);
	} while (frame.is_stale);
	return frame;
}

static void put_bar(size_t row, const char *left, const char *right)
{
	size_t width = terminal_columns() - LESSER(terminal_columns(), 2);

	left = text_cut_end(text_safe(left), width);
	right = text_safe(right);
	size_t room = width - LESSER(text_width(left) + 2, width);

	right = room > 2 * strlen(ELLIPSIS) || room >= text_width(right)
			? text_cut_start(right, room)
			: "";
	terminal_put(row, 0,
		     text_format(" %s%*s%s", left,
				 (int)(width - text_width(left) - text_width(right)), "", right),
		     true);
}

static void put_top_bar(const struct screen *screen, const struct frame *frame)
{
	const char *event = json_text(json_item(frame->result, "sides", 0), "event", NULL);
	struct builder recordings = {0};

	for (const cJSON *side = json_item(screen->params, "sides", 0); side; side = side->next)
		builder_join(&recordings, ARROW, side_shown(side));
	put_bar(0,
		text_format("%s%s%s%s", event ? event : "", event ? ": " : "", frame->title,
			    screen->zoom),
		builder_text(&recordings));
}

static void put_bottom_bar(const struct browser *browser, const struct screen *screen,
			   const struct frame *frame)
{
	const char *activity = replies_activity(), *message = screen_message();
	int warnings = frame->result ? cJSON_GetArraySize(warnings_of_frame(frame)) : 0;
	struct builder left = {0}, right = {0};

	if (browser->is_searching || *screen->search)
		builder_put(&left,
			    text_format("/%s%s", screen->search, browser->is_searching ? "_" : ""));
	if (message || activity)
		builder_join(&left, "  ", message ? message : activity);
	else if (!browser->is_searching)
		builder_join(&left, "  ", text_format("? help  %s", screen->kind->hints));
	if (warnings)
		builder_put(&right, text_format("w: %s", figure_plural(warnings, "warning")));
	if (frame->line_count)
		builder_join(&right, "  ",
			     text_format("%zu/%zu", screen->cursor + 1, frame->line_count));
	/* The hints give way to the place in the list. */
	size_t room = terminal_columns() - LESSER(right.length + 4, terminal_columns());
	bool is_hint = !message && !activity && !browser->is_searching;

	put_bar(terminal_rows() - 1,
		is_hint ? text_cut_end(text_safe(builder_text(&left)), room) : builder_text(&left),
		builder_text(&right));
}

static void draw(const struct browser *browser)
{
	replies_begin_drawing();
	struct frame frame = compose();
	const struct screen *screen = screen_top();

	terminal_erase();
	put_top_bar(screen, &frame);
	for (size_t i = 0; i < frame.head.count; i++)
		terminal_put(1 + i, MARGIN, frame.head.lines[i].text, false);
	for (size_t i = 0; i < frame.body.count; i++) {
		bool has_cursor = screen->top + i == screen->cursor;

		terminal_put(1 + frame.head.count + i, 0,
			     text_format("%c %s", has_cursor ? '>' : ' ', frame.body.lines[i].text),
			     has_cursor);
	}
	put_bottom_bar(browser, screen, &frame);
	terminal_show();
	replies_end_drawing();
}

static void type_search(struct browser *browser, const struct frame *frame, int key)
{
	struct screen *screen = screen_top();
	size_t length = strlen(screen->search);

	browser->is_searching = key != PRESSED_ENTER && key != PRESSED_ESCAPE;
	if (key == PRESSED_ESCAPE || key == CONTROL('U')) {
		length = 0;
	} else if (key == PRESSED_BACKSPACE) {
		while (length && (screen->search[--length] & 0xc0) == 0x80)
			continue;
	} else if (key < PRESSED_UP && !text_is_control((uint32_t)key) &&
		   length + MB_LEN_MAX < LONGEST_SEARCH) {
		int size = wctomb(screen->search + length, (wchar_t)key);

		length += (size_t)GREATER(size, 0);
	} else {
		return;
	}
	screen->search[length] = '\0';
	screen->kind->search(screen, frame);
}

static bool move_cursor(struct screen *screen, const struct frame *frame, int key)
{
	size_t page = GREATER(frame->body.count, 1);
	bool by_page = key == PRESSED_PAGE_UP || key == PRESSED_PAGE_DOWN || key == ' ';
	size_t step = by_page ? page : 1;

	if (key == PRESSED_UP || key == 'k' || key == PRESSED_PAGE_UP) {
		screen->cursor -= LESSER(screen->cursor, step);
		screen->top -= by_page ? LESSER(screen->top, step) : 0;
	} else if (key == PRESSED_DOWN || key == 'j' || by_page) {
		screen->cursor += step;
		screen->top += by_page ? step : 0;
	} else if (key == PRESSED_HOME || key == 'g') {
		screen->cursor = 0;
	} else if (key == PRESSED_END || key == 'G') {
		screen->cursor = frame->line_count;
	} else {
		return false;
	}
	return true;
}

static void switch_event(struct browser *browser, const cJSON *result)
{
	if (!browser->events && json_count(result, "other_events")) {
		IN_ARENA(NULL);
		const cJSON *chosen = json_get(screen_top()->params, "event");

		browser->events = cJSON_Duplicate(json_get(result, "other_events"), true);
		cJSON_InsertItemInArray(browser->events, 0,
					chosen ? cJSON_Duplicate(chosen, true)
					       : cJSON_CreateNull());
	}
	if (!browser->events) {
		screen_say("There is no other event.");
		return;
	}
	browser->event = (browser->event + 1) % (size_t)cJSON_GetArraySize(browser->events);
	const char *name =
		cJSON_GetStringValue(cJSON_GetArrayItem(browser->events, (int)browser->event));

	for (struct screen *screen = screen_top(); screen; screen = screen->below) {
		IN_ARENA(screen->arena);
		json_remove(screen->params, "event");
		if (name)
			json_set_text(screen->params, "event", name);
	}
}

static void go_back(struct screen *screen, const struct frame *frame)
{
	if (*screen->search) {
		*screen->search = '\0';
		screen->kind->search(screen, frame);
	} else if (screen->below) {
		screen_pop();
	} else {
		screen_say("This is the first screen; q quits.");
	}
}

static void press(struct browser *browser, const struct frame *frame, int key)
{
	struct screen *screen = screen_top();

	screen_say(NULL);
	if (browser->is_searching) {
		type_search(browser, frame, key);
	} else if (screen->kind->press(screen, frame, key) || move_cursor(screen, frame, key)) {
		return;
	} else if (key == 'q') {
		while (screen_top())
			screen_pop();
	} else if (key == PRESSED_ESCAPE || key == PRESSED_LEFT) {
		go_back(screen, frame);
	} else if (key == '/' && screen->kind->search) {
		browser->is_searching = true;
		type_search(browser, frame, CONTROL('U'));
	} else if (key == '?' || key == 'h') {
		open_help();
	} else if (key == 'w') {
		open_warnings(frame);
	} else if (key == PRESSED_TAB) {
		switch_event(browser, frame->result);
	} else if (key == 'R') {
		replies_forget();
	}
}

/* These need no reply, so they work while a file loads. */
static bool acts_at_once(const struct browser *browser, int key)
{
	return browser->is_searching || key == PRESSED_ESCAPE ||
	       (key < CHAR_MAX && strchr("q?h/srtxR", key));
}

/* Keys that are typed ahead act on what they would have, had it been there. */
static void press_held_keys(struct browser *browser)
{
	while (browser->held_count && screen_top()) {
		SCRATCH_ARENA();
		struct frame frame = compose();
		int key = browser->held[0];

		if (frame.is_waiting && !acts_at_once(browser, key))
			return;
		memmove(browser->held, browser->held + 1, --browser->held_count * sizeof(key));
		press(browser, &frame, key);
	}
}

/* Whether the next key may be meant as part of a search. */
static bool holds_search(const struct browser *browser)
{
	bool is_searching = browser->is_searching;

	for (size_t i = 0; i < browser->held_count; i++)
		if (browser->held[i] == '/' || browser->held[i] == PRESSED_ENTER)
			is_searching = browser->held[i] == '/';
	return is_searching;
}

/* False if there was no key. */
static bool take_keys(struct browser *browser)
{
	bool any = false;

	for (int key; screen_top() && (key = terminal_read_key()) != PRESSED_NOTHING; any = true) {
		/* Whoever wants out does not wait behind keys that a long load holds up. */
		if (key == PRESSED_ESCAPE || (key == 'q' && !holds_search(browser)))
			browser->held_count = 0;
		if (key != PRESSED_OTHER && browser->held_count < MOST_KEYS_HELD)
			browser->held[browser->held_count++] = key;
		press_held_keys(browser);
	}
	return any;
}

static void require_recordings(const struct invocation *invocation)
{
	if (json_count(invocation->params, "sides") > 2)
		usage_fail(invocation, "browse shows one side or two; for several runs a side, "
				       "write A1 A2 --vs B1 B2");
	for (cJSON *side = json_item(invocation->params, "sides", 0); side; side = side->next)
		for (cJSON *file = json_item(side, "files", 0); file; file = file->next)
			if (access(file->valuestring, F_OK) != 0)
				fail("cannot open %s: %s", file->valuestring, strerror(errno));
}

static int run_browse(struct invocation *invocation)
{
	struct browser browser = {0};

	operands_refuse_pipes(invocation);
	sides_from_operands(invocation, SIDES_EITHER);
	require_recordings(invocation);
	if (!isatty(STDIN_FILENO) || !output_is_terminal())
		fail("browse needs a terminal; 'perfq diff' and 'perfq report' print the same");
	/* A daemon that cannot be had at all is reported on the ordinary screen. */
	rpc_exchange("hello", NULL);
	notice_silence();
	terminal_open();
	replies_open(invocation->params);
	open_functions(invocation->params, json_flag(invocation->settings, "children"));
	for (enum wake wake = WOKEN_BY_NEWS; screen_top() && wake != WOKEN_BY_HANGUP;) {
		SCRATCH_ARENA();

		press_held_keys(&browser);
		bool has_changed = take_keys(&browser) || wake == WOKEN_BY_NEWS;

		if (screen_top() && has_changed)
			draw(&browser);
		wake = screen_top() ? replies_wait() : wake;
	}
	terminal_close();
	replies_close();
	return 0;
}

static const struct option_spec options[] = {
	{"children", NULL, OPTION_FLAG, .help = "start with the ranking by inclusive cost"},
	{0},
};
static const struct option_group browse_options = {"Rows", .options = options};

COMMAND(browse, .operands = "[FILE | OLD NEW]", .rank = 15,
	.summary = "Look through a recording, or what changed, in the terminal",
	.details = "FILE is " DEFAULT_FILE
		   " by default. The keys are those of perf report, and ? lists them. When a "
		   "recording is replaced, the screen is refreshed.",
	.groups = OPTION_GROUPS(QUERY_OPTIONS, &browse_options),
	.letters = OPTION_LETTERS(REPORT_LETTERS), .run = run_browse);
