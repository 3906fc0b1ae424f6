#include "client/io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/base/memory.h"
#include "client/io/output.h"

static char known_folder[PATH_MAX + 1];

const char *working_folder(void)
{
	char path[PATH_MAX];

	if (!*known_folder && getcwd(path, sizeof(path)))
		snprintf(known_folder, sizeof(known_folder), "%s%s", path, path[1] ? "/" : "");
	return *known_folder ? known_folder : NULL;
}

bool path_enter_folder(const char *folder)
{
	*known_folder = '\0';
	return chdir(folder) == 0;
}

const char *path_absolute(const char *path)
{
	if (!*path)
		fail("a path is empty");
	if (*path == '/')
		return path;
	const char *folder = working_folder();

	if (!folder)
		fail("cannot find the working folder (%s); give '%s' as an absolute path",
		     strerror(errno), path);
	size_t length = strlen(folder);

	/* The working folder has no links in it, so its parents are what they seem. */
	while (same_text(path, ".") || same_text(path, "..") || starts_with(path, "./") ||
	       starts_with(path, "../")) {
		if (path[1] == '.' && length > 1)
			length = (size_t)((char *)memrchr(folder, '/', length - 1) - folder) + 1;
		path += strspn(path, ".");
		path += strspn(path, "/");
	}
	return text_format("%.*s%s", (int)(*path || length == 1 ? length : length - 1), folder,
			   path);
}

const char *path_shown(const char *path)
{
	const char *folder = working_folder();

	return folder && folder[1] && starts_with(path, folder) ? path + strlen(folder) : path;
}

char *file_read_text(const char *path)
{
	int fd = same_text(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct builder text = {0};
	char block[16384];
	ssize_t length = -1;

	while (fd >= 0 && (length = read(fd, block, sizeof(block))) > 0)
		builder_add(&text, block, (size_t)length);
	if (length < 0)
		fail("cannot read %s: %s", path, strerror(errno));
	if (memchr(builder_text(&text), '\0', text.length))
		fail("%s has a NUL byte, so it is no text; save it as UTF-8", path);
	close(fd);
	return text_copy(builder_text(&text), text.length);
}

bool file_write_all(int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t written = write(fd, (const char *)bytes + done, length - done);

		if (written < 0 && errno != EINTR)
			return false;
		done += (size_t)GREATER(written, 0);
	}
	return true;
}

static bool copy_stream(FILE *from, int fd)
{
	char block[65536];

	if (fseek(from, 0, SEEK_SET) != 0)
		return false;
	for (size_t length = sizeof(block); length == sizeof(block);) {
		length = fread(block, 1, sizeof(block), from);
		if (ferror(from) || !file_write_all(fd, block, length))
			return false;
	}
	return true;
}

/* The contents are those of `stream` if there is one, and else the bytes. */
static void replace(const char *path, FILE *stream, const void *bytes, size_t length)
{
	struct stat status;
	bool exists = lstat(path, &status) == 0;
	/* A rename would put a plain file in the place of a device, a pipe or a link. */
	bool in_place = exists && !S_ISREG(status.st_mode);
	const char *draft = in_place ? path : text_format("%s.%d.tmp", path, getpid());
	int fd = open(draft, O_WRONLY | O_CREAT | O_CLOEXEC | (in_place ? O_TRUNC : O_EXCL),
		      exists ? status.st_mode & 0777 : 0666);

	if (fd >= 0 && (stream ? copy_stream(stream, fd) : file_write_all(fd, bytes, length)) &&
	    close(fd) == 0 && (in_place || rename(draft, path) == 0))
		return;
	int cause = errno;

	if (fd >= 0 && !in_place)
		unlink(draft);
	fail("cannot write %s: %s", path, strerror(cause));
}

void file_replace(const char *path, const void *bytes, size_t length)
{
	replace(path, NULL, bytes, length);
}

void file_replace_from(const char *path, FILE *stream)
{
	replace(path, stream, NULL, 0);
}
