#include "query/streams/fold.h"

/* Each of the `overlap` items from `first` equals the one a period later. */
struct repeat {
	size_t first, overlap;
};

static size_t overlap_from(const struct fold_item *items, size_t count, size_t first, size_t period)
{
	size_t at = first;

	while (at + period < count && items[at].token == items[at + period].token)
		at++;
	return at - first;
}

/* A whole repeat covers one of every `period` places, so only those are tried. */
static bool find_repeat(const struct fold_item *items, size_t count, size_t period,
			struct repeat *out)
{
	for (size_t at = period - 1; at + period < count; at += period) {
		if (items[at].token != items[at + period].token)
			continue;
		size_t first = at;

		while (first && items[first - 1].token == items[first - 1 + period].token)
			first--;
		*out = (struct repeat){first, at - first + overlap_from(items, count, at, period)};
		if (out->overlap >= period)
			return true;
	}
	return false;
}

static size_t cut(struct fold_item *items, size_t count, size_t first, size_t length)
{
	memmove(items + first, items + first + length, (count - first - length) * sizeof(*items));
	return count - length;
}

/* At an open end, the part of a pass goes too: it only says where the window was cut. */
static size_t drop_repeats(struct fold_item *items, size_t count, size_t period, bool open_ends)
{
	struct repeat repeat;

	while (find_repeat(items, count, period, &repeat)) {
		if (open_ends && repeat.first == 0)
			count = cut(items, count, 0, repeat.overlap);
		else if (open_ends && repeat.first + repeat.overlap + period == count)
			count -= repeat.overlap;
		else
			count = cut(items, count, repeat.first,
				    repeat.overlap - repeat.overlap % period);
	}
	return count;
}

size_t fold_repeats(struct fold_item *items, size_t count)
{
	for (size_t period = 1; 2 * period <= count; period++) {
		size_t left = drop_repeats(items, count, period, false);

		if (left < count)
			period = 0;
		count = left;
	}
	return count;
}

static bool equal_round(const struct fold_item *items, size_t count, size_t at, size_t period)
{
	size_t own = at < count ? at : at - count, later = own + period;

	return items[own].token == items[later < count ? later : later - count].token;
}

/* Where a whole repeat begins in a cycle; `count` if there is none. */
static size_t find_repeat_round(const struct fold_item *items, size_t count, size_t period)
{
	for (size_t at = 0; at < count; at += period) {
		size_t behind = 0, ahead = 0;

		while (ahead < period && equal_round(items, count, at + ahead, period))
			ahead++;
		while (ahead && ahead + behind < period &&
		       equal_round(items, count, at + count - behind - 1, period))
			behind++;
		if (ahead + behind == period)
			return (at + count - behind) % count;
	}
	return count;
}

/* All repeats of one length go before any other, so the rotation makes no difference. */
static size_t drop_repeats_round(struct fold_item *items, size_t count, size_t period)
{
	while (2 * period <= count) {
		size_t first = find_repeat_round(items, count, period);

		if (first == count)
			break;
		count = first + period <= count ? cut(items, count, first, period)
						: cut(items, first, 0, first + period - count);
	}
	return count;
}

size_t fold_cycle(struct fold_item *items, size_t count)
{
	for (size_t period = 1; 2 * period <= count; period++) {
		size_t left = drop_repeats_round(items, count, period);

		if (left < count)
			period = 0;
		count = left;
	}
	return count;
}

/* The shortest pass that the whole window goes round; 0 if there is none. */
static size_t whole_period(const struct fold_item *items, size_t count, struct fold_judge judge)
{
	for (size_t period = 1; period < count; period++)
		if (overlap_from(items, count, 0, period) == count - period &&
		    (2 * period <= count || judge.is_pass(judge.context, items, period)))
			return period;
	return 0;
}

/* Drops what an end of the window has beyond one pass of an inner loop. */
static size_t drop_part_pass(struct fold_item *items, size_t count, size_t period,
			     struct fold_judge judge)
{
	if (items[0].token == items[period].token && judge.is_pass(judge.context, items, period))
		return cut(items, count, 0, 1);
	if (items[count - 1].token == items[count - 1 - period].token &&
	    judge.is_pass(judge.context, items + count - period, period))
		return count - 1;
	return count;
}

/* With `guessed`, parts of passes are dropped too, and it says whether any was. */
static struct folded reduce(struct fold_item *items, size_t count, struct fold_judge judge,
			    bool *guessed)
{
	for (;;) {
		size_t pass = whole_period(items, count, judge), left = count;

		if (pass)
			return (struct folded){fold_cycle(items, pass), true};
		for (size_t period = 1; period < count && left == count; period++) {
			left = drop_repeats(items, count, period, true);
			if (guessed && left == count) {
				left = drop_part_pass(items, count, period, judge);
				*guessed |= left < count;
			}
		}
		if (left == count)
			return (struct folded){count, false};
		count = left;
	}
}

struct folded fold_window(const struct fold_item *window, size_t count, struct fold_judge judge,
			  struct fold_item *out)
{
	bool guessed = false;
	struct folded folded =
		reduce(memcpy(out, window, count * sizeof(*out)), count, judge, &guessed);

	/* A guess that shows no outer loop is taken back. */
	if (folded.is_loop || !guessed)
		return folded;
	return reduce(memcpy(out, window, count * sizeof(*out)), count, judge, NULL);
}

size_t fold_least_rotation(const uint32_t *ids, size_t count)
{
	size_t best = 0;

	for (size_t start = 1; start < count; start++) {
		size_t same = 0;

		if (ids[start] > ids[best])
			continue;
		while (same < count && ids[(start + same) % count] == ids[(best + same) % count])
			same++;
		if (ids[(start + same) % count] < ids[(best + same) % count])
			best = start;
	}
	return best;
}
