#include "client/record/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cli/sides.h"
#include "client/io/files.h"
#include "client/io/output.h"
#include "client/record/keeper.h"
#include "client/record/recorder.h"
#include "client/record/runtimes.h"
#include "client/rpc/rpc.h"
#include "proto/notes.h"

/* A shell adds this to the number of the signal that ended a command. */
#define SIGNALLED_STATUS 128

const char *recording_add_note(const char *path, const char *key, const char *value)
{
	struct note_trailer trailer = note_trailer_for(key, strlen(value));
	struct builder note = {0};
	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	builder_put(&note, value);
	builder_put(&note, key);
	builder_add(&note, (const char *)&trailer, sizeof(trailer));
	const char *problem = fd >= 0 && file_write_all(fd, note.bytes, note.length)
				      ? NULL
				      : text_format("cannot write %s: %s", path, strerror(errno));

	close(fd);
	return problem;
}

static const char *note_measures(const char *path, const struct recorded *run)
{
	int status = WIFSIGNALED(run->status) ? SIGNALLED_STATUS + WTERMSIG(run->status)
					      : WEXITSTATUS(run->status);
	struct stat file;

	/* With some of its options, perf writes a pipe, a folder, or files of other names. */
	if (same_text(path, "-") || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
		return NULL;
	const char *problem = recording_add_note(path, NOTE_PEAK_MEMORY,
						 text_format("%" PRIu64, run->peak_memory));

	if (!problem && *run->process_peaks)
		problem = recording_add_note(path, NOTE_PROCESS_PEAKS, run->process_peaks);
	return problem ? problem
		       : recording_add_note(path, NOTE_EXIT_STATUS, text_format("%d", status));
}

/* Returns whether a signal asked for the end. `terminal_reaches` says if it shares our terminal. */
static bool pass_signals(struct running *process, bool terminal_reaches)
{
	sigset_t signals = process_passed_signals();
	bool was_stopped = false;

	sigaddset(&signals, SIGCHLD);
	while (!process_poll(process)) {
		siginfo_t signal;

		if (sigtimedwait(&signals, &signal, &(struct timespec){.tv_sec = 1}) < 0 ||
		    signal.si_signo == SIGCHLD)
			continue;
		bool stops = signal.si_signo != SIGUSR1 && signal.si_signo != SIGUSR2;

		was_stopped |= stops;
		if (!terminal_reaches)
			kill(process->pid, stops ? SIGINT : signal.si_signo);
		else if (signal.si_code != SI_KERNEL)
			kill(process->pid, signal.si_signo);
	}
	return was_stopped;
}

static struct recorded finish_command(struct keeper *keeper, bool is_attended)
{
	struct keeper_report report;
	struct recorded run = {0};

	if (!keeper_finish(keeper, &report, &run.output)) {
		run.problem = text_format(
			"the command could not be measured: %s",
			keeper->command ? "its parent process was killed"
					: text_copy(run.output, strcspn(run.output, "\n")));
		return run;
	}
	run = (struct recorded){report.status,	    run.output,
				report.seconds,	    report.switches,
				report.peak_memory, .page_faults = report.page_faults};
	run.process_peaks = text_format("%s", report.process_peaks);
	if (*report.straggler && is_attended)
		notice("warning: `%s` outlives the command, and the rest of its work is not "
		       "recorded",
		       report.straggler);
	else if (*report.straggler && report.status == 0)
		run.problem =
			text_format("`%s` was still running %.0f seconds after the command had "
				    "ended, so the length of the run cannot be measured. It was "
				    "stopped. Have the command wait for it, or stop it",
				    report.straggler, report.patience);
	return run;
}

static void release(struct keeper *keeper, struct attendant attendant)
{
	keeper_release(keeper);
	if (attendant.attend && keeper->command)
		attendant.attend(attendant.context, keeper);
}

static struct recorded run_command(const struct launch *launch, struct attendant attendant)
{
	struct keeper keeper = keeper_start(launch, OUTPUT_WITH_ERRORS);

	release(&keeper, attendant);
	return finish_command(&keeper, false);
}

struct recorded recording_warm_up(const struct launch *launch)
{
	return run_command(launch, (struct attendant){0});
}

static const char *finish_recorder(struct recorder *recorder, bool is_wanted, bool is_attended)
{
	const char *problem = recorder_finish(recorder, is_wanted);

	if (is_attended && !problem && *recorder->perf_said)
		notice("perf says: %s", recorder->perf_said);
	return problem;
}

/* `was_stopped` is NULL unless a user attends. */
static struct recorded record_command(const struct perf_plan *plan, const struct launch *launch,
				      const char *path, struct attendant attendant,
				      bool *was_stopped)
{
	struct launch switched = *launch;

	/* Only sealing takes the runtimes' files in, and clears them away. */
	if (!plan->is_raw)
		switched.environment = runtimes_environment(launch);
	struct keeper keeper =
		keeper_start(&switched, was_stopped ? OUTPUT_INHERIT : OUTPUT_WITH_ERRORS);
	struct recorder recorder;

	if (!keeper.command)
		return finish_command(&keeper, was_stopped);
	const char *problem = recorder_start(&recorder, plan, launch, keeper.command, path);

	if (problem) {
		finish_command(&keeper, was_stopped);
		return (struct recorded){.output = "", .problem = problem};
	}
	release(&keeper, attendant);
	if (was_stopped)
		*was_stopped |= pass_signals(&keeper.process, true);
	struct recorded run = finish_command(&keeper, was_stopped);

	problem = finish_recorder(&recorder, !run.problem, was_stopped);
	if (!run.problem)
		run.problem = problem ? problem : note_measures(recorder.path, &run);
	return run;
}

struct recorded recording_make(const struct perf_plan *plan, const struct launch *launch,
			       const char *path)
{
	return record_command(plan, launch, path, (struct attendant){0}, NULL);
}

struct recorded recording_make_while(const struct perf_plan *plan, const struct launch *launch,
				     const char *path, struct attendant attendant)
{
	return plan ? record_command(plan, launch, path, attendant, NULL)
		    : run_command(launch, attendant);
}

static struct recorded record_running_tasks(const struct perf_plan *plan,
					    const struct launch *launch, const char *path,
					    bool *was_stopped)
{
	struct recorder recorder;
	struct recorded run = {.output = "",
			       .problem = recorder_start(&recorder, plan, launch, 0, path)};

	if (run.problem)
		return run;
	*was_stopped |= pass_signals(&recorder.perf, false);
	run.status = recorder.perf.status;
	run.problem = finish_recorder(&recorder, true, true);
	return run;
}

struct recorded recording_make_attended(const struct perf_plan *plan, const struct launch *launch,
					const char *path, bool *was_stopped)
{
	sigset_t signals = process_passed_signals(), before;

	/* They stay blocked until the file is written, so that a second Ctrl-C does not lose it. */
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, &before);
	struct recorded run =
		*launch->words
			? record_command(plan, launch, path, (struct attendant){0}, was_stopped)
			: record_running_tasks(plan, launch, path, was_stopped);

	for (int number; (number = sigtimedwait(&signals, NULL, &(struct timespec){0})) > 0;)
		*was_stopped |= number != SIGCHLD && number != SIGUSR1 && number != SIGUSR2;
	sigprocmask(SIG_SETMASK, &before, NULL);
	return run;
}

/* `info` is asked for its warnings. */
static void load_and_check(void *params)
{
	cJSON *waiting = cJSON_Duplicate(params, true);

	json_set(waiting, "wait", cJSON_CreateTrue());
	rpc_call("load", waiting);
	rpc_call("info", params);
}

void recording_keep(const char *path)
{
	cJSON *params = cJSON_CreateObject();

	json_append(params, "files", cJSON_CreateString(path_absolute(path)));
	params_add_cwd(params);
	const char *problem = fail_catch(load_and_check, params);

	if (problem)
		notice("warning: the binaries and sources of %s are not kept: %s", path, problem);
}
