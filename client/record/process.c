#include "client/record/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/io/output.h"
#include "client/io/progress.h"
#include "client/record/environment.h"

/* A benchmark may print gigabytes, and only the end says why it failed. */
#define KEPT_ERROR_BYTES ((size_t)8192)
#define POLL_MILLISECONDS 10
/* Time for programs such as git and make to remove their half-written files. */
#define GRACE_SECONDS 1.0
#define UNQUOTED "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"

void command_line_extend(struct command_line *line, const char *const *words)
{
	for (; *words; words++) {
		size_t with_end = line->count + (line->words != NULL);

		if (!line->words)
			*APPEND(line->words, with_end) = NULL;
		line->words[line->count++] = *words;
		*APPEND(line->words, with_end) = NULL;
	}
}

const char *command_line_shown(const char *const *words)
{
	struct builder shown = {0};

	for (; *words; words++) {
		bool is_plain = **words && !(*words)[strspn(*words, UNQUOTED)];

		builder_join(&shown, " ", is_plain ? *words : "'");
		if (is_plain)
			continue;
		for (const char *at = *words; *at; at++)
			builder_put(&shown, *at == '\'' ? "'\\''" : text_copy(at, 1));
		builder_put(&shown, "'");
	}
	return builder_text(&shown);
}

static const char *runnable(const char *path, const char *folder)
{
	struct stat status;

	if (folder && *path != '/')
		path = text_format("%s/%s", folder, path);
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0
		       ? path
		       : NULL;
}

const char *launch_program(const struct launch *launch)
{
	const char *name = *launch->words, *list = environment_get(launch->environment, "PATH");
	const char *found = NULL;

	if (strchr(name, '/'))
		return runnable(name, launch->folder);
	char *rest = text_format("%s", list ? list : "/bin:/usr/bin");

	for (const char *place; !found && (place = strsep(&rest, ":"));)
		found = runnable(text_format("%s/%s", *place ? place : ".", name), launch->folder);
	return found;
}

const char *program_find(const char *name, const char *folder)
{
	return launch_program(&(struct launch){COMMAND_LINE(name), .folder = folder});
}

/* Returns an error number, or 0. The client ignores two signals, which a program would inherit. */
static int spawn(const struct launch *launch, const posix_spawn_file_actions_t *actions,
		 short flags, pid_t *pid)
{
	const char *program = strchr(*launch->words, '/') ? *launch->words : launch_program(launch);
	posix_spawnattr_t attributes;
	sigset_t signals;

	if (!program)
		return ENOENT;
	posix_spawnattr_init(&attributes);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawnattr_setflags(&attributes, (short)(flags | POSIX_SPAWN_SETSIGDEF));
	/* Where our caller ignores this signal, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	int error = posix_spawn(pid, program, actions, &attributes, (char *const *)launch->words,
				(char *const *)environment_list(launch->environment));

	posix_spawnattr_destroy(&attributes);
	return error;
}

/* Destroys the actions. */
static void begin(struct running *running, const struct launch *launch,
		  posix_spawn_file_actions_t *actions, short flags)
{
	if (launch->folder)
		posix_spawn_file_actions_addchdir_np(actions, launch->folder);
	int error = spawn(launch, actions, flags, &running->pid);

	posix_spawn_file_actions_destroy(actions);
	if (error) {
		dprintf(running->errors.fd, "cannot run %s: %s\n", *launch->words, strerror(error));
		running->pid = 0;
		running->status = W_EXITCODE(STATUS_CANNOT_START, 0);
	}
}

/* -1 stands for /dev/null. */
static void redirect(posix_spawn_file_actions_t *actions, int fd, int standard)
{
	if (fd < 0)
		posix_spawn_file_actions_addopen(actions, standard, "/dev/null", O_RDWR, 0);
	else
		posix_spawn_file_actions_adddup2(actions, fd, standard);
}

struct running process_begin_tool(const char *const *words, int input, int output)
{
	struct output_reader none = {0};
	struct running running = {.output = capture_open(0, none),
				  .errors = capture_open(KEPT_ERROR_BYTES, none)};
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	redirect(&actions, input, STDIN_FILENO);
	redirect(&actions, output, STDOUT_FILENO);
	redirect(&actions, running.errors.fd, STDERR_FILENO);
	begin(&running, &(struct launch){.words = words}, &actions,
	      POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	return running;
}

struct running process_begin(const struct launch *launch, enum output_use use)
{
	struct output_reader none = {0};
	bool is_merged = use == OUTPUT_WITH_ERRORS;
	struct running running = {
		.output = capture_open(use == OUTPUT_KEEP ? SIZE_MAX : 0,
				       is_merged ? none : launch->reader),
		.errors = capture_open(KEPT_ERROR_BYTES,
				       is_merged ? launch->reader : launch->error_reader)};
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	if (use != OUTPUT_INHERIT) {
		int output = is_merged ? running.errors.fd : running.output.fd;

		posix_spawn_file_actions_addopen(&actions, STDIN_FILENO,
						 launch->input ? launch->input : "/dev/null",
						 O_RDONLY, 0);
		redirect(&actions, use == OUTPUT_DROP ? -1 : output, STDOUT_FILENO);
		redirect(&actions, running.errors.fd, STDERR_FILENO);
	}
	begin(&running, launch, &actions, use == OUTPUT_INHERIT ? POSIX_SPAWN_SETSIGMASK : 0);
	return running;
}

bool process_poll(struct running *running)
{
	if (!running->pid)
		return true;
	/* Where the kernel has no pidfd, poll() ignores the descriptor and only sleeps. */
	struct pollfd end = {(int)syscall(SYS_pidfd_open, running->pid, 0), POLLIN, 0};

	poll(&end, 1, POLL_MILLISECONDS);
	if (end.fd >= 0)
		close(end.fd);
	if (waitpid(running->pid, &running->status, WNOHANG) != 0)
		running->pid = 0;
	capture_drain(&running->output);
	capture_drain(&running->errors);
	return !running->pid;
}

struct finished process_finish(struct running *running)
{
	struct finished finished = {0};
	size_t error_length;

	while (!process_poll(running))
		continue;
	finished.status = running->status;
	finished.output = capture_close(&running->output, &finished.length);
	finished.errors = capture_close(&running->errors, &error_length);
	return finished;
}

struct finished process_launch(const struct launch *launch, enum output_use use)
{
	struct running running = process_begin(launch, use);

	return process_finish(&running);
}

struct finished process_run(const char *const *words, const char *folder, enum output_use use)
{
	return process_launch(&(struct launch){words, .folder = folder}, use);
}

const char *process_ending(int status)
{
	return WIFSIGNALED(status)
		       ? text_format("was ended by a signal: %s", strsignal(WTERMSIG(status)))
		       : text_format("failed with status %d", WEXITSTATUS(status));
}

void process_fail(const struct finished *finished, const char *what)
{
	fail_with((struct failure){"command-failed",
				   text_format("%s %s", what, process_ending(finished->status)),
				   finished->errors});
}

const struct child_process *process_list_children(pid_t parent, size_t *count)
{
	struct child_process *children = NULL;
	glob_t processes = {0};

	*count = 0;
	/* Not every kernel has /proc/PID/task/TID/children. */
	glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &processes);
	for (size_t i = 0; i < processes.gl_pathc; i++) {
		char line[128] = "";
		int fd = open(processes.gl_pathv[i], O_RDONLY | O_CLOEXEC);

		if (fd < 0)
			continue;
		/* The line is "PID (NAME) STATE PARENT ...", and NAME can hold anything. */
		const char *name_end =
			read(fd, line, sizeof(line) - 1) > 0 ? strrchr(line, ')') : NULL;

		close(fd);
		if (!name_end || strtol(name_end + strlen(") S"), NULL, 10) != parent)
			continue;
		const char *name = line + strcspn(line, "(") + 1;

		*APPEND(children, *count) = (struct child_process){
			(pid_t)strtol(line, NULL, 10), text_copy(name, (size_t)(name_end - name))};
	}
	globfree(&processes);
	return children;
}

const struct child_process *process_list_descendants(pid_t ancestor, size_t *count)
{
	struct child_process *all = NULL;

	*count = 0;
	for (size_t searched = 0; searched <= *count; searched++) {
		size_t child_count;
		const struct child_process *children = process_list_children(
			searched ? all[searched - 1].pid : ancestor, &child_count);

		for (size_t i = 0; i < child_count; i++)
			*APPEND(all, *count) = children[i];
	}
	return all;
}

size_t process_signal_children(pid_t parent, int signal_number)
{
	size_t count, signalled = 0;
	const struct child_process *children = process_list_children(parent, &count);

	for (size_t i = 0; i < count; i++)
		signalled += kill(children[i].pid, signal_number) == 0;
	return signalled;
}

sigset_t process_passed_signals(void)
{
	static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		sigaddset(&signals, numbers[i]);
	return signals;
}

/* Each program that ends leaves its children to this process. */
void process_end_descendants(void)
{
	double deadline = seconds_now() + GRACE_SECONDS;

	while (process_signal_children(getpid(), seconds_now() < deadline ? SIGTERM : SIGKILL)) {
		poll(NULL, 0, 2 * POLL_MILLISECONDS);
		while (waitpid(-1, NULL, WNOHANG) > 0)
			continue;
	}
}

void process_exit_like(int status)
{
	sigset_t none;

	if (WIFSIGNALED(status)) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
		signal(WTERMSIG(status), SIG_DFL);
		raise(WTERMSIG(status));
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
	}
	exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_ERROR);
}
