#include "client/compare/experiment/inquiry.h"

#include <math.h>

#include "client/base/text.h"
#include "client/compare/experiment/entangled.h"
#include "client/compare/experiment/suspects.h"
#include "client/compare/supervisor.h"
#include "client/render/figures.h"

/* Parts of the whole slowdown: what a cause must account for, and what is worth another search. */
#define LEAST_CAUSE 0.2
#define LEAST_REST 0.3
#define MOST_SUSPECTS_MISSED 3
/* The rest is for a bisection, which is slower but sure. */
#define PART_OF_BUILDS_FOR_SUSPECTS 0.25
/* How often a hybrid that fails is widened: from a suspect, and while a set is narrowed. */
#define CLIMBS_FROM_SUSPECT 2
#define CLIMBS_IN_NARROWING 1
/* More edits than this are no answer, unless they are one file or one commit. */
#define MOST_EDITS_OF_A_CAUSE 8
/* The layout of code has seldom been seen to cost more than this part of the time. */
#define MOST_COST_OF_LAYOUT 0.5

struct search_state {
	struct laboratory *laboratory;
	struct inquiry *inquiry;
	const struct repository *repository;
	const struct snapshot *ends;
	struct edits edits; /* between the two sides */
	struct edit_needs needs;
	double *weights;
	bool *is_open; /* by edit: it may be a cause, and is neither proven nor refuted */
};

/* A set of edits on its way to a proof. */
struct candidate {
	struct laboratory *laboratory;
	struct edits edits;
	struct edit_needs needs;
	const double *weights;
	bool *set;
	double recovered;
	bool is_minimal;
	/* Set if the slow side of the edits is a commit, and what that commit recovers by itself.
	 */
	const char *commit;
	double baseline;
};

static const char *title_of(const struct candidate *candidate, const bool *set)
{
	const struct edits *edits = &candidate->edits;
	size_t count = set_size(set, edits->count);
	const struct edit *edit = &edits->list[set_heaviest(set, candidate->weights, edits->count)];

	return text_format(
		"%s%swithout %s%s%s",
		candidate->commit ? text_format("%.*s", SHORT_HASH, candidate->commit) : "",
		candidate->commit ? " " : "", edit_path(edits, edit),
		edit->is_hunk ? text_format(":%zu", edit->lines[SLOW].first + 1) : "",
		count > 1 ? text_format(" and %s", figure_plural((double)count - 1, "more edit"))
			  : "");
}

/* While the hybrid fails, this widens `set` within `within`, at most `climbs` times. */
static const struct experiment *undo(const struct candidate *candidate, bool *set,
				     const bool *within, unsigned climbs, double threshold)
{
	for (unsigned attempt = 0;; attempt++) {
		if (within)
			entangled_close(&candidate->needs, set, within);
		struct snapshot hybrid = edits_undo(&candidate->edits, set);
		const struct experiment *experiment =
			laboratory_try(candidate->laboratory, &hybrid, title_of(candidate, set),
				       candidate->baseline + threshold);

		if (!experiment->failure || attempt == climbs ||
		    laboratory_must_stop(candidate->laboratory) ||
		    !entangled_widen(&candidate->edits, set, within, experiment->errors))
			return experiment;
	}
}

static struct reading read_subset(void *context, bool *subset, const bool *within, double threshold)
{
	const struct candidate *candidate = context;
	struct reading reading =
		undo(candidate, subset, within, within ? CLIMBS_IN_NARROWING : 0, threshold)
			->reading;

	reading.recovered -= candidate->baseline;
	return reading;
}

static bool narrowing_must_stop(void *context)
{
	const struct candidate *candidate = context;
	struct laboratory spent = *candidate->laboratory;

	/* Edits of a commit must still be carried over to the new side, or held against that
	 * commit. */
	spent.builds += candidate->commit ? 2 : 0;
	return laboratory_must_stop(&spent);
}

static void narrow(struct candidate *candidate)
{
	struct narrowing narrowing = {.count = candidate->edits.count,
				      .weights = candidate->weights,
				      .undone = candidate->set,
				      .recovered = candidate->recovered,
				      .read = read_subset,
				      .must_stop = narrowing_must_stop,
				      .context = candidate};

	search_narrow(&narrowing);
	candidate->set = narrowing.undone;
	candidate->recovered = narrowing.recovered;
	candidate->is_minimal = narrowing.is_minimal;
}

static const char *title_of_commit(const char *commit)
{
	return commit ? text_format("at commit %.*s", SHORT_HASH, commit) : "the working tree";
}

static struct snapshot *version_at(const struct search_state *search, const char *commit)
{
	struct snapshot *snapshot = memory_get(sizeof(*snapshot));

	*snapshot = commit ? snapshot_of_commit(search->repository, commit) : search->ends[1];
	return snapshot;
}

/* What the proven causes that a commit does not have yet would recover. */
static double proven_after(const struct search_state *search, const char *commit)
{
	double sum = 0;

	for (size_t i = 0; commit && i < search->inquiry->proven_count; i++) {
		const struct proven *proven = &search->inquiry->proven[i];
		bool has_commit =
			proven->step.commit &&
			git_try(repository_of_user(search->repository),
				GIT("merge-base", "--is-ancestor", proven->step.commit, commit))
					.status == 0;

		sum += has_commit == proven->step.is_undone ? proven->experiment->reading.recovered
							    : 0;
	}
	return sum;
}

/* A bisection over steps. The version after each is the commit that it leads to. */
struct bisection {
	const struct search_state *search;
	struct history history;
};

static struct reading read_commit(void *context, size_t version, double threshold)
{
	const struct bisection *bisection = context;
	const char *commit = bisection->history.steps[version - 1].to;
	double known = proven_after(bisection->search, commit);
	struct reading reading =
		laboratory_try(bisection->search->laboratory, version_at(bisection->search, commit),
			       title_of_commit(commit), known + threshold)
			->reading;

	reading.recovered -= known;
	return reading;
}

static bool bisection_must_stop(void *context)
{
	return laboratory_must_stop(((const struct bisection *)context)->search->laboratory);
}

/*
 * Returns the step at which the slowdown came. If it could not be told from its neighbours, the
 * result spans them all, and has no commit. Its `from` is NULL if there is no step at all.
 */
static struct history_step bisect(const struct search_state *search, struct history history,
				  bool are_alike, double *recovered)
{
	struct bisection bisection = {.search = search};
	double *weights = NULL;
	size_t count = 0;

	for (size_t i = 0; i < history.count; i++) {
		double weight =
			are_alike ? 1 : suspects_weigh_step(search->laboratory, &history.steps[i]);

		if (weight > 0) {
			*APPEND(weights, count) = weight;
			*APPEND(bisection.history.steps, bisection.history.count) =
				history.steps[i];
		}
	}
	if (!count)
		return (struct history_step){0};
	struct chain_span span = search_chain(&(struct version_chain){
		count, weights, *recovered, read_commit, bisection_must_stop, &bisection});
	const struct history_step *steps = bisection.history.steps;

	*recovered = span.recovered;
	return span.slow == span.fast + 1 ? steps[span.fast]
					  : (struct history_step){.from = steps[span.fast].from,
								  .to = steps[span.slow - 1].to};
}

static bool is_of_one_file(const struct edits *edits, const bool *set)
{
	size_t file = SIZE_MAX;

	for (size_t i = 0; i < edits->count; i++) {
		if (set[i] && file != SIZE_MAX && file != edits->list[i].file)
			return false;
		file = set[i] ? edits->list[i].file : file;
	}
	return true;
}

/* Whether a proven cause has an edit at the same lines of the new side. */
static bool has_edit_at(const struct proven *proven, const struct edits *edits, size_t number)
{
	for (size_t i = 0; i < proven->edits.count; i++) {
		const struct edit *edit = &proven->edits.list[i];
		struct line_span lines = edit->lines[SLOW];

		if (proven->set[i] &&
		    same_text(edit_path(edits, &edits->list[number]),
			      edit_path(&proven->edits, edit)) &&
		    (!edit->is_hunk ||
		     edit_is_at(&edits->list[number], lines.first + (lines.count > 0),
				lines.first + GREATER(lines.count, 1), 0)))
			return true;
	}
	return false;
}

static bool share_an_edit(const struct proven *a, const struct proven *b)
{
	for (size_t i = 0; i < b->edits.count; i++)
		if (b->set[i] && has_edit_at(a, &b->edits, i))
			return true;
	return false;
}

/*
 * A cause that could not be undone without earlier ones takes their place, so that no cost counts
 * twice. Returns false if it adds nothing to them.
 */
static bool add_proven(struct search_state *search, const struct proven *found)
{
	struct inquiry *inquiry = search->inquiry;
	double added = found->experiment->reading.recovered;
	size_t kept = 0;

	for (size_t i = 0; i < inquiry->proven_count; i++)
		if (share_an_edit(&inquiry->proven[i], found))
			added -= inquiry->proven[i].experiment->reading.recovered;
	if (added < LEAST_CAUSE)
		return false;
	for (size_t i = 0; i < inquiry->proven_count; i++)
		if (!share_an_edit(&inquiry->proven[i], found))
			inquiry->proven[kept++] = inquiry->proven[i];
	inquiry->proven_count = kept;
	*APPEND(inquiry->proven, inquiry->proven_count) = *found;
	inquiry->lead = NULL;
	inquiry->left -= added;
	for (size_t i = 0; i < search->edits.count; i++)
		search->is_open[i] &= !has_edit_at(found, &search->edits, i);
	return true;
}

static void check_layout(struct laboratory *laboratory, struct proven *proven)
{
	const struct slowdown *slowdown = laboratory->slowdown;
	double cost = proven->experiment->reading.recovered * (slowdown->new / slowdown->old - 1);

	if (proven->experiment->has_only_moved && proven->is_of_new_side &&
	    cost < MOST_COST_OF_LAYOUT && !laboratory->project->builds_as_is &&
	    !laboratory_must_stop(laboratory))
		proven->is_layout = laboratory_blames_layout(laboratory, proven->experiment);
}

/* `step` is the one that made the edits, or NULL if that is still to be found. */
static bool confirm(struct search_state *search, const struct candidate *candidate,
		    const struct history_step *step)
{
	struct inquiry *inquiry = search->inquiry;
	const struct edits *edits = &candidate->edits;
	size_t size = set_size(candidate->set, edits->count);
	bool is_answer = size <= MOST_EDITS_OF_A_CAUSE || candidate->is_minimal ||
			 is_of_one_file(edits, candidate->set);
	struct snapshot hybrid = edits_undo(edits, candidate->set);

	if (!size || (!is_answer && !(step && step->commit)))
		return false;
	const struct experiment *experiment =
		laboratory_confirm(search->laboratory, &hybrid, title_of(candidate, candidate->set),
				   candidate->commit ? edits->slow : NULL, LEAST_CAUSE);

	if (!experiment->is_confirmed)
		return false;
	struct proven found = {
		.edits = candidate->commit ? edits_located_in(edits, &search->ends[1]) : *edits,
		.set = candidate->set,
		.is_minimal = candidate->is_minimal,
		.experiment = experiment,
		.is_of_new_side = !candidate->commit,
		.is_whole_commit = !is_answer};
	double recovered = inquiry->left;

	if (!add_proven(search, &found))
		return false;
	struct proven *proven = &inquiry->proven[inquiry->proven_count - 1];
	struct search_state of_others = *search;

	/* While its own commit is sought, only the other causes are known. */
	of_others.inquiry = &(struct inquiry){.proven = inquiry->proven,
					      .proven_count = inquiry->proven_count - 1};
	proven->step =
		step && step->commit && !step->merged
			? *step
			: bisect(&of_others,
				 history_of_edits(search->repository, search->ends[0].commit,
						  search->ends[1].commit, edits, candidate->set),
				 true, &recovered);
	if (!proven->step.from && step)
		proven->step = *step;
	check_layout(search->laboratory, proven);
	return true;
}

static struct candidate candidate_of_sides(const struct search_state *search, bool *set,
					   double recovered)
{
	return (struct candidate){search->laboratory, search->edits, search->needs,
				  search->weights,    set,	     .recovered = recovered};
}

static bool *whole_set(size_t count)
{
	return memset(memory_get(count + 1), true, count);
}

static struct candidate candidate_between(const struct search_state *search,
					  const struct snapshot *fast, const struct snapshot *slow,
					  double recovered)
{
	struct edits edits = edits_between(search->repository, fast, slow);

	struct edits located = edits_located_in(&edits, &search->ends[1]);

	return (struct candidate){
		search->laboratory,	   edits,
		entangled_foresee(&edits), suspects_weigh_edits(search->laboratory, &located),
		whole_set(edits.count),	   .recovered = recovered};
}

/* What is left must be more than the noise of the readings from which it is reckoned. */
static bool goes_on(const struct search_state *search)
{
	const struct inquiry *inquiry = search->inquiry;
	double error = 0;

	for (size_t i = 0; i < inquiry->proven_count; i++)
		error = hypot(error, inquiry->proven[i].experiment->reading.error);
	return inquiry->left > fmax(LEAST_REST, 2 * error) &&
	       search->laboratory->builds < search->laboratory->most_builds &&
	       !supervised_was_interrupted();
}

/* Undoes on the new side what leads from `fast` to `slow`, and proves what it can of that. */
static bool carry_over(struct search_state *search, const struct snapshot *fast,
		       const struct snapshot *slow, const struct history_step *step,
		       bool is_minimal)
{
	struct snapshot hybrid = edits_undo_in(search->repository, fast, slow, &search->ends[1]);
	struct candidate candidate = candidate_between(search, &hybrid, &search->ends[1], 0);

	size_t count = candidate.edits.count;

	for (size_t i = 0; i < count; i++)
		for (size_t known = 0; known < search->inquiry->proven_count; known++)
			candidate.set[i] &=
				!has_edit_at(&search->inquiry->proven[known], &candidate.edits, i);
	if (!set_size(candidate.set, count))
		return false;
	struct reading reading =
		undo(&candidate, candidate.set, whole_set(count), 1, LEAST_REST)->reading;

	if (!reading_passes(reading, LEAST_CAUSE))
		return false;
	candidate.recovered = reading.recovered;
	candidate.is_minimal = is_minimal;
	if (!is_minimal)
		narrow(&candidate);
	return confirm(search, &candidate, step);
}

static bool prove_step(struct search_state *search, const struct history_step *step,
		       double recovered)
{
	const struct snapshot *fast = version_at(search, step->from),
			      *slow = version_at(search, step->to);

	if (carry_over(search, fast, slow, step, false))
		return true;
	if (!step->to || laboratory_must_stop(search->laboratory))
		return false;
	/* Later commits build on it, so its edits are narrowed where they were made. */
	struct laboratory *laboratory = search->laboratory;
	struct reading own =
		laboratory_try(laboratory, slow, title_of_commit(step->to), 1 - recovered / 2)
			->reading;

	if (!own.is_usable || own.recovered > 1 - LEAST_CAUSE || laboratory_must_stop(laboratory))
		return false;
	struct reading before = laboratory_try(laboratory, fast, title_of_commit(step->from),
					       own.recovered + LEAST_CAUSE)
					->reading;

	before.recovered -= own.recovered;
	if (!reading_passes(before, LEAST_CAUSE))
		return false;
	struct candidate candidate = candidate_between(search, fast, slow, before.recovered);

	candidate.commit = step->to;
	candidate.baseline = own.recovered;
	narrow(&candidate);
	struct snapshot narrowed = edits_undo(&candidate.edits, candidate.set);

	return carry_over(search, &narrowed, slow, step, candidate.is_minimal) ||
	       confirm(search, &candidate, step);
}

/* For a suspect that cannot be undone with its neighbours. */
static bool try_commit_of(struct search_state *search, const cJSON *cause)
{
	struct history_step step =
		json_has(cause, "commit") && goes_on(search)
			? history_step_of(search->repository, json_text(cause, "commit", ""),
					  json_flag(cause, "undone"))
			: (struct history_step){0};

	return step.commit && prove_step(search, &step, search->inquiry->left);
}

/* Returns whether a build was spent on it in vain. */
static bool try_suspect(struct search_state *search, const cJSON *place)
{
	struct inquiry *inquiry = search->inquiry;
	size_t count = search->edits.count;
	bool *own = suspects_at(search->laboratory, &search->edits, place);

	for (size_t i = 0; own && i < count; i++)
		own[i] &= search->is_open[i];
	if (!own || !set_size(own, count))
		return false;
	struct candidate candidate = candidate_of_sides(search, set_copy(own, count), 0);
	const struct experiment *experiment =
		undo(&candidate, candidate.set, whole_set(count), CLIMBS_FROM_SUSPECT, LEAST_REST);
	struct reading reading = experiment->reading;

	if (!reading.is_usable && try_commit_of(search, place))
		return false;
	candidate.recovered = reading.recovered;
	if (reading_passes(reading, LEAST_CAUSE)) {
		narrow(&candidate);
		if (confirm(search, &candidate, NULL))
			return false;
		reading = experiment->reading;
	}
	bool is_refuted = reading.is_usable && reading.recovered < LEAST_CAUSE &&
			  reading.recovered + reading.error < 2 * LEAST_CAUSE;

	*APPEND(inquiry->suspects, inquiry->suspect_count) = (struct tried_suspect){
		place, is_refuted,
		reading.is_usable && !is_refuted ? "the runs could not tell its gain from noise"
						 : experiment_outcome_text(experiment)};
	/* It may still be one of several edits that are slow only together. */
	for (size_t i = 0; is_refuted && i < count; i++)
		search->weights[i] = own[i] ? fmin(search->weights[i], 1) : search->weights[i];
	return true;
}

/* Each cause that could account for enough, and after them their rivals. */
static void try_suspects(struct search_state *search)
{
	const struct slowdown *slowdown = search->laboratory->slowdown;
	const cJSON *cause;
	unsigned missed = 0;

	for (size_t rival = 0; rival <= MOST_SUSPECTS_MISSED; rival++)
		cJSON_ArrayForEach (cause, slowdown->causes) {
			const cJSON *place = rival ? json_item(cause, "rivals", rival - 1) : cause;

			if (place && missed < MOST_SUSPECTS_MISSED && goes_on(search) &&
			    (!missed || search->laboratory->builds <
						PART_OF_BUILDS_FOR_SUSPECTS *
							search->laboratory->most_builds) &&
			    json_number(cause, "change") >
				    LEAST_CAUSE / 2 * (slowdown->new - slowdown->old))
				missed += try_suspect(search, place);
		}
}

static bool search_history(struct search_state *search, struct history history, double recovered)
{
	struct history_step step = bisect(search, history, false, &recovered);

	if (!step.from || recovered < LEAST_CAUSE)
		return false;
	if (step.commit && history.count > 1)
		search->inquiry->lead = text_format(
			"A bisection led to the commit %.*s \"%s\", which could not be confirmed.",
			SHORT_HASH, step.commit, step.subject);
	/* A slowdown can also come from the merge itself, and be in neither branch. */
	return (step.merged &&
		search_history(search, history_of_branch(search->repository, &step), recovered)) ||
	       (goes_on(search) && prove_step(search, &step, recovered));
}

static bool search_edits(struct search_state *search)
{
	size_t count = search->edits.count;
	struct candidate candidate =
		candidate_of_sides(search, set_copy(search->is_open, count), search->inquiry->left);

	if (!set_size(candidate.set, count) || !goes_on(search))
		return false;
	narrow(&candidate);
	if (!search->inquiry->lead &&
	    set_size(candidate.set, count) < set_size(search->is_open, count))
		search->inquiry->lead =
			text_format("The new side seemed faster %s, which could not be "
				    "confirmed.",
				    title_of(&candidate, candidate.set));
	return confirm(search, &candidate, NULL);
}

/* A bisection over commits is worth its builds only if it takes fewer than one over the edits. */
static bool has_useful_history(const struct search_state *search, struct history history)
{
	size_t steps = 0;

	for (size_t i = 0; i < history.count; i++)
		if (suspects_weigh_step(search->laboratory, &history.steps[i]) > 0)
			steps += history.steps[i].merged ? 2 : 1;
	return steps > 1 && set_size(search->is_open, search->edits.count) > MOST_EDITS_OF_A_CAUSE;
}

void inquiry_hold(struct laboratory *laboratory, struct inquiry *inquiry)
{
	const struct project *project = laboratory->project;
	const struct snapshot *ends = project->ends;
	struct search_state search = {
		laboratory, inquiry, &project->repository, ends,
		.edits = edits_between(&project->repository, &ends[0], &ends[1])};

	inquiry->left = 1;
	search.needs = entangled_foresee(&search.edits);
	search.weights = suspects_weigh_edits(laboratory, &search.edits);
	search.is_open = whole_set(search.edits.count);
	for (size_t i = 0; i < search.edits.count; i++) {
		const struct snapshot_file *sides =
			search.edits.files[search.edits.list[i].file].sides;

		/* A file can matter by being there, without being read. */
		search.is_open[i] = !search.edits.list[i].is_hunk ||
				    suspects_include_path(laboratory, sides[FAST].path) ||
				    suspects_include_path(laboratory, sides[SLOW].path);
	}
	try_suspects(&search);
	if (!goes_on(&search))
		return;
	struct history history = history_between(search.repository, ends[0].commit, ends[1].commit);

	while (goes_on(&search) && ((has_useful_history(&search, history) &&
				     search_history(&search, history, inquiry->left)) ||
				    search_edits(&search)))
		continue;
}
