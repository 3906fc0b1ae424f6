/*
 * What streams and blocks share: where each branch end is, in terms that hold on both sides, and
 * what became of the code between two of them.
 */
#pragma once

#include "query/query.h"

enum {
	FLOW_SIDES = 2
};

enum flow_status {
	FLOW_MATCHED,
	FLOW_CHANGED,
	FLOW_OLD_ONLY,
	FLOW_NEW_ONLY,
	FLOW_STATUS_COUNT
};

/* Which streams or blocks are shown. */
struct flow_filter {
	double percent_limit;
	bool baseline_only;
};

static inline bool flow_filter_passes(struct flow_filter filter, enum flow_status status,
				      double share)
{
	return share >= filter.percent_limit && (status <= FLOW_CHANGED || !filter.baseline_only);
}

enum mark {
	MARK_EDITED = 1,      /* a source line was edited, added or removed */
	MARK_SET_ASIDE = 2,   /* in a function that was named, or found, to be changed */
	MARK_UNCHECKED = 4,   /* the builds may differ, and there is no source to compare */
	MARK_BESIDE_EDIT = 8, /* of a frame: edited code runs to or from it */
};

/* A line of a function; without lines, an offset in it; without a name, an offset in a binary. */
struct flow_site {
	uint32_t function, line; /* pair ids; `line` can be NO_ID */
	uint64_t offset;
	uint64_t in_cold_part;
};

/* How many of a symbol's instructions, up to some address, are of each kind. */
struct code_counts {
	uint32_t all, edited, moved, set_aside;
};

/* A frame of a run. */
struct spot {
	uint64_t address;
	uint32_t site, dso, symbol;
	uint8_t marks;
	bool is_entry; /* the first address of its symbol */
	/*
	 * The symbol's instructions before this one, and with it. Zero if no edit made them worth
	 * counting.
	 */
	struct code_counts before, through;
};

struct flow_run {
	const struct run *run;
	struct spot *spots;   /* by frame */
	uint32_t *step_sites; /* by step */
	/* False if only some kinds of branch were recorded: what ran between two is unknown. */
	bool has_every_branch;
};

struct flow_request {
	text_vec changed_functions;
	bool detect_changed;
};

enum function_change {
	FUNCTION_SAME,
	FUNCTION_NAMED,
	FUNCTION_DETECTED,
};

struct flow {
	struct query *query;
	struct flow_request request;
	struct flow_run *runs;
	/*
	 * Sorted by name and line, so that the order depends neither on sampling nor on shifted
	 * lines.
	 */
	VEC(struct flow_site) sites;
	/*
	 * For each binary pair, whether its builds differ. True also if one of them is not at hand.
	 */
	bool *builds_differ;
	uint8_t *function_changes; /* by function pair */
	bool *names_found;	   /* by name in `changed_functions` */
	bool has_cycles[FLOW_SIDES];
};

/* The query has NEED_BRANCHES, NEED_LINES and at most two sides. */
struct flow *flow_open(struct query *query, struct flow_request request);

static inline bool spots_share_symbol(const struct spot *a, const struct spot *b)
{
	return a->dso == b->dso && a->symbol == b->symbol;
}

/* Whether the code can run from one to the other with no branch taken. */
static inline bool flow_falls_through(const struct spot *start, const struct spot *end)
{
	const uint64_t longest_unnamed_block = 4096;

	return spots_share_symbol(start, end) && start->address <= end->address &&
	       (end->symbol != NO_ID || end->address - start->address < longest_unnamed_block);
}

/* The marks of the code from a branch's target to the next branch, both included. */
static inline unsigned flow_marks_between(const struct flow_run *run, const struct spot *start,
					  const struct spot *end)
{
	if (!run->has_every_branch || !flow_falls_through(start, end))
		return end->marks;
	uint32_t moved = end->through.moved - start->before.moved;
	bool reordered = moved && moved < end->through.all - start->before.all;

	return start->marks | end->marks |
	       (reordered || end->through.edited > start->before.edited ? MARK_EDITED : 0U) |
	       (end->through.set_aside > start->before.set_aside ? MARK_SET_ASIDE : 0U);
}

bool flow_site_is_edited(const struct flow *flow, uint32_t site);
const char *flow_status_name(enum flow_status status);

enum code_class {
	CODE_CHANGED,
	CODE_UNCHANGED,
	CODE_UNCHECKED,
	CODE_CLASS_COUNT
};

struct flow_summary {
	double periods[FLOW_SIDES][CODE_CLASS_COUNT]; /* the mean of a run */
};

/* Shares each sample's period out over the code that its branches went through, by cycles. */
struct flow_summary flow_summarize(const struct flow *flow);

/* The stages of flow_open(). */
void flow_find_sites(struct flow *flow);
void flow_find_changed_functions(struct flow *flow);
void flow_count_edits(struct flow *flow);
