#include "client/compare/trials.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "client/compare/tree/own_code.h"
#include "client/compare/workload/standard_input.h"
#include "client/io/files.h"
#include "client/io/output.h"
#include "client/io/progress.h"
#include "client/rpc/rpc.h"
#include "proto/notes.h"

void trials_warm_up(struct trials *trials, struct contender *side)
{
	progress_show(0, text_format("warming up %s", side->name));
	struct recorded run = workload_run_side(&trials->workload, side, NULL);
	double parts = suite_parts(&trials->workload.suite);

	perf_plan_fit(&trials->workload.plan, run.seconds / parts, run.switches / parts);
	side->fault_period =
		perf_plan_fit_faults(&trials->workload.plan, run.seconds, run.page_faults);
	progress_clear();
}

static const char *path_of_run(const struct trials *trials, size_t side, unsigned run)
{
	return text_format("%s/%s-%u.data", trials->folder, trials->sides[side].name, run);
}

/* The order old, new, new, old cancels a steady drift of the machine's speed. */
static void record_pair(struct trials *trials, unsigned run, unsigned look)
{
	for (unsigned turn = 0; turn < 2; turn++) {
		unsigned side = run % 2 ? turn : 1 - turn;
		const char *path = path_of_run(trials, side, run);

		progress_show((2.0 * (run - 1) + turn) / (2.0 * look),
			      text_format("%s, run %u of %u%s", trials->sides[side].name, run, look,
					  look < trials->rule.most_runs ? " or more" : ""));
		workload_run_side(&trials->workload, &trials->sides[side], path);

		const char *problem = recording_add_note(
			path, NOTE_LOOKS, text_format("%u", stopping_count_looks(trials->rule)));

		if (problem)
			fail("%s", problem);
	}
}

/* A mistake here must show after the first run, and not after minutes of recording. */
static void check_first_runs(const struct trials *trials)
{
	standard_input_check_silence();
	for (size_t side = 0; side < 2; side++)
		recording_keep(path_of_run(trials, side, 1));
	if (trials->sides[0].tree)
		own_code_check_binaries(
			(struct side_tree *const[]){trials->sides[0].tree, trials->sides[1].tree},
			(const char *const[]){path_of_run(trials, 0, 1),
					      path_of_run(trials, 1, 1)});
}

static void judge(struct trials *trials, const cJSON *params)
{
	progress_show(1, "judging");
	const cJSON *reply = rpc_exchange("explain", params);

	trials->result = json_has(reply, "result") ? json_get(reply, "result") : rpc_result(reply);
}

/* The number of a run of the side that the result leaves out as odd, or 0. */
static unsigned odd_run_of(const struct trials *trials, size_t side, unsigned runs)
{
	while (runs && !json_lists(json_item(trials->result, "sides", side), "odd_runs",
				   path_of_run(trials, side, runs)))
		runs--;
	return runs;
}

/* Its partner is recorded again too, since runs are tested in the pairs that were made in turn. */
static void replace_odd_run(struct trials *trials, size_t side, unsigned run, unsigned runs)
{
	const char *path = path_of_run(trials, side, run);
	const char *aside = text_format("%s/odd-%s.data", trials->folder, trials->sides[side].name);

	if (rename(path, aside) != 0 || unlink(path_of_run(trials, 1 - side, run)) != 0)
		fail("cannot set %s aside: %s", path, strerror(errno));
	progress_clear();
	notice("run %u of the %s side was an outlier, and is recorded again; it is kept as %s", run,
	       trials->sides[side].name, path_shown(aside));
	record_pair(trials, run, runs);
}

/* Judges the runs so far, and returns whether to record more. */
static bool take_look(struct trials *trials, const cJSON *params, unsigned runs)
{
	bool was_new_side_odd = false;

	judge(trials, params);
	/* The runs of a suite hold several benchmarks, and are odd in only some. */
	if (json_count(trials->result, "benchmarks") > 1)
		return suite_want_unsettled(&trials->workload.suite, trials->result) &&
		       runs < trials->rule.most_runs;
	/* A second odd run of one side is no accident, and so stays. */
	for (size_t side = 0; side < COUNT_OF(trials->sides); side++) {
		unsigned odd = trials->has_replaced[side] ? 0 : odd_run_of(trials, side, runs);

		if (!odd)
			continue;
		replace_odd_run(trials, side, odd, runs);
		trials->has_replaced[side] = true;
		was_new_side_odd = side == 1;
		judge(trials, params);
	}
	/* Only further runs can show a slowdown that strikes now and then. */
	if (was_new_side_odd && runs < trials->rule.most_runs &&
	    !same_text(json_text(json_get(trials->result, "verdict"), "outcome", ""), "slower"))
		return true;
	return stopping_wants_more(trials->rule, runs, trials->result);
}

unsigned trials_run(struct trials *trials, struct invocation *invocation)
{
	unsigned look = stopping_next_look(trials->rule, 0), runs = 0;
	cJSON *sides[COUNT_OF(trials->sides)];

	for (size_t i = 0; i < COUNT_OF(sides); i++) {
		sides[i] = cJSON_Duplicate(invocation->side_params[i], true);
		json_append(invocation->params, "sides", sides[i]);
	}
	suite_want_only(&trials->workload.suite, json_text(invocation->params, "benchmark", NULL));
	while (runs < look) {
		record_pair(trials, ++runs, look);
		for (size_t i = 0; i < COUNT_OF(sides); i++)
			json_append(sides[i], "files",
				    cJSON_CreateString(path_of_run(trials, i, runs)));
		if (runs == 1)
			check_first_runs(trials);
		if (runs == look && take_look(trials, invocation->params, runs))
			look = stopping_next_look(trials->rule, runs);
	}
	progress_clear();
	standard_input_check_silence();
	return runs;
}
