#include "query/export/folded.h"

#include <inttypes.h>

#include "base/job.h"

static void add_line(const struct stack_tree *tree, uint32_t node, const struct buffer *path,
		     enum stack_value value, struct buffer *out)
{
	buffer_add(out, path->items, path->count - 1);
	for (uint32_t side = 0; side < tree->query->side_count; side++) {
		/* As in every answer, samples are summed and a period is the mean of a run. */
		uint64_t runs = value == VALUE_PERIOD ? tree->query->sides[side].run_count : 1;

		buffer_printf(out, " %" PRIu64, (tree->values[side][node] + runs / 2) / runs);
	}
	buffer_add_char(out, '\n');
}

size_t folded_write(struct query *query, struct folded_request request, struct buffer *out)
{
	const struct stack_tree *tree = stack_tree_build(
		query, (struct frame_style){request.by_line, .is_folded = true}, request.value);
	struct trie_walk walk = {.trie = &tree->trie, .links = stack_tree_sorted_links(tree)};
	struct buffer path = {.pool = query->pool};
	size_t lines = 0;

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
		if (!tree->is_end[walk.node])
			continue;
		if (lines >= request.offset && lines - request.offset < request.limit)
			add_line(tree, walk.node, &path, request.value, out);
		lines++;
	}
	return lines;
}
