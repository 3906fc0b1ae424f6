#include "client/compare/tree/worktree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/files.h"
#include "client/render/output.h"

#define SUBMODULE_MODE "160000 "
#define FILES_IN_ONE_COPY 200

/* The user's hooks are for the user's own checkouts. */
#define GIT(...) COMMAND_LINE("git", "-c", "core.hooksPath=/dev/null", __VA_ARGS__)

static struct finished must_run(const char *folder, const char *const *words)
{
	struct finished finished = process_run(words, folder, OUTPUT_KEEP);

	if (finished.status != 0)
		process_fail(&finished, text_format("`%.200s`", command_line_shown(words)));
	return finished;
}

static const char *without_newline(struct finished finished)
{
	return text_copy(finished.output, finished.length - (finished.length > 0));
}

#define EACH_ENTRY(entry, finished)                   \
	for (const char *(entry) = (finished).output; \
	     (entry) < (finished).output + (finished).length; (entry) += strlen(entry) + 1)

struct worktrees worktrees_open(void)
{
	struct finished top = process_run(GIT("rev-parse", "--show-toplevel"), NULL, OUTPUT_KEEP);

	if (top.status != 0)
		process_fail(&top, "--build needs a git working tree, but `git rev-parse`");
	struct worktrees worktrees = {
		without_newline(top),
		without_newline(must_run(NULL, GIT("rev-parse", "--show-prefix"))),
		memfd_create("worktrees", MFD_CLOEXEC)};

	if (worktrees.journal < 0)
		fail("cannot make a temporary file: %s", strerror(errno));
	/* In a hook these are set, and would turn every checkout to the user's own index and tree.
	 */
	unsetenv("GIT_DIR");
	unsetenv("GIT_WORK_TREE");
	unsetenv("GIT_INDEX_FILE");
	return worktrees;
}

const char *worktrees_find_commit(const struct worktrees *worktrees, const char *option,
				  const char *revision)
{
	struct finished found =
		process_run(GIT("rev-parse", "--quiet", "--verify", "--end-of-options",
				text_format("%s^{commit}", revision)),
			    worktrees->root, OUTPUT_KEEP);

	if (found.status == 0)
		return without_newline(found);
	bool is_shallow = starts_with(
		must_run(worktrees->root, GIT("rev-parse", "--is-shallow-repository")).output,
		"true");

	fail("%s: %s has no revision `%s`%s", option, worktrees->root, revision,
	     is_shallow ? "; the clone is shallow, so try `git fetch --unshallow`" : "");
}

static bool exists(const char *folder, const char *name)
{
	struct stat status;

	return lstat(text_format("%s/%s", folder, name), &status) == 0;
}

static bool is_repository(const char *folder, const char *name)
{
	return exists(folder, text_format("%s/.git", name));
}

/* By its first bytes: a program, an object, a library or a recording. */
static bool is_compiled(const char *path)
{
	char start[9] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return false;
	bool is_read = read(fd, start, sizeof(start) - 1) > 0;

	close(fd);
	return is_read && (starts_with(start, "\177ELF") || same_text(start, "!<arch>\n") ||
			   same_text(start, "PERFILE2"));
}

/* Copied, these would pass for up to date, or send the build back to the user's tree. */
static bool is_build_product(const char *repository, const char *name)
{
	for (const char *slash = name; (slash = strchr(slash + 1, '/'));) {
		const char *folder = text_format("%s/%.*s", repository, (int)(slash - name), name);

		if (exists(folder, "CMakeCache.txt") || exists(folder, "build.ninja") ||
		    exists(folder, "config.status"))
			return true;
	}
	return is_compiled(text_format("%s/%s", repository, name));
}

static void copy_files(const char *from, const struct command_line *names, const char *to)
{
	for (size_t first = 0; first < names->count; first += FILES_IN_ONE_COPY) {
		struct command_line copy = {0};

		command_line_add(&copy, "cp", "-RP", "--preserve=mode,timestamps", "--parents",
				 "-t", to, "--");
		for (size_t i = first; i < LESSER(first + FILES_IN_ONE_COPY, names->count); i++)
			command_line_add(&copy, names->words[i]);
		must_run(from, copy.words);
	}
}

static void check_out(const struct worktrees *worktrees, const char *repository, const char *commit,
		      const char *path);

static void check_out_submodule(const struct worktrees *worktrees, const char *repository,
				const char *name, const char *commit, const char *path)
{
	if (is_repository(repository, name))
		check_out(worktrees, text_format("%s/%s", repository, name), commit,
			  text_format("%s/%s", path, name));
	else
		notice("warning: the submodule %s is left empty, as it is in your tree", name);
}

static void copy_working_tree(const struct worktrees *worktrees, const char *repository,
			      const char *path)
{
	struct finished tracked = must_run(repository, GIT("ls-files", "-z", "--cached"));
	struct finished others =
		must_run(repository, GIT("ls-files", "-z", "--others", "--exclude-standard"));
	struct command_line files = {0};

	EACH_ENTRY(name, tracked)
	{
		if (is_repository(repository, name))
			check_out_submodule(worktrees, repository, name, NULL, path);
		else if (exists(repository, name))
			command_line_add(&files, name);
	}
	/* A name with a slash at its end is a repository that lies in this one by chance. */
	EACH_ENTRY(name, others)
	if (!ends_with(name, "/") && !is_build_product(repository, name))
		command_line_add(&files, name);
	copy_files(repository, &files, path);
	must_run(path, GIT("read-tree", "HEAD"));
}

static void check_out(const struct worktrees *worktrees, const char *repository, const char *commit,
		      const char *path)
{
	/* The entry comes first, since git may be interrupted half way. */
	if (!file_write_all(worktrees->journal, repository, strlen(repository) + 1) ||
	    !file_write_all(worktrees->journal, path, strlen(path) + 1))
		fail("cannot write a temporary file: %s", strerror(errno));
	must_run(repository,
		 GIT("worktree", "add", "--detach", commit ? "--checkout" : "--no-checkout", path,
		     commit ? commit : "HEAD"));
	if (!commit) {
		copy_working_tree(worktrees, repository, path);
		return;
	}
	struct finished listed = must_run(path, GIT("ls-files", "-z", "--stage"));

	/* An entry is "MODE ID STAGE\tNAME". */
	EACH_ENTRY(entry, listed)
	{
		const char *id = entry + strlen(SUBMODULE_MODE);

		if (starts_with(entry, SUBMODULE_MODE))
			check_out_submodule(worktrees, repository, strchr(entry, '\t') + 1,
					    text_copy(id, strcspn(id, " ")), path);
	}
}

void worktrees_add(const struct worktrees *worktrees, const char *commit, const char *path)
{
	check_out(worktrees, worktrees->root, commit, path);
}

cJSON *worktrees_list_untracked(const char *path)
{
	struct finished listed = must_run(path, GIT("ls-files", "-z", "--others", "--directory"));
	cJSON *names = cJSON_CreateObject();

	EACH_ENTRY(name, listed)
	if (!is_compiled(text_format("%s/%s", path, name)))
		cJSON_AddTrueToObject(names, name);
	return names;
}

/* A program is never copied: both sides would then run the user's own build. */
void worktrees_copy_inputs(const char *const *command, const char *folder)
{
	for (; *command; command++) {
		const char *equals = strchr(*command, '=');
		const char *name = **command == '-' && equals ? equals + 1 : *command;
		struct command_line names = {0};

		if (!*name || *name == '/' || strstr(name, "../") || !exists(".", name) ||
		    exists(folder, name) || (is_compiled(name) && access(name, X_OK) == 0))
			continue;
		command_line_add(&names, name);
		copy_files(NULL, &names, folder);
		notice("%s is not in a revision, so it is copied from your tree", name);
	}
}

/* A submodule's worktree lies inside its parent's, so the later ones go first. */
static void remove_listed(const char *entry, const char *end)
{
	if (entry >= end)
		return;
	const char *path = entry + strlen(entry) + 1;

	remove_listed(path + strlen(path) + 1, end);
	/* git forgets a worktree that is gone, but refuses one that is only half there. */
	process_run(COMMAND_LINE("rm", "-rf", "--", path), NULL, OUTPUT_DROP);
	process_run(GIT("worktree", "remove", "--force", "--force", path), entry, OUTPUT_DROP);
}

void worktrees_remove_all(const struct worktrees *worktrees)
{
	size_t size = (size_t)lseek(worktrees->journal, 0, SEEK_END);
	char *journal = memory_get(size + 2);

	if (pread(worktrees->journal, journal, size, 0) == (ssize_t)size)
		remove_listed(journal, journal + size);
}
