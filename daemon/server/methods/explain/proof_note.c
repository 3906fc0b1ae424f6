#include "server/methods/explain/proof_note.h"

#include <math.h>

#include "base/path.h"
#include "perfdata/notes.h"
#include "profile/index.h"
#include "query/judge/summary.h"
#include "server/rpc/json_reader.h"

/* With so much of the slowdown proven, what the samples leave unexplained is part of that. */
#define MOSTLY_PROVEN 0.7

static const char *note_of(const struct query *query, uint32_t side, const char *key)
{
	return header_note(&query->sides[side].runs[0].profile->header, key);
}

static void delete_json(void *json)
{
	cJSON_Delete(json);
}

/* It lasts as long as the query. NULL if there is none for these two sides. */
static const cJSON *read_proof(const struct query *query)
{
	const char *text = note_of(query, NEW, NOTE_PROOF);
	struct json_document document = {0};

	if (!text || note_of(query, OLD, NOTE_PROOF) ||
	    !same_text(note_of(query, OLD, NOTE_COMPARISON), note_of(query, NEW, NOTE_COMPARISON)))
		return NULL;
	error_free(json_read(text, strlen(text), &document));
	pool_defer(query->pool, delete_json, document.root);
	return document.root;
}

/* A recording can come from anywhere, so a member of the wrong type counts as absent. */
static const cJSON *member(const cJSON *object, const char *name)
{
	return cJSON_GetObjectItemCaseSensitive(object, name);
}

static const char *text_of(const cJSON *object, const char *name)
{
	return cJSON_GetStringValue(member(object, name));
}

static double number_of(const cJSON *object, const char *name, double most)
{
	return fmin(fmax(cJSON_GetNumberValue(member(object, name)), 0), most);
}

static text_vec texts_of(struct pool *pool, const cJSON *list)
{
	text_vec texts = {0};
	const cJSON *item;

	cJSON_ArrayForEach (item, list)
		if (cJSON_IsString(item))
			vec_push(pool, &texts, item->valuestring);
	return texts;
}

static place_vec places_of(const struct query *query, const cJSON *entry)
{
	const cJSON *list = member(entry, "places"), *place;
	place_vec places = {0};

	cJSON_ArrayForEach (place, list)
		if (text_of(place, "file"))
			vec_push(query->pool, &places,
				 (struct cause_place){
					 path_join(query->pool, pairs_project_root(query, NEW),
						   text_of(place, "file")),
					 (uint32_t)number_of(place, "line", UINT32_MAX - 1),
					 (uint32_t)number_of(place, "end_line", UINT32_MAX - 1),
					 text_of(place, "symbol")});
	return places;
}

/* The first of `places` that overlaps `place`, or NULL. A place with no lines is its whole file. */
static struct cause_place *overlap(const place_vec *places, const struct cause_place *place)
{
	vec_each (other, places)
		if (same_text(other->path, place->path) &&
		    (!other->first ||
		     (other->first <= place->last + 1 && place->first <= other->last)))
			return other;
	return NULL;
}

static bool shares_stacks(const struct cause *cause, const place_vec *places)
{
	vec_each (place, &cause->also)
		if (overlap(places, place))
			return true;
	return false;
}

/*
 * Takes the growth at these places out of the list; with `on_their_stacks`, also what was laid to
 * another edit on the same stacks. Returns the greatest, or one with no query.
 */
static struct cause take_causes_at(struct explanation *explanation, const place_vec *places,
				   bool on_their_stacks)
{
	struct cause greatest = {0};
	size_t kept = 0;

	vec_each (cause, &explanation->causes) {
		bool is_theirs = overlap(places, &cause->place) ||
				 (on_their_stacks && shares_stacks(cause, places));

		if (cause->change <= 0 || cause->proof || !is_theirs) {
			explanation->causes.items[kept++] = *cause;
			continue;
		}
		explanation->unexplained += cause->change;
		greatest = cause->change > greatest.change ? *cause : greatest;
	}
	explanation->causes.count = kept;
	return greatest;
}

static const char *evidence_of(const struct query *query, struct explained_change change,
			       const cJSON *entry, size_t place_count)
{
	double recovered = number_of(entry, "recovered", 1);
	bool is_in_commit = cJSON_IsTrue(member(entry, "in_commit"));
	const char *what = same_text(text_of(entry, "scope"), "commit") ? "this commit"
			   : place_count > 1
				   ? pool_printf(query->pool, "these %zu edits", place_count)
				   : "this edit";
	const char *part = pool_printf(query->pool, "%.0f%% of the %s", 100 * recovered,
				       change.measure == MEASURE_MEMORY ? "growth" : "slowdown");

	return pool_printf(
		query->pool, "%s%s%s",
		is_in_commit
			? pool_printf(query->pool,
				      "Undoing %s at that point in the history removes %s. Later "
				      "commits build on it, so there is no patch.",
				      what, part)
			: pool_printf(
				  query->pool,
				  "Without %s the new side takes %s, which removes %s.", what,
				  summary_amount(query, change.measure, change.new,
						 change.new - recovered *(change.new - change.old)),
				  part),
		place_count > 1 && cJSON_IsTrue(member(entry, "minimal"))
			? " They need each other: none could be left out."
			: "",
		same_text(text_of(entry, "kind"), "layout")
			? " The edit only moves other code: with all functions aligned, it makes "
			  "no such "
			  "difference."
			: "");
}

/* `seen` is what the samples said of it, or else of the greatest growth that has no cause now. */
static struct cause proven_cause(const struct query *query, struct explained_change change,
				 const cJSON *entry, const place_vec *places,
				 const struct cause *seen)
{
	const struct cause_place *own = overlap(places, &seen->place);
	const char *kind = text_of(entry, "kind");
	struct cause_proof proof = {"proven", text_of(entry, "scope"), text_of(entry, "patch"),
				    text_of(entry, "patch_file"),
				    .recovered = number_of(entry, "recovered", 1)};
	struct cause cause =
		own ? *seen
		    : (struct cause){.kind = same_text(kind, "file") ? CAUSE_FILE : CAUSE_EDIT,
				     .place = places->items[0],
				     .query = seen->query,
				     .excerpts = {texts_of(query->pool, member(entry, "removed")),
						  texts_of(query->pool, member(entry, "added"))},
				     .victims = seen->victims};

	cause.kind = same_text(kind, "layout") ? CAUSE_LAYOUT : cause.kind;
	cause.commit = (struct found_commit){text_of(entry, "commit"), text_of(entry, "subject"),
					     cJSON_IsTrue(member(entry, "undone"))};
	cause.change = proof.recovered * (change.new - change.old);
	cause.significant = true;
	cause.is_weak = false;
	cause.evidence = evidence_of(query, change, entry, places->count);
	cause.also = cause.rivals = (place_vec){0};
	cause.proof = pool_copy(query->pool, &proof, sizeof(proof));
	if (own && seen->waiting > 0)
		cause.waiting = fmin(seen->waiting / seen->change, 1) * cause.change;
	vec_each (place, places)
		if (own ? !overlap(&(place_vec){place, 1, 1}, &seen->place)
			: place != places->items)
			vec_push(query->pool, &cause.also, *place);
	return cause;
}

static const cJSON *findings_for(const struct query *query, const cJSON *proof,
				 enum measure measure)
{
	const cJSON *list = member(proof, "slowdowns"), *findings;
	const char *benchmark =
		measure == MEASURE_MEMORY ? NULL : query->sides->selection->benchmark;

	cJSON_ArrayForEach (findings, list)
		if (same_text(text_of(findings, "measure"), measure_name(measure)) &&
		    same_text(text_of(findings, "benchmark"), benchmark))
			return findings;
	return NULL;
}

/* Returns what the samples said of the dearest of them. */
static struct cause take_refuted(const struct query *query, const cJSON *entries,
				 struct explanation *explanation)
{
	struct cause greatest = {0};
	const cJSON *entry;

	cJSON_ArrayForEach (entry, entries) {
		place_vec places = places_of(query, entry);

		if (!places.count || !same_text(text_of(entry, "status"), "refuted"))
			continue;
		struct cause taken = take_causes_at(explanation, &places, false);

		greatest = taken.change > greatest.change ? taken : greatest;
		explanation->unexplained_is_significant |= taken.significant;
		vec_push(query->pool, &explanation->refuted, places.items[0]);
		vec_each (cause, &explanation->causes) {
			size_t kept = 0;

			vec_each (rival, &cause->rivals)
				if (!overlap(&places, rival))
					cause->rivals.items[kept++] = *rival;
			cause->rivals.count = kept;
		}
	}
	return greatest;
}

static void mark_untested(const struct query *query, const cJSON *findings,
			  struct explanation *explanation)
{
	const cJSON *entries = member(findings, "causes"), *entry;

	vec_each (cause, &explanation->causes) {
		struct cause_proof proof = {"untested", .reason = text_of(findings, "untested")};

		cJSON_ArrayForEach (entry, entries) {
			place_vec places = places_of(query, entry);

			if (text_of(entry, "reason") && overlap(&places, &cause->place))
				proof.reason = text_of(entry, "reason");
		}
		if (cause->change > 0)
			cause->proof = pool_copy(query->pool, &proof, sizeof(proof));
	}
}

void proof_note_apply(const struct query *query, struct explained_change change,
		      struct explanation *explanation)
{
	const cJSON *findings = findings_for(query, read_proof(query), change.measure);
	const cJSON *entries = member(findings, "causes"), *entry;
	struct explanation proven = {0};
	double recovered = 0;

	if (!findings || !pairs_project_root(query, NEW) || !(change.new > change.old))
		return;
	struct cause orphan = take_refuted(query, entries, explanation);

	if (!orphan.query)
		orphan = (struct cause){.query = change.query,
					.victims = explanation->unexplained_victims};
	cJSON_ArrayForEach (entry, entries) {
		place_vec places = places_of(query, entry);

		if (!places.count || !same_text(text_of(entry, "status"), "proven"))
			continue;
		struct cause seen = take_causes_at(
			explanation, &places, number_of(entry, "recovered", 1) >= MOSTLY_PROVEN);
		struct cause cause =
			proven_cause(query, change, entry, &places, seen.query ? &seen : &orphan);

		if (!seen.query)
			orphan.victims = (victim_vec){0};
		recovered += cause.proof->recovered;
		explanation->unexplained -= cause.change;
		vec_push(query->pool, &proven.causes, cause);
	}
	mark_untested(query, findings, explanation);
	/* Growth far beyond what the proven causes leave is their own, laid to something else. */
	vec_each (cause, &explanation->causes) {
		if (cause->change <= (2 * fmax(1 - recovered, 0) + 1 - MOSTLY_PROVEN) *
					     (change.new - change.old) ||
		    recovered < MOSTLY_PROVEN) {
			vec_push(query->pool, &proven.causes, *cause);
			continue;
		}
		explanation->unexplained += cause->change;
		if (proven.causes.count && !proven.causes.items->victims.count) {
			proven.causes.items->victims = cause->victims;
			proven.causes.items->query = cause->query;
		}
	}
	explanation->causes = proven.causes;
	if (recovered > MOSTLY_PROVEN) {
		explanation->unexplained_is_significant = false;
		explanation->unexplained_victims = (victim_vec){0};
		explanation->remarks = (text_vec){0};
		explanation->quiet_edits = explanation->unjudged_edits = 0;
	}
	if (text_of(findings, "lead"))
		vec_push(query->pool, &explanation->remarks, text_of(findings, "lead"));
}

void reply_cause_proof(struct json_writer *json, const struct cause_proof *proof)
{
	json_object(json, "proof");
	json_string(json, "status", proof->status);
	json_string(json, "scope", proof->scope);
	json_real(json, "recovered", proof->scope ? proof->recovered : NAN);
	json_string(json, "patch", proof->patch);
	json_string(json, "patch_file", proof->patch_file);
	json_string(json, "reason", proof->reason);
	json_end_object(json);
}

void reply_experiments(struct json_writer *json, const struct query *query)
{
	const cJSON *proof = read_proof(query), *list = member(proof, "experiments"), *entry;

	if (!proof)
		return;
	json_array(json, "experiments");
	cJSON_ArrayForEach (entry, list) {
		json_object(json, NULL);
		json_string(json, "tree", text_of(entry, "tree"));
		json_string(json, "outcome", text_of(entry, "outcome"));
		json_string(json, "summary", text_of(entry, "summary"));
		json_uint(json, "runs", (uint64_t)number_of(entry, "runs", UINT32_MAX));
		json_real(json, "recovered", cJSON_GetNumberValue(member(entry, "recovered")));
		json_real(json, "error", cJSON_GetNumberValue(member(entry, "error")));
		json_end_object(json);
	}
	json_end_array(json);
	json_uint(json, "builds", (uint64_t)number_of(proof, "builds", UINT32_MAX));
	json_real(json, "experiment_seconds", number_of(proof, "seconds", UINT32_MAX));
}
