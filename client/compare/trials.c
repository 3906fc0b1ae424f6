#include "client/compare/trials.h"

#include "client/record/recording.h"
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

static struct recorded checked(const struct contender *side, struct recorded run)
{
	if (run.problem)
		fail("%s", run.problem);
	if (run.status != 0)
		process_fail(&(struct finished){run.status, .errors = run.output},
			     text_format("the %s command, `%s`,", side->name, side->shown));
	return run;
}

static void warm_up(struct trials *trials, const struct contender *side)
{
	struct launch launch = {side->command.words, .folder = side->folder};

	progress_show(0, text_format("warming up %s", side->name));
	struct recorded run = checked(side, recording_warm_up(&launch));

	perf_plan_fit(&trials->plan, run.seconds, run.switches);
}

static const char *record_run(const struct trials *trials, const struct contender *side,
			      unsigned run)
{
	const char *path = text_format("%s/%s-%u.data", trials->folder, side->name, run);
	struct launch launch = {side->command.words, .folder = side->folder};

	checked(side, recording_make(&trials->plan, &launch, path));
	return path;
}

/* Asked with no source map, the daemon keeps the sources that it finds where they were built. */
static void keep_builds(cJSON *const sides[2])
{
	cJSON *params = cJSON_CreateObject();

	for (size_t i = 0; i < 2; i++)
		json_append(params, "files",
			    cJSON_Duplicate(json_item(sides[i], "files", 0), false));
	rpc_call("load", params);
}

/* Under a gate, it is the gate's answer that must be sure. */
static bool is_settled(const cJSON *params)
{
	const cJSON *reply = rpc_exchange("explain", params);
	const cJSON *result =
		json_has(reply, "result") ? json_get(reply, "result") : rpc_result(reply);
	const cJSON *gate = json_get(result, "gate");

	if (gate)
		return json_flag(gate, "tripped") || !json_flag(gate, "inconclusive");
	return !same_text(json_text(json_get(result, "verdict"), "outcome", ""), "inconclusive");
}

unsigned trials_run(struct trials *trials, struct invocation *invocation)
{
	unsigned most = trials->most_runs, look = next_look(0, most), runs = 0;
	cJSON *sides[COUNT_OF(trials->sides)];

	for (size_t i = 0; i < COUNT_OF(sides); i++) {
		sides[i] = cJSON_Duplicate(invocation->side_params[i], true);
		json_append(invocation->params, "sides", sides[i]);
		warm_up(trials, &trials->sides[i]);
	}
	json_set_number(invocation->params, "looks", count_looks(most));
	while (++runs <= most) {
		/* The order old, new, new, old cancels a steady drift of the machine's speed. */
		for (unsigned turn = 0; turn < 2; turn++) {
			unsigned i = runs % 2 ? turn : 1 - turn;

			progress_show((2.0 * (runs - 1) + turn) / (2.0 * look),
				      text_format("%s, run %u of %u%s", trials->sides[i].name, runs,
						  look, look < most ? " or more" : ""));
			json_append(
				sides[i], "files",
				cJSON_CreateString(record_run(trials, &trials->sides[i], runs)));
		}
		if (runs < look)
			continue;
		progress_show(1, "judging");
		if (look == next_look(0, most))
			keep_builds(sides);
		if (runs == most || is_settled(invocation->params))
			break;
		look = next_look(runs, most);
	}
	progress_clear();
	return runs;
}
