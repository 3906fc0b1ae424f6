#include "query/calltree/levelling.h"

#include <math.h>

#include "base/job.h"
#include "query/judge/judge.h"
#include "query/judge/moved_rule.h"

/* A long path with less than this part of the short one's excess is too small to follow. */
#define SMALLEST_LONG_PATH 0.05
/* Among long paths, one with this part of their cost is taken for all. */
#define DOMINANT_PART 0.8

enum {
	MOST_FRAMES_BETWEEN = 3,
	/* Chance can put fewer samples on one side alone. */
	FEWEST_SAMPLES = 8,
	/* Paths with less than one in so many of all samples are not worth a search. */
	SMALLEST_PART = 10000,
};

/* A path that has the short one's last frame under further frames. */
struct long_path {
	uint32_t node;
	double excess; /* of the side that has least on the short path */
	bool is_one_sided;
};

/* The tree while it is rearranged. Nodes keep their numbers and labels. */
struct leveller {
	const struct query *query;
	struct pool *pool;
	enum levelling_mode mode;
	struct trie_node *nodes;
	struct trie_links links;
	struct weight *totals; /* for each node, one for each side */
	double *cost_factors;  /* by side: from a period to a cost that compares with the others' */
	uint64_t fewest_samples;
	uint32_t *child_of_label;
	VEC(struct long_path) long_paths;
	id_vec merges; /* pairs of nodes: from, into */

	/* From the first change on. */
	uint32_t *merged_into;
	struct levelling marks;
};

/* A child, with the sides that have most and least of it. */
struct short_path {
	uint32_t node, rich, poor;
	double excess;
};

static struct weight *totals_of(const struct leveller *leveller, uint32_t node)
{
	return leveller->totals + (size_t)node * leveller->query->side_count;
}

static struct levelled_cell *cells_of(const struct leveller *leveller, uint32_t node)
{
	return leveller->marks.cells + (size_t)node * leveller->query->side_count;
}

static double cost_of(const struct leveller *leveller, uint32_t node, uint32_t side)
{
	return (double)totals_of(leveller, node)[side].period * leveller->cost_factors[side];
}

static bool is_stray(const struct leveller *leveller, uint32_t node, uint32_t side, uint32_t other)
{
	return moved_is_absent(cost_of(leveller, node, side), cost_of(leveller, node, other));
}

static uint64_t samples_of(const struct leveller *leveller, uint32_t node)
{
	uint64_t samples = 0;

	for (uint32_t side = 0; side < leveller->query->side_count; side++)
		samples += totals_of(leveller, node)[side].samples;
	return samples;
}

static struct levelling marks_for(struct pool *pool, const struct query *query, size_t nodes)
{
	return (struct levelling){
		pool_new_array(pool, struct levelled_cell, nodes * query->side_count),
		pool_new_array(pool, bool, nodes)};
}

static void add_cell(struct levelled_cell *sum, struct levelled_cell more)
{
	if (more.lifted > sum->lifted)
		sum->through = more.through;
	sum->inferred += more.inferred;
	sum->lifted += more.lifted;
}

static void unlink_node(struct leveller *leveller, uint32_t node)
{
	uint32_t *link = &leveller->links.first_child[leveller->nodes[node].parent];

	while (*link != node)
		link = &leveller->links.next_sibling[*link];
	*link = leveller->links.next_sibling[node];
}

/* Children that `into` has too are left in `merges`. */
static void hand_over_children(struct leveller *leveller, uint32_t from, uint32_t into)
{
	uint32_t *first = leveller->links.first_child, *next = leveller->links.next_sibling;

	for (uint32_t child = first[into]; child != NO_ID; child = next[child])
		leveller->child_of_label[leveller->nodes[child].label] = child;
	while (first[from] != NO_ID) {
		uint32_t child = first[from];
		uint32_t twin = leveller->child_of_label[leveller->nodes[child].label];

		first[from] = next[child];
		if (twin != NO_ID) {
			vec_push(leveller->pool, &leveller->merges, child);
			vec_push(leveller->pool, &leveller->merges, twin);
			continue;
		}
		leveller->nodes[child].parent = into;
		next[child] = first[into];
		first[into] = child;
	}
	for (uint32_t child = first[into]; child != NO_ID; child = next[child])
		leveller->child_of_label[leveller->nodes[child].label] = NO_ID;
}

static void merge_subtree(struct leveller *leveller, uint32_t from, uint32_t into)
{
	id_vec *merges = &leveller->merges;

	unlink_node(leveller, from);
	leveller->marks.relinked[into] = true;
	for (;;) {
		weights_add(totals_of(leveller, into), totals_of(leveller, from),
			    leveller->query->side_count);
		for (uint32_t side = 0; side < leveller->query->side_count; side++)
			add_cell(&cells_of(leveller, into)[side], cells_of(leveller, from)[side]);
		leveller->marks.relinked[into] |= leveller->marks.relinked[from];
		leveller->merged_into[from] = into;
		hand_over_children(leveller, from, into);
		if (!merges->count)
			return;
		into = merges->items[--merges->count];
		from = merges->items[--merges->count];
	}
}

static void add_frames(struct leveller *leveller, uint32_t short_node, uint32_t long_node)
{
	const struct weight *moved = totals_of(leveller, short_node);

	for (uint32_t frame = leveller->nodes[long_node].parent;
	     frame != leveller->nodes[short_node].parent; frame = leveller->nodes[frame].parent) {
		weights_add(totals_of(leveller, frame), moved, leveller->query->side_count);
		for (uint32_t side = 0; side < leveller->query->side_count; side++)
			cells_of(leveller, frame)[side].inferred += moved[side].period;
	}
	merge_subtree(leveller, short_node, long_node);
}

static void remove_frames(struct leveller *leveller, uint32_t short_node, uint32_t long_node)
{
	uint32_t caller = leveller->nodes[long_node].parent;

	for (uint32_t side = 0; side < leveller->query->side_count; side++) {
		struct weight moved = totals_of(leveller, long_node)[side];

		for (uint32_t frame = caller; frame != leveller->nodes[short_node].parent;
		     frame = leveller->nodes[frame].parent) {
			totals_of(leveller, frame)[side].samples -= moved.samples;
			totals_of(leveller, frame)[side].period -= moved.period;
		}
		add_cell(&cells_of(leveller, short_node)[side],
			 (struct levelled_cell){0, moved.period, leveller->nodes[caller].label});
	}
	merge_subtree(leveller, long_node, short_node);
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes at most MOST_FRAMES_BETWEEN deep. */
static void find_long_paths(struct leveller *leveller, const struct short_path *path,
			    uint32_t under, uint32_t frames_between)
{
	for (uint32_t node = leveller->links.first_child[under]; node != NO_ID;
	     node = leveller->links.next_sibling[node]) {
		double cost = cost_of(leveller, node, path->poor);
		double excess = cost - cost_of(leveller, node, path->rich);

		if (cost < SMALLEST_LONG_PATH * path->excess)
			continue;
		if (leveller->nodes[node].label != leveller->nodes[path->node].label) {
			if (frames_between < MOST_FRAMES_BETWEEN)
				find_long_paths(leveller, path, node, frames_between + 1);
		} else if (frames_between && excess >= SMALLEST_LONG_PATH * path->excess) {
			vec_push(leveller->pool, &leveller->long_paths,
				 (struct long_path){
					 node, excess,
					 is_stray(leveller, node, path->rich, path->poor)});
		}
	}
}

/* Returns false if the node's cost differs by no more than sampling could make it. */
static bool weigh_short_path(const struct leveller *leveller, uint32_t node, struct short_path *out)
{
	*out = (struct short_path){.node = node};
	for (uint32_t side = 1; side < leveller->query->side_count; side++) {
		if (cost_of(leveller, node, side) > cost_of(leveller, node, out->rich))
			out->rich = side;
		if (cost_of(leveller, node, side) < cost_of(leveller, node, out->poor))
			out->poor = side;
	}
	double cost = cost_of(leveller, node, out->rich);
	double samples = (double)totals_of(leveller, node)[out->rich].samples;

	out->excess = cost - cost_of(leveller, node, out->poor);
	return out->excess > 0 && out->excess / cost * samples >= sqrt(FEWEST_SAMPLES * samples);
}

static void begin_change(struct leveller *leveller, size_t node_count)
{
	if (leveller->merged_into)
		return;
	leveller->merged_into = pool_ids(leveller->pool, node_count);
	leveller->marks = marks_for(leveller->pool, leveller->query, node_count);
}

static void level_path(struct leveller *leveller, const struct short_path *path, size_t node_count)
{
	bool is_one_sided = is_stray(leveller, path->node, path->poor, path->rich);
	double excess = 0, one_sided_excess = 0;
	struct long_path heaviest = {0};

	job_poll();
	leveller->long_paths.count = 0;
	find_long_paths(leveller, path, leveller->nodes[path->node].parent, 0);
	vec_each (found, &leveller->long_paths) {
		excess += found->excess;
		one_sided_excess += found->is_one_sided ? found->excess : 0;
		if (found->excess > heaviest.excess)
			heaviest = *found;
	}
	if (is_one_sided && heaviest.excess >= DOMINANT_PART * excess &&
	    (heaviest.is_one_sided || moved_is_most_of(heaviest.excess, path->excess))) {
		begin_change(leveller, node_count);
		add_frames(leveller, path->node, heaviest.node);
		return;
	}
	/* A call that is truly new, or gone, is not matched by a change of the short path. */
	if (leveller->mode != LEVEL_FULLY || !moved_is_most_of(one_sided_excess, path->excess) ||
	    (!is_one_sided && !moved_is_most_of(path->excess, one_sided_excess)))
		return;
	begin_change(leveller, node_count);
	vec_each (found, &leveller->long_paths)
		if (found->is_one_sided)
			remove_frames(leveller, path->node, found->node);
}

static void push_children(struct leveller *leveller, uint32_t parent, id_vec *nodes)
{
	for (uint32_t child = leveller->links.first_child[parent]; child != NO_ID;
	     child = leveller->links.next_sibling[child])
		if (samples_of(leveller, child) >= leveller->fewest_samples)
			vec_push(leveller->pool, nodes, child);
}

/* Callers come first, so that what they bring together is then levelled as one. */
static void level_tree(struct leveller *leveller, size_t node_count)
{
	id_vec pending = {0}, children = {0};

	vec_push(leveller->pool, &pending, TRIE_ROOT);
	while (pending.count) {
		uint32_t parent = pending.items[--pending.count];
		struct short_path path;

		children.count = 0;
		push_children(leveller, parent, &children);
		vec_each (child, &children)
			if (children.count > 1 && weigh_short_path(leveller, *child, &path))
				level_path(leveller, &path, node_count);
		push_children(leveller, parent, &pending);
	}
}

static void weigh_nodes(struct leveller *leveller, size_t node_count, uint32_t *const *ends)
{
	const struct query *query = leveller->query;

	leveller->totals =
		pool_new_array(leveller->pool, struct weight, node_count * query->side_count);
	for (uint32_t id = 0; id < query->run_count; id++) {
		const struct run *run = &query->runs[id];

		for (size_t group = 0; group < run->samples->groups.count; group++)
			if (ends[id][group] != NO_ID)
				weight_add(&totals_of(leveller, ends[id][group])[run->side],
					   run->weights[group]);
	}
	for (uint32_t node = (uint32_t)node_count - 1; node > TRIE_ROOT; node--)
		weights_add(totals_of(leveller, leveller->nodes[node].parent),
			    totals_of(leveller, node), query->side_count);
	leveller->fewest_samples =
		GREATER(samples_of(leveller, TRIE_ROOT) / SMALLEST_PART, (uint64_t)FEWEST_SAMPLES);
	leveller->cost_factors = pool_new_array(leveller->pool, double, query->side_count);
	for (uint32_t side = 0; side < query->side_count; side++) {
		double scale = side ? judge_noise(query, side)->scale : 1;

		leveller->cost_factors[side] =
			query_mean_period(query, side, (struct weight){1, 1}) /
			(isnormal(scale) ? scale : 1);
	}
}

/* Replaces the trie with the rearranged tree, less the frames that were left with no cost. */
static const struct levelling *rebuild(const struct leveller *leveller, struct trie *trie,
				       uint32_t *const *ends)
{
	const struct query *query = leveller->query;
	struct levelling marks = marks_for(query->pool, query, trie->nodes.count);
	uint32_t *renumbered = pool_ids(leveller->pool, trie->nodes.count);
	struct trie rearranged = {.nodes.items = leveller->nodes};

	trie->nodes.count = TRIE_ROOT + 1;
	renumbered[TRIE_ROOT] = TRIE_ROOT;
	for (struct trie_walk walk = {&rearranged, .links = leveller->links};
	     trie_walk_next(&walk, true);) {
		if (walk.leaving || !samples_of(leveller, walk.node))
			continue;
		struct trie_node link = leveller->nodes[walk.node];
		size_t node = renumbered[walk.node] =
			trie_append(trie, renumbered[link.parent], link.label);

		job_poll_at(node);
		marks.relinked[node] = leveller->marks.relinked[walk.node];
		memcpy(marks.cells + node * query->side_count, cells_of(leveller, walk.node),
		       query->side_count * sizeof(*marks.cells));
	}
	for (uint32_t run = 0; run < query->run_count; run++) {
		for (size_t group = 0; group < query->runs[run].samples->groups.count; group++) {
			uint32_t node = ends[run][group];

			if (node == NO_ID)
				continue;
			while (leveller->merged_into[node] != NO_ID)
				node = leveller->merged_into[node];
			ends[run][group] = renumbered[node];
		}
	}
	return pool_copy(query->pool, &marks, sizeof(marks));
}

static bool compares_builds(const struct query *query)
{
	vec_each (binary, &query->pairs.binaries)
		if (binary->rebuilt)
			return !query->request->by_name;
	return false;
}

const struct levelling *levelling_apply(const struct query *query, enum levelling_mode mode,
					struct trie *trie, uint32_t *const *ends)
{
	if (!compares_builds(query))
		return NULL;
	SCRATCH_POOL(scratch, query->pool);
	size_t count = trie->nodes.count;
	uint32_t labels = 0;

	for (size_t node = TRIE_ROOT + 1; node < count; node++)
		labels = GREATER(labels, trie->nodes.items[node].label + 1);
	struct leveller leveller = {
		query,
		scratch,
		mode,
		pool_copy(scratch, trie->nodes.items, count * sizeof(struct trie_node)),
		trie_link(trie, scratch),
		.child_of_label = pool_ids(scratch, labels),
	};

	weigh_nodes(&leveller, count, ends);
	level_tree(&leveller, count);
	return leveller.merged_into ? rebuild(&leveller, trie, ends) : NULL;
}
