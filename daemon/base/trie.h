/*
 * A prefix tree of id sequences, such as call stacks. Node 0 is the empty sequence. Parents come
 * before their children, so one forward pass carries something down, and one backward pass sums.
 */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"

enum {
	TRIE_ROOT = 0
};

struct trie_node {
	uint32_t parent, label; /* both NO_ID at the root */
};

struct trie {
	VEC(struct trie_node) nodes;
	/* Most nodes directly follow their parent, and are found there. These are the others. */
	struct idmap branches;
};

void trie_init(struct trie *trie, struct pool *pool);
/* Gives back what only trie_child() needs. */
void trie_freeze(struct trie *trie);
uint32_t trie_append(struct trie *trie, uint32_t parent, uint32_t label);

/* Finds or adds. */
static inline uint32_t trie_child(struct trie *trie, uint32_t parent, uint32_t label)
{
	uint32_t fresh = (uint32_t)trie->nodes.count;

	if (parent + 1 < fresh) {
		const struct trie_node *next = &trie->nodes.items[parent + 1];

		if (next->parent == parent && next->label == label)
			return parent + 1;
		uint32_t found = idmap_get_or_put(&trie->branches, pack_ids(parent, label), fresh);

		if (found != fresh)
			return found;
	}
	return trie_append(trie, parent, label);
}

/* Each node's children as a list in id order, ended by NO_ID. */
struct trie_links {
	uint32_t *first_child, *next_sibling;
};

struct trie_links trie_link(const struct trie *trie, struct pool *pool);

/* A depth-first walk that needs no stack. Start one as {trie, links}: it is entering the root. */
struct trie_walk {
	const struct trie *trie;
	struct trie_links links;
	uint32_t node;
	bool leaving;
};

/* Steps to the next entry to a node, or exit from one, below the root; false at the end. */
static inline bool trie_walk_next(struct trie_walk *walk, bool descend)
{
	const uint32_t *links = walk->leaving ? walk->links.next_sibling : walk->links.first_child;
	uint32_t next = walk->leaving || descend ? links[walk->node] : NO_ID;

	if (next != NO_ID)
		walk->node = next;
	else if (walk->leaving)
		walk->node = walk->trie->nodes.items[walk->node].parent;
	walk->leaving = next == NO_ID;
	return walk->node != TRIE_ROOT;
}

/*
 * A frozen copy whose nodes are numbered depth first, so that a walk reads them in order. Returns
 * the new id of each node.
 */
uint32_t *trie_renumber(const struct trie *trie, struct pool *pool, struct pool *scratch,
			struct trie *out);
