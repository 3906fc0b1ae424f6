#include "query/explain/wording.h"

#include "base/buffer.h"
#include "perfdata/notes.h"
#include "proto/notes.h"
#include "query/explain/cause_places.h"
#include "query/explain/code_change.h"

enum {
	MOST_FILES_NAMED = 3
};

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
	const char *gone = difference->settings[LINE_OLD], *come = difference->settings[LINE_NEW];

	if (*gone && *come)
		return pool_printf(pool, "with `%s` in place of `%s`", come, gone);
	return *come ? pool_printf(pool, "with `%s`", come)
		     : pool_printf(pool, "without `%s`", gone);
}

static const char *relation_text(struct pool *pool, const struct suspect *suspect,
				 const struct cause *cause)
{
	bool is_via_hunk =
		same_text(cause->via.path, cause->place.path) && cause->excerpts[LINE_NEW].count &&
		cause->via.first >= cause->place.first && cause->via.first <= cause->place.last;
	enum evidence evidence = suspect->evidence == EVIDENCE_REACH && is_via_hunk
					 ? EVIDENCE_OWN_LINES
					 : suspect->evidence;
	const char *relation = evidence_rules[evidence].relation, *gap = strchr(relation, '@');

	if (!gap)
		return relation;

	bool is_own_name = cause->place.symbol && strstr(cause->place.symbol, suspect->link);

	return pool_printf(pool, "%.*s`%s`%s%s", (int)(gap - relation), relation, suspect->link,
			   gap + 1, is_own_name ? "" : "; this edit affects that");
}

static const char *evidence_text(const struct suspects *suspects, const struct suspect *suspect,
				 const struct cause *cause)
{
	struct pool *pool = suspects->pool;
	const struct difference *difference = difference_of(suspects, suspect);
	const char *change = cause->change > 0 ? "growth" : "gain";
	const char *symbol = cause->place.symbol ? cause->place.symbol : "this function";

	switch (suspect->evidence) {
	case EVIDENCE_CALLS_VICTIM:
		return pool_printf(
			pool, "This edit calls %s, but no stack shows that the %s comes from here.",
			suspect->link, change);
	case EVIDENCE_FLAGS:
	case EVIDENCE_LIKELY_FLAGS:
		if (*difference->settings[LINE_OLD] || *difference->settings[LINE_NEW])
			return pool_printf(pool, "The %s is in code that is now built %s.", change,
					   flags_text(pool, difference));
		return pool_printf(
			pool,
			"The %s is in functions whose machine code differs, and this line "
			"changed an option that the compiler does not record.",
			change);
	case EVIDENCE_RECOMPILED:
		return pool_printf(
			pool, "The machine code of %s differs. %s", symbol,
			cause->kind == CAUSE_BINARY
				? "Its source is missing or stale on one side, so no edit can be "
				  "named."
				: "No edit was found that accounts for it: the compiler optimized "
				  "it differently, or got an option that it does not record.");
	case EVIDENCE_DEPENDENCY:
		return pool_printf(pool, "The %s is in the package %s, which went from %s to %s.",
				   change, difference->package, difference->settings[LINE_OLD],
				   difference->settings[LINE_NEW]);
	case EVIDENCE_BINARY:
		return pool_printf(pool,
				   "The %s is in %s, which is another build. Without its sources "
				   "on both sides, no edit can be named.",
				   change, cause->dso);
	default:
		return pool_printf(pool, "The %s goes through %s, %s.", change,
				   via_text(pool, cause), relation_text(pool, suspect, cause));
	}
}

void describe_cause(const struct suspects *suspects, const struct suspect *suspect,
		    struct cause *cause)
{
	const struct difference *difference = difference_of(suspects, suspect);
	struct query *query = suspects->edits->query;

	if (!cause_kind_is_hunk(cause->kind))
		cause->dso = pairs_last_function(query,
						 suspects->sites.list.items[difference->site].host)
				     ->dso;
	cause->package = difference->package;
	quote_difference(suspects, difference, cause);
	if (cause->kind == CAUSE_BINARY && cause->victims.count)
		cause->place = place_of_function(query, cause->victims.items->function);
	cause->evidence =
		pool_printf(suspects->pool, "%s%s", cause->is_weak ? "Weak evidence. " : "",
			    evidence_text(suspects, suspect, cause));
}

static const char *unexplained_text(const struct suspects *suspects, const struct victim *victim)
{
	struct query *query = suspects->edits->query;
	const char *name = pairs_label(query, victim->function);
	bool is_same = code_change_of(&(struct code_changes){*suspects->edits}, victim->function) ==
		       CODE_SAME;

	return pool_printf(
		query->pool, "%s grew%s. %s", name,
		is_same ? ", though its machine code is the same" : "",
		suspects->has_sources
			? "No edit could be linked to it. An edit elsewhere, the input or the "
			  "environment may have changed its data or how often it runs."
			: "No sources were compared, so no edit can be named or ruled out.");
}

static const char *rest_text(const struct suspects *suspects, const struct verdict *verdict,
			     const struct explanation *explanation)
{
	bool has_growth = explanation->causes.count && explanation->causes.items->change > 0;

	if (verdict->same_build && verdict->outcome != OUTCOME_SAME && !explanation->causes.count)
		return "What the binaries read was not compared, so a script, the input or the "
		       "environment may differ.";
	if (explanation->unexplained_victims.count)
		return unexplained_text(suspects, explanation->unexplained_victims.items);
	if (has_growth && explanation->unexplained > NOTABLE_PART * verdict->change &&
	    verdict->scale > 1)
		return pool_printf(suspects->pool,
				   "What is not explained is spread over everything, which grew by "
				   "%.2fx, as it does when the machine is slower.",
				   verdict->scale);
	if (has_growth || verdict->waited)
		return NULL;
	if (verdict->outcome == OUTCOME_SLOWER)
		return "The growth is spread thin, and no edit stands out.";
	if (verdict->grew || verdict->moved)
		return "No edit could be linked to the functions that grew.";
	if (verdict->outcome == OUTCOME_FASTER)
		return explanation->causes.count ? NULL : "No edit could be linked to the gain.";
	return "No edit could be linked to any growth of the samples.";
}

/* NULL if there are none. */
static const char *uncompared_text(struct edits *edits)
{
	text_vec paths = edits_uncompared_files(edits);
	struct buffer text = {.pool = edits->query->pool};

	if (!paths.count)
		return NULL;
	buffer_printf(&text, "%s between the revisions, and %s not compared: ",
		      paths.count == 1 ? "One more file differs" : "More files differ",
		      paths.count == 1 ? "was" : "were");
	for (size_t i = 0; i < LESSER(paths.count, (size_t)MOST_FILES_NAMED); i++)
		buffer_printf(&text, "%s%s", i ? ", " : "", base_name(paths.items[i]));
	if (paths.count > MOST_FILES_NAMED)
		buffer_printf(&text, " and %zu others", paths.count - MOST_FILES_NAMED);
	buffer_printf(&text, ".");
	return buffer_text(&text);
}

/* Whether a runtime ran, and no program of the user's was built anew. */
static bool compares_only_scripts(const struct query *query, bool *has_names)
{
	bool has_runtime = false;

	vec_each (pair, &query->pairs.binaries) {
		const char *name = pair->sides[0].name ? pair->sides[0].name : "";
		bool is_generated = starts_with(name, "[JIT]");

		if (pair->rebuilt && !is_generated)
			return false;
		has_runtime |= dso_name_is_runtime(name);
		*has_names |= pair->rebuilt;
	}
	return has_runtime;
}

static const char *missing_sources_text(const struct query *query)
{
	bool has_names = false;

	if (compares_only_scripts(query, &has_names))
		return has_names
			       ? "The sources that ran are not at hand on both sides. Installed "
				 "packages are not compared."
			       : "The runtime did not name the functions that it ran. Record with "
				 "'perfq compare' or 'perfq record'; Python must be 3.12 or later.";
	if (query->request->before || header_note(&query->runs->profile->header, NOTE_TREE))
		return "The sources of the two builds are not both at hand. Build with -g.";
	return "The sources of the two builds are not both at hand. Build with -g, and name them "
	       "with --before and --after.";
}

void describe_rest(const struct suspects *suspects, const struct verdict *verdict,
		   struct explanation *explanation)
{
	const struct query *query = suspects->edits->query;
	bool lacks_cause = !explanation->causes.count && verdict->outcome != OUTCOME_SAME;
	const char *remarks[] = {
		rest_text(suspects, verdict, explanation),
		lacks_cause || explanation->unexplained_victims.count
			? uncompared_text(suspects->edits)
			: NULL,
		verdict->same_build || query_has_stacks(query)
			? NULL
			: "There are no call stacks, so cost cannot be traced to a caller. Record "
			  "with 'perfq record', or with 'perf record --call-graph dwarf'.",
		verdict->same_build || suspects->has_sources ? NULL : missing_sources_text(query)};

	for (size_t i = 0; i < COUNT_OF(remarks); i++)
		if (remarks[i])
			vec_push(query->pool, &explanation->remarks, remarks[i]);
}
