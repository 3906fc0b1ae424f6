/* Which event of each file a query is about. */
#include "base/buffer.h"
#include "base/job.h"
#include "proto/protocol.h"
#include "query/stages.h"
#include "query/twin_events.h"

/* An event of a recording, or twins joined. */
struct event_choice {
	const struct event *event;
	id_vec twins;	 /* empty unless they are joined */
	uint32_t id;	 /* of the event, or of the first twin */
	uint32_t joined; /* for a lone twin, the choice that joins it; otherwise NO_ID */
	bool has_samples;
};

typedef VEC(struct event_choice) choice_vec;

struct chooser {
	struct query *query;
	choice_vec *choices; /* by run */
};

static const struct event *events_of(const struct run *run)
{
	return run->profile->events.items;
}

static uint32_t event_count(const struct run *run)
{
	return (uint32_t)run->profile->events.count;
}

static bool has_samples(const struct run *run, uint32_t event)
{
	return run->profile->index->events[event].count > 0;
}

static choice_vec list_choices(struct pool *pool, const struct run *run)
{
	choice_vec choices = {0};
	uint32_t *joined = pool_ids(pool, event_count(run));

	for (uint32_t id = 0; id < event_count(run); id++) {
		const struct event *event = &events_of(run)[id];
		struct event_choice all = {.id = id, .joined = NO_ID};

		if (joined[id] == NO_ID)
			all.twins = twins_of(pool, run->profile, event);
		vec_each (twin, &all.twins) {
			joined[*twin] = (uint32_t)choices.count;
			all.has_samples |= has_samples(run, *twin);
		}
		if (all.twins.count) {
			all.event = twins_joined_event(pool, event);
			vec_push(pool, &choices, all);
		}
		vec_push(pool, &choices,
			 (struct event_choice){event, {0}, id, joined[id], has_samples(run, id)});
	}
	return choices;
}

static const choice_vec *choices_of(const struct chooser *chooser, const struct run *run)
{
	return &chooser->choices[run - chooser->query->runs];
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
	if (profile->imported_from)
		why = "profile for longer, or while the program is busy";
	else if (profile->tally.trace_bytes)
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

static bool has_number(const char *wanted, const struct event_choice *choice)
{
	char *end;

	return wanted[0] == '#' && wanted[1] && !choice->twins.count &&
	       strtoul(wanted + 1, &end, 10) == choice->id && !*end;
}

static struct error *find_event(const struct chooser *chooser, const struct run *run,
				const char *wanted, const struct event_choice **out)
{
	const choice_vec *choices = choices_of(chooser, run);
	const struct event_choice *exact = NULL, *loose = NULL;
	size_t loose_count = 0;

	vec_each (choice, choices) {
		if (has_number(wanted, choice) ||
		    (same_text(choice->event->name, wanted) &&
		     (!exact || (choice->has_samples && !exact->has_samples))))
			exact = choice;
		if (choice->joined != NO_ID &&
		    names_without_modifiers(wanted, choices->items[choice->joined].event->name))
			continue;
		if (names_without_modifiers(wanted, choice->event->name) &&
		    (choice->has_samples || !loose)) {
			loose = choice;
			loose_count += choice->has_samples;
		}
	}
	*out = exact ? exact : loose;
	if (!exact && (!loose || loose_count > 1))
		return error_new(ERROR_UNKNOWN_EVENT, "%s has %s event `%s`; its events are %s",
				 run->path, loose ? "more than one" : "no", wanted,
				 list_events(chooser->query->pool, run));
	return NULL;
}

/* The best of the run's events that count the same: by name, then by what they leave out. */
static const struct event_choice *counterpart(const struct chooser *chooser, const struct run *run,
					      const struct event_choice *model)
{
	const struct event_choice *best = NULL;
	unsigned best_score = 0;

	job_poll();
	vec_each (choice, choices_of(chooser, run)) {
		const struct event *event = choice->event;
		unsigned score = 1U + (choice->id == model->id) + 2U * choice->has_samples +
				 4U * (event->exclude_user == model->event->exclude_user &&
				       event->exclude_kernel == model->event->exclude_kernel) +
				 8U * same_text(event->name, model->event->name);

		if (event_counts_the_same(event, model->event) && score > best_score) {
			best = choice;
			best_score = score;
		}
	}
	return best;
}

/* The first run that has no counterpart for an event of the first run, or NULL. */
static const struct run *run_without(const struct chooser *chooser,
				     const struct event_choice *model)
{
	const struct query *query = chooser->query;

	for (uint32_t i = 1; i < query->run_count; i++) {
		const struct run *run = &query->runs[i];

		if (!query->sides[run->side].selection->event && !counterpart(chooser, run, model))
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

static bool any_has_samples(const struct chooser *chooser, const struct event_choice *model)
{
	for (uint32_t i = 0; i < chooser->query->run_count; i++) {
		const struct event_choice *own =
			counterpart(chooser, &chooser->query->runs[i], model);

		if (own && own->has_samples)
			return true;
	}
	return false;
}

/* Of the events that come of recording waits, only `wait-time` is shown without being asked for. */
static bool is_shown_unasked(const struct event *event)
{
	if (event->imported)
		return !event->imported->is_a_count;
	return event_is_derived(event) ? event->wait == WAIT_BLOCKED && event_is_listed(event)
				       : !same_text(event->name, SWITCH_STACKS_EVENT);
}

static struct error *choose_first_common(const struct chooser *chooser,
					 const struct event_choice **out)
{
	struct query *query = chooser->query;
	const struct run *first = query->runs;
	const struct run *lacking = first;
	bool all_follow = true;

	for (uint32_t side = 1; side < query->side_count; side++)
		all_follow &= !query->sides[side].selection->event;
	vec_each (choice, chooser->choices) {
		/* Waits that only a later side has are the ones to show. */
		bool is_wanted = *out && event_is_derived(choice->event)
					 ? any_has_samples(chooser, choice)
					 : choice->has_samples;

		if (!is_wanted || (*out && !is_shown_unasked(choice->event)) ||
		    (choice->joined != NO_ID &&
		     !run_without(chooser, &chooser->choices->items[choice->joined])))
			continue;
		const struct run *without = run_without(chooser, choice);

		if (without) {
			lacking = without;
			warnings_add(query->warnings, "events-differ",
				     "%s has no event like %s of %s, so that one is left out",
				     without->path, choice->event->name, first->path);
		} else if (!*out) {
			*out = choice;
		} else if (all_follow) {
			vec_push(query->pool, &query->other_events,
				 choice->twins.count ? choice->event->name
						     : selector_of(query->pool, first, choice->id));
		}
	}
	return *out ? NULL : no_common_event(query, lacking);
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
	struct chooser chooser = {query, pool_new_array(query->pool, choice_vec, query->run_count)};
	const char *first_wanted = query->sides[0].selection->event;
	const struct event_choice *model = NULL;

	for (uint32_t i = 0; i < query->run_count; i++) {
		TRY(require_samples(&query->runs[i]));
		chooser.choices[i] = list_choices(query->pool, &query->runs[i]);
	}
	TRY(first_wanted ? find_event(&chooser, query->runs, first_wanted, &model)
			 : choose_first_common(&chooser, &model));
	assert(model);
	for (struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		const char *wanted = query->sides[run->side].selection->event;
		const struct event_choice *choice = NULL;

		if (!wanted || same_text(wanted, first_wanted))
			choice = run == query->runs ? model : counterpart(&chooser, run, model);
		if (!choice && !wanted)
			return no_common_event(query, run);
		if (!choice)
			TRY(find_event(&chooser, run, wanted, &choice));
		assert(choice);
		run->event = choice->event;
		run->twins = choice->twins;
		warn_of_difference(query, run);
	}
	return NULL;
}
