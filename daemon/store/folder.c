#include "store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/guard.h"
#include "base/job.h"
#include "base/lock.h"

enum {
	MAX_COMPLAINTS = 3,
	LOCK_PATIENCE_MS = 10000
};

static char folder[PATH_MAX];
static uint64_t limit;

static pthread_mutex_t complaints_lock = PTHREAD_MUTEX_INITIALIZER;
static char complaints[MAX_COMPLAINTS][2 * PATH_MAX];
static size_t complaint_count;

void store_configure(const char *path, uint64_t max_bytes)
{
	snprintf(folder, sizeof(folder), "%s", path);
	limit = max_bytes;
}

const char *store_folder(void)
{
	return *folder ? folder : NULL;
}

uint64_t store_limit(void)
{
	return limit;
}

/* Each version of the format has a folder of its own, so that no daemon misreads another's. */
const char *store_path(struct pool *pool, const char *part, const char *name)
{
	return pool_printf(pool, "%s/v%d/%s%s%s", folder, STORE_VERSION, part, *name ? "/" : "",
			   name);
}

void store_complain(struct error *error)
{
	short_lock(&complaints_lock);
	if (complaint_count < MAX_COMPLAINTS)
		snprintf(complaints[complaint_count++], sizeof(complaints[0]), "%s",
			 error->message);
	short_unlock(&complaints_lock);
	error_free(error);
}

void store_take_warnings(struct warnings *warnings)
{
	char taken[MAX_COMPLAINTS][sizeof(complaints[0])];

	short_lock(&complaints_lock);
	size_t count = complaint_count;

	memcpy(taken, complaints, count * sizeof(taken[0]));
	complaint_count = 0;
	short_unlock(&complaints_lock);
	for (size_t i = 0; i < count; i++)
		warnings_add(warnings, "store-failed", "%s", taken[i]);
}

bool store_open_file(struct pool *pool, const char *path, struct file *out)
{
	struct error *error = file_open(pool, path, out);

	if (!error)
		return true;
	if (error_is_shortage(error))
		guard_raise(error);
	if (error->kind == ERROR_NOT_FOUND)
		error_free(error);
	else
		store_complain(error_wrap(error, "a part of the store is not used"));
	return false;
}

/* With the time given, since the file system's own clock ticks too slowly to order two uses. */
void store_note_use(const char *path)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	utimensat(AT_FDCWD, path, (struct timespec[]){now, now}, 0);
}

struct error *store_make_folder(struct pool *pool, const char *path)
{
	int status = mkdir(path, 0700);
	const char *slash = strrchr(path, '/');

	if (status != 0 && errno == ENOENT && slash > path) {
		TRY(store_make_folder(pool, pool_strndup(pool, path, (size_t)(slash - path))));
		status = mkdir(path, 0700);
	}
	return status == 0 || errno == EEXIST ? NULL : error_errno(errno, "cannot create %s", path);
}

/* A store that was copied from another machine may have lost its modes. */
static struct error *make_private_folders(struct pool *pool)
{
	const char *top = store_path(pool, "", "");
	struct stat status;

	TRY(store_make_folder(pool, top));
	if (stat(top, &status) != 0)
		return error_errno(errno, "cannot examine %s", top);
	if (status.st_uid != geteuid())
		return error_new(ERROR_PERMISSION, "%s belongs to another user (uid %u)", top,
				 status.st_uid);
	if (status.st_mode & 077 && chmod(top, status.st_mode & 0700) != 0)
		return error_errno(errno, "cannot make %s private", top);
	TRY(store_make_folder(pool, store_path(pool, STORE_ENTRIES, "")));
	return store_make_folder(pool, store_path(pool, STORE_CONTENTS, ""));
}

static struct error *wait_for_lock(int fd, const char *path)
{
	for (int waited = 0; flock(fd, LOCK_EX | LOCK_NB) != 0; waited++) {
		if (errno != EWOULDBLOCK)
			return error_errno(errno, "cannot lock %s", path);
		if (waited == LOCK_PATIENCE_MS)
			return error_new(ERROR_IO, "another process has held %s for %d seconds",
					 path, LOCK_PATIENCE_MS / 1000);
		job_poll();
		usleep(1000);
	}
	return NULL;
}

struct error *store_lock_take(struct pool *pool, struct store_lock *out)
{
	const char *path = store_path(pool, "lock", "");
	char text[32] = "", *end;

	TRY(make_private_folders(pool));
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (fd < 0)
		return error_errno(errno, "cannot open %s", path);
	pool_defer_close(pool, fd);
	TRY(wait_for_lock(fd, path));
	/* The count is wiped until the work is done, so that a writer that dies leaves none. */
	if (pread(fd, text, sizeof(text) - 1, 0) < 0 || ftruncate(fd, 0) != 0)
		return error_errno(errno, "cannot use %s", path);
	*out = (struct store_lock){.pool = pool, .fd = fd, .bytes = strtoull(text, &end, 10)};
	out->knows_bytes = end > text && *end == '\n';
	unlink(store_path(pool, "incoming", ""));
	return NULL;
}

void store_lock_note_bytes(const struct store_lock *lock)
{
	dprintf(lock->fd, "%" PRIu64 "\n", lock->bytes);
}

static void close_stream(void *stream)
{
	fclose(stream);
}

/* There is no fsync: a file that a power cut has damaged fails its check when it is read. */
struct error *store_put_file(struct store_lock *lock, const char *path,
			     struct error *(*write_all)(FILE *file, void *context), void *context)
{
	SCRATCH_POOL(scratch, lock->pool);
	const char *incoming = store_path(scratch, "incoming", "");
	int fd = open(incoming, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

	if (!file) {
		struct error *error = error_errno(errno, "cannot create %s", incoming);

		if (fd >= 0)
			close(fd);
		return error;
	}
	pool_defer(scratch, close_stream, file);
	struct error *error = write_all(file, context);

	if (!error && (ferror(file) || fflush(file) != 0 || rename(incoming, path) != 0))
		error = error_errno(errno, "cannot write to %s", folder);
	if (error)
		unlink(incoming);
	else
		lock->bytes += store_space_for((uint64_t)ftello(file));
	return error;
}
