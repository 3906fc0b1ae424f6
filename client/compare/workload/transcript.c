#include "client/compare/workload/transcript.h"

#include <stdlib.h>
#include <time.h>

#include "client/base/memory.h"

#define MOST_BYTES ((size_t)4 << 20)
/* No harness prints a longer result, and patterns are slow on a line of megabytes. */
#define LONGEST_LINE ((size_t)4096)

/* Output is only copied while the program runs, as reading it would take a core from the run. */
struct piece {
	struct piece *next;
	uint64_t time;
	size_t length;
	char bytes[];
};

uint64_t nanoseconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static void drop_first_piece(struct transcript *transcript)
{
	struct piece *piece = transcript->first_piece;

	transcript->first_piece = piece->next;
	transcript->bytes -= piece->length;
	free(piece);
}

/* On a busy machine we see output long after it was written, but its file knows when that was. */
static uint64_t time_of_writing(const struct transcript *transcript)
{
	uint64_t now = nanoseconds_now(), earliest = transcript->first_piece
							     ? transcript->last_piece->time
							     : transcript->start;
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	int64_t age = (wall.tv_sec - transcript->written.tv_sec) * (int64_t)NS_PER_SECOND +
		      wall.tv_nsec - transcript->written.tv_nsec;

	return now - LESSER((uint64_t)GREATER(age, 0), now - earliest);
}

static void add_piece(void *context, const char *bytes, size_t length)
{
	struct transcript *transcript = context;
	struct piece *piece = heap_resize(NULL, sizeof(*piece) + length);

	*piece = (struct piece){NULL, time_of_writing(transcript), length};
	if (transcript->next.read)
		transcript->next.read(transcript->next.context, bytes, length);
	memcpy(piece->bytes, bytes, length);
	*(transcript->first_piece ? &transcript->last_piece->next : &transcript->first_piece) =
		piece;
	transcript->last_piece = piece;
	transcript->bytes += length;
	while (transcript->first_piece && transcript->bytes > MOST_BYTES) {
		drop_first_piece(transcript);
		transcript->is_cut = true;
	}
}

struct output_reader transcript_open(struct transcript *transcript, struct output_reader next)
{
	*transcript = (struct transcript){.start = nanoseconds_now(), .next = next};
	return (struct output_reader){add_piece, transcript, &transcript->written};
}

static char *without_colours(const char *bytes, size_t length)
{
	char *text = text_copy(bytes, length), *to = text;

	for (const char *from = text; *from;) {
		if (!starts_with(from, "\033[")) {
			*to++ = *from++;
			continue;
		}
		from += 2 + strspn(from + 2, "0123456789;");
		from += *from != '\0';
	}
	*to = '\0';
	return text;
}

static void add_line(struct transcript *transcript, const char *bytes, size_t length, uint64_t time)
{
	if (length)
		*APPEND(transcript->lines, transcript->count) =
			(struct transcript_line){without_colours(bytes, length), time};
}

void transcript_close(struct transcript *transcript)
{
	char line[LONGEST_LINE];
	size_t length = 0;
	uint64_t time = 0;

	if (!transcript->end)
		transcript->end = nanoseconds_now();
	for (const struct piece *piece; (piece = transcript->first_piece);) {
		for (const char *at = piece->bytes; at < piece->bytes + piece->length; at++) {
			if (*at == '\n' || *at == '\r') {
				add_line(transcript, line, length, time);
				length = 0;
			} else if (length < LONGEST_LINE) {
				line[length++] = *at;
				time = piece->time;
			}
		}
		drop_first_piece(transcript);
	}
	add_line(transcript, line, length, time);
}
