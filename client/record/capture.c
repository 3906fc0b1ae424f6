#include "client/record/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/io/output.h"

/* It is a file in memory and no pipe, since a full pipe would add waiting to what is measured. */
struct capture capture_open(size_t kept, struct output_reader reader)
{
	int fd = memfd_create("output", MFD_CLOEXEC);

	/* Processes that share a memfd can overwrite each other's output, unless they append. */
	if (fd < 0 || fcntl(fd, F_SETFL, O_APPEND) != 0)
		fail("cannot make a temporary file: %s", strerror(errno));
	return (struct capture){fd, kept, reader, 0, 0};
}

static off_t size_of(const struct capture *capture)
{
	struct stat status;

	return fstat(capture->fd, &status) == 0 ? status.st_size : 0;
}

static off_t start_of_kept(const struct capture *capture, off_t size)
{
	return size - (off_t)LESSER((size_t)size, capture->kept);
}

void capture_drain(struct capture *capture)
{
	struct stat status = {0};
	char block[65536];

	fstat(capture->fd, &status);
	off_t size = status.st_size, start = start_of_kept(capture, size);

	if (capture->reader.written)
		*capture->reader.written = status.st_mtim;
	/* A program that opens /dev/stdout anew can empty the file. */
	if (size < capture->seen)
		capture->seen = capture->dropped = 0;
	while (capture->reader.read && capture->seen < size) {
		ssize_t got =
			pread(capture->fd, block,
			      LESSER(sizeof(block), (size_t)(size - capture->seen)), capture->seen);

		if (got <= 0)
			break;
		capture->reader.read(capture->reader.context, block, (size_t)got);
		capture->seen += got;
	}
	capture->seen = GREATER(capture->seen, size);
	if (start > capture->dropped &&
	    fallocate(capture->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, start) == 0)
		capture->dropped = start;
}

const char *capture_close(struct capture *capture, size_t *length)
{
	capture_drain(capture);
	off_t size = size_of(capture), start = start_of_kept(capture, size);
	char *bytes = memory_get((size_t)(size - start) + 1);
	ssize_t got = pread(capture->fd, bytes, (size_t)(size - start), start);

	close(capture->fd);
	*length = got > 0 ? (size_t)got : 0;
	return bytes;
}
