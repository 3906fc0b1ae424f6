#include "client/compare/tree/repository.h"

#include <errno.h>
#include <stdlib.h>

#include "client/base/folders.h"
#include "client/io/files.h"
#include "client/io/output.h"
#include "client/record/environment.h"

#define SUBMODULE_ENTRY "160000 "

static void add_git_folder(struct repository *repository, const char *folder)
{
	folder = path_resolved(folder);
	for (size_t i = 0; i < repository->git_folder_count; i++)
		if (same_text(repository->git_folders[i], folder))
			return;
	if (folder)
		*APPEND(repository->git_folders, repository->git_folder_count) = folder;
}

/* A submodule that was moved or removed is still in modules/, for the revisions that have it. */
static void add_modules(struct repository *repository, const char *git_folder)
{
	FOLDER_WALK (walk, path_in(git_folder, "modules")) {
		if (!path_exists(path_in(walk.path, "HEAD")))
			continue;
		folder_walk_skip(&walk);
		add_git_folder(repository, walk.path);
		add_modules(repository, walk.path);
	}
}

static void add_git_folders_of(struct repository *repository, const char *tree)
{
	struct git_place place = {tree, NULL};
	struct finished listed = git_run(place, GIT("ls-files", "-z", "--stage"));

	for (int is_common = 1; is_common >= 0; is_common--) {
		const char *folder = git_line(git_run(
			place, GIT("rev-parse", is_common ? "--git-common-dir" : "--git-dir")));

		folder = *folder == '/' ? folder : path_in(tree, folder);
		if (is_common)
			add_git_folder(repository, folder);
		add_modules(repository, folder);
	}
	/* An entry is "MODE ID STAGE\tNAME". */
	EACH_ENTRY (entry, listed) {
		const char *inner = starts_with(entry, SUBMODULE_ENTRY)
					    ? path_in(tree, strchr(entry, '\t') + 1)
					    : NULL;

		if (inner && path_exists(path_in(inner, ".git")))
			add_git_folders_of(repository, inner);
	}
}

struct repository repository_open(void)
{
	struct git_place here = {0};
	struct finished top = git_try(here, GIT("rev-parse", "--show-toplevel"));

	if (top.status != 0)
		process_fail(&top,
			     "comparing revisions needs a git working tree, but `git rev-parse`");
	const char *prefix = git_line(git_run(here, GIT("rev-parse", "--show-prefix")));
	struct repository repository = {
		.root = git_line(top),
		.prefix = text_copy(prefix, strlen(prefix) - (*prefix != 0)),
		.object_format = git_line(git_run(here, GIT("rev-parse", "--show-object-format")))};

	/* In a hook these are set, and would turn every checkout to the user's own index and tree.
	 */
	unsetenv("GIT_DIR");
	unsetenv("GIT_COMMON_DIR");
	unsetenv("GIT_WORK_TREE");
	unsetenv("GIT_INDEX_FILE");
	add_git_folders_of(&repository, repository.root);
	return repository;
}

const char *repository_find_commit(const struct repository *repository, const char *option,
				   const char *revision)
{
	struct git_place place = repository_of_user(repository);
	struct finished found =
		git_try(place, GIT("rev-parse", "--quiet", "--verify", "--end-of-options",
				   text_format("%s^{commit}", revision)));

	if (found.status == 0)
		return git_line(found);
	bool is_shallow = path_exists(path_in(repository->git_folders[0], "shallow"));

	fail("%s: %s has no revision `%s`%s", option, repository->root, revision,
	     is_shallow ? "; the clone is shallow, so try `git fetch --unshallow`" : "");
}

/* As git reads a path in its settings and in its lists of folders. */
static const char *quoted(const char *text)
{
	struct builder out = {0};

	builder_put(&out, "\"");
	for (; *text; text++) {
		if (strchr("\"\\\n", *text))
			builder_put(&out, "\\");
		builder_add(&out, *text == '\n' ? "n" : text, 1);
	}
	builder_put(&out, "\"");
	return builder_text(&out);
}

static void write_text(const char *folder, const char *name, const char *text)
{
	const char *path = path_in(folder, name);

	if (!folder_make(path_parent(path)))
		fail("cannot make the folder %s: %s", path_parent(path), strerror(errno));
	file_replace(path, text, strlen(text));
}

static void make_git_folder(const struct repository *repository, const char *folder,
			    const char *original, const char *head)
{
	static const char *const copied[] = {"shallow", "info/attributes", "info/exclude"};
	bool is_usual = same_text(repository->object_format, "sha1");

	/* The user's filters and remotes apply, but nothing that is about the user's own tree. */
	write_text(folder, "config",
		   text_format("[include]\npath = %s\n"
			       "[core]\nrepositoryformatversion = %d\nbare = false\nworktree = ..\n"
			       "hooksPath = /dev/null\nfsmonitor = false\nsparseCheckout = false\n"
			       "splitIndex = false\nuntrackedCache = false\nignoreStat = false\n"
			       "[gc]\nauto = 0\n[maintenance]\nauto = false\n%s%s\n",
			       quoted(path_in(original, "config")), !is_usual,
			       is_usual ? "" : "[extensions]\nobjectformat = ",
			       is_usual ? "" : repository->object_format));
	write_text(folder, "HEAD", text_format("%s\n", head ? head : "ref: refs/heads/main"));
	folder_make(path_in(folder, "refs"));
	folder_make(path_in(folder, "objects"));
	for (size_t i = 0; i < COUNT_OF(copied); i++) {
		const char *text = file_try_read(path_in(original, copied[i]), NULL);

		if (text)
			write_text(folder, copied[i], text);
		else
			folder_remove(path_in(folder, copied[i]));
	}
}

void repository_make_scratch(struct repository *repository, const char *folder)
{
	repository->scratch = path_in(folder, "git");
	make_git_folder(repository, repository->scratch, repository->git_folders[0], NULL);
}

static const char *object_folders(const struct repository *repository, const char *separator)
{
	struct builder list = {0};

	for (size_t i = 0; i < repository->git_folder_count; i++)
		builder_join(&list, separator,
			     quoted(path_in(repository->git_folders[i], "objects")));
	return builder_text(&list);
}

struct git_place repository_for_writing(const struct repository *repository)
{
	return (struct git_place){path_parent(repository->scratch),
				  environment_with(NULL, "GIT_DIR", repository->scratch)};
}

struct git_place repository_for_reading(const struct repository *repository)
{
	struct git_place place = repository_for_writing(repository);

	place.environment = environment_with(place.environment, "GIT_ALTERNATE_OBJECT_DIRECTORIES",
					     object_folders(repository, ":"));
	return place;
}

/* The folder of a submodule that was moved names a working tree that is gone. */
static struct git_place bare_place(const char *git_folder)
{
	return (struct git_place){git_folder,
				  environment_with(environment_with(NULL, "GIT_DIR", git_folder),
						   "GIT_WORK_TREE", git_folder)};
}

const char *repository_holder_of(const struct repository *repository, const char *commit)
{
	for (size_t i = 0; i < repository->git_folder_count; i++)
		if (git_try(bare_place(repository->git_folders[i]), GIT("cat-file", "-e", commit))
			    .status == 0)
			return repository->git_folders[i];
	return NULL;
}

void repository_make_private(const struct repository *repository, const char *folder,
			     const char *original, const char *head)
{
	const char *own = path_in(folder, ".git");

	make_git_folder(repository, own, original, head);
	write_text(own, "objects/info/alternates",
		   text_format("%s\n%s\n", path_in(original, "objects"),
			       path_in(repository->scratch, "objects")));
	write_text(own, "packed-refs",
		   git_run(bare_place(original),
			   GIT("for-each-ref", "--format=%(objectname) %(refname)"))
			   .output);
}
