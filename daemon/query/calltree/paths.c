#include "query/calltree/paths.h"

#include "base/job.h"
#include "query/context.h"
#include "query/noise.h"

struct merger {
	struct paths *paths;
	struct interner places;

	const struct run *run;
	uint32_t *label_of_step;
	/* By node of the run's stacks: how far its path has come, and where its samples count. */
	uint32_t *reached, *credited;
};

static struct call_site place_of(const struct merger *merger, uint32_t frame,
				 const struct step *step)
{
	const struct pairs *pairs = &merger->paths->query->pairs;
	const struct step *last = run_steps(merger->run, frame).last;
	enum path_key key = merger->paths->options.key;
	struct call_site place = {step->function, NO_ID, NO_ADDRESS};

	while (step < last && !step[1].enters)
		step++;
	if (key != PATH_BY_FUNCTION)
		place.line = step->line;
	/* The addresses of two builds have nothing to do with each other. */
	if (key == PATH_BY_ADDRESS &&
	    !pairs->binaries.items[pairs->functions.items[place.function].binary].rebuilt)
		place.address = run_code_point(merger->run, frame).address;
	return place;
}

static inline uint32_t label_of(struct merger *merger, uint32_t frame, const struct step *step)
{
	struct paths *paths = merger->paths;
	uint32_t *label = &merger->label_of_step[step - merger->run->steps];

	if (*label == NO_ID) {
		struct call_site place = place_of(merger, frame, step);

		*label = interner_add(&merger->places, &place, sizeof(place));
		if (*label == paths->places.count)
			vec_push(paths->query->pool, &paths->places, place);
	}
	return *label;
}

static void merge_node(struct merger *merger, uint32_t node)
{
	struct paths *paths = merger->paths;
	struct trie_node link = merger->run->stacks->nodes.items[node];
	struct context_walk walk = context_walk_node(paths->query, merger->run, node);
	uint32_t reached = merger->reached[link.parent], credited = merger->credited[link.parent];

	while (context_walk_next(&walk)) {
		bool wanted = paths->options.subject == NO_ID ||
			      (walk.step->function == paths->options.subject && walk.inside);

		if (!walk.step->enters ||
		    (!wanted && !paths->options.upwards && reached == TRIE_ROOT))
			continue;
		reached =
			trie_child(&paths->trie, reached, label_of(merger, link.label, walk.step));
		if (wanted || !paths->options.upwards)
			credited = reached;
	}
	merger->reached[node] = reached;
	merger->credited[node] = credited;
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

static void merge_run(struct merger *merger, const struct run *run)
{
	struct paths *paths = merger->paths;
	const struct query *query = paths->query;
	SCRATCH_POOL(scratch, query->pool);
	const bool *used = run_shown_nodes(scratch, query, run);
	size_t count = run->stacks->nodes.count;

	merger->run = run;
	merger->label_of_step = pool_ids(scratch, run->first_step[run->index->frames.count]);
	merger->reached = pool_new_array(scratch, uint32_t, count);
	merger->credited = pool_new_array(scratch, uint32_t, count);
	for (uint32_t node = TRIE_ROOT + 1; node < count; node++) {
		job_poll_at(node);
		if (used[node])
			merge_node(merger, node);
	}
	vec_set_capacity(query->pool, &paths->end_of_node, paths->trie.nodes.count);
	while (paths->end_of_node.count < paths->trie.nodes.count)
		vec_push(query->pool, &paths->end_of_node, NO_ID);
	for (size_t group = 0; group < run->samples->groups.count; group++) {
		uint32_t node = merger->credited[run_stack(run, group)];

		job_poll_at(group);
		if (node != TRIE_ROOT && run_shows_group(query, run, group))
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
	struct merger merger = {paths, .places = interner_in(scratch)};

	paths->query = query;
	paths->options = options;
	trie_init(&paths->trie, query->pool);
	for (uint32_t run = 0; run < query->run_count; run++)
		merge_run(&merger, &query->runs[run]);
	trie_freeze(&paths->trie);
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

size_t paths_comparisons(const struct paths *paths)
{
	size_t count = 0;

	for (uint32_t node = TRIE_ROOT; node < paths->trie.nodes.count; node++)
		count += noise_can_tell(paths->query, paths_total_weights(paths, node));
	return count;
}
