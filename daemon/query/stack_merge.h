/* Adds the stacks of a query's runs to one tree, in which equal sequences of labels share a path.
 */
#pragma once

#include "query/query.h"

/* The label of a step that has no node of its own in the tree. */
#define STEP_LEFT_OUT (NO_ID - 1)

struct stack_merge {
	const struct query *query;
	struct trie *trie;
	/* Labels one step of a frame. It is called at most once for each step of a run. */
	uint32_t (*label_of)(void *owner, const struct run *run, uint32_t frame,
			     const struct step *step);
	void *owner;
	/*
	 * NO_ID for whole stacks. Otherwise only a part of each stack is added: from the outermost
	 * call of this function on, or if `upwards`, from the root as far as its innermost call.
	 */
	uint32_t subject;
	bool upwards;
};

/*
 * Returns, for each group of the run, the node at which its stack ends. That is NO_ID for a group
 * that the filters drop, and TRIE_ROOT for a stack of which nothing was added.
 */
uint32_t *stack_merge_run(struct pool *pool, const struct stack_merge *merge,
			  const struct run *run);
