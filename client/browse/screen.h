/*
 * The browser is a stack of screens. For each key and each reply, the top one is composed anew from
 * its parameters and the replies at hand, so a screen holds no figures that could go stale.
 */
#pragma once

#include "client/browse/printout.h"
#include "client/browse/replies.h"
#include "client/browse/terminal.h"

/* The columns at the left of every line, in which the cursor stands. */
#define MARGIN 2
#define LONGEST_SEARCH 200

/* What a screen looks like at this moment. */
struct frame {
	size_t width, height; /* of what lies between the two bars, less the margin */
	struct printout head; /* stays in place */
	struct printout body; /* the lines that are in view */
	size_t line_count;    /* of the whole body */
	const char *title;
	const cJSON *result;	  /* whose warnings and events count; NULL if it has not come */
	const cJSON *explanation; /* if causes are shown, their result, whose warnings count too */
	bool is_waiting;	  /* the line under the cursor has not come */
	bool is_stale;		  /* composing changed the screen, so it must be composed again */
	void *detail;		  /* for the screen's own `press` */
};

struct screen;

struct screen_kind {
	const char *hints; /* its most useful keys */
	void (*compose)(struct screen *screen, struct frame *frame);
	/* False if the key is not one of its own. */
	bool (*press)(struct screen *screen, const struct frame *frame, int key);
	/* Called when `search` has changed. NULL if the screen has no search. */
	void (*search)(struct screen *screen, const struct frame *frame);
	void (*close)(struct screen *screen); /* may be NULL */
};

struct screen {
	const struct screen_kind *kind;
	struct screen *below;
	struct arena *arena; /* holds the screen and all that it points to */
	cJSON *params;	     /* those of every query: the sides and the filters */
	const char *zoom;    /* the filters that keys have added, in words */
	size_t cursor, top;  /* lines of the body */
	char search[LONGEST_SEARCH + 1];
	void *state;
};

/* Opens a screen above the current one, whose parameters it starts with. `state` is zeroed. */
struct screen *screen_push(const struct screen_kind *kind, size_t state_size);
/* The first screen. */
struct screen *screen_start(const struct screen_kind *kind, size_t state_size, const cJSON *params);
void screen_pop(void);
/* NULL once the last is closed. */
struct screen *screen_top(void);

/* A copy of the screen's parameters, to add to. */
cJSON *screen_params(const struct screen *screen);
/* Call it once the head is whole. Keeps the cursor in view, and returns how many lines are. */
size_t screen_scroll(struct screen *screen, struct frame *frame, size_t line_count);
/* Whether the result has come. If not, the frame says why. */
bool screen_has_result(struct frame *frame, struct reply reply);

/* A message for the bottom bar, which stays until the next key. NULL takes it away. */
void screen_say(const char *text);
const char *screen_message(void);
