#include "client/browse/screen.h"

#include <stdlib.h>

/* However long the head is, the body keeps this many lines. */
#define LEAST_BODY 3

static struct screen *top;
static char *message;

struct screen *screen_start(const struct screen_kind *kind, size_t state_size, const cJSON *params)
{
	struct arena *arena = arena_create();

	IN_ARENA(arena);
	struct screen *screen = memory_get(sizeof(*screen));

	*screen = (struct screen){.kind = kind,
				  .below = top,
				  .arena = arena,
				  .params = cJSON_Duplicate(params, true),
				  .zoom = top ? top->zoom : "",
				  .state = memory_get(state_size)};
	return top = screen;
}

struct screen *screen_push(const struct screen_kind *kind, size_t state_size)
{
	return screen_start(kind, state_size, top->params);
}

void screen_pop(void)
{
	struct screen *screen = top;

	top = screen->below;
	if (screen->kind->close)
		screen->kind->close(screen);
	arena_destroy(screen->arena);
}

struct screen *screen_top(void)
{
	return top;
}

cJSON *screen_params(const struct screen *screen)
{
	return cJSON_Duplicate(screen->params, true);
}

size_t screen_scroll(struct screen *screen, struct frame *frame, size_t line_count)
{
	size_t most_head = frame->height - LESSER(frame->height, LEAST_BODY);

	frame->head.count = LESSER(frame->head.count, most_head);
	frame->line_count = line_count;
	size_t room = LESSER(frame->height - frame->head.count, line_count);

	screen->cursor = LESSER(screen->cursor, line_count - (line_count > 0));
	if (screen->cursor >= screen->top + room)
		screen->top = screen->cursor + 1 - room;
	screen->top = LESSER(LESSER(screen->top, screen->cursor), line_count - room);
	return room;
}

bool screen_has_result(struct frame *frame, struct reply reply)
{
	if (reply.error)
		printout_extend(&frame->head,
				printout_of_text(STYLE_WORSE, reply.error, frame->width));
	frame->is_waiting |= !reply.result && !reply.error;
	return reply.result != NULL;
}

void screen_say(const char *text)
{
	free(message);
	message = text ? heap_text(text) : NULL;
}

const char *screen_message(void)
{
	return message;
}
