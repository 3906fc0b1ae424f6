/* wrk and redis-benchmark. */
#include "client/compare/workload/harness/harness.h"

static void read_wrk(const struct transcript *transcript, struct results *results)
{
	struct result result = {"wrk", .kind = FIGURE_REQUEST, .first = transcript->start};
	double requests = -1;
	struct match match;

	for (const struct transcript_line *line = transcript->lines;
	     line < transcript->lines + transcript->count; line++) {
		/* wrk ends with status 0 whatever the server answered. */
		if (pattern_match(
			    "^ +((?:Socket errors|Non-2xx or 3xx responses): .*|0 requests in.*)",
			    line->text, &match))
			results->fault = match.groups[1];
		if (pattern_match("^ +(\\d+) requests in ", line->text, &match))
			requests = printed_number(match.groups[1]);
		if (requests < 0 || !pattern_match("^Requests/sec: +([\\d.]+)", line->text, &match))
			continue;
		result.cost = 1e9 / printed_number(match.groups[1]);
		result.last = line->time;
		results_add(results, result, requests * result.cost);
		result.first = line->time;
	}
}

/* Each test is a benchmark. There are three forms: the full report, -q and --csv. */
static void read_redis_benchmark(const struct transcript *transcript, struct results *results)
{
	struct result result = {.kind = FIGURE_REQUEST, .first = transcript->start};
	double requests = 0;
	struct match match;
	bool is_csv = false;

	for (const struct transcript_line *line = transcript->lines;
	     line < transcript->lines + transcript->count; line++) {
		is_csv |= starts_with(line->text, "\"test\",\"rps\"");
		if (pattern_match("Error from server.*", line->text, &match))
			results->fault = match.groups[0];
		if (pattern_match("^====== (.+) ======$", line->text, &match))
			result.name = match.groups[1];
		if (pattern_match("^ +(\\d+) requests completed in", line->text, &match))
			requests = printed_number(match.groups[1]);
		if (pattern_match(
			    "^(?: +throughput summary|(\\S.*)): ([\\d.]+) requests per second",
			    line->text, &match) ||
		    (is_csv && pattern_match("^\"(.+?)\",\"([\\d.]+)\"", line->text, &match))) {
			result.name = match.groups[1] ? match.groups[1] : result.name;
			result.cost = 1e9 / printed_number(match.groups[2]);
			result.last = line->time;
			if (result.name)
				results_add(results, result, requests * result.cost);
			result.first = line->time;
		}
	}
}

/* Of several -t, the last counts. A test's name begins with the word that selects it. */
static void narrow_redis_benchmark(struct launch *launch, const struct results *wanted)
{
	struct command_line line = {0};
	struct builder tests = {0};

	if (!ends_with(*launch->words, "-benchmark"))
		return;
	for (const struct result *test = wanted->items; test < wanted->items + wanted->count;
	     test++)
		builder_join(&tests, ",", text_copy(test->name, strcspn(test->name, " ")));
	command_line_extend(&line, launch->words);
	command_line_add(&line, "-t", builder_text(&tests));
	launch->words = line.words;
}

const struct harness wrk = {.read = read_wrk};
const struct harness redis_benchmark = {read_redis_benchmark, .narrow = narrow_redis_benchmark};
