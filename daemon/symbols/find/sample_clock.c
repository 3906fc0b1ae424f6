#include "symbols/find/sample_clock.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/lock.h"
#include "symbols/stamp.h"

enum {
	ESTIMATE_ERROR_NS = 1000 * 1000 * 1000,
	READING_ERROR_NS = 10 * 1000 * 1000
};

struct clock_reading sample_clock_estimate(void)
{
	int64_t uptime = stamp_clock_ns(CLOCK_MONOTONIC_RAW);

	return (struct clock_reading){uptime,
				      ESTIMATE_ERROR_NS + uptime / SAMPLE_CLOCK_DRIFT_DIVISOR};
}

/* The mapping of the ring is itself reported in it, in a record that ends with the time. */
static int64_t time_in_ring(int event)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	uint8_t *ring = mmap(NULL, 2 * page, PROT_READ, MAP_SHARED, event, 0);

	if (ring == MAP_FAILED)
		return 0;
	uint64_t end = load_u64(ring + offsetof(struct perf_event_mmap_page, data_head), false);
	uint64_t time = end >= 8 && end <= page ? load_u64(ring + page + end - 8, false) : 0;

	munmap(ring, 2 * page);
	return (int64_t)time;
}

/* Through an event on this thread that counts nothing. 0 if that fails. */
static int64_t ask_kernel(void)
{
	struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
				       .size = PERF_ATTR_SIZE_VER0,
				       .config = PERF_COUNT_SW_DUMMY,
				       .sample_type = PERF_SAMPLE_TIME,
				       .exclude_kernel = 1,
				       .exclude_hv = 1,
				       .mmap_data = 1,
				       .sample_id_all = 1};

	/* A system call filter might kill the process for asking. */
	if (prctl(PR_GET_SECCOMP) > 0)
		return 0;
	int event = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (event < 0)
		return 0;
	int64_t time = time_in_ring(event);

	close(event);
	return time;
}

struct clock_reading sample_clock_read(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static int64_t asked_at, offset, error;

	short_lock(&lock);
	struct clock_reading reading = sample_clock_estimate();

	if (!asked_at ||
	    (reading.now_ns - asked_at) / SAMPLE_CLOCK_DRIFT_DIVISOR > READING_ERROR_NS / 2) {
		int64_t time = ask_kernel();

		reading = sample_clock_estimate();
		asked_at = reading.now_ns;
		offset = time ? time - reading.now_ns : 0;
		error = time ? READING_ERROR_NS : reading.error_ns;
	}
	reading = (struct clock_reading){reading.now_ns + offset, error};
	short_unlock(&lock);
	return reading;
}
