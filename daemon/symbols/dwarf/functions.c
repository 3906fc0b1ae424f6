#include "symbols/dwarf/functions.h"

#include <stdatomic.h>

#include "base/guard.h"
#include "base/job.h"
#include "base/parallel.h"
#include "base/path.h"
#include "symbols/binary_elf.h"
#include "symbols/binary_source.h"
#include "symbols/described.h"
#include "symbols/dwarf/identity.h"
#include "symbols/dwarf/index.h"
#include "symbols/jit/jit_sources.h"

enum {
	/* A line program of fewer bytes is run sooner than a thread is started. */
	WORTH_A_THREAD = 32768,
	ROWS_A_MARK = 16
};

struct functions {
	struct binary *binary;
	struct pool *pool;
	/* By symbol, and read without the lock. The array is made under it. */
	const struct function *_Atomic *_Atomic of_symbol;

	pthread_mutex_t lock; /* for libdw, and for all below */
	/* If the cache has an index, that answers, and the units are opened only for landmarks. */
	struct dwarf_index *index;
	struct pool *opening; /* what `units` is built in */
	struct units *units;  /* NULL until they are opened */
	struct identities identities;
	struct idmap chain_ids; /* by address */
	VEC(struct inline_chain) chains;
	location_vec levels; /* of the chain in the making */

	/* What the index has answered, and the units have not been asked. */
	VEC(uint64_t) addresses_of_index;
	id_vec symbols_of_index;
	bool index_listed_files;
};

struct line_job {
	struct unit *unit;
	struct pool *pool;
};

struct address_batch {
	struct functions *functions;
	const uint64_t *addresses;
	size_t count;
	VEC(struct line_job) line_jobs;
};

static void *create_functions(struct binary *binary, struct pool *pool)
{
	struct functions *functions = pool_new(pool, struct functions);

	functions->binary = binary;
	functions->pool = functions->chain_ids.pool = pool;
	pthread_mutex_init(&functions->lock, NULL);
	return functions;
}

static struct functions *functions_of(struct binary *binary)
{
	return binary_part(binary, BINARY_PART_FUNCTIONS, create_functions);
}

static void open_units(struct functions *functions)
{
	/* An earlier try may have been cancelled. */
	pool_destroy(TAKE(functions->opening));
	functions->opening = pool_create(functions->pool);

	struct units *units = units_open(functions->opening, functions->binary);
	size_t count = 0;
	struct source_file *files =
		functions->index ? dwarf_index_files(functions->index, &count) : NULL;

	for (size_t i = 0; i < count; i++)
		units_add_file(units, &files[i]);
	functions->identities = identities_in(functions->opening, functions->binary, units);
	functions->units = units;
}

static void lock_and_open(struct functions *functions)
{
	struct binary *binary = functions->binary;
	uint32_t symbol_count = binary_symbol_count(binary);

	job_lock(&functions->lock);
	if (functions->of_symbol)
		return;
	if (!functions->index && !functions->units) {
		bool is_large = dwarf_index_is_worthwhile(binary);

		functions->index = is_large ? dwarf_index_read(functions->pool, binary) : NULL;
		if (!functions->index)
			open_units(functions);
		if (!functions->index && is_large)
			binary_advance_cache_state(binary, BINARY_CACHE_NOT_NEEDED);
	}
	functions->of_symbol =
		pool_array(functions->pool, symbol_count, sizeof(const struct function *));
}

static const struct function *symbol_function(struct functions *functions, uint32_t symbol)
{
	if (functions->of_symbol[symbol])
		return functions->of_symbol[symbol];
	if (functions->index)
		vec_push(functions->pool, &functions->symbols_of_index, symbol);
	functions->of_symbol[symbol] =
		functions->index ? dwarf_index_function_of_symbol(functions->index, symbol)
				 : identities_of_symbol(&functions->identities, symbol);
	return functions->of_symbol[symbol];
}

const struct function *functions_of_symbol(struct binary *binary, uint32_t symbol)
{
	if (binary_description(binary))
		return binary_description(binary)->function_of_symbol.items[symbol];
	struct functions *functions = functions_of(binary);

	if (functions->of_symbol && functions->of_symbol[symbol])
		return functions->of_symbol[symbol];
	lock_and_open(functions);
	const struct function *function = symbol_function(functions, symbol);

	guard_unlock(&functions->lock);
	return function;
}

/*
 * Adds a level for each inlined call, and returns that of the out-of-line function. It leaves the
 * function of that level out if the address has a symbol, which gives it.
 */
static struct location locate_in_units(struct functions *functions, uint64_t address,
				       bool has_symbol)
{
	struct unit *unit = units_at(functions->units, address);
	struct out_of_line_copy *body = unit ? unit_body_at(functions->units, unit, address) : NULL;
	struct line_table_row row;
	struct location level = {0};

	if (unit && line_table_find(unit->lines, address, &row)) {
		level.file = unit_file(functions->units, unit, row.file);
		level.line = row.line;
	}
	if (!body)
		return level;
	for (uint32_t id = body_call_at(functions->units, unit, body, address); id != NO_ID;) {
		struct inlined_call *call = &body->calls.items[id];

		identities_describe_call(&functions->identities, unit, call);
		level.function = call->function;
		vec_push(functions->pool, &functions->levels, level);
		level = (struct location){.file = call->file, .line = call->line};
		id = call->caller;
	}
	if (!has_symbol)
		level.function = identities_of_entry(&functions->identities, unit, body->die);
	return level;
}

static struct inline_chain resolve(struct functions *functions, uint64_t address)
{
	uint32_t symbol = binary_symbol_at(functions->binary, address);

	functions->levels.count = 0;
	if (functions->index)
		vec_push(functions->pool, &functions->addresses_of_index, address);
	struct location level = functions->index
					? dwarf_index_locate(functions->index, address,
							     functions->pool, &functions->levels)
					: locate_in_units(functions, address, symbol != NO_ID);

	if (symbol != NO_ID)
		level.function = symbol_function(functions, symbol);
	if (!level.function && !level.file && !functions->levels.count)
		return (struct inline_chain){0};
	vec_push(functions->pool, &functions->levels, level);
	return (struct inline_chain){pool_copy(functions->pool, functions->levels.items,
					       functions->levels.count * sizeof(level)),
				     (uint32_t)functions->levels.count};
}

/* Step 0 walks the entries, since libdw is for one thread. The others each run a line program. */
static void prepare_step(void *context, size_t step)
{
	const struct address_batch *batch = context;
	struct units *units = batch->functions->units;

	if (step) {
		const struct line_job *job = &batch->line_jobs.items[step - 1];

		job->unit->lines =
			line_table_read(job->pool, job->unit->file, job->unit->header, ROWS_A_MARK);
		return;
	}
	for (size_t i = 0; i < batch->count; i++) {
		struct unit *unit = units_at(units, batch->addresses[i]);
		struct out_of_line_copy *body =
			unit ? unit_body_at(units, unit, batch->addresses[i]) : NULL;

		if (body && !body->has_calls)
			body_call_at(units, unit, body, batch->addresses[i]);
	}
}

/* Gives each unit that the addresses lie in its line table. */
static void prepare(struct functions *functions, const uint64_t *addresses, size_t count)
{
	SCRATCH_POOL(scratch, functions->pool);
	struct address_batch batch = {functions, addresses, .count = count};
	struct units *units = functions->units;
	struct idmap queued = {.pool = scratch};

	for (size_t i = 0; i < count; i++) {
		struct unit *unit = units_at(units, addresses[i]);

		if (!unit || unit->lines || idmap_get(&queued, (uintptr_t)unit) != NO_ID)
			continue;
		const struct line_header *header = unit_header(units, unit);

		if (cursor_left(&header->program) < WORTH_A_THREAD) {
			unit->lines = line_table_read(units->pool, unit->file, header, ROWS_A_MARK);
			continue;
		}
		idmap_put(&queued, (uintptr_t)unit, 0);
		vec_push(scratch, &batch.line_jobs,
			 (struct line_job){unit, pool_create(units->pool)});
	}
	if (batch.line_jobs.count)
		parallel_each(1 + batch.line_jobs.count, prepare_step, &batch);
}

static uint32_t add_chain(struct functions *functions, uint64_t address)
{
	uint32_t id = (uint32_t)functions->chains.count;

	job_poll();
	vec_push(functions->pool, &functions->chains, resolve(functions, address));
	idmap_put(&functions->chain_ids, address, id);
	return id;
}

/* In the order of their addresses, one look-up finds most of what it reads in the CPU's caches. */
static void resolve_in_order(struct functions *functions, const uint64_t *addresses, size_t count)
{
	SCRATCH_POOL(scratch, functions->pool);
	uint64_t *sorted = pool_copy(scratch, addresses, count * sizeof(*addresses));

	count = sort_distinct(sorted, count);
	idmap_reserve(&functions->chain_ids, count);
	vec_reserve(functions->pool, &functions->chains, count);
	vec_reserve(functions->pool, &functions->addresses_of_index, count);
	for (size_t i = 0; i < count; i++)
		if (idmap_get(&functions->chain_ids, sorted[i]) == NO_ID)
			add_chain(functions, sorted[i]);
}

void functions_locate(struct binary *binary, const uint64_t *addresses, size_t count,
		      struct inline_chain *out)
{
	struct functions *functions = functions_of(binary);
	bool prepared = false;

	for (size_t i = 0; binary_description(binary) && i < count; i++)
		out[i] = described_locate(binary_description(binary), addresses[i]);
	if (!count || binary_description(binary))
		return;
	lock_and_open(functions);
	for (size_t i = 0; i < count; i++) {
		uint32_t id = idmap_get(&functions->chain_ids, addresses[i]);

		if (id == NO_ID && !prepared) {
			(functions->index ? resolve_in_order : prepare)(functions, addresses + i,
									count - i);
			prepared = true;
			id = idmap_get(&functions->chain_ids, addresses[i]);
		}
		if (id == NO_ID)
			id = add_chain(functions, addresses[i]);
		out[i] = functions->chains.items[id];
	}
	guard_unlock(&functions->lock);
}

const char *functions_missing_file(struct binary *binary, const uint64_t *addresses, size_t count)
{
	struct functions *functions = functions_of(binary);

	lock_and_open(functions);
	const char *missing = functions->index ? dwarf_index_missing_alt(functions->index)
					       : functions->units->missing_alt;

	for (size_t i = 0; !missing && !functions->index && i < count; i++) {
		const struct unit *unit = units_at(functions->units, addresses[i]);

		missing = unit ? unit->missing_file : NULL;
	}
	guard_unlock(&functions->lock);
	return missing;
}

/*
 * Landmarks come from the units that earlier questions have led to. So the units are now asked what
 * the index has answered, and a text is checked against the same landmarks with an index as
 * without.
 */
static void lock_and_open_units(struct functions *functions)
{
	lock_and_open(functions);
	if (!functions->units)
		open_units(functions);
	struct units *units = functions->units;

	prepare(functions, functions->addresses_of_index.items,
		functions->addresses_of_index.count);
	vec_each (address, &functions->addresses_of_index) {
		job_poll();
		functions->levels.count = 0;
		locate_in_units(functions, *address, true);
	}
	functions->addresses_of_index.count = 0;
	vec_each (symbol, &functions->symbols_of_index) {
		job_poll();
		identities_of_symbol(&functions->identities, *symbol);
	}
	functions->symbols_of_index.count = 0;
	for (size_t i = 0; functions->index_listed_files && i < units->list.count; i++) {
		job_poll();
		unit_name_all_files(units, units->list.items[i]);
	}
	functions->index_listed_files = false;
}

struct landmarks *functions_landmarks(struct binary *binary, const struct source_file *file)
{
	static struct landmarks none;

	if (binary_description(binary))
		return described_landmarks(file);
	if (path_is_of_system(file->path))
		return &none;
	struct functions *functions = functions_of(binary);

	lock_and_open_units(functions);
	struct landmarks *landmarks = landmarks_of_file(functions->units, file);

	guard_unlock(&functions->lock);
	return landmarks;
}

const source_file_vec *functions_companions(struct binary *binary, const struct source_file *file)
{
	static const source_file_vec none;

	if (path_is_of_system(file->path))
		return &none;
	struct functions *functions = functions_of(binary);

	lock_and_open_units(functions);
	const source_file_vec *companions = landmarks_companions(functions->units, file);

	guard_unlock(&functions->lock);
	return companions;
}

static const struct source_file *const *files_of_index(struct pool *pool,
						       struct functions *functions, size_t *count)
{
	const struct source_file *all = dwarf_index_files(functions->index, count);
	const struct source_file **files = pool_new_array(pool, const struct source_file *, *count);

	for (size_t i = 0; i < *count; i++)
		files[i] = &all[i];
	functions->index_listed_files = true;
	return files;
}

/* The lock is given up after each unit, so that a large binary does not hold up queries. */
static const struct source_file *const *files_of_units(struct pool *pool,
						       struct functions *functions, size_t *count)
{
	struct units *units = functions->units;

	for (size_t i = 0; i < units->list.count; i++) {
		unit_name_all_files(units, units->list.items[i]);
		guard_unlock(&functions->lock);
		job_poll();
		job_lock(&functions->lock);
	}
	*count = units->files.count;
	return *count ? pool_copy(pool, units->files.items, *count * sizeof(void *)) : NULL;
}

const struct source_file *const *functions_source_files(struct pool *pool, struct binary *binary,
							size_t *count)
{
	const struct described_code *described = binary_description(binary);

	if (described) {
		*count = described->files.count;
		return described->files.items;
	}
	if (binary_is_jit(binary))
		return jit_source_files(binary, count);
	struct functions *functions = functions_of(binary);

	lock_and_open(functions);
	const struct source_file *const *files = functions->index
							 ? files_of_index(pool, functions, count)
							 : files_of_units(pool, functions, count);

	guard_unlock(&functions->lock);
	return files;
}

struct unit_facts functions_unit_at(struct binary *binary, uint64_t address)
{
	struct functions *functions = functions_of(binary);
	struct unit_facts facts = {0};

	lock_and_open(functions);

	struct unit *unit = functions->index ? NULL : units_at(functions->units, address);

	if (functions->index)
		facts = dwarf_index_unit_at(functions->index, address);
	else if (unit)
		facts = unit_facts_of(unit);
	guard_unlock(&functions->lock);
	return facts;
}

bool functions_have_lines(struct binary *binary)
{
	const struct described_code *described = binary_description(binary);
	size_t count;

	if (binary_is_jit(binary))
		return jit_source_files(binary, &count) && count;
	return described ? described->files.count > 0 : binary_has_elf(binary, ELF_ROLE_DEBUG);
}
