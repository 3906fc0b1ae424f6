#include "profile/deep.h"

#include "base/guard.h"
#include "base/job.h"
#include "profile/merge.h"
#include "profile/names.h"
#include "symbols/jit/jit_sources.h"

struct deep_index {
	struct deep_index *next;
	const struct profile *profile;
	struct claims *claims;
	_Atomic(const struct binding *) *bindings; /* by dso: those that the unwinder asked for */
	struct deep_plan plan;
	struct index *index;
};

static struct binary *locate(void *context, struct code_place place, uint64_t *address)
{
	struct deep_index *deep = context;
	enum code_kind kind = profile_dso(deep->profile, place.dso)->code.kind;

	if (kind != CODE_FILE && kind != CODE_VDSO && kind != CODE_JIT)
		return NULL;
	if (!deep->bindings[place.dso]) {
		const struct binding *none = NULL;

		atomic_compare_exchange_strong(&deep->bindings[place.dso], &none,
					       claims_resolve(deep->claims, place.dso));
	}
	const struct binding *binding = deep->bindings[place.dso];

	/* The code of other runtimes keeps a frame pointer, and needs no binary. */
	if (kind == CODE_JIT && binding->binary && !jit_is_of_python(binding->binary))
		return NULL;
	return binding->binary && binding_address(binding, place.offset, address) ? binding->binary
										  : NULL;
}

static bool is_current(const struct deep_index *deep, struct claims *claims)
{
	for (uint32_t dso = 0; dso < profile_dso_count(deep->profile); dso++) {
		const struct binding *used = deep->bindings[dso];

		if (used && used->binary != claims_resolve(claims, dso)->binary)
			return false;
	}
	return true;
}

static struct deep_index *create(struct pool *pool, struct profile *profile, struct claims *claims)
{
	struct deep_index *deep = pool_new(pool, struct deep_index);

	*deep = (struct deep_index){
		profile->deep, profile, claims,
		.bindings = pool_array(pool, profile_dso_count(profile), sizeof(*deep->bindings)),
		.plan = {&profile->history, locate, deep}};
	return deep;
}

const struct deep_plan *deep_plan_create(struct pool *pool, struct profile *profile,
					 struct claims *claims)
{
	return &create(pool, profile, claims)->plan;
}

static struct error *build(struct pool *parent, struct profile *profile, struct claims *claims)
{
	SCRATCH_POOL(scratch, parent);
	struct pool *pool = pool_create(scratch);
	struct deep_index *deep = create(pool, profile, claims);
	struct collection collection;

	TRY(collect_records(scratch, profile->recording, &profile->header,
			    (struct pass_kind){.deep = &deep->plan}, &collection));
	if (collection.tally.sample_records != profile->tally.sample_records)
		return error_new(ERROR_FILE_CHANGED, "%s changed after it was loaded; ask again",
				 profile->recording->path);
	deep->index = merge_shards(pool, &collection, &profile->history);
	names_prepare(deep->index, profile_dso_count(profile));
	pool_adopt(profile->pool, pool);
	profile->deep = deep;
	return NULL;
}

struct error *deep_index_get(struct pool *scratch, struct profile *profile, struct claims *claims,
			     struct index **out)
{
	struct error *error = NULL;

	job_lock(&profile->deep_lock);

	const struct deep_index *deep = profile->deep;

	while (deep && !is_current(deep, claims))
		deep = deep->next;
	if (!deep) {
		error = build(scratch, profile, claims);
		deep = profile->deep;
	}
	guard_unlock(&profile->deep_lock);
	if (!error)
		*out = deep->index;
	return error;
}
