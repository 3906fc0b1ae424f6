/* Names as people say them: `mixer` for `audio::mixer<float>(int)`. */
#include "base/job.h"
#include "query/match/candidate.h"

/* The pair ids of a query's functions, by the last word of their names. */
struct short_names {
	struct idmap list_of_key;
	VEC(id_vec) lists;
};

/* Without what is no scope: a JIT's prefix and place, a version, and Go's type arguments. */
static const char *without_trimmings(struct pool *pool, const char *name)
{
	struct jit_name jit = jit_name_split(name);

	if (jit.place)
		return pool_strndup(pool, jit.function, (size_t)(jit.space - jit.function));
	name += starts_with(name, PYTHON_FUNCTION) ? strlen(PYTHON_FUNCTION) : 0;
	char *text = pool_strndup(pool, name, strcspn(name, "@"));
	char *open = strchr(text, '['), *close = strrchr(text, ']');

	/* Java's arrays are `int[]`, and C++ has `operator[]`. */
	if (open && close > open + 1 && open[1] != ']' && !memchr(text, '<', (size_t)(open - text)))
		return pool_printf(pool, "%.*s%s", (int)(open - text), text, close + 1);
	return text;
}

uint64_t short_name_scopes(struct pool *pool, const char *name)
{
	struct jit_name jit = jit_name_split(name);

	return jit.place ? hash_text(name, 0) : name_hash_scopes(without_trimmings(pool, name));
}

static uint32_t short_name_key(struct pool *pool, const char *name)
{
	return name_last_word(without_trimmings(pool, name));
}

bool short_name_fits(struct pool *pool, const char *said, const struct name_entry *entry)
{
	/* A stub is other code than the function that it leads to. */
	if (!entry->name || ends_with(entry->name, "@plt") != ends_with(said, "@plt"))
		return false;
	const char *own = name_own_part(said), *name = without_trimmings(pool, entry->name);

	return name_has_scopes(name, without_trimmings(pool, said)) &&
	       (*own == '~') == (*name_own_part(name) == '~') &&
	       (strstr(entry->name, own) ||
		(entry->function && strstr(entry->function->signature, own)));
}

static struct short_names *index_short_names(struct query *query)
{
	SCRATCH_POOL(scratch, query->pool);
	struct short_names *index = pool_new(query->pool, struct short_names);

	index->list_of_key.pool = query->pool;
	for (uint32_t id = 0; id < query->pairs.functions.count; id++) {
		job_poll_at(id);
		for (uint32_t side = 0; side < query->side_count; side++) {
			const struct name_entry *entry =
				query->pairs.functions.items[id].sides[side].entry;

			if (!entry || !entry->name)
				continue;
			uint32_t at = idmap_get_or_put(&index->list_of_key,
						       short_name_key(scratch, entry->name),
						       (uint32_t)index->lists.count);

			if (at == index->lists.count)
				vec_push(query->pool, &index->lists, (id_vec){0});

			id_vec *list = &index->lists.items[at];

			if (!list->count || *vec_last(list) != id)
				vec_push(query->pool, list, id);
		}
	}
	return index;
}

static bool fits_on_any_side(const struct query *query, struct pool *scratch, const char *name,
			     uint32_t id)
{
	for (uint32_t side = 0; side < query->side_count; side++) {
		const struct name_entry *entry = query->pairs.functions.items[id].sides[side].entry;

		if (entry && short_name_fits(scratch, name, entry))
			return true;
	}
	return false;
}

id_vec pairs_functions_short_for(struct query *query, const char *name)
{
	SCRATCH_POOL(scratch, query->pool);
	id_vec all = {0}, with_steps = {0};

	if (!query->pairs.short_names)
		query->pairs.short_names = index_short_names(query);

	const struct short_names *index = query->pairs.short_names;
	uint32_t at = idmap_get(&index->list_of_key, short_name_key(scratch, name));

	if (at == NO_ID)
		return all;
	vec_each (id, &index->lists.items[at]) {
		if (!fits_on_any_side(query, scratch, name, *id))
			continue;
		vec_push(query->pool, &all, *id);
		if (pairs_function_has_steps(query, *id))
			vec_push(query->pool, &with_steps, *id);
	}
	/* People name what they see in a table, and a function that stays folded is in none. */
	return with_steps.count ? with_steps : all;
}
