#include "server/methods/calltree/node_reply.h"

/* A context is as long as its path, so those of a very deep tree would outweigh all else. */
enum {
	LEVELS_WITH_CONTEXT = 256
};

static void reply_place(struct json_writer *json, const struct paths *paths, uint32_t label,
			uint32_t side)
{
	if (label == NO_ID)
		return;
	const struct call_site *place = &paths->places.items[label];
	bool by_function = paths->options.key == PATH_BY_FUNCTION;

	reply_function(json, paths->query, place->function, side,
		       WITH_DSO | (by_function ? WITH_DEFINITION : 0));
	if (place->line != NO_ID)
		reply_line(json, paths->query, place->line, side);
	if (place->address != NO_ADDRESS && side == LAST_SIDE)
		json_address(json, "address", place->address);
}

static enum reason reason_of(const struct paths *paths, const struct call_site *place)
{
	const struct pairs *pairs = &paths->query->pairs;
	enum reason reason = pairs->functions.items[place->function].reason;

	if (place->line == NO_ID || place->address != NO_ADDRESS)
		return reason;
	enum reason of_line = pairs_line_reason(paths->query, place->line);

	return GREATER(reason, of_line);
}

static void reply_levelling(struct json_writer *json, const struct tree_walk *walk, uint32_t side)
{
	const struct paths *paths = walk->paths;
	const struct tree_node *node = tree_node_at(walk, tree_depth(walk));
	struct weight inferred = query_sum(paths->query, side, tree_inferred(walk, node));

	if (inferred.period)
		reply_period(json, "inferred_period", paths->query, side, inferred);
	if (!node->relinked)
		return;
	const struct levelled_cell *cell = paths_levelled_cell(paths, node->origin, side);

	if (!cell->lifted)
		return;
	reply_period(json, "through_period", paths->query, side,
		     (struct weight){.period = cell->lifted});
	json_string(json, "through",
		    pairs_label(paths->query, paths->places.items[cell->through].function));
}

static void reply_cell(struct json_writer *json, const struct tree_walk *walk, uint32_t side,
		       const struct family *family)
{
	const struct query *query = walk->paths->query;
	const struct tree_node *node = tree_node_at(walk, tree_depth(walk));
	const struct weight *total = tree_total(walk, node);
	struct weight self = query_sum(query, side, tree_self(walk, node));

	json_object(json, NULL);
	json_bool(json, "present", query_sum(query, side, total).samples > 0);
	reply_place(json, walk->paths, node->label, side);
	reply_figures(json, query, side, total);
	if (walk->shape->type == TREE_FRACTAL)
		json_real(json, "local_share",
			  tree_local_share(walk, tree_depth(walk), node, side));
	json_uint(json, "self_samples", self.samples);
	reply_period(json, "self_period", query, side, self);
	json_real(json, "self_share", query_share(query, side, self));
	if (walk->paths->levelling)
		reply_levelling(json, walk, side);
	reply_comparison(json, query, side, total, family);
	json_end_object(json);
}

static void reply_handles(struct json_writer *json, const struct tree_walk *walk,
			  struct handles *handles)
{
	size_t depth = tree_depth(walk);
	bool is_chain = walk->shape->type == TREE_CHAINS;

	if (is_chain && tree_has_children(walk, tree_node_at(walk, depth)))
		return;
	if (!is_chain)
		json_string(json, "id", handles_id(handles, walk));
	json_string(json, "subject", pairs_label(walk->paths->query, handles_subject(walk)));
	json_string(json, "context",
		    is_chain || depth < LEVELS_WITH_CONTEXT || depth == walk->top
			    ? handles_context(handles, walk)
			    : NULL);
}

void reply_node(struct json_writer *json, const struct tree_walk *walk,
		const struct node_style *style)
{
	const struct paths *paths = walk->paths;
	size_t depth = tree_depth(walk);
	const struct tree_node *node = tree_node_at(walk, depth);

	json_object(json, NULL);
	if (depth > walk->top)
		json_uint(json, "parent", tree_node_at(walk, depth - 1)->number);
	else
		json_null(json, "parent");
	json_uint(json, "depth", depth);
	json_bool(json, "more", depth + 1 >= walk->shape->levels && tree_has_children(walk, node));
	if (node->hidden) {
		json_string(json, "symbol", "[...]");
		json_uint(json, "hidden", node->hidden);
		json_null(json, "match");
	} else {
		const struct call_site *place = &paths->places.items[node->label];

		reply_place(json, paths, node->label, LAST_SIDE);
		if (place->line != NO_ID)
			reply_line_status(json, paths->query, place->line);
		if (style->code)
			json_string(json, "code",
				    code_change_name(row_code_change(style->code, place->function,
								     place->line,
								     tree_total(walk, node))));
		reply_match(json, paths->query, reason_of(paths, place), tree_total(walk, node));
		if (style->handles)
			reply_handles(json, walk, style->handles);
	}
	json_array(json, "sides");
	for (uint32_t side = 0; side < paths->query->side_count; side++)
		reply_cell(json, walk, side, style->family);
	json_end_array(json);
	json_end_object(json);
}
