#include "server/net/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/process/clock.h"

enum {
	LOCK_PATIENCE_MS = 5000
};

static struct error *path_problem(const struct listener *listener)
{
	return error_new(ERROR_IO, "%s", listener->path.problem);
}

struct error *listener_open_own_file(const char *path, int flags, int *out)
{
	int fd = open(path, flags | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
	struct stat status;

	if (fd < 0)
		return error_errno(errno, "cannot open %s", path);
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
	    status.st_nlink <= 1) {
		*out = fd;
		return NULL;
	}
	close(fd);
	return error_new(ERROR_PERMISSION,
			 "%s is not a plain file of this user's; remove it, or choose another "
			 "place with --socket or PERFQ_SOCKET",
			 path);
}

static int new_socket(void)
{
	return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static bool is_answered(const struct sockaddr_un *address)
{
	int fd = new_socket();

	if (fd < 0)
		return false;
	bool answered = connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0 ||
			errno == EAGAIN;

	close(fd);
	return answered;
}

static struct error *taken(const struct listener *listener, bool *is_taken)
{
	*is_taken = true;
	return error_new(ERROR_IO, "another daemon is already running on %s; `perfq stop` ends it",
			 listener->path.address.sun_path);
}

/* A holder that does not answer is starting or stopping, so it is worth a wait. */
static struct error *take_lock(struct listener *listener, bool *is_taken)
{
	int64_t deadline = clock_ms() + LOCK_PATIENCE_MS;

	TRY(listener_open_own_file(listener->path.lock, O_RDWR, &listener->lock_fd));
	while (flock(listener->lock_fd, LOCK_EX | LOCK_NB) != 0) {
		if (errno != EWOULDBLOCK)
			return error_errno(errno, "cannot lock %s", listener->path.lock);
		if (clock_ms() > deadline ||
		    (!listener->is_inherited && is_answered(&listener->path.address)))
			return taken(listener, is_taken);
		usleep(1000);
	}
	return NULL;
}

static struct error *listen_at_path(struct listener *listener)
{
	const struct sockaddr_un *address = &listener->path.address;
	struct stat status;
	int fd = new_socket();

	/* bind() gives the file the socket's mode, so nobody else can connect even for a moment. */
	if (fd < 0 || fchmod(fd, 0600) != 0 ||
	    bind(fd, (const struct sockaddr *)address, sizeof(*address)) != 0 ||
	    listen(fd, SOMAXCONN) != 0 || stat(address->sun_path, &status) != 0) {
		struct error *error = error_errno(errno, "cannot listen on %s", address->sun_path);

		if (fd >= 0)
			close(fd);
		return error;
	}
	listener->fd = fd;
	listener->bound = file_identity_of(&status);
	return NULL;
}

static struct error *adopt(struct listener *listener, bool *is_taken)
{
	struct sockaddr_un address = {0};
	socklen_t size = sizeof(address) - 1;

	if (getsockname(listener->fd, (struct sockaddr *)&address, &size) != 0 ||
	    !address.sun_path[0])
		return error_new(ERROR_UNSUPPORTED, "the activated socket must have a path");
	if (!socket_path_choose(&listener->path, address.sun_path))
		return path_problem(listener);
	return take_lock(listener, is_taken);
}

struct error *listener_open(struct listener *listener, const char *option, int inherited,
			    bool *is_taken)
{
	*listener = (struct listener){.fd = inherited, .is_inherited = inherited >= 0};
	if (listener->is_inherited)
		return adopt(listener, is_taken);
	if (!socket_path_choose(&listener->path, option) || !socket_path_prepare(&listener->path))
		return path_problem(listener);
	TRY(take_lock(listener, is_taken));
	/* A service manager listens without the lock. */
	if (is_answered(&listener->path.address))
		return taken(listener, is_taken);
	unlink(listener->path.address.sun_path);
	return listen_at_path(listener);
}

static bool leads_to(const char *path, uint64_t device, uint64_t inode)
{
	struct stat status;

	return stat(path, &status) == 0 && status.st_dev == device && status.st_ino == inode;
}

bool listener_is_reachable(const struct listener *listener)
{
	return listener->is_inherited || leads_to(listener->path.address.sun_path,
						  listener->bound.device, listener->bound.inode);
}

struct error *listener_restore(struct listener *listener)
{
	struct stat lock;
	int old = listener->fd;

	if (fstat(listener->lock_fd, &lock) != 0 ||
	    !leads_to(listener->path.lock, lock.st_dev, lock.st_ino))
		return error_new(ERROR_NOT_FOUND, "the socket and its lock file were removed");
	TRY(listen_at_path(listener));
	close(old);
	return NULL;
}

void listener_close(struct listener *listener)
{
	if (!listener->is_inherited && listener_is_reachable(listener))
		unlink(listener->path.address.sun_path);
	close(listener->fd);
	listener->fd = -1;
}
