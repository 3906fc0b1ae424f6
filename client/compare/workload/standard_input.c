#include "client/compare/workload/standard_input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "client/base/folders.h"
#include "client/io/files.h"
#include "client/io/output.h"

/* Editors and CI runners leave a pipe open that they never write to. */
#define MILLISECONDS_FOR_FIRST_BYTE 1000
#define MOST_PIPED_GIGABYTES 4

static bool is_piped(void)
{
	struct stat status;

	return fstat(STDIN_FILENO, &status) == 0 &&
	       (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

static bool has_input(void)
{
	struct stat status;

	if (is_piped())
		return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1,
			    MILLISECONDS_FOR_FIRST_BYTE) > 0;
	return fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

const char *standard_input_keep(const char *folder)
{
	const char *path = path_in(folder, "standard-input");
	uint64_t room = is_piped() ? (uint64_t)MOST_PIPED_GIGABYTES << 30 : UINT64_MAX;
	char block[1 << 16];

	if (!has_input())
		return NULL;
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	for (ssize_t length; (length = read(STDIN_FILENO, block, sizeof(block))) != 0;) {
		if (length < 0 && (errno == EAGAIN || errno == EINTR)) {
			poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1);
			continue;
		}
		if (length < 0 || !file_write_all(fd, block, (size_t)length))
			fail("cannot copy standard input to %s: %s", path, strerror(errno));
		if ((uint64_t)length > room)
			fail("the pipe on standard input brings more than %d GB, and every run "
			     "needs "
			     "all of it; redirect it from a file",
			     MOST_PIPED_GIGABYTES);
		room -= (uint64_t)length;
	}
	close(fd);
	return path;
}

void standard_input_check_silence(void)
{
	int waiting = 0;

	if (is_piped() && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0)
		fail("standard input came only after the runs had begun without it; save it in a "
		     "file, and redirect that");
}
