#include "query/twin_events.h"

#include "base/hash.h"
#include "base/job.h"

/* The length of `cpu_core/` in `cpu_core/cycles/u`; 0 if the name begins with no PMU. */
static size_t prefix_length(const char *name)
{
	const char *slash = strchr(name, '/');

	return slash && strchr(slash + 1, '/') ? (size_t)(slash + 1 - name) : 0;
}

static bool are_twins(const struct event *a, const struct event *b)
{
	size_t of_a = prefix_length(a->name), of_b = prefix_length(b->name);

	if (a->exclude_user != b->exclude_user || a->exclude_kernel != b->exclude_kernel ||
	    a->sample_type != b->sample_type)
		return false;
	if (event_pmu(a) && event_pmu(b))
		return event_pmu(a) != event_pmu(b) && a->type == b->type &&
		       (uint32_t)a->config == (uint32_t)b->config;
	/* Other events have a number of their own on each kind of core, and share only the name. */
	return of_a && of_b && starts_with(a->name, "cpu_") && starts_with(b->name, "cpu_") &&
	       !same_text(a->name, b->name) && same_text(a->name + of_a, b->name + of_b);
}

id_vec twins_of(struct pool *pool, const struct profile *profile, const struct event *event)
{
	id_vec twins = {0};

	if (!event_pmu(event) && !starts_with(event->name, "cpu_"))
		return twins;
	job_poll();
	for (uint32_t id = 0; id < profile->events.count; id++) {
		const struct event *other = &profile->events.items[id];
		bool is_wanted = other == event || are_twins(event, other);

		/* An event that was recorded twice on one kind of core must not count twice. */
		vec_each (twin, &twins)
			is_wanted &= are_twins(&profile->events.items[*twin], other);
		if (is_wanted)
			vec_push(pool, &twins, id);
	}
	return twins.count > 1 ? twins : (id_vec){0};
}

const struct event *twins_joined_event(struct pool *pool, const struct event *twin)
{
	struct event *joined = pool_copy(pool, twin, sizeof(*twin));
	const char *name = twin->name + prefix_length(twin->name);
	const char *slash = name == twin->name ? NULL : strrchr(name, '/');

	if (slash)
		joined->name = pool_printf(pool, "%.*s%s%s", (int)(slash - name), name,
					   slash[1] ? ":" : "", slash + 1);
	/* Twins that share only their name give an event that is known by that alone. */
	joined->type = event_pmu(twin) ? twin->type : UINT32_MAX;
	joined->config = event_pmu(twin) ? (uint32_t)twin->config : hash_text(joined->name, 0);
	return joined;
}

static void append_columns(struct pool *pool, struct event_samples *joined,
			   const struct event_samples *twin)
{
	for (size_t i = 0; i < twin->count; i++) {
		size_t at = joined->count + i;
		struct time_block *block = &joined->time_blocks[at / TIME_BLOCK];
		uint64_t period = event_samples_period(twin, i), time = twin->times[i];

		job_poll_at(i);
		joined->times[at] = time;
		joined->group_ids[at] = twin->group_ids[i] + (uint32_t)joined->groups.count;
		joined->period_halves[0][at] = (uint32_t)period;
		joined->period_halves[1][at] = (uint32_t)(period >> 32);
		block->earliest = at % TIME_BLOCK ? LESSER(block->earliest, time) : time;
		block->latest = GREATER(block->latest, time);
		joined->branch_starts[at + 1] =
			joined->branches.count +
			(twin->branch_starts ? twin->branch_starts[i + 1] : 0);
	}
	vec_each (branch, &twin->branches)
		vec_push(pool, &joined->branches, *branch);
}

const struct event_samples *twins_joined_samples(struct pool *pool, const id_vec *twins,
						 const struct event_samples *by_event,
						 bool with_columns)
{
	struct event_samples *joined = pool_new(pool, struct event_samples);
	size_t count = 0;

	vec_each (twin, twins)
		count += by_event[*twin].count;
	if (with_columns) {
		joined->times = pool_new_array(pool, uint64_t, count);
		joined->time_blocks =
			pool_new_array(pool, struct time_block, count / TIME_BLOCK + 1);
		joined->group_ids = pool_new_array(pool, uint32_t, count);
		joined->period_halves[0] = pool_new_array(pool, uint32_t, count);
		joined->period_halves[1] = pool_new_array(pool, uint32_t, count);
		joined->branch_starts = pool_new_array(pool, size_t, count + 1);
	}
	vec_each (twin, twins) {
		if (with_columns)
			append_columns(pool, joined, &by_event[*twin]);
		vec_each (group, &by_event[*twin].groups)
			vec_push(pool, &joined->groups, *group);
		joined->count += by_event[*twin].count;
		joined->period += by_event[*twin].period;
	}
	return joined;
}
