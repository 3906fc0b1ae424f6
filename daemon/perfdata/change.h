/* The records that change tasks and their maps. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/record.h"

enum change_kind {
	CHANGE_MAP,
	CHANGE_KERNEL_MAP,
	CHANGE_KERNEL_CODE, /* generated code with a name of its own, such as a BPF program */
	CHANGE_NAME,
	CHANGE_FORK,
	CHANGE_EXIT, /* of a whole process */
};

struct change {
	enum change_kind kind;
	uint32_t pid, tid;
	uint64_t time; /* 0: before everything else */
	const char *name;
	bool is_exec; /* of a name: it is that of a new program */
	/* Of a fork. */
	uint32_t parent_pid, parent_tid;
	bool copies_maps;
	/* Of a map. */
	bool executable;
	uint64_t start, length, file_offset;
	uint32_t device_major, device_minor;
	uint64_t inode, inode_generation;
	struct build_id build_id;

	/* Of a map. The recording does not have these: see profile/change_list.h. */
	const char *jitdump; /* the file that names this generated code, or NULL */
	uint64_t jit_tag;    /* added to its addresses to say which piece of the dump it is */
	bool is_inferred;    /* the recording has anonymous memory here */
};

/* The `sample_id` fields with which the kernel ends every record other than a sample. */
struct trailer {
	uint32_t pid, tid, cpu;
	uint64_t time;
};

/* Takes the trailer off the end of `body`. */
struct trailer change_take_trailer(const struct header *header, struct cursor *body);

enum change_outcome {
	CHANGE_DECODED,
	CHANGE_IRRELEVANT,
	CHANGE_DAMAGED
};

/* The name is copied to `pool`. */
enum change_outcome change_decode(struct pool *pool, const struct header *header,
				  struct record record, struct change *out);
