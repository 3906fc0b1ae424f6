#include "profile/names.h"

#include "base/guard.h"
#include "base/job.h"
#include "symbols/described.h"
#include "symbols/dwarf/unplaced.h"
#include "symbols/jit/jit_names.h"
#include "symbols/jit/jit_sources.h"
#include "symbols/jit/jitdump.h"

struct kept_names {
	struct kept_names *next;
	const struct binding *binding;
	unsigned detail;
	struct names names;
};

struct names_slot {
	pthread_mutex_t making;
	_Atomic(struct kept_names *) kept;
};

struct maker {
	struct pool *pool;
	struct binary *binary;
	bool by_function;
	bool by_jit_function;
	const struct function *(*function_of)(struct binary *binary, uint32_t symbol);
	struct names *names;
	struct idmap entry_of_symbol, entry_of_function, entry_of_name, position_ids, file_ids;
	struct idmap position_of_entry;
	struct interner texts;
	const char *tree;
};

void names_prepare(struct index *index, size_t dso_count)
{
	index->names = pool_new_array(index->pool, struct names_slot, dso_count);
	for (size_t dso = 0; dso < dso_count; dso++)
		pthread_mutex_init(&index->names[dso].making, NULL);
}

static uint32_t intern_entry(struct maker *maker, struct name_entry entry)
{
	struct names *names = maker->names;
	uint32_t fresh = (uint32_t)names->entries.count;
	uint32_t id =
		entry.function
			? idmap_get_or_put(&maker->entry_of_function, (uintptr_t)entry.function,
					   fresh)
			: idmap_get_or_put(&maker->entry_of_name,
					   interner_add_text(&maker->texts, entry.name), fresh);

	if (id == fresh)
		vec_push(maker->pool, &names->entries, entry);
	if (names->entries.items[id].symbol == NO_ID)
		names->entries.items[id].symbol = entry.symbol;
	return id;
}

static uint32_t entry_of_function(struct maker *maker, const struct function *function,
				  uint32_t symbol)
{
	if (!function)
		return ENTRY_UNNAMED;
	return intern_entry(
		maker,
		(struct name_entry){function->name, maker->by_function ? function : NULL, symbol});
}

static uint32_t entry_of_symbol(struct maker *maker, uint32_t symbol)
{
	if (symbol == NO_ID)
		return ENTRY_UNNAMED;
	uint32_t id = idmap_get(&maker->entry_of_symbol, symbol);

	if (id != NO_ID)
		return id;
	job_poll();
	if (maker->by_function) {
		id = entry_of_function(maker, maker->function_of(maker->binary, symbol), symbol);
	} else {
		const char *name = binary_symbol_name(maker->binary, symbol);

		if (maker->by_jit_function)
			name = jit_name_in_tree(maker->pool, jit_function_name(maker->pool, name),
						maker->tree);
		id = intern_entry(maker, (struct name_entry){name, NULL, symbol});
	}
	idmap_put(&maker->entry_of_symbol, symbol, id);
	return id;
}

static uint32_t intern_position(struct maker *maker, const struct location *location)
{
	if (!location->file)
		return NO_ID;
	struct names *names = maker->names;
	uint32_t file = idmap_get_or_put(&maker->file_ids, (uintptr_t)location->file,
					 (uint32_t)maker->file_ids.count);
	uint32_t id = idmap_get_or_put(&maker->position_ids, pack_ids(file, location->line),
				       (uint32_t)names->positions.count);

	if (id == names->positions.count)
		vec_push(maker->pool, &names->positions,
			 (struct position){location->file, location->line});
	return id;
}

/* All of a function's code that has no lines shares one position, apart from that of any line. */
static uint32_t position_of_definition(struct maker *maker, uint32_t symbol,
				       struct jit_definition definition)
{
	struct names *names = maker->names;

	if (!definition.file)
		return NO_ID;
	uint32_t id = idmap_get_or_put(&maker->position_of_entry, entry_of_symbol(maker, symbol),
				       (uint32_t)names->positions.count);

	if (id == names->positions.count) {
		vec_push(maker->pool, &names->positions,
			 (struct position){definition.file, definition.line});
		while (names->whole_functions.count < id)
			vec_push(maker->pool, &names->whole_functions, NULL);
		vec_push(maker->pool, &names->whole_functions, definition.name);
	}
	return id;
}

static void add_levels(struct maker *maker, uint32_t symbol, struct inline_chain chain)
{
	struct level outermost = {entry_of_symbol(maker, symbol), NO_ID};

	for (uint32_t i = 0; i + 1 < chain.depth; i++)
		vec_push(maker->pool, &maker->names->levels,
			 (struct level){entry_of_function(maker, chain.levels[i].function, NO_ID),
					intern_position(maker, &chain.levels[i])});
	if (chain.depth)
		outermost.position = intern_position(maker, &chain.levels[chain.depth - 1]);
	/* A .cpuprofile says where a caller is defined, but not on which line it calls. */
	if (chain.depth && outermost.position == NO_ID && binary_description(maker->binary)) {
		const struct function *function = chain.levels[chain.depth - 1].function;

		outermost.position = position_of_definition(
			maker, symbol,
			(struct jit_definition){function->file, function->line, function->name});
	}
	vec_push(maker->pool, &maker->names->levels, outermost);
}

/* Returns whether each frame lies inside the binary. */
static bool *find_symbols(struct maker *maker, struct pool *scratch, const struct index *index,
			  const id_vec *frames, const struct binding *binding)
{
	struct names *names = maker->names;
	bool *inside = pool_new_array(scratch, bool, names->frame_count);

	names->addresses = pool_new_array(maker->pool, uint64_t, names->frame_count);
	names->symbols = pool_ids(maker->pool, names->frame_count);
	for (uint32_t rank = 0; rank < names->frame_count; rank++) {
		uint64_t offset = index->frames.items[frames->items[rank]].offset;

		inside[rank] =
			maker->binary && binding_address(binding, offset, &names->addresses[rank]);
		if (inside[rank])
			names->symbols[rank] =
				binary_symbol_at(maker->binary, names->addresses[rank]);
		else
			names->addresses[rank] = offset;
	}
	return inside;
}

static void add_jit_levels(struct maker *maker, struct pool *scratch, uint32_t rank)
{
	const struct jitdump *dump = binary_jitdump(maker->binary);
	struct names *names = maker->names;
	uint32_t symbol = names->symbols[rank];
	struct inline_chain chain = {0};

	if (dump && symbol != NO_ID)
		chain = jitdump_locate(scratch, dump, binary_symbol(maker->binary, symbol),
				       names->addresses[rank]);
	add_levels(maker, symbol, chain);
	if (!chain.depth)
		vec_last(&names->levels)->position = position_of_definition(
			maker, symbol, jit_definition_of(maker->binary, symbol));
}

static void make(struct kept_names *kept, struct pool *pool, const struct index *index,
		 uint32_t dso_id, const struct dso *dso)
{
	SCRATCH_POOL(scratch, pool);
	const struct dso_frames *frames = &index->dsos[dso_id];
	struct names *names = &kept->names;
	struct idmap empty = {.pool = scratch};
	bool is_jit = binary_is_jit(kept->binding->binary);
	bool has_lines =
		kept->binding->binary && !is_jit && functions_have_lines(kept->binding->binary);
	struct maker maker = {pool,
			      kept->binding->binary,
			      !dso_is_jit(dso) && kept->detail & NAMES_BY_FUNCTION,
			      dso_is_jit(dso) && kept->detail & NAMES_BY_FUNCTION,
			      kept->detail & NAMES_UNPLACED ? unplaced_of_symbol
							    : functions_of_symbol,
			      names,
			      empty,
			      empty,
			      empty,
			      empty,
			      empty,
			      empty,
			      interner_in(scratch),
			      dso->tree};

	names->frame_count =
		kept->detail & NAMES_OF_CALLERS ? (uint32_t)frames->frames.count : frames->sampled;
	names->first_level = pool_new_array(pool, uint32_t, names->frame_count + 1);
	vec_push(pool, &names->entries,
		 (struct name_entry){.name = dso->is_one_function ? dso->name : NULL,
				     .symbol = NO_ID});

	const bool *inside = find_symbols(&maker, scratch, index, &frames->frames, kept->binding);
	struct inline_chain *chains = NULL;

	if (has_lines && kept->detail & NAMES_WITH_INLINING) {
		chains = pool_new_array(scratch, struct inline_chain, names->frame_count);
		functions_locate(maker.binary, names->addresses, names->frame_count, chains);
		names->missing_debug_file =
			functions_missing_file(maker.binary, names->addresses, names->frame_count);
	}
	vec_reserve(pool, &names->levels, names->frame_count);
	for (uint32_t rank = 0; rank < names->frame_count; rank++) {
		if (is_jit && kept->detail & NAMES_WITH_INLINING)
			add_jit_levels(&maker, scratch, rank);
		else
			add_levels(&maker, names->symbols[rank],
				   chains && inside[rank] ? chains[rank]
							  : (struct inline_chain){0});
		names->first_level[rank + 1] = (uint32_t)names->levels.count;
	}
	vec_trim(pool, &names->levels);
}

const struct names *names_find(const struct index *index, uint32_t dso_id,
			       const struct binding *binding, unsigned detail)
{
	for (const struct kept_names *kept = index->names[dso_id].kept; kept; kept = kept->next)
		if (kept->binding == binding && kept->detail == detail)
			return &kept->names;
	return NULL;
}

const struct names *names_get(struct pool *scratch, const struct index *index, uint32_t dso_id,
			      const struct dso *dso, const struct binding *binding, unsigned detail)
{
	struct names_slot *slot = &index->names[dso_id];

	job_lock(&slot->making);

	const struct names *names = names_find(index, dso_id, binding, detail);

	if (!names) {
		struct pool *pool = pool_create(scratch);
		struct kept_names *kept = pool_new(pool, struct kept_names);

		*kept = (struct kept_names){
			.next = slot->kept, .binding = binding, .detail = detail};
		make(kept, pool, index, dso_id, dso);
		pool_adopt(index->pool, pool);
		slot->kept = kept;
		names = &kept->names;
	}
	guard_unlock(&slot->making);
	return names;
}
