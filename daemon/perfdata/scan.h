/* One pass over all the records of a recording, in batches that the cores take in turn. */
#pragma once

#include "perfdata/header.h"

struct batch {
	size_t number; /* batches are numbered in file order, the same for any thread count */
	struct cursor records; /* whole, and uncompressed; valid during the visit */
};

struct scan_outcome {
	uint64_t unread_bytes; /* after a cut or damage */
	uint64_t trace_bytes;  /* of hardware traces that were left out of the batches */
	bool damaged;	       /* some records could not be reached */
	bool compressed;
};

struct scan_plan {
	const struct recording *recording;
	const struct header *header;
	const char *stage; /* for progress */
	/*
	 * The number of threads that may call `visit` at once. Each passes its own lane number, so
	 * that it can keep state without a lock.
	 */
	size_t lanes;
	void (*visit)(void *context, size_t lane, const struct batch *batch);
	void *context;
};

/* Fails with `file-changed` if what it read may be a mix of two files. */
struct error *scan_records(struct pool *pool, const struct scan_plan *plan,
			   struct scan_outcome *out);
