/* The lines that a run printed, each with the time at which it came. */
#pragma once

#include <time.h>

#include "client/record/capture.h"

struct transcript_line {
	const char *text; /* without colours */
	/*
	 * When its last character came, in nanoseconds of the monotonic clock, as the samples'
	 * times are. Its newline can come much later, as with pytest's last test.
	 */
	uint64_t time;
};

struct transcript {
	struct transcript_line *lines; /* once it is closed */
	size_t count;
	uint64_t start, end;
	bool is_cut; /* the run printed so much that its earlier lines were dropped */

	struct output_reader next; /* gets the output too */
	struct timespec written;
	struct piece *first_piece, *last_piece;
	size_t bytes;
};

/* Starts a transcript, and returns the reader for a launch. `next.read` can be NULL. */
struct output_reader transcript_open(struct transcript *transcript, struct output_reader next);
/* Makes the lines, in the current arena. */
void transcript_close(struct transcript *transcript);

uint64_t nanoseconds_now(void);
