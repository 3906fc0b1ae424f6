#include "client/compare/tree/checkout.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "client/base/folders.h"
#include "client/compare/tree/file_kinds.h"
#include "client/io/output.h"
#include "client/record/environment.h"

static void set_time(const char *path, int64_t time)
{
	struct timespec both = {time / (int64_t)NS_PER_SECOND, time % (int64_t)NS_PER_SECOND};

	utimensat(AT_FDCWD, path, (struct timespec[]){both, both}, AT_SYMLINK_NOFOLLOW);
}

void checkout_copy(const char *from, const char *to)
{
	folder_make(path_parent(to));
	struct finished copied = process_run(COMMAND_LINE("cp", "-RLT", "--reflink=auto",
							  "--preserve=timestamps", "--", from, to),
					     NULL, OUTPUT_WITH_ERRORS);

	if (copied.status != 0)
		process_fail(&copied, text_format("copying %s", from));
}

/* Whether a link at `name` leads out of its tree, going by the text of its target alone. */
static bool leaves_tree(const char *name, const char *target)
{
	char *rest = text_format("%s/%s", path_parent(name), target);
	int depth = *target == '/' ? -1 : 0;

	for (const char *part; depth >= 0 && (part = strsep(&rest, "/"));)
		depth += same_text(part, "..") ? -1 : *part && !same_text(part, ".");
	return depth < 0;
}

/* Through a link, a build or a run could change the user's files. Returns what was copied. */
static const char *cut_link(const struct repository *repository, const char *root, const char *name)
{
	const char *path = path_in(root, name);
	char text[PATH_MAX] = "";

	if (readlink(path, text, sizeof(text) - 1) <= 0 || !leaves_tree(name, text))
		return NULL;
	const char *named =
		*text == '/' ? text
			     : text_format("%s/%s/%s", repository->root, path_parent(name), text);
	const char *target = path_resolved(named);
	const char *inside = path_below(target ? target : named, repository->root);

	unlink(path);
	if (!inside && target && !path_is_installed(target)) {
		checkout_copy(target, path);
		FOLDER_WALK (walk, path)
			if (file_is_compiled(walk.path))
				set_time(walk.path, TIME_OF_COMPILED_FILES);
		return target;
	}
	if ((inside || target) && symlink(inside ? path_in(root, inside) : target, path) != 0)
		fail("cannot make the link %s: %s", path, strerror(errno));
	return NULL;
}

/* The last part that holds the path, which is the innermost. */
static size_t part_of(const struct snapshot *snapshot, const char *path)
{
	size_t part = snapshot->part_count - 1;

	for (const char *rest; part > 0; part--)
		if ((rest = path_below(path, snapshot->parts[part].path)) && *rest)
			break;
	return part;
}

static void put_if_of_part(struct builder *input, const struct snapshot *snapshot, size_t part,
			   struct snapshot_file file)
{
	if (!file.id || part_of(snapshot, file.path) != part)
		return;
	if (part)
		file.path = path_below(file.path, snapshot->parts[part].path);
	snapshot_put_index_entry(input, &file);
}

/* Builds ask git for a version or a list of files, and update submodules. */
static void write_private_repository(const struct repository *repository,
				     const struct snapshot *snapshot, size_t part, const char *root)
{
	SCRATCH_ARENA();
	const struct snapshot_part *parts = snapshot->parts;
	const char *folder = path_in(root, parts[part].path),
		   *index = path_in(folder, ".git/index");
	struct git_place place = {folder, NULL};
	struct builder input = {0};

	repository_make_private(repository, folder, parts[part].git_folder, parts[part].head);
	for (size_t i = 0; i < snapshot->count; i++)
		put_if_of_part(&input, snapshot, part, snapshot->files[i]);
	for (size_t i = 1; i < snapshot->part_count; i++)
		put_if_of_part(
			&input, snapshot, part,
			(struct snapshot_file){parts[i].path, parts[i].head, MODE_SUBMODULE});
	unlink(index);
	git_feed(place, GIT("update-index", "-z", "--index-info"), &input);
	git_try(place, GIT("update-index", "-q", "--ignore-submodules", "--refresh"));
	/* git reads each file that is as young as the index, which would look like a dependency. */
	set_time(index, file_clock_now() + (int64_t)NS_PER_SECOND);
}

struct command_line checkout_write(const struct repository *repository,
				   const struct snapshot *snapshot, const struct snapshot *base,
				   const struct command_line *paths, const char *root)
{
	struct git_place place =
		snapshot_index(repository, snapshot, repository_for_reading(repository));
	struct command_line copied = {0};
	struct builder input = {0};

	if (!folder_make(root))
		fail("cannot make the folder %s: %s", root, strerror(errno));
	place = (struct git_place){root,
				   environment_with(place.environment, "GIT_WORK_TREE", root)};
	for (size_t i = 0; i < paths->count; i++)
		git_put_entry(&input, paths->words[i]);
	git_feed(place, GIT("checkout-index", "--force", "-z", "--stdin"), &input);
	/* With one time for all, no committed file is made anew for having been written first. */
	int64_t now = file_clock_now();

	for (size_t i = 0; i < paths->count; i++) {
		const struct snapshot_file *file = snapshot_find(snapshot, paths->words[i]);
		const char *path = path_in(root, file->path);
		bool is_edited = !snapshot_files_are_equal(file, snapshot_find(base, file->path));

		if (S_ISLNK(file->mode))
			command_line_add(&copied, cut_link(repository, root, file->path));
		else
			set_time(path, file_is_compiled(path) ? TIME_OF_COMPILED_FILES
							      : now - !is_edited);
	}
	for (size_t part = 0; part < snapshot->part_count; part++)
		write_private_repository(repository, snapshot, part, root);
	return copied;
}
