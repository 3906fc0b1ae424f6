#include "client/compare/memory.h"

#include <unistd.h>

#include "client/render/output.h"
#include "client/render/progress.h"

/* Each sample copies a stack, so a large program has only one fault in so many sampled. */
#define ENOUGH_SAMPLES 4000
/* Of a program that frees memory and takes it again, far more faults come than its peak suggests.
 */
#define LEAST_PERIOD 3

/* The user's options for perf are left out, as they are about another event. */
static struct perf_plan plan_for_faults(const struct perf_plan *usual, double peak)
{
	struct perf_plan plan = *usual;
	double period =
		GREATER(peak / (double)sysconf(_SC_PAGESIZE) / ENOUGH_SAMPLES, LEAST_PERIOD);

	plan.own_options = (struct command_line){0};
	plan.abilities &= ~(unsigned)(PERF_SWITCHES | PERF_SWITCH_STACKS);
	command_line_add(&plan.own_options, "-e",
			 perf_plan_sees_kernel(usual) ? "page-faults" : "page-faults:u", "-c",
			 text_format("%.0f", period));
	return plan;
}

void memory_record_faults(const struct trials *trials, cJSON *params)
{
	const cJSON *memory = json_get(trials->result, "memory");
	struct workload workload = trials->workload;
	cJSON *files = cJSON_CreateArray();

	if (!json_flag(memory, "significant"))
		return;
	workload.plan = plan_for_faults(
		&workload.plan, GREATER(json_number(memory, "old"), json_number(memory, "new")));
	for (size_t i = 0; i < COUNT_OF(trials->sides); i++) {
		const struct contender *side = &trials->sides[i];
		const char *path = text_format("%s/faults-%s.data", trials->folder, side->name);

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
