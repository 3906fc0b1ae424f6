/*
 * perf, and the two filters of perfqd that turn its output into a sealed recording: one that has
 * call chains where perf has copies of the stack (daemon/server/process/sealing.h).
 */
#pragma once

#include "client/record/perf_command.h"

struct recorder {
	const struct perf_plan *plan;
	const char *path;
	pid_t command_pid;
	struct command_line line; /* perf's, without the words that tie it to this process */
	struct running perf, spooler;
	int spool;		 /* a file without a name, or -1 */
	int lifeline;		 /* perf records until this is closed; -1 if there is no command */
	bool is_ready;		 /* it has begun to record */
	bool owns_runtime_files; /* perfq asked the runtimes for them, and so removes them */
	const char *perf_said;
};

/*
 * Returns once perf records, with NULL; or with a problem, and then nothing is left to finish.
 * `command_pid` is waiting to run the launch, or is 0 if the user's options say what to record.
 */
const char *recorder_start(struct recorder *recorder, const struct perf_plan *plan,
			   const struct launch *launch, pid_t command_pid, const char *path);
/* Ends the recording, and writes the file if `is_wanted`. Returns NULL, or the problem. */
const char *recorder_finish(struct recorder *recorder, bool is_wanted);
