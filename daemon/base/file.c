#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct file_identity file_identity_of(const struct stat *status)
{
	return (struct file_identity){
		status->st_dev, status->st_ino, (uint64_t)status->st_size,
		nanoseconds_of(status->st_mtim.tv_sec, status->st_mtim.tv_nsec)};
}

bool file_is_at(const char *path, const struct file_identity *identity)
{
	struct stat status;
	struct file_identity now = {0};

	if (stat(path, &status) == 0)
		now = file_identity_of(&status);
	return file_identity_equal(&now, identity);
}

static struct error *require_regular(const char *path, mode_t mode)
{
	if (S_ISREG(mode))
		return NULL;
	const char *what = S_ISDIR(mode)    ? "a folder"
			   : S_ISFIFO(mode) ? "a FIFO"
			   : S_ISSOCK(mode) ? "a socket"
					    : "a device";

	return error_new(ERROR_NOT_A_FILE, "%s is %s, not a regular file", path, what);
}

struct error *file_open(struct pool *pool, const char *path, struct file *out)
{
	struct stat status;

	/* Look first: to open a device or a FIFO can have effects of its own. */
	if (stat(path, &status) != 0)
		return error_errno(errno, "cannot open %s", path);
	TRY(require_regular(path, status.st_mode));

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return error_errno(errno, "cannot open %s", path);
	pool_defer_close(pool, fd);
	if (fstat(fd, &status) != 0)
		return error_errno(errno, "cannot examine %s", path);
	TRY(require_regular(path, status.st_mode));
	*out = (struct file){fd, file_identity_of(&status)};
	return NULL;
}

bool file_is_unchanged(const struct file *file)
{
	struct stat status;

	if (fstat(file->fd, &status) != 0)
		return false;
	struct file_identity now = file_identity_of(&status);

	return file_identity_equal(&now, &file->identity);
}

struct error *file_read(const struct file *file, const char *path, uint64_t offset, size_t size,
			void *out)
{
	for (size_t done = 0; done < size;) {
		ssize_t got =
			pread(file->fd, (char *)out + done, size - done, (off_t)(offset + done));

		if (got == 0)
			return error_new(ERROR_FILE_CHANGED,
					 "%s was cut short while it was being read; ask again",
					 path);
		if (got < 0 && errno != EINTR)
			return error_errno(errno, "cannot read %s", path);
		done += (size_t)GREATER(got, 0);
	}
	return NULL;
}
