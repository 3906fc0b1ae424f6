#include "base/trie.h"

#include "base/guard.h"

void trie_init(struct trie *trie, struct pool *pool)
{
	*trie = (struct trie){.branches.pool = pool};
	trie_append(trie, NO_ID, NO_ID);
}

void trie_freeze(struct trie *trie)
{
	idmap_release(&trie->branches);
	vec_trim(trie->branches.pool, &trie->nodes);
}

uint32_t trie_append(struct trie *trie, uint32_t parent, uint32_t label)
{
	if (trie->nodes.count == NO_ID - 1)
		guard_raise(error_new(ERROR_LIMIT, "more than 2^32 distinct call paths"));
	vec_push(trie->branches.pool, &trie->nodes, (struct trie_node){parent, label});
	return (uint32_t)trie->nodes.count - 1;
}

struct trie_links trie_link(const struct trie *trie, struct pool *pool)
{
	size_t count = trie->nodes.count;
	struct trie_links links = {pool_ids(pool, count), pool_ids(pool, count)};

	for (uint32_t node = (uint32_t)count - 1; node > TRIE_ROOT; node--) {
		uint32_t parent = trie->nodes.items[node].parent;

		links.next_sibling[node] = links.first_child[parent];
		links.first_child[parent] = node;
	}
	return links;
}

uint32_t *trie_renumber(const struct trie *trie, struct pool *pool, struct pool *scratch,
			struct trie *out)
{
	const struct trie_node *nodes = trie->nodes.items;
	size_t count = trie->nodes.count;
	uint32_t *ids = pool_new_array(scratch, uint32_t, count);
	/* First how many descendants a node has; once it has its id, the last id given below it. */
	uint32_t *below = pool_new_array(scratch, uint32_t, count);

	for (size_t node = count - 1; node > TRIE_ROOT; node--)
		below[nodes[node].parent] += below[node] + 1;
	below[TRIE_ROOT] = TRIE_ROOT;
	trie_init(out, pool);
	vec_set_capacity(pool, &out->nodes, count);
	out->nodes.count = count;
	for (size_t node = TRIE_ROOT + 1; node < count; node++) {
		uint32_t parent = nodes[node].parent;

		ids[node] = below[parent] + 1;
		below[parent] += below[node] + 1;
		below[node] = ids[node];
		out->nodes.items[ids[node]] = (struct trie_node){ids[parent], nodes[node].label};
	}
	return ids;
}
