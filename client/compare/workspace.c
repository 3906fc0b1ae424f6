#include "client/compare/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "client/base/folders.h"
#include "client/io/files.h"
#include "client/io/output.h"

#define ABOUT ".about"
/* They are numbered with one letter, which keeps their paths equally long. */
#define TREE_LETTERS "abcdefghijklmnopqrstuvwxyz"

/* Recordings and debug information name files so. The end of the path need not exist yet. */
static const char *without_links(const char *path)
{
	const char *resolved = path_resolved(path);

	return resolved ? resolved : path_in(without_links(path_parent(path)), base_name(path));
}

struct workspace workspace_of(const cJSON *store)
{
	const char *temporary = getenv("TMPDIR"), *folder = json_text(store, "folder", NULL);
	const char *base = folder		     ? folder
			   : temporary && *temporary ? path_absolute(temporary)
						     : "/tmp";

	return (struct workspace){
		folder ? path_in(without_links(base), "work")
		       : text_format("%s/perfq-work-%u", without_links(base), (unsigned)getuid()),
		json_number(store, "limit") - json_number(store, "bytes")};
}

/* Returns a descriptor that holds the lock, or -1. */
static int lock(const char *folder, int flags)
{
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 || flock(fd, LOCK_EX | flags) == 0)
		return fd;
	close(fd);
	return -1;
}

/* Entries are made and removed only under this lock, so none is lost before it is held. */
static int lock_workspace(const struct workspace *workspace)
{
	struct stat status;
	mode_t mask = umask(077);
	bool is_new = !path_exists(workspace->folder) && folder_make(workspace->folder);

	umask(mask);
	if (lstat(workspace->folder, &status) != 0)
		fail("cannot make the folder %s: %s; set PERFQ_STORE to another place, and run "
		     "`perfq stop`",
		     workspace->folder, strerror(errno));
	if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
		fail("%s is not a folder of your own; remove it", workspace->folder);
	/* A store can lie in a repository, as where CI caches only the project's folder. */
	if (is_new)
		file_replace(path_in(workspace->folder, ".gitignore"), "*\n", 2);
	return lock(workspace->folder, 0);
}

static void write_about(const char *entry, const cJSON *about)
{
	const char *text = cJSON_PrintUnformatted(about);

	file_replace(path_in(entry, ABOUT), text, strlen(text));
}

static void describe(const char *entry, const char *kind, const char *title)
{
	cJSON *about = cJSON_CreateObject();

	json_set_text(about, "kind", kind);
	json_set_text(about, "title", title);
	json_set_number(about, "used", (double)time(NULL));
	write_about(entry, about);
}

const char *workspace_take_tree(const struct workspace *workspace, const char *name,
				const char *title)
{
	int whole = lock_workspace(workspace);

	for (const char *letter = TREE_LETTERS; *letter; letter++) {
		const char *entry = text_format("%s/tree-%s-%c", workspace->folder, name, *letter);

		if (!folder_make(entry))
			fail("cannot make the folder %s: %s", entry, strerror(errno));
		if (lock(entry, LOCK_NB) < 0)
			continue;
		describe(entry, "tree", title);
		close(whole);
		return entry;
	}
	fail("%zu comparisons of this project are running already; wait for one to end",
	     strlen(TREE_LETTERS));
}

static const char *take_new(const struct workspace *workspace, const char *name)
{
	int whole = lock_workspace(workspace);
	char *entry = text_format("%s/%s-XXXXXX", workspace->folder, name);

	if (!mkdtemp(entry) || lock(entry, LOCK_NB) < 0)
		fail("cannot make a folder in %s: %s", workspace->folder, strerror(errno));
	close(whole);
	return entry;
}

const char *workspace_take_recordings(const struct workspace *workspace, const char *title)
{
	const char *entry = take_new(workspace, "runs");

	describe(entry, "recordings", title);
	return entry;
}

static const char **entries_named(const struct workspace *workspace, const char *start,
				  size_t *count)
{
	const char **entries = NULL;

	*count = 0;
	FOLDER_WALK (walk, workspace->folder) {
		if (!*walk.name || !S_ISDIR(walk.status->st_mode))
			continue;
		folder_walk_skip(&walk);
		if (starts_with(walk.name, start))
			*APPEND(entries, *count) = text_format("%s", walk.path);
	}
	return entries;
}

static void end_programs_of(const char *scratch)
{
	const char *mark = text_format("%s=%s", COMPARISON_VARIABLE, scratch);
	glob_t found = {0};

	glob("/proc/[0-9]*/environ", GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		SCRATCH_ARENA();
		size_t length;
		const char *variables = file_try_read(found.gl_pathv[i], &length);

		if (variables && memmem(variables, length, mark, strlen(mark) + 1))
			kill((pid_t)strtol(found.gl_pathv[i] + strlen("/proc/"), NULL, 10),
			     SIGKILL);
	}
	globfree(&found);
}

static void sweep(const struct workspace *workspace)
{
	int whole = lock_workspace(workspace);
	size_t count;
	const char **entries = entries_named(workspace, "scratch-", &count);

	for (size_t i = 0; i < count; i++) {
		int held = lock(entries[i], LOCK_NB);

		if (held < 0)
			continue;
		end_programs_of(entries[i]);
		folder_remove(entries[i]);
		close(held);
	}
	close(whole);
}

const char *workspace_take_scratch(const struct workspace *workspace)
{
	sweep(workspace);
	return take_new(workspace, "scratch");
}

/* An entry that nobody holds keeps its size, so that it is measured only once. */
static cJSON *read_about(const char *entry)
{
	const char *text = file_try_read(path_in(entry, ABOUT), NULL);
	cJSON *about = text ? json_parse(text) : NULL;

	if (!cJSON_IsObject(about))
		about = cJSON_CreateObject();
	if (!json_has(about, "bytes")) {
		int held = lock(entry, LOCK_NB);

		json_set_number(about, "bytes", (double)folder_bytes(entry));
		if (held >= 0) {
			write_about(entry, about);
			close(held);
		}
	}
	json_set_text(about, "path", entry);
	return about;
}

static int later_first(const void *a, const void *b)
{
	return COMPARE(json_number(*(cJSON *const *)b, "used"),
		       json_number(*(cJSON *const *)a, "used"));
}

static cJSON *list_entries(const struct workspace *workspace)
{
	size_t count, listed = 0;
	const char **entries = entries_named(workspace, "", &count);
	cJSON **abouts = NULL, *list = cJSON_CreateArray();

	for (size_t i = 0; i < count; i++)
		if (!starts_with(base_name(entries[i]), "scratch-"))
			*APPEND(abouts, listed) = read_about(entries[i]);
	if (listed)
		qsort(abouts, listed, sizeof(cJSON *), later_first);
	for (size_t i = 0; i < listed; i++)
		cJSON_AddItemToArray(list, abouts[i]);
	return list;
}

cJSON *workspace_list(const struct workspace *workspace)
{
	if (!path_exists(workspace->folder))
		return cJSON_CreateArray();
	int whole = lock_workspace(workspace);
	cJSON *list = list_entries(workspace);

	close(whole);
	return list;
}

void workspace_trim(const struct workspace *workspace, double room)
{
	if (!path_exists(workspace->folder))
		return;
	sweep(workspace);
	int whole = lock_workspace(workspace);
	const cJSON *list = list_entries(workspace), *about;

	cJSON_ArrayForEach (about, list) {
		const char *entry = json_text(about, "path", "");
		double bytes = json_number(about, "bytes");
		int held = bytes > room ? lock(entry, LOCK_NB) : -1;

		if (held < 0) {
			room -= bytes;
			continue;
		}
		folder_remove(entry);
		close(held);
	}
	close(whole);
}
