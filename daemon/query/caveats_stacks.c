/* Says which stacks lack frames, and why. */
#include <inttypes.h>

#include "base/job.h"
#include "profile/chain.h"
#include "proto/protocol.h"
#include "query/caveats.h"
#include "query/samples_summary.h"
#include "symbols/unwind/unwind.h"

/* Below these shares, in percent, a warning would be on every recording and be read on none. */
#define NOTABLE_AT_DEPTH_LIMIT 0.5
#define NOTABLE_WITHOUT_CALLER 1.0
#define NOTABLE_IF_EXPECTED 10.0
#define NOTABLE_PART_OF_ELAPSED 0.02

/* Whole stacks of fewer frames are often the deepest of a recording. */
enum {
	LOWEST_INFERRED_LIMIT = 16
};

enum {
	HANDFUL_OF_STACKS = 5
};

/*
 * A cause that every healthy program meets now and then is `expected`. That, and a handful of
 * stacks in a short run, are worth reading of only if they are a good part of the recording.
 */
static void warn_of_cut(const struct review *review, struct weight cut, const char *cause,
			bool is_expected)
{
	double share = review_share(review, cut.period);

	/* One short wait can be all the waiting that a run has, and still not matter. */
	if (event_is_wait(review->run->event) &&
	    (double)cut.period < NOTABLE_PART_OF_ELAPSED * run_elapsed(review->run))
		return;
	struct warning *added = warnings_add_share(
		review->query->warnings, "cut-stacks", review->run->path, share,
		"%" PRIu64 " %s (%.1f%% of %s) stopped short: %s", cut.samples,
		cut.samples == 1 ? "stack" : "stacks", share, review->run->path, cause);

	added->is_ordinary =
		(is_expected || cut.samples < HANDFUL_OF_STACKS) && share < NOTABLE_IF_EXPECTED;
}

#define FRAME_POINTERS_MEND                                                               \
	"for whole stacks, build with -fno-omit-frame-pointer (Go has them), and record " \
	"with -g (`--perf=-g` in compare)"

static void warn_of_failed_walks(const struct review *review)
{
	static const char *const causes[STACK_CUT_COUNT] = {
		[STACK_COPY_TOO_SMALL] =
			"the copy of the stack was too small; record with `--call-graph "
			"dwarf,65528` (`--perf=--call-graph=dwarf,65528` in compare)",
		[STACK_WITHOUT_RULE] = "they reach code that cannot be unwound, because its binary "
				       "or its call-frame information is missing",
		[STACK_USER_PART_MISSING] = "the kernel never delivered their user-space frames",
		[STACK_PAGE_UNTOUCHED] = "their callers lie beyond a page of the stack that was "
					 "never touched, as in a large unused buffer, and the "
					 "kernel copies no further; " FRAME_POINTERS_MEND,
		[STACK_CONTINUES_ELSEWHERE] =
			"their callers are on another stack, as under a signal handler with its "
			"own stack or a call from Go to C; " FRAME_POINTERS_MEND,
	};
	const struct run *run = review->run;
	struct weight cut[STACK_CUT_COUNT] = {0};

	for (size_t group = 0; group < run->samples->groups.count; group++)
		if (run->samples->groups.items[group].cut != STACK_WHOLE)
			weight_add(&cut[run->samples->groups.items[group].cut],
				   run->weights[group]);
	for (size_t cause = 0; cause < STACK_CUT_COUNT; cause++) {
		if (!cut[cause].samples || !causes[cause])
			continue;
		if (cause == STACK_COPY_TOO_SMALL &&
		    run->event->stack_copy_size >= LARGEST_STACK_COPY)
			warn_of_cut(review, cut[cause],
				    "they are deeper than the 64 KiB that perf can copy, so only "
				    "their inner frames are known",
				    true);
		else
			warn_of_cut(review, cut[cause], causes[cause],
				    cause == STACK_PAGE_UNTOUCHED ||
					    cause == STACK_CONTINUES_ELSEWHERE);
	}
}

struct stack_depth {
	uint32_t depth, outermost_frame;
};

struct stack_depths {
	struct stack_depth *by_node;
	bool *has_caller; /* by frame: some stack shows mapped code above it */
	uint32_t deepest;
};

static struct stack_depths measure_stacks(const struct review *review)
{
	const struct index *index = review->run->index;
	const struct trie_node *nodes = index->stacks.nodes.items;
	struct stack_depths depths = {
		pool_new_array(review->scratch, struct stack_depth, index->stacks.nodes.count),
		pool_new_array(review->scratch, bool, index->frames.count), 0};

	for (size_t node = TRIE_ROOT + 1; node < index->stacks.nodes.count; node++) {
		struct stack_depth above = depths.by_node[nodes[node].parent];

		depths.by_node[node] = (struct stack_depth){
			above.depth + 1, above.depth ? above.outermost_frame : nodes[node].label};
		if (above.depth &&
		    index->frames.items[nodes[nodes[node].parent].label].dso != DSO_UNKNOWN)
			depths.has_caller[nodes[node].label] = true;
	}
	vec_each (group, &review->run->samples->groups)
		depths.deepest = GREATER(depths.deepest, depths.by_node[group->stack].depth);
	return depths;
}

static bool has_link_register(const struct run *run)
{
	return chain_has_link_register(&run->profile->header, run->event);
}

/* People choose round limits, such as 64, 100 or 255. */
static bool could_be_a_limit(uint32_t depth)
{
	return depth >= LOWEST_INFERRED_LIMIT &&
	       (depth % 8 == 0 || depth % 8 == 7 || depth % 10 == 0);
}

/*
 * The limit that the depth of the deepest stacks suggests, or 0. A caller from the link register
 * comes on top of the frames that the kernel counted.
 */
static uint32_t suggested_limit(const struct run *run, uint32_t deepest)
{
	if (deepest && has_link_register(run) && could_be_a_limit(deepest - 1))
		return deepest - 1;
	return could_be_a_limit(deepest) ? deepest : 0;
}

/*
 * Unless the event has a limit of its own, the recording does not say what the kernel's was. If
 * that is not the usual one, it shows in deepest stacks that begin with a frame known to have
 * callers.
 */
static bool is_at_limit(const struct run *run, const struct stack_depths *depths,
			const struct group *group)
{
	struct stack_depth own = depths->by_node[group->stack];
	uint32_t limit = suggested_limit(run, depths->deepest);

	if (run->event->max_stack || (group->cut == STACK_AT_DEPTH_LIMIT &&
				      depths->deepest - has_link_register(run) <= USUAL_MAX_STACK))
		return group->cut == STACK_AT_DEPTH_LIMIT;
	return limit && own.depth >= limit && depths->has_caller[own.outermost_frame];
}

/* Code that uses the frame pointer for other data sends the walk through junk, or in a circle. */
static bool is_astray(const struct run *run, uint32_t outermost_frame)
{
	struct code_point point = run_code_point(run, outermost_frame);

	return run->index->frames.items[outermost_frame].dso == DSO_UNKNOWN ||
	       (point.binary && unwind_skips_caller(point.binary, point.address));
}

/* A cheaper walk than measure_stacks(), after which most recordings need no other. */
static bool may_reach_a_limit(const struct review *review)
{
	const struct run *run = review->run;
	const struct trie *stacks = &run->index->stacks;
	uint32_t *depths = pool_new_array(review->scratch, uint32_t, stacks->nodes.count);
	uint32_t deepest = 0;

	for (size_t node = TRIE_ROOT + 1; node < stacks->nodes.count; node++)
		depths[node] = depths[stacks->nodes.items[node].parent] + 1;
	vec_each (group, &run->samples->groups) {
		if (group->cut == STACK_AT_DEPTH_LIMIT)
			return true;
		deepest = GREATER(deepest, depths[group->stack]);
	}
	return suggested_limit(run, deepest) != 0;
}

/* The groups whose stacks end at a limit of depth. */
struct limited_stacks {
	uint32_t deepest;
	id_vec deep, astray;
};

static struct error *find_limited_stacks(struct pool *pool, void *context, const void **out)
{
	const struct review *review = context;
	const struct run *run = review->run;
	struct limited_stacks *limited = pool_new(pool, struct limited_stacks);

	*out = limited;
	if (!may_reach_a_limit(review))
		return NULL;
	struct stack_depths depths = measure_stacks(review);
	struct idmap astray_by_frame = {.pool = review->scratch};

	limited->deepest = depths.deepest;
	for (uint32_t i = 0; i < run->samples->groups.count; i++) {
		const struct group *group = &run->samples->groups.items[i];

		if (!is_at_limit(run, &depths, group))
			continue;
		uint32_t frame = depths.by_node[group->stack].outermost_frame;

		if (idmap_get(&astray_by_frame, frame) == NO_ID)
			idmap_put(&astray_by_frame, frame, is_astray(run, frame));
		id_vec *list =
			idmap_get(&astray_by_frame, frame) ? &limited->astray : &limited->deep;

		vec_push(pool, list, i);
	}
	return NULL;
}

static struct memo_key key_of_run(const struct review *review)
{
	struct memo_key key = samples_key(review->scratch, review->run, review->run->samples);

	key.basis = review->query->pairing;
	memo_key_add(&key, (uintptr_t)review->run->dsos);
	return key;
}

static struct weight sum_groups(const struct run *run, const id_vec *groups)
{
	struct weight sum = {0};

	vec_each (group, groups)
		weight_add(&sum, run->weights[*group]);
	return sum;
}

static void warn_of_depth_limit(const struct review *review)
{
	const struct run *run = review->run;
	struct memo_key key = key_of_run(review);
	const struct limited_stacks *limited = memo_value(
		memo_require(review->scratch, &key, find_limited_stacks, (void *)review));
	struct weight deep = sum_groups(run, &limited->deep),
		      astray = sum_groups(run, &limited->astray);
	uint32_t limit = run->event->max_stack;

	if (review_share(review, astray.period) >= NOTABLE_AT_DEPTH_LIMIT)
		warn_of_cut(review, astray,
			    "the walk went astray in code without frame pointers; build with "
			    "-fno-omit-frame-pointer, or record with `--call-graph dwarf`",
			    false);
	if (review_share(review, deep.period) < NOTABLE_AT_DEPTH_LIMIT)
		return;
	if (!limit)
		limit = suggested_limit(run, limited->deepest);
	if (run->event->max_stack && limit != USUAL_MAX_STACK)
		warn_of_cut(review, deep,
			    pool_printf(review->scratch,
					"they reach the recording's limit of %" PRIu32
					" frames; raise N in `--call-graph fp,N`, and above 127 "
					"also kernel.perf_event_max_stack",
					limit),
			    false);
	else
		warn_of_cut(review, deep,
			    pool_printf(review->scratch,
					"they reach the kernel's limit of %" PRIu32
					" frames; raise kernel.perf_event_max_stack",
					limit ? limit : limited->deepest),
			    false);
}

/* The frame at which the walk through user code began; NO_ID if the stack has none. */
static uint32_t first_user_frame(const struct run *run, const struct group *group)
{
	const struct trie_node *nodes = run->index->stacks.nodes.items;
	uint32_t node = group->stack, frame = group->leaf;

	while (profile_dso(run->profile, run->index->frames.items[frame].dso)->in_kernel) {
		node = nodes[node].parent;
		if (node == TRIE_ROOT)
			return NO_ID;
		frame = nodes[node].label;
	}
	return frame;
}

/*
 * To read a frame's rule takes a microsecond or two. So of very many frames, only those are kept
 * that evenly spaced marks along the total weight fall on, each with the weight of its marks.
 */
static void thin_out(uint64_t *weights, size_t count)
{
	enum {
		MOST_FRAMES = 4096
	};
	uint64_t total = 0, frames = 0;

	for (size_t i = 0; i < count; i++) {
		total += weights[i];
		frames += weights[i] > 0;
	}
	uint64_t spacing = total / MOST_FRAMES, carried = spacing / 2;

	for (size_t i = 0; frames > MOST_FRAMES && spacing && i < count; i++) {
		carried += weights[i];
		weights[i] = carried < spacing ? 0 : carried - carried % spacing;
		carried -= weights[i];
	}
}

/* A sample may fail a stack filter just because its caller is missing, so all count then. */
static bool weighs_all_samples(const struct review *review)
{
	return selection_filters_stacks(review->query->sides[review->run->side].selection);
}

static uint64_t *weigh_first_user_frames(const struct review *review, uint64_t *total)
{
	const struct run *run = review->run;
	bool unfiltered = weighs_all_samples(review);
	uint64_t *by_frame = pool_new_array(review->scratch, uint64_t, run->index->frames.count);

	for (size_t i = 0; i < run->samples->groups.count; i++) {
		const struct group *group = &run->samples->groups.items[i];
		uint64_t period = unfiltered ? group->period : run->weights[i].period;
		uint32_t frame = period ? first_user_frame(run, group) : NO_ID;

		job_poll_at(i);
		*total += period;
		if (frame != NO_ID)
			by_frame[frame] += period;
	}
	thin_out(by_frame, run->index->frames.count);
	return by_frame;
}

/* The periods of the samples whose stacks skip a caller. */
struct missing_callers {
	uint64_t total, affected;
	uint64_t frameless; /* in functions that never set up a frame */
	uint32_t worst;	    /* the function with the most */
};

static struct error *weigh_missing_callers(struct pool *pool, void *context, const void **out)
{
	const struct review *review = context;
	const struct run *run = review->run;
	const struct pairs *pairs = &review->query->pairs;
	uint64_t total = 0, affected = 0, frameless = 0;
	const uint64_t *by_frame = weigh_first_user_frames(review, &total);
	uint64_t *by_function = pool_new_array(review->scratch, uint64_t, pairs->functions.count);
	bool *has_frame = pool_new_array(review->scratch, bool, pairs->functions.count);
	uint32_t worst = 0;

	for (uint32_t frame = 0; frame < run->index->frames.count; frame++) {
		if (!by_frame[frame])
			continue;
		struct code_point point = run_code_point(run, frame);
		uint32_t function = run_steps(run, frame).first->function;

		if (!point.binary || !unwind_skips_caller(point.binary, point.address) ||
		    (has_link_register(run) &&
		     unwind_has_linked_caller(point.binary, point.address))) {
			has_frame[function] = true;
			continue;
		}
		affected += by_frame[frame];
		by_function[function] += by_frame[frame];
		if (by_function[function] > by_function[worst])
			worst = function;
	}
	for (size_t function = 0; function < pairs->functions.count; function++)
		frameless += has_frame[function] ? 0 : by_function[function];
	*out = pool_copy(pool, &(struct missing_callers){total, affected, frameless, worst},
			 sizeof(struct missing_callers));
	return NULL;
}

static const struct missing_callers *missing_callers_of(const struct review *review)
{
	/* The outermost function of a frame is the same however inlining is levelled. */
	struct memo_key key = key_of_run(review);
	const void *weighed = NULL;

	if (weighs_all_samples(review))
		return memo_value(
			memo_require(review->scratch, &key, weigh_missing_callers, (void *)review));
	error_free(weigh_missing_callers(review->scratch, (void *)review, &weighed));
	return weighed;
}

static void warn_of_missing_callers(const struct review *review)
{
	const struct run *run = review->run;
	const struct missing_callers *missing = missing_callers_of(review);
	double percent = 100.0 * (double)missing->affected / (double)GREATER(missing->total, 1);

	if (percent < NOTABLE_WITHOUT_CALLER)
		return;
	const struct name_entry *entry =
		review->query->pairs.functions.items[missing->worst].sides[run->side].entry;
	struct warning *added = warnings_add_share(
		review->query->warnings, "missing-caller", run->path, percent,
		"in %.1f%% of %s the sampled function had set up no frame, so the stack skips "
		"its caller (most of all in %s). "
		"Record with `--call-graph dwarf`, or build with -fno-omit-frame-pointer "
		"-mno-omit-leaf-frame-pointer (gcc also needs -fstack-protector-all)",
		percent, run->path, entry && entry->name ? entry->name : "unnamed code");

	/* No flag helps the first and last instructions of a function that does set up a frame. */
	added->is_ordinary = percent < NOTABLE_IF_EXPECTED &&
			     100.0 * (double)missing->frameless <
				     NOTABLE_WITHOUT_CALLER * (double)missing->total;
}

void review_stacks(const struct review *review)
{
	warn_of_failed_walks(review);
	if (event_stack_method(review->run->event) != STACKS_FRAME_POINTER)
		return;
	/* These faults show only in the stacks as they were recorded. */
	struct run run = *review->run;
	struct review as_recorded = *review;

	run.samples = run.recorded_samples;
	as_recorded.run = &run;
	warn_of_depth_limit(&as_recorded);
	warn_of_missing_callers(&as_recorded);
}
