#include "client/compare/tree/snapshot.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/base/folders.h"
#include "client/compare/tree/file_kinds.h"
#include "client/io/output.h"
#include "client/record/environment.h"

#define FILES_IN_ONE_COMMAND 200

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct snapshot_file *)a)->path,
		      ((const struct snapshot_file *)b)->path);
}

static void sort_files(struct snapshot *snapshot)
{
	if (snapshot->count)
		qsort(snapshot->files, snapshot->count, sizeof(*snapshot->files), by_path);
}

/* Reads "MODE ID ...\tNAME". */
static struct snapshot_file read_entry(const char *entry, const char *prefix)
{
	char *id;
	unsigned mode = (unsigned)strtoul(entry, &id, 8);

	return (struct snapshot_file){path_in(prefix, strchr(entry, '\t') + 1),
				      text_copy(id + 1, strcspn(id + 1, " \t")), mode};
}

static void add_commit(const struct repository *repository, struct snapshot *snapshot,
		       struct snapshot_part part);

static void add_submodule(const struct repository *repository, struct snapshot *snapshot,
			  struct snapshot_file link)
{
	const char *holder = repository_holder_of(repository, link.id);

	if (holder) {
		add_commit(repository, snapshot,
			   (struct snapshot_part){link.path, holder, link.id});
		return;
	}
	notice("the submodule %s is left empty, as your repository lacks its commit %.12s",
	       link.path, link.id);
	*APPEND(snapshot->files, snapshot->count) = link;
}

static void add_commit(const struct repository *repository, struct snapshot *snapshot,
		       struct snapshot_part part)
{
	struct finished listed =
		git_run(repository_for_reading(repository), GIT("ls-tree", "-rz", part.head));

	*APPEND(snapshot->parts, snapshot->part_count) = part;
	/* An entry is "MODE TYPE ID\tNAME". */
	EACH_ENTRY (entry, listed) {
		struct snapshot_file file = read_entry(entry, part.path);
		const char *id = strchr(strchr(entry, ' ') + 1, ' ') + 1;

		file.id = text_copy(id, strcspn(id, "\t"));
		if (file.mode == MODE_SUBMODULE)
			add_submodule(repository, snapshot, file);
		else
			*APPEND(snapshot->files, snapshot->count) = file;
	}
}

struct snapshot snapshot_of_commit(const struct repository *repository, const char *commit)
{
	struct snapshot snapshot = {.commit = commit};

	add_commit(repository, &snapshot,
		   (struct snapshot_part){"", repository->git_folders[0], commit});
	sort_files(&snapshot);
	return snapshot;
}

const char *snapshot_store_text(const struct repository *repository, const struct builder *text)
{
	return git_line(git_feed(repository_for_writing(repository),
				 GIT("hash-object", "-w", "--no-filters", "--stdin"), text));
}

/* Reads one repository of the working tree. */
struct tree_reader {
	const struct repository *repository;
	const char *prefix, *folder;
	struct snapshot read; /* the files that are taken from the disk; by name in `folder` */
};

static void take_from_disk(struct tree_reader *reader, const char *name)
{
	const char *path = path_in(reader->folder, name);
	struct snapshot_file file = {.path = name};
	struct stat status = {0};
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	if (length > 0) {
		struct builder text = {0};

		builder_add(&text, target, (size_t)length);
		file.mode = S_IFLNK;
		file.id = snapshot_store_text(reader->repository, &text);
	} else if (lstat(path, &status) == 0 && S_ISREG(status.st_mode)) {
		file.mode = S_IFREG | (status.st_mode & S_IXUSR ? 0755 : 0644);
	}
	*APPEND(reader->read.files, reader->read.count) = file;
}

/* git runs in the user's tree, for the sake of its filters, but writes to the scratch folder. */
static void store_files(struct tree_reader *reader)
{
	struct git_place place = {
		reader->folder, environment_with(NULL, "GIT_OBJECT_DIRECTORY",
						 path_in(reader->repository->scratch, "objects"))};

	for (size_t first = 0; first < reader->read.count; first += FILES_IN_ONE_COMMAND) {
		struct snapshot_file *start = reader->read.files + first,
				     *end = start + LESSER(FILES_IN_ONE_COMMAND,
							   reader->read.count - first);
		struct command_line command = {0};

		command_line_extend(&command,
				    GIT("-c", "core.safecrlf=false", "hash-object", "-w", "--"));
		for (const struct snapshot_file *file = start; file < end; file++)
			if (S_ISREG(file->mode))
				command_line_add(&command, file->path);
		char *ids = text_format("%s", git_run(place, command.words).output);

		for (struct snapshot_file *file = start; file < end; file++)
			if (S_ISREG(file->mode))
				file->id = strsep(&ids, "\n");
	}
}

/* What a build writes beside the sources when it runs in their folder. */
static bool is_of_build_in_source(const char *name)
{
	static const char *const names[] = {"CMakeCache.txt",
					    "cmake_install.cmake",
					    "CTestTestfile.cmake",
					    "Makefile",
					    "build.ninja",
					    "rules.ninja",
					    ".ninja_deps",
					    ".ninja_log",
					    "config.status",
					    "config.log",
					    "config.h",
					    "libtool"};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (same_text(base_name(name), names[i]))
			return true;
	return strstr(name, "CMakeFiles/") || strstr(name, ".deps/") || strstr(name, ".libs/");
}

/* Copied, such a file would pass for up to date, or send the build back to the user's folders. */
static bool stays_behind(const struct tree_reader *reader, const char *name)
{
	const char *path = path_in(reader->folder, name), *target = path_resolved(path);
	struct stat status;

	for (const char *slash = name; (slash = strchr(slash + 1, '/'));) {
		const char *folder =
			path_in(reader->folder, text_copy(name, (size_t)(slash - name)));
		bool has_sources = path_exists(path_in(folder, "CMakeLists.txt")) ||
				   path_exists(path_in(folder, "configure"));

		if (folder_is_of_interpreter(folder) ||
		    (folder_is_of_build(folder) && (!has_sources || is_of_build_in_source(name))))
			return true;
	}
	if (!target || stat(target, &status) != 0)
		return true;
	if (S_ISDIR(status.st_mode))
		return !path_below(target, reader->repository->root);
	return file_is_compiled(path) ||
	       (is_of_build_in_source(name) && folder_is_of_build(reader->folder));
}

static void add_working_tree(const struct repository *repository, struct snapshot *snapshot,
			     const char *prefix)
{
	struct tree_reader reader = {repository, prefix,
				     .folder = path_in(repository->root, prefix)};
	struct git_place place = {reader.folder, NULL};
	struct finished head = git_try(place, GIT("rev-parse", "--quiet", "--verify", "HEAD"));
	struct finished tracked = git_run(place, GIT("ls-files", "-z", "-v", "--stage"));
	struct finished changed =
		git_run(place, GIT("diff-files", "-z", "--name-only", "--ignore-submodules"));
	struct finished others =
		git_run(place, GIT("ls-files", "-z", "--others", "--exclude-standard"));
	const char *holder = head.status ? NULL : repository_holder_of(repository, git_line(head));
	struct snapshot own = {0};

	*APPEND(snapshot->parts, snapshot->part_count) =
		(struct snapshot_part){prefix, holder ? holder : repository->git_folders[0],
				       holder ? git_line(head) : NULL};
	/* An entry begins with H, unless it is in conflict or git was told not to look at it. */
	EACH_ENTRY (entry, tracked) {
		struct snapshot_file file = read_entry(entry + strlen("H "), "");

		if (own.count && same_text(own.files[own.count - 1].path, file.path))
			continue;
		*APPEND(own.files, own.count) = file;
		if (*entry != 'H' && file.mode != MODE_SUBMODULE &&
		    path_exists(path_in(reader.folder, file.path)))
			take_from_disk(&reader, file.path);
	}
	EACH_ENTRY (name, changed)
		take_from_disk(&reader, name);
	/* A name with a slash at its end is a repository that lies in this one by chance. */
	EACH_ENTRY (name, others)
		if (!ends_with(name, "/") && !stays_behind(&reader, name))
			take_from_disk(&reader, name);
	store_files(&reader);
	own = snapshot_with(&own, reader.read.files, reader.read.count);
	for (size_t i = 0; i < own.count; i++) {
		struct snapshot_file file = own.files[i];

		file.path = path_in(prefix, file.path);
		if (file.mode != MODE_SUBMODULE)
			*APPEND(snapshot->files, snapshot->count) = file;
		else if (path_exists(text_format("%s/%s/.git", repository->root, file.path)))
			add_working_tree(repository, snapshot, file.path);
		else
			add_submodule(repository, snapshot, file);
	}
}

struct snapshot snapshot_of_working_tree(const struct repository *repository)
{
	struct snapshot snapshot = {0};

	add_working_tree(repository, &snapshot, "");
	sort_files(&snapshot);
	return snapshot;
}

const struct snapshot_file *snapshot_find(const struct snapshot *snapshot, const char *path)
{
	return snapshot->count ? bsearch(&(struct snapshot_file){.path = path}, snapshot->files,
					 snapshot->count, sizeof(*snapshot->files), by_path)
			       : NULL;
}

bool snapshot_files_are_equal(const struct snapshot_file *a, const struct snapshot_file *b)
{
	return a && b ? a->mode == b->mode && same_text(a->id, b->id) : a == b;
}

struct command_line snapshot_differences(const struct snapshot *a, const struct snapshot *b)
{
	struct command_line paths = {0};

	for (size_t i = 0; i < b->count; i++)
		if (!snapshot_files_are_equal(&b->files[i], snapshot_find(a, b->files[i].path)))
			command_line_add(&paths, b->files[i].path);
	for (size_t i = 0; i < a->count; i++)
		if (!snapshot_find(b, a->files[i].path))
			command_line_add(&paths, a->files[i].path);
	return paths;
}

struct snapshot snapshot_with(const struct snapshot *base, const struct snapshot_file *files,
			      size_t count)
{
	struct snapshot changes = {0},
			made = {.parts = base->parts, .part_count = base->part_count};

	for (size_t i = 0; i < count; i++)
		*APPEND(changes.files, changes.count) = files[i];
	sort_files(&changes);
	for (size_t i = 0; i < base->count; i++)
		if (!snapshot_find(&changes, base->files[i].path))
			*APPEND(made.files, made.count) = base->files[i];
	for (size_t i = 0; i < changes.count; i++)
		if (changes.files[i].mode &&
		    (!i || by_path(&changes.files[i - 1], &changes.files[i])))
			*APPEND(made.files, made.count) = changes.files[i];
	sort_files(&made);
	return made;
}

void snapshot_put_index_entry(struct builder *input, const struct snapshot_file *file)
{
	git_put_entry(input, text_format("%o %s\t%s", file->mode, file->id, file->path));
}

struct git_place snapshot_index(const struct repository *repository,
				const struct snapshot *snapshot, struct git_place place)
{
	const char *index = path_in(repository->scratch, "snapshot-index");

	place.environment = environment_with(place.environment, "GIT_INDEX_FILE", index);
	SCRATCH_ARENA();
	struct builder input = {0};

	unlink(index);
	for (size_t i = 0; i < snapshot->count; i++)
		snapshot_put_index_entry(&input, &snapshot->files[i]);
	git_feed(place, GIT("update-index", "-z", "--index-info"), &input);
	return place;
}

const char *snapshot_tree(const struct repository *repository, const struct snapshot *snapshot)
{
	return git_line(
		git_run(snapshot_index(repository, snapshot, repository_for_writing(repository)),
			GIT("write-tree", "--missing-ok")));
}
