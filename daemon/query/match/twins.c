/* Looks a function up in the whole symbol table of another build. */
#include "base/job.h"
#include "query/match/candidate.h"
#include "symbols/dwarf/symbol_names.h"
#include "symbols/jit/jit_names.h"

enum {
	MAX_NAMESAKES = 4096
};

static bool are_twins(const struct function *a, const struct function *b, enum likeness likeness)
{
	return same_text(a->signature, b->signature) && same_text(a->unit, b->unit) &&
	       (likeness != LIKE_IN_PATH_TOO ||
		same_text(path_in_build_tree(a->file), path_in_build_tree(b->file)));
}

bool has_twin(const struct candidate *candidate, struct binary *binary, enum likeness likeness)
{
	const struct name_entry *entry = candidate->member.entry;

	if (!entry->function || !binary)
		return false;
	if (binary == candidate->member.binary && entry->symbol != NO_ID)
		return true;
	const struct namesakes *namesakes = namesakes_by_stem(binary);
	const char *name =
		entry->symbol == NO_ID
			? entry->name
			: binary_symbol(candidate->member.binary, entry->symbol)->linkage_name;
	uint32_t symbol = namesakes_first(namesakes, name);

	for (size_t tried = 0; symbol != NO_ID && tried < MAX_NAMESAKES;
	     tried++, symbol = namesakes->next[symbol])
		if (are_twins(entry->function, functions_of_symbol(binary, symbol), likeness))
			return true;
	return false;
}

bool has_symbol_with_stem(struct binary *binary, const char *linkage_name)
{
	const struct namesakes *namesakes = namesakes_by_stem(binary);

	job_poll();
	for (uint32_t symbol = namesakes_first(namesakes, linkage_name); symbol != NO_ID;
	     symbol = namesakes->next[symbol])
		if (names_have_one_stem(linkage_name, binary_symbol(binary, symbol)->linkage_name))
			return true;
	return false;
}

static uint64_t generated_name_key(const char *name)
{
	struct jit_name parts = jit_name_split(name);
	uint64_t key = parts.place ? hash_jit_name(parts) : hash_without_serials(name, jvm_serial);

	return key ? key : hash_without_serials(name, go_serial);
}

static uint64_t key_of_generated(struct pool *scratch, const char *linkage_name)
{
	return generated_name_key(jit_function_name(scratch, linkage_name));
}

static void *create_generated(struct binary *binary, struct pool *pool)
{
	return namesakes_create(pool, binary, key_of_generated);
}

const struct namesakes *generated_namesakes(struct binary *binary)
{
	return binary_part(binary, BINARY_PART_JIT_NAMES, create_generated);
}

uint64_t serials_in_use(struct pool *pool, struct binary *binary, const char *name)
{
	SCRATCH_POOL(scratch, pool);
	const struct namesakes *namesakes = generated_namesakes(binary);
	struct idmap seen = {.pool = scratch};
	uint64_t sum = 0;

	for (uint32_t symbol = idmap_get(&namesakes->first, generated_name_key(name));
	     symbol != NO_ID; symbol = namesakes->next[symbol]) {
		uint64_t hash = hash_text(
			jit_function_name(scratch, binary_symbol(binary, symbol)->linkage_name), 0);

		if (idmap_get_or_put(&seen, hash, symbol) == symbol)
			sum += hash;
	}
	return sum;
}
