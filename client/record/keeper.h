/*
 * The keeper is a small process between perfq and a command that is measured. It holds the command
 * back until perf has attached, adopts the processes that outlive it, and measures them all. It is
 * a fresh copy of this program, since a command's peak memory starts at that of its parent.
 */
#pragma once

#include "client/record/process.h"
#include "client/record/process_peaks.h"

/* As the first argument, this makes the program a keeper. */
#define KEEPER_ARGUMENT "--keeper"

struct keeper {
	struct running process;
	int socket;
	pid_t command; /* 0 if the keeper could not start */
};

struct keeper_report {
	int status;
	double seconds, switches, page_faults;
	uint64_t peak_memory;
	char process_peaks[PEAKS_TEXT_SIZE];
	char straggler[16]; /* the name of a process that did not end in time, or empty */
	double patience;    /* how many seconds it was given */
};

/*
 * With OUTPUT_INHERIT, stragglers are left running, and otherwise they are ended. The keeper passes
 * on the signals that this process sends it, and ends everything if this process dies.
 */
struct keeper keeper_start(const struct launch *launch, enum output_use use);
/* Lets the command run. */
void keeper_release(struct keeper *keeper);
/* Waits for the end. False if the command was never released, or if the keeper was killed. */
bool keeper_finish(struct keeper *keeper, struct keeper_report *report, const char **output);

/* `arguments` are those after KEEPER_ARGUMENT. */
_Noreturn void keeper_main(char **arguments);
