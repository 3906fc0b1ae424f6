#include "client/record/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/io/files.h"
#include "client/record/runtimes.h"
#include "client/rpc/daemon.h"

#define PIPE_BYTES (1 << 20)
/*
 * perf starts its own command once it is recording, and stops when that ends. This one says that it
 * has started, and ends when we close its input, or die. So no version of perf needs a signal.
 */
#define LIFELINE_SCRIPT "trap '' TERM; echo >&0; read line; exit 0"

static const char *cannot_write(const char *path)
{
	return text_format("cannot write %s: %s", path, strerror(errno));
}

/* With --threads or --kcore, a recording is a folder that has a file of this name. */
static bool is_folder_of_perf(const char *path)
{
	static const char magic[] = "PERFILE2";
	char start[sizeof(magic)] = "";
	int fd = open(text_format("%s/data", path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool has_magic = read(fd, start, strlen(magic)) > 0 && same_text(start, magic);

	close(fd);
	return has_magic;
}

/* Only a regular file can be replaced by a rename, and a link leads to the file that is meant. */
static const char *choose_path(struct recorder *recorder, const char *path)
{
	struct stat status;
	char *target =
		lstat(path, &status) == 0 && S_ISLNK(status.st_mode) ? realpath(path, NULL) : NULL;

	recorder->path = text_format("%s", target ? target : path);
	free(target);
	if (!same_text(path, "-") && stat(path, &status) == 0 && !S_ISREG(status.st_mode) &&
	    !(recorder->plan->is_unsealed && (!S_ISDIR(status.st_mode) || is_folder_of_perf(path))))
		return text_format("cannot write the recording to %s, which is %s; name a file",
				   path, S_ISDIR(status.st_mode) ? "a folder" : "no regular file");
	return NULL;
}

static int open_draft(const struct recorder *recorder, char **name)
{
	const char *path = recorder->path;

	*name = text_format("%.*s.perfq-XXXXXX", (int)(base_name(path) - path), path);
	return mkostemp(*name, O_CLOEXEC);
}

/* Returns the descriptor that perf is to write to, or -1. */
static int start_spooler(struct recorder *recorder)
{
	char *name;
	int ends[2];

	recorder->spool = open_draft(recorder, &name);
	if (recorder->spool < 0 || unlink(name) != 0 || pipe2(ends, O_CLOEXEC) != 0)
		return -1;
	fcntl(ends[1], F_SETPIPE_SZ, PIPE_BYTES);
	recorder->spooler = process_begin_tool(COMMAND_LINE(daemon_program(), "--spool"), ends[0],
					       recorder->spool);
	close(ends[0]);
	return ends[1];
}

static void start_perf(struct recorder *recorder, const struct launch *launch, int output)
{
	const struct perf_plan *plan = recorder->plan;
	const char *program = recorder->command_pid ? launch_program(launch) : NULL;
	struct command_line line =
		perf_plan_command(plan, plan->is_unsealed ? recorder->path : "-", program);
	int ends[2] = {-1, -1};
	char byte;

	if (recorder->command_pid) {
		socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
		if (!perf_plan_names_tasks(plan))
			command_line_add(&line, "-p", text_format("%d", recorder->command_pid));
		command_line_add(&line, "--", "/bin/sh", "-c", LIFELINE_SCRIPT);
	}
	recorder->line = perf_plan_shown(plan, recorder->path, launch);
	recorder->perf = process_begin_tool(line.words, ends[1], output);
	recorder->lifeline = ends[0];
	close(ends[1]);
	recorder->is_ready =
		!recorder->command_pid || TEMP_FAILURE_RETRY(read(ends[0], &byte, 1)) == 1;
}

const char *recorder_start(struct recorder *recorder, const struct perf_plan *plan,
			   const struct launch *launch, pid_t command_pid, const char *path)
{
	*recorder = (struct recorder){plan, .command_pid = command_pid, .spool = -1};
	recorder->owns_runtime_files = command_pid && !perf_plan_names_tasks(plan) &&
				       !runtimes_are_switched_by_user(launch);
	const char *problem = choose_path(recorder, path);

	if (problem)
		return problem;
	int output = plan->is_unsealed ? dup(STDOUT_FILENO) : start_spooler(recorder);

	if (output < 0) {
		problem = cannot_write(path);
		close(recorder->spool);
		return problem;
	}
	fcntl(output, F_SETFD, FD_CLOEXEC);
	start_perf(recorder, launch, output);
	close(output);
	return recorder->is_ready ? NULL : recorder_finish(recorder, false);
}

/* The kernel takes a long time to print this list, so one copy serves all runs. Children inherit
 * it. */
static int open_kallsyms(void)
{
	static int copy = -1;

	if (copy < 0) {
		int list = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
		char block[65536];

		copy = memfd_create("kallsyms", MFD_CLOEXEC);
		for (ssize_t size; (size = read(list, block, sizeof(block))) > 0;)
			file_write_all(copy, block, (size_t)size);
		close(list);
	}
	return dup(copy);
}

/* As one line, without the summary that perf always prints. */
static const char *without_chatter(const char *errors)
{
	struct builder said = {0};
	char *rest = text_format("%s", errors);

	for (const char *line; (line = strsep(&rest, "\n"));)
		if (*line && !starts_with(line, "[ perf record: "))
			builder_join(&said, " ", line + strspn(line, " \t"));
	return builder_text(&said);
}

static const char *filter_problem(const struct recorder *recorder, struct finished filter)
{
	if (filter.status == 0)
		return NULL;
	return text_format("cannot write %s: %s", recorder->path,
			   *filter.errors
				   ? without_chatter(filter.errors)
				   : text_format("perfqd %s", process_ending(filter.status)));
}

/* As with perf, the last recording stays as FILE.old. */
static bool put_in_place(const char *draft, const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && status.st_size > 0 &&
	    rename(path, text_format("%s.old", path)) != 0)
		return false;
	return rename(draft, path) == 0;
}

static const char *seal(const struct recorder *recorder)
{
	struct command_line line = {0};
	char *draft;
	int output = open_draft(recorder, &draft);

	if (output < 0)
		return cannot_write(recorder->path);
	int kallsyms = perf_plan_sees_kernel(recorder->plan) ? open_kallsyms() : -1;

	command_line_add(
		&line, daemon_program(), "--seal", text_format("%d", recorder->command_pid),
		kallsyms < 0 ? "/proc/kallsyms" : text_format("/proc/self/fd/%d", kallsyms),
		recorder->owns_runtime_files ? "remove" : "leave");
	command_line_extend(&line, recorder->line.words);
	struct running sealer = process_begin_tool(line.words, recorder->spool, output);
	const char *problem = filter_problem(recorder, process_finish(&sealer));

	close(kallsyms);
	if (close(output) != 0 && !problem)
		problem = cannot_write(recorder->path);
	if (!problem && !put_in_place(draft, recorder->path))
		problem = cannot_write(recorder->path);
	if (problem)
		unlink(draft);
	return problem;
}

/* Without a command, a signal is the usual way to stop perf, which then ends by that signal. */
static bool has_failed(const struct recorder *recorder, int status)
{
	bool was_stopped = !recorder->command_pid && WIFSIGNALED(status) &&
			   (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM);

	return !recorder->is_ready || (status != 0 && !was_stopped);
}

const char *recorder_finish(struct recorder *recorder, bool is_wanted)
{
	close(recorder->lifeline);
	struct finished perf = process_finish(&recorder->perf);
	/* perf fails too if the spooler does, so the spooler has the cause. */
	const char *problem =
		recorder->spool < 0 ? NULL
				    : filter_problem(recorder, process_finish(&recorder->spooler));

	recorder->perf_said = without_chatter(perf.errors);
	if (!problem && has_failed(recorder, perf.status))
		problem = text_format("perf %s%s%s", process_ending(perf.status),
				      *recorder->perf_said ? ": " : "", recorder->perf_said);
	if (!problem && is_wanted && recorder->spool >= 0)
		problem = seal(recorder);
	close(recorder->spool);
	return problem;
}
