#include "client/compare/revisions.h"

#include <unistd.h>

#include "client/base/folders.h"
#include "client/compare/tree/debug_info.h"
#include "client/compare/tree/own_code.h"
#include "client/io/output.h"
#include "client/render/figures.h"

static bool has_folder(const struct snapshot *snapshot, const char *folder)
{
	for (size_t i = 0; i < snapshot->count; i++)
		if (path_below(snapshot->files[i].path, folder))
			return true;
	return !*folder;
}

static void build_side(struct side_tree *tree, const struct snapshot *snapshot, const char *name)
{
	const struct project *project = tree->project;
	const char *what = text_format("the %s side (%.12s)", name,
				       snapshot->commit ? snapshot->commit : "working tree");

	if (!has_folder(snapshot, project->repository.prefix))
		fail("%s has no folder %s; run this from the top of the repository", what,
		     project->repository.prefix);
	notice("%s %s%s", project->build ? "building" : "checking out", what,
	       project->build && !project->builds_as_is && snapshot == project->ends
		       ? ", with debug information; --build-as-is turns that off"
		       : "");
	struct open_watch *of_user = own_code_watch_user(project);
	struct built built = side_tree_build(tree, snapshot, true);

	if (built.finished.status != 0)
		process_fail(&built.finished, text_format("the build of %s", what));
	own_code_check_build(tree, name, of_user);
}

static void check_program(const struct contender *side)
{
	const struct project *project = side->tree->project;

	if (launch_program(&side->launch))
		return;
	if (project->build)
		fail("the build of the %s side made no program %s", side->name, *project->command);
	fail("the %s side has no program %s; give the command that makes it with --build",
	     side->name, *project->command);
}

/* An editor can open one of the user's files during one run by chance, but hardly during three. */
#define RUNS_THAT_SHOW_A_HABIT 3

static void warm_up_in_tree(struct trials *trials, struct contender *side)
{
	struct side_tree *tree = side->tree;
	const struct project *project = tree->project;
	const char *opened = NULL;
	bool uses_tree = false;

	for (unsigned run = 0; run < RUNS_THAT_SHOW_A_HABIT && (!run || opened); run++) {
		struct open_watch *of_user = own_code_watch_user(project),
				  *own = open_watch_begin();
		int64_t start = file_clock_now();

		open_watch_add_tree(own, tree->root);
		trials_warm_up(trials, side);
		uses_tree |= side_tree_note_run(tree, own, start);
		open_watch_end(own);
		opened = own_code_first_opened(of_user);
	}
	if (opened)
		own_code_refuse(
			tree,
			"the %s command read %s/%s, which is your own copy and not that side's. "
			"Have the command, its scripts and its settings name the project by "
			"relative paths",
			side->name, project->repository.root, opened);
	if (!uses_tree && project->changed.count)
		own_code_refuse(
			tree,
			"the %s command, `%s`, opened no file of that side's tree, so both sides "
			"would run the same code. Build into the project's own folder, and "
			"name the program by its path there",
			side->name, side->shown);
}

static void tell_of_unread_changes(struct side_tree *const trees[2])
{
	const struct command_line *changed = &trees[0]->project->changed;

	for (size_t i = 0; i < changed->count; i++)
		if (side_tree_has_read(trees[0], changed->words[i]) ||
		    side_tree_has_read(trees[1], changed->words[i]))
			return;
	if (changed->count)
		notice("the sides differ in %s, such as %s, which neither the build nor the "
		       "command read",
		       figure_plural((double)changed->count, "file"), *changed->words);
	else
		notice("the two sides have the same files");
}

void revisions_prepare(struct project *project, const char *const commits[2], struct trials *trials)
{
	struct repository *repository = &project->repository;
	struct side_tree *trees[2];

	repository_make_scratch(repository, project->scratch);
	for (size_t i = 0; i < 2; i++)
		project->ends[i] = commits[i] ? snapshot_of_commit(repository, commits[i])
					      : snapshot_of_working_tree(repository);
	project->changed = snapshot_differences(&project->ends[0], &project->ends[1]);
	for (size_t i = 0; i < 2; i++) {
		struct contender *side = &trials->sides[i];

		trees[i] = side_tree_open(project, side->name);
		build_side(trees[i], &project->ends[i], side->name);
		*side = contender_in_tree(side->name, trees[i]);
		check_program(side);
		const char *advice =
			i ? NULL
			  : debug_info_advice(trees[i]->root, trees[i]->folder, side->launch.words);

		if (advice)
			notice("warning: %s", advice);
		warm_up_in_tree(trials, side);
	}
	own_code_check_installs(trees);
	tell_of_unread_changes(trees);
}
