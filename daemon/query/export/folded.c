#include "query/export/folded.h"

#include <inttypes.h>

#include "base/budget.h"
#include "base/job.h"
#include "source/cache.h"

/* Pages are large only where each has to list the stacks anew. */
enum {
	PAGE_OF_KEPT_LISTING = 16 << 20,
	PAGE_OF_NEW_LISTING = 128 << 20,
	PAGES_IN_BUDGET = 32
};

/* All lines of an export. It points to nothing of the query, so it can outlast that. */
struct listing {
	text_vec names;
	const struct trie_node *nodes; /* labelled with names */
	id_vec ends;		       /* by line: a node */
	VEC(uint64_t) values;	       /* by line, then by side */
};

/* By side, then by node. As in every answer, samples are summed and a period is a run's mean. */
static uint64_t **values_by_side(const struct stack_tree *tree, enum stack_value value)
{
	const struct query *query = tree->query;
	uint64_t **values = pool_new_array(query->pool, uint64_t *, query->side_count);

	for (uint32_t side = 0; side < query->side_count; side++) {
		values[side] = stack_tree_values(query->pool, tree, side, value);
		for (size_t node = 0; value == VALUE_PERIOD && node < tree->trie.nodes.count;
		     node++)
			values[side][node] = query_whole_period(query, side, values[side][node]);
	}
	return values;
}

static bool has_value(const struct query *query, uint64_t *const *values, uint32_t node)
{
	for (uint32_t side = 0; side < query->side_count; side++)
		if (values[side][node])
			return true;
	return false;
}

static struct listing *list_stacks(struct pool *pool, struct query *query,
				   const struct folded_request *request)
{
	const struct stack_tree *tree =
		stack_tree_build(query, (struct frame_style){request->by_line, .is_folded = true});
	uint64_t **values = values_by_side(tree, request->value);
	struct trie_walk walk = {.trie = &tree->trie, .links = stack_tree_sorted_links(tree)};
	struct listing *listing = pool_new(pool, struct listing);

	vec_each (name, &tree->names->list)
		vec_push(pool, &listing->names, pool_strdup(pool, name->text));
	listing->nodes = pool_copy(pool, tree->trie.nodes.items,
				   tree->trie.nodes.count * sizeof(struct trie_node));
	for (size_t steps = 0; trie_walk_next(&walk, true); steps++) {
		job_poll_at(steps);
		if (walk.leaving || !has_value(query, values, walk.node))
			continue;
		vec_push(pool, &listing->ends, walk.node);
		for (uint32_t side = 0; side < query->side_count; side++)
			vec_push(pool, &listing->values, values[side][walk.node]);
	}
	vec_trim(pool, &listing->ends);
	vec_trim(pool, &listing->values);
	return listing;
}

static void write_line(const struct query *query, const struct listing *listing, size_t line,
		       id_vec *path, struct buffer *out)
{
	for (uint32_t node = listing->ends.items[line]; node != TRIE_ROOT;
	     node = listing->nodes[node].parent)
		vec_push(query->pool, path, listing->nodes[node].label);
	while (path->count) {
		buffer_add_text(out, listing->names.items[path->items[--path->count]]);
		if (path->count)
			buffer_add_char(out, ';');
	}
	for (uint32_t side = 0; side < query->side_count; side++)
		buffer_printf(out, " %" PRIu64,
			      listing->values.items[line * query->side_count + side]);
	buffer_add_char(out, '\n');
}

struct folded_page folded_write(struct query *query, struct folded_request request,
				struct buffer *out)
{
	struct cache_key key = {CACHE_FOLDED_STACKS, {request.series}};
	const struct listing *listing =
		request.series && request.offset ? source_cache_find(query->pool, &key) : NULL;
	struct pool *contents = listing ? NULL : pool_create(query->pool);

	if (!listing)
		listing = list_stacks(contents, query, &request);
	bool can_keep = request.series && (!contents || source_cache_has_room(contents));
	size_t full_bytes = LESSER(can_keep ? PAGE_OF_KEPT_LISTING : PAGE_OF_NEW_LISTING,
				   budget_limit() / PAGES_IN_BUDGET);
	struct folded_page page = {.all_lines = listing->ends.count};
	id_vec path = {0};

	for (; request.offset + page.lines < page.all_lines && page.lines < request.limit &&
	       out->count < full_bytes;
	     page.lines++) {
		job_poll_at(page.lines);
		write_line(query, listing, request.offset + page.lines, &path, out);
	}
	if (request.offset + page.lines >= page.all_lines)
		source_cache_drop(&key);
	else if (can_keep && contents)
		source_cache_put(&key, source_cache_share(query->pool, contents, listing));
	return page;
}
