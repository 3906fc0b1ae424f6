/* Gives every entry of a query a function pair, side after side. rules.c says which pair. */
#include "base/hash.h"
#include "query/match/candidate.h"

struct matching {
	struct matcher matcher;
	candidate_vec first_members; /* by pair id */
	candidate_vec fresh;	     /* of this side */
};

static const char *printed_symbol(const struct function_member *member)
{
	return member->entry->symbol == NO_ID
		       ? NULL
		       : binary_symbol_name(member->binary, member->entry->symbol);
}

/* What an equal name rests on. */
static enum reason refine(const struct query *query, const struct candidate *old,
			  const struct candidate *new)
{
	if (query->request->by_name)
		return REASON_NAME;
	if (match_is_one_build(old->member.binary, new->member.binary))
		return REASON_ADDRESS;
	if (old->member.inlined != new->member.inlined)
		return REASON_INLINED;
	if (old->member.entry->function &&
	    !same_text(printed_symbol(&old->member), printed_symbol(&new->member)))
		return REASON_CLONE;
	return query->pairs.binaries.items[new->binary_pair].renamed ? REASON_BINARY : REASON_NAME;
}

struct round {
	struct matcher *matcher;
	enum reason reason;
	round_check *check;
	round_score *score;
};

static void join(void *context, void *first_member, void *new_member)
{
	const struct round *round = context;
	struct candidate *old = first_member, *new = new_member;

	if (round->check && !round->check(round->matcher, old, new))
		return;
	struct query *query = round->matcher->query;
	struct function_pair *pair = &query->pairs.functions.items[old->pair];
	bool kept_its_name =
		old->numbered && same_text(candidate_signature(old), candidate_signature(new));
	enum reason reason =
		round->reason == REASON_NAME || (kept_its_name && round->reason != REASON_MANUAL)
			? refine(query, old, new)
			: round->reason;

	if (round->matcher->is_learning && old->numbered)
		closures_learn(round->matcher, old, new);
	else if (round->matcher->is_learning)
		renames_learn(&round->matcher->renames, candidate_signature(old),
			      candidate_signature(new));
	new->pair = old->pair;
	old->is_proven |= round->reason != REASON_NAME && !round->matcher->pairs_by_number;
	old->joined_side = new->side;
	old->joined_binary = new->member.binary;
	if (old->side != new->side)
		pair->reason = GREATER(pair->reason, reason);
}

static bool has_joined(const struct candidate *first_member, const struct candidate *new)
{
	return first_member->joined_side == new->side &&
	       first_member->joined_binary == new->member.binary;
}

static match_item_vec items_of(struct matcher *matcher, struct pool *pool, round_key *key,
			       bool is_old)
{
	const candidate_vec *list = is_old ? &matcher->old : &matcher->new;
	match_item_vec items = {0};

	vec_reserve(pool, &items, list->count);
	vec_each (candidate, list)
		vec_push(pool, &items,
			 (struct match_item){key(matcher, *candidate, is_old), *candidate});
	return items;
}

static void drop_the_paired(struct matcher *matcher)
{
	const struct candidate *any_new = matcher->new.items[0];
	size_t olds = 0, news = 0;

	vec_each (old, &matcher->old)
		if (!has_joined(*old, any_new))
			matcher->old.items[olds++] = *old;
	vec_each (new, &matcher->new)
		if ((*new)->pair == NO_ID)
			matcher->new.items[news++] = *new;
	matcher->old.count = olds;
	matcher->new.count = news;
}

static double score_of(void *context, void *old, void *new)
{
	const struct round *round = context;

	return round->score(round->matcher, old, new);
}

static void run_round(struct round *round, round_key *key)
{
	struct matcher *matcher = round->matcher;

	if (!matcher->old.count || !matcher->new.count)
		return;
	SCRATCH_POOL(scratch, matcher->scratch);
	match_item_vec old = items_of(matcher, scratch, key, true),
		       new = items_of(matcher, scratch, key, false);

	if (round->score)
		warn_of_pairing_limit(
			matcher->query,
			match_best_of_each_key(scratch, &old, &new, score_of, join, round),
			"functions");
	else
		match_unique_keys(scratch, &old, &new, join, round);
	drop_the_paired(matcher);
}

void matcher_round(struct matcher *matcher, enum reason reason, round_key *key, round_check *check)
{
	run_round(&(struct round){matcher, reason, check, NULL}, key);
}

void matcher_scored_round(struct matcher *matcher, enum reason reason, round_key *key,
			  round_score *score)
{
	run_round(&(struct round){matcher, reason, NULL, score}, key);
}

/* A name can have `=` in it, so the request is not split: each side tries its names on it. */
static bool is_asked_as(const char *request, const char *name, bool is_old)
{
	size_t length = name ? strlen(name) : 0, total = strlen(request);

	if (!length || length >= total)
		return false;
	return is_old ? starts_with(request, name) && request[length] == '='
		      : ends_with(request, name) && request[total - length - 1] == '=';
}

static bool is_asked(struct pool *pool, const char *request, const struct candidate *candidate,
		     bool is_old)
{
	const struct name_entry *entry = candidate->member.entry;
	const char *signature = candidate_signature(candidate);

	if (is_asked_as(request, entry->name, is_old) || is_asked_as(request, signature, is_old))
		return true;
	return entry->function && entry->function->unit && strchr(request, '@') &&
	       is_asked_as(request, pool_printf(pool, "%s@%s", signature, entry->function->unit),
			   is_old);
}

static bool is_asked_briefly(struct pool *pool, const char *request,
			     const struct candidate *candidate, bool is_old)
{
	const char *said = is_old ? pool_strndup(pool, request, strcspn(request, "="))
				  : strrchr(request, '=') + 1;

	return short_name_fits(pool, said, candidate->member.entry);
}

static struct error *find_asked(struct matcher *matcher, const char *request,
				const candidate_vec *list, bool is_old, struct candidate **out)
{
	bool has_full_name = false;

	*out = NULL;
	vec_each (candidate, list)
		has_full_name |= is_asked(matcher->scratch, request, *candidate, is_old);
	vec_each (candidate, list) {
		if (!(has_full_name ? is_asked : is_asked_briefly)(matcher->scratch, request,
								   *candidate, is_old))
			continue;
		if (*out)
			return error_new(
				ERROR_AMBIGUOUS_SYMBOL,
				"pair `%s` fits more than one %s function; add the parameters, as "
				"in work(int), or the file, as in helper@app.c",
				request, is_old ? "old" : "new");
		*out = *candidate;
	}
	return NULL;
}

static struct error *pair_as_asked(struct matching *matching, uint32_t side)
{
	struct matcher *matcher = &matching->matcher;
	struct candidate *old, *new;

	vec_each (request, &matcher->query->request->pairs) {
		if (!strchr(*request, '='))
			return error_new(ERROR_INVALID_PARAMS,
					 "pair `%s` is not of the form OLD=NEW", *request);
		TRY(find_asked(matcher, *request, &matching->first_members, true, &old));
		TRY(find_asked(matcher, *request, &matching->fresh, false, &new));
		if (old && new && (new->pair != NO_ID || old->joined_side == side))
			return error_new(ERROR_INVALID_PARAMS,
					 "pair `%s` names a function that another pair names too",
					 *request);
		if (old && new)
			join(&(struct round){matcher, REASON_MANUAL, NULL, NULL}, old, new);
		else
			warnings_add(
				matcher->query->warnings, "unknown-symbol",
				"pair `%s` is not used: no %s function of that name has samples",
				*request, old ? "new" : "old");
	}
	return NULL;
}

static void start_pair(struct matching *matching, struct candidate *candidate)
{
	struct query *query = matching->matcher.query;

	candidate->pair = (uint32_t)query->pairs.functions.count;
	vec_push(query->pool, &query->pairs.functions,
		 (struct function_pair){.sides = pool_new_array(query->pool, struct function_member,
								query->side_count),
					.binary = candidate->binary_pair});
	vec_push(matching->matcher.scratch, &matching->first_members, candidate);
}

static void add_member(struct query *query, const struct candidate *candidate)
{
	struct function_member *member =
		&query->pairs.functions.items[candidate->pair].sides[candidate->side];

	if (!member->entry || (member->inlined && !candidate->member.inlined))
		*member = candidate->member;
}

/* One build of one binary on this side. */
struct side_build {
	uint32_t binary_pair;
	const struct binary *binary;
	candidate_vec candidates;
};

static void pair_build(struct matching *matching, const struct side_build *build,
		       candidate_vec *first_members_of_binary)
{
	struct matcher *matcher = &matching->matcher;

	matcher->old.count = matcher->new.count = 0;
	vec_each (candidate, &build->candidates)
		if ((*candidate)->pair == NO_ID)
			vec_push(matcher->scratch, &matcher->new, *candidate);
	vec_each (first_member, first_members_of_binary)
		if (!has_joined(*first_member, build->candidates.items[0]))
			vec_push(matcher->scratch, &matcher->old, *first_member);
	matcher->whole_build = &build->candidates;
	matcher_run(matcher);
	vec_each (candidate, &build->candidates) {
		if ((*candidate)->pair == NO_ID) {
			start_pair(matching, *candidate);
			vec_push(matcher->scratch, first_members_of_binary, *candidate);
		}
		add_member(matcher->query, *candidate);
	}
}

struct side_lists {
	struct idmap build_ids, candidate_ids;
	VEC(struct side_build) builds;
};

/* Leaves in dso->functions the place of each entry among the side's fresh candidates. */
static void add_dso(struct matching *matching, struct side_lists *side_lists, const struct run *run,
		    uint32_t dso_id)
{
	struct query *query = matching->matcher.query;
	struct pool *scratch = matching->matcher.scratch;
	struct run_dso *dso = &run->dsos[dso_id];
	struct binary *binary = dso->binding->binary;
	uint64_t build_key = hash_bytes(&dso->binary, sizeof(dso->binary), (uintptr_t)binary);
	uint32_t build = idmap_get_or_put(&side_lists->build_ids, build_key,
					  (uint32_t)side_lists->builds.count);

	if (build == side_lists->builds.count)
		vec_push(scratch, &side_lists->builds,
			 (struct side_build){.binary_pair = dso->binary, .binary = binary});
	dso->functions = pool_ids(query->pool, dso->names->entries.count);
	idmap_reserve(&side_lists->candidate_ids, dso->names->entries.count);
	for (size_t i = 0; i < dso->names->entries.count; i++) {
		const struct name_entry *entry = &dso->names->entries.items[i];
		struct function_member member = {entry, binary,
						 profile_dso(run->profile, dso_id)->name,
						 entry->name && i && entry->symbol == NO_ID};
		uint64_t key = entry->function ? build_key + (uintptr_t)entry->function
					       : hash_text(entry->name, build_key);
		uint32_t id = idmap_get_or_put(&side_lists->candidate_ids, key,
					       (uint32_t)matching->fresh.count);

		if (id == matching->fresh.count) {
			struct candidate candidate = {
				member,
				run->side,
				dso->binary,
				NO_ID,
				entry->function && (entry->function->lambda_file ||
						    name_has_counter(entry->function->signature)),
				.joined_side = run->side,
				.joined_binary = binary};

			vec_push(scratch, &matching->fresh,
				 pool_copy(scratch, &candidate, sizeof(candidate)));
			vec_push(scratch, &side_lists->builds.items[build].candidates,
				 *vec_last(&matching->fresh));
		} else if (!member.inlined && matching->fresh.items[id]->member.inlined) {
			matching->fresh.items[id]->member = member;
		}
		dso->functions[i] = id;
	}
}

static struct error *pair_side(struct matching *matching, uint32_t side_id,
			       candidate_vec *first_members_by_binary)
{
	struct pool *scratch = matching->matcher.scratch;
	const struct side *side = &matching->matcher.query->sides[side_id];
	struct side_lists side_lists = {.build_ids.pool = scratch, .candidate_ids.pool = scratch};

	matching->fresh.count = 0;
	vec_reserve(scratch, &matching->fresh, 1);
	for (const struct run *run = side->runs; run < side->runs + side->run_count; run++)
		for (uint32_t dso = 0; dso < profile_dso_count(run->profile); dso++)
			if (run->dsos[dso].names)
				add_dso(matching, &side_lists, run, dso);
	if (side_id > 0)
		TRY(pair_as_asked(matching, side_id));
	vec_each (build, &side_lists.builds)
		pair_build(matching, build, &first_members_by_binary[build->binary_pair]);
	for (const struct run *run = side->runs; run < side->runs + side->run_count; run++)
		for (struct run_dso *dso = run->dsos;
		     dso < run->dsos + profile_dso_count(run->profile); dso++)
			for (size_t i = 0; dso->names && i < dso->names->entries.count; i++)
				dso->functions[i] = matching->fresh.items[dso->functions[i]]->pair;
	return NULL;
}

/* Takes the pairs that have become a part of another off the list, and renumbers the rest. */
static void drop_pooled_pairs(struct query *query, struct pool *scratch, const uint32_t *pooled_in)
{
	size_t count = query->pairs.functions.count;
	uint32_t *new_ids = pool_ids(scratch, count), kept = 0;

	for (size_t id = 0; id < count; id++) {
		if (pooled_in[id] != NO_ID)
			continue;
		query->pairs.functions.items[kept] = query->pairs.functions.items[id];
		new_ids[id] = kept++;
	}
	query->pairs.functions.count = kept;
	for (size_t id = 0; id < count; id++)
		if (pooled_in[id] != NO_ID)
			new_ids[id] = new_ids[pooled_in[id]];
	for (const struct run *run = query->runs;
	     kept < count && run < query->runs + query->run_count; run++)
		for (struct run_dso *dso = run->dsos;
		     dso < run->dsos + profile_dso_count(run->profile); dso++)
			for (size_t i = 0; dso->names && i < dso->names->entries.count; i++)
				dso->functions[i] = new_ids[dso->functions[i]];
}

struct error *match_functions_and_lines(struct query *query)
{
	SCRATCH_POOL(scratch, query->pool);
	struct matching matching = {.matcher = {.query = query, .scratch = scratch}};
	candidate_vec *first_members_by_binary =
		pool_new_array(scratch, candidate_vec, query->pairs.binaries.count);
	bool needs_lines = query->request->needs & NEED_LINES;

	TRY(match_open_sources(query));
	if (needs_lines)
		match_sampled_files(query);
	for (uint32_t side = 0; side < query->side_count; side++)
		TRY(pair_side(&matching, side, first_members_by_binary));
	if (query->side_count > 1 && !query->request->by_name)
		drop_pooled_pairs(query, scratch,
				  pool_unpaired_namesakes(query, scratch, &matching.first_members));
	if (needs_lines)
		match_sampled_lines(query);
	return match_check_sources(query);
}
