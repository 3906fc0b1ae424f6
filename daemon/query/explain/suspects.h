/*
 * A difference between the sides is a candidate for a cause. A suspect is one way in which it could
 * have changed costs: the stacks that it would have changed, and how plausible that is beforehand.
 */
#pragma once

#include "query/explain/stack_sites.h"

/* Code with less than this part of its cost on one side hardly ran there. */
#define IDLE_PART 0.025

enum cause_kind {
	CAUSE_EDIT,
	CAUSE_DEFINITION,
	CAUSE_BUILD,
	CAUSE_BINARY,
	/* Only experiments find these. */
	CAUSE_FILE,
	CAUSE_LAYOUT,
};

struct difference {
	enum cause_kind kind;
	uint32_t file, hunk; /* NO_ID if it has none */
	double potency;	     /* from 0 to 1: how likely such an edit is to change costs at all */
	bool is_sweeping;    /* the same edit was made in many places */
	const char *producers[2]; /* of a build whose compiler or flags are known to differ */
	uint32_t site;		  /* of a build or a binary: its dearest */
};

/* Each comment says which stacks such a suspect has. */
enum evidence {
	EVIDENCE_ON_STACK,	/* the hunk's own lines */
	EVIDENCE_IN_REACH,	/* and the lines of its function that it governs or feeds */
	EVIDENCE_IN_FUNCTION,	/* its whole function */
	EVIDENCE_NAMED_ON_LINE, /* the lines that name a definition */
	EVIDENCE_REDECLARED, /* the lines that name a function or a member whose declaration changed
			      */
	EVIDENCE_GUARDED,    /* the lines under a condition that names a definition */
	EVIDENCE_GUARDED_BY_CALL, /* that calls an edited function */
	EVIDENCE_GUARDED_BY_DATA, /* that reads what the difference sets */
	EVIDENCE_USED_IN_CODE,	  /* the own code of one function that names it */
	EVIDENCE_USED_IN_CALLS,	  /* that function with its callees */
	EVIDENCE_USED_WIDELY,	  /* the own code of all functions that name it */
	EVIDENCE_CALLED_BESIDE,	  /* a function that calls an edited one */
	EVIDENCE_SHARES_DATA,	  /* lines that use a member or a variable that the hunk writes */
	EVIDENCE_CALLS_VICTIM, /* a function that the hunk names, where stacks can lack callers */
	EVIDENCE_FLAGS,	       /* the own code of units with another producer */
	EVIDENCE_UNIT_RECOMPILED, /* the own code of a unit */
	EVIDENCE_RECOMPILED,	  /* the own code of an unedited function */
	EVIDENCE_BINARY,	  /* the code of a rebuilt binary without sources */
	EVIDENCE_COUNT
};

struct evidence_rule {
	double prior;
	double if_code_is_same; /* a factor, if the machine code that it would have changed did not
				 */
	/* Own code is a function's instructions, and the libraries and the kernel below them. */
	bool with_callees;
	bool is_weak;
	bool can_scale_all; /* it is believed even if all the program grew alike */
};

extern const struct evidence_rule evidence_rules[EVIDENCE_COUNT];

enum {
	SUSPECT_SITES = 3
};

struct suspect {
	enum evidence evidence;
	uint32_t difference;
	double prior;
	uint32_t sites[SUSPECT_SITES]; /* the dearest, each in another host; NO_ID where there are
					  fewer */
	const char *link;	       /* the name through which it reaches them, or NULL */
	uint32_t condition;    /* the line of the condition that has the link, if it is in one */
	uint32_t end_of_sites; /* all sites that it has are below this one */
};

struct suspects {
	struct edits *edits;
	struct pool *pool;
	const struct stack_sites *sites;
	VEC(struct difference) differences;
	VEC(struct suspect) list;
	id_vec *of_site;
	bool *owns_cost; /* by site: whether libraries and the kernel below it count as its own code
			  */
	size_t hunk_count;
	bool has_sources;

	struct interner keys;
	struct idmap function_ids; /* by file and item */
	double (*function_costs)[2];
	id_vec first_difference; /* by file: that of its first hunk, and the others follow */
};

struct suspects *suspects_gather(struct edits *edits, const struct stack_sites *sites);
/* The prior, corrected by a look at the machine code. */
double suspect_plausibility(const struct suspects *suspects, const struct suspect *suspect);

/* Whether it would have changed how often its stacks run. */
static inline bool suspect_steers(const struct suspect *suspect)
{
	return suspect->evidence >= EVIDENCE_GUARDED &&
	       suspect->evidence <= EVIDENCE_GUARDED_BY_DATA;
}

/* The rest is for those that gather them. */

uint32_t suspects_add_difference(struct suspects *suspects, struct difference difference);
/* Adds a site to a suspect. `scope` tells apart those of one evidence and one difference. */
struct suspect *suspects_mark(struct suspects *suspects, uint32_t site, enum evidence evidence,
			      uint32_t difference, uint64_t scope);
/* What the stacks through a function cost on each side. */
const double *suspects_function_costs(const struct suspects *suspects, uint32_t file,
				      uint32_t item);
/* Whether a site costs enough to be worth more than a look at its own line. */
bool suspects_site_matters(const struct suspects *suspects, const struct stack_site *site);

static inline const struct source_hunks *suspects_hunks(const struct suspects *suspects,
							uint32_t file)
{
	return &edits_of_file(suspects->edits, file)->hunks;
}

/* The item that a difference is in, or NULL. */
static inline const struct source_item *suspects_item_of(const struct suspects *suspects,
							 uint32_t id)
{
	const struct difference *difference = &suspects->differences.items[id];

	if (difference->hunk == NO_ID)
		return NULL;
	const struct source_hunks *hunks = suspects_hunks(suspects, difference->file);

	return source_hunk_item(hunks, &hunks->list.items[difference->hunk]);
}

static inline bool suspects_is_new_function(const struct suspects *suspects, uint32_t id)
{
	const struct difference *difference = &suspects->differences.items[id];

	if (difference->kind != CAUSE_EDIT)
		return false;
	const struct source_hunk *hunk =
		&suspects_hunks(suspects, difference->file)->list.items[difference->hunk];

	return hunk->items[LINE_OLD] == NO_ID && hunk->items[LINE_NEW] != NO_ID;
}

/* Where a site is in the new text; for a line that is gone, where it was. 0 if it is unknown. */
static inline uint32_t suspects_line_of(const struct suspects *suspects,
					const struct stack_site *site)
{
	if (site->new_line != NO_ID)
		return site->new_line;
	return site->hunk == NO_ID
		       ? 0
		       : suspects_hunks(suspects, site->file)->list.items[site->hunk].first;
}

void suspect_hunks(struct suspects *suspects);
void suspect_names(struct suspects *suspects);
void suspect_builds(struct suspects *suspects);
