#include "symbols/dwarf/functions.h"

#include <stdatomic.h>

#include "base/guard.h"
#include "base/job.h"
#include "base/parallel.h"
#include "symbols/binary_elf.h"
#include "symbols/described.h"
#include "symbols/dwarf/identity.h"
#include "symbols/jit/jit_sources.h"

enum {
	/* A line program of fewer bytes is run sooner than a thread is started. */
	WORTH_A_THREAD = 32768
};

struct functions {
	struct binary *binary;
	struct pool *pool;
	/* By symbol, and read without the lock. The array is made under it. */
	const struct function *_Atomic *_Atomic of_symbol;

	pthread_mutex_t lock; /* for libdw, and for all below */
	struct pool *opening; /* what `units` is built in */
	struct units *units;
	struct identities identities;
	struct idmap chain_ids; /* by address */
	VEC(struct inline_chain) chains;
	VEC(struct location) levels; /* of the chain in the making */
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

static void lock_and_open(struct functions *functions)
{
	uint32_t symbol_count = binary_symbol_count(functions->binary);

	job_lock(&functions->lock);
	if (functions->of_symbol)
		return;
	/* An earlier try may have been cancelled. */
	pool_destroy(TAKE(functions->opening));
	functions->opening = pool_create(functions->pool);
	functions->units = units_open(functions->opening, functions->binary);
	functions->identities =
		identities_in(functions->opening, functions->binary, functions->units);
	functions->of_symbol =
		pool_array(functions->pool, symbol_count, sizeof(const struct function *));
}

static const struct function *symbol_function(struct functions *functions, uint32_t symbol)
{
	if (!functions->of_symbol[symbol])
		functions->of_symbol[symbol] = identities_of_symbol(&functions->identities, symbol);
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

/* Adds a level for each inlined call, and leaves `level` at the place of the outermost. */
static void add_inlined_levels(struct functions *functions, struct unit *unit,
			       struct out_of_line_copy *body, uint64_t address,
			       struct location *level)
{
	for (uint32_t id = body_call_at(functions->units, unit, body, address); id != NO_ID;) {
		struct inlined_call *call = &body->calls.items[id];

		if (!call->function) {
			call->file = unit_file(functions->units, unit,
					       die_number(&call->die, DW_AT_call_file, UINT64_MAX));
			call->line = (uint32_t)die_number(&call->die, DW_AT_call_line, 0);
			call->function =
				identities_of_entry(&functions->identities, unit, call->die);
		}
		level->function = call->function;
		vec_push(functions->pool, &functions->levels, *level);
		*level = (struct location){.file = call->file, .line = call->line};
		id = call->caller;
	}
}

static struct inline_chain resolve(struct functions *functions, uint64_t address)
{
	struct unit *unit = units_at(functions->units, address);
	struct out_of_line_copy *body = unit ? unit_body_at(functions->units, unit, address) : NULL;
	const struct line_table_row *row = unit ? line_table_find(unit->lines, address) : NULL;
	uint32_t symbol = binary_symbol_at(functions->binary, address);
	struct location level = {0};

	functions->levels.count = 0;
	if (row) {
		level.file = unit_file(functions->units, unit, row->file);
		level.line = row->line;
	}
	if (body)
		add_inlined_levels(functions, unit, body, address, &level);
	if (symbol != NO_ID)
		level.function = symbol_function(functions, symbol);
	else if (body)
		level.function = identities_of_entry(&functions->identities, unit, body->die);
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

		job->unit->lines = line_table_read(job->pool, job->unit->file, job->unit->header);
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
			unit->lines = line_table_read(units->pool, unit->file, header);
			continue;
		}
		idmap_put(&queued, (uintptr_t)unit, 0);
		vec_push(scratch, &batch.line_jobs,
			 (struct line_job){unit, pool_create(units->pool)});
	}
	if (batch.line_jobs.count)
		parallel_each(1 + batch.line_jobs.count, prepare_step, &batch);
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

		if (id == NO_ID) {
			if (!prepared)
				prepare(functions, addresses + i, count - i);
			prepared = true;
			job_poll();
			id = (uint32_t)functions->chains.count;
			vec_push(functions->pool, &functions->chains,
				 resolve(functions, addresses[i]));
			idmap_put(&functions->chain_ids, addresses[i], id);
		}
		out[i] = functions->chains.items[id];
	}
	guard_unlock(&functions->lock);
}

const char *functions_missing_file(struct binary *binary, const uint64_t *addresses, size_t count)
{
	struct functions *functions = functions_of(binary);

	lock_and_open(functions);
	const char *missing = functions->units->missing_alt;

	for (size_t i = 0; !missing && i < count; i++) {
		const struct unit *unit = units_at(functions->units, addresses[i]);

		missing = unit ? unit->missing_file : NULL;
	}
	guard_unlock(&functions->lock);
	return missing;
}

struct landmarks *functions_landmarks(struct binary *binary, const struct source_file *file)
{
	if (binary_description(binary))
		return described_landmarks(file);
	struct functions *functions = functions_of(binary);

	lock_and_open(functions);
	struct landmarks *landmarks = landmarks_of_file(functions->units, file);

	guard_unlock(&functions->lock);
	return landmarks;
}

const source_file_vec *functions_companions(struct binary *binary, const struct source_file *file)
{
	struct functions *functions = functions_of(binary);

	lock_and_open(functions);
	const source_file_vec *companions = landmarks_companions(functions->units, file);

	guard_unlock(&functions->lock);
	return companions;
}

/* The lock is given up after each unit, so that a large binary does not hold up queries. */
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
	struct units *units = functions->units;

	for (size_t i = 0; i < units->list.count; i++) {
		struct unit *unit = units->list.items[i];

		for (size_t number = 0; number < unit_header(units, unit)->files.count; number++)
			unit_file(units, unit, number);
		guard_unlock(&functions->lock);
		job_poll();
		job_lock(&functions->lock);
	}
	*count = units->files.count;
	const struct source_file *const *files =
		*count ? pool_copy(pool, units->files.items, *count * sizeof(void *)) : NULL;

	guard_unlock(&functions->lock);
	return files;
}

struct unit_facts functions_unit_at(struct binary *binary, uint64_t address)
{
	struct functions *functions = functions_of(binary);
	struct unit_facts facts = {0};

	lock_and_open(functions);

	struct unit *unit = units_at(functions->units, address);

	if (unit)
		facts = (struct unit_facts){unit->name, die_text(&unit->content, DW_AT_producer)};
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
