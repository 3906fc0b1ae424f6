/* Says why code has no name, and where a name is a guess. */
#include "query/caveats.h"

/* Below these shares, in percent, a warning would be on every recording and be read on none. */
#define NOTABLE_WITHOUT_SYMBOLS 10.0
#define NOTABLE_GUESS 0.5

static int32_t process_most_in(const struct review *review, uint32_t dso)
{
	const struct run *run = review->run;
	uint64_t *by_task = pool_new_array(review->scratch, uint64_t, run->index->tasks.count);
	uint32_t most = 0;

	for (size_t i = 0; i < run->samples->groups.count; i++) {
		const struct group *group = &run->samples->groups.items[i];

		if (run->index->frames.items[group->leaf].dso == dso)
			by_task[group->task] += run->weights[i].period;
		if (by_task[group->task] > by_task[most])
			most = group->task;
	}
	return run->index->tasks.items[most].pid;
}

static const char *why_unmapped(const struct review *review, uint32_t dso)
{
	if (review->run->profile->imported_from)
		return "the profiler wrote neither names nor a file for them";
	if (dso == DSO_UNKNOWN_KERNEL)
		return "perf was not allowed to see where the kernel lies; record as root, or "
		       "after `sudo sysctl kernel.kptr_restrict=0`";
	int32_t pid = process_most_in(review, dso);

	if (history_has_maps(&review->run->profile->history, (uint32_t)pid))
		return "their mappings were lost, or they are a virtual machine's; record with a "
		       "larger -m";
	return pool_printf(review->scratch,
			   "it has none at all for process %d. perf finds none if it attaches "
			   "after the main thread has exited, or may not read /proc/PID/maps; "
			   "start the program under `perf record`",
			   pid);
}

static const char *mend_for_unnamed(const struct dso *dso)
{
	if (dso->code.kind == CODE_JIT)
		return "the runtime lists only some of its code there, and a map that is written "
		       "at exit lacks what was freed before; record a jitdump";
	if (dso->code.kind == CODE_DESCRIBED)
		return "the profiler found no names for it; give the profiler its debug file";
	if (dso->code.kind == CODE_NONE)
		return "it is no file, and nothing lists its functions";
	return "install its debug file, or build it unstripped";
}

static void warn_of_unnamed(const struct review *review, const struct dso_cost *cost)
{
	const struct run *run = review->run;
	const struct dso *dso = profile_dso(run->profile, cost->dso);

	if (cost->dso == DSO_UNKNOWN || cost->dso == DSO_UNKNOWN_KERNEL)
		warnings_add_share(review->query->warnings, "missing-mappings", run->path,
				   review_share(review, cost->unnamed),
				   "%.1f%% of %s is at addresses for which it has no mapping: %s",
				   review_share(review, cost->unnamed), run->path,
				   why_unmapped(review, cost->dso));
	else
		warnings_add_share(review->query->warnings, "missing-symbols", run->path,
				   review_share(review, cost->unnamed),
				   "%.1f%% of %s is in code of %s that has no symbol; %s",
				   review_share(review, cost->unnamed), run->path, dso->code.path,
				   mend_for_unnamed(dso));
}

/* A missing or stale binary has a warning of its own, and so have waits without stacks. */
static bool needs_explaining(const struct run *run, const struct dso_cost *cost)
{
	const struct dso *dso = profile_dso(run->profile, cost->dso);

	if (!cost->unnamed || dso->is_one_function ||
	    (cost->dso == DSO_UNKNOWN && event_is_derived(run->event)))
		return false;
	return dso->code.kind == CODE_NONE || run->dsos[cost->dso].binding->binary;
}

static void warn_of_guesses(const struct review *review, const struct dso_cost *cost)
{
	const struct run *run = review->run;
	const char *path = profile_dso(run->profile, cost->dso)->code.path;

	if (review_share(review, cost->contested) >= NOTABLE_GUESS)
		warnings_add_share(
			review->query->warnings, "reused-code", run->path,
			review_share(review, cost->contested),
			"%.1f%% of %s is at addresses that %s gives to several functions, and "
			"is named after the last. For exact names, have the runtime write a "
			"jitdump, and record with `-k mono`",
			review_share(review, cost->contested), run->path, path);
	if (review_share(review, cost->inferred) >= NOTABLE_GUESS)
		warnings_add_share(
			review->query->warnings, "inferred-binary", run->path,
			review_share(review, cost->inferred),
			"%.1f%% of %s is in anonymous memory that took the place of code of "
			"%s, as for huge pages. Its names are inferred from that file, and "
			"are wrong if the code is no copy",
			review_share(review, cost->inferred), run->path, path);
}

void review_names(const struct review *review, const struct dso_cost *costs)
{
	const struct run *run = review->run;
	const struct dso_cost *largest = NULL;
	uint64_t scattered = 0;
	size_t count = 0;

	for (const struct dso_cost *cost = costs; cost < costs + profile_dso_count(run->profile);
	     cost++) {
		warn_of_guesses(review, cost);
		if (!needs_explaining(run, cost))
			continue;
		if (review_share(review, cost->unnamed) >= NOTABLE_WITHOUT_SYMBOLS) {
			warn_of_unnamed(review, cost);
			continue;
		}
		scattered += cost->unnamed;
		count++;
		if (!largest || cost->unnamed > largest->unnamed)
			largest = cost;
	}
	if (largest && review_share(review, scattered) >= NOTABLE_WITHOUT_SYMBOLS)
		warnings_add_share(
			review->query->warnings, "missing-symbols", run->path,
			review_share(review, scattered),
			"%.1f%% of %s is in code that has no symbol, in %zu binaries and most "
			"of all in %s; install their debug files, or build them unstripped",
			review_share(review, scattered), run->path, count,
			profile_dso(run->profile, largest->dso)->code.path);
}
