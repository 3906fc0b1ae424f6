#include "query/export/folded.h"

#include <inttypes.h>

#include "base/job.h"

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

struct folded_page folded_write(struct query *query, struct folded_request request,
				struct buffer *out)
{
	const struct stack_tree *tree =
		stack_tree_build(query, (struct frame_style){request.by_line, .is_folded = true});
	uint64_t **values = values_by_side(tree, request.value);
	struct trie_walk walk = {.trie = &tree->trie, .links = stack_tree_sorted_links(tree)};
	struct buffer path = {.pool = query->pool};
	struct folded_page page = {0};

	vec_reserve(query->pool, &path, 1);
	for (size_t steps = 0; trie_walk_next(&walk, true); steps++) {
		uint32_t name = tree->trie.nodes.items[walk.node].label;
		const char *text = tree->names->list.items[name].text;

		job_poll_at(steps);
		if (walk.leaving) {
			path.count -= strlen(text) + 1;
			continue;
		}
		buffer_add_text(&path, text);
		buffer_add_char(&path, ';');
		if (!has_value(query, values, walk.node) || page.all_lines++ < request.offset ||
		    page.lines == request.limit || out->count >= request.full_bytes)
			continue;
		page.lines++;
		buffer_add(out, path.items, path.count - 1);
		for (uint32_t side = 0; side < query->side_count; side++)
			buffer_printf(out, " %" PRIu64, values[side][walk.node]);
		buffer_add_char(out, '\n');
	}
	return page;
}
