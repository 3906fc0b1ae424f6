#include "profile/imported.h"

#include "base/job.h"
#include "import/import.h"

static uint32_t add_dso(struct profile *profile, const struct import_binary *binary)
{
	struct dso_table *table = &profile->history.dsos;
	struct dso dso = {base_name(binary->path),
			  {.path = binary->path, .build_id = binary->build_id},
			  .in_kernel = starts_with(binary->path, "[kernel")};

	if (binary->code) {
		dso.code.kind = CODE_DESCRIBED;
		dso.code.described = binary_from_description(profile->pool, binary->code);
	} else if (binary->path[0] == '/') {
		dso.code.kind = CODE_FILE;
	}
	vec_push(table->pool, &table->list, dso);
	return (uint32_t)table->list.count - 1;
}

static void add_frames(struct profile *profile, struct pool *scratch, const struct import *import)
{
	struct index *index = profile->index;
	uint32_t *dsos = pool_ids(scratch, import->binaries.count);

	vec_each (frame, &import->frames) {
		uint32_t binary = frame->binary;

		if (binary != NO_ID && dsos[binary] == NO_ID)
			dsos[binary] = add_dso(profile, &import->binaries.items[binary]);
		vec_push(index->pool, &index->frames,
			 (struct frame){frame->address,
					binary == NO_ID ? DSO_UNKNOWN : dsos[binary], NO_ID});
	}
}

static void add_timeline(struct pool *pool, const struct import_event *event,
			 struct event_samples *samples)
{
	size_t count = event->timeline.count;

	samples->times = pool_new_array(pool, uint64_t, count);
	samples->group_ids = pool_new_array(pool, uint32_t, count);
	for (size_t half = 0; half < 2; half++)
		samples->period_halves[half] = pool_new_array(pool, uint32_t, count);
	for (size_t i = 0; i < count; i++) {
		const struct import_timed_sample *sample = &event->timeline.items[i];

		samples->times[i] = sample->time;
		samples->group_ids[i] = sample->sum;
		samples->period_halves[0][i] = (uint32_t)sample->value;
		samples->period_halves[1][i] = (uint32_t)(sample->value >> 32);
	}
}

/* An index counts the samples of a function in 32 bits. So many have no sampling error anyway. */
static bool has_too_many_samples(const struct import_event *event)
{
	uint64_t count = 0;

	vec_each (sum, &event->sums)
		count += sum->samples;
	return count > UINT32_MAX;
}

static void add_event(struct profile *profile, const struct import_event *event)
{
	struct index *index = profile->index;
	struct event_samples *samples = &index->events[profile->events.count];
	struct imported_event *traits = pool_copy(profile->pool, &event->traits, sizeof(*traits));

	traits->lacks_sample_counts |= has_too_many_samples(event);
	vec_reserve(index->pool, &samples->groups, event->sums.count);
	vec_each (sum, &event->sums) {
		struct group group = {.stack = sum->stack,
				      .leaf = index->stacks.nodes.items[sum->stack].label,
				      .task = sum->task,
				      .cpu = NO_ID,
				      .samples = traits->lacks_sample_counts ? 1 : sum->samples,
				      .period = sum->value};

		job_poll_at(samples->groups.count);
		vec_push(index->pool, &samples->groups, group);
		samples->count += group.samples;
		samples->period += group.period;
	}
	if (event->timeline.count)
		add_timeline(index->pool, event, samples);
	vec_push(profile->pool, &profile->events,
		 (struct event){.name = event->name,
				.imported = traits,
				.type = UINT32_MAX,
				.sample_type = event->timeline.count ? SAMPLE_TIME : 0});
}

struct error *imported_fill(struct profile *profile)
{
	SCRATCH_POOL(scratch, profile->pool);
	struct pool *pool = pool_create(profile->pool);
	struct index *index = pool_new(pool, struct index);
	struct import import;

	TRY(import_read(pool, scratch, profile->recording, &import));
	*index = (struct index){
		.pool = pool,
		.stacks = import.stacks,
		.events = pool_new_array(pool, struct event_samples, import.events.count)};
	profile->index = index;
	profile->imported_from = import.format;
	profile->left_out = import.left_out;
	profile->started_ns = import.started_ns;
	profile->recorded_events = (uint32_t)import.events.count;
	history_init(&profile->history, profile->pool);
	add_frames(profile, scratch, &import);
	vec_each (task, &import.tasks)
		vec_push(pool, &index->tasks,
			 (struct task){task->pid, task->tid, task->comm, task->labels});
	vec_each (event, &import.events)
		add_event(profile, event);
	index_finish(index, import.events.count, profile_dso_count(profile));
	index->first_time = import.first_time;
	index->last_time = import.last_time;
	return NULL;
}
