#include "client/compare/experiment/proof.h"

#include "client/commands/explain/explain.h"
#include "client/compare/experiment/findings.h"
#include "client/compare/supervisor.h"
#include "client/io/progress.h"
#include "client/rpc/rpc.h"
#include "proto/notes.h"

#define LIKELY_CAUSES_SHOWN 3

struct slowdowns {
	struct slowdown *list;
	size_t count;
};

static void show_likely_causes(const cJSON *causes)
{
	for (int i = 0; i < LESSER(cJSON_GetArraySize(causes), LIKELY_CAUSES_SHOWN); i++) {
		const cJSON *cause = cJSON_GetArrayItem(causes, i);

		if (json_number(cause, "change") > 0 && cause_place_text(cause))
			notice("a likely cause: %s", cause_place_text(cause));
	}
}

/* `answer` has a verdict and causes. */
static void add_if_slower(struct slowdowns *slowdowns, const cJSON *params, const cJSON *answer,
			  const char *benchmark)
{
	const cJSON *verdict = json_get(answer, "verdict");

	if (!same_text(json_text(verdict, "outcome", ""), "slower"))
		return;
	notice("%s%s%s", benchmark ? benchmark : "", benchmark ? ": " : "",
	       json_text(verdict, "summary", ""));
	show_likely_causes(json_get(answer, "causes"));
	*APPEND(slowdowns->list, slowdowns->count) =
		(struct slowdown){params,
				  benchmark,
				  json_text(verdict, "measure", ""),
				  json_number(verdict, "old"),
				  json_number(verdict, "new"),
				  json_get(answer, "causes")};
}

static struct slowdowns find_slowdowns(const cJSON *params)
{
	cJSON *all = cJSON_Duplicate(params, true);
	struct slowdowns slowdowns = {0};

	json_remove(all, "limit");
	const cJSON *result = json_get(rpc_exchange("explain", all), "result"), *benchmark;
	const cJSON *benchmarks = json_get(result, "benchmarks"),
		    *memory = json_get(result, "memory");

	cJSON_ArrayForEach (benchmark, benchmarks)
		add_if_slower(&slowdowns, params, benchmark, json_text(benchmark, "name", NULL));
	if (!cJSON_GetArraySize(benchmarks))
		add_if_slower(&slowdowns, params, result, json_text(params, "benchmark", NULL));
	if (json_flag(memory, "significant") && json_number(memory, "change") > 0) {
		show_likely_causes(json_get(memory, "causes"));
		*APPEND(slowdowns.list, slowdowns.count) =
			(struct slowdown){params,
					  NULL,
					  "memory",
					  json_number(memory, "old"),
					  json_number(memory, "new"),
					  json_get(memory, "causes")};
	}
	return slowdowns;
}

struct work_in_hand {
	struct laboratory *laboratory;
	struct inquiry inquiry;
};

static void hold_inquiry(void *context)
{
	struct work_in_hand *work = context;

	inquiry_hold(work->laboratory, &work->inquiry);
}

static void note_proof(const cJSON *params, const cJSON *proof)
{
	const cJSON *files = json_get(json_item(params, "sides", 1), "files"), *file;
	const char *text = cJSON_PrintUnformatted(proof);

	cJSON_ArrayForEach (file, files) {
		const char *problem = recording_add_note(file->valuestring, NOTE_PROOF, text);

		if (problem)
			fail("%s", problem);
	}
}

void proof_seek(struct project *project, struct trials *trials, const cJSON *params,
		unsigned most_builds)
{
	struct laboratory laboratory = {project, trials, .most_builds = most_builds,
					.benches = {{.role = "try"}, {.role = "ref"}}};
	struct slowdowns slowdowns =
		project->changed.count ? find_slowdowns(params) : (struct slowdowns){0};
	cJSON *proof = cJSON_CreateObject();
	double start = seconds_now();
	unsigned patches = 0;

	if (!slowdowns.count)
		return;
	notice("testing the causes in at most %u builds; Ctrl-C shows what is known by then",
	       most_builds);
	supervised_outlast_interrupt();
	for (size_t i = 0; i < slowdowns.count; i++) {
		struct work_in_hand work = {.laboratory = &laboratory};

		laboratory.slowdown = &slowdowns.list[i];
		suite_want_only(&trials->workload.suite, laboratory.slowdown->benchmark);
		/* Whatever goes wrong here, the verdict and the likely causes are still good. */
		const char *failure = fail_catch(hold_inquiry, &work);

		progress_clear();
		if (failure && !supervised_was_interrupted())
			notice("warning: the experiments ended early: %s", failure);
		json_append(proof, "slowdowns",
			    findings_of_inquiry(&laboratory, &work.inquiry, &patches));
	}
	json_set(proof, "experiments", findings_of_experiments(&laboratory));
	json_set_number(proof, "builds", laboratory.builds);
	json_set_number(proof, "seconds", seconds_now() - start);
	note_proof(params, proof);
}
