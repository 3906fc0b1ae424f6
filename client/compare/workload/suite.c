#include "client/compare/workload/suite.h"

#include <unistd.h>

#include "client/compare/workload/harness/harness.h"
#include "client/compare/workload/own_figures.h"
#include "client/io/output.h"

#define BENCHMARKS_IN_PART 3
#define MOST_PARTS 10

static const struct option_spec options[] = {
	{"cost", NULL, OPTION_TEXT, "REGEX",
	 .help = "judge by the cost of a unit that the command prints: 'took ([0-9.]+) ms'"},
	{"rate", NULL, OPTION_TEXT, "REGEX",
	 .help = "judge by the units a second that the command prints: '([0-9.]+) ops/s'"},
	{"serve", NULL, OPTION_TEXT, "'COMMAND'",
	 .help = "start and judge this server; the command after -- is then its load"},
	{"ready", NULL, OPTION_TEXT, "'COMMAND'",
	 .help = "begin the load once this succeeds, instead of once the server listens"},
	{0},
};
const struct option_group suite_options = {"Benchmarks and servers", .options = options};

static const struct harness *const suite_harnesses[] = {
	&google_benchmark, &go_testing, &criterion, &rust_libtest, &pytest_benchmark, NULL};
static const struct harness *const load_generators[] = {&wrk, &redis_benchmark, NULL};

struct suite suite_from_options(const struct invocation *invocation)
{
	const cJSON *settings = invocation->settings;
	struct suite suite = {
		json_text(settings, "cost", json_text(settings, "rate", NULL)),
		json_has(settings, "rate"),
		.server = {json_text(settings, "serve", NULL), json_text(settings, "ready", NULL)}};

	if (json_has(settings, "cost") && suite.is_rate)
		usage_fail(invocation, "give only one of --cost and --rate");
	if (suite.pattern && pattern_fault(suite.pattern))
		usage_fail(invocation, "--%s takes a regular expression, and '%s' is not valid: %s",
			   suite.is_rate ? "rate" : "cost", suite.pattern,
			   pattern_fault(suite.pattern));
	if (suite.server.ready && !suite.server.command)
		usage_fail(invocation, "--ready needs the server that --serve starts");
	return suite;
}

static const struct harness *const *harnesses_of(const struct suite *suite)
{
	return suite->server.command ? load_generators : suite_harnesses;
}

static struct results results_of(const struct results *all, const struct harness *harness)
{
	struct results own = {0};

	for (size_t i = 0; i < all->count; i++)
		if (all->items[i].harness == harness)
			*APPEND(own.items, own.count) = all->items[i];
	return own;
}

/* Go adds the number of CPUs to a name, and users leave that out. */
static const char *without_cpus(const char *title)
{
	struct match match;

	return pattern_match("^(Benchmark.*)-\\d+$", title, &match) ? match.groups[1] : title;
}

static void want(struct suite *suite, const char *name)
{
	for (const struct result *known = suite->known.items;
	     known < suite->known.items + suite->known.count; known++)
		if (same_text(known->title, name) || same_text(without_cpus(known->title), name))
			*APPEND(suite->wanted.items, suite->wanted.count) = *known;
}

void suite_want_only(struct suite *suite, const char *name)
{
	suite->wanted = (struct results){0};
	if (!name)
		return;
	want(suite, name);
	/* A warm-up may not show the scope that tells namesakes apart. */
	if (!suite->wanted.count && !ends_with(name, ")"))
		fail("the command printed no benchmark called `%s`%s", name,
		     suite->known.count
			     ? text_format("; its first is `%s`", suite->known.items->title)
			     : "");
}

bool suite_want_unsettled(struct suite *suite, const cJSON *result)
{
	const cJSON *benchmarks = json_get(result, "benchmarks"), *benchmark;
	bool has_tripped = json_flag(json_get(result, "gate"), "tripped");

	suite->wanted = (struct results){0};
	/* Once the gate has tripped, only those that seem above its limit get more runs. */
	cJSON_ArrayForEach (benchmark, benchmarks)
		if (json_flag(benchmark, "in_doubt") &&
		    (!has_tripped || !same_text(json_text(benchmark, "gate", ""), "passed")))
			want(suite, json_text(benchmark, "name", ""));
	return suite->wanted.count > 0;
}

double suite_parts(const struct suite *suite)
{
	return (double)LESSER(1 + suite->known.count / BENCHMARKS_IN_PART, MOST_PARTS);
}

static bool narrows(const struct suite *suite)
{
	return !suite->cannot_narrow && suite->wanted.count &&
	       suite->wanted.count < suite->known.count;
}

static bool is_in_use(const struct suite *suite, const struct harness *harness,
		      const struct launch *launch)
{
	return results_of(&suite->known, harness).count ||
	       (harness->command_pattern &&
		pattern_match(harness->command_pattern, command_line_shown(launch->words),
			      &(struct match){0}));
}

static struct launch prepared(const struct suite *suite, struct launch launch, bool is_narrowed)
{
	for (const struct harness *const *harness = harnesses_of(suite); *harness; harness++) {
		struct results wanted = results_of(&suite->wanted, *harness);

		if ((*harness)->prepare && is_in_use(suite, *harness, &launch))
			(*harness)->prepare(&launch, suite->scratch);
		if (is_narrowed && wanted.count && (*harness)->narrow)
			(*harness)->narrow(&launch, &wanted);
	}
	return launch;
}

/* A load's own figures come at its end, and are about all of it. */
static void fit_to_load(const struct suite *suite, const struct transcript *transcript,
			struct results *results)
{
	for (size_t i = 0; suite->is_rate && i < results->count; i++)
		results->items[i].kind = FIGURE_REQUEST;
	if (!results->count && !suite->pattern)
		results_add(results,
			    (struct result){"load", NULL, FIGURE_LOAD,
					    (double)(transcript->end - transcript->start),
					    transcript->start, .last = transcript->end},
			    0);
}

static struct results read_results(const struct suite *suite, const struct transcript *transcript,
				   bool is_warm_up)
{
	struct results results = {0};

	for (const struct harness *const *harness = harnesses_of(suite); *harness; harness++) {
		size_t first = results.count;

		if (is_warm_up || suite->server.command ||
		    results_of(&suite->known, *harness).count)
			(*harness)->read(transcript, &results);
		for (size_t i = first; i < results.count; i++)
			results.items[i].harness = *harness;
	}
	/* The user's pattern replaces the figures of a harness, but its errors still count. */
	if (suite->pattern) {
		results = (struct results){.fault = results.fault};
		own_figures_read(transcript, suite->pattern, suite->is_rate, &results);
	}
	if (suite->server.command)
		fit_to_load(suite, transcript, &results);
	results_give_titles(&results, &suite->known);
	return results;
}

static const char *find_problem(const struct suite *suite, const struct transcript *transcript,
				const struct results *results)
{
	if (results->fault)
		return text_format("the load reports errors, so its figures do not count: %s",
				   results->fault);
	/* One that has never worked may need hardware that this machine lacks. */
	for (const struct failed_benchmark *failed = results->failed;
	     failed < results->failed + results->failed_count; failed++) {
		if (results_have(&suite->known, failed->name))
			return text_format("the benchmark %s reports an error: %s", failed->name,
					   failed->message);
		notice("warning: the benchmark %s is left out, as it reports an error: %s",
		       failed->name, failed->message);
	}
	if (suite->pattern && !results->count)
		return text_format(
			"no line that the command printed matches --%s '%s' with a number "
			"above 0",
			suite->is_rate ? "rate" : "cost", suite->pattern);
	if (transcript->is_cut && results->count > 1)
		return "the command printed megabytes, so only its last results were read; "
		       "send its other output elsewhere";
	return NULL;
}

static const char *add_notes(const struct transcript *transcript, const struct results *results,
			     const char *path)
{
	const char *problem =
		results->count ? recording_add_note(path, NOTE_FIGURES, results_note(results))
			       : NULL;

	if (problem || (results->count && results->items->kind != FIGURE_LOAD))
		return problem;
	const char *sighted = own_figures_sighted(transcript);

	return *sighted ? recording_add_note(path, NOTE_SIGHTINGS, sighted) : NULL;
}

static const char *copy_of(const char *text)
{
	return text ? text_format("%s", text) : NULL;
}

static void learn(struct suite *suite, const struct results *results)
{
	for (size_t i = 0; i < results->count; i++) {
		struct result result = results->items[i];

		if (results_have(&suite->known, result.title))
			continue;
		result.name = copy_of(result.name);
		result.scope = copy_of(result.scope);
		result.title = copy_of(result.title);
		*APPEND(suite->known.items, suite->known.count) = result;
	}
}

static struct recorded launch_once(const struct suite *suite, const struct perf_plan *plan,
				   struct launch launch, const char *path,
				   struct transcript *transcript)
{
	/* What a harness prints depends on its timings, and on which benchmarks it is asked for. */
	if (suite->known.count && suite->known.items->harness)
		launch.reader = (struct output_reader){0};
	if (suite->server.command)
		return server_run(&suite->server, plan, &launch, path, transcript);
	launch.reader = transcript_open(transcript, launch.reader);
	return plan ? recording_make(plan, &launch, path) : recording_warm_up(&launch);
}

/* Returns whether every wanted benchmark was measured. */
static bool run_once(struct suite *suite, const struct perf_plan *plan, struct launch launch,
		     const char *path, struct recorded *run)
{
	struct transcript transcript;

	*run = launch_once(suite, plan, launch, path, &transcript);
	struct arena *reading = arena_create(), *lasting = arena_enter(reading);

	transcript_close(&transcript);
	struct results results = read_results(suite, &transcript, !plan);
	const char *problem = run->problem;
	bool is_complete = true;

	for (size_t i = 0; i < suite->wanted.count; i++)
		is_complete &= results_have(&results, suite->wanted.items[i].title);
	/* A command that failed says more by its status than by the figures that it left out. */
	if (!problem && (run->status == 0 || results.count))
		problem = find_problem(suite, &transcript, &results);
	if (!problem && plan)
		problem = add_notes(&transcript, &results, path);
	arena_enter(lasting);
	run->problem = copy_of(problem);
	learn(suite, &results);
	arena_destroy(reading);
	return is_complete;
}

struct recorded suite_run(struct suite *suite, const struct perf_plan *plan,
			  const struct launch *launch, const char *path)
{
	struct recorded run;
	bool is_narrowed = plan && narrows(suite);

	if (run_once(suite, plan, prepared(suite, *launch, is_narrowed), path, &run) ||
	    !is_narrowed)
		return run;
	/* The harness may have refused our filter, as criterion does when it has the user's. */
	unlink(path);
	suite->cannot_narrow = run_once(suite, plan, prepared(suite, *launch, false), path, &run);
	return run;
}
