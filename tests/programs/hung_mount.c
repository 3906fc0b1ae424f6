/*
 * For LD_PRELOAD. A look-up of a path that has "/hung" in it creates the file $HUNG_MOUNT, and
 * then waits until the test removes that file, as it would for a server that does not answer.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void hang(const char *path)
{
	static _Atomic int has_hung;
	const char *marker = getenv("HUNG_MOUNT");

	if (!marker || !strstr(path, "/hung"))
		return;
	if (!has_hung++)
		mknod(marker, S_IFREG | 0600, 0);
	while (access(marker, F_OK) == 0)
		usleep(1000);
}

int stat64(const char *file, struct stat64 *buf)
{
	hang(file);
	return fstatat64(AT_FDCWD, file, buf, 0);
}

int inotify_add_watch(int fd, const char *name, uint32_t mask)
{
	hang(name);
	return (int)syscall(SYS_inotify_add_watch, fd, name, mask);
}
