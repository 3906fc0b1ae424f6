#include "client/compare/workload/output_print.h"

#include <ctype.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Keeps the words that have no digit. Returns the length that is left. */
static size_t keep_plain_words(char *line, size_t length)
{
	size_t kept = 0, word = 0;
	bool has_digit = false;

	for (size_t i = 0; i <= length; i++) {
		if (i < length && isalnum((unsigned char)line[i])) {
			has_digit |= isdigit((unsigned char)line[i]) != 0;
			line[kept++] = line[i];
			continue;
		}
		word = kept = has_digit ? word : kept;
		has_digit = false;
	}
	return kept;
}

static void take_line(struct output_print *print)
{
	size_t ignored = print->ignored ? strlen(print->ignored) : 0;

	for (char *at;
	     ignored && (at = memmem(print->line, print->length, print->ignored, ignored));) {
		print->length -= ignored;
		memmove(at, at + ignored, print->length - (size_t)(at - print->line));
	}
	uint64_t whole = XXH3_64bits(print->line, print->length);
	struct print_bucket *bucket =
		&print->buckets[XXH3_64bits(print->line,
					    keep_plain_words(print->line, print->length)) %
				PRINT_BUCKETS];

	bucket->lines++;
	bucket->sum += whole;
	print->length = 0;
}

void output_print_read(void *context, const char *bytes, size_t length)
{
	struct output_print *print = context;

	for (size_t i = 0; i < length; i++) {
		print->line[print->length++] = bytes[i];
		if (bytes[i] == '\n' || print->length == sizeof(print->line))
			take_line(print);
	}
}

void output_print_end(struct output_print *print)
{
	if (print->length)
		take_line(print);
}

void output_habit_add(struct output_habit *habit, const struct output_print *print)
{
	for (size_t i = 0; i < PRINT_BUCKETS; i++) {
		struct habit_bucket *bucket = &habit->buckets[i];

		if (!habit->runs)
			bucket->first = print->buckets[i];
		bucket->lines_vary |= bucket->first.lines != print->buckets[i].lines;
		bucket->sum_varies |= bucket->first.sum != print->buckets[i].sum;
	}
	habit->runs++;
}

static bool fits(const struct print_bucket *seen, const struct habit_bucket *usual, bool sum_varies)
{
	return usual->lines_vary ||
	       (seen->lines == usual->first.lines && (sum_varies || seen->sum == usual->first.sum));
}

bool output_is_like(const struct output_print *print, const struct output_habit *old,
		    const struct output_habit *new)
{
	size_t misfits = 0, wandering = 0;

	for (size_t i = 0; i < PRINT_BUCKETS; i++) {
		const struct habit_bucket *a = &old->buckets[i], *b = &new->buckets[i];
		bool sum_varies = a->sum_varies || b->sum_varies;

		misfits += !fits(&print->buckets[i], a, sum_varies) &&
			   !fits(&print->buckets[i], b, sum_varies);
		wandering += (size_t)a->lines_vary + b->lines_vary;
	}
	/* A line with a random word lands in another bucket on each run. */
	return misfits * (old->runs + new->runs) <=
	       wandering + (wandering ? old->runs + new->runs : 0);
}
