/* Which event of each file a query is about. */
#include "base/buffer.h"
#include "base/job.h"
#include "query/stages.h"

static const struct event *events_of(const struct run *run)
{
	return run->profile->header.events.items;
}

static uint32_t event_count(const struct run *run)
{
	return (uint32_t)run->profile->header.events.count;
}

static bool has_samples(const struct run *run, uint32_t event)
{
	return run->profile->index->events[event].count > 0;
}

static const char *list_events(struct pool *pool, const struct run *run)
{
	struct buffer list = {.pool = pool};

	for (uint32_t event = 0; event < event_count(run); event++)
		if (has_samples(run, event))
			buffer_printf(&list, "%s%s", list.count ? ", " : "",
				      events_of(run)[event].name);
	return buffer_text(&list);
}

static struct error *require_samples(const struct run *run)
{
	const struct profile *profile = run->profile;
	const char *why = "record for longer, or with a higher -F";

	for (uint32_t event = 0; event < event_count(run); event++)
		if (has_samples(run, event))
			return NULL;
	if (profile->tally.trace_bytes)
		why = "it holds only a hardware trace; turn that into samples with `perf inject "
		      "--itrace`";
	else if (!profile_is_complete(profile))
		why = "it is truncated or unfinished before the first one; copy or record it again";
	return error_new(ERROR_NO_SAMPLES, "%s has no samples: %s", run->path, why);
}

/* `cycles` names cycles:u, cycles/period=1000/ and cpu_core/cycles/. */
static bool names_without_modifiers(const char *wanted, const char *name)
{
	const char *slash = strchr(name, '/');
	size_t length = strlen(wanted);

	if (starts_with(name, wanted) && name[length] && strchr(":/", name[length]))
		return true;
	if (ends_with(wanted, "/") && starts_with(name, wanted))
		return true;
	return slash && starts_with(slash + 1, wanted) && slash[1 + length] &&
	       strchr(":/,", slash[1 + length]);
}

static struct error *find_event(struct pool *pool, struct run *run, const char *wanted)
{
	const struct event *events = events_of(run), *exact = NULL, *loose = NULL;
	size_t loose_count = 0;
	char *end;

	if (wanted[0] == '#' && wanted[1]) {
		unsigned long number = strtoul(wanted + 1, &end, 10);

		if (!*end && number < event_count(run))
			exact = &events[number];
	}
	for (uint32_t event = 0; event < event_count(run); event++) {
		bool sampled = has_samples(run, event);

		if (same_text(events[event].name, wanted) &&
		    (!exact || (sampled && !has_samples(run, (uint32_t)(exact - events)))))
			exact = &events[event];
		if (names_without_modifiers(wanted, events[event].name) && (sampled || !loose)) {
			loose = &events[event];
			loose_count += sampled;
		}
	}
	if (!exact && (!loose || loose_count > 1))
		return error_new(ERROR_UNKNOWN_EVENT, "%s has %s event `%s`; its events are %s",
				 run->path, loose ? "more than one" : "no", wanted,
				 list_events(pool, run));
	run->event = exact ? exact : loose;
	return NULL;
}

/* The best of the run's events that count the same: by name, then by what they leave out. */
static const struct event *counterpart(const struct run *run, const struct run *model_run,
				       const struct event *model)
{
	const struct event *best = NULL;
	unsigned best_score = 0;

	job_poll();

	for (uint32_t id = 0; id < event_count(run); id++) {
		const struct event *event = &events_of(run)[id];
		unsigned score = 1U + (id == model - events_of(model_run)) +
				 2U * has_samples(run, id) +
				 4U * (event->exclude_user == model->exclude_user &&
				       event->exclude_kernel == model->exclude_kernel) +
				 8U * same_text(event->name, model->name);

		if (event_counts_the_same(event, model) && score > best_score) {
			best = event;
			best_score = score;
		}
	}
	return best;
}

/* The first run that has no counterpart for an event of the first run, or NULL. */
static const struct run *run_without(const struct query *query, const struct event *event)
{
	for (uint32_t i = 1; i < query->run_count; i++) {
		const struct run *run = &query->runs[i];

		if (!query->sides[run->side].selection->event &&
		    !counterpart(run, query->runs, event))
			return run;
	}
	return NULL;
}

static const char *selector_of(struct pool *pool, const struct run *run, uint32_t id)
{
	job_poll();
	for (uint32_t other = 0; other < id; other++)
		if (has_samples(run, other) &&
		    same_text(events_of(run)[other].name, events_of(run)[id].name))
			return pool_printf(pool, "#%u", id);
	return events_of(run)[id].name;
}

static struct error *no_common_event(const struct query *query, const struct run *run)
{
	return error_new(ERROR_NO_COMMON_EVENT,
			 "%s has no event in common with %s: it has %s, against %s. Record both "
			 "with the same -e, or choose with --old-event and --new-event",
			 run->path, query->runs->path, list_events(query->pool, run),
			 list_events(query->pool, query->runs));
}

static struct error *choose_first_common(struct query *query)
{
	struct run *first = query->runs;
	const struct run *lacking = first;
	bool all_follow = true;

	for (uint32_t side = 1; side < query->side_count; side++)
		all_follow &= !query->sides[side].selection->event;
	for (uint32_t id = 0; id < event_count(first); id++) {
		const struct event *event = &events_of(first)[id];

		if (!has_samples(first, id))
			continue;
		const struct run *without = run_without(query, event);

		if (without) {
			lacking = without;
			warnings_add(query->warnings, "events-differ",
				     "%s has no event like %s of %s, so that one is left out",
				     without->path, event->name, first->path);
		} else if (!first->event) {
			first->event = event;
		} else if (all_follow) {
			vec_push(query->pool, &query->other_events,
				 selector_of(query->pool, first, id));
		}
	}
	return first->event ? NULL : no_common_event(query, lacking);
}

static void warn_of_difference(const struct query *query, const struct run *run)
{
	const struct run *first = query->runs;
	const struct event *a = first->event, *b = run->event;

	if (!event_counts_the_same(a, b) || a->exclude_user != b->exclude_user ||
	    a->exclude_kernel != b->exclude_kernel)
		warnings_add(query->warnings, "events-differ",
			     "comparing %s of %s with %s of %s: they do not count the same thing, "
			     "so read shares rather than periods",
			     a->name, first->path, b->name, run->path);
}

struct error *stage_choose_events(struct query *query)
{
	struct run *first = query->runs;
	const char *first_wanted = query->sides[0].selection->event;

	for (uint32_t i = 0; i < query->run_count; i++)
		TRY(require_samples(&query->runs[i]));
	TRY(first_wanted ? find_event(query->pool, first, first_wanted)
			 : choose_first_common(query));
	for (uint32_t i = 1; i < query->run_count; i++) {
		struct run *run = &query->runs[i];
		const char *wanted = query->sides[run->side].selection->event;

		if (!wanted || same_text(wanted, first_wanted))
			run->event = counterpart(run, first, first->event);
		if (!run->event && !wanted)
			return no_common_event(query, run);
		if (!run->event)
			TRY(find_event(query->pool, run, wanted));
		warn_of_difference(query, run);
	}
	return NULL;
}
