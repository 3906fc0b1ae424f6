#include "symbols/image.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/guard.h"
#include "base/job.h"

enum {
	CHUNK = 64 << 10,
	CHUNKS_PER_COPY = 128 /* between two polls of the job */
};

struct image {
	const char *path;
	struct file source; /* fd is -1 if there is none */
	int memory;	    /* a sparse file in memory */
	uint8_t *bytes;
	uint64_t size;
	atomic_size_t charged;
	pthread_mutex_t lock; /* for copying */
	atomic_bool *copied;  /* by chunk */
	atomic_size_t chunks_left;
	atomic_bool lost;
};

static atomic_size_t total_bytes;

static void charge(struct image *image, size_t bytes)
{
	struct error *error = budget_charge(bytes);

	if (error)
		guard_raise(error);
	image->charged += bytes;
	total_bytes += bytes;
}

static void release(void *argument)
{
	struct image *image = argument;

	munmap(image->bytes, GREATER(image->size, 1));
	budget_release(image->charged);
	total_bytes -= image->charged;
}

static _Noreturn void fail(const struct image *image)
{
	guard_raise(error_errno(errno, "cannot make a private copy of %s", image->path));
}

static struct image *create(struct pool *pool, uint64_t size, const char *path)
{
	struct image *image = pool_new(pool, struct image);

	image->path = path;
	image->size = size;
	image->source.fd = -1;
	image->memory = memfd_create("perfq-binary", MFD_CLOEXEC);
	if (image->memory < 0)
		fail(image);
	pool_defer_close(pool, image->memory);
	if (ftruncate(image->memory, (off_t)size) != 0)
		fail(image);
	image->bytes =
		mmap(NULL, GREATER(size, 1), PROT_READ | PROT_WRITE, MAP_SHARED, image->memory, 0);
	if (image->bytes == MAP_FAILED)
		fail(image);
	pool_defer(pool, release, image);
	return image;
}

struct image *image_of_file(struct pool *pool, const struct file *file, const char *path)
{
	struct image *image = create(pool, file->identity.size, path);

	image->source = (struct file){fcntl(file->fd, F_DUPFD_CLOEXEC, 0), file->identity};
	if (image->source.fd < 0)
		fail(image);
	pool_defer_close(pool, image->source.fd);
	image->chunks_left = (image->size + CHUNK - 1) / CHUNK;
	image->copied = pool_new_array(pool, atomic_bool, image->chunks_left);
	return image;
}

struct image *image_blank(struct pool *pool, uint64_t size)
{
	return create(pool, size, "a binary");
}

uint8_t *image_room(struct image *image, uint64_t offset, uint64_t size)
{
	charge(image, size);
	return image->bytes + offset;
}

struct image *image_of_bytes(struct pool *pool, const void *bytes, size_t size)
{
	struct image *image = image_blank(pool, size);

	memcpy(image_room(image, 0, size), bytes, size);
	return image;
}

uint64_t image_size(const struct image *image)
{
	return image->size;
}

/* Within the kernel where the file system allows, which spares a fault for each page. */
static struct error *transfer(struct image *image, uint64_t start, uint64_t end)
{
	off_t at = lseek(image->memory, (off_t)start, SEEK_SET);

	if (at < 0)
		fail(image);
	while ((uint64_t)at < end &&
	       sendfile(image->memory, image->source.fd, &at, end - (uint64_t)at) > 0)
		;
	return file_read(&image->source, image->path, (uint64_t)at, end - (uint64_t)at,
			 image->bytes + at);
}

static void copy_chunks(struct image *image, size_t first, size_t count)
{
	uint64_t start = first * CHUNK, end = LESSER(start + count * CHUNK, image->size);

	job_poll();
	charge(image, end - start);
	struct error *error = transfer(image, start, end);

	if (!file_is_unchanged(&image->source)) {
		image->lost = true;
		error_free(error);
		error = error_new(ERROR_FILE_CHANGED,
				  "%s was overwritten while it was being read; ask again",
				  image->path);
	}
	if (error)
		guard_raise(error);
	for (size_t i = 0; i < count; i++)
		image->copied[first + i] = true;
	image->chunks_left -= count;
}

static bool copy_missing(struct image *image, size_t chunk, size_t end)
{
	guard_lock(&image->lock);
	while (chunk < end && (image->copied[chunk] || !image->lost)) {
		size_t run = 0;

		while (chunk + run < end && run < CHUNKS_PER_COPY && !image->copied[chunk + run])
			run++;
		if (run)
			copy_chunks(image, chunk, run);
		chunk += GREATER(run, 1);
	}
	guard_unlock(&image->lock);
	return chunk == end;
}

const uint8_t *image_bytes(struct image *image, uint64_t offset, uint64_t size)
{
	if (offset > image->size || size > image->size - offset)
		return NULL;
	if (image->chunks_left && size) {
		size_t chunk = offset / CHUNK, end = (offset + size + CHUNK - 1) / CHUNK;

		while (chunk < end && image->copied[chunk])
			chunk++;
		if (chunk < end && !copy_missing(image, chunk, end))
			return NULL;
	}
	return image->bytes + offset;
}

bool image_file_is_unchanged(const struct image *image)
{
	return image->source.fd >= 0 && file_is_unchanged(&image->source);
}

bool image_is_lost(struct image *image)
{
	if (!image->lost && image->chunks_left && !file_is_unchanged(&image->source))
		image->lost = true;
	return image->lost && image->chunks_left;
}

void image_map_at(const struct image *image, void *address)
{
	if (image->size &&
	    mmap(address, image->size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, image->memory, 0) == MAP_FAILED)
		fail(image);
}

size_t image_total_bytes(void)
{
	return total_bytes;
}
