/* Finds the binaries of a query, and has their frames named in no more detail than it needs. */
#include "base/hash.h"
#include "base/parallel.h"
#include "base/path.h"
#include "query/match/match.h"
#include "query/stages.h"
#include "symbols/described.h"
#include "symbols/dwarf/unplaced.h"
#include "symbols/jit/jit_sources.h"

static bool is_own_file(const struct dso *dso)
{
	return dso->code.kind == CODE_FILE && !path_is_of_system(dso->code.path);
}

/*
 * A library can be too quick to be sampled until an edit slows it. Its edits are found only if both
 * builds are known, so the first side and the later ones each get those that the other has bound.
 */
static void bind_unsampled_builds(struct query *query, bool of_first_side)
{
	SCRATCH_POOL(scratch, query->pool);
	struct interner names = interner_in(scratch);
	VEC(const struct binary *) builds = {0}; /* by name */

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		for (uint32_t id = 0; id < profile_dso_count(run->profile); id++) {
			const struct dso *dso = profile_dso(run->profile, id);
			const struct binding *binding = run->dsos[id].binding;

			if ((run->side == 0) != of_first_side && binding && binding->binary &&
			    is_own_file(dso) &&
			    interner_add_text(&names, dso->name) == builds.count)
				vec_push(scratch, &builds, binding->binary);
		}
	for (struct run *run = query->runs; run < query->runs + query->run_count; run++)
		for (uint32_t id = 0; id < profile_dso_count(run->profile); id++) {
			const struct dso *dso = profile_dso(run->profile, id);

			if ((run->side == 0) != of_first_side || run->dsos[id].binding ||
			    !is_own_file(dso))
				continue;
			uint32_t name = interner_add_text(&names, dso->name);
			const struct binding *binding =
				name < builds.count ? claims_resolve(run->claims, id) : NULL;

			if (binding && binding->binary &&
			    !match_is_one_build(binding->binary, builds.items[name]))
				run->dsos[id].binding = binding;
		}
}

void stage_bind(struct query *query)
{
	for (struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		run->dsos = pool_new_array(query->pool, struct run_dso,
					   profile_dso_count(run->profile));
		for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++) {
			const struct dso_frames *frames = &run->index->dsos[dso];

			if (query->names_all_frames ? frames->frames.count : frames->sampled)
				run->dsos[dso].binding = claims_resolve(run->claims, dso);
		}
	}
	if (query->side_count > 1 && !query->request->by_name) {
		bind_unsampled_builds(query, true);
		bind_unsampled_builds(query, false);
	}
}

struct error *query_check_binaries(const struct query *query)
{
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++)
			if (run->dsos[dso].binding)
				TRY(binding_check(run->dsos[dso].binding));
	return NULL;
}

static unsigned detail_for(const struct query *query, const struct run_dso *dso)
{
	const struct query_request *request = query->request;
	unsigned detail = query->names_all_frames ? NAMES_OF_CALLERS : 0;

	if (!request->by_name)
		detail |= NAMES_BY_FUNCTION;
	if (request->needs & NEED_LINES || request->unfold_inlining || request->own_code ||
	    (!request->by_name &&
	     (jit_names_inlined_functions(dso->binding->binary) ||
	      query->pairs.binaries.items[dso->binary].rebuilt || query->seeks_inlined_functions)))
		detail |= NAMES_WITH_INLINING;
	return detail;
}

static const struct names *names_of(struct pool *pool, const struct run *run, uint32_t dso,
				    unsigned detail)
{
	const struct binding *binding = run->dsos[dso].binding;
	const struct names *names = names_find(run->index, dso, binding, detail);

	return names ? names
		     : names_get(pool, run->index, dso, profile_dso(run->profile, dso), binding,
				 detail);
}

/* The sampled functions of one binary pair, as its symbols give them. */
struct symbol_census {
	struct binary *binary;
	bool needs_debug_info;
	struct idmap ids; /* by name */
	VEC(const struct function *) functions;
};

static void count_function(struct symbol_census *census, const struct function *function)
{
	uint32_t id = idmap_get_or_put(&census->ids, hash_text(function->name, 0),
				       (uint32_t)census->functions.count);

	if (id == census->functions.count)
		vec_push(census->ids.pool, &census->functions, function);

	const struct function *namesake = census->functions.items[id];

	census->needs_debug_info |=
		unplaced_may_be_misnamed(function) ||
		(namesake != function && !unplaced_are_overloads(namesake, function));
}

/*
 * Large debug information takes longer to read than all else. For each binary pair, this says
 * whether it can stay unread: no place is asked for, all runs have one build, and its symbols leave
 * no doubt about which of the sampled ones are one function.
 */
static const struct symbol_census *take_censuses(struct pool *pool, const struct query *query)
{
	const struct query_request *request = query->request;
	struct symbol_census *censuses =
		pool_new_array(pool, struct symbol_census, query->pairs.binaries.count);

	if (!request->omits_places || request->by_name || request->pairs.count)
		return censuses;
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		for (uint32_t id = 0; id < profile_dso_count(run->profile); id++) {
			const struct run_dso *dso = &run->dsos[id];

			if (!dso->binding || !run->index->dsos[id].sampled)
				continue;
			struct symbol_census *census = &censuses[dso->binary];
			struct binary *binary = dso->binding->binary;

			census->needs_debug_info |= !binary || binary_is_jit(binary) ||
						    !functions_have_lines(binary) ||
						    binary_description(binary) ||
						    (census->binary && census->binary != binary) ||
						    detail_for(query, dso) & NAMES_WITH_INLINING;
			census->binary = binary;
			census->ids.pool = pool;
			if (census->needs_debug_info)
				continue;
			const struct names *names =
				names_of(pool, run, id, NAMES_BY_FUNCTION | NAMES_UNPLACED);

			vec_each (entry, &names->entries)
				if (entry->function)
					count_function(census, entry->function);
		}
	}
	return censuses;
}

struct unnamed {
	struct run *run;
	uint32_t dso;
	unsigned detail;
	bool is_repeat; /* an earlier one has the same binary */
};

struct naming {
	const struct query *query;
	VEC(struct unnamed) work;
};

static void name_one(void *context, size_t i)
{
	const struct naming *naming = context;
	struct unnamed work = naming->work.items[i];

	work.run->dsos[work.dso].names =
		names_of(naming->query->pool, work.run, work.dso, work.detail);
}

static size_t frame_count(const struct unnamed *work)
{
	return work->run->index->dsos[work->dso].frames.count;
}

static bool is_of_kernel(const struct unnamed *work)
{
	return profile_dso(work->run->profile, work->dso)->in_kernel;
}

/*
 * A repeat would only wait while another thread reads its binary, so repeats come last. The
 * kernel's list of symbols is slow to read, however few frames it has.
 */
static int slowest_first(const void *left, const void *right)
{
	const struct unnamed *a = left, *b = right;

	if (a->is_repeat != b->is_repeat)
		return COMPARE(a->is_repeat, b->is_repeat);
	if (is_of_kernel(a) != is_of_kernel(b))
		return COMPARE(is_of_kernel(b), is_of_kernel(a));
	return COMPARE(frame_count(b), frame_count(a));
}

void stage_name(struct query *query)
{
	SCRATCH_POOL(scratch, query->pool);
	const struct symbol_census *censuses = take_censuses(scratch, query);
	struct naming naming = {.query = query};
	struct idmap binaries = {.pool = query->pool};

	for (struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		for (uint32_t id = 0; id < profile_dso_count(run->profile); id++) {
			struct run_dso *dso = &run->dsos[id];

			if (!dso->binding)
				continue;
			const struct symbol_census *census = &censuses[dso->binary];
			unsigned detail = detail_for(query, dso);

			if (census->binary && !census->needs_debug_info)
				detail |= NAMES_UNPLACED;
			dso->names = names_find(run->index, id, dso->binding, detail);
			if (dso->names)
				continue;
			uint32_t place = (uint32_t)naming.work.count;
			uint32_t first =
				idmap_get_or_put(&binaries, (uintptr_t)dso->binding->binary, place);

			vec_push(query->pool, &naming.work,
				 (struct unnamed){run, id, detail, first != place});
		}
	}
	vec_sort(&naming.work, slowest_first);
	parallel_each(naming.work.count, name_one, &naming);
}
