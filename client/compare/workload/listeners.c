#include "client/compare/workload/listeners.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/compare/workload/pattern.h"
#include "client/record/process.h"

/* These match a row of the kernel's tables. The states 0A and 07 are "listening" and "unconnected".
 */
#define INTERNET_ROW(state) "^ *\\d+: (\\w+):(\\w+) \\w+:0000 " state "(?: +\\S+){5} +(\\d+) "
#define UNIX_ROW "^\\w+: \\w+ \\w+ 00010000 (\\w+) \\w+ +(\\d+) (.*)"

struct socket_row {
	const char *table, *address, *place;
	bool is_own;
};

struct socket_search {
	struct builder own; /* where the tree's descriptors point, as in "socket:[1234]" */
	struct socket_row *rows;
	size_t row_count;
};

static void add_descriptors(struct socket_search *search, pid_t pid)
{
	glob_t links = {0};
	char target[64];

	glob(text_format("/proc/%d/fd/*", pid), GLOB_NOSORT, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc; i++) {
		ssize_t length = readlink(links.gl_pathv[i], target, sizeof(target));

		builder_add(&search->own, target, (size_t)GREATER(length, 0));
	}
	globfree(&links);
}

static void read_table(struct socket_search *search, const char *table, const char *pattern)
{
	FILE *file = fopen(text_format("/proc/net/%s", table), "re");
	bool is_unix = same_text(table, "unix");
	struct match row;
	char line[512];

	if (!file)
		return;
	while (fgets(line, sizeof(line), file))
		if (pattern_match(pattern, line, &row))
			*APPEND(search->rows, search->row_count) = (struct socket_row){
				table, row.groups[1],
				is_unix ? row.groups[3]
					: text_format("%lu", strtoul(row.groups[2], NULL, 16)),
				strstr(builder_text(&search->own),
				       text_format("socket:[%s]", row.groups[is_unix ? 2 : 3]))};
	fclose(file);
}

static bool is_any_address(const char *address)
{
	return !address[strspn(address, "0")];
}

/* The kernel lets two programs share a port if both ask for that, and then parts the clients. */
static bool is_shared(const struct socket_search *search, const struct socket_row *own)
{
	for (const struct socket_row *other = search->rows;
	     starts_with(own->table, "tcp") && other < search->rows + search->row_count; other++)
		if (!other->is_own && starts_with(other->table, "tcp") &&
		    same_text(other->place, own->place) &&
		    (same_text(other->address, own->address) || is_any_address(other->address) ||
		     is_any_address(own->address)))
			return true;
	return false;
}

struct listeners listeners_below(pid_t ancestor)
{
	struct socket_search search = {0};
	struct listeners found = {0};
	size_t count;
	const struct child_process *processes = process_list_descendants(ancestor, &count);

	for (size_t i = 0; i < count; i++)
		add_descriptors(&search, processes[i].pid);
	read_table(&search, "tcp", INTERNET_ROW("0A"));
	read_table(&search, "tcp6", INTERNET_ROW("0A"));
	read_table(&search, "udp", INTERNET_ROW("07"));
	read_table(&search, "udp6", INTERNET_ROW("07"));
	read_table(&search, "unix", UNIX_ROW);
	for (const struct socket_row *row = search.rows; row < search.rows + search.row_count;
	     row++) {
		if (!row->is_own)
			continue;
		*APPEND(found.places, found.count) = row->place;
		if (is_shared(&search, row))
			found.shared_port = row->place;
	}
	return found;
}
