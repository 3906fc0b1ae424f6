/* The stacks of all sides of a query in one tree, whose labels are frame names. */
#pragma once

#include "query/export/frame_names.h"

struct stack_tree {
	struct query *query;
	struct frame_names *names;
	struct trie trie;
	/* By run, then by group: where its stack ends; NO_ID if it is filtered out. */
	uint32_t **ends;
};

/* The weight of a stack. */
enum stack_value {
	VALUE_SAMPLES,
	VALUE_PERIOD
};

static inline uint64_t stack_value_of(struct weight weight, enum stack_value value)
{
	return value == VALUE_PERIOD ? weight.period : weight.samples;
}

struct stack_tree *stack_tree_build(struct query *query, struct frame_style style);
/* By node: the weight of the stacks that end there, summed over the side's runs. */
uint64_t *stack_tree_values(struct pool *pool, const struct stack_tree *tree, uint32_t side,
			    enum stack_value value);
/* Children in the order of their names. */
struct trie_links stack_tree_sorted_links(const struct stack_tree *tree);
