#include "server/process/detach.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/net/listener.h"

enum {
	READY_FD = 3
};

static _Noreturn void await_child(pid_t child, int ready)
{
	char byte;
	int status;

	if (read(ready, &byte, 1) == 1)
		_exit(0);
	if (waitpid(child, &status, 0) != child)
		_exit(2);
	if (WIFSIGNALED(status))
		fprintf(stderr, "perfqd: died while starting: %s\n", strsignal(WTERMSIG(status)));
	_exit(status == 0 ? 0 : 2);
}

static void close_from(int first)
{
	if (close_range((unsigned)first, UINT_MAX, 0) == 0)
		return;
	/* Linux before 5.9. */
	for (long fd = LESSER(sysconf(_SC_OPEN_MAX), 65536) - 1; fd >= first; fd--)
		close((int)fd);
}

struct error *detach_begin(void)
{
	int ends[2];

	if (pipe(ends) != 0)
		return error_errno(errno, "cannot create a pipe");
	pid_t child = fork();

	if (child < 0)
		return error_errno(errno, "cannot go into the background");
	if (child > 0) {
		close(ends[1]);
		await_child(child, ends[0]);
	}
	setsid();
	dup2(ends[1], READY_FD);
	close_from(READY_FD + 1);
	/* It belongs to whichever service the client runs in. */
	unsetenv("NOTIFY_SOCKET");
	return NULL;
}

void detach_finish(const char *socket)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC), log = -1;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s.log", socket);
	error_free(listener_open_own_file(path, O_WRONLY | O_APPEND, &log));
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(log >= 0 ? log : null, STDERR_FILENO);
	close(null);
	if (log >= 0)
		close(log);
	UNUSED ssize_t written = write(READY_FD, "", 1);

	close(READY_FD);
}
