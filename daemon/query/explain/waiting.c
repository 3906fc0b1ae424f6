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

/* The same runs, judged by another event or by other weights. */
struct second_look {
	struct judged_table functions;
	struct verdict verdict;
};

/* Where the verdict is of a whole run's elapsed time, samples weigh what they add to that. */
static struct error *look_again(const struct query *query, bool at_waits, struct second_look *out)
{
	struct query_request *request = query_request_copy(query->pool, query->request);
	const struct header *header = &query->runs->profile->header;
	struct query *again;

	request->in_elapsed_time = !query->runs->figures.count;
	if (at_waits)
		vec_each (side, &request->sides)
			side->selection.event =
				header->events.items[header_wait_event(header, WAIT_BLOCKED)].name;
	TRY(query_open(query->pool, request, query->warnings, &again));
	out->functions = judge_table(table_build(again, KEY_DSO | KEY_SYMBOL, false));
	TRY(judge_moves(&out->functions, true));
	return verdict_of(&out->functions, &out->verdict);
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
	explanation->quiet_edits -= explanation->quiet_edits && cause_kind_is_hunk(cause.kind);
}

static void add_waits(struct query *query, const struct second_look *waits,
		      struct explanation *explanation)
{
	struct explanation found = explain(&waits->functions, &waits->verdict);

	vec_each (cause, &found.causes)
		add_cause(query, explanation, *cause);
	explanation_rank(explanation);
	explanation->unexplained_is_significant |=
		found.unexplained_is_significant && event_is_clock(query->runs->event);
	if (!found.causes.count)
		vec_push(
			query->pool, &explanation->remarks,
			"The time spent blocked changed, but no edit could be linked to it. 'perfq "
			"callchains -e wait-time' shows where it is.");
}

static struct error *explain_waits_of_run(struct query *query, struct explanation *explanation)
{
	struct second_look waits;

	if (has_wait_stacks(query)) {
		TRY(look_again(query, true, &waits));
		add_waits(query, &waits, explanation);
		return NULL;
	}
	explanation->unexplained_is_significant |= event_is_clock(query->runs->event);
	vec_push(query->pool, &explanation->remarks,
		 "The time spent blocked changed, but the recordings do not say where. For that, "
		 "run 'perfq record' or 'perfq compare' as root, or after "
		 "'sudo sysctl kernel.perf_event_paranoid=1'.");
	return NULL;
}

static struct error *explain_waits_of_benchmark(struct query *query, const struct verdict *verdict,
						struct explanation *explanation)
{
	size_t warned = query->warnings->list.count;
	struct second_look waits;

	if (verdict->outcome != OUTCOME_SLOWER || query->sides->selection->event ||
	    !query_is_in_time(query) || !has_wait_stacks(query))
		return NULL;
	TRY(look_again(query, true, &waits));
	if (waits.verdict.outcome != OUTCOME_SLOWER ||
	    waits.verdict.change < verdict_change(verdict) / 2) {
		/* Most benchmarks never wait, and warnings about their waits would only confuse. */
		query->warnings->list.count = warned;
		return NULL;
	}
	/* The printed total holds the waiting, and so made every sampled function seem to grow. */
	if (benchmark_sets_totals(query))
		*explanation = (struct explanation){0};
	add_waits(query, &waits, explanation);
	return NULL;
}

struct error *explain_in_measure(const struct judged_table *functions,
				 const struct verdict *verdict, struct query **explained,
				 struct explanation *out)
{
	struct query *query = *explained = functions->table->query;
	struct second_look computing;

	if (benchmark_is_mixed(query)) {
		/* The samples of other benchmarks would point to edits that this one never ran. */
		*out = (struct explanation){.unexplained = verdict->change};
	} else if (query->runs->figures.count) {
		*out = explain(functions, verdict);
		TRY(explain_waits_of_benchmark(query, verdict, out));
	} else if (verdict->measure == MEASURE_ELAPSED) {
		TRY(look_again(query, false, &computing));
		computing.verdict.waited = verdict->waited;
		*explained = computing.functions.table->query;
		*out = explain(&computing.functions, &computing.verdict);
		if (verdict->elapsed.waiting.significant)
			TRY(explain_waits_of_run(query, out));
	} else {
		*out = explain(functions, verdict);
	}
	/* Nanoseconds do not add up with cycles. */
	if (!event_is_clock(query->runs->event))
		return NULL;
	out->unexplained = verdict_change(verdict);
	vec_each (cause, &out->causes)
		out->unexplained -= cause->change;
	return NULL;
}
