#include "query/judge/memory.h"

#include <math.h>

#include "perfdata/notes.h"
#include "proto/notes.h"
#include "query/judge/measure.h"

/* The kernel maps files in, and counts resident pages, in batches of about this many bytes. */
#define LEAST_BYTES (256 * 1024)
/* A smaller part of the old peak is not worth telling. */
#define LEAST_PART 0.02
/* A note of more bytes than this is damaged. */
#define MOST_MEMORY 1e15

bool memory_can_tell(double change)
{
	return fabs(change) > LEAST_BYTES;
}

double memory_in_note(const char *note)
{
	double bytes = note ? strtod(note, NULL) : 0;

	return bytes > 0 && bytes < MOST_MEMORY ? bytes : 0;
}

static bool is_worth_telling(struct estimate estimate, double old)
{
	return estimate.significant && memory_can_tell(estimate.change) &&
	       fabs(estimate.change) > LEAST_PART * old;
}

/* The line of the run's process with that rank in size, from 0; NULL if it has fewer. */
static const char *process_line(const struct run *run, size_t rank)
{
	const char *line = header_note(&run->profile->header, NOTE_PROCESS_PEAKS);

	for (; line && rank; rank--)
		line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL;
	return memory_in_note(line) > 0 ? line : NULL;
}

/* The run's peak can be that of a process which ended too soon to be looked at. */
static bool lists_largest_process(const struct query *query, const struct run *run)
{
	SCRATCH_POOL(scratch, query->pool);
	struct idmap processes = {.pool = scratch};

	vec_each (task, &run->index->tasks)
		idmap_get_or_put(&processes, (uint32_t)task->pid, 0);
	return !processes.count || process_line(run, processes.count - 1) ||
	       2 * memory_in_note(process_line(run, 0)) > measure_of_run(run, MEASURE_MEMORY);
}

/* Processes pair by their rank in size, since the sides can have different names for them. */
static struct hidden_peak growth_of_rank(const struct query *query, uint32_t side, size_t rank)
{
	double *figures = pool_new_array(query->pool, double, query->run_count);
	struct hidden_peak peak = {0};

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		double bytes = memory_in_note(process_line(run, rank));

		if (run->side != 0 && run->side != side)
			continue;
		if (bytes <= 0 || (rank == 0 && lists_largest_process(query, run)))
			return peak;
		figures[run - query->runs] = bytes;
		*(run->side ? &peak.new : &peak.old) += bytes / query->sides[run->side].run_count;
	}
	struct estimate estimate = measure_test_figures(query, side, MEASURE_MEMORY, figures);
	const char *name = process_line(query->sides[side].runs, rank);

	name += strspn(name, "0123456789");
	name += *name == ' ';
	if (estimate.change > 0 && is_worth_telling(estimate, peak.old))
		peak.name = pool_strndup(query->pool, name, strcspn(name, "\n"));
	return peak;
}

struct memory_verdict memory_judge(const struct query *query, uint32_t side)
{
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		if (measure_of_run(run, MEASURE_MEMORY) <= 0)
			return (struct memory_verdict){0};
	struct memory_verdict verdict = {true, measure_mean(query, 0, MEASURE_MEMORY),
					 measure_mean(query, side, MEASURE_MEMORY),
					 .estimate = measure_test(query, side, MEASURE_MEMORY)};

	verdict.estimate.significant = is_worth_telling(verdict.estimate, verdict.old);
	for (size_t rank = 0; rank < MOST_PROCESS_PEAKS; rank++) {
		struct hidden_peak peak = growth_of_rank(query, side, rank),
				   *most = &verdict.hidden;

		if (peak.name && (!most->name || peak.new / peak.old > most->new / most->old))
			*most = peak;
	}
	return verdict;
}
