#include "symbols/dwarf/unplaced.h"

#include <ctype.h>

#include "base/guard.h"
#include "base/hash.h"
#include "base/job.h"
#include "symbols/binary_source.h"
#include "symbols/dwarf/symbol_names.h"
#include "symbols/elf/elf_symbols.h"

struct unplaced_function {
	struct function function;
	bool is_external, may_be_misnamed;
};

struct unplaced {
	struct pool *pool;
	pthread_mutex_t lock;
	struct idmap ids; /* by what identifies a function */
	VEC(struct unplaced_function *) functions;
};

static void *create_unplaced(UNUSED struct binary *binary, struct pool *pool)
{
	struct unplaced *unplaced = pool_new(pool, struct unplaced);

	unplaced->pool = unplaced->ids.pool = pool;
	pthread_mutex_init(&unplaced->lock, NULL);
	return unplaced;
}

/* By the one-definition rule, all copies of such a C++ function are one, whatever their units. */
static bool has_external_linkage(struct spelling spelling)
{
	/* These marks are of closures, anonymous namespaces and classes local to a function. */
	if (spelling.mangling != MANGLING_CXX || strchr(spelling.signature, '{') ||

	    strstr(spelling.signature, ")::") || strstr(spelling.signature, " const::"))
		return false;
	/* The mangling has an L before the name of a static. */
	for (const char *at = spelling.stem; (at = strchr(at, 'L')); at++)
		if (isdigit((unsigned char)at[1]))
			return false;
	return true;
}

/* A clone is named after its original, which the table may list under one of its aliases. */
static bool may_be_clone_of_alias(struct binary *binary, const struct symbol *symbol,
				  struct spelling spelling)
{
	return spelling.mangling == MANGLING_NONE && symbol_is_clone(binary, symbol) &&
	       elf_symbols_value_of(binary_source(binary)->symbols, spelling.stem);
}

const struct function *unplaced_of_symbol(struct binary *binary, uint32_t index)
{
	struct unplaced *unplaced = binary_part(binary, BINARY_PART_UNPLACED, create_unplaced);
	const struct symbol *symbol = binary_symbol(binary, symbol_original(binary, index));
	struct pool *pool = unplaced->pool;

	job_lock(&unplaced->lock);

	SCRATCH_POOL(scratch, pool);
	struct spelling spelling = name_spell_in(scratch, binary, symbol->linkage_name);
	bool is_external = has_external_linkage(spelling);
	uint64_t key = is_external || ends_with(symbol->linkage_name, "@plt")
			       ? hash_text(spelling.signature, 0)
			       : hash_words(symbol->start, 0);

	if (idmap_get(&unplaced->ids, key) == NO_ID) {
		struct unplaced_function function = {
			{pool_strdup(pool, spelling.name), pool_strdup(pool, spelling.signature),
			 .is_unplaced = true},
			is_external,
			may_be_clone_of_alias(binary, symbol, spelling)};

		vec_push(pool, &unplaced->functions, pool_copy(pool, &function, sizeof(function)));
		idmap_put(&unplaced->ids, key, (uint32_t)unplaced->functions.count - 1);
	}
	const struct function *function =
		&unplaced->functions.items[idmap_get(&unplaced->ids, key)]->function;

	guard_unlock(&unplaced->lock);
	return function;
}

static const struct unplaced_function *whole_of(const struct function *function)
{
	return (const struct unplaced_function *)function;
}

bool unplaced_may_be_misnamed(const struct function *function)
{
	return whole_of(function)->may_be_misnamed;
}

bool unplaced_are_overloads(const struct function *a, const struct function *b)
{
	return whole_of(a)->is_external && whole_of(b)->is_external;
}
