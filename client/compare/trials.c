#include "client/compare/trials.h"

#include "client/compare/tree/own_code.h"
#include "client/compare/workload/standard_input.h"
#include "client/render/output.h"
#include "client/render/progress.h"
#include "client/rpc/rpc.h"

/* Even, so that each side has gone first equally often. */
#define FIRST_LOOK 4

/* Looks come at doubling numbers of runs. One that would come just before the last is left out. */
static unsigned next_look(unsigned runs, unsigned most)
{
	unsigned next = GREATER(2 * runs, FIRST_LOOK);

	return next + next / 2 > most ? most : next;
}

static unsigned count_looks(unsigned most)
{
	unsigned looks = 0;

	for (unsigned runs = 0; runs < most; runs = next_look(runs, most))
		looks++;
	return looks;
}

void trials_warm_up(struct trials *trials, struct contender *side)
{
	progress_show(0, text_format("warming up %s", side->name));
	struct recorded run = workload_run_side(&trials->workload, side, NULL);
	double parts = suite_parts(&trials->workload.suite);

	perf_plan_fit(&trials->workload.plan, run.seconds / parts, run.switches / parts);
	perf_plan_fit_faults(&trials->workload.plan, run.seconds, run.page_faults);
	progress_clear();
}

static const char *path_of_run(const struct trials *trials, size_t side, unsigned run)
{
	return text_format("%s/%s-%u.data", trials->folder, trials->sides[side].name, run);
}

static const char *record_run(struct trials *trials, size_t side, unsigned run)
{
	const char *path = path_of_run(trials, side, run);

	workload_run_side(&trials->workload, &trials->sides[side], path);
	return path;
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

/* Under a gate, it is the gate's answer that must be sure. */
static bool is_settled(struct trials *trials, const cJSON *params)
{
	const cJSON *reply = rpc_exchange("explain", params);
	const cJSON *result =
		json_has(reply, "result") ? json_get(reply, "result") : rpc_result(reply);
	const cJSON *gate = json_get(result, "gate");

	if (json_has(result, "benchmarks"))
		return !suite_want_unsettled(&trials->workload.suite, result);
	/* It is missing too where more runs would not help. */
	return !json_has(gate ? gate : json_get(result, "verdict"), "runs_needed");
}

unsigned trials_run(struct trials *trials, struct invocation *invocation)
{
	unsigned most = trials->most_runs, look = next_look(0, most), runs = 0;
	cJSON *sides[COUNT_OF(trials->sides)];

	for (size_t i = 0; i < COUNT_OF(sides); i++) {
		sides[i] = cJSON_Duplicate(invocation->side_params[i], true);
		json_append(invocation->params, "sides", sides[i]);
	}
	json_set_number(invocation->params, "looks", count_looks(most));
	suite_want_only(&trials->workload.suite, json_text(invocation->params, "benchmark", NULL));
	while (++runs <= most) {
		/* The order old, new, new, old cancels a steady drift of the machine's speed. */
		for (unsigned turn = 0; turn < 2; turn++) {
			unsigned i = runs % 2 ? turn : 1 - turn;

			progress_show((2.0 * (runs - 1) + turn) / (2.0 * look),
				      text_format("%s, run %u of %u%s", trials->sides[i].name, runs,
						  look, look < most ? " or more" : ""));
			json_append(sides[i], "files",
				    cJSON_CreateString(record_run(trials, i, runs)));
		}
		if (runs == 1)
			check_first_runs(trials);
		if (runs < look)
			continue;
		progress_show(1, "judging");
		if (runs == most || is_settled(trials, invocation->params))
			break;
		look = next_look(runs, most);
	}
	progress_clear();
	standard_input_check_silence();
	return runs;
}
