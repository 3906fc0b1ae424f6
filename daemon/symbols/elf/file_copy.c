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
	CHUNK = 64 << 10,
	CHUNKS_PER_COPY = 128 /* between two polls of the job */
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

static void charge(struct file_copy *snapshot, size_t bytes)
{
	struct error *error = budget_charge(bytes);

	if (error)
		guard_raise(error);
	snapshot->charged += bytes;
	total_bytes += bytes;
}

static void release(void *argument)
{
	struct file_copy *snapshot = argument;

	munmap(snapshot->bytes, GREATER(snapshot->size, 1));
	budget_release(snapshot->charged);
	total_bytes -= snapshot->charged;
}

static _Noreturn void fail(const struct file_copy *snapshot)
{
	guard_raise(error_errno(errno, "cannot make a private copy of %s", snapshot->path));
}

static struct file_copy *create(struct pool *pool, uint64_t size, const char *path)
{
	struct file_copy *snapshot = pool_new(pool, struct file_copy);

	snapshot->path = path;
	snapshot->size = size;
	snapshot->source.fd = -1;
	snapshot->memory = memfd_create("perfq-binary", MFD_CLOEXEC);
	if (snapshot->memory < 0)
		fail(snapshot);
	pool_defer_close(pool, snapshot->memory);
	if (ftruncate(snapshot->memory, (off_t)size) != 0)
		fail(snapshot);
	snapshot->bytes = mmap(NULL, GREATER(size, 1), PROT_READ | PROT_WRITE, MAP_SHARED,
			       snapshot->memory, 0);
	if (snapshot->bytes == MAP_FAILED)
		fail(snapshot);
	pool_defer(pool, release, snapshot);
	return snapshot;
}

struct file_copy *file_copy_of_file(struct pool *pool, const struct file *file, const char *path)
{
	struct file_copy *snapshot = create(pool, file->identity.size, path);

	snapshot->source = (struct file){fcntl(file->fd, F_DUPFD_CLOEXEC, 0), file->identity};
	if (snapshot->source.fd < 0)
		fail(snapshot);
	pool_defer_close(pool, snapshot->source.fd);
	snapshot->chunks_left = (snapshot->size + CHUNK - 1) / CHUNK;
	snapshot->copied = pool_new_array(pool, atomic_bool, snapshot->chunks_left);
	return snapshot;
}

struct file_copy *file_copy_blank(struct pool *pool, uint64_t size)
{
	return create(pool, size, "a binary");
}

uint8_t *file_copy_room(struct file_copy *snapshot, uint64_t offset, uint64_t size)
{
	charge(snapshot, size);
	return snapshot->bytes + offset;
}

struct file_copy *file_copy_of_bytes(struct pool *pool, const void *bytes, size_t size)
{
	struct file_copy *snapshot = file_copy_blank(pool, size);

	memcpy(file_copy_room(snapshot, 0, size), bytes, size);
	return snapshot;
}

uint64_t file_copy_size(const struct file_copy *snapshot)
{
	return snapshot->size;
}

/* Within the kernel where the file system allows, which spares a fault for each page. */
static struct error *transfer(struct file_copy *snapshot, uint64_t start, uint64_t end)
{
	off_t at = lseek(snapshot->memory, (off_t)start, SEEK_SET);

	if (at < 0)
		fail(snapshot);
	while ((uint64_t)at < end &&
	       sendfile(snapshot->memory, snapshot->source.fd, &at, end - (uint64_t)at) > 0)
		;
	return file_read(&snapshot->source, snapshot->path, (uint64_t)at, end - (uint64_t)at,
			 snapshot->bytes + at);
}

static void copy_chunks(struct file_copy *snapshot, size_t first, size_t count)
{
	uint64_t start = first * CHUNK, end = LESSER(start + count * CHUNK, snapshot->size);

	job_poll();
	charge(snapshot, end - start);
	struct error *error = transfer(snapshot, start, end);

	if (!file_is_unchanged(&snapshot->source)) {
		snapshot->lost = true;
		error_free(error);
		error = error_new(ERROR_FILE_CHANGED,
				  "%s was overwritten while it was being read; ask again",
				  snapshot->path);
	}
	if (error)
		guard_raise(error);
	for (size_t i = 0; i < count; i++)
		snapshot->copied[first + i] = true;
	snapshot->chunks_left -= count;
}

static bool copy_missing(struct file_copy *snapshot, size_t chunk, size_t end)
{
	job_lock(&snapshot->lock);
	while (chunk < end && (snapshot->copied[chunk] || !snapshot->lost)) {
		size_t run = 0;

		while (chunk + run < end && run < CHUNKS_PER_COPY && !snapshot->copied[chunk + run])
			run++;
		if (run)
			copy_chunks(snapshot, chunk, run);
		chunk += GREATER(run, 1);
	}
	guard_unlock(&snapshot->lock);
	return chunk == end;
}

const uint8_t *file_copy_bytes(struct file_copy *snapshot, uint64_t offset, uint64_t size)
{
	if (offset > snapshot->size || size > snapshot->size - offset)
		return NULL;
	if (snapshot->chunks_left && size) {
		size_t chunk = offset / CHUNK, end = (offset + size + CHUNK - 1) / CHUNK;

		while (chunk < end && snapshot->copied[chunk])
			chunk++;
		if (chunk < end && !copy_missing(snapshot, chunk, end))
			return NULL;
	}
	return snapshot->bytes + offset;
}

bool file_copy_file_is_unchanged(const struct file_copy *snapshot)
{
	return snapshot->source.fd >= 0 && file_is_unchanged(&snapshot->source);
}

bool file_copy_is_lost(struct file_copy *snapshot)
{
	if (!snapshot->lost && snapshot->chunks_left && !file_is_unchanged(&snapshot->source))
		snapshot->lost = true;
	return snapshot->lost && snapshot->chunks_left;
}

void file_copy_map_at(const struct file_copy *snapshot, void *address)
{
	if (snapshot->size &&
	    mmap(address, snapshot->size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, snapshot->memory, 0) == MAP_FAILED)
		fail(snapshot);
}

size_t file_copy_total_bytes(void)
{
	return total_bytes;
}
