/*
 * Sums self and inclusive cost over the stacks of a query, into accounts that the caller chooses.
 * A sample counts once in an account, however many of its frames name that account.
 */
#pragma once

#include "query/context.h"

/* Weights, one for each run of the query. */
struct cost {
	const struct weight *self, *inclusive;
};

/*
 * All the stack nodes that share a frame, a caller and a state of the context. They are visited as
 * one.
 */
struct ledger_site {
	const struct run *run;
	uint32_t frame;
	uint32_t caller; /* pair id; NO_ID at the root, and unless `by_caller` */
	struct context_walk walk;
};

struct posting {
	uint32_t account;
	/* Samples taken in this very frame count as the account's self cost too. */
	bool is_self;
};

struct ledger_visitor {
	/* Only frames with such a step are visited, and only the stacks with one are walked. */
	bool (*concerns)(const void *owner, const struct step *step);
	/* Called once for each site with samples in or under it. It calls ledger_post(). */
	void (*visit)(void *owner, struct ledger_site *site);
	void *owner;
	bool by_caller;
};

struct ledger {
	struct query *query;

	VEC(struct weight) weights; /* by account: each run's self, then each run's inclusive */
	id_vec open;		    /* by account: how many frames of the present stack name it */
	VEC(struct posting) postings;
	size_t first_of_site;
};

void ledger_init(struct ledger *ledger, struct query *query);
/* Opens an empty account. */
uint32_t ledger_account(struct ledger *ledger);
void ledger_post(struct ledger *ledger, uint32_t account, bool is_self);
/* Walks the stacks and adds their cost to the accounts. Two calls must not post to one account. */
void ledger_run(struct ledger *ledger, struct ledger_visitor visitor);
/* All zero for NO_ID. It lasts until the next account is opened. */
struct cost ledger_cost(const struct ledger *ledger, uint32_t account);

/* Whether the step that the walk is at passes the context and the name filters. */
static inline bool site_step_counts(const struct query *query, const struct ledger_site *site)
{
	return site->walk.inside && !query->pairs.functions.items[site->walk.step->function].hidden;
}

static inline bool site_step_is_innermost(const struct ledger_site *site)
{
	return site->walk.step == site->walk.last;
}
