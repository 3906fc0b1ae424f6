#include "query/calltree/handles.h"

#include <inttypes.h>

#include "base/hash.h"
#include "query/context.h"

/* An id holds a node's number in the paths, which means nothing in other paths. */
static uint32_t fingerprint_of(const struct paths *paths)
{
	const struct trie *trie = &paths->trie;
	uint64_t hash = hash_bytes(trie->nodes.items, trie->nodes.count * sizeof(struct trie_node),
				   paths->options.upwards);

	vec_each (place, &paths->places)
		hash = hash_text(pairs_last_function(paths->query, place->function)->entry->name,
				 hash + place->line + place->address);
	return (uint32_t)hash;
}

struct handles handles_for(const struct paths *paths)
{
	const struct query *query = paths->query;

	return (struct handles){
		paths,
		fingerprint_of(paths),
		paths->options.subject == NO_ID ? "" : context_of_all_sides(query),
		pool_new_array(query->pool, const char *, query->pairs.functions.count),
		{.pool = query->pool},
	};
}

const char *handles_id(struct handles *handles, const struct tree_walk *walk)
{
	handles->text.count = 0;
	buffer_printf(&handles->text, "%" PRIx32 "-%" PRIx32 "-%zx", handles->fingerprint,
		      tree_node_at(walk, tree_depth(walk))->origin, tree_depth(walk));
	return buffer_text(&handles->text);
}

struct error *handles_expand(const struct handles *handles, const char *id,
			     struct tree_shape *shape)
{
	char *end;
	uint64_t fingerprint = strtoull(id, &end, 16);
	uint64_t origin = *end == '-' ? strtoull(end + 1, &end, 16) : UINT64_MAX;
	uint64_t depth = *end == '-' ? strtoull(end + 1, &end, 16) : UINT64_MAX;
	const struct paths *paths = handles->paths;

	if (!*end && fingerprint == handles->fingerprint && origin < paths->trie.nodes.count)
		paths_labels(paths, (uint32_t)origin, &shape->route);
	if (depth >= shape->route.count)
		return error_new(ERROR_INVALID_PARAMS,
				 "`%s` is the id of no node of this tree. An id holds for the same "
				 "recordings, filters, symbol, order and key: fetch the tree again",
				 id);
	shape->route.count = depth + 1;
	shape->route_kind = ROUTE_EXPAND;
	return NULL;
}

static uint32_t function_at(const struct tree_walk *walk, size_t depth)
{
	return walk->paths->places.items[tree_node_at(walk, depth)->label].function;
}

uint32_t handles_subject(const struct tree_walk *walk)
{
	return function_at(walk, walk->paths->options.upwards ? 0 : tree_depth(walk));
}

static void add_function(struct handles *handles, uint32_t function)
{
	struct query *query = handles->paths->query;
	struct buffer *text = &handles->text;

	if (!handles->spellings[function]) {
		struct buffer spelling = {.pool = query->pool};

		context_spell(query, function, &spelling);
		handles->spellings[function] = buffer_text(&spelling);
	}
	if (text->count > 1 || (text->count && text->items[0] != '^'))
		buffer_add_char(text, ';');
	buffer_add_text(text, handles->spellings[function]);
}

/* In callee order, the callers nearest the root say less than the context that selected it. */
static bool says_all_that_was_selected(const struct handles *handles, const struct tree_walk *walk)
{
	const struct context *context = handles->paths->query->sides[0].context;
	uint32_t state = CONTEXT_START;

	if (!*handles->selected)
		return true;
	for (size_t depth = tree_depth(walk); depth > 0; depth--)
		state = context_enter(context, state, function_at(walk, depth));
	return *handles->selected != '^' && context_holds(context, state);
}

static bool is_relinked(const struct tree_walk *walk, size_t depth)
{
	const struct tree_node *node = tree_node_at(walk, depth);

	for (uint32_t run = 0; walk->paths->options.upwards && run < walk->paths->query->run_count;
	     run++)
		if (tree_inferred(walk, node)[run].period)
			return true;
	return node->relinked;
}

/*
 * A context selects by the stacks as they were recorded, so it may name only those of the subject's
 * nearest callers that levelling left alone. Returns their number, or SIZE_MAX for all of the path.
 */
static size_t callers_as_recorded(const struct tree_walk *walk)
{
	size_t depth = tree_depth(walk);
	bool upwards = walk->paths->options.upwards;

	for (size_t i = 0; walk->paths->levelling && i + upwards <= depth; i++)
		if (is_relinked(walk, upwards ? i + 1 : depth - i))
			return i;
	return SIZE_MAX;
}

const char *handles_context(struct handles *handles, const struct tree_walk *walk)
{
	const struct path_options *options = &handles->paths->options;
	size_t depth = tree_depth(walk), callers = callers_as_recorded(walk);

	handles->text.count = 0;
	if (options->upwards && !says_all_that_was_selected(handles, walk))
		return handles->selected;
	if (!options->upwards && callers == SIZE_MAX)
		buffer_add_text(&handles->text,
				options->subject == NO_ID ? "^" : handles->selected);
	for (size_t i = depth - LESSER(callers, depth); i < depth; i++)
		add_function(handles, function_at(walk, options->upwards ? depth - i : i));
	return buffer_text(&handles->text);
}
