/* The warnings of a query: what its recordings, binaries and stacks leave in doubt. */
#include "query/caveats.h"
#include "base/hash.h"
#include "base/job.h"
#include "base/path.h"
#include "perfdata/notes.h"
#include "proto/notes.h"
#include "query/match/match.h"
#include "query/stages.h"

enum {
	LISTED_BINARIES = 5
};

/* Below these shares, in percent, a warning would be on every recording and be read on none. */
#define NOTABLE_WITHOUT_LINES 10.0
#define NOTABLE_OTHER_BUILD 1.0
#define NOTABLE_OTHER_PROGRAM 50.0
#define NOTABLE_WITHOUT_INLINING 1.0

static int heaviest_first(const void *left, const void *right)
{
	const struct dso_cost *a = left, *b = right;

	return a->period != b->period ? COMPARE(b->period, a->period) : COMPARE(a->dso, b->dso);
}

enum {
	FRAME_UNNAMED = 1,
	FRAME_CONTESTED = 2,
	FRAME_INFERRED = 4,
	FRAME_KINDS = 8
};

/* The value has, for each frame that has names, its dso times FRAME_KINDS, plus its flags. */
static struct error *classify_frames(struct pool *pool, void *context, const void **out)
{
	const struct run *run = context;
	uint32_t *kinds = pool_new_array(pool, uint32_t, run->index->frames.count);

	for (uint32_t id = 0; id < run->index->frames.count; id++) {
		const struct frame *frame = &run->index->frames.items[id];
		const struct dso *dso = profile_dso(run->profile, frame->dso);

		job_poll_at(id);
		kinds[id] = frame->dso * FRAME_KINDS;
		if (run->first_step[id] == run->first_step[id + 1])
			continue;
		struct code_point point = run_code_point(run, id);

		if (point.symbol == NO_ID)
			kinds[id] |= FRAME_UNNAMED;
		else if (dso->code.kind == CODE_JIT &&
			 binary_symbol(point.binary, point.symbol)->is_contested)
			kinds[id] |= FRAME_CONTESTED;
		if (dso_was_moved_at(dso, frame->offset))
			kinds[id] |= FRAME_INFERRED;
	}
	*out = kinds;
	return NULL;
}

static struct dso_cost *cost_by_dso(struct review *review)
{
	const struct run *run = review->run;
	uint32_t dso_count = profile_dso_count(run->profile);
	struct dso_cost *costs = pool_new_array(review->scratch, struct dso_cost, dso_count);
	uint64_t *by_kind = pool_array(review->scratch, dso_count, FRAME_KINDS * sizeof(uint64_t));
	struct memo_key key = memo_key_on(review->scratch, review->query->pairing);

	memo_key_add(&key, run - review->query->runs);
	const uint32_t *kinds =
		memo_value(memo_require(review->scratch, &key, classify_frames, (void *)run));

	for (size_t group = 0; group < run->samples->groups.count; group++)
		if (run->weights[group].period)
			by_kind[kinds[run->samples->groups.items[group].leaf]] +=
				run->weights[group].period;
	for (uint32_t kind = 0; kind < dso_count * FRAME_KINDS; kind++) {
		struct dso_cost *cost = &costs[kind / FRAME_KINDS];

		cost->dso = kind / FRAME_KINDS;
		cost->period += by_kind[kind];
		cost->unnamed += kind & FRAME_UNNAMED ? by_kind[kind] : 0;
		cost->contested += kind & FRAME_CONTESTED ? by_kind[kind] : 0;
		cost->inferred += kind & FRAME_INFERRED ? by_kind[kind] : 0;
		review->selected += by_kind[kind];
	}
	qsort(costs, dso_count, sizeof(*costs), heaviest_first);
	return costs;
}

static void warn_of_verdict(const struct review *review, const struct dso_cost *costs,
			    enum verification verdict, const char *code)
{
	const struct run *run = review->run;
	uint64_t unlisted_period = 0;
	size_t count = 0;

	for (const struct dso_cost *cost = costs; cost < costs + profile_dso_count(run->profile);
	     cost++) {
		const struct binding *binding = run->dsos[cost->dso].binding;

		if (!binding || binding->verification != verdict ||
		    (!cost->period && !review->query->names_all_frames))
			continue;
		if (++count > LISTED_BINARIES)
			unlisted_period += cost->period;
		else if (cost->period)
			warnings_add_share(review->query->warnings, code, run->path,
					   review_share(review, cost->period), "%s (%.1f%% of %s)",
					   binding->reason, review_share(review, cost->period),
					   run->path);
		else
			warnings_add_share(review->query->warnings, code, run->path, 0,
					   "%s (only callers in %s)", binding->reason, run->path);
	}
	if (count > LISTED_BINARIES)
		warnings_add_share(
			review->query->warnings, code, run->path,
			review_share(review, unlisted_period),
			"likewise for %zu more binaries (%.1f%% of %s); `perfq info` lists them",
			count - LISTED_BINARIES, review_share(review, unlisted_period), run->path);
}

static bool lacks_lines(const struct review *review, uint32_t dso)
{
	const struct query_request *request = review->query->request;
	struct binary *binary = review->run->dsos[dso].binding->binary;

	return (request->needs & (NEED_LINES | NEED_BRANCHES)) == NEED_LINES &&
	       !request->warns_of_its_sources &&
	       profile_dso(review->run->profile, dso)->code.kind == CODE_FILE && binary &&
	       !functions_have_lines(binary) &&
	       !(review->query->hides_runtimes &&
		 dso_name_is_runtime(profile_dso(review->run->profile, dso)->name));
}

/* A binary that is not at hand, or is in an imported profile, is known only by its build-id. */
static bool are_other_builds(const struct run *a, uint32_t in_a, const struct run *b, uint32_t in_b)
{
	const struct dso *dsos[] = {profile_dso(a->profile, in_a), profile_dso(b->profile, in_b)};
	const struct binary *binaries[] = {a->dsos[in_a].binding->binary,
					   b->dsos[in_b].binding->binary};

	if (dsos[0]->code.build_id.size && dsos[1]->code.build_id.size)
		return !build_id_equal(&dsos[0]->code.build_id, &dsos[1]->code.build_id);
	return dsos[0]->code.kind == CODE_FILE && binaries[0] && binaries[1] &&
	       !match_is_one_build(binaries[0], binaries[1]);
}

/* Whether the side's first run has this binary too, but only in other builds. */
static bool is_another_build(const struct review *review, uint32_t id)
{
	const struct run *run = review->run, *first = review->query->sides[run->side].runs;
	const struct dso *own = profile_dso(run->profile, id);
	bool seen = false;

	if (dso_is_jit(own) || (own->code.kind != CODE_FILE && !dso_is_program(own)))
		return false;
	for (uint32_t other = 0; other < profile_dso_count(first->profile); other++) {
		if (!first->dsos[other].binding ||
		    first->dsos[other].binary != run->dsos[id].binary)
			continue;
		if (!are_other_builds(run, id, first, other))
			return false;
		seen = true;
	}
	return seen;
}

/* Whether the side's first run did not even map this binary, as when two builds have two names. */
static bool is_another_program(const struct review *review, uint32_t id)
{
	const struct run *run = review->run, *first = review->query->sides[run->side].runs;
	const struct dso *own = profile_dso(run->profile, id);

	if (dso_is_jit(own) || own->code.kind != CODE_FILE || path_is_of_system(own->code.path))
		return false;
	for (uint32_t other = 0; other < profile_dso_count(first->profile); other++) {
		const struct dso *dso = profile_dso(first->profile, other);

		if (same_text(dso->name, own->name) ||
		    build_id_equal(&dso->code.build_id, &own->code.build_id))
			return false;
	}
	return true;
}

/* A command such as `go test` links its program anew in each run, from the same sources. */
static bool is_of_first_runs_tree(const struct review *review)
{
	const struct header *own = &review->run->profile->header,
			    *first = &review->query->sides[review->run->side].runs->profile->header;

	return header_note(own, NOTE_COMPARISON) &&
	       same_text(header_note(own, NOTE_COMPARISON), header_note(first, NOTE_COMPARISON)) &&
	       same_text(header_note(own, NOTE_TREE), header_note(first, NOTE_TREE));
}

static void warn_of_mixed_builds(const struct review *review, const struct dso_cost *cost)
{
	const struct run *run = review->run;
	const char *path = profile_dso(run->profile, cost->dso)->code.path;
	double share = review_share(review, cost->period);
	bool is_rebuilt = share >= NOTABLE_OTHER_BUILD && is_another_build(review, cost->dso);

	if ((is_rebuilt || (share > NOTABLE_OTHER_PROGRAM && review->query->side_count > 1 &&
			    is_another_program(review, cost->dso))) &&
	    !is_of_first_runs_tree(review))
		warnings_add_share(review->query->warnings, "mixed-builds", run->path, share,
				   is_rebuilt ? "%s ran another build of %s than %s; put each "
						"build on its own side of --vs"
					      : "%s ran %s, and %s did not; put each program on "
						"its own side of --vs",
				   run->path, path, review->query->sides[run->side].runs->path);
}

static void warn_of_binary(const struct review *review, const struct dso_cost *cost)
{
	const struct run *run = review->run;
	const char *path = profile_dso(run->profile, cost->dso)->code.path;

	if (review_share(review, cost->period) >= NOTABLE_WITHOUT_LINES &&
	    lacks_lines(review, cost->dso))
		warnings_add_share(
			review->query->warnings, "no-lines", run->path,
			review_share(review, cost->period),
			"%.1f%% of %s is in %s, which has no line information; build it with "
			"-g, or install its debug file",
			review_share(review, cost->period), run->path, path);
	if (review_share(review, cost->period) >= NOTABLE_WITHOUT_INLINING &&
	    run->dsos[cost->dso].names->missing_debug_file)
		warnings_add_share(
			review->query->warnings, "missing-debug-file", run->path,
			review_share(review, cost->period),
			"%s, a part of the debug information of %s (%.1f%% of %s), is missing "
			"or of another build, so inlined functions can count as their "
			"callers; put it back, and run `perfq unload`",
			run->dsos[cost->dso].names->missing_debug_file, path,
			review_share(review, cost->period), run->path);
	warn_of_mixed_builds(review, cost);
}

static void warn_of_binaries(struct review *review)
{
	const struct dso_cost *costs = cost_by_dso(review);

	warn_of_verdict(review, costs, BINARY_STALE, "stale-binary");
	warn_of_verdict(review, costs, BINARY_MISSING, "missing-binary");
	warn_of_verdict(review, costs, BINARY_UNVERIFIED, "unverified-binary");
	review_names(review, costs);
	for (uint32_t i = 0; i < profile_dso_count(review->run->profile); i++)
		warn_of_binary(review, &costs[i]);
}

static void warn_of_waits(const struct review *review)
{
	const struct run *run = review->run;

	if (run->samples->untimed && run->time.ranges.count)
		warnings_add(
			review->query->warnings, "untimed-samples",
			"the time filter leaves out %zu samples of %s in %s, which are sums of "
			"its short waits and have no time; record with a lower --off-cpu-thresh",
			run->samples->untimed, run->event->name, run->path);
	if (event_is_derived(run->event) && run->profile->header.switch_stack_event == NO_ID)
		warnings_add(review->query->warnings, "no-wait-stacks",
			     "%s says how long threads waited, but not where. For that, run `perfq "
			     "record` as root, or after `sudo sysctl kernel.perf_event_paranoid=1`",
			     run->path);
}

/* The file of the sampled line where the query has lines, and otherwise that of the function. */
static const struct source_file *file_of_frame(const struct query *query, const struct run *run,
					       uint32_t frame)
{
	const struct pairs *pairs = &query->pairs;
	const struct step *step = run_steps(run, frame).last;
	const struct name_entry *entry =
		pairs->functions.items[step->function].sides[run->side].entry;

	if (step->line != NO_ID)
		return pairs->files.items[pairs->lines.items[step->line].file]
			.sides[run->side]
			.file;
	return entry && entry->function ? entry->function->file : NULL;
}

/* The matcher warns of sources before samples are known by function, so the shares come here. */
static void weigh_source_warnings(const struct query *query, uint32_t side)
{
	SCRATCH_POOL(scratch, query->pool);
	const struct run *run = query->sides[side].runs;
	const struct pairs *pairs = &query->pairs;
	struct idmap by_path = {.pool = scratch};
	double total = 0;

	vec_each (file, &pairs->files)
		if (file->sides[side].warning)
			idmap_put(&by_path, hash_text(file->sides[side].file->path, 0),
				  (uint32_t)file->sides[side].warning - 1);
	if (!by_path.count)
		return;
	uint64_t *by_frame = pool_new_array(scratch, uint64_t, run->index->frames.count);

	for (size_t group = 0; group < run->samples->groups.count; group++) {
		by_frame[run->samples->groups.items[group].leaf] += run->weights[group].period;
		total += (double)run->weights[group].period;
	}
	for (uint32_t frame = 0; frame < run->index->frames.count; frame++) {
		const struct source_file *file =
			by_frame[frame] ? file_of_frame(query, run, frame) : NULL;
		uint32_t at = file ? idmap_get(&by_path, hash_text(file->path, 0)) : NO_ID;

		if (at == NO_ID)
			continue;
		query->warnings->list.items[at].recording = run->path;
		query->warnings->list.items[at].share += 100 * (double)by_frame[frame] / total;
	}
}

/*
 * A small share is harmless only if the answer is about all samples. And a binary or a source with
 * little cost of its own can still be on every stack.
 */
void stage_mark_minor_warnings(const struct query *query)
{
	static const char *const of_code[] = {"stale-binary", "missing-binary", "unverified-binary",
					      "stale-source", "missing-source"};
	const struct query_request *request = query->request;

	warnings_mark_if_minor(query->warnings, "lost-samples");
	warnings_mark_if_minor(query->warnings, "throttled");
	if (request->dsos.count || request->symbols.count || request->subject ||
	    request->warns_of_its_sources)
		return;
	warnings_mark_if_minor(query->warnings, "cut-stacks");
	warnings_mark_if_minor(query->warnings, "missing-caller");
	for (size_t i = 0; i < COUNT_OF(of_code) && !query->names_all_frames; i++)
		warnings_mark_if_minor(query->warnings, of_code[i]);
}

/* A run may well have no waits, in all or in a benchmark, or none of those that another has. */
static bool may_select_nothing(const struct query *query, const struct run *run)
{
	bool is_expected = !run->samples->count || run->figures.count;

	for (uint32_t other = 0; other < query->run_count; other++)
		is_expected |= query->runs[other].total.samples > 0;
	return is_expected && event_is_wait(run->event);
}

void stage_add_caveats(struct query *query)
{
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		SCRATCH_POOL(scratch, query->pool);
		struct review review = {query, run, scratch, 0};

		profile_add_warnings(run->profile, run->path, query->warnings);
		warn_of_binaries(&review);
		warn_of_waits(&review);
		if (!review.selected && !may_select_nothing(query, run))
			warnings_add(query->warnings, "nothing-selected",
				     "no sample of %s in %s passes the filters", run->event->name,
				     run->path);
		if (!query->names_all_frames || query->uses_branches)
			continue;
		if (event_stack_method(run->event) != event_stack_method(query->runs->event))
			warnings_add(query->warnings, "events-differ",
				     "the stacks of %s and of %s were recorded in different ways, "
				     "so callers can seem to come or go; record both with the same "
				     "--call-graph",
				     query->runs->path, run->path);
		review_stacks(&review);
	}
	for (uint32_t side = 0; side < query->side_count; side++)
		weigh_source_warnings(query, side);
}
