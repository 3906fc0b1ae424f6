#include "client/record/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/render/output.h"
#include "client/render/progress.h"
#include "client/render/text.h"

/* A benchmark may print gigabytes, and only the end says why it failed. */
#define KEPT_ERROR_BYTES ((size_t)8192)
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

const char *program_find(const char *name, const char *folder)
{
	const char *list = getenv("PATH"), *found = NULL;

	if (strchr(name, '/'))
		return runnable(name, folder);
	char *rest = text_format("%s", list ? list : "/bin:/usr/bin");

	for (const char *place; !found && (place = strsep(&rest, ":"));)
		found = runnable(text_format("%s/%s", *place ? place : ".", name), folder);
	return found;
}

/* The client ignores two signals, which a program would inherit. */
static pid_t spawn(const char *const *words, const posix_spawn_file_actions_t *actions,
		   bool unblocks_signals)
{
	posix_spawnattr_t attributes;
	sigset_t signals;
	pid_t pid;

	posix_spawnattr_init(&attributes);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawnattr_setflags(&attributes,
				 unblocks_signals ? POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK
						  : POSIX_SPAWN_SETSIGDEF);
	/* Where our caller ignores this signal, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	int error = posix_spawnp(&pid, *words, actions, &attributes, (char *const *)words, environ);

	posix_spawnattr_destroy(&attributes);
	if (error)
		fail("cannot run %s: %s", *words, strerror(error));
	return pid;
}

pid_t process_start(const char *const *words)
{
	return spawn(words, NULL, true);
}

/* Reads at most the last `most` bytes, and closes the file. */
static const char *take_end(int fd, size_t most, size_t *length)
{
	size_t size = (size_t)lseek(fd, 0, SEEK_END), wanted = LESSER(size, most);
	char *bytes = memory_get(wanted + 1);
	ssize_t got = pread(fd, bytes, wanted, (off_t)(size - wanted));

	close(fd);
	*length = got > 0 ? (size_t)got : 0;
	return bytes;
}

struct finished process_run(const char *const *words, const char *folder, enum output_use use)
{
	int output = memfd_create("output", MFD_CLOEXEC),
	    errors = memfd_create("errors", MFD_CLOEXEC);
	posix_spawn_file_actions_t actions;
	struct finished finished = {0};
	size_t error_length;

	/* Processes that share a memfd can overwrite each other's output, unless they append. */
	if (output < 0 || errors < 0 || fcntl(errors, F_SETFL, O_APPEND) != 0)
		fail("cannot run %s: %s", *words, strerror(errno));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	if (use == OUTPUT_DROP)
		posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	else
		posix_spawn_file_actions_adddup2(&actions, use == OUTPUT_KEEP ? output : errors,
						 STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
	if (folder)
		posix_spawn_file_actions_addchdir_np(&actions, folder);
	pid_t pid = spawn(words, &actions, false);

	posix_spawn_file_actions_destroy(&actions);
	while (waitpid(pid, &finished.status, 0) < 0 && errno == EINTR)
		continue;
	finished.output = take_end(output, SIZE_MAX, &finished.length);
	finished.errors = take_end(errors, KEPT_ERROR_BYTES, &error_length);
	return finished;
}

void process_fail(const struct finished *finished, const char *what)
{
	char *rest = text_format("%s", finished->errors);

	progress_clear();
	for (const char *line; (line = strsep(&rest, "\n")) && (rest || *line);)
		fprintf(stderr, "%s\n", text_safe(text_expand_tabs(line)));
	if (WIFSIGNALED(finished->status))
		fail("%s was ended by a signal: %s", what, strsignal(WTERMSIG(finished->status)));
	fail("%s failed with status %d", what, WEXITSTATUS(finished->status));
}

size_t process_signal_children(pid_t parent, int signal_number)
{
	glob_t processes = {0};
	size_t count = 0;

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
		if (name_end && strtol(name_end + strlen(") S"), NULL, 10) == parent)
			count += kill((pid_t)strtol(line, NULL, 10), signal_number) == 0;
	}
	globfree(&processes);
	return count;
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
