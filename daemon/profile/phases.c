#include "profile/phases.h"

#include "base/job.h"

/* A thread wakes the one that joins it shortly before the kernel records its exit. */
#define EXIT_DELAY_NS UINT64_C(1000000)
#define EXIT_DELAY_PART_OF_WAIT 10

/* A switch record, or a sample that says something about its thread. */
struct thread_news {
	struct task_switch what;
	size_t position; /* in the file, which decides between equal times */
	uint32_t shard, group;
};

struct replay {
	struct pool *pool, *scratch;
	const struct collection *collection;
	struct phases phases;
	VEC(struct thread_news) news;
	struct idmap thread_of_tid;
};

static void add_news(struct replay *replay, struct task_switch what, uint32_t shard, uint32_t group)
{
	/* Thread 0 is the idle loop of a CPU, and a task that has exited has no number. */
	if (what.tid == 0 || what.tid == NO_ID || what.time == 0 || what.time >= FIRST_MADE_UP_TIME)
		return;
	vec_push(replay->scratch, &replay->news,
		 (struct thread_news){what, replay->news.count, shard, group});
}

/* The earliest sample of each group shows a thread that has run since before its first switch. */
static void gather_samples(struct replay *replay, uint32_t id)
{
	const struct shard *shard = replay->collection->shards[id];
	uint64_t *earliest = pool_new_array(replay->scratch, uint64_t, shard->groups.count);

	vec_each (sample, &shard->samples) {
		const struct raw_group *group = &shard->groups.items[sample->group];
		const struct event *event = &shard->header->events.items[group->event];

		job_poll_at((size_t)(sample - shard->samples.items));
		if (event_is_wait(event) || sample->time >= FIRST_MADE_UP_TIME)
			continue;
		replay->phases.end = GREATER(replay->phases.end, sample->time);
		if (!earliest[sample->group] || sample->time < earliest[sample->group])
			earliest[sample->group] = sample->time;
		if (group->event == shard->header->switch_stack_event)
			add_news(replay,
				 (struct task_switch){sample->time, group->pid, group->tid,
						      .kind = SWITCH_SEEN_RUNNING},
				 id, sample->group);
	}
	for (size_t i = 0; i < shard->groups.count; i++)
		add_news(replay,
			 (struct task_switch){earliest[i], shard->groups.items[i].pid,
					      shard->groups.items[i].tid,
					      .kind = SWITCH_SEEN_RUNNING},
			 NO_ID, NO_ID);
}

static int compare_news(const void *left, const void *right)
{
	const struct thread_news *a = left, *b = right;

	return a->what.time != b->what.time ? COMPARE(a->what.time, b->what.time)
					    : COMPARE(a->position, b->position);
}

static void gather(struct replay *replay)
{
	const struct collection *collection = replay->collection;

	for (uint32_t shard = 0; shard < collection->shard_count; shard++)
		gather_samples(replay, shard);
	vec_each (batch, &collection->batches) {
		job_poll();
		for (size_t i = batch->mark->switches; i < batch->mark[1].switches; i++)
			add_news(replay, collection->shards[batch->shard]->switches.items[i], NO_ID,
				 NO_ID);
	}
	vec_sort(&replay->news, compare_news);
}

static uint32_t add_thread(struct replay *replay, const struct task_switch *what, uint32_t parent)
{
	uint32_t id = (uint32_t)replay->phases.threads.count;

	vec_push(replay->pool, &replay->phases.threads,
		 (struct thread){0, what->pid, what->tid, parent, NO_ID, NO_ID, NO_ID, NO_ID});
	idmap_put(&replay->thread_of_tid, what->tid, id);
	return id;
}

static void end_phase(struct phases *phases, struct thread *thread, uint64_t time)
{
	if (thread->phase == NO_ID)
		return;
	struct phase *phase = &phases->list.items[thread->phase];

	phase->end = time;
	if (phase->state == THREAD_RUNNING)
		thread->cpu_time += phase_length(phase);
}

static void begin_phase(struct replay *replay, uint32_t id, const struct task_switch *what,
			enum thread_state state)
{
	struct phases *phases = &replay->phases;
	struct thread *thread = &phases->threads.items[id];

	/* Only a switch-in ends a wait. If that record was lost, the length is unknown. */
	if (state != THREAD_RUNNING && thread->phase != NO_ID)
		phases->list.items[thread->phase].state = THREAD_RUNNING;
	end_phase(phases, thread, what->time);
	vec_push(replay->pool, &phases->list,
		 (struct phase){.start = what->time,
				.cpu_time_before = thread->cpu_time,
				.thread = id,
				.previous = thread->phase,
				.cpu = what->cpu,
				.shard = thread->next_shard,
				.group = thread->next_group,
				.state = state});
	thread->phase = (uint32_t)phases->list.count - 1;
	thread->next_shard = thread->next_group = NO_ID;
	if (state == THREAD_RUNNING && vec_last(&phases->list)->previous != NO_ID &&
	    phases->list.items[vec_last(&phases->list)->previous].state == THREAD_BLOCKED)
		thread->blocked_phase = vec_last(&phases->list)->previous;
}

static void tell_parent_of_exit(struct phases *phases, const struct thread *parent, uint64_t time)
{
	if (parent->phase != NO_ID)
		phases->list.items[parent->phase].awaits_child = true;
	if (parent->blocked_phase == NO_ID)
		return;
	struct phase *wait = &phases->list.items[parent->blocked_phase];

	if (time - wait->end < GREATER(EXIT_DELAY_NS, phase_length(wait) / EXIT_DELAY_PART_OF_WAIT))
		wait->awaits_child = true;
}

static void take_news(struct replay *replay, const struct thread_news *news)
{
	static const enum thread_state states[] = {[SWITCH_IN] = THREAD_RUNNING,
						   [SWITCH_SEEN_RUNNING] = THREAD_RUNNING,
						   [SWITCH_PREEMPTED] = THREAD_PREEMPTED,
						   [SWITCH_BLOCKED] = THREAD_BLOCKED,
						   [SWITCH_EXIT] = THREAD_GONE};
	const struct task_switch *what = &news->what;
	struct phases *phases = &replay->phases;
	uint32_t id = idmap_get(&replay->thread_of_tid, what->tid);

	if (what->kind == SWITCH_FORK) {
		add_thread(replay, what, idmap_get(&replay->thread_of_tid, what->parent_tid));
		return;
	}
	if (id == NO_ID)
		id = add_thread(replay, what, NO_ID);
	struct thread *thread = &phases->threads.items[id];
	bool has_begun = thread->phase != NO_ID;

	if (has_begun && phases->list.items[thread->phase].state == THREAD_GONE)
		return;
	if (what->kind != SWITCH_SEEN_RUNNING || !has_begun)
		begin_phase(replay, id, what, states[what->kind]);
	if (news->group != NO_ID) {
		thread->next_shard = news->shard;
		thread->next_group = news->group;
	}
	if (what->kind == SWITCH_EXIT && thread->parent != NO_ID)
		tell_parent_of_exit(phases, &phases->threads.items[thread->parent], what->time);
}

struct phases phases_collect(struct pool *pool, const struct collection *collection)
{
	SCRATCH_POOL(scratch, pool);
	struct replay replay = {pool, scratch, collection, .thread_of_tid.pool = scratch};

	if (!header_has_switches(collection->header))
		return replay.phases;
	gather(&replay);
	vec_each (news, &replay.news) {
		job_poll_at(news->position);
		take_news(&replay, news);
		replay.phases.end = GREATER(replay.phases.end, news->what.time);
	}
	vec_each (thread, &replay.phases.threads)
		end_phase(&replay.phases, thread, replay.phases.end);
	return replay.phases;
}
