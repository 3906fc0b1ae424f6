/*
 * pytest-benchmark, by its table. Its JSON has every round's time, which takes longer to write than
 * most benchmarks take to run.
 */
#include "client/compare/workload/harness/harness.h"

enum {
	MOST_COLUMNS = 32
};

/* Columns stand two or more spaces apart. A ratio in brackets belongs to the figure before it. */
static size_t split_columns(const char *line, const char *cells[MOST_COLUMNS])
{
	struct match match;
	size_t count = 0;

	for (; count < MOST_COLUMNS && pattern_match("(\\S+(?: \\S+)*)", line, &match);
	     line = match.after[0])
		cells[count++] = match.groups[1];
	return count;
}

static double cell_of(const char *head, const char *row, const char *title)
{
	const char *titles[MOST_COLUMNS], *cells[MOST_COLUMNS];
	size_t count = split_columns(head, titles);

	if (split_columns(row, cells) != count)
		return 0;
	for (size_t i = 1; i < count; i++)
		if (same_text(titles[i], title))
			return printed_number(cells[i]);
	return 0;
}

/* The table comes at the end. In verbose output, a test's own line says when the test ended. */
static void find_times(const struct transcript *transcript, const char *test, struct result *result)
{
	const struct transcript_line *line = transcript->lines, *end = line + transcript->count;
	const char *start = text_format("%s ", test);

	while (line < end && !starts_with(line->text, start))
		line++;
	result->first = line > transcript->lines ? line[-1].time : transcript->start;
	while (line < end && !strstr(line->text, "PASSED"))
		line++;
	result->last = line < end ? line->time : result->first;
}

/*
 * The harness times only its rounds, and not what it does between them, so the time that other
 * programs took cannot be taken off a mean. The median is free of most of it.
 */
static void read_row(const struct transcript *transcript, const char *head, const char *row,
		     struct results *results)
{
	struct result result = {.kind = FIGURE_TIME, .cost = cell_of(head, row, "Median")};
	double mean = cell_of(head, row, "Mean");
	double duration = mean * cell_of(head, row, "Rounds") * cell_of(head, row, "Iterations"),
	       unit = printed_time_unit(head + strlen("Name (time in"));
	const char *cells[MOST_COLUMNS];
	struct match name;

	if (!split_columns(row, cells) ||
	    !pattern_match("^((?:([^\\[]*)::)?(.+?))(?: \\(NOW\\))?$", cells[0], &name) ||
	    /* These are the saved results that --benchmark-compare shows. */
	    pattern_match(" \\(\\d{4}_\\w*\\)$", cells[0], &(struct match){0}))
		return;
	if (result.cost == 0)
		result.cost = mean;
	if (result.cost == 0)
		result.cost = cell_of(head, row, "Min");
	result.cost *= unit;
	result.name = name.groups[3];
	result.scope = name.groups[2];
	find_times(transcript, name.groups[1], &result);
	results_add(results, result, duration * unit);
}

static void read_output(const struct transcript *transcript, struct results *results)
{
	const struct transcript_line *line = transcript->lines, *end = line + transcript->count;

	for (; line < end; line++) {
		const char *head = line->text;

		if (!starts_with(head, "Name (time in ") || line + 1 == end)
			continue;
		for (line++; line + 1 < end && !starts_with(line[1].text, "---"); line++)
			read_row(transcript, head, line[1].text, results);
	}
}

/* The verbosity outlasts a `-qq` of the user's. */
static void prepare(struct launch *launch, UNUSED const char *scratch)
{
	launch_add_options(launch, "PYTEST_ADDOPTS", "--verbosity=3 --benchmark-name=long");
}

/* The expressions of -k cannot hold all that a parameter can, so a test runs with all of its own.
 */
static void narrow(struct launch *launch, const struct results *wanted)
{
	struct builder names = {0};

	for (size_t i = 0; i < wanted->count; i++) {
		const char *name = wanted->items[i].name;
		bool is_plain = pattern_match("^[\\w\\[\\].-]+$", name, &(struct match){0});

		builder_join(&names, " or ", is_plain ? name : text_copy(name, strcspn(name, "[")));
	}
	if (!launch_replace_option(launch, "^-k", builder_text(&names)))
		launch_add_options(launch, "PYTEST_ADDOPTS",
				   command_line_shown(COMMAND_LINE("-k", builder_text(&names))));
}

const struct harness pytest_benchmark = {read_output, prepare, .narrow = narrow};
