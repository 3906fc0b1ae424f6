#include "client/compare/tree/outside.h"

#include <ctype.h>
#include <stdlib.h>

#include "client/base/folders.h"
#include "client/compare/tree/file_kinds.h"

#define LARGEST_TEXT_SEARCHED (1 << 20)
#define MOST_FILES_CHECKED_IN_FOLDER 20000
#define PATH_ENDS " \t\r\n\"'`:;,=()<>|&$\\{}[]*"

static bool has_changed(const char *path, int64_t since)
{
	const char *resolved = path_resolved(path);
	size_t count = 0;

	if (!resolved)
		return true;
	bool is_installed = path_is_installed(resolved);

	FOLDER_WALK (walk, resolved) {
		/* perf links the binaries that it records into its cache, which changes their
		 * status. */
		if (nanoseconds_of(is_installed || (!S_ISDIR(walk.status->st_mode) &&
						    walk.status->st_nlink > 1)
					   ? walk.status->st_mtim
					   : walk.status->st_ctim) > since)
			return true;
		if (++count > MOST_FILES_CHECKED_IN_FOLDER)
			break;
		if (same_text(base_name(walk.name), ".git"))
			folder_walk_skip(&walk);
	}
	return false;
}

/* As after a space or an `=`, or in -I/opt/include. */
static bool begins_path(const char *text, const char *slash)
{
	if (!isalnum((unsigned char)slash[1]) && slash[1] != '.' && slash[1] != '_')
		return false;
	return slash == text || strchr(PATH_ENDS, slash[-1]) ||
	       (slash - text >= 2 && slash[-2] == '-');
}

/* The paths found are added to `found` in the arena `lasting`. */
static void find_paths(const char *text, const char *own_folder, struct arena *lasting,
		       struct command_line *found)
{
	for (const char *at = text; (at = strchr(at, '/'));) {
		if (!begins_path(text, at)) {
			at++;
			continue;
		}
		const char *path = text_copy(at, strcspn(at, PATH_ENDS));

		at += strlen(path);
		if (path_is_installed(path) || path_below(path, own_folder) || !path_exists(path))
			continue;
		IN_ARENA(lasting);

		command_line_add(found, text_format("%s", path));
	}
}

static bool is_too_wide(const char *path, const struct command_line *homes)
{
	static const char *const wide[] = {"/usr/local/lib", "/var/tmp", "/var/run",
					   "/run",	     "/tmp",	 "/opt"};

	for (size_t i = 0; i < COUNT_OF(wide); i++)
		if (path_below(wide[i], path))
			return true;
	for (size_t i = 0; i < homes->count; i++)
		if (path_below(homes->words[i], path))
			return true;
	return false;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void outside_collect(struct ledger *ledger, const struct command_line *texts,
		     const struct command_line *homes, int64_t started)
{
	const char *workspace = path_parent(path_parent(ledger->root));
	struct command_line found = ledger->outside;
	struct arena *lasting = arena_enter(NULL);

	arena_enter(lasting);
	/* Installing a compiler, a header or a library changes one of these. */
	command_line_add(&found, "/usr/bin", "/usr/include", "/usr/local/include",
			 "/etc/ld.so.cache", "/etc/alternatives");
	for (size_t i = 0; i < texts->count; i++)
		find_paths(texts->words[i], workspace, lasting, &found);
	for (const struct ledger_item *item = ledger->items; item < ledger->items + ledger->count;
	     item++) {
		if (!S_ISREG(item->file.mode) || item->time == NEVER || item->time < started ||
		    item->size > LARGEST_TEXT_SEARCHED)
			continue;
		SCRATCH_ARENA();
		const char *path = path_in(ledger->root, item->file.path);
		const char *text = file_is_compiled(path) ? NULL : file_try_read(path, NULL);

		if (text)
			find_paths(text, workspace, lasting, &found);
	}
	qsort(found.words, found.count, sizeof(*found.words), by_text);
	ledger->outside = (struct command_line){0};
	for (size_t i = 0; i < found.count; i++) {
		const char *path = i && same_text(found.words[i - 1], found.words[i])
					   ? NULL
					   : path_resolved(found.words[i]);

		if (path && !is_too_wide(path, homes) && !has_changed(path, started))
			command_line_add(&ledger->outside, found.words[i]);
	}
}

const char *outside_changed(const struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->outside.count; i++)
		if (has_changed(ledger->outside.words[i], ledger->built_at))
			return ledger->outside.words[i];
	return NULL;
}
