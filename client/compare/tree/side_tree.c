#include "client/compare/tree/side_tree.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "client/base/folders.h"
#include "client/compare/tree/checkout.h"
#include "client/compare/tree/debug_info.h"
#include "client/compare/tree/file_kinds.h"
#include "client/compare/tree/inputs.h"
#include "client/compare/tree/network_watch.h"
#include "client/compare/tree/outside.h"
#include "client/compare/tree/tool_wrapper.h"
#include "client/io/output.h"
#include "client/io/progress.h"
#include "client/record/environment.h"
#include "proto/notes.h"

static const char *ledger_path(const struct side_tree *tree)
{
	return path_in(path_parent(tree->root), ".ledger");
}

/* These differ from one terminal or command to the next, and no build depends on them. */
static bool is_passing(const char *variable)
{
	static const char *const starts[] = {
		"_=",	"OLDPWD=",  "SHLVL=",	 "COLUMNS=",	 "LINES=",	     "TERM",
		"TMUX", "DISPLAY=", "WINDOWID=", "XDG_SESSION_", "XDG_RUNTIME_DIR=", "DBUS_",
		"SSH_", "GPG_TTY=", "VSCODE_",	 "PERFQ_"};

	return STARTS_WITH_ANY(variable, starts);
}

/* The build's command, and the variables that it can depend on. */
static struct command_line setting_of(const struct side_tree *tree)
{
	struct command_line texts = {0};

	if (tree->project->build)
		command_line_add(&texts, redirect_text(&tree->redirect, tree->project->build));
	for (const char *const *variable = tree->environment; *variable; variable++)
		if (!is_passing(*variable))
			command_line_add(&texts, *variable);
	return texts;
}

/* Their order does not count. */
static const char *hash_of_texts(const struct command_line *texts)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < texts->count; i++)
		sum += XXH3_64bits(texts->words[i], strlen(texts->words[i]));
	return text_format("%016" PRIx64, sum);
}

struct side_tree *side_tree_open(const struct project *project, const char *role)
{
	const struct repository *repository = &project->repository;
	const char *place = path_in(repository->root, repository->prefix);
	struct side_tree *tree = memory_get(sizeof(*tree));
	struct command_line identity = {0};

	command_line_add(&identity, place, project->build);
	const char *entry =
		workspace_take_tree(&project->workspace,
				    text_format("%.10s-%s", hash_of_texts(&identity), role), place);

	tree->project = project;
	/* The user's own name for it could have a space, which many builds cannot bear. */
	tree->root = path_in(entry, "tree");
	tree->folder = path_in(tree->root, repository->prefix);
	tree->redirect =
		redirect_make(repository, project->workspace.folder, tree->root, *project->command);
	tree->environment =
		environment_with(tree->redirect.environment, COMPARISON_VARIABLE, project->scratch);
	if (!project->builds_as_is)
		tree->environment =
			debug_info_environment(tree->environment, path_in(entry, "tools"));
	if (project->aligns_functions)
		tree->environment = environment_with(tree->environment, ALIGN_VARIABLE, "1");
	struct command_line setting = setting_of(tree);

	tree->ledger = ledger_load(ledger_path(tree), tree->root, hash_of_texts(&setting));
	if (outside_changed(&tree->ledger))
		tree->ledger.count = 0;
	return tree;
}

static void note_use_of_network(struct side_tree *tree, struct network_watch *watch)
{
	if (tree->ledger.has_used_network || !network_watch_sees_use(watch))
		return;
	tree->ledger.has_used_network = true;
	progress_clear();
	notice("the build of %s uses the network, so it is not kept for the next comparison",
	       tree->snapshot.commit ? text_copy(tree->snapshot.commit, 12) : "the working tree");
}

static struct finished run_build(struct side_tree *tree)
{
	struct open_watch *watch = open_watch_begin();
	struct network_watch network = network_watch_begin();
	const char *command = redirect_text(&tree->redirect, tree->project->build);

	open_watch_add_tree(watch, tree->root);
	int64_t since = file_clock_now();
	struct running running = process_begin(
		&(struct launch){COMMAND_LINE("/bin/sh", "-c", command), .folder = tree->folder,
				 .environment = tree->environment},
		OUTPUT_WITH_ERRORS);

	for (bool has_ended = false; !has_ended;) {
		has_ended = process_poll(&running);
		int64_t now = file_clock_now();

		ledger_note_reads(&tree->ledger, watch, since);
		note_use_of_network(tree, &network);
		since = now;
	}
	open_watch_end(watch);
	return process_finish(&running);
}

static void note_outside(struct side_tree *tree)
{
	struct command_line texts = setting_of(tree), homes = {0};

	command_line_add(&homes, tree->project->workspace.folder, tree->project->repository.root);
	command_line_add(&homes, getenv("HOME"));
	command_line_add(&homes, getenv("TMPDIR"));
	outside_collect(&tree->ledger, &texts, &homes, tree->build_start);
}

/* `stale` gets the files that were written. */
static struct built build_once(struct side_tree *tree, struct command_line *stale)
{
	const struct project *project = tree->project;
	struct built built = {.finished.errors = ""};

	/* Without its ledger, a tree that is interrupted half way is never trusted. */
	side_tree_forget(tree);
	built.start = ledger_prepare(&tree->ledger, &tree->snapshot, stale);
	struct command_line copied = checkout_write(&project->repository, &tree->snapshot,
						    &project->ends[0], stale, tree->root);

	tree->build_start = tree->build_end = 0;
	if (built.start != TREE_BUILT) {
		ledger_begin_build(&tree->ledger, &tree->snapshot);
		tree->build_start = file_clock_now();
		if (project->build)
			built.finished = run_build(tree);
		ledger_end_build(&tree->ledger, built.finished.status != 0);
		tree->build_end = tree->ledger.built_at;
		if (copied.count)
			command_line_extend(&tree->ledger.outside, copied.words);
		note_outside(tree);
	}
	/* A build that was cut short can leave a file half written. */
	if (built.finished.status == 0)
		ledger_save(&tree->ledger, ledger_path(tree));
	return built;
}

struct built side_tree_build(struct side_tree *tree, const struct snapshot *snapshot,
			     bool is_expected_to_build)
{
	struct command_line stale;
	bool has_met_edits = false;

	tree->snapshot = *snapshot;
	struct built built = build_once(tree, &stale);

	if (built.finished.status == 0 || built.start == TREE_EMPTY)
		return built;
	/* Some builds cannot run twice in one tree, as when they begin with `mkdir build`. */
	for (size_t i = 0; i < stale.count; i++)
		has_met_edits |= side_tree_has_read(tree, stale.words[i]);
	if (!is_expected_to_build && (has_met_edits || WIFSIGNALED(built.finished.status)))
		return built;
	tree->ledger.count = 0;
	return build_once(tree, &stale);
}

struct launch side_tree_launch(const struct side_tree *tree, const char *const *words)
{
	const struct repository *repository = &tree->project->repository;
	const char *of_user = path_in(path_in(repository->root, repository->prefix), *words);
	struct command_line command = {0};

	/* As in .venv/bin/python, unless the build has made one. */
	if (**words != '/' && strchr(*words, '/') && !path_exists(path_in(tree->folder, *words)) &&
	    redirect_spares(repository->root, of_user)) {
		command_line_add(&command, of_user);
		words++;
	}
	for (; *words; words++)
		command_line_add(&command, redirect_text(&tree->redirect, *words));
	inputs_copy(repository, tree->root, command.words, tree->environment);
	return (struct launch){command.words, .folder = tree->folder,
			       .environment = tree->environment};
}

static bool holds_source(const struct ledger *ledger, const struct ledger_item *folder)
{
	for (const struct ledger_item *item = folder + 1;
	     item < ledger->items + ledger->count &&
	     starts_with(item->file.path, folder->file.path);
	     item++)
		if (item->file.id && path_below(item->file.path, folder->file.path))
			return true;
	return false;
}

/* The files and whole folders that the build has made, without those that cannot be a source. */
static const char *generated_files(const struct ledger *ledger)
{
	struct builder list = {0};
	const char *folder = NULL;

	for (const struct ledger_item *item = ledger->items; item < ledger->items + ledger->count;
	     item++) {
		const char *name = item->file.path;

		if (item->file.id || (folder && path_below(name, folder)) || strchr(name, '\n') ||
		    (S_ISDIR(item->file.mode) ? holds_source(ledger, item)
					      : file_is_compiled(path_in(ledger->root, name))))
			continue;
		if (S_ISDIR(item->file.mode))
			folder = name;
		builder_join(&list, "\n", name);
	}
	return builder_text(&list);
}

cJSON *side_tree_notes(const struct side_tree *tree)
{
	cJSON *notes = cJSON_CreateObject();

	json_set_text(notes, NOTE_COMPARISON, base_name(tree->project->scratch));
	json_set_text(notes, NOTE_TREE, tree->root);
	json_set_text(notes, NOTE_REPOSITORY, tree->project->repository.root);
	json_set_text(notes, NOTE_GENERATED, generated_files(&tree->ledger));
	if (tree->snapshot.commit)
		json_set_text(notes, NOTE_COMMIT, tree->snapshot.commit);
	return notes;
}

bool side_tree_has_read(const struct side_tree *tree, const char *name)
{
	const struct ledger_item *item = ledger_find(&tree->ledger, name);

	return item && item->file.id && (item->time != NEVER || !S_ISREG(item->file.mode));
}

bool side_tree_note_run(struct side_tree *tree, struct open_watch *watch, int64_t start)
{
	size_t count = ledger_note_reads(&tree->ledger, watch, start);

	ledger_save(&tree->ledger, ledger_path(tree));
	return count > 0;
}

void side_tree_forget(const struct side_tree *tree)
{
	unlink(ledger_path(tree));
}
