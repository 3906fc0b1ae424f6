/* Which samples count, and what shares are of. */
#include <ctype.h>

#include "base/job.h"
#include "query/samples_summary.h"
#include "query/stages.h"
#include "query/suite/benchmark.h"

enum {
	MAX_CPUS = 1 << 16
};

static bool read_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*cpu = strtoul(*text, &end, 10);
	*text = end;
	return *cpu < MAX_CPUS;
}

static struct error *parse_cpus(const char *text, bool wanted[MAX_CPUS])
{
	for (const char *at = text;; at++) {
		unsigned long first = 0, last;
		bool valid = read_cpu(&at, &first);

		last = first;
		if (valid && *at == '-') {
			at++;
			valid = read_cpu(&at, &last);
		}
		if (!valid || last < first || (*at && *at != ','))
			return error_new(ERROR_INVALID_PARAMS,
					 "cpu `%s` is not valid; write a list such as 0,2-3", text);
		memset(wanted + first, true, last - first + 1);
		if (!*at)
			return NULL;
	}
}

static struct error *weigh_groups(struct pool *pool, struct run *run, const char *time)
{
	const struct event_samples *samples = run->samples;

	run->weights = pool_new_array(pool, struct weight, samples->groups.count);
	if (time && run->event->imported && !samples->times)
		return error_new(ERROR_INVALID_PARAMS,
				 "%s has no times to filter by, as its format (%s) has only sums",
				 run->path, run->profile->imported_from);
	if (time && samples->untimed && samples->untimed == samples->count)
		return error_new(
			ERROR_INVALID_PARAMS,
			"the samples of %s in %s are sums over the whole recording, with no "
			"times to filter by; record with `perfq record`, and use wait-time",
			run->event->name, run->path);
	if (time && !(run->event->sample_type & SAMPLE_TIME))
		return error_new(ERROR_INVALID_PARAMS,
				 "%s has no times to filter by; record it with `perf record -T`",
				 run->path);
	if (time)
		TRY(time_filter_parse(
			pool, time,
			(struct time_range){run->index->first_time, run->index->last_time},
			&run->time));
	if (!run->time.ranges.count) {
		for (size_t i = 0; i < samples->groups.count; i++)
			run->weights[i] = (struct weight){samples->groups.items[i].samples,
							  samples->groups.items[i].period};
		return NULL;
	}
	vec_each (range, &run->time.ranges) {
		range->last = LESSER(range->last, FIRST_MADE_UP_TIME - 1);
		run_weigh_range(pool, run, *range);
	}
	return NULL;
}

static struct error *filter_cpus(struct pool *pool, struct run *run, const char *text)
{
	bool *wanted = pool_new_array(pool, bool, MAX_CPUS);

	TRY(parse_cpus(text, wanted));
	if (run->event->imported)
		return error_new(ERROR_INVALID_PARAMS,
				 "%s does not say which cpu took each sample, as its format (%s) "
				 "has no place for that",
				 run->path, run->profile->imported_from);
	if (!(run->event->sample_type & SAMPLE_CPU))
		return error_new(ERROR_INVALID_PARAMS,
				 "%s does not say which cpu took each sample; record it with `perf "
				 "record --sample-cpu`",
				 run->path);
	for (size_t i = 0; i < run->samples->groups.count; i++) {
		uint32_t cpu = run->samples->groups.items[i].cpu;

		if (cpu >= MAX_CPUS || !wanted[cpu])
			run->weights[i] = (struct weight){0};
	}
	return NULL;
}

static bool number_passes(const number_vec *wanted, int32_t number)
{
	vec_each (item, wanted)
		if (*item == number)
			return true;
	return !wanted->count;
}

static bool text_is_among(const text_vec *texts, const char *text)
{
	vec_each (item, texts)
		if (same_text(*item, text))
			return true;
	return false;
}

static bool comm_passes(const struct query *query, uint32_t side, const char *comm)
{
	const text_vec *wanted = &query->sides[side].selection->comms;
	bool passes = !wanted->count || text_is_among(wanted, comm);

	for (uint32_t other = 0; !passes && other < query->side_count; other++)
		passes = text_is_among(wanted, pairs_comm_on(query, side, comm, other));
	return passes;
}

static bool has_label_of_key(const struct task *task, const char *key, const text_vec *wanted)
{
	for (const char *const *label = task->labels; label && *label; label++)
		if (strncmp(*label, key, strcspn(key, "=") + 1) == 0 &&
		    text_is_among(wanted, *label))
			return true;
	return false;
}

/* The values that are given for one key are alternatives. */
static bool labels_pass(const struct task *task, const text_vec *wanted)
{
	vec_each (label, wanted)
		if (!has_label_of_key(task, *label, wanted))
			return false;
	return true;
}

static struct error *check_labels(const struct selection *selection)
{
	vec_each (label, &selection->labels)
		if (!strchr(*label, '='))
			return error_new(
				ERROR_INVALID_PARAMS,
				"label `%s` is not valid; write KEY=VALUE, as `perfq info` "
				"lists them",
				*label);
	return NULL;
}

static void filter_tasks(const struct query *query, struct run *run,
			 const struct selection *selection)
{
	bool *passes = pool_new_array(query->pool, bool, run->index->tasks.count);

	for (size_t i = 0; i < run->index->tasks.count; i++) {
		const struct task *task = &run->index->tasks.items[i];

		job_poll();
		passes[i] = number_passes(&selection->pids, task->pid) &&
			    number_passes(&selection->tids, task->tid) &&
			    labels_pass(task, &selection->labels) &&
			    comm_passes(query, run->side, task->comm);
	}
	for (size_t i = 0; i < run->samples->groups.count; i++)
		if (!passes[run->samples->groups.items[i].task])
			run->weights[i] = (struct weight){0};
}

static struct weight sum_weights(const struct run *run)
{
	struct weight sum = {0};

	for (size_t i = 0; i < run->samples->groups.count; i++)
		weight_add(&sum, run->weights[i]);
	return sum;
}

struct error *stage_select_samples(struct query *query)
{
	for (struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		const struct selection *selection = query->sides[run->side].selection;

		if (selection->benchmark)
			benchmark_place(query->pool, run, selection->benchmark);
		TRY(check_labels(selection));
		TRY(weigh_groups(query->pool, run, selection->time));
		if (selection->benchmark && !sum_weights(run).samples && benchmark_widen(run))
			TRY(weigh_groups(query->pool, run, NULL));
		if (selection->cpu)
			TRY(filter_cpus(query->pool, run, selection->cpu));
		run->total = sum_weights(run);
	}
	return NULL;
}

void stage_filter_tasks(struct query *query)
{
	for (struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		const struct selection *selection = query->sides[run->side].selection;

		if (selection->comms.count || selection->pids.count || selection->tids.count ||
		    selection->labels.count)
			filter_tasks(query, run, selection);
	}
}

static bool same_numbers(const number_vec *a, const number_vec *b)
{
	return a->count == b->count &&
	       (!a->count || memcmp(a->items, b->items, a->count * sizeof(*a->items)) == 0);
}

static bool same_texts(const text_vec *a, const text_vec *b)
{
	bool same = a->count == b->count;

	for (size_t i = 0; same && i < a->count; i++)
		same = same_text(a->items[i], b->items[i]);
	return same;
}

static bool same_hiding_filters(const struct selection *a, const struct selection *b)
{
	return same_texts(&a->comms, &b->comms) && same_texts(&a->labels, &b->labels) &&
	       same_numbers(&a->pids, &b->pids) && same_numbers(&a->tids, &b->tids) &&
	       same_text(a->focus, b->focus) && same_text(a->ignore, b->ignore) &&
	       same_text(a->context, b->context);
}

static bool binary_is_called(const struct query *query, const struct binary_pair *binary,
			     const char *name)
{
	for (uint32_t side = 0; side < query->side_count; side++)
		if (same_text(binary->sides[side].name, name) ||
		    same_text(binary->sides[side].path, name))
			return true;
	return false;
}

static const bool *wanted_binaries(const struct query *query)
{
	const struct pairs *pairs = &query->pairs;
	bool *wanted = pool_new_array(query->pool, bool, pairs->binaries.count);

	memset(wanted, !query->request->dsos.count, pairs->binaries.count);
	vec_each (name, &query->request->dsos) {
		bool found = false;

		job_poll();
		for (size_t id = 0; id < pairs->binaries.count; id++)
			if (binary_is_called(query, &pairs->binaries.items[id], *name))
				found = wanted[id] = true;
		if (!found)
			warnings_add(query->warnings, "unknown-symbol",
				     "no binary with samples is called `%s`", *name);
	}
	return wanted;
}

void stage_filter_names(struct query *query)
{
	if (!query->request->dsos.count && !query->request->symbols.count)
		return;
	struct pairs *pairs = &query->pairs;
	const bool *wanted = wanted_binaries(query);
	const char *unknown = NULL;
	size_t unknown_count = 0;

	vec_each (pair, &pairs->functions)
		pair->hidden = !wanted[pair->binary] || query->request->symbols.count;
	vec_each (name, &query->request->symbols) {
		id_vec called = pairs_functions_ever_called(query, *name);

		if (!called.count && !unknown_count++)
			unknown = *name;
		vec_each (id, &called)
			pairs->functions.items[*id].hidden =
				!wanted[pairs->functions.items[*id].binary];
	}
	if (unknown)
		warnings_add(query->warnings, "unknown-symbol",
			     "no function with samples is called `%s`%s", unknown,
			     unknown_count > 1
				     ? pool_printf(query->pool, ", or by %zu more of the names",
						   unknown_count - 1)
				     : "");
}

static struct weight sum_shown(const struct query *query, const struct run *run)
{
	struct weight sum = {0};

	for (size_t i = 0; i < run->samples->groups.count; i++)
		if (run_shows_group(query, run, i))
			weight_add(&sum, run->weights[i]);
	return sum;
}

/*
 * As in perf, task and stack filters hide rows and leave the total alone. But where they are what
 * tells the sides apart, as with two threads of one file, each side is only what passes.
 */
void stage_settle_totals(struct query *query)
{
	const struct query_request *request = query->request;
	bool filters_define_sides = false;

	for (uint32_t side = 1; side < query->side_count; side++)
		filters_define_sides |= !same_hiding_filters(query->sides[0].selection,
							     query->sides[side].selection);
	for (struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		if (request->relative)
			run->total = sum_shown(query, run);
		else if (filters_define_sides)
			run->total = sum_weights(run);
	}
}
