#include "client/compare/recordings_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "client/base/folders.h"
#include "client/io/files.h"
#include "client/io/output.h"
#include "client/record/process.h"

static struct command_line results_in(const char *folder)
{
	struct command_line names = {0};

	FOLDER_WALK (walk, text_format("%s/.", folder)) {
		if (*walk.name)
			folder_walk_skip(&walk);
		if (fnmatch("@(@(old|new)-+([0-9]).data|@(odd|faults)-@(old|new).data|cause-+([0-9]"
			    ").patch)",
			    walk.name, FNM_EXTMATCH) == 0)
			command_line_add(&names, text_format("%s", walk.name));
	}
	return names;
}

bool recordings_folder_is_used(const char *folder)
{
	return results_in(folder).count > 0;
}

/* Runs left from a longer comparison would pass for part of this one. */
static void set_earlier_results_aside(const char *folder)
{
	struct command_line names = results_in(folder);
	const char *aside = NULL;

	if (!names.count)
		return;
	for (unsigned number = 1; !aside || path_exists(aside); number++)
		aside = text_format("%s/earlier-%u", folder, number);
	folder_make(aside);
	for (size_t i = 0; i < names.count; i++)
		if (rename(path_in(folder, names.words[i]), path_in(aside, names.words[i])) != 0)
			fail("cannot move %s/%s to %s: %s", folder, names.words[i], aside,
			     strerror(errno));
	notice("the earlier recordings are now in %s", path_shown(aside));
}

void recordings_folder_take(const char *folder)
{
	int fd = folder_make(folder) ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (fd < 0 || access(folder, W_OK) != 0)
		fail("cannot write to the folder %s: %s", folder, strerror(errno));
	if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		fail("another comparison is recording into %s; give -o another folder", folder);
	set_earlier_results_aside(folder);
}
