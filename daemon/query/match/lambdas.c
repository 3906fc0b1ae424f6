/* Pairs lambdas, closures and the templates that take them, whose numbers an edit can shift. */
#include "query/match/candidate.h"

static uint64_t by_line_and_name(struct matcher *matcher, const struct candidate *candidate,
				 UNUSED bool is_old)
{
	uint32_t line = candidate->numbered ? candidate_line(matcher, candidate) : NO_ID;

	return line == NO_ID ? 0 : hash_text(candidate_signature(candidate), line);
}

/* Several lambdas can share a line, so a number counts only if nothing can have shifted it. */
static bool nothing_changed_so_far(struct matcher *matcher, const struct candidate *old,
				   const struct candidate *new)
{
	const struct line_map *map = candidate_line_map(matcher, new);

	return !map ||
	       (!line_map_code_changed_between(map, LINE_NEW, 1, candidate_declaration(new).line) &&
		!candidates_are_unlike(matcher, old, new));
}

/* Each instance of a template has its own copy of the lambdas in it. */
static uint64_t instance_around(const struct matcher *matcher, const char *signature)
{
	struct closures closures = name_closures(signature);

	return closures.is_of_one && closures.count == 1
		       ? hash_generic_arguments(signature, &matcher->renames)
		       : 0;
}

/* The same but for the scope and spelling of its closures, which differ between gcc and clang. */
static uint64_t line_group_of(struct matcher *matcher, const struct candidate *candidate,
			      bool is_old)
{
	uint32_t line = candidate->numbered ? candidate_line(matcher, candidate) : NO_ID;

	if (line == NO_ID)
		return 0;
	const char *signature = candidate_signature(candidate);
	uint64_t name = hash_words(hash_without_closures(signature, &matcher->renames),
				   instance_around(matcher, signature));

	return hash_words(hash_words(line, name), is_old);
}

static void count_line_groups(struct matcher *matcher, const candidate_vec *list, bool is_old)
{
	vec_each (candidate, list) {
		uint64_t group = line_group_of(matcher, *candidate, is_old);

		if (!group)
			continue;
		uint32_t number = sum_of_counters(candidate_signature(*candidate)),
			 lowest = idmap_get(&matcher->lowest_on_line, group);

		idmap_put(&matcher->lowest_on_line, group, LESSER(lowest, number));
		idmap_put(&matcher->count_on_line, group,
			  idmap_get_or_put(&matcher->count_on_line, group, 0) + 1);
	}
}

/* The lambdas of one line pair in order, if both sides have as many. */
static uint64_t by_place_in_line(struct matcher *matcher, const struct candidate *candidate,
				 bool is_old)
{
	uint64_t group = line_group_of(matcher, candidate, is_old);

	if (!group)
		return 0;
	uint32_t place = sum_of_counters(candidate_signature(candidate)) -
			 idmap_get(&matcher->lowest_on_line, group);

	return hash_words(pack_ids(place, idmap_get(&matcher->count_on_line, group)),
			  line_group_of(matcher, candidate, false));
}

static void pair_by_place(struct matcher *matcher, round_check *check)
{
	matcher->lowest_on_line = matcher->count_on_line = (struct idmap){.pool = matcher->scratch};
	count_line_groups(matcher, &matcher->old, true);
	count_line_groups(matcher, &matcher->new, false);
	matcher_round(matcher, REASON_DECLARATION, by_place_in_line, check);
}

static bool is_untouched(struct matcher *matcher, const struct candidate *old,
			 const struct candidate *new)
{
	return !candidate_line_map(matcher, new) || candidates_likeness(matcher, old, new) >= 1;
}

/* Lambdas often begin with equal lines, among which a line map cannot choose. Their bodies can. */
static double score_body(struct matcher *matcher, const struct candidate *old,
			 const struct candidate *new)
{
	const double same_line_bonus = 1e-6;

	if (candidate_file(matcher, old) != candidate_file(matcher, new) ||
	    !candidates_are_alike(matcher, old, new))
		return 0;
	return candidates_likeness(matcher, old, new) +
	       (candidate_line(matcher, old) == candidate_line(matcher, new)) * same_line_bonus;
}

static uint64_t by_name_without_counters(struct matcher *matcher, const struct candidate *candidate,
					 UNUSED bool is_old)
{
	return candidate->numbered
		       ? hash_without_counters(candidate_signature(candidate), &matcher->renames)
		       : 0;
}

/* A line that was rewritten may hold another lambda than before. */
static bool is_the_same_lambda(struct matcher *matcher, const struct candidate *old,
			       const struct candidate *new)
{
	const struct line_map *map = candidate_line_map(matcher, new);
	struct line_fate fate =
		map ? line_map_follow(map, LINE_NEW, candidate_declaration(new).line)
		    : (struct line_fate){0};

	if (fate.rewritten)
		return candidates_are_alike(matcher, old, new);
	return fate.status == LINE_UNCHANGED || !candidate_body_is_telling(matcher, old) ||
	       !candidate_body_is_telling(matcher, new) ||
	       !candidates_are_unlike(matcher, old, new);
}

void pair_lambdas_by_source(struct matcher *matcher)
{
	matcher_round(matcher, REASON_NAME, by_line_and_name, nothing_changed_so_far);
	pair_by_place(matcher, is_untouched);
	matcher_scored_round(matcher, REASON_DECLARATION, by_name_without_counters, score_body);
	pair_by_place(matcher, is_the_same_lambda);
}

static struct closures closures_of(const struct candidate *candidate)
{
	return name_closures(candidate->numbered ? candidate_signature(candidate) : "");
}

static uint32_t partner_closure(const struct matcher *matcher, uint32_t closure, bool is_old)
{
	return idmap_get(&matcher->closures, pack_ids(closure, is_old));
}

void closures_learn(struct matcher *matcher, const struct candidate *old,
		    const struct candidate *new)
{
	struct closures was = closures_of(old), is = closures_of(new);

	for (size_t i = 0; was.count == is.count && i < was.count; i++) {
		idmap_get_or_put(&matcher->closures, pack_ids(was.items[i], true), is.items[i]);
		idmap_get_or_put(&matcher->closures, pack_ids(is.items[i], false), was.items[i]);
	}
}

static bool partners_are_among(const struct matcher *matcher, const struct closures *own,
			       bool is_old, const struct closures *others)
{
	for (size_t i = 0; i < own->count; i++) {
		uint32_t partner = partner_closure(matcher, own->items[i], is_old);

		if (partner != NO_ID && (i >= others->count || others->items[i] != partner))
			return false;
	}
	return true;
}

bool closures_agree(struct matcher *matcher, const struct candidate *old,
		    const struct candidate *new)
{
	struct closures was = closures_of(old), is = closures_of(new);

	return partners_are_among(matcher, &was, true, &is) &&
	       partners_are_among(matcher, &is, false, &was);
}

static uint64_t by_own_code(struct matcher *matcher, const struct candidate *candidate, bool is_old)
{
	return closures_of(candidate).is_of_one ? key_of_code(matcher, candidate, is_old) : 0;
}

static uint64_t by_paired_closures(struct matcher *matcher, const struct candidate *candidate,
				   bool is_old)
{
	struct closures closures = closures_of(candidate);
	uint64_t hash = 0;

	for (size_t i = 0; i < closures.count; i++) {
		uint32_t partner = partner_closure(matcher, closures.items[i], is_old);

		if (partner == NO_ID)
			return 0;
		hash = hash_words(is_old ? partner : closures.items[i], hash);
	}
	return hash ? hash_words(hash, hash_without_counters(candidate_signature(candidate),
							     &matcher->renames))
		    : 0;
}

/* `run<#1>` calls `#1` in both builds, and so has equal code, whichever lambda that is. */
void pair_lambdas_by_code(struct matcher *matcher)
{
	matcher_round(matcher, REASON_CODE, by_own_code, NULL);
	matcher_round(matcher, REASON_CODE, by_paired_closures, NULL);
}

static uint64_t by_numbered_name(struct matcher *matcher, const struct candidate *candidate,
				 UNUSED bool is_old)
{
	const char *signature = candidate_signature(candidate);

	return candidate->numbered
		       ? hash_renamed(signature, signature + strlen(signature), &matcher->renames,
				      hash_text(candidate->member.entry->function->unit, 0))
		       : 0;
}

static bool is_undisputed(struct matcher *matcher, const struct candidate *old,
			  const struct candidate *new)
{
	uint32_t was = candidate_line(matcher, old), is = candidate_line(matcher, new);

	if (!closures_agree(matcher, old, new))
		return false;
	if (was == NO_ID || is == NO_ID)
		return true;
	const struct line_pair *lines = matcher->query->pairs.lines.items;

	/* A line that lives on elsewhere has taken its lambda with it. */
	if (was != is &&
	    (lines[was].status == LINE_UNCHANGED || lines[is].status == LINE_UNCHANGED))
		return false;
	return lines[was].file == lines[is].file && candidates_are_alike(matcher, old, new);
}

/* A file that no earlier side has says nothing of where its closures were before. */
static bool has_place_on_both_sides(struct matcher *matcher, const struct candidate *candidate)
{
	if (candidate_line(matcher, candidate) == NO_ID)
		return false;
	const struct file_pair *file =
		&matcher->query->pairs.files.items[candidate_file(matcher, candidate)];

	for (uint32_t side = 0; side < matcher->new_side; side++)
		if (file->sides[side].file)
			return true;
	return false;
}

static void note_places(struct matcher *matcher, const candidate_vec *unpaired)
{
	vec_each (candidate, unpaired)
		(*candidate)->is_placed_by_source |=
			(*candidate)->numbered && has_place_on_both_sides(matcher, *candidate);
}

void pair_lambdas_by_number(struct matcher *matcher)
{
	matcher->pairs_by_number = true;
	matcher_round(matcher, REASON_DECLARATION, by_numbered_name, is_undisputed);
	matcher->pairs_by_number = false;
	note_places(matcher, &matcher->old);
	note_places(matcher, &matcher->new);
}
