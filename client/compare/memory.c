#include "client/compare/memory.h"

#include "client/io/output.h"
#include "client/io/progress.h"

void memory_record_faults(const struct trials *trials, cJSON *params)
{
	const cJSON *memory = json_get(trials->result, "memory");
	struct workload workload = trials->workload;
	cJSON *files = cJSON_CreateArray();

	if (!json_flag(memory, "significant"))
		return;
	/* The user's options for perf are about another event. */
	workload.plan.own_options = (struct command_line){0};
	perf_plan_add_event(&workload.plan, "page-faults");
	for (size_t i = 0; i < COUNT_OF(trials->sides); i++) {
		const struct contender *side = &trials->sides[i];
		const char *path = text_format("%s/faults-%s.data", trials->folder, side->name);

		/* At the other side's period, a side with few faults could have no sample at all.
		 */
		workload.plan.fault_period = side->fault_period;
		progress_show((double)i / 2, text_format("%s, page faults", side->name));
		struct run_result run = workload_run(&workload, side, path);

		progress_clear();
		if (!run.is_ok) {
			notice("warning: the change of peak memory is not explained, as the %s "
			       "side's "
			       "page faults could not be recorded: %s",
			       side->name,
			       run.recorded.problem
				       ? run.recorded.problem
				       : text_format("the command %s",
						     process_ending(run.recorded.status)));
			return;
		}
		cJSON_AddItemToArray(files, cJSON_CreateString(path));
	}
	json_set(params, "page_faults", files);
}
