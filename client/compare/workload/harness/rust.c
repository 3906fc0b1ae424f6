/* The two harnesses of `cargo bench`: criterion, and libtest, which runs `#[bench]`. */
#include "client/compare/workload/harness/harness.h"

/* Cargo names each program that it runs, and the hash in that name differs between builds. */
static void note_program(const char *line, struct result *result)
{
	struct match match;

	if (pattern_match("^ +Running .*/deps/(\\w+)-[0-9a-f]+\\)?$", line, &match))
		result->scope = match.groups[1];
}

/* Before and after it collects, criterion warms up and computes statistics, which do not count. */
static void read_criterion(const struct transcript *transcript, struct results *results)
{
	struct result result = {.kind = FIGURE_MEAN};
	struct match match;

	for (const struct transcript_line *line = transcript->lines;
	     line < transcript->lines + transcript->count; line++) {
		note_program(line->text, &result);
		if (pattern_match("^Benchmarking (.+): (?:(Analyzing)$|Collecting \\d+ samples)",
				  line->text, &match)) {
			result.name = match.groups[1];
			*(match.groups[2] ? &result.last : &result.first) = line->time;
		} else if (pattern_match("^Benchmarking ", line->text, &match)) {
			result.first = line->time;
		} else if (pattern_match("^(\\S.*?)? +time: +\\[[\\d.]+ \\S*s ([\\d.]+) (\\S*s) ",
					 line->text, &match)) {
			/* Under --quiet there are only these lines; a long name has its own. */
			if (!result.name) {
				result.name = match.groups[1] || line == transcript->lines
						      ? match.groups[1]
						      : line[-1].text;
				result.first = result.last = line->time;
			}
			result.cost = printed_number(match.groups[2]) *
				      printed_time_unit(match.groups[3]);
			if (result.name)
				results_add(results, result, 0);
			result.name = NULL;
		}
	}
}

static void read_libtest(const struct transcript *transcript, struct results *results)
{
	struct result result = {.kind = FIGURE_TIME};
	struct match match;

	for (const struct transcript_line *line = transcript->lines;
	     line < transcript->lines + transcript->count; line++) {
		note_program(line->text, &result);
		if (pattern_match("^test (\\S.*?) +\\.\\.\\. ", line->text, &match)) {
			result.name = match.groups[1];
			result.first =
				line == transcript->lines ? transcript->start : line[-1].time;
		}
		if (!result.name ||
		    !pattern_match("bench: +([\\d,.]+) ns/iter", line->text, &match))
			continue;
		result.cost = printed_number(match.groups[1]);
		result.last = line->time;
		results_add(results, result, 0);
		result.name = NULL;
	}
}

/* The command's words, after which come those for the harness. None, if it could be a script. */
static struct command_line up_to_filter(const struct launch *launch)
{
	struct command_line line = {0};
	bool is_cargo = same_text(base_name(*launch->words), "cargo"), is_direct = false,
	     has_separator = false;

	for (const char *const *word = launch->words; *word; word++) {
		is_direct |= same_text(*word, "--bench");
		has_separator |= same_text(*word, "--");
	}
	if (is_cargo || is_direct)
		command_line_extend(&line, launch->words);
	if (is_cargo && !has_separator)
		command_line_add(&line, "--");
	return line;
}

static void narrow_criterion(struct launch *launch, const struct results *wanted)
{
	struct command_line line = up_to_filter(launch);

	if (!line.count)
		return;
	command_line_add(&line, harness_names_pattern(wanted));
	launch->words = line.words;
}

static void narrow_libtest(struct launch *launch, const struct results *wanted)
{
	struct command_line line = up_to_filter(launch);

	if (!line.count)
		return;
	command_line_add(&line, "--exact");
	for (size_t i = 0; i < wanted->count; i++)
		command_line_add(&line, wanted->items[i].name);
	launch->words = line.words;
}

const struct harness criterion = {read_criterion, .narrow = narrow_criterion};
const struct harness rust_libtest = {read_libtest, .narrow = narrow_libtest};
