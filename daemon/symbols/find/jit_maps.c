/* Finds a JIT map or a jitdump. Neither has a build-id, and only its name ties it to a process. */
#include "symbols/find/process.h"
#include "symbols/find/stored.h"
#include "symbols/find/verify.h"
#include "symbols/jit/jit_archive.h"
#include "symbols/jit/jit_map.h"
#include "symbols/jit/jitdump.h"

enum {
	EXIT_TIME_NS = 2000 * 1000 * 1000,
	/* A process's start is known only to a clock tick, and file times lag by as much. */
	START_ERROR_NS = 30 * 1000 * 1000
};

static bool seeks_jitdump(const struct search *search)
{
	return ends_with(search->code->path, ".dump");
}

static uint32_t pid_of_map(const struct search *search)
{
	const char *name = base_name(search->code->path);

	return starts_with(name, "perf-") ? (uint32_t)strtoul(name + 5, NULL, 10)
					  : search->code->pid;
}

/* When the process that now has the map's pid began, by the wall clock; 0 if there is none. */
static int64_t start_of_process(struct search *search)
{
	return process_start_ns(search->pool, pid_of_map(search));
}

/* If the recorded process is running in a container, where it has its map; else NULL. */
static const char *map_in_container(struct search *search)
{
	int64_t started =
		search_is_local(search) && !seeks_jitdump(search) ? start_of_process(search) : 0;

	return started && verify_timing(search->site, started) != TIMING_AFTER
		       ? process_private_jit_map(search->pool, pid_of_map(search))
		       : NULL;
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

static struct symbol_list *open_map(struct search *search, const char *own_path,
				    const char **problem)
{
	const char *recorded = search->code->path, *symfs = search->options->symfs;
	const char *places[] = {symfs ? search_rooted(search, recorded) : NULL,
				symfs ? search_rooted(search, base_name(recorded)) : NULL,
				own_path};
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
		if ((seeks_jitdump(search) ? jitdump_has_header
					   : jit_map_has_symbols)(symbol_list_text(list)))
			return list;
		*problem = pool_printf(search->pool, "%s has no %s", places[i],
				       seeks_jitdump(search) ? "jitdump's header"
							     : "line of the form START SIZE NAME");
	}
	return NULL;
}

/* Every start of a container has the same pids, so its /tmp may have the map of an earlier one. */
static struct judgement judge_in_container(struct search *search, const struct stamp *stamp)
{
	if (stamp->identity.mtime_ns < start_of_process(search) - START_ERROR_NS)
		return (struct judgement){BINARY_STALE,
					  "was written by an earlier process with the same pid"};
	return (struct judgement){BINARY_VERIFIED, NULL};
}

/* A stored map that was doubtful will do only if no other can be used. */
static bool use_stored(struct search *search, enum verification of_other)
{
	const char *doubt;
	struct symbol_list *list =
		of_other == BINARY_VERIFIED ? NULL : stored_jit_map(search, &doubt);

	if (!list || (doubt && of_other == BINARY_UNVERIFIED))
		return false;
	search->source.list = list;
	if (doubt)
		search_conclude(search, BINARY_UNVERIFIED, "%s", doubt);
	else
		search_accept(search);
	return true;
}

/* A sealed recording has its own copy. */
static bool use_archived(struct search *search)
{
	SCRATCH_POOL(scratch, search->pool);
	struct archived_file file =
		jit_archive_find(search->site->kept_runtime_files, search->code->path);
	struct text text = text_size(file.packed) ? jit_archive_unpack(scratch, file) : file.packed;

	if (!text_size(text))
		return false;
	search->source.list =
		symbol_list_of_text(search->pool, text, search->code->path, file.mtime_ns);
	search_accept(search);
	return true;
}

void find_jit_map(struct search *search)
{
	if (use_archived(search))
		return;
	const char *problem = NULL, *in_container = map_in_container(search);
	const char *own_path = in_container ? in_container : search->code->path;
	struct symbol_list *list = open_map(search, own_path, &problem);
	struct judgement judgement = {BINARY_MISSING, NULL};

	if (search->held) {
		follow_held(search, list);
		return;
	}
	if (list && strcmp(vec_last(&search->watched)->path, own_path) != 0)
		judgement = (struct judgement){BINARY_UNVERIFIED, "comes from --symfs"};
	else if (list)
		judgement = in_container ? judge_in_container(search, &list->stamp)
					 : judge(search, &list->stamp);
	if (use_stored(search, judgement.verification))
		return;
	if (list && judgement.verification <= BINARY_UNVERIFIED) {
		search->source.list = list;
	} else if (search_is_local(search) && !in_container) {
		search->source.list =
			registry_best(search->pool, REGISTRY_SYMBOL_LIST, score_held, search);
		judgement.verification =
			search->source.list ? BINARY_VERIFIED : judgement.verification;
	}
	if (judgement.verification == BINARY_VERIFIED)
		search_accept(search);
	else if (!list && seeks_jitdump(search))
		search_conclude(
			search, BINARY_MISSING,
			"%s; put the runtime's jitdump back, or give its folder with --symfs",
			problem);
	else if (!list)
		search_conclude(
			search, BINARY_MISSING,
			"%s; record with 'perfq record', or have the runtime write this map (node "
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
