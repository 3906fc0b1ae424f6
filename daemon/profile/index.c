/* What an index derives from its samples, once they are all in. */
#include "profile/index.h"

#include "profile/group_tables.h"

static void list_frame(struct index *index, uint32_t id)
{
	struct frame *frame = &index->frames.items[id];
	id_vec *list = &index->dsos[frame->dso].frames;

	if (frame->rank != NO_ID)
		return;
	frame->rank = (uint32_t)list->count;
	vec_push(index->pool, list, id);
}

static bool is_flat(const struct index *index)
{
	for (size_t node = TRIE_ROOT + 1; node < index->stacks.nodes.count; node++)
		if (index->stacks.nodes.items[node].parent != TRIE_ROOT)
			return false;
	return true;
}

static void flatten(struct index *index, const struct event_samples *samples, bool has_callers,
		    struct event_samples *flat)
{
	SCRATCH_POOL(scratch, index->pool);
	struct group_tables tables = {.settings = interner_in(scratch)};

	*flat = (struct event_samples){.period = samples->period, .count = samples->count};
	if (!samples->count || !has_callers) {
		flat->groups = samples->groups;
		return;
	}
	vec_each (group, &samples->groups) {
		struct idmap *table = group_table_of(
			&tables, (struct setting){.task = group->task, .cpu = group->cpu});
		uint32_t id = idmap_get_or_put(table, group->leaf, (uint32_t)flat->groups.count);

		if (id < flat->groups.count) {
			flat->groups.items[id].samples += group->samples;
			flat->groups.items[id].period += group->period;
		} else {
			vec_push(index->pool, &flat->groups, *group);
		}
	}
	vec_trim(index->pool, &flat->groups);
}

/*
 * Warm queries walk the stacks again and again, and several times faster in this order. For a huge
 * tree, the time and the second copy that it takes would be felt by every load.
 */
static void renumber_stacks(struct index *index, size_t event_count)
{
	enum {
		MOST_NODES = 1 << 20
	};
	struct trie old = index->stacks;

	if (old.nodes.count > MOST_NODES)
		return;
	SCRATCH_POOL(scratch, index->pool);
	const uint32_t *ids = trie_renumber(&old, index->pool, scratch, &index->stacks);

	vec_release(index->pool, &old.nodes);
	for (size_t event = 0; event < event_count; event++)
		vec_each (group, &index->events[event].groups)
			group->stack = ids[group->stack];
}

static void bound_times(struct index *index, struct event_samples *samples)
{
	if (samples->count && !samples->times)
		return;
	samples->time_blocks =
		pool_new_array(index->pool, struct time_block, samples->count / TIME_BLOCK + 1);
	for (size_t first = 0; first < samples->count; first += TIME_BLOCK) {
		struct time_block block = {UINT64_MAX, 0};
		uint64_t last_time = 0;
		size_t untimed = 0;

		for (size_t i = first; i < LESSER(first + TIME_BLOCK, samples->count); i++) {
			uint64_t time = samples->times[i];
			bool is_made_up = time >= FIRST_MADE_UP_TIME;

			block.earliest = LESSER(block.earliest, time);
			block.latest = GREATER(block.latest, time);
			last_time = GREATER(last_time, is_made_up ? 0 : time);
			untimed += is_made_up;
		}
		samples->time_blocks[first / TIME_BLOCK] = block;
		samples->untimed += untimed;
		index->first_time = LESSER(index->first_time, block.earliest);
		index->last_time = GREATER(index->last_time, last_time);
	}
}

void index_finish(struct index *index, size_t event_count, size_t dso_count)
{
	bool has_callers = !is_flat(index);

	index->first_time = index->elapsed.end ? index->elapsed.start : UINT64_MAX;
	index->last_time = index->elapsed.end;
	trie_freeze(&index->stacks);
	renumber_stacks(index, event_count);
	index->flat_events = pool_new_array(index->pool, struct event_samples, event_count);
	index->dsos = pool_new_array(index->pool, struct dso_frames, dso_count);
	for (size_t event = 0; event < event_count; event++) {
		vec_trim(index->pool, &index->events[event].groups);
		vec_trim(index->pool, &index->events[event].branches);
		bound_times(index, &index->events[event]);
		flatten(index, &index->events[event], has_callers, &index->flat_events[event]);
		vec_each (group, &index->flat_events[event].groups)
			list_frame(index, group->leaf);
	}
	for (size_t dso = 0; dso < dso_count; dso++)
		index->dsos[dso].sampled = (uint32_t)index->dsos[dso].frames.count;
	for (uint32_t frame = 0; frame < index->frames.count; frame++)
		list_frame(index, frame);
	vec_trim(index->pool, &index->frames);

	index->first_time = LESSER(index->first_time, index->last_time);
}
