/*
 * For LD_PRELOAD. Counts the calls that change the store. From call $FAILING_DISK_AT on, they fail
 * with the errno $FAILING_DISK_ERROR; without that variable, the process is killed there instead.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static bool fails(const char *path)
{
	static _Atomic long calls;
	const char *at = getenv("FAILING_DISK_AT"), *error = getenv("FAILING_DISK_ERROR");

	if (!at || !strstr(path, "/perfq/store/") || ++calls < strtol(at, NULL, 10))
		return false;
	if (!error)
		raise(SIGKILL);
	else
		errno = (int)strtol(error, NULL, 10);
	return true;
}

static bool fails_on(int fd)
{
	char link[32], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return readlink(link, path, sizeof(path) - 1) > 0 && fails(path);
}

int mkdir(const char *path, mode_t mode)
{
	return fails(path) ? -1 : NEXT(mkdir)(path, mode);
}

int rename(const char *old, const char *new)
{
	return fails(new) ? -1 : NEXT(rename)(old, new);
}

int unlink(const char *name)
{
	return fails(name) ? -1 : NEXT(unlink)(name);
}

int ftruncate64(int fd, off64_t length)
{
	return fails_on(fd) ? -1 : NEXT(ftruncate64)(fd, length);
}

/* Before it, the file lacks what is still in the buffer. */
int fflush(FILE *stream)
{
	return stream && fails_on(fileno(stream)) ? EOF : NEXT(fflush)(stream);
}
