#include "query/calltree/paths.h"

#include "base/job.h"
#include "query/stack_merge.h"

struct site_labels {
	struct paths *paths;
	struct interner sites;
};

static struct call_site site_of(const struct paths *paths, const struct run *run, uint32_t frame,
				const struct step *step)
{
	const struct pairs *pairs = &paths->query->pairs;
	const struct step *last = run_steps(run, frame).last;
	enum path_key key = paths->options.key;
	struct call_site site = {step->function, NO_ID, NO_ADDRESS};

	while (step < last && !step[1].enters)
		step++;
	if (key != PATH_BY_FUNCTION)
		site.line = step->line;
	/* The addresses of two builds have nothing to do with each other. */
	if (key == PATH_BY_ADDRESS &&
	    !pairs->binaries.items[pairs->functions.items[site.function].binary].rebuilt)
		site.address = run_code_point(run, frame).address;
	return site;
}

static uint32_t label_of(void *owner, const struct run *run, uint32_t frame,
			 const struct step *step)
{
	struct site_labels *labels = owner;
	struct paths *paths = labels->paths;

	if (!step->enters)
		return STEP_LEFT_OUT;
	struct call_site site = site_of(paths, run, frame, step);
	uint32_t label = interner_add(&labels->sites, &site, sizeof(site));

	if (label == paths->places.count)
		vec_push(paths->query->pool, &paths->places, site);
	return label;
}

static struct weight *weights_of_end(struct paths *paths, uint32_t node)
{
	const struct query *query = paths->query;
	uint32_t *end = &paths->end_of_node.items[node];

	if (*end == NO_ID) {
		*end = (uint32_t)paths->ends.count;
		vec_push(query->pool, &paths->ends, node);
		for (uint32_t run = 0; run < query->run_count; run++)
			vec_push(query->pool, &paths->self, (struct weight){0});
	}
	return paths->self.items + (size_t)*end * query->run_count;
}

static void add_run(struct paths *paths, const struct run *run, const uint32_t *ends)
{
	const struct query *query = paths->query;

	for (size_t group = 0; group < run->samples->groups.count; group++) {
		uint32_t node = ends[group];

		job_poll_at(group);
		if (node != TRIE_ROOT && node != NO_ID)
			weight_add(&weights_of_end(paths, node)[run - query->runs],
				   run->weights[group]);
	}
}

static void sum_totals(struct paths *paths)
{
	uint32_t runs = paths->query->run_count;
	size_t count = paths->trie.nodes.count;

	paths->totals = pool_new_array(paths->query->pool, struct weight, count * runs);
	for (size_t node = count - 1; node > TRIE_ROOT; node--) {
		struct weight *total = paths->totals + node * runs;
		uint32_t end = paths->end_of_node.items[node];

		job_poll_at(node);
		if (end != NO_ID)
			weights_add(total, paths_end_weights(paths, end), runs);
		weights_add(paths->totals + (size_t)paths->trie.nodes.items[node].parent * runs,
			    total, runs);
	}
}

struct paths *paths_build(struct query *query, struct path_options options)
{
	SCRATCH_POOL(scratch, query->pool);
	struct paths *paths = pool_new(query->pool, struct paths);
	struct site_labels labels = {paths, interner_in(scratch)};
	struct stack_merge merge = {query,   &paths->trie,    label_of,
				    &labels, options.subject, options.upwards};
	uint32_t **ends = pool_new_array(scratch, uint32_t *, query->run_count);

	paths->query = query;
	paths->options = options;
	trie_init(&paths->trie, query->pool);
	for (uint32_t run = 0; run < query->run_count; run++)
		ends[run] = stack_merge_run(scratch, &merge, &query->runs[run]);
	trie_freeze(&paths->trie);
	if (options.levels_frames)
		paths->levelling = levelling_apply(
			query, options.upwards ? LEVEL_BY_ADDING : LEVEL_FULLY, &paths->trie, ends);
	vec_set_capacity(query->pool, &paths->end_of_node, paths->trie.nodes.count);
	while (paths->end_of_node.count < paths->trie.nodes.count)
		vec_push(query->pool, &paths->end_of_node, NO_ID);
	for (uint32_t run = 0; run < query->run_count; run++)
		add_run(paths, &query->runs[run], ends[run]);
	sum_totals(paths);
	if (!options.upwards)
		paths->links = trie_link(&paths->trie, query->pool);
	return paths;
}

void paths_labels(const struct paths *paths, uint32_t node, id_vec *labels)
{
	const struct trie_node *nodes = paths->trie.nodes.items;

	labels->count = 0;
	for (; node != TRIE_ROOT; node = nodes[node].parent)
		vec_push(paths->query->pool, labels, nodes[node].label);
	for (size_t i = 0; !paths->options.upwards && i < labels->count / 2; i++) {
		uint32_t inner = labels->items[i];

		labels->items[i] = labels->items[labels->count - 1 - i];
		labels->items[labels->count - 1 - i] = inner;
	}
}
