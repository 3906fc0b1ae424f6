#include "client/compare/tree/network_watch.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "client/base/memory.h"
#include "client/record/process.h"

/* The place of ActiveOpens among the words of the line that begins with "Tcp:". */
#define WORD_OF_ACTIVE_OPENS 5

/* The kernel gives a line of titles, and then one of numbers. */
static long long count_connections(void)
{
	FILE *file = fopen("/proc/net/snmp", "re");
	long long count = 0;
	char line[1024];

	if (!file)
		return 0;
	while (fgets(line, sizeof(line), file)) {
		const char *word = starts_with(line, "Tcp:") ? line : NULL;

		for (int i = 0; word && i < WORD_OF_ACTIVE_OPENS; i++)
			word = strchr(word + 1, ' ');
		count = word ? strtoll(word, NULL, 10) : count;
	}
	fclose(file);
	return count;
}

static bool has_tcp_socket(pid_t pid)
{
	glob_t files = {0};
	bool found = false;

	glob(text_format("/proc/%d/fd/*", pid), GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; !found && i < files.gl_pathc; i++) {
		char protocol[32] = "";

		getxattr(files.gl_pathv[i], "system.sockprotoname", protocol, sizeof(protocol) - 1);
		found = strstr(protocol, "TCP") != NULL;
	}
	globfree(&files);
	return found;
}

struct network_watch network_watch_begin(void)
{
	return (struct network_watch){count_connections()};
}

bool network_watch_sees_use(struct network_watch *watch)
{
	long long before = watch->connections;

	watch->connections = count_connections();
	if (watch->connections == before)
		return false;
	SCRATCH_ARENA();
	size_t count;
	const struct child_process *processes = process_list_descendants(getpid(), &count);

	for (size_t i = 0; i < count; i++)
		if (has_tcp_socket(processes[i].pid))
			return true;
	return false;
}
