/*
 * Joins functions that only an address or a serial tells apart, and that did not pair one to one,
 * in a single pair. Left apart they would show as gone and new, though their sum can be compared.
 */
#include "base/job.h"
#include "query/match/candidate.h"
#include "symbols/dwarf/symbol_names.h"

/* The pairs of one binary whose functions have one name, serials aside. */
struct name_family {
	id_vec pairs;
	serial_finder *serials; /* NULL if the name has none */
	bool has_incomplete;
};

struct pooler {
	struct query *query;
	struct pool *scratch;
	const candidate_vec *first_members;
	uint32_t *pooled_in; /* by pair id: the pair that it has become a part of, or NO_ID */
};

static struct function_pair *pair_of(const struct pooler *pooler, uint32_t id)
{
	return &pooler->query->pairs.functions.items[id];
}

static const struct function_member *first_member(const struct pooler *pooler, uint32_t id)
{
	return &pooler->first_members->items[id]->member;
}

/* Whether the pair lacks a side that has its binary. */
static bool is_incomplete(const struct pooler *pooler, uint32_t id)
{
	const struct function_pair *pair = pair_of(pooler, id);
	const struct binary_pair *binary = &pooler->query->pairs.binaries.items[pair->binary];

	for (uint32_t side = 0; side < pooler->query->side_count; side++)
		if (binary->sides[side].name && !pair->sides[side].entry)
			return true;
	return false;
}

static bool is_on_side(const struct pooler *pooler, const id_vec *ids, uint32_t side)
{
	vec_each (id, ids)
		if (pair_of(pooler, *id)->sides[side].entry)
			return true;
	return false;
}

static uint32_t sides_of(const struct pooler *pooler, const id_vec *ids)
{
	uint32_t count = 0;

	for (uint32_t side = 0; side < pooler->query->side_count; side++)
		count += is_on_side(pooler, ids, side);
	return count;
}

/* The name of a pool has `*` for each serial. */
static struct function_member pooled_member(struct pool *pool, struct function_member member,
					    serial_finder *serials)
{
	const char *name = serials ? name_without_serials(pool, member.entry->name, serials) : NULL;

	if (name)
		member.entry =
			pool_copy(pool, &(struct name_entry){name, NULL, member.entry->symbol},
				  sizeof(struct name_entry));
	return member;
}

static void pool_pairs(struct pooler *pooler, const id_vec *ids, serial_finder *serials)
{
	if (ids->count < 2 || sides_of(pooler, ids) < 2)
		return;
	struct function_pair *pooled = pair_of(pooler, ids->items[0]);

	for (uint32_t side = 0; side < pooler->query->side_count; side++) {
		struct function_member *member = &pooled->sides[side];

		vec_each (id, ids) {
			const struct function_member *other = &pair_of(pooler, *id)->sides[side];

			if (!member->entry || (member->inlined && other->entry && !other->inlined))
				*member = *other;
		}
		if (member->entry)
			*member = pooled_member(pooler->query->pool, *member, serials);
	}
	pooled->reason = REASON_POOLED;
	for (size_t i = 1; i < ids->count; i++)
		pooler->pooled_in[ids->items[i]] = ids->items[0];
}

/* Whether every build of the family's binary has the same serials in it, sampled or not. */
static bool serials_are_stable(const struct pooler *pooler, const struct name_family *family)
{
	const struct query *query = pooler->query;
	uint32_t first = family->pairs.items[0];
	const struct function_member *member = first_member(pooler, first);
	uint64_t own = serials_in_use(pooler->scratch, member->binary, member->entry->name);

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		for (const struct run_dso *dso = run->dsos;
		     dso < run->dsos + profile_dso_count(run->profile); dso++)
			if (dso->names && dso->binary == pair_of(pooler, first)->binary &&
			    dso->binding->binary &&
			    serials_in_use(pooler->scratch, dso->binding->binary,
					   member->entry->name) != own)
				return false;
	return true;
}

/* Once serials have shifted, an equal serial proves nothing, so such pairs join the pool too. */
static void pool_numbered(struct pooler *pooler, const struct name_family *family)
{
	id_vec unproven = {0};

	vec_each (id, &family->pairs)
		if (is_incomplete(pooler, *id) || !pooler->first_members->items[*id]->is_proven)
			vec_push(pooler->scratch, &unproven, *id);
	if (unproven.count > 1 && !serials_are_stable(pooler, family))
		pool_pairs(pooler, &unproven, family->serials);
}

/* Whether every other build has this very instance under its hash, and merely has no samples. */
static bool is_only_unsampled(const struct pooler *pooler, uint32_t id,
			      const struct name_family *family)
{
	const struct function_member *member = first_member(pooler, id);

	if (member->entry->symbol == NO_ID)
		return false;
	const char *name = binary_symbol(member->binary, member->entry->symbol)->linkage_name;

	for (uint32_t side = 0; side < pooler->query->side_count; side++) {
		struct binary *other = NULL;

		for (size_t i = 0; !other && i < family->pairs.count; i++)
			other = pair_of(pooler, family->pairs.items[i])->sides[side].binary;
		if (other && !pair_of(pooler, id)->sides[side].entry &&
		    !(name_is_rust(name) && has_symbol_with_stem(other, name)))
			return false;
	}
	return true;
}

/* Its symbol says nothing of a function but the name, so it can be any of its namesakes. */
static bool is_bare(const struct function *function)
{
	return !function->file && !function->unit && same_text(function->signature, function->name);
}

/* Namesakes that differ in this are different functions, whatever their addresses. */
static uint64_t identity_of(const struct function *function)
{
	return hash_text(path_in_build_tree(function->file),
			 hash_text(function->unit, hash_text(function->signature, 0)));
}

static bool has_one_name(const struct pooler *pooler, uint32_t id)
{
	for (uint32_t side = 0; side < pooler->query->side_count; side++) {
		const struct name_entry *entry = pair_of(pooler, id)->sides[side].entry;

		if (entry && !same_text(entry->name, first_member(pooler, id)->entry->name))
			return false;
	}
	return true;
}

/* Pairs that rest on no declaration can give a pool the sides that its leftovers lack. */
static void complete_pool(const struct pooler *pooler, const struct name_family *family,
			  id_vec *pool)
{
	uint64_t identity = identity_of(first_member(pooler, pool->items[0])->entry->function);

	if (sides_of(pooler, pool) == sides_of(pooler, &family->pairs))
		return;
	vec_each (id, &family->pairs) {
		const struct function *function = first_member(pooler, *id)->entry->function;

		if (!is_incomplete(pooler, *id) && has_one_name(pooler, *id) && !function->file &&
		    identity_of(function) == identity)
			vec_push(pooler->scratch, pool, *id);
	}
}

static void pool_namesakes(struct pooler *pooler, const struct name_family *family)
{
	struct idmap pool_ids = {.pool = pooler->scratch};
	VEC(id_vec) pools = {0};
	id_vec leftovers = {0};
	bool any_is_bare = false;

	vec_each (id, &family->pairs) {
		if (!is_incomplete(pooler, *id) || is_only_unsampled(pooler, *id, family))
			continue;
		vec_push(pooler->scratch, &leftovers, *id);
		any_is_bare |= is_bare(first_member(pooler, *id)->entry->function);
	}
	vec_each (id, &leftovers) {
		uint64_t key =
			any_is_bare ? 0 : identity_of(first_member(pooler, *id)->entry->function);
		uint32_t pool = idmap_get_or_put(&pool_ids, key, (uint32_t)pools.count);

		if (pool >= pools.count)
			vec_push(pooler->scratch, &pools, (id_vec){0});
		vec_push(pooler->scratch, &pools.items[pool], *id);
	}
	vec_each (pool, &pools) {
		complete_pool(pooler, family, pool);
		pool_pairs(pooler, pool, NULL);
	}
}

/* The family's key and its kind of serial; 0 for a function that pooling must leave alone. */
static uint64_t family_key(const struct pooler *pooler, uint32_t id, serial_finder **serials)
{
	const struct candidate *candidate = pooler->first_members->items[id];
	const struct name_entry *entry = candidate->member.entry;
	const struct function_pair *pair = pair_of(pooler, id);

	if (!entry->name || !candidate->member.binary || pair->reason == REASON_MANUAL ||
	    candidate->is_placed_by_source ||
	    (entry->function && !pooler->query->pairs.binaries.items[pair->binary].rebuilt))
		return 0;
	*serials = entry->function ? go_serial : jvm_serial;

	uint64_t key = hash_without_serials(entry->name, *serials);

	if (key)
		return key;
	*serials = NULL;
	return entry->function ? hash_text(entry->name, 0) : 0;
}

uint32_t *pool_unpaired_namesakes(struct query *query, struct pool *scratch,
				  const candidate_vec *first_members)
{
	uint32_t count = (uint32_t)query->pairs.functions.count;
	struct pooler pooler = {query, scratch, first_members, pool_ids(scratch, count)};
	struct idmap family_ids = {.pool = scratch};
	VEC(struct name_family) families = {0};

	for (uint32_t id = 0; id < count; id++) {
		serial_finder *serials = NULL;
		uint64_t key = family_key(&pooler, id, &serials);

		job_poll_at(id);
		if (!key)
			continue;
		uint32_t family =
			idmap_get_or_put(&family_ids, hash_words(pair_of(&pooler, id)->binary, key),
					 (uint32_t)families.count);

		if (family >= families.count)
			vec_push(scratch, &families, (struct name_family){.serials = serials});
		vec_push(scratch, &families.items[family].pairs, id);
		families.items[family].has_incomplete |= is_incomplete(&pooler, id);
	}
	vec_each (family, &families) {
		job_poll();
		if (family->has_incomplete && family->pairs.count > 1)
			(family->serials ? pool_numbered : pool_namesakes)(&pooler, family);
	}
	return pooler.pooled_in;
}
