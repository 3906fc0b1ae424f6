#include "symbols/find/verify.h"

#include <sys/sysmacros.h>

#include "symbols/find/sample_clock.h"

/* From the last sample until perf has written the file and filled its cache. */
#define MAX_FINISHING_NS (60 * (int64_t)NS_PER_SECOND)

static enum timing timing_by_clock(struct clock_reading clock, uint64_t sample_time,
				   int64_t time_ns)
{
	if (sample_time > (uint64_t)(clock.now_ns + clock.error_ns))
		return TIMING_BEFORE; /* from a boot that lasted longer than this one has */
	int64_t age = clock.now_ns - (int64_t)sample_time;
	int64_t end = stamp_clock_ns(CLOCK_REALTIME) - age;
	int64_t error = clock.error_ns + age / SAMPLE_CLOCK_DRIFT_DIVISOR;

	if (time_ns > end + error)
		return TIMING_AFTER;
	return time_ns < end - error ? TIMING_BEFORE : TIMING_UNCLEAR;
}

/*
 * A copy of a recording has a new mtime, but its samples still tell how long after boot they were
 * taken. If that was an earlier boot, or the machine has slept since, the recording is older than
 * this reckons, so what seems to come after it certainly does.
 */
static enum timing timing_by_samples(const struct recording_site *site, int64_t time_ns)
{
	uint64_t last = site->last_sample_time;
	struct clock_reading clock = sample_clock_estimate();

	if (!last)
		return TIMING_BEFORE;
	enum timing timing = timing_by_clock(clock, last, time_ns);

	/* A recording that tells the wall clock was told to use some other clock for samples. */
	if (timing != TIMING_UNCLEAR || site->started_ns)
		return timing;
	clock = sample_clock_read();
	timing = timing_by_clock(clock, last, time_ns);
	/* An mtime that fits the samples is the original one, and has had its say. */
	if (timing == TIMING_UNCLEAR &&
	    timing_by_clock(clock, last, site->modified_ns) != TIMING_AFTER)
		return TIMING_BEFORE;
	return timing;
}

enum timing verify_timing(const struct recording_site *site, int64_t time_ns)
{
	if (site->modified_ns && time_ns > site->modified_ns)
		return TIMING_AFTER;
	if (site->started_ns && time_ns <= site->started_ns)
		return TIMING_BEFORE;
	enum timing timing = timing_by_samples(site, time_ns);

	return site->started_ns && timing == TIMING_BEFORE ? TIMING_UNCLEAR : timing;
}

static bool same_device(const struct code_description *code, const struct stamp *stamp)
{
	return stamp->identity.device == makedev(code->device_major, code->device_minor);
}

/* Mappings older than the recording have no generation, and some file systems give none. */
static bool generations_known(const struct code_description *code, const struct stamp *stamp)
{
	return code->inode_generation && stamp->generation;
}

/* On btrfs and overlayfs, stat and the kernel's mappings disagree about the device. */
bool verify_same_inode(const struct code_description *code, const struct stamp *stamp)
{
	if (!code->inode || code->inode != stamp->identity.inode)
		return false;
	if (generations_known(code, stamp))
		return (uint32_t)code->inode_generation == stamp->generation;
	return same_device(code, stamp) || major(stamp->identity.device) == 0;
}

/*
 * perf links a file into its cache as it finishes, which changes the ctime. perf 6.1 does that
 * before its last write to the recording, and perf 7.2 after it.
 */
static bool was_in_place(const struct recording_site *site, const struct stamp *stamp)
{
	int64_t made = stamp->created_ns ? stamp->created_ns : stamp->identity.mtime_ns;

	return verify_timing(site, stamp->changed_ns) != TIMING_AFTER ||
	       (stamp->links > 1 && stamp->changed_ns <= site->modified_ns + MAX_FINISHING_NS &&
		verify_timing(site, made) != TIMING_AFTER);
}

/* Only then is it sure that the recording was not copied here along with its binaries. */
static bool was_written_here(const struct recording_site *site)
{
	struct clock_reading clock = sample_clock_estimate();

	return site->last_sample_time && site->modified_ns > MAX_FINISHING_NS &&
	       timing_by_clock(clock, site->last_sample_time, site->modified_ns) != TIMING_BEFORE &&
	       timing_by_clock(clock, site->last_sample_time,
			       site->modified_ns - MAX_FINISHING_NS) == TIMING_BEFORE;
}

enum substitution verify_substitution(const struct search *search, const struct stamp *stamp)
{
	const struct code_description *code = search->code;
	/* overlayfs and btrfs make up a device for stat, and overlayfs also the inode's upper bits.
	 */
	bool is_made_up = major(stamp->identity.device) == 0 && !same_device(code, stamp);
	bool is_same_number = (uint32_t)code->inode == (uint32_t)stamp->identity.inode;

	if (!code->inode || !search_is_local(search) || verify_same_inode(code, stamp) ||
	    (is_same_number && !same_device(code, stamp)) || !was_in_place(search->site, stamp))
		return SUBSTITUTION_UNSEEN;
	return !is_made_up && was_written_here(search->site) ? SUBSTITUTION_CERTAIN
							     : SUBSTITUTION_POSSIBLE;
}

static struct judgement judge_times(const struct search *search, const struct stamp *stamp,
				    bool same_inode)
{
	struct recording_site site = *search->site;

	/* Only the inode shows that the samples were taken by this machine's clock. */
	if (!same_inode)
		site.last_sample_time = 0;
	if (search->code->is_injected)
		site = (struct recording_site){.modified_ns = site.modified_ns};

	enum timing written = verify_timing(&site, stamp->identity.mtime_ns);
	enum timing changed = same_inode && stamp_belongs_to_system(stamp, search->code->path)
				      ? TIMING_BEFORE
				      : verify_timing(&site, stamp->changed_ns);

	if (written == TIMING_AFTER)
		return (struct judgement){BINARY_STALE, "was written after the recording"};
	/* `cp -p` shows only in the ctime. But so does a hard link, such as perf's cache makes. */
	if (changed == TIMING_AFTER && same_inode && stamp->links <= 1)
		return (struct judgement){BINARY_STALE, "was changed after the recording"};
	if (written != TIMING_BEFORE || changed != TIMING_BEFORE)
		return (struct judgement){BINARY_UNVERIFIED, "may have changed since it ran"};
	if (!same_inode)
		return (struct judgement){BINARY_UNVERIFIED, "cannot be checked by its inode"};
	return (struct judgement){BINARY_VERIFIED, NULL};
}

struct judgement verify_stamp(const struct search *search, const struct stamp *stamp)
{
	const struct code_description *code = search->code;
	bool same_inode = verify_same_inode(code, stamp);

	if (search->options->symfs && !same_inode)
		return (struct judgement){BINARY_UNVERIFIED, "comes from --symfs"};
	if (!search_is_local(search) && !(same_inode && generations_known(code, stamp)))
		return (struct judgement){BINARY_UNVERIFIED, "was recorded on another machine"};
	if (verify_substitution(search, stamp) == SUBSTITUTION_CERTAIN)
		return (struct judgement){
			BINARY_STALE,
			"is not the file that ran at that path, perhaps in a container"};
	if (code->inode && !same_inode &&
	    (same_device(code, stamp) || code->inode == stamp->identity.inode))
		return (struct judgement){BINARY_STALE, "was replaced after it ran"};
	return judge_times(search, stamp, same_inode);
}
