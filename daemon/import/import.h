/* Reads the profiles of other tools: pprof, folded stacks, V8's .cpuprofile and gperftools. */
#pragma once

#include "base/trie.h"
#include "perfdata/event.h"
#include "perfdata/recording.h"
#include "symbols/described.h"

struct import_binary {
	const char *path;
	struct build_id build_id;
	/* NULL if the profile has no names for it. Its frames are then offsets in its file. */
	struct described_code *code;
};

struct import_frame {
	uint64_t address;
	uint32_t binary; /* NO_ID if nothing is known of the frame */
};

struct import_task {
	int32_t pid, tid; /* 0 if unknown */
	const char *comm;
	const char *const *labels; /* each KEY=VALUE, and then NULL; or NULL */
};

/* Samples with one stack and task. Where their number is unknown, they count as one. */
struct import_sum {
	uint32_t stack, task, samples;
	uint64_t value;
};

struct import_timed_sample {
	uint64_t time, value;
	uint32_t sum;
};

struct import_event {
	const char *name;
	struct imported_event traits;
	VEC(struct import_sum) sums;
	VEC(struct import_timed_sample) timeline; /* empty if the format has no times */
};

struct import {
	const char *format;		 /* such as "pprof" */
	VEC(struct import_event) events; /* the one that a query takes by default is first */
	VEC(struct import_binary) binaries;
	VEC(struct import_frame) frames;
	VEC(struct import_task) tasks;
	struct trie stacks;		/* of frames, outermost first */
	int64_t started_ns;		/* wall clock; 0 if unknown */
	uint64_t first_time, last_time; /* equal if the length is unknown */
	const char *left_out;		/* a sentence on what could not be taken, or NULL */
};

/* Whether the recording is a file that does not begin as perf's do. */
bool import_applies(const struct recording *recording);
/*
 * The texts, the stacks and the described code of *out are in `pool`. Its vectors are in
 * `scratch`.
 */
struct error *import_read(struct pool *pool, struct pool *scratch,
			  const struct recording *recording, struct import *out);
