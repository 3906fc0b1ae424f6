#include "server/process/memory.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "config.h"

#ifdef HAVE_JEMALLOC
#include <jemalloc/jemalloc.h>
#endif

/* The file's first line that starts with `prefix`, without that. False if there is none. */
static bool read_line(const char *path, const char *prefix, char rest[PATH_MAX])
{
	FILE *file = fopen(path, "re");
	bool found = false;

	if (!file)
		return false;
	while (!found && fgets(rest, PATH_MAX, file))
		found = starts_with(rest, prefix);
	fclose(file);
	if (found) {
		memmove(rest, rest + strlen(prefix), strlen(rest) - strlen(prefix) + 1);
		rest[strcspn(rest, "\n")] = '\0';
	}
	return found;
}

static size_t read_number(const char *path, const char *prefix, size_t fallback)
{
	char text[PATH_MAX], *end = text;
	size_t number = read_line(path, prefix, text) ? strtoul(text, &end, 10) : 0;

	return end == text ? fallback : number;
}

static size_t control_group_limit(void)
{
	size_t limit = read_number("/sys/fs/cgroup/memory/memory.limit_in_bytes", "", SIZE_MAX);
	char group[PATH_MAX], path[PATH_MAX + 64];

	if (!read_line("/proc/self/cgroup", "0::", group))
		return limit;
	for (char *cut = group + strlen(group); cut; cut = strrchr(group, '/')) {
		*cut = '\0';
		snprintf(path, sizeof(path), "/sys/fs/cgroup%s/memory.max", group);
		size_t own = read_number(path, "", SIZE_MAX);

		limit = LESSER(limit, own);
	}
	return limit;
}

size_t memory_default_budget(void)
{
	size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
	size_t group = control_group_limit();

	return LESSER(machine, group) / 2;
}

size_t memory_resident(void)
{
	return read_number("/proc/self/status", "VmRSS:", 0) << 10;
}

#ifdef HAVE_JEMALLOC

static size_t statistic(const char *name)
{
	size_t value = 0, size = sizeof(value);

	mallctl(name, &value, &size, NULL, 0);
	return value;
}

bool memory_allocator_usage(struct allocator_usage *out)
{
	uint64_t epoch = 1;

	/* The figures are a snapshot, which this renews. */
	mallctl("epoch", NULL, NULL, &epoch, sizeof(epoch));
	*out = (struct allocator_usage){statistic("stats.allocated"), statistic("stats.active"),
					statistic("stats.resident"), statistic("stats.retained")};
	return true;
}

void memory_purge(void)
{
	char control[32];

	snprintf(control, sizeof(control), "arena.%d.purge", MALLCTL_ARENAS_ALL);
	mallctl("thread.tcache.flush", NULL, NULL, NULL, 0);
	mallctl(control, NULL, NULL, NULL, 0);
}

#else

bool memory_allocator_usage(UNUSED struct allocator_usage *out)
{
	return false;
}

void memory_purge(void)
{
	malloc_trim(0);
}

#endif
