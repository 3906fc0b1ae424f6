#include "client/compare/experiment/laboratory.h"

#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/base/folders.h"
#include "client/compare/supervisor.h"
#include "client/io/output.h"
#include "client/io/progress.h"
#include "client/rpc/rpc.h"

/* A confirmation is judged after this many runs a side, and each time that they double. */
#define FIRST_LOOK 4
#define LOOKS 3
#define ERROR_THAT_HIDES_A_GAIN 0.25
/* A hybrid can loop for ever. It gets so many times what the sides took, and some seconds more. */
#define PATIENCE 10
#define SPARE_SECONDS_OF_RUN 5
#define SPARE_SECONDS_OF_BUILD 900

bool laboratory_must_stop(const struct laboratory *laboratory)
{
	return supervised_was_interrupted() || laboratory->builds + 1 >= laboratory->most_builds;
}

/* Returns a process that ends our programs if it is not stopped in time. */
static pid_t watchdog_start(double seconds)
{
	pid_t owner = getpid(), watchdog = fork();

	if (watchdog != 0)
		return watchdog;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGTERM, SIG_IGN);
	sleep((unsigned)ceil(seconds));
	process_signal_children(owner, SIGTERM);
	sleep(SPARE_SECONDS_OF_RUN);
	process_signal_children(owner, SIGKILL);
	_exit(0);
}

static void watchdog_stop(pid_t watchdog)
{
	if (watchdog > 0 && kill(watchdog, SIGKILL) == 0)
		waitpid(watchdog, NULL, 0);
}

/* The experiments on several benchmarks follow each other, so each line names its own. */
static const char *full_title(const struct laboratory *laboratory, const char *title)
{
	const char *benchmark = laboratory->slowdown->benchmark;

	return benchmark ? text_format("%s, for %s", title, benchmark) : title;
}

static void show(const struct laboratory *laboratory, const char *doing, const char *title)
{
	progress_show((double)laboratory->builds / (laboratory->most_builds + 1),
		      text_format("%s %s", doing, full_title(laboratory, title)));
}

static bool fails(struct experiment *experiment, const char *failure, const char *errors)
{
	experiment->failure = supervised_was_interrupted() ? "interrupted" : failure;
	experiment->errors = errors;
	experiment->reading.is_usable = false;
	return false;
}

static struct run_result run_in_time(struct laboratory *laboratory,
				     const struct contender *contender, const char *path)
{
	const struct contender *sides = laboratory->trials->sides;
	pid_t watchdog = watchdog_start(
		PATIENCE * fmax(sides[0].longest_run, sides[1].longest_run) + SPARE_SECONDS_OF_RUN);
	struct run_result run = workload_run(&laboratory->trials->workload, contender, path);

	watchdog_stop(watchdog);
	return run;
}

static bool warm_up(struct laboratory *laboratory, struct bench *bench, struct side_tree *tree,
		    struct experiment *experiment)
{
	struct open_watch *watch = open_watch_begin();
	int64_t start = file_clock_now();

	open_watch_add_tree(watch, tree->root);
	struct run_result run = run_in_time(laboratory, &bench->contender, NULL);

	side_tree_note_run(tree, watch, start);
	open_watch_end(watch);
	return run.is_ok || fails(experiment, "run-failed", run.recorded.output);
}

/* Returns whether the version can be recorded there. */
static bool set_up(struct laboratory *laboratory, struct bench *bench,
		   struct experiment *experiment)
{
	struct side_tree *tree = bench->contender.tree, *new = laboratory->trials->sides[1].tree;

	if (experiment->failure || bench->held == experiment)
		return !experiment->failure;
	if (laboratory->builds >= laboratory->most_builds || supervised_was_interrupted())
		return fails(experiment, "not-built", "");
	if (!tree)
		tree = bench->contender.tree = side_tree_open(laboratory->project, bench->role);
	laboratory->builds++;
	bench->held = NULL;
	show(laboratory, "building", experiment->title);
	pid_t watchdog = watchdog_start(PATIENCE * (double)(new->build_end - new->build_start) /
						NS_PER_SECOND +
					SPARE_SECONDS_OF_BUILD);
	struct built built = side_tree_build(tree, &experiment->snapshot, false);

	watchdog_stop(watchdog);
	if (built.finished.status != 0)
		return fails(experiment, "build-failed", built.finished.errors);
	bench->contender = contender_in_tree("hybrid", tree);
	bench->held = experiment;
	return warm_up(laboratory, bench, tree, experiment);
}

/* Adds a recording to `files`. A failure is laid to `experiment`. */
static bool record(struct laboratory *laboratory, const struct contender *contender,
		   struct experiment *experiment, cJSON *files)
{
	const struct contender *sides = laboratory->trials->sides;
	const char *path = text_format("%s/experiment-%u.data", laboratory->project->scratch,
				       ++laboratory->recordings);
	struct run_result run = run_in_time(laboratory, contender, path);

	if (!run.is_ok || supervised_was_interrupted())
		return fails(experiment, "run-failed", run.recorded.output);
	if (!output_is_like(run.print, sides[0].habit, sides[1].habit))
		return fails(experiment, "other-output", run.recorded.output);
	cJSON_AddItemToArray(files, cJSON_CreateString(path));
	return true;
}

/* The query of the slowdown, with or without its own sides, and with these after them. */
static const cJSON *ask(const struct laboratory *laboratory, const char *method,
			cJSON *const files[2])
{
	static const char *const unwanted[] = {"fail_above", "fail_memory_above", "limit", "looks",
					       "trace",	     "page_faults"};
	const struct slowdown *slowdown = laboratory->slowdown;
	cJSON *params = cJSON_Duplicate(slowdown->params, true);

	for (size_t i = 0; i < COUNT_OF(unwanted); i++)
		json_remove(params, unwanted[i]);
	if (slowdown->benchmark)
		json_set_text(params, "benchmark", slowdown->benchmark);
	if (same_text(method, "experiment")) {
		json_set_text(params, "measure", slowdown->measure);
	} else {
		json_remove(params, "sides");
		json_set_number(params, "looks", LOOKS);
	}
	for (size_t i = 0; i < 2 && cJSON_GetArraySize(files[i]); i++) {
		cJSON *side = cJSON_Duplicate(json_item(slowdown->params, "sides", 1), true);

		json_set(side, "files", cJSON_Duplicate(files[i], true));
		json_append(params, "sides", side);
	}
	const cJSON *reply = rpc_exchange(method, params), *error = json_get(reply, "error");

	if (error && !same_text(json_text(json_get(error, "data"), "kind", ""), "no-samples"))
		fail("%s", rpc_error_message(reply));
	return json_get(reply, "result");
}

/* `files` are the version's own recordings, and those of its reference, of which there may be none.
 */
static const cJSON *place(const struct laboratory *laboratory, struct experiment *experiment,
			  cJSON *const files[2])
{
	const cJSON *result = ask(laboratory, "experiment", files);

	experiment->slowdown = laboratory->slowdown;
	experiment->runs = (unsigned)cJSON_GetArraySize(files[0]);
	experiment->has_only_moved = json_flag(result, "only_moved");
	experiment->reading = (struct reading){true, json_number(result, "recovered"),
					       json_number(result, "error")};
	/* The daemon refuses a recording with no samples of what is measured. */
	if (!result || json_flag(result, "less_work"))
		fails(experiment, "less-work", "");
	return result;
}

/* The order a, b, b, a cancels a steady drift of the machine's speed. */
static bool record_pair(struct laboratory *laboratory, const struct contender *const pair[2],
			struct experiment *experiment, cJSON *const files[2])
{
	int first = cJSON_GetArraySize(files[0]) % 2;

	return record(laboratory, pair[first], experiment, files[first]) &&
	       record(laboratory, pair[!first], experiment, files[!first]);
}

static struct experiment *find_or_add(struct laboratory *laboratory,
				      const struct snapshot *snapshot, const char *title)
{
	for (size_t i = 0; i < laboratory->experiment_count; i++)
		if (!snapshot_differences(&laboratory->experiments[i]->snapshot, snapshot).count)
			return laboratory->experiments[i];
	struct experiment *experiment = memory_get(sizeof(*experiment));

	*experiment = (struct experiment){.title = title, .snapshot = *snapshot};
	*APPEND(laboratory->experiments, laboratory->experiment_count) = experiment;
	return experiment;
}

static void tell(const struct laboratory *laboratory, const struct experiment *experiment)
{
	progress_clear();
	if (!supervised_was_interrupted())
		notice("%s: %s", full_title(laboratory, experiment->title),
		       experiment_outcome_text(experiment));
}

struct experiment *laboratory_try(struct laboratory *laboratory, const struct snapshot *snapshot,
				  const char *title, double threshold)
{
	struct experiment *experiment = find_or_add(laboratory, snapshot, title);
	struct bench *bench = &laboratory->benches[0];
	const struct contender *pair[] = {&bench->contender, &laboratory->trials->sides[1]};
	cJSON *files[] = {cJSON_CreateArray(), cJSON_CreateArray()};
	bool needs_reference = false;

	if (experiment->failure || experiment->slowdown == laboratory->slowdown)
		return experiment;
	for (bool goes_on = set_up(laboratory, bench, experiment); goes_on;) {
		show(laboratory, "running", experiment->title);
		if (needs_reference ? !record_pair(laboratory, pair, experiment, files)
				    : !record(laboratory, pair[0], experiment, files[0]))
			break;
		/* A total follows the machine's speed, which only fresh runs of the new side show.
		 */
		needs_reference = !json_flag(place(laboratory, experiment, files), "by_rows");
		goes_on = reading_needs_more_runs(experiment->reading, threshold, experiment->runs);
	}
	tell(laboratory, experiment);
	return experiment;
}

static bool is_slower(const struct slowdown *slowdown, const cJSON *result, double threshold)
{
	bool is_of_memory = same_text(slowdown->measure, "memory");
	const cJSON *verdict = json_get(result, is_of_memory ? "memory" : "verdict");

	return (is_of_memory ? json_flag(verdict, "significant")
			     : same_text(json_text(verdict, "outcome", ""), "slower")) &&
	       json_number(verdict, "new") / json_number(verdict, "old") - 1 >
		       threshold * (1 - slowdown->old / slowdown->new);
}

/* `pair` is the version and what it is held against. Stops early when the answer is plain. */
static void run_afresh(struct laboratory *laboratory, const struct contender *const pair[2],
		       struct experiment *experiment, double threshold)
{
	cJSON *files[] = {cJSON_CreateArray(), cJSON_CreateArray()};
	const struct reading *reading = &experiment->reading;

	experiment->is_confirmed = false;
	for (int look = 0; look < LOOKS && !experiment->is_confirmed; look++) {
		while (cJSON_GetArraySize(files[0]) < FIRST_LOOK << look) {
			show(laboratory, "confirming", experiment->title);
			if (!record_pair(laboratory, pair, experiment, files))
				return;
		}
		place(laboratory, experiment, files);
		if (experiment->failure || reading->recovered + 2 * reading->error < threshold)
			return;
		experiment->is_confirmed =
			reading->recovered > fmax(threshold, 2 * reading->error) &&
			is_slower(laboratory->slowdown, ask(laboratory, "explain", files),
				  threshold);
	}
}

struct experiment *laboratory_confirm(struct laboratory *laboratory,
				      const struct snapshot *snapshot, const char *title,
				      const struct snapshot *slow, double threshold)
{
	struct bench *benches = laboratory->benches;
	struct experiment *experiment = find_or_add(laboratory, snapshot, title);
	struct experiment reference = {.title = "the slow version, for comparison"};

	reference.snapshot = slow ? *slow : reference.snapshot;
	if (set_up(laboratory, &benches[0], experiment) &&
	    (!slow || set_up(laboratory, &benches[1], &reference)))
		run_afresh(laboratory,
			   (const struct contender *const[]){&benches[0].contender,
							     slow ? &benches[1].contender
								  : &laboratory->trials->sides[1]},
			   experiment, threshold);
	benches[1].held = NULL;
	tell(laboratory, experiment);
	return experiment;
}

bool laboratory_blames_layout(struct laboratory *laboratory, const struct experiment *confirmed)
{
	struct project *project = memory_get(sizeof(*project));
	struct laboratory aligned = *laboratory;
	struct experiment *gain = memory_get(sizeof(*gain));
	struct experiment reference = {.title = "the new side with aligned functions",
				       .snapshot = laboratory->project->ends[1]};
	double threshold = confirmed->reading.recovered / 2;

	*project = *laboratory->project;
	project->aligns_functions = true;
	aligned.project = project;
	aligned.benches[0] = (struct bench){.role = "al0"};
	aligned.benches[1] = (struct bench){.role = "al1"};
	*gain = (struct experiment){
		.title = text_format("%s, with aligned functions", confirmed->title),
		.snapshot = confirmed->snapshot};
	if (set_up(&aligned, &aligned.benches[0], gain) &&
	    set_up(&aligned, &aligned.benches[1], &reference))
		run_afresh(&aligned,
			   (const struct contender *const[]){&aligned.benches[0].contender,
							     &aligned.benches[1].contender},
			   gain, threshold);
	laboratory->builds = aligned.builds;
	laboratory->recordings = aligned.recordings;
	*APPEND(laboratory->experiments, laboratory->experiment_count) = gain;
	tell(laboratory, gain);
	return gain->reading.is_usable && gain->reading.recovered + gain->reading.error < threshold;
}

const char *experiment_outcome_text(const struct experiment *experiment)
{
	static const char *const failures[][2] = {
		{"build-failed", "it does not build"},
		{"run-failed", "the command fails or does not end"},
		{"other-output", "it prints output that neither side prints"},
		{"less-work", "it skips work that both sides do"},
		{"not-built", "the limit of --max-builds was reached"},
		{"interrupted", "it was interrupted"},
	};
	struct reading reading = experiment->reading;

	for (size_t i = 0; i < COUNT_OF(failures); i++)
		if (same_text(experiment->failure, failures[i][0]))
			return failures[i][1];
	if (!reading.is_usable)
		return "it could not be measured";
	if (reading.recovered < 2 * reading.error)
		return reading.error > ERROR_THAT_HIDES_A_GAIN ? "no gain can be told from noise"
							       : "no gain shows";
	return text_format(
		"%s of the %s goes%s",
		reading.recovered < 1 ? text_format("%.0f%%", 100 * reading.recovered) : "all",
		same_text(experiment->slowdown->measure, "memory") ? "added memory" : "slowdown",
		experiment->is_confirmed ? ", also in fresh runs" : "");
}
