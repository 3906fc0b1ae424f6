/* Finds a JIT map. It has no build-id, and only its name ties it to a process. */
#include <time.h>
#include <unistd.h>

#include "symbols/find/verify.h"
#include "symbols/jit/jit_map.h"

enum {
	MAX_STAT_SIZE = 4096,
	EXIT_TIME_NS = 2000 * 1000 * 1000,
	/* In /proc/PID/stat, between the command and the start time. */
	FIELDS_BEFORE_START = 19
};

/* When the process that now has the map's pid began, by the wall clock; 0 if there is none. */
static int64_t start_of_process(struct search *search)
{
	const char *name = base_name(search->code->path);
	unsigned long pid = starts_with(name, "perf-") ? strtoul(name + 5, NULL, 10) : 0;
	const char *path = pool_printf(search->pool, "/proc/%lu/stat", pid);
	struct text line = text_of_file(search->pool, path, MAX_STAT_SIZE);

	line.at = memrchr(line.at, ')', text_size(line));
	if (!line.at)
		return 0;
	for (int field = 0; field <= FIELDS_BEFORE_START; field++)
		text_take_word(&line);

	int64_t ticks = strtoll(pool_strndup(search->pool, line.at, text_size(line)), NULL, 10);

	return stamp_clock_ns(CLOCK_REALTIME) - stamp_clock_ns(CLOCK_BOOTTIME) +
	       ticks * (1000000000 / sysconf(_SC_CLK_TCK));
}

/* A runtime can write its map as it exits, a little after its last sample. */
static bool written_later(const struct recording_site *site, const struct stamp *stamp)
{
	int64_t mtime = stamp->identity.mtime_ns;

	return (site->modified_ns && mtime > site->modified_ns) ||
	       (mtime > EXIT_TIME_NS && verify_timing(site, mtime - EXIT_TIME_NS) == TIMING_AFTER);
}

static struct judgement judge(struct search *search, const struct stamp *stamp)
{
	static const struct judgement verified = {BINARY_VERIFIED, NULL};
	static const struct judgement reused = {BINARY_STALE,
						"was written by a later process with the same pid"};
	const struct recording_site *site = search->site;

	if (!search_is_local(search))
		return (struct judgement){BINARY_UNVERIFIED,
					  "may be from another machine than the recording"};
	if (!written_later(site, stamp))
		return verified;
	int64_t started = start_of_process(search);

	if (started && verify_timing(site, started) == TIMING_AFTER) {
		if (stamp->identity.mtime_ns >= started)
			return reused;
	} else if (started) {
		return verified; /* the process that was recorded is still writing it */
	}
	/* A file that was made later can be a copy that the user has put back. */
	if (search->code->process_exited && stamp->identity.mtime_ns > site->modified_ns &&
	    stamp->created_ns && verify_timing(site, stamp->created_ns) != TIMING_AFTER)
		return reused;
	return (struct judgement){BINARY_UNVERIFIED,
				  "was written after the recording, perhaps by another process"};
}

static bool continues(struct symbol_list *later, struct symbol_list *earlier)
{
	struct text all = symbol_list_text(later), start = symbol_list_text(earlier);

	return text_size(all) >= text_size(start) &&
	       memcmp(all.at, start.at, text_size(start)) == 0;
}

/* What was read first stands, unless the file has only grown since. */
static void follow_held(struct search *search, struct symbol_list *list)
{
	struct symbol_list *held = binary_source(search->held->binary)->list;
	bool same_map = list && continues(list, held);

	search->source.list =
		same_map && text_size(symbol_list_text(list)) > text_size(symbol_list_text(held))
			? list
			: held;
	search->verification = search->held->verification;
	search->reason = search->held->reason;
}

/* The last version, held for another profile, that was read after this recording and is of it. */
static uint64_t score_held(void *object, const void *context)
{
	const struct search *search = context;
	const struct symbol_list *list = object;

	if (strcmp(list->path, search->code->path) != 0 ||
	    verify_timing(search->site, list->stamp.taken_ns) != TIMING_AFTER ||
	    written_later(search->site, &list->stamp))
		return 0;
	return (uint64_t)list->stamp.taken_ns;
}

static struct symbol_list *open_map(struct search *search, const char **problem)
{
	const char *recorded = search->code->path, *symfs = search->options->symfs;
	const char *places[] = {symfs ? search_rooted(search, recorded) : NULL,
				symfs ? search_rooted(search, base_name(recorded)) : NULL,
				recorded};
	struct file file;

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		/* What is wrong with a file that is there says more than that another is not. */
		bool is_last_resort = i + 1 == COUNT_OF(places) && !*problem;

		if (!search_open(search, places[i], &file, is_last_resort ? problem : NULL))
			continue;
		struct symbol_list *list =
			symbol_list_of_file(search->pool, &file, places[i], problem);

		if (!list)
			continue;
		if (jit_map_has_symbols(symbol_list_text(list)))
			return list;
		*problem = pool_printf(search->pool, "%s has no line of the form START SIZE NAME",
				       places[i]);
	}
	return NULL;
}

void find_jit_map(struct search *search)
{
	const char *problem = NULL;
	struct symbol_list *list = open_map(search, &problem);
	struct judgement judgement = {BINARY_MISSING, NULL};

	if (search->held) {
		follow_held(search, list);
		return;
	}
	if (list && strcmp(vec_last(&search->watched)->path, search->code->path) != 0)
		judgement = (struct judgement){BINARY_UNVERIFIED, "comes from --symfs"};
	else if (list)
		judgement = judge(search, &list->stamp);
	if (list && judgement.verification <= BINARY_UNVERIFIED) {
		search->source.list = list;
	} else if (search_is_local(search)) {
		search->source.list =
			registry_best(search->pool, REGISTRY_SYMBOL_LIST, score_held, search);
		judgement.verification =
			search->source.list ? BINARY_VERIFIED : judgement.verification;
	}
	if (judgement.verification == BINARY_VERIFIED)
		search_accept(search);
	else if (!list)
		search_conclude(search, BINARY_MISSING,
				"%s; have the runtime write this map of its generated code (node "
				"--perf-basic-prof, java -XX:+DumpPerfMapAtExit, python -X perf)",
				problem);
	else
		search_conclude(
			search, judgement.verification,
			"%s %s, so %s; record again, and keep a copy of the map for --symfs",
			list->path, judgement.why,
			search->source.list ? "its names may be wrong"
					    : "its samples have no names");
}
