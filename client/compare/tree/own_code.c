#include "client/compare/tree/own_code.h"

#include <glob.h>

#include "client/base/folders.h"
#include "client/compare/tree/checkout.h"
#include "client/compare/tree/file_kinds.h"
#include "client/io/output.h"
#include "client/rpc/rpc.h"

static const char *const side_names[] = {"old", "new"};

void own_code_refuse(const struct side_tree *tree, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *message = text_vformat(format, arguments);

	va_end(arguments);
	/* If its build were skipped the next time, the fault could go unseen. */
	side_tree_forget(tree);
	fail_with((struct failure){.kind = "not-own-code", .message = message});
}

/* Python opens only the compiled copy of a module, if there is one. */
static void watch_compiled_python(struct open_watch *watch, const char *path, const char *name)
{
	const char *file = base_name(path);
	glob_t found = {0};

	glob(text_format("%s/__pycache__/%.*s*.pyc", path_parent(path),
			 (int)(strlen(file) - strlen("py")), file),
	     0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		open_watch_add(watch, found.gl_pathv[i], name);
	globfree(&found);
}

struct open_watch *own_code_watch_user(const struct project *project)
{
	struct open_watch *watch = open_watch_begin();

	for (size_t i = 0; i < project->changed.count; i++) {
		const char *name = project->changed.words[i];
		const char *path = path_in(project->repository.root, name);

		open_watch_add(watch, path, name);
		if (ends_with(name, ".py"))
			watch_compiled_python(watch, path, name);
	}
	return watch;
}

/* An editor can open the user's files at any time, so this asks for more than that. */
void own_code_check_build(const struct side_tree *tree, const char *side, struct open_watch *watch)
{
	const struct project *project = tree->project;
	const char *opened = own_code_first_opened(watch);
	bool names_user_tree = false;

	for (size_t i = 0; i < tree->ledger.count && opened && !names_user_tree; i++) {
		const struct ledger_item *item = &tree->ledger.items[i];
		SCRATCH_ARENA();
		const char *text =
			item->file.id && item->time != NEVER
				? file_try_read(path_in(tree->root, item->file.path), NULL)
				: NULL;

		names_user_tree = text && strstr(text, project->repository.root);
	}
	for (size_t i = 0; opened && i < project->changed.count; i++)
		if (!names_user_tree && side_tree_has_read(tree, project->changed.words[i]))
			return;
	if (opened && !side_tree_has_read(tree, opened))
		own_code_refuse(
			tree,
			"%s/%s was opened during the build of the %s side, and that side's own "
			"copy was not, so both sides may be built from your tree. Have the "
			"build name its sources by relative paths",
			project->repository.root, opened, side);
}

const char *own_code_first_opened(struct open_watch *watch)
{
	const char *name = open_watch_next(watch);

	open_watch_end(watch);
	return name;
}

/* The time of the status will not do: perf changes it when it links a file into its cache. */
static int64_t time_changed(const char *path)
{
	struct stat status = {0};

	stat(path, &status);
	return nanoseconds_of(status.st_mtim);
}

static bool is_during_build(const struct side_tree *tree, int64_t time)
{
	return tree->build_end && tree->project->build && time >= tree->build_start &&
	       time <= tree->build_end;
}

void own_code_check_installs(struct side_tree *const trees[2])
{
	const struct command_line *folders = &trees[1]->redirect.package_folders;

	for (size_t i = 0; i < folders->count; i++)
		if (is_during_build(trees[1], time_changed(folders->words[i]))) {
			side_tree_forget(trees[0]);
			own_code_refuse(
				trees[1],
				"the build installs into %s, which both sides share. Give each "
				"side its own, as with --build 'python3 -m venv env && "
				"env/bin/pip install .' -- env/bin/python ...",
				folders->words[i]);
		}
}

static struct command_line sampled_binaries(const char *recording)
{
	cJSON *params = cJSON_CreateObject();
	struct command_line paths = {0};
	const cJSON *binary;

	json_append(params, "files", cJSON_CreateString(recording));
	const cJSON *reply = rpc_exchange("info", params);
	const cJSON *binaries =
		json_get(json_has(reply, "result") ? json_get(reply, "result") : rpc_result(reply),
			 "binaries");

	cJSON_ArrayForEach (binary, binaries)
		if (json_number(binary, "samples") > 0 && *json_text(binary, "path", "") == '/')
			command_line_add(&paths, json_text(binary, "path", ""));
	return paths;
}

static bool lists(const struct command_line *paths, const char *path)
{
	for (size_t i = 0; i < paths->count; i++)
		if (same_text(paths->words[i], path))
			return true;
	return false;
}

/* A changed file that the side never read, and whose name is in the binary; or NULL. */
static const char *unread_source_of(const struct side_tree *tree, const char *binary)
{
	const struct command_line *changed = &tree->project->changed;
	size_t length = 0;
	const char *bytes = file_try_read(binary, &length);

	for (size_t i = 0; bytes && i < changed->count; i++) {
		const char *name = base_name(changed->words[i]);

		if (!side_tree_has_read(tree, changed->words[i]) && strchr(name, '.') &&
		    memmem(bytes, length, name, strlen(name) + 1))
			return changed->words[i];
	}
	return NULL;
}

static bool has_read_any_change(const struct side_tree *tree)
{
	for (size_t i = 0; i < tree->project->changed.count; i++)
		if (side_tree_has_read(tree, tree->project->changed.words[i]))
			return true;
	return false;
}

static bool runs_a_product(const struct side_tree *tree, const struct command_line *sampled)
{
	for (size_t i = 0; i < sampled->count; i++) {
		const char *name = path_below(sampled->words[i], tree->root);

		if (name && !snapshot_find(&tree->snapshot, name))
			return true;
	}
	return false;
}

/* A library that is committed as it came from its maker is fine beside code that was built. */
static void check_committed(const struct side_tree *tree, const char *name,
			    const struct command_line *sampled)
{
	const struct project *project = tree->project;
	const struct ledger_item *item = ledger_find(&tree->ledger, name);
	const char *path = path_in(tree->root, name);

	if (!item || !item->file.id || !project->changed.count || lists(&project->changed, name) ||
	    item->modified > TIME_OF_COMPILED_FILES)
		return;
	const char *source = unread_source_of(tree, path);

	if (source || (!has_read_any_change(tree) && !runs_a_product(tree, sampled)))
		own_code_refuse(tree,
				"both sides ran %s as it is committed, though %s has changed. Give "
				"a --build command that rebuilds it",
				name, source ? source : *project->changed.words);
}

/* A program or library that the build made, has this name, and did not run; or NULL. */
static const char *idle_namesake(const struct side_tree *tree, const char *path,
				 const struct command_line *sampled)
{
	const char *found = NULL;

	for (size_t i = 0; i < tree->ledger.count; i++) {
		const struct snapshot_file *file = &tree->ledger.items[i].file;

		if (file->id || !same_text(base_name(file->path), base_name(path)))
			continue;
		const char *own = path_resolved(path_in(tree->root, file->path));

		if (own && lists(sampled, own))
			return NULL;
		if (own && path_below(own, tree->root) && file_is_compiled(own) &&
		    !folder_is_of_interpreter(path_parent(path_parent(own))))
			found = file->path;
	}
	return found;
}

static void check_shared(struct side_tree *const trees[2], const char *path,
			 const struct command_line *sampled)
{
	int64_t changed = time_changed(path);
	const char *namesake = idle_namesake(trees[1], path, sampled);

	if (is_during_build(trees[0], changed) ||
	    (trees[1]->build_end && changed >= trees[1]->build_start)) {
		side_tree_forget(trees[0]);
		own_code_refuse(
			trees[1],
			"both sides ran the same file %s, which each build overwrites. Build into "
			"the project's own folder, and run the program from there",
			path);
	}
	/* A project of many programs, such as cat and sort, can use installed ones beside its own.
	 */
	if (namesake && (strstr(base_name(path), ".so") || !runs_a_product(trees[1], sampled)))
		own_code_refuse(trees[1],
				"both sides ran %s, and not the %s that each has built. Name the "
				"program by its path in the project, or a library's folder in "
				"LD_LIBRARY_PATH",
				path, namesake);
}

void own_code_check_binaries(struct side_tree *const trees[2], const char *const recordings[2])
{
	const struct project *project = trees[0]->project;
	const char *root = project->repository.root;
	struct command_line sampled[] = {sampled_binaries(recordings[0]),
					 sampled_binaries(recordings[1])};

	for (size_t side = 0; side < 2; side++)
		for (size_t i = 0; i < sampled[side].count; i++) {
			const char *path = sampled[side].words[i];
			const char *own = path_below(path, trees[side]->root);
			bool is_of_other = path_below(path, trees[!side]->root);

			if (own)
				check_committed(trees[side], own, &sampled[side]);
			else if (is_of_other ||
				 (path_below(path, root) && !redirect_spares(root, path) &&
				  !path_below(path, project->workspace.folder)))
				own_code_refuse(trees[side],
						"the %s side ran %s, which is in %s. Name it by a "
						"relative path in the command and its scripts, and "
						"make sure that --build builds it",
						side_names[side], path,
						is_of_other ? "the other side's tree"
							    : "your own tree");
			else if (side && lists(&sampled[0], path))
				check_shared(trees, path, &sampled[side]);
		}
}
