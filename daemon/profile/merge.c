#include "profile/merge.h"

#include "base/guard.h"
#include "base/hash.h"
#include "base/job.h"
#include "profile/group_tables.h"
#include "profile/idle.h"
#include "profile/resolve.h"

/* What a raw group became, for the samples from one order to another. A zeroed one is for none. */
struct group_answer {
	uint64_t first_order, last_order;
	uint32_t group;
	uint16_t event;
	bool known, reads_counter;
};

struct user_part {
	size_t shard;
	uint32_t stack;
};

struct merge {
	struct pool *scratch;
	const struct collection *collection;
	const struct history *history;
	struct index *index;
	struct resolver **resolvers; /* by shard */
	struct frame_finder finder;
	struct group_answer **answers;
	struct interner tasks;
	id_vec first_stack_of_task; /* how many stacks there were when it was first seen */
	id_vec group_of_stack;
	struct group_tables other_groups;
	struct task last_task; /* as history gave it: most groups have the task of the one before */
	uint32_t last_task_id;
	struct idmap counter_ids;
	VEC(uint64_t) readings;
	struct idmap user_part_ids;
	VEC(struct user_part) user_parts;
	struct phases phases;
};

static uint32_t intern_task(struct merge *merge, const struct raw_group *raw, uint32_t moment,
			    struct span *span)
{
	struct index *index = merge->index;
	struct task task = {(int32_t)raw->pid, (int32_t)raw->tid,
			    history_name(merge->history, raw->tid, moment, span), NULL};
	if (index->tasks.count && memcmp(&task, &merge->last_task, sizeof(task)) == 0)
		return merge->last_task_id;
	uint32_t id = interner_add(&merge->tasks, &task, sizeof(task));

	merge->last_task = task;
	merge->last_task_id = id;

	if (id == index->tasks.count) {
		if (!task.comm)
			task.comm = pool_printf(index->pool, ":%d", task.tid);
		vec_push(index->pool, &index->tasks, task);
		vec_push(merge->scratch, &merge->first_stack_of_task,
			 (uint32_t)index->stacks.nodes.count);
	}
	return id;
}

static uint32_t join_user_part(struct merge *merge, size_t shard, const struct raw_group *raw,
			       struct user_part part, uint32_t moment, struct span *span)
{
	const struct shard *own = merge->collection->shards[shard];
	uint32_t base =
		resolve_stack(merge->resolvers[part.shard], part.stack, raw->pid, moment, span);

	/* A sample in user code is itself the first frame of the user part. */
	if (own->addresses.items[own->stacks.nodes.items[raw->stack].label].mode == MODE_USER)
		base = merge->index->stacks.nodes.items[base].parent;
	return resolve_stack_below(merge->resolvers[shard], base, raw->stack, raw->pid, moment,
				   span);
}

static bool has_setting(const struct group *group, const struct group *other)
{
	return group->task == other->task && group->cpu == other->cpu && group->cut == other->cut;
}

/*
 * Most stacks are in one group of the first event, and a new stack's place in that array is cached.
 * The place of a stack that is older than the task is not, and is mostly another task's.
 */
static uint32_t intern_group(struct merge *merge, uint32_t event, const struct group *group)
{
	struct event_samples *samples = &merge->index->events[event];
	uint32_t fresh = (uint32_t)samples->groups.count, id = NO_ID;

	if (event == 0 && group->stack >= merge->first_stack_of_task.items[group->task]) {
		while (merge->group_of_stack.count <= group->stack)
			vec_push(merge->scratch, &merge->group_of_stack, NO_ID);

		uint32_t *first = &merge->group_of_stack.items[group->stack];

		if (*first == NO_ID)
			*first = fresh;
		if (*first == fresh || has_setting(&samples->groups.items[*first], group))
			id = *first;
	}
	if (id == NO_ID) {
		struct setting setting = {event, group->task, group->cpu, group->cut};

		id = idmap_get_or_put(group_table_of(&merge->other_groups, setting), group->stack,
				      fresh);
	}
	if (id == fresh)
		vec_push(merge->index->pool, &samples->groups, *group);
	return id;
}

/* Gives the group its task and its stack. */
static struct group place_group(struct merge *merge, size_t shard, const struct raw_group *raw,
				uint32_t moment, struct span *span)
{
	struct group group = {
		.task = intern_task(merge, raw, moment, span), .cpu = raw->cpu, .cut = raw->cut};
	uint32_t part =
		raw->deferred ? idmap_get(&merge->user_part_ids, hash_words(raw->cookie, raw->tid))
			      : NO_ID;

	if (raw->deferred && part == NO_ID)
		group.cut = STACK_USER_PART_MISSING;
	if (part == NO_ID)
		group.stack =
			resolve_stack(merge->resolvers[shard], raw->stack, raw->pid, moment, span);
	else
		group.stack = join_user_part(merge, shard, raw, merge->user_parts.items[part],
					     moment, span);
	return group;
}

static struct group_answer resolve_group(struct merge *merge, size_t shard,
					 const struct raw_group *raw, struct instant when)
{
	struct span span = SPAN_ALWAYS;
	struct group group =
		place_group(merge, shard, raw, history_moment(merge->history, when), &span);
	struct group_answer answer = {
		.group = intern_group(merge, raw->event, &group),
		.event = (uint16_t)raw->event,
		.known = true,
		.reads_counter = raw->reads_counter,
	};

	history_orders(merge->history, span, &answer.first_order, &answer.last_order);
	return answer;
}

/* An inherited counter counts for each thread apart. */
static uint64_t rise_of_counter(struct merge *merge, const struct raw_group *raw, uint64_t reading)
{
	bool inherited = merge->collection->header->events.items[raw->event].inherit;
	uint32_t id = idmap_get_or_put(&merge->counter_ids,
				       hash_words(raw->counter, inherited ? raw->tid : 0),
				       (uint32_t)merge->readings.count);

	if (id == merge->readings.count)
		vec_push(merge->scratch, &merge->readings, 0);

	uint64_t before = merge->readings.items[id];

	merge->readings.items[id] = reading;
	return reading >= before ? reading - before : reading;
}

/* The part of a phase that is a sample of this kind of event. */
static uint64_t wait_in_phase(const struct phase *phase, enum wait_kind kind)
{
	if (phase->state != (kind == WAIT_PREEMPTED ? THREAD_PREEMPTED : THREAD_BLOCKED))
		return 0;
	return kind == WAIT_IDLE ? phase->idle_time : phase_length(phase) - phase->idle_time;
}

static size_t most_samples(const struct merge *merge, size_t event)
{
	const struct collection *collection = merge->collection;
	size_t count = 0;

	if (event >= collection->header->recorded_events)
		vec_each (phase, &merge->phases.list)
			count += wait_in_phase(phase,
					       collection->header->events.items[event].wait) > 0;
	for (size_t shard = 0; shard < collection->shard_count; shard++)
		count += collection->shards[shard]->samples_of_event[event];
	return count;
}

static uint32_t *start_period_column(struct merge *merge, const struct event_samples *samples,
				     uint32_t so_far)
{
	size_t event = (size_t)(samples - merge->index->events);
	uint32_t *column = pool_new_array(merge->index->pool, uint32_t, most_samples(merge, event));

	for (size_t i = 0; i < samples->count; i++)
		column[i] = so_far;
	return column;
}

static inline void append_period(struct merge *merge, struct event_samples *samples,
				 uint64_t period)
{
	if (samples->count == 0)
		samples->first_period = period;
	if (period == samples->first_period && !samples->period_halves[0] &&
	    !samples->period_halves[1])
		return;
	for (unsigned half = 0; half < 2; half++) {
		uint32_t value = (uint32_t)(period >> 32 * half),
			 first = (uint32_t)(samples->first_period >> 32 * half);
		uint32_t **column = &samples->period_halves[half];

		if (!*column && value != first)
			*column = start_period_column(merge, samples, first);
		if (*column)
			(*column)[samples->count] = value;
	}
}

static inline void append_sample(struct merge *merge, const struct group_answer *answer,
				 uint64_t time, uint64_t period)
{
	struct event_samples *samples = &merge->index->events[answer->event];

	append_period(merge, samples, period);
	samples->times[samples->count] = time;
	samples->group_ids[samples->count++] = answer->group;
}

static void append_branches(struct merge *merge, size_t shard, size_t sample, size_t first,
			    struct instant when)
{
	const struct shard *own = merge->collection->shards[shard];
	const struct raw_group *raw = &own->groups.items[own->samples.items[sample].group];
	struct event_samples *samples = &merge->index->events[raw->event];
	uint32_t moment = history_moment(merge->history, when);
	struct span span = SPAN_ALWAYS;

	for (size_t i = first; i < first + own->branch_counts.items[sample]; i++) {
		struct branch branch = own->branches.items[i];

		branch.from = resolve_address(merge->resolvers[shard], branch.from, raw->pid,
					      moment, &span);
		branch.to = resolve_address(merge->resolvers[shard], branch.to, raw->pid, moment,
					    &span);
		vec_push(merge->index->pool, &samples->branches, branch);
	}
	samples->branch_starts[samples->count] = samples->branches.count;
}

/* A sample leads to its group's answer, and that to its stack: both are fetched ahead of time. */
PREFETCHES static inline void look_ahead(const struct merge *merge,
					 const struct collected_batch *batch, size_t sample)
{
	enum {
		NEAREST = 4,
		NEAR = 12,
		FAR = 48
	};
	const struct raw_sample *samples = merge->collection->shards[batch->shard]->samples.items;
	const struct raw_group *raws = merge->collection->shards[batch->shard]->groups.items;
	const struct resolver *resolver = merge->resolvers[batch->shard];
	const struct group_answer *answers = merge->answers[batch->shard];

	if (sample + FAR >= batch->mark[1].samples)
		return;
	const struct group_answer *near = &answers[samples[sample + NEAR].group];

	__builtin_prefetch(&answers[samples[sample + FAR].group]);
	if (!near->known)
		resolve_prefetch_address(resolver, raws[samples[sample + NEAR].group].stack);
	if (!answers[samples[sample + NEAREST].group].known)
		resolve_prefetch_stack(resolver, raws[samples[sample + NEAREST].group].stack);
}

static void merge_batch(struct merge *merge, const struct collected_batch *batch)
{
	const struct shard *shard = merge->collection->shards[batch->shard];
	struct group_answer *answers = merge->answers[batch->shard];
	struct batch_mark next = *batch->mark;

	for (size_t i = next.samples; i < batch->mark[1].samples; i++) {
		const struct raw_sample *sample = &shard->samples.items[i];
		const struct raw_group *raw = &shard->groups.items[sample->group];
		struct group_answer *answer = &answers[sample->group];
		struct instant when =
			shard_instant(shard->header, sample->time, next.number, i - next.samples);
		uint64_t period = sample->period == WIDE_PERIOD
					  ? shard->wide_periods.items[next.wide_periods++]
					  : sample->period;
		size_t first_branch = next.branches;

		look_ahead(merge, batch, i);
		next.branches += shard->pass.deep ? shard->branch_counts.items[i] : 0;
		if (answer->known ? answer->reads_counter : raw->reads_counter) {
			period = rise_of_counter(merge, raw, period);
			if (!period)
				continue;
		}
		if (!answer->known || when.order < answer->first_order ||
		    when.order > answer->last_order)
			*answer = resolve_group(merge, batch->shard, raw, when);
		append_sample(merge, answer, sample->time, period);
		if (merge->index->events[answer->event].branch_starts)
			append_branches(merge, batch->shard, i, first_branch, when);
	}
}

/* Every switch-out ends in the scheduler, so a wait is charged to the code that entered the kernel.
 */
static uint32_t without_kernel_frames(const struct merge *merge, uint32_t stack)
{
	const struct trie_node *nodes = merge->index->stacks.nodes.items;

	for (uint32_t node = stack; node != TRIE_ROOT; node = nodes[node].parent) {
		uint32_t dso = merge->index->frames.items[nodes[node].label].dso;

		if (!merge->history->dsos.list.items[dso].in_kernel)
			return node;
	}
	return stack;
}

static struct group place_wait(struct merge *merge, const struct phase *phase)
{
	const struct thread *thread = &merge->phases.threads.items[phase->thread];
	uint32_t moment =
		history_moment(merge->history, (struct instant){phase->start, UINT64_MAX});
	struct span span = SPAN_ALWAYS;
	struct group group = {0};

	if (phase->group == NO_ID) {
		struct raw_group task = {.pid = thread->pid, .tid = thread->tid};

		group.task = intern_task(merge, &task, moment, &span);
		group.stack = resolve_unknown_stack(merge->resolvers[0]);
	} else {
		group = place_group(
			merge, phase->shard,
			&merge->collection->shards[phase->shard]->groups.items[phase->group],
			moment, &span);
		group.stack = without_kernel_frames(merge, group.stack);
	}
	group.cpu = phase->cpu;
	return group;
}

static void merge_waits(struct merge *merge)
{
	vec_each (phase, &merge->phases.list) {
		job_poll_at((size_t)(phase - merge->phases.list.items));
		for (enum wait_kind kind = WAIT_BLOCKED; kind <= WAIT_IDLE; kind++) {
			uint64_t length = wait_in_phase(phase, kind);

			if (!length)
				continue;
			uint32_t event = header_wait_event(merge->collection->header, kind);
			struct group group = place_wait(merge, phase);
			struct group_answer answer = {.group = intern_group(merge, event, &group),
						      .event = (uint16_t)event};

			append_sample(merge, &answer, phase->start, length);
		}
	}
}

static void prepare_columns(struct merge *merge)
{
	const struct collection *collection = merge->collection;
	struct index *index = merge->index;
	const struct header *header = collection->header;
	bool deep = collection->shard_count && collection->shards[0]->pass.deep;

	index->events = pool_new_array(index->pool, struct event_samples, header->events.count);
	for (size_t event = 0; event < header->events.count; event++) {
		struct event_samples *samples = &index->events[event];
		size_t count = most_samples(merge, event);

		if (count >= UINT32_MAX)
			guard_raise(error_new(ERROR_LIMIT, "an event has more than 2^32 samples"));
		samples->times = pool_new_array(index->pool, uint64_t, count);
		samples->group_ids = pool_new_array(index->pool, uint32_t, count);
		if (deep && event_has_branch_history(&header->events.items[event]))
			samples->branch_starts = pool_new_array(index->pool, size_t, count + 1);
	}
}

static void prepare_shards(struct merge *merge)
{
	const struct collection *collection = merge->collection;
	struct pool *scratch = merge->scratch;
	size_t dso_count = merge->history->dsos.list.count;
	merge->finder.by_dso = pool_new_array(scratch, struct idmap, dso_count);
	for (size_t dso = 0; dso < dso_count; dso++)
		merge->finder.by_dso[dso].pool = scratch;
	merge->resolvers = pool_new_array(scratch, struct resolver *, collection->shard_count);
	merge->answers = pool_new_array(scratch, struct group_answer *, collection->shard_count);
	for (size_t i = 0; i < collection->shard_count; i++) {
		const struct shard *shard = collection->shards[i];

		merge->resolvers[i] = resolver_create(scratch, shard, merge->history, merge->index,
						      &merge->finder);
		merge->answers[i] =
			pool_new_array(scratch, struct group_answer, shard->groups.count);
		vec_each (deferred, &shard->deferred) {
			idmap_put(&merge->user_part_ids,
				  hash_words(deferred->cookie, deferred->tid),
				  (uint32_t)merge->user_parts.count);
			vec_push(scratch, &merge->user_parts,
				 (struct user_part){i, deferred->stack});
		}
	}
}

/* In loops of their own, these accesses do not wait for one another. */
static void finish_groups(const struct index *index, struct event_samples *samples)
{
	struct group *groups = samples->groups.items;
	uint64_t sum = 0;

	for (size_t i = 0; groups && i < samples->count; i++) {
		uint64_t period = event_samples_period(samples, i);

		groups[samples->group_ids[i]].samples++;
		groups[samples->group_ids[i]].period += period;
		sum += period;
	}
	samples->period = sum;
	vec_each (group, &samples->groups)
		group->leaf = index->stacks.nodes.items[group->stack].label;
}

struct index *merge_shards(struct pool *parent, const struct collection *collection,
			   const struct history *history)
{
	SCRATCH_POOL(scratch, parent);
	struct pool *pool = pool_create(parent);
	struct index *index = pool_new(pool, struct index);
	struct merge merge = {
		scratch,
		collection,
		history,
		index,
		.tasks = interner_in(scratch),
		.other_groups.settings = interner_in(scratch),
		.counter_ids.pool = scratch,
		.user_part_ids.pool = scratch,
	};

	*index = (struct index){.pool = pool};
	trie_init(&index->stacks, pool);
	merge.phases = phases_collect(scratch, collection);
	index->elapsed = idle_separate(pool, scratch, &merge.phases);
	prepare_columns(&merge);
	prepare_shards(&merge);
	vec_each (batch, &collection->batches) {
		job_poll();
		merge_batch(&merge, batch);
	}
	merge_waits(&merge);
	for (size_t event = 0; event < collection->header->events.count; event++)
		finish_groups(index, &index->events[event]);
	index_finish(index, collection->header->events.count, history->dsos.list.count);
	return index;
}
