#include "client/rpc/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/base/memory.h"
#include "client/io/progress.h"

#define DAEMON_NAME "perfqd"
#define START_SECONDS 15
#define STOP_SECONDS 60
#define POLL_MICROSECONDS 2000

const char *daemon_connect(struct socket_path *path, int *fd)
{
	const char *name = path->address.sun_path, *problem = NULL;
	uid_t peer;

	*fd = -1;
	if (!socket_path_check(path))
		return text_format("%s", path->problem);
	int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (made < 0)
		return text_format("cannot make a socket: %s", strerror(errno));
	if (connect(made, (const struct sockaddr *)&path->address, sizeof(path->address)) != 0) {
		if (errno != ENOENT && errno != ECONNREFUSED)
			problem = text_format("cannot connect to %s: %s", name, strerror(errno));
	} else if (!socket_peer_is_self(made, &peer)) {
		problem = text_format("another user (uid %d) listens on %s; choose another place "
				      "with --socket or PERFQ_SOCKET",
				      (int)peer, name);
	} else {
		*fd = made;
		return NULL;
	}
	close(made);
	return problem;
}

bool daemon_is_alive(const struct socket_path *path)
{
	int fd = open(path->lock, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);

	if (fd < 0)
		return false;
	bool held = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;

	close(fd);
	return held;
}

const char *daemon_program(void)
{
	char self[PATH_MAX] = "";

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) > 0) {
		const char *beside =
			text_format("%.*s" DAEMON_NAME, (int)(base_name(self) - self), self);

		if (access(beside, X_OK) == 0)
			return beside;
	}
	return access(BINDIR "/" DAEMON_NAME, X_OK) == 0 ? BINDIR "/" DAEMON_NAME : DAEMON_NAME;
}

/* The programs are compared, because two builds can have one version number. */
bool daemon_is_outdated(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	struct stat running, ours;
	char program[PATH_MAX] = "";

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
		return false;
	const char *link = text_format("/proc/%d/exe", (int)peer.pid), *own = daemon_program();

	if (readlink(link, program, sizeof(program) - 1) < 0 ||
	    !starts_with(base_name(program), DAEMON_NAME) || *own != '/' ||
	    stat(link, &running) != 0 || stat(own, &ours) != 0)
		return false;
	/* An earlier file of the same size that is still there is taken for a copy. */
	return running.st_mtime < ours.st_mtime &&
	       (running.st_size != ours.st_size || running.st_nlink == 0);
}

/* The daemon gets none of our descriptors: whoever reads our output would wait for it for ever. */
static const char *spawn(const char *program, const struct socket_path *path, int log, pid_t *pid)
{
	const char *arguments[] = {program, "--socket", path->address.sun_path, "--detach", NULL};
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
#if __GLIBC_PREREQ(2, 34)
	posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
#endif
	int error = posix_spawnp(pid, program, &actions, NULL, (char *const *)arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	if (error == ENOENT)
		return "cannot find " DAEMON_NAME " beside perfq, in " BINDIR
		       " or on PATH; install it";
	return error ? text_format("cannot run %s: %s", program, strerror(error)) : NULL;
}

static const char *describe_failed_start(const char *program, int status, int log)
{
	char said[1024] = "";
	ssize_t length = pread(log, said, sizeof(said) - 1, 0);

	for (ssize_t i = 0; i < length; i++)
		if (said[i] == '\n')
			said[i] = i == length - 1 ? '\0' : ' ';
	if (*said)
		return text_format("cannot start the daemon: %s", said);
	if (WIFSIGNALED(status))
		return text_format("cannot start the daemon: %s: %s", program,
				   strsignal(WTERMSIG(status)));
	return text_format("cannot start the daemon: %s ended with status %d", program,
			   WEXITSTATUS(status));
}

static const char *start(const struct socket_path *path)
{
	const char *program = daemon_program();
	int log = memfd_create("perfqd-start", MFD_CLOEXEC), status = 0;
	pid_t pid;

	if (log < 0)
		return text_format("cannot start the daemon: %s", strerror(errno));
	/* Where our caller ignores this signal, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	const char *problem = spawn(program, path, log, &pid);

	while (!problem && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	if (status != 0)
		problem = describe_failed_start(program, status, log);
	close(log);
	return problem;
}

const char *daemon_connect_or_start(struct socket_path *path, int *fd)
{
	const char *problem = daemon_connect(path, fd);

	if (problem || *fd >= 0)
		return problem;
	if (!socket_path_prepare(path))
		return text_format("%s", path->problem);
	double deadline = seconds_now() + START_SECONDS;

	/* The holder of the lock may be about to listen, or about to leave. */
	for (problem = start(path); !problem;) {
		problem = daemon_connect(path, fd);
		if (problem || *fd >= 0)
			break;
		if (seconds_now() > deadline)
			return text_format(
				"no daemon answers on %s; end the process that holds %s, "
				"or choose another --socket",
				path->address.sun_path, path->lock);
		usleep(POLL_MICROSECONDS);
		if (!daemon_is_alive(path))
			problem = start(path);
	}
	return problem;
}

const char *daemon_await_exit(const struct socket_path *path, pid_t pid)
{
	double deadline = seconds_now() + STOP_SECONDS;

	/* Another client may start a successor between two looks at the lock. */
	while (daemon_is_alive(path) && (!pid || kill(pid, 0) == 0)) {
		if (seconds_now() > deadline)
			return text_format("the daemon has not stopped after %d seconds; end the "
					   "process that holds %s",
					   STOP_SECONDS, path->lock);
		usleep(POLL_MICROSECONDS);
	}
	return NULL;
}
