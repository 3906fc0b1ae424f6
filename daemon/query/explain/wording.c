#include "query/explain/wording.h"

#include "query/explain/cause_places.h"
#include "query/explain/code_change.h"
#include "query/explain/producers.h"

/* Of the whole change. */
#define NOTABLE_REST 0.2

static const char *via_text(struct pool *pool, const struct cause *cause)
{
	const struct cause_place *via = &cause->via;

	if (!via->first)
		return cause->place.symbol ? cause->place.symbol : "its function";
	if (same_text(via->path, cause->place.path) && same_text(via->symbol, cause->place.symbol))
		return pool_printf(pool, "line %u", via->first);
	return pool_printf(pool, "%s (%s:%u)", via->symbol ? via->symbol : "code",
			   base_name(via->path), via->first);
}

static const char *flags_text(struct pool *pool, const struct difference *difference)
{
	const char *old = difference->producers[LINE_OLD], *new = difference->producers[LINE_NEW];
	const char *gone = producer_words_beyond(pool, old, new),
		   *come = producer_words_beyond(pool, new, old);

	if (*gone && *come)
		return pool_printf(pool, "with `%s` in place of `%s`", come, gone);
	return *come ? pool_printf(pool, "with `%s`", come)
		     : pool_printf(pool, "without `%s`", gone);
}

static const char *use_text(struct pool *pool, const struct suspect *suspect,
			    const struct cause *cause)
{
	const char *name = cause->place.symbol ? cause->place.symbol : suspect->link;

	return strstr(name, suspect->link)
		       ? name
		       : pool_printf(pool, "%s, through %s", name, suspect->link);
}

static const char *evidence_text(const struct suspects *suspects, const struct suspect *suspect,
				 const struct cause *cause)
{
	struct pool *pool = suspects->pool;
	const struct difference *difference = &suspects->differences.items[suspect->difference];
	const char *change = cause->change > 0 ? "growth" : "gain", *via = via_text(pool, cause);
	const char *symbol = cause->place.symbol ? cause->place.symbol : "this function";

	bool is_via_hunk =
		same_text(cause->via.path, cause->place.path) && cause->excerpts[LINE_NEW].count &&
		cause->via.first >= cause->place.first && cause->via.first <= cause->place.last;

	switch (suspect->evidence) {
	case EVIDENCE_ON_STACK:
	case EVIDENCE_IN_REACH:
		if (!cause->via.first && suspect->evidence == EVIDENCE_ON_STACK)
			return pool_printf(pool, "The %s is on the stacks of the changed lines.",
					   change);
		return pool_printf(pool, "The %s goes through %s, which this edit %s.", change, via,
				   is_via_hunk ? "changed" : "leads to");
	case EVIDENCE_IN_FUNCTION:
		return pool_printf(
			pool, "The %s goes through %s, in the function that this edit changed.",
			change, via);
	case EVIDENCE_GUARDED:
	case EVIDENCE_GUARDED_BY_CALL:
		return pool_printf(pool,
				   "The %s goes through %s. The condition on line %u decides how "
				   "often that runs, and uses %s.",
				   change, via, suspect->condition, use_text(pool, suspect, cause));
	case EVIDENCE_GUARDED_BY_DATA:
		return pool_printf(pool,
				   "The %s goes through %s. The condition on line %u decides how "
				   "often that runs, and reads `%s`, which this edit affects.",
				   change, via, suspect->condition, suspect->link);
	case EVIDENCE_REDECLARED:
		return pool_printf(pool,
				   "The %s goes through %s, which uses `%s`; this edit changed its "
				   "declaration.",
				   change, via, suspect->link);
	case EVIDENCE_NAMED_ON_LINE:
		return pool_printf(pool, "The %s goes through %s, which names %s.", change, via,
				   use_text(pool, suspect, cause));
	case EVIDENCE_USED_IN_CODE:
	case EVIDENCE_USED_IN_CALLS:
		return pool_printf(pool, "The %s goes through %s, in a function that uses %s.",
				   change, via, use_text(pool, suspect, cause));
	case EVIDENCE_USED_WIDELY:
		return pool_printf(pool, "The %s is in functions that use %s, most of all %s.",
				   change, symbol, via);
	case EVIDENCE_CALLED_BESIDE:
		return pool_printf(
			pool,
			"The %s goes through %s, in a function that may get other data from %s.",
			change, via, use_text(pool, suspect, cause));
	case EVIDENCE_SHARES_DATA:
		return pool_printf(pool,
				   "The %s goes through %s, which uses `%s`; this edit affects it.",
				   change, via, suspect->link);
	case EVIDENCE_CALLS_VICTIM:
		return pool_printf(
			pool, "This edit calls %s, but no stack shows that the %s comes from here.",
			suspect->link, change);
	case EVIDENCE_FLAGS:
		return pool_printf(pool, "The %s is in code that is now built %s.", change,
				   flags_text(pool, difference));
	case EVIDENCE_UNIT_RECOMPILED:
	case EVIDENCE_RECOMPILED:
		if (cause->kind == CAUSE_BINARY)
			return pool_printf(pool,
					   "The machine code of %s differs. Its source is missing "
					   "or stale on one side, so no edit can be named.",
					   symbol);
		return pool_printf(pool,
				   "The machine code of %s%s differs, and no edit was found that "
				   "accounts for it. The compiler chose otherwise, or got an "
				   "option that it does not record.",
				   symbol,
				   suspect->evidence == EVIDENCE_RECOMPILED
					   ? ""
					   : " and of the functions beside it");
	default:
		return pool_printf(pool,
				   "The %s is in %s, which is another build. Without its sources "
				   "on both sides, no edit can be named.",
				   change, cause->dso);
	}
}

void describe_cause(const struct suspects *suspects, const struct suspect *suspect,
		    struct cause *cause)
{
	const struct difference *difference = &suspects->differences.items[suspect->difference];
	struct query *query = suspects->edits->query;

	if (difference->hunk == NO_ID)
		cause->dso = pairs_last_function(query,
						 suspects->sites->list.items[difference->site].host)
				     ->dso;
	if (difference->hunk != NO_ID)
		quote_hunk(suspects, difference, cause);
	else if (cause->kind == CAUSE_BINARY && cause->victims.count)
		cause->place = place_of_function(query, cause->victims.items->function);
	cause->evidence =
		pool_printf(suspects->pool, "%s%s", cause->is_weak ? "Weak evidence. " : "",
			    evidence_text(suspects, suspect, cause));
}

static const char *unexplained_text(const struct suspects *suspects, const struct victim *victim)
{
	struct query *query = suspects->edits->query;
	const char *name = pairs_label(query, victim->function);
	bool is_in_library =
		!query->pairs.binaries.items[query->pairs.functions.items[victim->function].binary]
			 .rebuilt;

	/* An edit may well lead to a library's function whose callers the stacks have lost. */
	if (!(is_in_library && suspects->sites->can_skip_callers) &&
	    code_change_of(&(struct code_changes){*suspects->edits}, victim->function) == CODE_SAME)
		return pool_printf(query->pool,
				   "%s grew, but its code is the same, and no edit leads to it: "
				   "its input or the environment may differ.",
				   name);
	return pool_printf(query->pool, "%s grew, but nothing that changed could be linked to it.",
			   name);
}

static const char *rest_text(const struct suspects *suspects, const struct verdict *verdict,
			     const struct explanation *explanation)
{
	bool has_growth = explanation->causes.count && explanation->causes.items->change > 0;

	if (verdict->same_build && verdict->outcome != OUTCOME_SAME)
		return "The code is the same on both sides, so only the input or the environment "
		       "can differ.";
	if (explanation->unexplained_victims.count)
		return unexplained_text(suspects, explanation->unexplained_victims.items);
	if (has_growth && explanation->unexplained > NOTABLE_REST * verdict->change &&
	    verdict->scale > 1)
		return pool_printf(suspects->pool,
				   "What is not explained is spread over everything, which grew by "
				   "%.2fx, as it does when the machine is slower.",
				   verdict->scale);
	if (has_growth || verdict->waited)
		return NULL;
	if (verdict->outcome == OUTCOME_SLOWER)
		return "The growth is spread thin, and no edit stands out.";
	return "Nothing grew that can be told from noise.";
}

void describe_rest(const struct suspects *suspects, const struct verdict *verdict,
		   struct explanation *explanation)
{
	const struct query *query = suspects->edits->query;
	const char *rest = rest_text(suspects, verdict, explanation);

	if (rest)
		vec_push(query->pool, &explanation->remarks, rest);
	if (verdict->same_build)
		return;
	if (!query_has_stacks(query))
		vec_push(query->pool, &explanation->remarks,
			 "There are no call stacks, so cost cannot be traced to a caller. Record "
			 "with 'perfq record', or with 'perf record --call-graph dwarf'.");
	if (!suspects->has_sources)
		vec_push(query->pool, &explanation->remarks,
			 "The sources of the two builds are not both at hand. Build with -g, and "
			 "name them with --before and --after.");
}
