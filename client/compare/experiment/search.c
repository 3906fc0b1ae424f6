#include "client/compare/experiment/search.h"

#include <math.h>
#include <stdlib.h>

/* A reading is clear when it lies so many standard errors from the threshold. */
#define CLEAR_ERRORS 1.5
#define MOST_RUNS 8
/* After so many versions in a row that cannot be used, a chain is left as it is. */
#define MOST_SKIPS 4
/* A subset holds a cause if it recovers this much of what its set does: one of three would. */
#define PART_OF_A_CAUSE 0.3
/* A set can do without edits if it keeps this much of what it recovers. */
#define PART_KEPT 0.65
/* What is left of an edit's weight when a subset with it stayed slow, or could not be used. */
#define CLEARED 0.001
#define UNUSABLE 0.1

bool reading_passes(struct reading reading, double threshold)
{
	return reading.is_usable && reading.recovered > fmax(threshold, 2 * reading.error);
}

bool reading_needs_more_runs(struct reading reading, double threshold, unsigned runs)
{
	return reading.is_usable && runs < MOST_RUNS &&
	       fabs(reading.recovered - threshold) < CLEAR_ERRORS * reading.error;
}

size_t set_size(const bool *set, size_t count)
{
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += set[i];
	return size;
}

bool *set_copy(const bool *set, size_t count)
{
	return memcpy(memory_get(count + 1), set, count);
}

size_t set_heaviest(const bool *set, const double *weights, size_t count)
{
	size_t best = count;

	for (size_t i = 0; i < count; i++)
		if (set[i] && (best == count || weights[i] > weights[best]))
			best = i;
	return best;
}

/* The version that halves the weight best. Those near a broken one are often broken too. */
static size_t next_version(const struct version_chain *chain, struct chain_span span,
			   const bool *is_broken)
{
	double whole = 0, before = 0, best_score = 0;
	size_t best = 0;

	for (size_t step = span.fast; step < span.slow; step++)
		whole += chain->weights[step];
	for (size_t version = span.fast + 1; version < span.slow; version++) {
		before += chain->weights[version - 1];
		double score = fmin(before, whole - before);

		for (size_t other = span.fast + 1; other < span.slow; other++)
			if (is_broken[other]) {
				double distance = fabs((double)version - (double)other);

				score *=
					distance / (distance + (double)(span.slow - span.fast) / 4);
			}
		if (score > best_score) {
			best_score = score;
			best = version;
		}
	}
	return best;
}

struct chain_span search_chain(const struct version_chain *chain)
{
	struct chain_span span = {.slow = chain->steps};
	bool *is_broken = memory_get(chain->steps + 1);
	double at_fast = chain->recovered, at_slow = 0;
	size_t skips = 0;

	for (size_t version; skips < MOST_SKIPS && !chain->must_stop(chain->context) &&
			     (version = next_version(chain, span, is_broken));) {
		double middle = (at_fast + at_slow) / 2;
		struct reading reading = chain->read(chain->context, version, middle);

		is_broken[version] = !reading.is_usable;
		skips = reading.is_usable ? 0 : skips + 1;
		/* A version can be faster or slower than both ends, for reasons that have gone
		 * since. */
		double recovered = fmin(fmax(reading.recovered, at_slow), at_fast);

		if (reading.is_usable && recovered > middle) {
			span.fast = version;
			at_fast = recovered;
		} else if (reading.is_usable) {
			span.slow = version;
			at_slow = recovered;
		}
	}
	span.recovered = at_fast - at_slow;
	return span;
}

static int heavier_first(const void *a, const void *b, void *weights)
{
	size_t first = *(const size_t *)a, second = *(const size_t *)b;
	int order = COMPARE(((const double *)weights)[second], ((const double *)weights)[first]);

	return order ? order : COMPARE(first, second);
}

/* Edits of equal weight stay in their order, so neighbours are undone together. */
static size_t *rank(const bool *set, const double *weights, size_t count, size_t *size)
{
	size_t *order = memory_get((count + 1) * sizeof(*order));

	*size = 0;
	for (size_t i = 0; i < count; i++)
		if (set[i])
			order[(*size)++] = i;
	qsort_r(order, *size, sizeof(*order), heavier_first, (void *)weights);
	return order;
}

/* The heaviest edits of the set, up to about half of its weight. */
static bool *likelier_half(const bool *set, const double *weights, size_t count)
{
	size_t size, *order = rank(set, weights, count, &size);
	bool *half = memory_get(count + 1);
	double whole = 0, taken = 0;

	for (size_t i = 0; i < size; i++)
		whole += weights[order[i]];
	for (size_t i = 0; i + 1 < size && (!i || taken + weights[order[i]] / 2 <= whole / 2);
	     i++) {
		half[order[i]] = true;
		taken += weights[order[i]];
	}
	return half;
}

static bool takes(struct narrowing *narrowing, bool *subset, struct reading reading,
		  double threshold)
{
	if (!reading_passes(reading, threshold) ||
	    set_size(subset, narrowing->count) == set_size(narrowing->undone, narrowing->count))
		return false;
	narrowing->undone = subset;
	narrowing->recovered = fmin(narrowing->recovered, reading.recovered);
	return true;
}

/* Small subsets build most often. This ends when each edit was in one that did not help. */
static void seek_lone_cause(struct narrowing *narrowing, double *weights)
{
	size_t count = narrowing->count;
	bool *untried = set_copy(narrowing->undone, count);

	while (set_size(narrowing->undone, count) > 1 && set_size(untried, count) &&
	       !narrowing->must_stop(narrowing->context)) {
		bool *chosen = likelier_half(narrowing->undone, weights, count);
		bool *subset = set_copy(chosen, count);
		double threshold = PART_OF_A_CAUSE * narrowing->recovered;
		struct reading reading =
			narrowing->read(narrowing->context, subset, narrowing->undone, threshold);
		bool is_taken = takes(narrowing, subset, reading, threshold);
		bool is_clear = reading.is_usable && !reading_passes(reading, threshold);

		for (size_t i = 0; i < count; i++) {
			bool was_tried = !is_taken && (is_clear ? subset[i] : chosen[i]);

			untried[i] = untried[i] && narrowing->undone[i] && !was_tried;
			weights[i] *= !was_tried ? 1 : is_clear ? CLEARED : UNUSABLE;
		}
	}
}

/* For edits that need each other: leaves out the least likely, fewer each time that fails. */
static void leave_out_needless(struct narrowing *narrowing, const double *weights)
{
	size_t count = narrowing->count, size,
	       *order = rank(narrowing->undone, weights, count, &size);

	for (size_t left = size, chunk = GREATER(size / 2, 1); left;) {
		bool *subset = set_copy(narrowing->undone, count);
		double threshold = PART_KEPT * narrowing->recovered;

		chunk = LESSER(chunk, left);
		for (size_t i = left - chunk; i < left; i++)
			subset[order[i]] = false;
		if (set_size(subset, count) && narrowing->must_stop(narrowing->context))
			return;
		if (set_size(subset, count) &&
		    takes(narrowing, subset,
			  narrowing->read(narrowing->context, subset, NULL, threshold),
			  threshold)) {
			left -= chunk;
		} else if (chunk > 1) {
			chunk = (chunk + 1) / 2;
		} else {
			left--;
			chunk = GREATER(left / 2, 1);
		}
	}
	narrowing->is_minimal = true;
}

void search_narrow(struct narrowing *narrowing)
{
	size_t bytes = narrowing->count * sizeof(double);
	double *weights = memcpy(memory_get(bytes + 1), narrowing->weights, bytes);

	narrowing->is_minimal = false;
	seek_lone_cause(narrowing, weights);
	leave_out_needless(narrowing, weights);
}
