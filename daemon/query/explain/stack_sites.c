#include "query/explain/stack_sites.h"

#include "base/job.h"
#include "query/compare.h"
#include "query/explain/own_code.h"
#include "query/stack_merge.h"

struct site_namer {
	struct edits *edits;
	struct stack_sites *sites;
	struct interner keys;
	struct idmap end_of_node;
	struct idmap own_binaries,
		own_files; /* the answers so far, which cost a search of a path */
};

static bool binary_is_own(struct site_namer *namer, struct binary *binary)
{
	if (idmap_get(&namer->own_binaries, (uintptr_t)binary) == NO_ID)
		idmap_put(&namer->own_binaries, (uintptr_t)binary,
			  binary && functions_have_lines(binary) &&
				  !path_is_of_system(binary_path(binary)));
	return idmap_get(&namer->own_binaries, (uintptr_t)binary);
}

static bool line_is_own(struct site_namer *namer, const struct line_pair *line)
{
	if (idmap_get(&namer->own_files, line->file) == NO_ID)
		idmap_put(&namer->own_files, line->file,
			  file_is_own(namer->edits->query, line->file));
	return idmap_get(&namer->own_files, line->file);
}

static void place_in_source(struct edits *edits, struct stack_site *site)
{
	const struct file_edits *file = edits_of_file(edits, site->file);

	if (file->state == FILE_UNKNOWN)
		return;
	site->new_line = site->line;
	if (file->state == FILE_EDITED)
		site->hunk = source_hunk_at(&file->hunks, site->side, site->line);
	if (file->state == FILE_SAME || site->side == LINE_NEW) {
		site->item = source_item_at(edits_items(edits, site->file), site->line);
		return;
	}

	const struct line_map *map = pairs_line_map(edits->query, site->file, edits->side);
	uint32_t old_item = source_item_at(file->hunks.items[LINE_OLD], site->line);
	uint32_t counterpart = map ? line_map_follow(map, LINE_OLD, site->line).counterpart : 0;

	site->new_line = counterpart ? counterpart : NO_ID;
	if (counterpart && site->hunk == NO_ID)
		site->item = source_item_at(file->hunks.items[LINE_NEW], counterpart);
	else if (old_item != NO_ID)
		site->item = file->hunks.new_items[old_item];
}

static const struct level *level_of(const struct run *run, uint32_t frame_id,
				    const struct step *step)
{
	const struct frame *frame = &run->index->frames.items[frame_id];
	const struct run_dso *dso = &run->dsos[frame->dso];
	size_t level = dso->names->first_level[frame->rank] +
		       (size_t)(run_steps(run, frame_id).last - step);

	return &dso->names->levels.items[level];
}

/* A function that came or went whole is one hunk, and so the site is in that for certain. */
static void widen_to_function(struct edits *edits, struct stack_site *site)
{
	const struct source_hunk *hunk =
		site->hunk == NO_ID
			? NULL
			: &edits_of_file(edits, site->file)->hunks.list.items[site->hunk];

	if (!hunk || (hunk->items[LINE_OLD] != NO_ID && hunk->items[LINE_NEW] != NO_ID))
		site->line = site->hunk = site->new_line = NO_ID;
}

static uint32_t label_of(void *owner, const struct run *run, uint32_t frame,
			 const struct step *step)
{
	struct site_namer *namer = owner;
	struct query *query = namer->edits->query;
	struct code_point point = run_code_point(run, frame);
	const struct run_dso *dso = &run->dsos[run->index->frames.items[frame].dso];
	const struct level *level = level_of(run, frame, step);
	bool is_whole_function = names_whole_function(dso->names, level->position) != NULL;
	struct stack_site site = {run->side ? LINE_NEW : LINE_OLD,
				  step->function,
				  dso->functions[level->entry],
				  run_steps(run, frame).first->function,
				  point,
				  .file = NO_ID,
				  .line = NO_ID,
				  .hunk = NO_ID,
				  .item = NO_ID,
				  .new_line = NO_ID};
	uint32_t key[] = {run->side, site.function, site.source_function,
			  site.host, step->line,    is_whole_function};
	uint32_t label = interner_add(&namer->keys, key, sizeof(key));

	if (label < namer->sites->list.count)
		return label;

	const struct line_pair *line =
		step->line == NO_ID ? NULL : &query->pairs.lines.items[step->line];

	site.in_own_binary = binary_is_own(namer, point.binary);
	if (line && line_is_own(namer, line)) {
		site.file = line->file;
		site.line = line->sides[run->side];
		place_in_source(namer->edits, &site);
		if (is_whole_function)
			widen_to_function(namer->edits, &site);
	}
	vec_push(query->pool, &namer->sites->list, site);
	return label;
}

static void add_run(struct site_namer *namer, const struct run *run)
{
	const struct query *query = namer->edits->query;
	struct stack_sites *sites = namer->sites;
	SCRATCH_POOL(scratch, query->pool);
	const uint32_t *nodes = stack_merge_run(
		scratch,
		&(struct stack_merge){query, &sites->trie, label_of, namer, .subject = NO_ID}, run);

	for (size_t group = 0; group < run->samples->groups.count; group++) {
		job_poll_at(group);
		if (nodes[group] == NO_ID || nodes[group] == TRIE_ROOT)
			continue;
		uint32_t end = idmap_get_or_put(&namer->end_of_node, nodes[group],
						(uint32_t)sites->ends.count);

		if (end == sites->ends.count)
			vec_push(query->pool, &sites->ends,
				 (struct stack_end){nodes[group],
						    pool_new_array(query->pool, struct weight,
								   query->run_count)});
		weight_add(&sites->ends.items[end].weights[run - query->runs], run->weights[group]);
	}
}

/* Sums those of the sites, and returns those of the nodes. */
static const double *sum_costs(struct pool *scratch, const struct query *query,
			       struct stack_sites *sites)
{
	double *costs = pool_new_array(scratch, double, sites->trie.nodes.count);

	vec_each (end, &sites->ends)
		costs[end->node] =
			compare_cost(query, 0, end->weights) + compare_cost(query, 1, end->weights);
	for (size_t node = sites->trie.nodes.count - 1; node > TRIE_ROOT; node--) {
		costs[sites->trie.nodes.items[node].parent] += costs[node];
		sites->list.items[sites->trie.nodes.items[node].label].cost += costs[node];
	}
	return costs;
}

static void keep_dearer(uint32_t *dearest, uint32_t node, const double *costs)
{
	if (*dearest == NO_ID || costs[node] > costs[*dearest])
		*dearest = node;
}

static uint32_t add_site_without_line(struct pool *pool, struct stack_sites *sites, uint32_t model)
{
	struct stack_site site = sites->list.items[model];

	site.line = site.hunk = site.new_line = NO_ID;
	vec_push(pool, &sites->list, site);
	return (uint32_t)sites->list.count - 1;
}

/*
 * A site that calls one of the user's functions in some stacks called it in the others too. Through
 * a pointer or a tail call it reaches several, so those with the same callers are asked first.
 */
static void add_hidden_callers(struct pool *pool, struct stack_sites *sites, const double *costs)
{
	SCRATCH_POOL(scratch, pool);
	const struct trie_node *nodes = sites->trie.nodes.items;
	uint32_t *callee_of_node = pool_ids(scratch, sites->trie.nodes.count);
	uint32_t *callee_of_site = pool_ids(scratch, sites->list.count);
	uint32_t *stand_ins = pool_ids(scratch, sites->list.count);

	for (uint32_t node = TRIE_ROOT + 1; node < sites->trie.nodes.count; node++) {
		const struct stack_site *callee = &sites->list.items[nodes[node].label];
		uint32_t parent = nodes[node].parent;

		if (parent == TRIE_ROOT || callee->item == NO_ID ||
		    callee->host == sites->list.items[nodes[parent].label].host)
			continue;
		keep_dearer(&callee_of_node[parent], node, costs);
		keep_dearer(&callee_of_site[nodes[parent].label], node, costs);
	}
	for (uint32_t node = TRIE_ROOT + 1; node < sites->trie.nodes.count; node++) {
		uint32_t parent = nodes[node].parent;

		if (parent == TRIE_ROOT || sites->list.items[nodes[node].label].in_own_binary)
			continue;
		uint32_t callee = callee_of_node[parent] != NO_ID
					  ? callee_of_node[parent]
					  : callee_of_site[nodes[parent].label];

		if (callee == NO_ID)
			continue;
		uint32_t model = nodes[callee].label;

		if (stand_ins[model] == NO_ID)
			stand_ins[model] = add_site_without_line(pool, sites, model);
		sites->hidden_above[node] = stand_ins[model];
	}
}

struct stack_sites stack_sites_build(struct edits *edits)
{
	struct query *query = edits->query;
	SCRATCH_POOL(scratch, query->pool);
	struct stack_sites sites = {0};
	struct site_namer namer = {edits,
				   &sites,
				   interner_in(scratch),
				   {.pool = scratch},
				   {.pool = scratch},
				   {.pool = scratch}};

	trie_init(&sites.trie, query->pool);
	for (uint32_t run = 0; run < query->run_count; run++)
		add_run(&namer, &query->runs[run]);
	trie_freeze(&sites.trie);

	const double *costs = sum_costs(scratch, query, &sites);

	sites.hidden_above = pool_ids(query->pool, sites.trie.nodes.count);
	sites.can_skip_callers = event_stack_method(query->runs->event) <= STACKS_FRAME_POINTER;
	if (sites.can_skip_callers)
		add_hidden_callers(query->pool, &sites, costs);
	return sites;
}
