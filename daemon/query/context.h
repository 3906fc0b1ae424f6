/*
 * A calling context: `a;b` means called by b, which a called; `^a;b` also that a is the root. A
 * backslash takes the next character as it is. The test is an automaton that runs down a stack.
 */
#pragma once

#include "base/buffer.h"
#include "query/query.h"

/* The state at the root, before any function. */
enum {
	CONTEXT_START = 0
};

struct context *context_create(struct query *query, const char *text);
/* The context that every side was given; "" if they have none, or differ. */
const char *context_of_all_sides(const struct query *query);
/* The distinct names in a context. */
struct interner context_words(struct pool *pool, const char *text);
/* The state after one more function, by pair id. */
uint32_t context_enter(const struct context *context, uint32_t state, uint32_t function);
/* Whether the function is one of the context's, and the state after any that is not. */
bool context_names(const struct context *context, uint32_t function);
uint32_t context_unmatched_state(const struct context *context);
/* Whether a function that is entered in this state is in the context. True if `context` is NULL. */
bool context_holds(const struct context *context, uint32_t state);
/* Adds a function's name, as a context must spell it, without the `;`. */
void context_spell(struct query *query, uint32_t function, struct buffer *out);

/* Goes through the steps of one stack node, outermost first, knowing which are in the context. */
struct context_walk {
	const struct context *context;
	const struct step *step, *next, *last;
	uint32_t state;
	bool inside; /* the function that `step` credits was entered in the context */
};

static inline struct context_walk context_walk_node(const struct query *query,
						    const struct run *run, uint32_t node)
{
	struct trie_node link = run->stacks->nodes.items[node];
	struct steps steps = run_steps(run, link.label);

	return (struct context_walk){query->sides[run->side].context,
				     NULL,
				     steps.first,
				     steps.last,
				     run->context_states ? run->context_states[link.parent]
							 : CONTEXT_START,
				     true};
}

static inline bool context_walk_next(struct context_walk *walk)
{
	if (walk->next > walk->last)
		return false;
	walk->step = walk->next++;
	if (walk->context && walk->step->enters) {
		walk->inside = context_holds(walk->context, walk->state);
		walk->state = context_enter(walk->context, walk->state, walk->step->function);
	}
	return true;
}
