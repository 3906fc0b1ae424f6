#include "client/compare/workload/own_figures.h"

#include "client/base/memory.h"
#include "client/compare/workload/pattern.h"

#define NUMBER "(?<![\\w.,:-])(\\d[\\d,]*(?:\\.\\d+)?(?:[eE][-+]?\\d+)?)"
#define PER_SECOND "(?:/s(?:ec(?:ond)?)?| per sec(?:ond)?|\\b(?:[rqtf]ps|ops|iops))\\b"

enum {
	/* A program sums up at its end, so only its last lines are searched. */
	LINES_SEARCHED = 200,
	LONGEST_SIGHTING = 200,
	LONGEST_LABEL = 60,
};

static size_t figure_group(const char *pattern, const struct match *match)
{
	size_t value = pattern_group_called(pattern, "value");

	for (size_t group = 1; !value && group < MOST_GROUPS; group++)
		if (match->groups[group] && group != pattern_group_called(pattern, "name"))
			value = group;
	return value;
}

void own_figures_read(const struct transcript *transcript, const char *pattern, bool is_rate,
		      struct results *results)
{
	size_t name = pattern_group_called(pattern, "name");
	uint64_t since = transcript->start;
	struct match match;

	for (const struct transcript_line *line = transcript->lines;
	     line < transcript->lines + transcript->count; line++) {
		if (!pattern_match(pattern, line->text, &match))
			continue;
		size_t group = figure_group(pattern, &match);
		struct match number;

		if (!match.groups[group] || !pattern_match("[.,]?\\d[\\d.,]*(?:[eE][-+]?\\d+)?",
							   match.groups[group], &number))
			continue;
		double value = printed_number(number.groups[0]);
		double unit =
			printed_time_unit(text_format("%s%s", number.after[0], match.after[group]));
		struct result result = {"work", .kind = FIGURE_TIME, .first = since,
					.last = line->time};

		if (name && match.groups[name] && *match.groups[name])
			result.name = match.groups[name];
		if (!is_rate && unit == 0)
			result.kind = FIGURE_COUNT;
		result.cost = is_rate ? 1e9 / value : value * (unit > 0 ? unit : 1);
		results_add(results, result, 0);
		since = line->time;
	}
	/* Lines that came together were held back in a buffer, and say nothing of when each ran. */
	bool is_buffered = false;

	for (size_t i = 1; i < results->count; i++)
		is_buffered |= results->items[i].first == results->items[i].last;
	for (size_t i = 0; is_buffered && i < results->count; i++)
		results->items[i].first = results->items[i].last;
}

/* A pattern for the words between the last number and a figure, however they are padded. */
static const char *label_pattern(const char *text, size_t length)
{
	struct builder pattern = {0};
	struct match match;

	pattern_match("[^\\d']*$", text_copy(text, length), &match);
	char *rest =
		text_format("%s", strlen(match.groups[0]) > LONGEST_LABEL ? "" : match.groups[0]);

	for (const char *word; (word = strsep(&rest, " \t"));)
		if (*word)
			builder_join(&pattern, "\\s+", pattern_quote(word));
	return pattern.length ? text_format("%s\\s*", builder_text(&pattern)) : "";
}

static void sight_figures(struct builder *note, const char *line)
{
	struct match figure, unit;

	for (const char *rest = line; pattern_match(NUMBER, rest, &figure);
	     rest = figure.after[0]) {
		size_t before = (size_t)(figure.after[0] - line) - strlen(figure.groups[0]);
		const char *label = label_pattern(line, before), *after = figure.after[0];
		double value = printed_number(figure.groups[0]), time = printed_time_unit(after);
		bool is_rate =
			time == 0 &&
			(pattern_match("^\\s*[A-Za-z#]*(?: [A-Za-z]+)?" PER_SECOND, after, &unit) ||
			 pattern_match("(?i)" PER_SECOND "[:=]?\\s*$", text_copy(line, before),
				       &unit));

		if ((time == 0 && !is_rate) || value <= 0)
			continue;
		/* Without a label, only the unit tells the figure from other numbers. */
		pattern_match("^\\s*([^\\s']*)", after, &unit);
		bool has_label = pattern_match("[A-Za-z]{2}", label, &(struct match){0});

		builder_put(note, text_format("%c %.9g %s([0-9.,]+)%s%s\t%s\n", is_rate ? 'r' : 't',
					      is_rate ? value : value * time, label,
					      has_label ? "" : "\\s*",
					      has_label ? "" : pattern_quote(unit.groups[1]),
					      line + strspn(line, " \t")));
	}
}

const char *own_figures_sighted(const struct transcript *transcript)
{
	struct builder note = {0};

	for (size_t i = transcript->count - LESSER(transcript->count, LINES_SEARCHED);
	     i < transcript->count; i++)
		if (strlen(transcript->lines[i].text) <= LONGEST_SIGHTING)
			sight_figures(&note, transcript->lines[i].text);
	return builder_text(&note);
}
