#include "symbols/stamp.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

int64_t stamp_clock_ns(clockid_t clock)
{
	struct timespec now = {0};

	clock_gettime(clock, &now);
	return nanoseconds_of(now.tv_sec, now.tv_nsec);
}

struct stamp stamp_of(const struct file *file)
{
	struct stamp stamp = {.identity = file->identity,
			      .taken_ns = stamp_clock_ns(CLOCK_REALTIME)};
	struct statx status;
	/* File systems write an int, though the request is declared with a long. */
	uint32_t generation[2] = {0};

	if (ioctl(file->fd, FS_IOC_GETVERSION, generation) == 0)
		stamp.generation = generation[0];
	if (statx(file->fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
		return stamp;
	stamp.changed_ns = nanoseconds_of(status.stx_ctime.tv_sec, status.stx_ctime.tv_nsec);
	if (status.stx_mask & STATX_BTIME)
		stamp.created_ns =
			nanoseconds_of(status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
	stamp.links = status.stx_nlink;
	stamp.owner = status.stx_uid;
	return stamp;
}

bool stamp_belongs_to_system(const struct stamp *stamp, const char *path)
{
	static const char *const folders[] = {
		"/usr/lib/",  "/usr/lib32/", "/usr/lib64/", "/usr/libx32/", "/usr/libexec/",
		"/lib/",      "/lib32/",     "/lib64/",	    "/libx32/",	    "/usr/bin/",
		"/usr/sbin/", "/bin/",	     "/sbin/",	    "/boot/",	    "/nix/store/",
	};

	return STARTS_WITH_ANY(path, folders) && stamp->owner == 0;
}
