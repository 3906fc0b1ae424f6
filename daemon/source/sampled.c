#include "source/sampled.h"

#include "base/budget.h"
#include "base/job.h"
#include "base/path.h"
#include "profile/contents.h"
#include "source/census.h"
#include "source/kept.h"

/* Files without samples are kept only within these limits for each binary. */
enum {
	MAX_KEPT_FILES = 20000,
	MAX_KEPT_BYTES = 64 << 20,
	PART_OF_BUDGET = 16
};

bool sampled_sources_may_change(const struct dso *dso, const struct binding *binding)
{
	return (dso->code.kind == CODE_FILE || dso->code.kind == CODE_JIT) && binding->binary &&
	       !path_is_of_system(dso->code.path);
}

struct keeping {
	struct source_origin *origin;
	struct binary *binary;
	struct idmap seen;
};

static void keep(struct keeping *keeping, const struct source_file *file)
{
	uint32_t fresh = (uint32_t)keeping->seen.count;

	if (!file || idmap_get_or_put(&keeping->seen, (uintptr_t)file, fresh) != fresh ||
	    path_is_of_system(file->path))
		return;
	job_poll();
	source_keep(keeping->seen.pool, keeping->origin, keeping->binary, file);
}

struct unsampled_keeping {
	struct pool *pool;
	struct source_origin *origin;
	size_t files;
};

static const struct source_text *keep_if_room(void *context, struct binary_file use)
{
	struct unsampled_keeping *keeping = context;

	if (keeping->files >= MAX_KEPT_FILES ||
	    kept_bytes(use.binary) >= LESSER(MAX_KEPT_BYTES, budget_limit() / PART_OF_BUDGET))
		return NULL;
	const struct source_text *text =
		source_keep(keeping->pool, keeping->origin, use.binary, use.file);

	keeping->files += text != NULL;
	return text;
}

void unsampled_sources_keep(struct pool *pool, struct binary *binary, struct source_origin *origin)
{
	SCRATCH_POOL(scratch, pool);
	struct unsampled_keeping keeping = {scratch, origin, 0};
	struct file_census census = census_start(scratch, keep_if_room, &keeping);

	census_add_binary(&census, binary);
	census_add_included(&census);
}

void sampled_sources_keep(struct pool *pool, const struct profile *profile, uint32_t dso,
			  const struct binding *binding, struct source_origin *origin)
{
	SCRATCH_POOL(scratch, pool);
	const struct index *index = profile->index;
	struct keeping keeping = {origin, binding->binary, {.pool = scratch}};
	VEC(uint64_t) addresses = {0};
	uint64_t address;

	vec_each (frame, &index->dsos[dso].frames)
		if (binding_address(binding, index->frames.items[*frame].offset, &address))
			vec_push(scratch, &addresses, address);

	struct inline_chain *chains = pool_new_array(scratch, struct inline_chain, addresses.count);

	functions_locate(binding->binary, addresses.items, addresses.count, chains);
	for (size_t i = 0; i < addresses.count; i++) {
		for (const struct location *level = chains[i].levels;
		     level && level < chains[i].levels + chains[i].depth; level++) {
			keep(&keeping, level->file);
			keep(&keeping, level->function ? level->function->file : NULL);
		}
	}
}
