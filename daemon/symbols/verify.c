#include "symbols/verify.h"

#include <sys/sysmacros.h>
#include <time.h>

enum {
	/* The clock of samples starts a little apart from ours, and may drift from it. */
	CLOCK_OFFSET_NS = 500 * 1000 * 1000,
	CLOCK_DRIFT_DIVISOR = 10000
};

/*
 * A copy of a recording has a new mtime, but its samples still tell how long after boot they were
 * taken. If that was an earlier boot, or the machine has slept since, the recording is older than
 * this reckons, so what seems to come after it certainly does.
 */
static enum timing timing_by_samples(const struct recording_site *site, int64_t time_ns)
{
	int64_t uptime = stamp_clock_ns(CLOCK_MONOTONIC_RAW);

	if (!site->last_sample_time || site->last_sample_time > (uint64_t)uptime + CLOCK_OFFSET_NS)
		return TIMING_BEFORE;
	int64_t end = stamp_clock_ns(CLOCK_REALTIME) - (uptime - (int64_t)site->last_sample_time);
	int64_t margin = CLOCK_OFFSET_NS + uptime / CLOCK_DRIFT_DIVISOR;

	/* The mtime fits the samples, so it is the original, and the better witness. */
	if (time_ns <= end || (site->modified_ns && site->modified_ns <= end))
		return TIMING_BEFORE;
	return time_ns > end + margin ? TIMING_AFTER : TIMING_UNCLEAR;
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

static struct judgement judge_times(const struct search *search, const struct stamp *stamp,
				    bool same_inode)
{
	enum timing written = verify_timing(search->site, stamp->identity.mtime_ns);
	enum timing changed = verify_timing(search->site, stamp->changed_ns);

	if (written == TIMING_AFTER)
		return (struct judgement){VERDICT_STALE, "was written after the recording"};
	/* `cp -p` sets the mtime back. But a new hard link, as perf's cache makes, moves ctime too.
	 */
	if (changed == TIMING_AFTER && same_inode && stamp->links <= 1)
		return (struct judgement){VERDICT_STALE, "was changed after the recording"};
	if (written != TIMING_BEFORE || changed != TIMING_BEFORE)
		return (struct judgement){VERDICT_UNVERIFIED, "may have changed since it ran"};
	if (!same_inode)
		return (struct judgement){VERDICT_UNVERIFIED, "cannot be checked by its inode"};
	return (struct judgement){VERDICT_VERIFIED, NULL};
}

struct judgement verify_stamp(const struct search *search, const struct stamp *stamp)
{
	const struct code_description *code = search->code;
	bool same_inode = verify_same_inode(code, stamp);

	if (search->options->symfs && !same_inode)
		return (struct judgement){VERDICT_UNVERIFIED, "comes from --symfs"};
	if (!search_is_local(search) && !(same_inode && generations_known(code, stamp)))
		return (struct judgement){VERDICT_UNVERIFIED, "was recorded on another machine"};
	if (code->inode && !same_inode &&
	    (same_device(code, stamp) || code->inode == stamp->identity.inode))
		return (struct judgement){VERDICT_STALE, "was replaced after it ran"};
	return judge_times(search, stamp, same_inode);
}
