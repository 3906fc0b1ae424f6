/*
 * Finds the edits in the code between branches. It goes by the line of each instruction, because
 * the lines between a block's first and last are not the lines that it runs: a loop's test stands
 * above its body, and inlined code comes from anywhere.
 */
#include "base/job.h"
#include "base/sorted.h"
#include "query/match/match.h"
#include "query/streams/flow.h"
#include "symbols/code/disassemble.h"

enum {
	MOST_LINES_WITHOUT_CODE = 32,
	LARGEST_SYMBOL = 1 << 22
};

/* A symbol that a run branched in. */
struct branched_symbol {
	struct flow_run *run;
	struct binary *binary;
	id_vec frames;
	VEC(uint64_t) addresses;
	struct inline_chain *chains;
};

struct counter {
	struct flow *flow;
	struct pool *pool;
	VEC(struct branched_symbol) bodies;
	struct interner changed_names;
};

static bool has_line_maps(struct query *query, const struct run_dso *dso)
{
	if (query->side_count < FLOW_SIDES || !query->pairs.binaries.items[dso->binary].rebuilt)
		return false;
	for (size_t i = 0; i < dso->names->positions.count; i++)
		if (dso->lines[i] != NO_ID &&
		    pairs_line_map(query, query->pairs.lines.items[dso->lines[i]].file, 1))
			return true;
	return false;
}

static void gather_bodies(struct counter *counter, struct flow_run *own, uint32_t dso_id)
{
	const struct run_dso *dso = &own->run->dsos[dso_id];
	struct idmap by_symbol = {.pool = counter->pool};

	if (!dso->names || !dso->names->positions.count ||
	    (!counter->changed_names.keys.count && !has_line_maps(counter->flow->query, dso)))
		return;
	vec_each (frame, &own->run->index->dsos[dso_id].frames) {
		if (own->spots[*frame].symbol == NO_ID)
			continue;
		uint32_t id = idmap_get_or_put(&by_symbol, own->spots[*frame].symbol,
					       (uint32_t)counter->bodies.count);

		if (id >= counter->bodies.count)
			vec_push(counter->pool, &counter->bodies,
				 (struct branched_symbol){own, .binary = dso->binding->binary});
		vec_push(counter->pool, &counter->bodies.items[id].frames, *frame);
	}
}

/* Where the code cannot be decoded, every byte stands for an instruction. */
static void locate_instructions(struct pool *pool, struct branched_symbol *body)
{
	SCRATCH_POOL(scratch, pool);
	uint32_t id = body->run->spots[body->frames.items[0]].symbol;
	const struct symbol *symbol = binary_symbol(body->binary, id);
	instruction_vec instructions = {0};
	struct error *error = disassemble_symbol(scratch, body->binary, id, &instructions);

	if (error) {
		error_free(error);
		for (uint64_t at = 0; at < LESSER(symbol->size, LARGEST_SYMBOL); at++)
			vec_push(pool, &body->addresses, symbol->start + at);
	} else {
		vec_each (instruction, &instructions)
			vec_push(pool, &body->addresses, instruction->address);
	}
	body->chains = pool_new_array(pool, struct inline_chain, body->addresses.count);
	functions_locate(body->binary, body->addresses.items, body->addresses.count, body->chains);
}

/* A header whose code lies wholly between branches has no pair yet. */
static void pair_files(struct counter *counter)
{
	struct idmap seen[FLOW_SIDES] = {{.pool = counter->pool}, {.pool = counter->pool}};
	file_use_vec uses = {0};

	vec_each (body, &counter->bodies) {
		uint32_t side = body->run->run->side;

		job_poll();
		for (size_t i = 0; i < body->addresses.count; i++)
			for (uint32_t level = 0; level < body->chains[i].depth; level++) {
				const struct source_file *file = body->chains[i].levels[level].file;

				if (file && idmap_get_or_put(&seen[side], (uintptr_t)file,
							     (uint32_t)uses.count) == uses.count)
					vec_push(counter->pool, &uses,
						 (struct file_use){side, body->binary, file});
			}
	}
	if (uses.count)
		match_files(counter->flow->query, &uses);
}

struct edit_reader {
	struct counter *counter;
	uint32_t side;
	struct idmap lines_with_code;
};

static uint64_t line_key(const struct source_file *file, uint32_t line)
{
	return (uintptr_t)file * 0x9e3779b97f4a7c15U + line;
}

/* The optimizer merged these lines into others, so they count with the next that has code. */
static bool lines_above_are_edited(const struct edit_reader *reader, const struct line_map *map,
				   const struct location *at)
{
	if (!at->function || at->function->file != at->file)
		return false;
	for (uint32_t line = at->line - 1;
	     line && line >= at->function->line && at->line - line <= MOST_LINES_WITHOUT_CODE &&
	     idmap_get(&reader->lines_with_code, line_key(at->file, line)) == NO_ID;
	     line--)
		if (line_map_follow(map, reader->side, line).status != LINE_UNCHANGED &&
		    line_map_code_changed_between(map, reader->side, line, line))
			return true;
	return false;
}

static bool is_named_as_changed(const struct counter *counter, const struct function *function)
{
	const text_vec *names = &counter->flow->request.changed_functions;

	if (!function || !function->name || !names->count ||
	    interner_find(&counter->changed_names, function->name, strlen(function->name)) == NO_ID)
		return false;
	for (size_t i = 0; i < names->count; i++)
		counter->flow->names_found[i] |= same_text(names->items[i], function->name);
	return true;
}

static void judge_level(const struct edit_reader *reader, const struct location *at,
			struct code_counts *one)
{
	struct query *query = reader->counter->flow->query;

	one->set_aside |= is_named_as_changed(reader->counter, at->function);
	if (!at->file || !at->line || query->side_count < FLOW_SIDES)
		return;
	const struct line_map *map =
		pairs_line_map(query, match_file_pair(query, reader->side, at->file), 1);

	if (!map || line_map_is_identity(map))
		return;
	struct line_fate fate = line_map_follow(map, reader->side, at->line);

	one->edited |= fate.status != LINE_UNCHANGED || lines_above_are_edited(reader, map, at);
	/* A line that moved along with its function has stayed in place. */
	one->moved |= fate.moved && at->function && at->function->file == at->file &&
		      !line_map_follow(map, reader->side, at->function->line).moved;
}

/* For each instruction, and for the end, the counts of those before it. */
static const struct code_counts *count_instructions(struct counter *counter, struct pool *pool,
						    const struct branched_symbol *body)
{
	struct edit_reader reader = {counter, body->run->run->side, {.pool = pool}};
	struct code_counts *sums =
		pool_new_array(pool, struct code_counts, body->addresses.count + 1);

	for (size_t i = 0; i < body->addresses.count; i++)
		for (uint32_t level = 0; level < body->chains[i].depth; level++) {
			const struct location *at = &body->chains[i].levels[level];

			idmap_put(&reader.lines_with_code, line_key(at->file, at->line), 0);
		}
	for (size_t i = 0; i < body->addresses.count; i++) {
		struct code_counts one = {0};

		job_poll_at(i);
		for (uint32_t level = 0; level < body->chains[i].depth; level++)
			judge_level(&reader, &body->chains[i].levels[level], &one);
		sums[i + 1] = (struct code_counts){sums[i].all + 1, sums[i].edited + one.edited,
						   sums[i].moved + one.moved,
						   sums[i].set_aside + one.set_aside};
	}
	return sums;
}

static size_t instruction_at(const struct branched_symbol *body, uint64_t address)
{
	size_t up_to = count_up_to(body->addresses.items, body->addresses.count, address);

	return up_to ? up_to - 1 : 0;
}

static void count_body(struct counter *counter, const struct branched_symbol *body)
{
	SCRATCH_POOL(scratch, counter->pool);
	const struct code_counts *sums = count_instructions(counter, scratch, body);

	vec_each (frame, &body->frames) {
		struct spot *spot = &body->run->spots[*frame];
		size_t at = instruction_at(body, spot->address);

		spot->before = sums[at];
		spot->through = sums[LESSER(at + 1, body->addresses.count)];
	}
}

void flow_count_edits(struct flow *flow)
{
	SCRATCH_POOL(scratch, flow->query->pool);
	struct counter counter = {flow, scratch, .changed_names = interner_in(scratch)};

	vec_each (name, &flow->request.changed_functions)
		interner_add_text(&counter.changed_names, *name);
	for (struct flow_run *own = flow->runs; own < flow->runs + flow->query->run_count; own++)
		for (uint32_t dso = 0; dso < profile_dso_count(own->run->profile); dso++)
			gather_bodies(&counter, own, dso);
	vec_each (body, &counter.bodies) {
		job_poll();
		locate_instructions(scratch, body);
	}
	pair_files(&counter);
	vec_each (body, &counter.bodies)
		count_body(&counter, body);
}
