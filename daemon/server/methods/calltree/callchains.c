/* The method `callchains`. */
#include "query/calltree/follow.h"
#include "query/calltree/shaping.h"
#include "query/subject.h"
#include "server/methods/calltree/node_reply.h"
#include "server/methods/query_params.h"
#include "server/rpc/params.h"

#define DEFAULT_THRESHOLD 0.5

/* Contexts make nodes long, so a page also ends at this size. */
enum {
	PAGE_BYTES = 64 << 20
};

static const char *type_name(const cJSON *params)
{
	return params_string(params, "type", "graph");
}

static const char *order_name(const cJSON *params)
{
	return params_string(params, "order", "caller");
}

static const char *key_name(const cJSON *params)
{
	return params_string(params, "key", "function");
}

static enum tree_type type_of(const cJSON *params)
{
	if (same_text(type_name(params), "graph"))
		return TREE_GRAPH;
	return same_text(type_name(params), "fractal") ? TREE_FRACTAL : TREE_CHAINS;
}

static enum path_key key_of(const cJSON *params)
{
	if (same_text(key_name(params), "function"))
		return PATH_BY_FUNCTION;
	return same_text(key_name(params), "srcline") ? PATH_BY_LINE : PATH_BY_ADDRESS;
}

static struct error *check_combination(const cJSON *params)
{
	bool follows = params_flag(params, "follow"), expands = params_get(params, "expand");

	if (type_of(params) == TREE_CHAINS && (follows || expands || params_get(params, "depth")))
		return error_new(ERROR_INVALID_PARAMS,
				 "follow, expand and depth need a tree, and %s gives whole chains; "
				 "choose graph or fractal",
				 type_name(params));
	if (follows && expands)
		return error_new(ERROR_INVALID_PARAMS, "follow and expand exclude each other");
	if (follows && cJSON_GetArraySize(params_get(params, "sides")) < 2)
		return error_new(ERROR_INVALID_PARAMS,
				 "follow needs a change to follow; give an old and a new side");
	return NULL;
}

static struct error *open_paths(struct call *call, struct paths **out)
{
	struct path_options options = {key_of(call->params),
				       same_text(order_name(call->params), "callee"), NO_ID,
				       type_of(call->params) != TREE_CHAINS &&
					       !params_flag(call->params, "recorded_frames")};
	struct query_request wanted = {.needs = NEED_STACKS |
						(options.key == PATH_BY_FUNCTION ? 0U : NEED_LINES),
				       .subject = params_string(call->params, "symbol", NULL)};
	struct query *query;

	TRY(query_params_open(call, wanted, (struct side_count){1, UINT32_MAX}, &query));
	if (wanted.subject)
		TRY(subject_find(query, wanted.subject, &options.subject));
	*out = paths_build(query, options);
	return NULL;
}

static struct error *choose_shape(const cJSON *params, const struct handles *handles,
				  struct tree_shape *shape)
{
	*shape = (struct tree_shape){type_of(params),
				     params_real(params, "threshold", DEFAULT_THRESHOLD),
				     .siblings = params_count(params, "print_limit", 0)};
	if (params_get(params, "expand"))
		TRY(handles_expand(handles, params_string(params, "expand", ""), shape));
	shape->levels = (uint32_t)LESSER(shape->route.count + params_count(params, "depth", NO_ID),
					 (size_t)UINT32_MAX);
	if (params_get(params, "fit") && !params_flag(params, "follow"))
		shape_fit(handles->paths, params_count(params, "fit", 0), shape);
	return NULL;
}

static void reply_followed(struct json_writer *json, struct followed followed)
{
	static const char *const outcomes[] = {
		[FOLLOW_NO_GROWTH] = "none", [FOLLOW_LEADS] = "leads", [FOLLOW_SPREAD] = "spread"};

	json_object(json, "followed");
	json_string(json, "outcome", outcomes[followed.outcome]);
	json_real(json, "change", followed.change);
	json_real(json, "whole", followed.whole);
	json_bool(json, "significant", followed.significant);
	json_end_object(json);
}

static void reply_nodes(struct call *call, struct tree_walk *walk, const struct node_style *style)
{
	struct json_writer *json = call->result;
	struct page page = query_params_page(call->params, UINT32_MAX);

	json_array(json, "nodes");
	while (tree_walk_next(walk))
		if (walk->count > page.first && walk->count <= page.end &&
		    json->out.count < PAGE_BYTES)
			reply_node(json, walk, style);
	json_end_array(json);
	json_uint(json, "count", walk->count);
}

static struct error *handle_callchains(struct call *call)
{
	const cJSON *params = call->params;
	struct json_writer *json = call->result;
	struct tree_shape shape;
	struct paths *paths;

	TRY(check_combination(params));
	TRY(open_paths(call, &paths));
	struct handles handles = handles_for(paths);

	TRY(choose_shape(params, &handles, &shape));
	struct family family =
		family_of(paths->query, paths->totals, paths->trie.nodes.count, false);
	struct row_code *code =
		paths->query->side_count > 1 ? row_code_create(paths->query, &family) : NULL;

	reply_query(json, paths->query, &(struct totals_extra){&family, NULL});
	reply_noise_basis(json, paths->query);
	json_string(json, "type", type_name(params));
	json_string(json, "order", order_name(params));
	json_string(json, "key", key_name(params));
	json_real(json, "threshold", shape.threshold);
	json_bool(json, "levelled", paths->levelling != NULL);
	if (params_flag(params, "follow"))
		reply_followed(json, follow_growth(paths, &family, &shape));
	reply_nodes(
		call, tree_walk_create(call->pool, paths, &shape),
		&(struct node_style){&family, params_flag(params, "bare") ? NULL : &handles, code});
	return NULL;
}

METHOD(callchains, handle_callchains);
