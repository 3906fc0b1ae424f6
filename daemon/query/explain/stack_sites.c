#include "query/explain/stack_sites.h"

#include "base/job.h"
#include "query/compare.h"
#include "query/explain/own_code.h"
#include "query/stack_merge.h"
#include "symbols/namesakes.h"

struct site_namer {
	struct edits *edits;
	const struct differences *differences;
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

/* Gives an old site the line and the item that its own became. */
static void follow_to_new_text(const struct differences *differences, const struct file_edits *file,
			       uint32_t line, struct stack_site *site)
{
	uint32_t item = source_item_at(file->hunks.items[LINE_OLD], line);
	uint32_t move = idmap_get(&differences->move_ids, pack_ids(site->file, item));

	site->line = file->map ? line_map_follow(file->map, LINE_OLD, line).counterpart : 0;
	if (move != NO_ID) {
		const struct moved_item *moved = &differences->moves.items[move];

		site->file = moved->file;
		site->item = moved->item;
		site->line = idmap_get(&moved->lines, line) == NO_ID
				     ? 0
				     : idmap_get(&moved->lines, line);
	} else if (site->line && site->difference == NO_ID) {
		site->item = source_item_at(file->hunks.items[LINE_NEW], site->line);
	} else if (item != NO_ID) {
		site->item = file->hunks.new_items[item];
	}
	if (!site->line && site->difference != NO_ID && site->item != NO_ID)
		site->line = differences->list.items[site->difference].hunk.first;
}

/* `line` is of the site's own side. */
static void place_in_source(const struct site_namer *namer, uint32_t line, struct stack_site *site)
{
	const struct file_edits *file = edits_of_file(namer->edits, site->file);

	if (file->state == FILE_UNKNOWN)
		return;
	site->difference =
		idmap_get(&namer->differences->of_line[site->side], pack_ids(site->file, line));
	if (file->state == FILE_EDITED && site->side == LINE_OLD) {
		follow_to_new_text(namer->differences, file, line, site);
		return;
	}
	site->line = line;
	site->item = source_item_at(edits_items(namer->edits, site->file), line);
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
static void widen_to_function(const struct differences *differences, struct stack_site *site)
{
	if (site->difference != NO_ID &&
	    difference_is_only_on(&differences->list.items[site->difference], site->side))
		return;
	site->line = 0;
	site->difference = NO_ID;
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
				  .item = NO_ID,
				  .difference = NO_ID};
	uint32_t key[] = {run->side, site.function, site.source_function,
			  site.host, step->line,    is_whole_function};
	uint32_t label = interner_add(&namer->keys, key, sizeof(key));

	if (label < namer->sites->list.count)
		return label;

	const struct line_pair *line =
		step->line == NO_ID ? NULL : &query->pairs.lines.items[step->line];

	site.in_own_binary = binary_is_own(namer, point.binary);
	site.source = line ? query->pairs.files.items[line->file].sides[run->side].file : NULL;
	if (line && line_is_own(namer, line)) {
		site.file = line->file;
		place_in_source(namer, line->sides[run->side], &site);
		if (is_whole_function)
			widen_to_function(namer->differences, &site);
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
				 (struct stack_end){
					 nodes[group],
					 sites->list
						 .items[sites->trie.nodes.items[nodes[group]].label]
						 .function,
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
		const struct trie_node *own = &sites->trie.nodes.items[node];

		costs[own->parent] += costs[node];
		sites->list.items[own->label].cost += costs[node];
		sites->list.items[own->label].lacks_callers |= own->parent == TRIE_ROOT;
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

	site.line = 0;
	site.difference = NO_ID;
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

/* By side and name, the functions that have a symbol on the other side alone. */
static struct idmap functions_without_symbol(struct pool *pool, const struct query *query)
{
	struct idmap functions = {.pool = pool};

	for (uint32_t id = 0; id < query->pairs.functions.count; id++) {
		const struct function_member *members = query->pairs.functions.items[id].sides;
		enum line_side own = members[LINE_OLD].entry ? LINE_OLD : LINE_NEW;
		const struct name_entry *entry = members[own].entry;

		if (members[!own].entry || !entry || !entry->name || entry->symbol == NO_ID ||
		    !members[own].binary)
			continue;
		const char *scope = strrchr(entry->name, ':'),
			   *name = scope ? scope + 1 : entry->name;

		idmap_put(&functions, pack_ids(!own, word_hash(name, strlen(name))), id);
	}
	return functions;
}

/* One that was inlined or only left unsampled would have frames, or a symbol. */
static bool was_folded_into(const struct query *query, uint32_t function,
			    const struct stack_site *site)
{
	const struct function_member *member = pairs_last_function(query, function);
	const char *name = binary_symbol(member->binary, member->entry->symbol)->linkage_name;

	return query->pairs.functions.items[function].binary ==
		       query->pairs.functions.items[site->host].binary &&
	       namesakes_first(namesakes_by_stem(site->point.binary), name) == NO_ID;
}

/*
 * A linker can fold equal functions into one, which keeps one of their names. A line that calls
 * another of them shows whose samples they are.
 */
static void unfold_victims(struct edits *edits, struct stack_sites *sites)
{
	const struct query *query = edits->query;
	SCRATCH_POOL(scratch, query->pool);
	struct idmap hidden = functions_without_symbol(scratch, query);

	vec_each (end, &sites->ends) {
		const struct trie_node *node = &sites->trie.nodes.items[end->node];
		const struct stack_site *callee = &sites->list.items[node->label];

		if (node->parent == TRIE_ROOT || callee->item == NO_ID)
			continue;
		const struct stack_site *caller =
			&sites->list.items[sites->trie.nodes.items[node->parent].label];

		if (caller->item == NO_ID || caller->difference != NO_ID ||
		    caller->host == callee->host)
			continue;
		lexeme_each (word,
			     source_line_lexemes(edits_items(edits, caller->file), caller->line)) {
			uint32_t id = idmap_get(&hidden, pack_ids(callee->side, word->hash));

			if (id != NO_ID && was_folded_into(query, id, callee))
				end->victim = id;
		}
	}
}

struct stack_sites stack_sites_build(struct edits *edits, const struct differences *differences)
{
	struct query *query = edits->query;
	SCRATCH_POOL(scratch, query->pool);
	struct stack_sites sites = {0};
	struct site_namer namer = {edits,
				   differences,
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

	unfold_victims(edits, &sites);
	sites.hidden_above = pool_ids(query->pool, sites.trie.nodes.count);
	sites.can_skip_callers = event_stack_method(query->runs->event) <= STACKS_FRAME_POINTER;
	if (sites.can_skip_callers)
		add_hidden_callers(query->pool, &sites, costs);
	return sites;
}
