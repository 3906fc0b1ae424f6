#include "query/judge/conditions.h"

#include <math.h>

#include "base/buffer.h"
#include "base/path.h"
#include "query/judge/elapsed.h"
#include "query/match/match.h"
#include "query/samples_summary.h"
#include "query/suite/benchmark.h"

/* Elapsed time must grow by this factor more than the event does, and by this many nanoseconds. */
#define NOTABLE_WAITING 1.1
#define LEAST_WAITING 20e6
#define CHANCE_OF_WAITING 0.05
/* Runs of a fixed length differ by less than this fraction, and last at least this long. */
#define EQUAL_LENGTH 0.015
#define SHORTEST_FIXED_LENGTH 0.9e9
/* Percentages of a side. */
#define NOTABLE_BINARY 1.0
#define NOTABLE_KERNEL 2.0

static const struct run *first_run(const struct query *query, uint32_t side)
{
	return query->sides[side].runs;
}

/* The share of each of the run's binaries, before names and stacks are filtered. */
static const double *dso_shares(const struct query *query, const struct run *run)
{
	double *shares = pool_new_array(query->pool, double, profile_dso_count(run->profile));
	const uint64_t *periods = run_periods_of(query->pool, run)->by_dso;

	for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++)
		shares[dso] = 100.0 * (double)periods[dso] /
			      (double)GREATER(run->flat_samples->period, 1);
	return shares;
}

static bool has_build(const struct run *run, const struct run_dso *wanted)
{
	for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++) {
		const struct run_dso *own = &run->dsos[dso];

		if (own->binding && own->binary == wanted->binary &&
		    match_is_one_build(own->binding->binary, wanted->binding->binary))
			return true;
	}
	return false;
}

static bool maps_same_file(const struct run *run, const struct dso *wanted)
{
	vec_each (dso, &run->profile->history.dsos.list)
		if (dso->code.build_id.size && wanted->code.build_id.size
			    ? build_id_equal(&dso->code.build_id, &wanted->code.build_id)
			    : same_text(dso->code.path, wanted->code.path))
			return true;
	return false;
}

static bool has_all_builds(const struct query *query, const struct run *run,
			   const struct run *model)
{
	const double *shares = dso_shares(query, model);
	bool any = false;

	for (uint32_t dso = 0; dso < profile_dso_count(model->profile); dso++) {
		const struct dso *own = profile_dso(model->profile, dso);

		/* A program with few samples of its own still decides what its libraries do. */
		if (shares[dso] < NOTABLE_BINARY && own->code.kind == CODE_FILE &&
		    !dso_is_jit(own) && !path_is_of_system(own->code.path) &&
		    !maps_same_file(run, own))
			return false;
		if (shares[dso] < NOTABLE_BINARY || !model->dsos[dso].binding ||
		    (own->code.kind != CODE_FILE && !dso_is_jit(own)))
			continue;
		/* A library of the system that is not at hand is unlikely to be what was rebuilt.
		 */
		if (!model->dsos[dso].binding->binary && path_is_of_system(own->code.path))
			continue;
		/* One runtime can run two versions of a script, and nothing identifies those. */
		if (dso_is_jit(own) || dso_name_is_runtime(own->name) ||
		    (model->dsos[dso].binding->verification == BINARY_UNVERIFIED &&
		     !path_is_of_system(own->code.path)) ||
		    !has_build(run, &model->dsos[dso]))
			return false;
		any = true;
	}
	return any;
}

bool conditions_same_build(const struct query *query, uint32_t side)
{
	/* Waits lie in the C library, whichever program made them. */
	return !event_is_wait(query->runs->event) &&
	       has_all_builds(query, first_run(query, 0), first_run(query, side)) &&
	       has_all_builds(query, first_run(query, side), first_run(query, 0));
}

bool conditions_mix_builds(const struct query *query, uint32_t side)
{
	vec_each (warning, &query->warnings->list) {
		if (!same_text(warning->code, "mixed-builds"))
			continue;
		for (const struct run *run = query->runs; run < query->runs + query->run_count;
		     run++)
			if ((run->side == 0 || run->side == side) &&
			    same_text(run->path, warning->recording))
				return true;
	}
	return false;
}

bool conditions_lengths_compare(const struct query *query, uint32_t side)
{
	return first_run(query, 0)->profile != first_run(query, side)->profile &&
	       !query->request->per_second && !query->is_by_share &&
	       query->sides[0].selection->work == 0 &&
	       !selection_filters_times(query->sides[0].selection) &&
	       !selection_filters_times(query->sides[side].selection);
}

bool conditions_waited(const struct query *query, uint32_t side)
{
	const struct trial *trial = &judge_noise(query, side)->trial;
	double *waiting[2], old = query_elapsed(query, 0), new = query_elapsed(query, side);

	if (!conditions_lengths_compare(query, side) || !trial->follows_speed ||
	    event_is_wait(query->runs->event) || new < old * NOTABLE_WAITING ||
	    new < old + LEAST_WAITING || old <= 0)
		return false;
	for (int which = OLD; which <= NEW; which++) {
		waiting[which] = pool_new_array(query->pool, double, trial->sides[which].count);
		for (uint32_t i = 0; i < trial->sides[which].count; i++) {
			const struct run *run = &query->runs[trial->sides[which].runs[i].column];

			waiting[which][i] = run_elapsed(run) / run_throttling_factor(run) /
					    (double)GREATER(run->samples->period, 1);
		}
	}
	struct log_ratio ratio = trial_log_ratio(trial, waiting, 0);

	return ratio.value > log(NOTABLE_WAITING) && log_ratio_chance(ratio) < CHANCE_OF_WAITING;
}

bool conditions_equally_long(const struct query *query, uint32_t side)
{
	double length = query_elapsed(query, 0);

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		if ((run->side == 0 || run->side == side) &&
		    fabs(run_elapsed(run) - length) > EQUAL_LENGTH * length)
			return false;
	return length >= SHORTEST_FIXED_LENGTH && (conditions_lengths_compare(query, side) ||
						   benchmark_is_of_kind(query, FIGURE_LOAD));
}

static double kernel_share(const struct query *query, const struct run *run)
{
	const double *shares = dso_shares(query, run);
	double sum = 0;

	for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++) {
		enum code_kind kind = profile_dso(run->profile, dso)->code.kind;

		sum += kind == CODE_KERNEL || kind == CODE_MODULE ? shares[dso] : 0;
	}
	return sum;
}

static bool has_threads(const struct run *run)
{
	vec_each (task, &run->index->tasks)
		if (task->tid != run->index->tasks.items->tid)
			return true;
	return false;
}

static bool names_a_task(const struct run *run, const char *word)
{
	vec_each (task, &run->index->tasks)
		if (task->comm && strncmp(task->comm, base_name(word), COMM_LENGTH) == 0)
			return true;
	return false;
}

/*
 * What the recorded program was given. The program's own name and the folders of paths are left
 * out, since two builds differ in those. NULL if perf started no program that has samples.
 */
static const char *workload_arguments(struct pool *pool, const struct run *run)
{
	const struct header *header = &run->profile->header;
	struct buffer arguments = {.pool = pool};
	bool found = false;

	/* The first two words are perf and its command. */
	for (size_t i = 2; i < header->command_words.count; i++) {
		const char *word = header->command_words.items[i];

		if (names_a_task(run, word) && !same_text(header->command_words.items[i - 1], "-o"))
			found = true;
		else if (found)
			buffer_printf(&arguments, "%s%s", arguments.count ? " " : "",
				      base_name(word));
	}
	return found ? buffer_text(&arguments) : NULL;
}

/* NULL if its runs differ among themselves, as they do in the name of an output file. */
static const char *side_arguments(const struct query *query, uint32_t id)
{
	const struct side *side = &query->sides[id];
	const char *first = workload_arguments(query->pool, side->runs);

	for (uint32_t run = 1; run < side->run_count; run++)
		if (!same_text(first, workload_arguments(query->pool, &side->runs[run])))
			return NULL;
	return first;
}

static void warn_if_unlike(const struct query *query, const char *what, const char *old,
			   const char *new)
{
	if (old && new && !same_text(old, new))
		warnings_add(
			query->warnings, "environment-differs",
			"the sides differ in %s: `%s` against `%s`. That alone can change costs, "
			"so record both alike",
			what, old, new);
}

static const char *cores_of(const struct query *query, const struct run *run)
{
	uint32_t cores = run->profile->header.cpu_count;

	return cores ? pool_printf(query->pool, "%u", cores) : NULL;
}

static void warn_of_environment(const struct query *query, uint32_t side)
{
	const struct run *old = first_run(query, 0), *new = first_run(query, side);

	warn_if_unlike(query, "their CPU", old->profile->header.cpu_model,
		       new->profile->header.cpu_model);
	if (has_threads(old) || has_threads(new))
		warn_if_unlike(query, "their number of cores", cores_of(query, old),
			       cores_of(query, new));
	if (fmax(kernel_share(query, old), kernel_share(query, new)) >= NOTABLE_KERNEL)
		warn_if_unlike(query, "their kernel", old->profile->header.os_release,
			       new->profile->header.os_release);
	if (query->sides[0].selection->work == 0 && !query->sides[0].selection->benchmark)
		warn_if_unlike(query, "the program's arguments", side_arguments(query, 0),
			       side_arguments(query, side));
}

void conditions_warn(const struct query *query, uint32_t side)
{
	double old = query_elapsed(query, 0) / 1e9, new = query_elapsed(query, side) / 1e9;

	if (conditions_waited(query, side) && !elapsed_judge(query, side).is_known)
		warnings_add(
			query->warnings, "elapsed-grew",
			"elapsed time grew from %.2f s to %.2f s, and %s does not account for it: "
			"the program waits more, or got less of the machine. 'perfq record' "
			"records the waiting too",
			old, new, query->runs->event->name);
	if (conditions_equally_long(query, side) && !query->sides[0].selection->benchmark)
		warnings_add(
			query->warnings, "equal-length",
			"both sides last %.1f s. If they were recorded for a set time, a slower "
			"build did less work at the same cost: give the work that each did with "
			"--old-work and --new-work, or compare rates with --per-second",
			old);
	warn_of_environment(query, side);
}
