#include "client/compare/workload/results.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "client/base/memory.h"
#include "client/compare/workload/pattern.h"

/* With less of its stated duration since the last result, a result was held back in a buffer. */
#define LEAST_PART_SEEN 0.5

void results_add(struct results *results, struct result result, double duration)
{
	if (!(result.cost > 0 && isfinite(result.cost)))
		return;
	double length = result.last > result.first ? (double)(result.last - result.first) : 0;

	if (duration > 0)
		length = length < LEAST_PART_SEEN * duration ? 0 : LESSER(length, duration);
	result.first = result.last - (uint64_t)length;
	*APPEND(results->items, results->count) = result;
}

void results_add_failure(struct results *results, const char *name, const char *message)
{
	*APPEND(results->failed, results->failed_count) = (struct failed_benchmark){name, message};
}

bool results_have(const struct results *results, const char *title)
{
	for (size_t i = 0; i < results->count; i++)
		if (same_text(results->items[i].title, title))
			return true;
	return false;
}

static bool has_namesake(const struct results *results, const struct result *result)
{
	for (size_t i = 0; i < results->count; i++)
		if (same_text(results->items[i].name, result->name) &&
		    !same_text(results->items[i].scope, result->scope))
			return true;
	return false;
}

void results_give_titles(struct results *results, const struct results *known)
{
	for (struct result *result = results->items; result < results->items + results->count;
	     result++) {
		const char *scoped = result->scope
					     ? text_format("%s (%s)", result->name, result->scope)
					     : result->name;

		result->title = has_namesake(results, result) || results_have(known, scoped)
					? scoped
					: result->name;
	}
}

const char *results_note(const struct results *results)
{
	struct builder note = {0};

	for (size_t i = 0; i < results->count; i++) {
		const struct result *result = &results->items[i];

		builder_put(&note,
			    text_format("%c %" PRIu64 " %" PRIu64 " %.9g %s\n", result->kind,
					result->first, result->last, result->cost, result->title));
	}
	return builder_text(&note);
}

double printed_number(const char *text)
{
	struct match match;

	if (!pattern_match("^\\s*(?:([1-9]\\d{0,2}(?:,\\d{3})+(?!\\d)(?:\\.\\d+)?)|"
			   "\\d*[.,]?\\d+(?:[eE][-+]?\\d+)?)",
			   text, &match))
		return 0;
	struct builder plain = {0};

	for (const char *at = match.groups[0]; *at; at++)
		if (*at != ',' || !match.groups[1])
			builder_add(&plain, *at == ',' ? "." : at, 1);
	return strtod(builder_text(&plain), NULL);
}

double printed_time_unit(const char *text)
{
	static const double nanoseconds[] = {1e-3, 1, 1e3, 1e6, 1e9};
	struct match match;

	if (!pattern_match("^\\s*(?:(p|pico)|(n|nano)|(u|µ|μ|micro)|(m|milli)|())"
			   "s(?:ec(?:ond)?s?)?\\b",
			   text, &match))
		return 0;
	size_t unit = 0;

	while (!match.groups[unit + 1] && unit + 1 < COUNT_OF(nanoseconds))
		unit++;
	return nanoseconds[unit];
}
