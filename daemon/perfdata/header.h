/* All that a recording says before its samples can be read. */
#pragma once

#include "base/build_id.h"
#include "base/idmap.h"
#include "perfdata/event.h"
#include "perfdata/recording.h"

struct listed_binary {
	const char *path;
	struct build_id build_id;
	bool in_kernel;
};

struct note {
	const char *key;
	const char *value; /* NUL follows it */
	size_t size;
};

enum header_state {
	HEADER_WHOLE,
	HEADER_UNFINISHED,   /* perf was killed, or is still recording */
	HEADER_DATA_CUT,     /* the file ends among the records */
	HEADER_FEATURES_CUT, /* it has all the records, but not the sections after them */
};

struct header {
	struct pool *pool;
	bool swapped, is_pipe;
	enum header_state state;
	uint64_t data_offset, data_end; /* in the first file */
	uint64_t mark;			/* see recording_mark() */
	uint64_t promised_size;		/* of the first file, at least */

	/* Those of the file, then those that are derived from its switch records. */
	VEC(struct event) events;
	uint32_t recorded_events;
	uint32_t switch_stack_event; /* whose samples are the stacks of waits; NO_ID if none */
	struct idmap event_of_id;
	/* Where a record has its event's id: words into a sample, and from the end of a trailer. */
	size_t sample_id_word, trailer_id_word;
	bool timed; /* every record has a time, and they apply in its order, not the file's */

	/* From the features, and NULL or 0 without them. */
	const char *hostname, *os_release, *perf_version, *arch, *cpu_model, *command;
	VEC(const char *) command_words;
	uint32_t cpu_count; /* online */
	int64_t started_ns;
	VEC(struct listed_binary) binaries;
	bool is_stat, is_folder_header, is_compressed;

	VEC(struct note) notes; /* the last one first; see notes.h */
};

static inline bool header_has_switches(const struct header *header)
{
	return header->events.count > header->recorded_events;
}

/* The id of an event that is derived from switch records, given that there are any. */
static inline uint32_t header_wait_event(const struct header *header, enum wait_kind kind)
{
	return header->recorded_events + kind - WAIT_BLOCKED;
}

/* What *out holds goes with `pool`. */
struct error *header_read(struct pool *pool, const struct recording *recording, struct header *out);
