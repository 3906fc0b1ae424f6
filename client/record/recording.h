/* Records one run of a command. Whatever goes wrong is a result, and never ends this program. */
#pragma once

#include "client/record/perf_command.h"

struct recorded {
	/* Of the command alone, as from waitpid. It is 0 if a problem kept it from starting. */
	int status;
	const char
		*output; /* the end of its standard output and error, or why it could not start */
	/* These cover the command and all that it started, and nothing of perf or perfq. */
	double seconds, switches;
	uint64_t peak_memory; /* the largest resident size of any one process, in bytes */
	/*
	 * NULL, or a sentence on why the run cannot be used though the command is not at fault, as
	 * when perf failed or the disk is full. There is then no new file. Look at this first.
	 */
	const char *problem;
	double page_faults;
	const char *process_peaks; /* the value of NOTE_PROCESS_PEAKS */
};

/*
 * Writes the recording to `path`, with the notes `peak-memory` and `exit-status`, also if the
 * command fails. A file that is in the way becomes FILE.old. The launch's reader gets both output
 * streams. Processes that outlive the command are part of the run; if they do not end soon, they
 * are ended, and that is a problem.
 */
struct recorded recording_make(const struct perf_plan *plan, const struct launch *launch,
			       const char *path);

struct keeper;

/* Is called once the command runs, and must see to its end. */
struct attendant {
	void (*attend)(void *context, struct keeper *keeper);
	void *context;
};

/* As recording_make(), for a command that does not end by itself. Without a plan, perf is not run.
 */
struct recorded recording_make_while(const struct perf_plan *plan, const struct launch *launch,
				     const char *path, struct attendant attendant);
/* Runs and measures a command in the same way, but without perf. */
struct recorded recording_warm_up(const struct launch *launch);
/*
 * As recording_make(), for a user who is watching. The command gets our standard streams and our
 * signals, and what outlives it is left running. `launch->words` is empty with -a or -p.
 * Sets *was_stopped if a signal asked for the end.
 */
struct recorded recording_make_attended(const struct perf_plan *plan, const struct launch *launch,
					const char *path, bool *was_stopped);

/* Adds a note (proto/notes.h), before the daemon reads the file. Returns NULL, or the problem. */
const char *recording_add_note(const char *path, const char *key, const char *value);
/*
 * Has the daemon keep the recording's binaries and sources, and returns once the store has them.
 * What goes wrong is printed as a warning, as are the recording's own faults, such as lost samples.
 */
void recording_keep(const char *path);
