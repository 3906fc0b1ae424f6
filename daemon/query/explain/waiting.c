#include "query/explain/waiting.h"

#include <math.h>

#include "query/suite/benchmark.h"

static bool has_wait_stacks(const struct query *query)
{
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		const struct header *header = &run->profile->header;

		if (!event_is_listed(
			    &header->events.items[header_wait_event(header, WAIT_BLOCKED)]))
			return false;
	}
	return true;
}

static struct error *open_waits(const struct query *query, struct query **out)
{
	struct query_request *request = pool_copy(query->pool, query->request, sizeof(*request));
	const struct header *header = &query->runs->profile->header;

	request->sides.items = pool_copy(query->pool, request->sides.items,
					 request->sides.count * vec_item_size(&request->sides));
	vec_each (side, &request->sides)
		side->selection.event =
			header->events.items[header_wait_event(header, WAIT_BLOCKED)].name;
	return query_open(query->pool, request, query->warnings, out);
}

static bool is_same_cause(const struct cause *a, const struct cause *b)
{
	return a->kind == b->kind && same_text(a->place.path, b->place.path) &&
	       a->place.first == b->place.first && same_text(a->dso, b->dso);
}

/* An edit that both computes and waits is one cause, with the evidence of its greater part. */
static void add_cause(struct query *query, struct explanation *explanation, struct cause cause)
{
	cause.waiting = cause.change;
	vec_each (known, &explanation->causes) {
		if (!event_is_clock(query->runs->event) || !is_same_cause(known, &cause))
			continue;
		double sum = known->change + cause.change;

		if (fabs(cause.change) > fabs(known->change))
			*known = cause;
		known->change = sum;
		known->waiting = cause.waiting;
		return;
	}
	vec_push(query->pool, &explanation->causes, cause);
	explanation->quiet_edits -= explanation->quiet_edits && cause.kind <= CAUSE_DEFINITION;
}

/* Nanoseconds do not add up with cycles. */
static void add_unexplained(const struct query *query, struct explanation *explanation,
			    double change, bool is_significant)
{
	if (!event_is_clock(query->runs->event))
		return;
	explanation->unexplained += change;
	explanation->unexplained_is_significant |= is_significant;
}

struct error *explain_waiting(struct query *query, const struct verdict *verdict,
			      struct explanation *explanation)
{
	struct query *waits;
	struct verdict of_waits;

	bool is_slower_benchmark = query->runs->figures.count &&
				   verdict->outcome == OUTCOME_SLOWER &&
				   !query->sides->selection->event && query_is_in_time(query) &&
				   !benchmark_is_mixed(query) && has_wait_stacks(query);

	if (!is_slower_benchmark &&
	    (verdict->measure != MEASURE_ELAPSED || !verdict->elapsed.waiting.significant))
		return NULL;
	if (!has_wait_stacks(query)) {
		add_unexplained(query, explanation, verdict->elapsed.blocked, true);
		vec_push(query->pool, &explanation->remarks,
			 "The time spent blocked changed, but the recordings do not say where. For "
			 "that, run 'perfq record' or 'perfq compare' as root, or after 'sudo "
			 "sysctl "
			 "kernel.perf_event_paranoid=1'.");
		return NULL;
	}
	TRY(open_waits(query, &waits));
	struct judged_table functions =
		judge_table(table_build(waits, KEY_DSO | KEY_SYMBOL, false));

	TRY(judge_moves(&functions, true));
	TRY(verdict_of(&functions, &of_waits));
	if (is_slower_benchmark &&
	    (of_waits.outcome != OUTCOME_SLOWER || of_waits.change < verdict_change(verdict) / 2))
		return NULL;
	/* The printed total holds the waiting, and so made every sampled function seem to grow. */
	if (benchmark_sets_totals(query))
		*explanation =
			(struct explanation){.unexplained = verdict->change - of_waits.change};
	struct explanation found = explain(&functions, &of_waits);

	vec_each (cause, &found.causes)
		add_cause(query, explanation, *cause);
	explanation_rank(explanation);
	add_unexplained(query, explanation, found.unexplained, found.unexplained_is_significant);
	if (!found.causes.count)
		vec_push(
			query->pool, &explanation->remarks,
			"The time spent blocked changed, but no edit could be linked to it. 'perfq "
			"callchains -e wait-time' shows where it is.");
	return NULL;
}
