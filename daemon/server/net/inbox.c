#include "server/net/inbox.h"

#include <stdlib.h>
#include <unistd.h>

#include "proto/protocol.h"

enum {
	USUAL_CAPACITY = 16 << 10
};

static bool make_room(struct inbox *inbox)
{
	if (inbox->start) {
		memmove(inbox->bytes, inbox->bytes + inbox->start, inbox_partial_size(inbox));
		inbox->searched -= inbox->start;
		inbox->end -= inbox->start;
		inbox->start = 0;
	}
	if (inbox->end < inbox->capacity)
		return true;
	/* One byte past the limit is a newline, or shows that the line is too long. */
	size_t doubled = GREATER(inbox->capacity * 2, USUAL_CAPACITY);
	size_t capacity = LESSER(doubled, (size_t)PROTOCOL_MAX_LINE + 1);
	char *bytes = realloc(inbox->bytes, capacity);

	if (!bytes)
		return false;
	inbox->bytes = bytes;
	inbox->capacity = capacity;
	return true;
}

ssize_t inbox_fill(struct inbox *inbox, int fd)
{
	if (!make_room(inbox))
		return -1;
	ssize_t got = read(fd, inbox->bytes + inbox->end, inbox->capacity - inbox->end);

	inbox->end += (size_t)GREATER(got, 0);
	return got;
}

static bool is_blank(const char *line, size_t size)
{
	while (size && (line[size - 1] == ' ' || line[size - 1] == '\t' || line[size - 1] == '\r'))
		size--;
	return size == 0;
}

static void empty(struct inbox *inbox)
{
	inbox->start = inbox->searched = inbox->end = 0;
	if (inbox->capacity > USUAL_CAPACITY)
		inbox_deinit(inbox);
}

bool inbox_take_line(struct inbox *inbox, bool has_ended, const char **line, size_t *size)
{
	while (inbox->start < inbox->end) {
		const char *newline =
			memchr(inbox->bytes + inbox->searched, '\n', inbox->end - inbox->searched);
		size_t stop = newline ? (size_t)(newline - inbox->bytes) : inbox->end;
		bool is_skipped = inbox->is_skipping;

		inbox->searched = stop;
		if (!newline && !has_ended && !is_skipped)
			return false;
		*line = inbox->bytes + inbox->start;
		*size = stop - inbox->start;
		inbox->start = inbox->searched = stop + (newline != NULL);
		inbox->is_skipping = is_skipped && !newline;
		if (!is_skipped && !is_blank(*line, *size))
			return true;
	}
	empty(inbox);
	return false;
}

size_t inbox_partial_size(const struct inbox *inbox)
{
	return inbox->end - inbox->start;
}

void inbox_skip_line(struct inbox *inbox)
{
	empty(inbox);
	inbox->is_skipping = true;
}

void inbox_deinit(struct inbox *inbox)
{
	free(TAKE(inbox->bytes));
	inbox->capacity = inbox->start = inbox->searched = inbox->end = 0;
}
