/*
 * The kernel reports only the greatest peak of memory among a command's processes. The peaks of the
 * others can be read only while they live, so what a process gains after the last look is missed.
 */
#pragma once

#include <stdint.h>

#include "client/record/stack_pages.h"

enum {
	PEAKS_TEXT_SIZE = 320
};

/* One program in one process. */
struct process_peak {
	pid_t pid;
	char name[16];
	double first_seen, last_seen;
	uint64_t bytes; /* 0 until it has lived long enough to be measured */
};

struct process_peaks {
	struct process_peak items[MOST_FOLLOWED_PROCESSES];
};

void process_peaks_look(struct process_peaks *peaks, const struct descendants *descendants);
/* Writes the value of NOTE_PROCESS_PEAKS. */
void process_peaks_write(struct process_peaks *peaks, char text[PEAKS_TEXT_SIZE]);
