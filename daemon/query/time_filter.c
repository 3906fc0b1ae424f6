#include "query/time_filter.h"

#include <ctype.h>
#include <math.h>

enum {
	MAX_RANGES = 256
};

static bool accept(const char **text, char wanted)
{
	bool there = **text == wanted;

	*text += there;
	return there;
}

/* A decimal number in billionths, so that a time stamp keeps every digit. */
static bool read_decimal(const char **text, uint64_t *out)
{
	uint64_t whole = 0, fraction = 0, scale = NS_PER_SECOND;
	const char *start = *text;

	for (; isdigit((unsigned char)**text); ++*text) {
		whole = whole * 10 + (uint64_t)(**text - '0');
		if (whole >= UINT64_MAX / NS_PER_SECOND)
			return false;
	}
	if (accept(text, '.'))
		for (; isdigit((unsigned char)**text); ++*text)
			fraction += (uint64_t)(**text - '0') * (scale /= 10);
	*out = whole * NS_PER_SECOND + fraction;
	return *text > start;
}

static bool read_fraction(const char **text, double *out)
{
	uint64_t billionths;

	if (!read_decimal(text, &billionths) || !accept(text, '%'))
		return false;
	*out = (double)billionths / 1e11;
	return true;
}

static bool read_percent_range(const char **text, struct time_range whole, struct time_range *out)
{
	double from = 0, to, length = (double)(whole.last - whole.first);
	uint64_t slice;

	if (!read_fraction(text, &to))
		return false;
	if (accept(text, '/')) {
		if (!read_decimal(text, &slice) || slice == 0 || slice % NS_PER_SECOND)
			return false;
		slice /= NS_PER_SECOND;
		from = to * (double)(slice - 1);
		to *= (double)slice;
	} else if (accept(text, '-')) {
		from = to;
		if (!read_fraction(text, &to))
			return false;
	}
	if (from >= to || to > 1 + 1e-9)
		return false;
	length = fmin(length, 0x1p62);
	*out = (struct time_range){whole.first + (uint64_t)round(from * length),
				   whole.first + (uint64_t)round(to * length)};
	/* Neighbouring slices share no sample. */
	if (to > 1 - 1e-9)
		out->last = whole.last;
	else if (out->last > out->first)
		out->last--;
	return true;
}

/* Either end can be left out, or be 0. */
static bool read_absolute_range(const char **text, struct time_range *out)
{
	*out = (struct time_range){0, 0};
	if (**text != ',' && !read_decimal(text, &out->first))
		return false;
	if (accept(text, ',') && **text && **text != ' ' && !read_decimal(text, &out->last))
		return false;
	if (out->last == 0)
		out->last = UINT64_MAX;
	return out->first <= out->last;
}

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct time_range *)a)->first,
		       ((const struct time_range *)b)->first);
}

void time_filter_join_overlaps(struct time_filter *filter)
{
	struct time_range *ranges = filter->ranges.items;
	size_t kept = 0;

	vec_sort(&filter->ranges, compare_ranges);
	vec_each (range, &filter->ranges) {
		if (kept && range->first <= ranges[kept - 1].last)
			ranges[kept - 1].last = GREATER(ranges[kept - 1].last, range->last);
		else
			ranges[kept++] = *range;
	}
	filter->ranges.count = kept;
}

struct error *time_filter_parse(struct pool *pool, const char *text, struct time_range whole,
				struct time_filter *out)
{
	bool in_percent = strchr(text, '%') != NULL;

	*out = (struct time_filter){0};
	for (const char *at = text + strspn(text, " "); *at; at += strspn(at, " ")) {
		struct time_range range;
		bool valid = in_percent ? read_percent_range(&at, whole, &range)
					: read_absolute_range(&at, &range);

		if (!valid || (*at && *at != ' ' && !(in_percent && accept(&at, ','))))
			return error_new(ERROR_INVALID_PARAMS,
					 "time `%s` is not valid; write START,STOP in seconds, a "
					 "slice such as 10%%/2, or a range such as 0%%-50%%",
					 text);
		if (out->ranges.count == MAX_RANGES)
			return error_new(ERROR_LIMIT, "time has more than %d ranges", MAX_RANGES);
		vec_push(pool, &out->ranges, range);
	}
	time_filter_join_overlaps(out);
	return NULL;
}
