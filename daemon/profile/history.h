/*
 * Every task's name and every process's maps, at any moment of a recording. Samples look their
 * moment up here, so they need no sorting, and no round of the file is too late for them.
 */
#pragma once

#include "profile/dso.h"
#include "profile/space.h"

/* When a record happened. `order` is its time, or in a file without times a copy of `place`. */
struct instant {
	uint64_t order;
	/* The record's position in the file, which decides between equal orders. */
	uint64_t place;
};

static inline int instant_compare(struct instant a, struct instant b)
{
	return a.order != b.order ? COMPARE(a.order, b.order) : COMPARE(a.place, b.place);
}

/* One state of a thread or a process. */
struct state {
	uint32_t since;
	uint32_t space;	  /* of a process */
	const char *name; /* of a thread; NULL if it never had one */
};

struct timelines {
	struct idmap by_number; /* of a pid or tid */
	VEC(VEC(struct state)) states;
};

/* An address that no map covers is sought in every ancestor, so their number has a limit. */
enum {
	MAX_FORK_DEPTH = 4096
};

struct history {
	struct pool *pool;
	/*
	 * When each change happened. A sample's moment is the number of these that are not later
	 * than the sample.
	 */
	VEC(struct instant) changes;
	struct dso_table dsos;
	struct interner names;
	VEC(struct space) spaces;
	struct timelines processes, threads;
	bool forks_too_deep;
	uint64_t times_hash; /* of the recorded changes: it tells recordings apart before any index
			      */
};

enum address_mode {
	MODE_USER,
	MODE_KERNEL,
	MODE_EITHER,  /* a branch address, which does not say */
	MODE_FOREIGN, /* of a hypervisor or a guest */
	MODE_COUNT
};

/* A place in the code that does not depend on where it was mapped. */
struct code_place {
	/* As binding_address() takes it. In an unknown dso it is 0, or for a branch the address. */
	uint64_t offset;
	uint32_t dso;
};

void history_init(struct history *history, struct pool *pool);
/* Call it for each change, in time order. It copies what it keeps. */
void history_apply(struct history *history, const struct change *change, struct instant when);
void history_seal(struct history *history, const struct header *header);

/* Whether the recording has any mapping of the process, or of one that it was forked from. */
bool history_has_maps(const struct history *history, uint32_t pid);

uint32_t history_moment(const struct history *history, struct instant when);
/*
 * The range of orders whose instants all have a moment within `span`, whatever their place. If
 * there is none, *first is above *last.
 */
void history_orders(const struct history *history, struct span span, uint64_t *first,
		    uint64_t *last);

/* These two narrow `span` to the moments that have the same answer. */
const char *history_name(const struct history *history, uint32_t tid, uint32_t moment,
			 struct span *span);
struct code_place history_place(const struct history *history, uint32_t pid, enum address_mode mode,
				uint64_t address, uint32_t moment, struct span *span);
