/* Names the edits, definitions, builds and binaries behind the change between two sides. */
#pragma once

#include "query/explain/attribution.h"
#include "source/commit_search.h"

/* A function in which part of a change was sampled. */
struct victim {
	uint32_t function;
	double change;
};

typedef VEC(struct victim) victim_vec;

/* Lines of the new side. `path` is NULL if it has no place, and `first` 0 if only a file. */
struct cause_place {
	const char *path;
	uint32_t first, last;
	const char *symbol; /* NULL if none */
};

typedef VEC(struct cause_place) place_vec;

/* What experiments showed of a cause. explain.json has the meaning of each member. */
struct cause_proof {
	const char *status, *scope, *patch, *patch_file, *reason;
	double recovered;
};

/* One line of a trace. */
struct traced_suspect {
	enum cause_kind kind;
	struct cause_place place;
	enum evidence evidence;
	const char *link;
	struct assessment assessment;
};

typedef VEC(struct traced_suspect) trace_vec;

struct cause {
	enum cause_kind kind;
	struct cause_place place;
	const char *dso;     /* of a cause that is no hunk */
	const char *package; /* of a dependency */
	struct found_commit commit;
	double change;
	double waiting;	     /* the part of it that is blocked time, in nanoseconds */
	struct query *query; /* that its victims' ids are of */
	bool significant, is_weak;
	const struct cause_proof *proof; /* NULL if no experiments were made */
	const char *evidence;		 /* a sentence or two */
	text_vec excerpts[2];		 /* a few of the lines that were removed, and added */
	victim_vec victims;		 /* the greatest first */
	struct cause_place via;		 /* the user's line through which most of the change goes */
	place_vec also;			 /* other edits on the same stacks */
	place_vec rivals; /* other differences that would account for it nearly as well */
	trace_vec trace;  /* the best suspects of its cost */
};

struct explanation {
	VEC(struct cause) causes; /* growth, the likeliest first, and then gains */
	double unexplained;	  /* with the causes, it adds up to the verdict's change */
	bool unexplained_is_significant;
	victim_vec unexplained_victims; /* functions that grew significantly, and are in no cause */
	place_vec refuted;		/* causes that were undone to no effect */
	trace_vec unexplained_trace;	/* the best suspects of the growth that is left */
	size_t quiet_edits;		/* hunks whose code was sampled, and kept its cost */
	size_t unjudged_edits;		/* the other hunks that are no cause */
	text_vec remarks; /* sentences: why no more can be said, and what would help */
};

/* `functions` is the table that the verdict is of. Its query has two sides, and lines. */
struct explanation explain(const struct judged_table *functions, const struct verdict *verdict);
/* Puts the causes in their order. */
void explanation_rank(struct explanation *explanation);
const char *cause_kind_name(enum cause_kind kind);
