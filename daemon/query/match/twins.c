/* Looks a function up in the whole symbol table of another build. */
#include "base/hash.h"
#include "base/job.h"
#include "query/match/candidate.h"

enum {
	RUST_HASH_LENGTH = sizeof("17h0123456789abcdefE") - 1,
	MAX_NAMESAKES = 4096
};

/* Symbols by the part of their name that a rebuild leaves alone. */
struct stem_index {
	struct idmap last_of_stem;
	uint32_t *previous; /* by symbol */
};

static uint64_t hash_stem(const char *linkage_name)
{
	const char *hash = starts_with(linkage_name, "_ZN") ? strstr(linkage_name, "17h") : NULL;

	while (hash && (strlen(hash) < RUST_HASH_LENGTH || hash[RUST_HASH_LENGTH - 1] != 'E'))
		hash = strstr(hash + 1, "17h");
	return hash_bytes(linkage_name,
			  hash ? (size_t)(hash - linkage_name) : strcspn(linkage_name, ".@"), 0);
}

static void *create_index(struct binary *binary, struct pool *pool)
{
	struct stem_index *index = pool_new(pool, struct stem_index);
	uint32_t count = binary_symbol_count(binary);

	*index = (struct stem_index){{.pool = pool}, pool_ids(pool, count)};
	for (uint32_t symbol = 0; symbol < count; symbol++) {
		uint64_t stem = hash_stem(binary_symbol(binary, symbol)->linkage_name);

		job_poll_at(symbol);
		index->previous[symbol] = idmap_get(&index->last_of_stem, stem);
		idmap_put(&index->last_of_stem, stem, symbol);
	}
	return index;
}

static bool are_twins(const struct function *a, const struct function *b, enum likeness likeness)
{
	return same_text(a->signature, b->signature) && same_text(a->unit, b->unit) &&
	       (likeness != LIKE_IN_PATH_TOO ||
		same_text(path_in_build_tree(a->file), path_in_build_tree(b->file)));
}

bool has_twin(const struct candidate *candidate, struct binary *binary, enum likeness likeness)
{
	const struct entry *entry = candidate->member.entry;

	if (!entry->function || !binary)
		return false;
	const struct stem_index *index = binary_part(binary, BINARY_PART_STEMS, create_index);
	const char *name =
		entry->symbol == NO_ID
			? entry->name
			: binary_symbol(candidate->member.binary, entry->symbol)->linkage_name;
	uint32_t symbol = idmap_get(&index->last_of_stem, hash_stem(name));

	for (size_t tried = 0; symbol != NO_ID && tried < MAX_NAMESAKES;
	     tried++, symbol = index->previous[symbol])
		if (are_twins(entry->function, functions_of_symbol(binary, symbol), likeness))
			return true;
	return false;
}
