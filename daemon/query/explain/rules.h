/*
 * Every rule and constant by which causes are chosen. Judge a change to one by `./dev bench
 * causes-tuning`, and by the tests, which have the recordings and builds that those cases lack.
 * docs/explain.md has the method.
 */
#pragma once

#include "base/common.h"

/* The ways in which a difference can have changed the cost of some stacks. */
enum evidence {
	EVIDENCE_OWN_LINES,
	EVIDENCE_REACH,
	EVIDENCE_FUNCTION,
	EVIDENCE_CALL_SITES,
	EVIDENCE_NAMED_ON_LINE,
	EVIDENCE_GUARD,
	EVIDENCE_GUARD_BY_DATA,
	EVIDENCE_USERS,
	EVIDENCE_FEEDS,
	EVIDENCE_SHARED_DATA,
	EVIDENCE_CALLS_VICTIM,
	EVIDENCE_FLAGS,
	EVIDENCE_LIKELY_FLAGS,
	EVIDENCE_RECOMPILED,
	EVIDENCE_DEPENDENCY,
	EVIDENCE_BINARY,
	EVIDENCE_COUNT
};

struct evidence_rule {
	const char *name;
	double prior; /* how plausible such a link is before any cost is looked at, up to 1 */
	/* Ends "The growth goes through LINE, ...". An @ stands for the name that links the two. */
	const char *relation;
	bool is_weak;
	/* Its stacks end in its own code, or in libraries and the kernel. Else callees count too.
	 */
	bool is_own_code;
	bool is_in_edited_function;
	bool steers;	   /* it decides how often its stacks run */
	bool changes_code; /* of the functions that it is suspected for */
	bool is_of_build;  /* then other machine code is all that it can act through */
};

extern const struct evidence_rule evidence_rules[EVIDENCE_COUNT];

/* What makes a suspect less plausible than its evidence says. A set of them is a mask of bits. */
enum doubt {
	DOUBT_SAME_CODE,
	DOUBT_SAME_FLOW,
	DOUBT_TYPE,
	DOUBT_COMMON_NAME,
	DOUBT_CALLED_MORE,
	DOUBT_OTHER_FLAGS,
	DOUBT_COUNT
};

struct doubt_rule {
	double factor; /* of the prior */
	const char *meaning;
	bool makes_weak;
};

extern const struct doubt_rule doubt_rules[DOUBT_COUNT];

static inline unsigned doubt_if(bool holds, enum doubt doubt)
{
	return (unsigned)holds << doubt;
}

double plausibility_of(enum evidence evidence, unsigned doubts);
bool is_weak_evidence(enum evidence evidence, unsigned doubts);

/* A change below this part of the old total is charged to nobody. */
#define LEAST_CHARGE 0.008
/* A line with less than this part of the old total is not searched for names. */
#define LEAST_SITE_SHARE 0.0001
/* Unless the verdict is `same`, a change with this part of its margin can be a weak cause. */
#define NEARLY_SIGNIFICANT 0.7
/* Once some suspect has shown a change, any with this part of its own margin may take it. */
#define CONTENDER 0.55
/* Stacks with this part of the verdict's change are also tested as the total is. */
#define MOST_OF_VERDICT 0.5
/* The part of its score that a suspect at the root of its stacks loses to one at their tip. */
#define WORTH_OF_DEPTH 0.5
/* A suspect with less than this part of the best score is not looked at. */
#define LEAST_SCORE 0.1
/* A suspect with this part of the winner's score, for the same stacks, is a rival. */
#define CLOSE_SCORE 0.75
/* Weak causes rank among the strong ones as if they cost this part of what they do. */
#define WEIGHT_OF_WEAK 0.4
/* Some stacks lie within others if those have this part of their cost. */
#define CONTAINED 0.8
/* A part of a cost or a change that is too large to be left out of account. */
#define NOTABLE_PART 0.15

/* An edit reaches no more lines of its block than this. */
#define LONGEST_REACH 200
/* A line is in the reach of at most this many edits; a function with more is not theirs as a whole.
 */
#define MOST_HUNKS 12
/* How many macros, types or short functions a change is followed through. */
#define MOST_STEPS 3
/* A function of fewer lines passes on what it is given, and what its callees return. */
#define LONGEST_WRAPPER 40
/* A name is linked to at most this many differences, and so is a function by the names in it. */
#define MOST_LINKS 32
/* A local variable that is set at most this many lines before a condition is part of it. */
#define LINES_BEFORE_CONDITION 6
