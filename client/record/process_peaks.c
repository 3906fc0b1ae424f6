#include "client/record/process_peaks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/common.h"
#include "client/io/progress.h"
#include "proto/notes.h"

/* The peak of a process that lives less long depends mostly on when it was looked at. */
#define LEAST_SECONDS 0.05
#define NAME_FIELD "Name:\t"
#define PEAK_FIELD "\nVmHWM:"

/* Returns false for a process that has ended. */
static bool read_status(struct process_peak *process)
{
	char path[32], text[4096];

	snprintf(path, sizeof(path), "/proc/%d/status", process->pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;
	ssize_t size = read(fd, text, sizeof(text) - 1);

	close(fd);
	text[GREATER(size, 0)] = '\0';
	const char *peak = strstr(text, PEAK_FIELD), *name = text + strlen(NAME_FIELD);

	if (!peak || !starts_with(text, NAME_FIELD))
		return false;
	snprintf(process->name, sizeof(process->name), "%.*s", (int)strcspn(name, "\n"), name);
	process->bytes = strtoull(peak + strlen(PEAK_FIELD), NULL, 10) * 1024;
	return true;
}

/* A process that is new takes the place of the smallest, and of those, of the longest gone. */
static struct process_peak *entry_for(struct process_peaks *peaks, const struct process_peak *seen)
{
	struct process_peak *least = peaks->items;

	for (struct process_peak *entry = peaks->items;
	     entry < peaks->items + COUNT_OF(peaks->items); entry++) {
		if (entry->pid == seen->pid && same_text(entry->name, seen->name))
			return entry;
		if (entry->bytes != least->bytes ? entry->bytes < least->bytes
						 : entry->last_seen < least->last_seen)
			least = entry;
	}
	*least = *seen;
	least->bytes = 0;
	return least;
}

void process_peaks_look(struct process_peaks *peaks, const struct descendants *descendants)
{
	double now = seconds_now();

	for (size_t i = 0; i < descendants->count; i++) {
		struct process_peak seen = {descendants->pids[i], .first_seen = now};

		if (!read_status(&seen))
			continue;
		struct process_peak *entry = entry_for(peaks, &seen);

		entry->last_seen = now;
		if (now - entry->first_seen >= LEAST_SECONDS)
			entry->bytes = GREATER(entry->bytes, seen.bytes);
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct process_peak *a = left, *b = right;

	return COMPARE(b->bytes, a->bytes);
}

void process_peaks_write(struct process_peaks *peaks, char text[PEAKS_TEXT_SIZE])
{
	size_t length = 0;

	qsort(peaks->items, COUNT_OF(peaks->items), sizeof(*peaks->items), largest_first);
	*text = '\0';
	for (size_t i = 0; i < MOST_PROCESS_PEAKS && peaks->items[i].bytes; i++)
		length += (size_t)snprintf(text + length, PEAKS_TEXT_SIZE - length,
					   "%" PRIu64 " %s\n", peaks->items[i].bytes,
					   peaks->items[i].name);
}
