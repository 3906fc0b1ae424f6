/* The stacks of all sides of a query in one tree, whose labels are frame names. */
#pragma once

#include "query/export/frame_names.h"

struct stack_tree {
	struct query *query;
	struct frame_names *names;
	struct trie trie;
	/*
	 * By side, then by node: samples or periods, summed over the side's runs, of the stacks
	 * that end there.
	 */
	uint64_t **values;
	bool *is_end; /* by node: some stack ends there */
};

/* What the values count. */
enum stack_value {
	VALUE_SAMPLES,
	VALUE_PERIOD
};

struct stack_tree *stack_tree_build(struct query *query, struct frame_style style,
				    enum stack_value value);
/* Children in the order of their names. */
struct trie_links stack_tree_sorted_links(const struct stack_tree *tree);

/* Whether the filters `dsos` and `symbols` drop the samples that were taken in this frame. */
static inline bool stack_leaf_is_hidden(const struct query *query, const struct run *run,
					uint32_t frame)
{
	return query->pairs.functions.items[run_steps(run, frame).last->function].hidden;
}
