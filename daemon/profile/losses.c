/* What a recording lacks, in words. */
#include <inttypes.h>

#include "profile/contents.h"

/* Records that claim more than this part of the time are not believed. */
#define MOST_THROTTLED_PART 0.99

uint64_t profile_lost(const struct profile *profile)
{
	const struct tally *tally = &profile->tally;

	/* Where events count their losses, perf ends the file with the same losses again. */
	if (profile->events.items[0].read_format & READ_LOST)
		return GREATER(tally->lost_records, tally->lost_samples);
	return tally->lost_records + tally->lost_samples;
}

double profile_lost_part(const struct profile *profile)
{
	double lost = (double)profile_lost(profile);

	return lost / GREATER(lost + (double)profile->tally.sample_records, 1);
}

double profile_throttled_part(const struct profile *profile)
{
	const struct index *index = profile->index;
	double throttled = (double)profile->tally.throttled_ns, cpu_time = index->elapsed.cpu_time;

	if (!profile->tally.throttled_ns)
		return 0;
	for (uint32_t event = 0; cpu_time <= 0 && event < profile->recorded_events; event++)
		if (event_is_clock(&profile->events.items[event]))
			cpu_time = (double)index->events[event].period + throttled;
	/* Otherwise each thread is taken to have had a CPU all the time, as far as there were any.
	 */
	if (cpu_time <= 0)
		cpu_time =
			(double)(index->last_time - index->first_time) *
			(double)GREATER(LESSER(index->tasks.count, profile->header.cpu_count), 1);
	return LESSER(throttled / GREATER(cpu_time, 1), MOST_THROTTLED_PART);
}

static const char *cause_of_truncation(const struct profile *profile)
{
	switch (profile->header.state) {
	case HEADER_UNFINISHED:
		return "is unfinished: perf record was killed, or is still running";
	case HEADER_DATA_CUT:
		return "is cut short; copy it again for the rest";
	case HEADER_FEATURES_CUT:
		return "is cut short after its last sample, where build-ids and event names are "
		       "kept; copy it again";
	default:
		return profile->header.is_pipe
			       ? "ends inside a record, or in stray bytes such as perf's own "
				 "messages"
			       : "has damaged records, after which nothing can be read";
	}
}

static void warn_of_truncation(const struct profile *profile, const char *path,
			       struct warnings *warnings)
{
	const struct header *header = &profile->header;
	uint64_t size = profile->recording->identity.size;
	uint64_t expected =
		header->state == HEADER_DATA_CUT ? GREATER(header->promised_size, size) : size;
	uint64_t read = size - profile->outcome.unread_bytes;

	warnings_add(warnings, "truncated",
		     "%s %s. Read %" PRIu64 " samples, from %" PRIu64 " of %" PRIu64
		     " bytes (%.0f%%)",
		     path, cause_of_truncation(profile), profile->tally.sample_records, read,
		     expected, 100.0 * (double)read / (double)expected);
}

void profile_add_warnings(const struct profile *profile, const char *path,
			  struct warnings *warnings)
{
	const struct tally *tally = &profile->tally;
	uint64_t lost = profile_lost(profile);
	double lost_share = 100 * profile_lost_part(profile);

	if (profile->header.state != HEADER_WHOLE || profile->outcome.damaged)
		warn_of_truncation(profile, path, warnings);
	if (profile->left_out)
		warnings_add(warnings, "left-out", "a part of %s is left out: %s", path,
			     profile->left_out);
	if (tally->damaged_records)
		warnings_add(warnings, "damaged-records",
			     "%s: skipped %" PRIu64
			     " records that are too short, or of an event that its header lacks",
			     path, tally->damaged_records);
	if (lost)
		warnings_add_share(
			warnings, "lost-samples", path, lost_share,
			"%s: the kernel lost %" PRIu64
			" samples or other records (%.1f%%); record with a lower -F or a larger -m",
			path, lost, lost_share);
	if (tally->throttled_ns)
		warnings_add_share(
			warnings, "throttled", path, 100 * profile_throttled_part(profile),
			"%s: the kernel stopped sampling for %.1f%% of the CPU time, which a "
			"comparison makes up for by scaling its costs; record with a lower -F",
			path, 100 * profile_throttled_part(profile));
	if (profile->history.forks_too_deep)
		warnings_add(warnings, "deep-forks",
			     "%s has a process that descends from over %d others, which is the "
			     "limit; code that it inherits from the earliest shows as [unknown]. "
			     "Record it on its own, with -p",
			     path, MAX_FORK_DEPTH);
	if (tally->trace_bytes)
		warnings_add(warnings, "hardware-trace",
			     "%s: skipped %" PRIu64 " bytes of hardware trace; turn it into "
			     "samples with `perf inject --itrace`",
			     path, tally->trace_bytes);
}
