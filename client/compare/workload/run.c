#include "client/compare/workload/run.h"

#include <sys/wait.h>

#include "client/io/output.h"
#include "client/io/progress.h"

struct contender contender_in_tree(const char *name, struct side_tree *tree)
{
	return (struct contender){name, command_line_shown(tree->project->command),
				  side_tree_launch(tree, tree->project->command), tree,
				  .notes = side_tree_notes(tree)};
}

static bool is_good_status(const struct workload *workload, int status)
{
	const cJSON *good;

	cJSON_ArrayForEach (good, workload->ok_statuses)
		if (WIFEXITED(status) && WEXITSTATUS(status) == good->valueint)
			return true;
	return status == 0;
}

static const char *add_notes(const struct contender *contender, const char *path)
{
	const cJSON *note;
	const char *problem = NULL;

	cJSON_ArrayForEach (note, contender->notes)
		if (!problem)
			problem = recording_add_note(path, note->string, note->valuestring);
	return problem;
}

struct run_result workload_run(struct workload *workload, const struct contender *contender,
			       const char *path)
{
	struct output_print *print = memory_get(sizeof(*print));
	struct launch launch = contender->launch;

	print->ignored = contender->tree ? contender->tree->root : NULL;
	launch.input = workload->input;
	launch.reader = (struct output_reader){output_print_read, .context = print};
	struct recorded recorded =
		suite_run(&workload->suite, path ? &workload->plan : NULL, &launch, path);

	output_print_end(print);
	if (path && !recorded.problem)
		recorded.problem = add_notes(contender, path);
	return (struct run_result){
		recorded, !recorded.problem && is_good_status(workload, recorded.status), print};
}

struct recorded workload_run_side(struct workload *workload, struct contender *side,
				  const char *path)
{
	double start = seconds_now();
	struct run_result run = workload_run(workload, side, path);
	int status = run.recorded.status;

	if (run.recorded.problem)
		fail_with((struct failure){
			"command-failed",
			text_format("on the %s side, %s", side->name, run.recorded.problem),
			run.recorded.output});
	if (!run.is_ok)
		fail_with((struct failure){
			"command-failed",
			text_format(
				"the %s command, `%s`, %s%s", side->name, side->shown,
				process_ending(status),
				WIFEXITED(status) && WEXITSTATUS(status) < STATUS_CANNOT_START - 1
					? text_format("; if that is normal, give --ok-status %d",
						      WEXITSTATUS(status))
					: ""),
			run.recorded.output});
	side->longest_run = GREATER(side->longest_run, seconds_now() - start);
	if (!side->habit)
		side->habit = memory_get(sizeof(*side->habit));
	/* A warm-up can print more, as when the command compiles first. */
	if (path)
		output_habit_add(side->habit, run.print);
	return run.recorded;
}
