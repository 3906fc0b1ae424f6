#include "proto/socket_path.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

__attribute__((format(printf, 2, 3))) static bool refuse(struct socket_path *path,
							 const char *format, ...)
{
	static const char mend[] = "; choose another place with --socket or PERFQ_SOCKET";
	va_list args;

	va_start(args, format);
	vsnprintf(path->problem, sizeof(path->problem) - strlen(mend), format, args);
	va_end(args);
	memcpy(path->problem + strlen(path->problem), mend, sizeof(mend));
	return false;
}

static bool join(struct socket_path *path, const char *folder, const char *name)
{
	const char *slash = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
	int length = snprintf(path->address.sun_path, sizeof(path->address.sun_path), "%s%s%s",
			      folder, slash, name);

	if (length > SOCKET_PATH_MAX_LENGTH)
		return refuse(path,
			      "the socket path %s... is too long: %d characters, of at most %d",
			      path->address.sun_path, length, SOCKET_PATH_MAX_LENGTH);
	snprintf(path->lock, sizeof(path->lock), "%s.lock", path->address.sun_path);
	return true;
}

/* After `su`, the variable can name the folder of another user, or one that is gone. */
static const char *own_runtime_folder(void)
{
	const char *folder = getenv("XDG_RUNTIME_DIR");
	struct stat status;

	if (!folder || *folder != '/' || stat(folder, &status) != 0)
		return NULL;
	return S_ISDIR(status.st_mode) && status.st_uid == geteuid() ? folder : NULL;
}

bool socket_path_choose(struct socket_path *path, const char *option)
{
	const char *chosen = option ? option : getenv("PERFQ_SOCKET");
	char folder[PATH_MAX] = "";

	*path = (struct socket_path){.address.sun_family = AF_UNIX};
	if (option && !*option)
		return refuse(path, "the socket path is empty");
	if (chosen && *chosen) {
		if (*chosen != '/' && !getcwd(folder, sizeof(folder)))
			return refuse(path, "cannot find the current folder: %s", strerror(errno));
		return join(path, folder, chosen);
	}
	path->is_default = true;
	const char *runtime = own_runtime_folder();

	if (runtime)
		return join(path, runtime, "perfq/socket");
	snprintf(folder, sizeof(folder), "/tmp/perfq-%u", geteuid());
	return join(path, folder, "socket");
}

/* `folder` has room for a socket path. */
static void folder_of(const struct socket_path *path, char *folder)
{
	const char *socket = path->address.sun_path;
	size_t length = (size_t)(strrchr(socket, '/') - socket);

	length += length == 0;
	memcpy(folder, socket, length);
	folder[length] = '\0';
}

static bool check_folder(struct socket_path *path, const char *folder)
{
	struct stat status;

	/* Anybody can plant a link at a default place under /tmp. */
	if ((path->is_default ? lstat : stat)(folder, &status) != 0)
		return errno == ENOENT || refuse(path, "cannot examine the socket's folder %s: %s",
						 folder, strerror(errno));
	if (status.st_uid != geteuid() && (path->is_default || status.st_uid != 0))
		return refuse(path, "the socket's folder %s is owned by another user (uid %u)",
			      folder, status.st_uid);
	if (!S_ISDIR(status.st_mode))
		return refuse(path, "%s is not a folder", folder);
	/* In a sticky folder, such as /tmp, only its owner can replace a file. */
	if (status.st_mode & S_IWOTH && !(status.st_mode & S_ISVTX))
		return refuse(path, "other users can write to the socket's folder %s", folder);
	return true;
}

bool socket_path_check(struct socket_path *path)
{
	const char *socket = path->address.sun_path;
	char folder[sizeof(path->address.sun_path)];
	struct stat status;

	folder_of(path, folder);
	if (!check_folder(path, folder))
		return false;
	if (stat(socket, &status) != 0)
		return errno == ENOENT ||
		       refuse(path, "cannot examine the socket %s: %s", socket, strerror(errno));
	if (status.st_uid != geteuid())
		return refuse(path, "the socket %s is owned by another user (uid %u)", socket,
			      status.st_uid);
	return S_ISSOCK(status.st_mode) || refuse(path, "%s exists and is not a socket", socket);
}

bool socket_path_prepare(struct socket_path *path)
{
	char folder[sizeof(path->address.sun_path)];

	folder_of(path, folder);
	if (mkdir(folder, 0700) != 0 && errno != EEXIST)
		return refuse(path, "cannot create the socket's folder %s: %s", folder,
			      strerror(errno));
	return socket_path_check(path);
}

bool socket_peer_is_self(int fd, uid_t *peer)
{
	struct ucred credentials;
	socklen_t size = sizeof(credentials);
	bool known = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0;

	*peer = known ? credentials.uid : (uid_t)-1;
	return known && *peer == geteuid();
}
