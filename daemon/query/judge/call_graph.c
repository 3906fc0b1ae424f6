#include "query/judge/call_graph.h"

#include "base/job.h"
#include "query/calltree/paths.h"

struct graph_walk {
	struct call_graph *graph;
	const struct paths *paths;
	struct pool *scratch;
	struct idmap edge_ids;
	/* How often each function and each edge is on the present path. */
	uint32_t *open_functions;
	id_vec open_edges;
};

static uint32_t function_at(const struct paths *paths, uint32_t node)
{
	return node == TRIE_ROOT
		       ? NO_ID
		       : paths->places.items[paths->trie.nodes.items[node].label].function;
}

static uint32_t edge_into(struct graph_walk *walk, uint32_t node)
{
	struct call_graph *graph = walk->graph;
	const struct query *query = graph->query;
	uint32_t caller = function_at(walk->paths, walk->paths->trie.nodes.items[node].parent);
	uint32_t callee = function_at(walk->paths, node);
	uint32_t id = idmap_get_or_put(&walk->edge_ids, pack_ids(caller, callee),
				       (uint32_t)graph->edges.count);

	if (id == graph->edges.count) {
		vec_push(query->pool, &graph->edges,
			 (struct call_edge){
				 caller, callee,
				 pool_new_array(query->pool, struct weight, query->run_count)});
		vec_push(walk->scratch, &walk->open_edges, 0);
	}
	return id;
}

static void enter(struct graph_walk *walk, uint32_t node)
{
	const struct paths *paths = walk->paths;
	struct call_graph *graph = walk->graph;
	uint32_t runs = graph->query->run_count, edge = edge_into(walk, node);
	size_t function = function_at(paths, node);

	if (!walk->open_edges.items[edge]++)
		weights_add(graph->edges.items[edge].weights, paths_total_weights(paths, node),
			    runs);
	if (!walk->open_functions[function]++)
		weights_add(graph->inclusive + function * runs, paths_total_weights(paths, node),
			    runs);
	if (paths->end_of_node.items[node] != NO_ID)
		weights_add(graph->self + function * runs,
			    paths_end_weights(paths, paths->end_of_node.items[node]), runs);
}

static void add_inlined_copies(struct call_graph *graph, const struct run *run, struct idmap *ids)
{
	const struct query *query = graph->query;

	for (size_t group = 0; group < run->samples->groups.count; group++) {
		uint32_t leaf = run->samples->groups.items[group].leaf;
		const struct frame *frame = &run->index->frames.items[leaf];
		const struct run_dso *dso = &run->dsos[frame->dso];
		size_t folded = 0;

		job_poll_at(group);
		if (!run->weights[group].samples)
			continue;
		const struct step *last = run_steps(run, leaf).last;

		while (!(last - folded)->enters)
			folded++;
		if (!folded)
			continue;
		size_t level = dso->names->first_level[frame->rank] + folded - 1;
		uint32_t copy = dso->functions[dso->names->levels.items[level].entry];
		uint32_t id = idmap_get_or_put(ids, pack_ids(last->function, copy),
					       (uint32_t)graph->inlined.count);

		if (id == graph->inlined.count)
			vec_push(query->pool, &graph->inlined,
				 (struct call_edge){last->function, copy,
						    pool_new_array(query->pool, struct weight,
								   query->run_count)});
		weight_add(&graph->inlined.items[id].weights[run - query->runs],
			   run->weights[group]);
	}
}

struct call_graph *call_graph_build(struct query *query)
{
	const struct paths *paths = paths_build(query, (struct path_options){.subject = NO_ID});
	struct call_graph *graph = pool_new(query->pool, struct call_graph);
	size_t functions = query->pairs.functions.count, steps = 0;

	graph->query = query;
	graph->self = pool_new_array(query->pool, struct weight, functions * query->run_count);
	graph->inclusive = pool_new_array(query->pool, struct weight, functions * query->run_count);

	SCRATCH_POOL(scratch, query->pool);
	struct graph_walk walk = {graph,
				  paths,
				  scratch,
				  {.pool = scratch},
				  .open_functions = pool_new_array(scratch, uint32_t, functions)};

	for (struct trie_walk at = {&paths->trie, .links = paths->links};
	     trie_walk_next(&at, true);) {
		job_poll_at(steps++);
		if (!at.leaving) {
			enter(&walk, at.node);
			continue;
		}
		uint32_t edge = edge_into(&walk, at.node);

		walk.open_edges.items[edge]--;
		walk.open_functions[function_at(paths, at.node)]--;
	}
	struct idmap copy_ids = {.pool = scratch};

	/* With `own_code`, the steps of a frame are no longer its inline chain. */
	for (uint32_t run = 0; !query->request->own_code && run < query->run_count; run++)
		add_inlined_copies(graph, &query->runs[run], &copy_ids);
	return graph;
}
