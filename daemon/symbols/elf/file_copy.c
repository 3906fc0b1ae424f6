#include "symbols/elf/file_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/guard.h"
#include "base/job.h"

enum {
	CHUNK = 8 << 10,
	CHUNKS_PER_COPY = 1024 /* between two polls of the job */
};

struct file_copy {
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

static void charge(struct file_copy *copy, size_t bytes)
{
	struct error *error = budget_charge(bytes);

	if (error)
		guard_raise(error);
	copy->charged += bytes;
	total_bytes += bytes;
}

static void release(void *argument)
{
	struct file_copy *copy = argument;

	munmap(copy->bytes, GREATER(copy->size, 1));
	budget_release(copy->charged);
	total_bytes -= copy->charged;
}

static _Noreturn void fail(const struct file_copy *copy)
{
	guard_raise(error_errno(errno, "cannot make a private copy of %s", copy->path));
}

static struct file_copy *create(struct pool *pool, uint64_t size, const char *path)
{
	struct file_copy *copy = pool_new(pool, struct file_copy);

	copy->path = path;
	copy->size = size;
	copy->source.fd = -1;
	copy->memory = memfd_create("perfq-binary", MFD_CLOEXEC);
	if (copy->memory < 0)
		fail(copy);
	pool_defer_close(pool, copy->memory);
	if (ftruncate(copy->memory, (off_t)size) != 0)
		fail(copy);
	copy->bytes =
		mmap(NULL, GREATER(size, 1), PROT_READ | PROT_WRITE, MAP_SHARED, copy->memory, 0);
	if (copy->bytes == MAP_FAILED)
		fail(copy);
	pool_defer(pool, release, copy);
	return copy;
}

struct file_copy *file_copy_of_file(struct pool *pool, const struct file *file, const char *path)
{
	struct file_copy *copy = create(pool, file->identity.size, path);

	copy->source = (struct file){fcntl(file->fd, F_DUPFD_CLOEXEC, 0), file->identity};
	if (copy->source.fd < 0)
		fail(copy);
	pool_defer_close(pool, copy->source.fd);
	copy->chunks_left = (copy->size + CHUNK - 1) / CHUNK;
	copy->copied = pool_new_array(pool, atomic_bool, copy->chunks_left);
	return copy;
}

struct file_copy *file_copy_of_bytes(struct pool *pool, const void *bytes, size_t size)
{
	struct file_copy *copy = create(pool, size, "a binary");

	charge(copy, size);
	memcpy(copy->bytes, bytes, size);
	return copy;
}

uint64_t file_copy_size(const struct file_copy *copy)
{
	return copy->size;
}

/* Within the kernel where the file system allows, which spares a fault for each page. */
static struct error *transfer(struct file_copy *copy, uint64_t start, uint64_t end)
{
	off_t at = lseek(copy->memory, (off_t)start, SEEK_SET);

	if (at < 0)
		fail(copy);
	while ((uint64_t)at < end &&
	       sendfile(copy->memory, copy->source.fd, &at, end - (uint64_t)at) > 0)
		;
	return file_read(&copy->source, copy->path, (uint64_t)at, end - (uint64_t)at,
			 copy->bytes + at);
}

static struct error *overwritten(const struct file_copy *copy)
{
	return error_new(ERROR_FILE_CHANGED,
			 "%s was overwritten while it was being read; ask again", copy->path);
}

static void copy_chunks(struct file_copy *copy, size_t first, size_t count)
{
	uint64_t start = first * CHUNK, end = LESSER(start + count * CHUNK, copy->size);

	job_poll();
	charge(copy, end - start);
	struct error *error = transfer(copy, start, end);

	if (!file_is_unchanged(&copy->source)) {
		copy->lost = true;
		error_free(error);
		error = overwritten(copy);
	}
	if (error)
		guard_raise(error);
	for (size_t i = 0; i < count; i++)
		copy->copied[first + i] = true;
	copy->chunks_left -= count;
}

static bool copy_missing(struct file_copy *copy, size_t chunk, size_t end)
{
	job_lock(&copy->lock);
	while (chunk < end && (copy->copied[chunk] || !copy->lost)) {
		size_t run = 0;

		while (chunk + run < end && run < CHUNKS_PER_COPY && !copy->copied[chunk + run])
			run++;
		if (run)
			copy_chunks(copy, chunk, run);
		chunk += GREATER(run, 1);
	}
	guard_unlock(&copy->lock);
	return chunk == end;
}

const uint8_t *file_copy_bytes(struct file_copy *copy, uint64_t offset, uint64_t size)
{
	if (offset > copy->size || size > copy->size - offset)
		return NULL;
	if (copy->chunks_left && size) {
		size_t chunk = offset / CHUNK, end = (offset + size + CHUNK - 1) / CHUNK;

		while (chunk < end && copy->copied[chunk])
			chunk++;
		if (chunk < end && !copy_missing(copy, chunk, end))
			return NULL;
	}
	return copy->bytes + offset;
}

struct error *file_copy_read(struct file_copy *copy, uint64_t offset, size_t size, void *out)
{
	if (!copy->chunks_left) {
		memcpy(out, copy->bytes + offset, size);
		return NULL;
	}
	TRY(file_read(&copy->source, copy->path, offset, size, out));
	return file_is_unchanged(&copy->source) ? NULL : overwritten(copy);
}

bool file_copy_file_is_unchanged(const struct file_copy *copy)
{
	return copy->source.fd >= 0 && file_is_unchanged(&copy->source);
}

bool file_copy_is_lost(struct file_copy *copy)
{
	if (!copy->lost && copy->chunks_left && !file_is_unchanged(&copy->source))
		copy->lost = true;
	return copy->lost && copy->chunks_left;
}

void file_copy_map_at(const struct file_copy *copy, void *address)
{
	if (copy->size &&
	    mmap(address, copy->size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, copy->memory, 0) == MAP_FAILED)
		fail(copy);
}

size_t file_copy_total_bytes(void)
{
	return total_bytes;
}
