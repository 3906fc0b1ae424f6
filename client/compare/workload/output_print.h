/*
 * A fingerprint of what a run prints. Lines are sorted into buckets by their words without digits,
 * so that their order does not count, and a time that varies hides no other line.
 */
#pragma once

#include "client/base/memory.h"

#define PRINT_BUCKETS 512
#define PRINT_LONGEST_LINE 4096

struct output_print {
	const char *ignored; /* a text that is left out of each line, or NULL */
	struct print_bucket {
		uint64_t lines, sum;
	} buckets[PRINT_BUCKETS];
	char line[PRINT_LONGEST_LINE];
	size_t length;
};

/* An output reader, whose context is the print. */
void output_print_read(void *context, const char *bytes, size_t length);
void output_print_end(struct output_print *print);

/* The prints of all the runs of one side. */
struct output_habit {
	size_t runs;
	struct habit_bucket {
		struct print_bucket first;
		bool lines_vary, sum_varies;
	} buckets[PRINT_BUCKETS];
};

void output_habit_add(struct output_habit *habit, const struct output_print *print);
/* Whether each line is one that either side prints, apart from what varies between their runs. */
bool output_is_like(const struct output_print *print, const struct output_habit *old,
		    const struct output_habit *new);
