/*
 * Takes the frames of an interpreter or a virtual machine out of the stacks that have functions of
 * Python, JavaScript or Java, with those of the system's libraries and the kernel. Their time then
 * counts for the function that they worked for.
 */
#include "base/job.h"
#include "base/path.h"
#include "perfdata/notes.h"
#include "query/stages.h"
#include "symbols/jit/jit_sources.h"

enum frame_role {
	FRAME_OF_RUNTIME,
	FRAME_OF_NATIVE_CODE, /* of the user's own, such as an extension module */
	FRAME_OF_SCRIPT,
};

/* Without this, a table of Python has none of its functions, since they are only ever callers. */
static bool names_python(const struct run *run)
{
	for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++) {
		struct binary *binary = profile_dso(run->profile, dso)->code.kind == CODE_JIT
						? claims_resolve(run->claims, dso)->binary
						: NULL;

		if (binary && jit_is_of_python(binary))
			return true;
	}
	return false;
}

bool query_may_hide_runtimes(const struct query *query)
{
	if (query->request->by_name || query->request->runtime_frames || query->uses_branches ||
	    !query_has_stacks(query))
		return false;
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		if (header_find_note(&run->profile->header, NOTE_RUNTIME_FILES) ||
		    names_python(run))
			return true;
	return false;
}

/* Whoever compares two builds of a runtime is after its own functions. */
static bool compares_runtimes(const struct query *query)
{
	vec_each (pair, &query->pairs.binaries)
		for (uint32_t side = 0; pair->rebuilt && side < query->side_count; side++)
			if (pair->sides[side].name && dso_name_is_runtime(pair->sides[side].name))
				return true;
	return false;
}

static const uint8_t *find_roles(struct pool *pool, const struct run *run)
{
	uint8_t *roles = pool_new_array(pool, uint8_t, run->index->frames.count);

	for (uint32_t id = 0; id < profile_dso_count(run->profile); id++) {
		const struct dso *dso = profile_dso(run->profile, id);
		bool is_native = dso->code.kind == CODE_FILE && !dso_name_is_runtime(dso->name) &&
				 !path_is_of_system(dso->code.path);

		job_poll();
		vec_each (frame, &run->index->dsos[id].frames) {
			struct code_point point = run_code_point(run, *frame);

			if (is_native)
				roles[*frame] = FRAME_OF_NATIVE_CODE;
			else if (binary_is_jit(point.binary) &&
				 jit_definition_of(point.binary, point.symbol).name)
				roles[*frame] = FRAME_OF_SCRIPT;
		}
	}
	return roles;
}

/* What a node becomes, in the stacks that have a function of a script and in the others. */
struct node_fate {
	uint32_t without_runtime, whole;
	bool has_script;
};

/* Whole stacks are added on demand, since most of them are not needed. */
static uint32_t add_whole(struct trie *shown, const struct trie *recorded, struct node_fate *fates,
			  uint32_t node, id_vec *path, struct pool *scratch)
{
	for (; node != TRIE_ROOT && !fates[node].whole; node = recorded->nodes.items[node].parent)
		vec_push(scratch, path, node);
	uint32_t added = fates[node].whole;

	while (path->count) {
		node = path->items[--path->count];
		added = fates[node].whole =
			trie_child(shown, added, recorded->nodes.items[node].label);
	}
	return added;
}

static void hide_in_run(struct pool *pool, struct run *run)
{
	SCRATCH_POOL(scratch, pool);
	const struct trie *recorded = run->stacks;
	const uint8_t *roles = find_roles(scratch, run);
	struct node_fate *fates = pool_new_array(scratch, struct node_fate, recorded->nodes.count);
	struct trie *shown = pool_new(pool, struct trie);
	struct event_samples *samples = pool_copy(pool, run->samples, sizeof(*samples));
	id_vec path = {0};

	trie_init(shown, pool);
	for (uint32_t node = TRIE_ROOT + 1; node < recorded->nodes.count; node++) {
		struct trie_node link = recorded->nodes.items[node];

		job_poll_at(node);
		fates[node] = fates[link.parent];
		fates[node].has_script |= roles[link.label] == FRAME_OF_SCRIPT;
		if (roles[link.label] != FRAME_OF_RUNTIME)
			fates[node].without_runtime =
				trie_child(shown, fates[node].without_runtime, link.label);
	}
	samples->groups.items = pool_copy(pool, samples->groups.items,
					  samples->groups.count * sizeof(struct group));
	vec_each (group, &samples->groups) {
		job_poll_at((size_t)(group - samples->groups.items));
		group->stack =
			fates[group->stack].has_script
				? fates[group->stack].without_runtime
				: add_whole(shown, recorded, fates, group->stack, &path, scratch);
		group->leaf = shown->nodes.items[group->stack].label;
	}
	trie_freeze(shown);
	run->samples = samples;
	run->stacks = shown;
}

void stage_hide_runtimes(struct query *query)
{
	query->hides_runtimes &= !compares_runtimes(query);
	for (uint32_t i = 0; query->hides_runtimes && i < query->run_count; i++)
		if (query->runs[i].samples->groups.count)
			hide_in_run(query->pool, &query->runs[i]);
}
