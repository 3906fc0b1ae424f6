/* Suspects an edit of what it defines, writes or calls, wherever other code has that name. */
#include "base/job.h"
#include "query/explain/name_index.h"
#include "query/judge/judge.h"
#include "source/syntax/blocks.h"

struct name_marker {
	struct name_index index;
	struct idmap use_ids; /* by file and item */
	VEC(id_vec) uses;     /* the owners of the names in a function's text */
	/* What is being marked. */
	uint32_t id;
	const struct stack_site *site;
	const struct source_items *items;
};

static void mark(struct name_marker *marker, enum evidence evidence, uint32_t id, uint64_t scope,
		 unsigned doubts)
{
	const struct name_owner *owner = &marker->index.owners.items[id];

	suspects_mark(marker->index.suspects, marker->id,
		      (struct suspect){evidence, owner->difference, doubts, .link = owner->name},
		      scope);
}

static void add_use(const struct name_index *index, id_vec *uses, uint32_t owner)
{
	vec_each (use, uses)
		if (index->owners.items[*use].difference == index->owners.items[owner].difference)
			return;
	if (uses->count < MOST_LINKS)
		vec_push(index->suspects->pool, uses, owner);
}

static const id_vec *uses_of_item(struct name_marker *marker)
{
	const struct name_index *index = &marker->index;
	const struct stack_site *site = marker->site;
	struct lexeme_range range = source_item_lexemes(marker->items, site->item);
	uint32_t id = idmap_get_or_put(&marker->use_ids, pack_ids(site->file, site->item),
				       (uint32_t)marker->uses.count);

	if (id < marker->uses.count)
		return &marker->uses.items[id];
	vec_push(index->suspects->pool, &marker->uses, (id_vec){0});

	id_vec *uses = vec_last(&marker->uses);

	lexeme_each (word, range) {
		owner_each (owner, index, NAME_DEFINED, word->hash)
			add_use(index, uses, owner);
		owner_each (owner, index, NAME_OF_FUNCTION, word->hash)
			if (word != marker->items->list.items[site->item].name &&
			    lexeme_is_followed_by(word, range, "(<"))
				add_use(index, uses, owner);
	}
	return uses;
}

static void mark_by_function(struct name_marker *marker)
{
	vec_each (owner, uses_of_item(marker)) {
		const struct difference *difference = name_owner_difference(&marker->index, *owner);

		mark(marker, difference->kind == CAUSE_EDIT ? EVIDENCE_FEEDS : EVIDENCE_USERS,
		     *owner, pack_ids(marker->site->file, marker->site->item), 0);
		/* A type that grew slows all its users a little. */
		if (difference_item(difference)->kind == ITEM_TYPE && !difference->doubts)
			mark(marker, EVIDENCE_USERS, *owner, UINT64_MAX, 0);
	}
}

static unsigned doubts_of_data(const struct name_index *index, const struct lexeme *word)
{
	uint32_t first = idmap_get(&index->first_owner, pack_ids(NAME_OF_DATA, word->hash));

	return doubt_if(index->owners.items[first].next != NO_ID, DOUBT_COMMON_NAME);
}

static void mark_by_line(struct name_marker *marker)
{
	const struct name_index *index = &marker->index;
	const struct stack_site *site = marker->site;
	struct lexeme_range line = source_line_lexemes(marker->items, site->line);
	uint64_t function = pack_ids(site->file, site->item);

	lexeme_each (word, line) {
		if (word == marker->items->list.items[site->item].name)
			continue;
		owner_each (owner, index, NAME_DEFINED, word->hash)
			mark(marker, EVIDENCE_NAMED_ON_LINE, owner, function, 0);
		owner_each (owner, index, NAME_OF_FUNCTION, word->hash)
			if (!index->owners.items[owner].steps &&
			    lexeme_is_followed_by(word, line, "("))
				mark(marker, EVIDENCE_CALL_SITES, owner, 0, 0);
		owner_each (owner, index, NAME_OF_DATA, word->hash)
			if (name_is_data(index, marker->items, word))
				mark(marker, EVIDENCE_SHARED_DATA, owner, function,
				     doubts_of_data(index, word));
	}
}

static void mark_guarded_by(struct name_marker *marker, struct lexeme_range words,
			    uint64_t condition)
{
	const struct name_index *index = &marker->index;

	lexeme_each (word, words) {
		bool is_call = lexeme_is_followed_by(word, words, "(!");

		owner_each (owner, index, NAME_DEFINED, word->hash)
			if (index->owners.items[owner].is_value)
				mark(marker, is_call ? EVIDENCE_GUARD_BY_DATA : EVIDENCE_GUARD,
				     owner, condition, 0);
		owner_each (owner, index, NAME_OF_FUNCTION, word->hash)
			if (is_call)
				mark(marker, EVIDENCE_GUARD_BY_DATA, owner, condition, 0);
		owner_each (owner, index, NAME_OF_DATA, word->hash)
			if (name_is_data(index, marker->items, word))
				mark(marker,
				     index->owners.items[owner].is_value ? EVIDENCE_GUARD
									 : EVIDENCE_GUARD_BY_DATA,
				     owner, condition, doubts_of_data(index, word));
	}
}

static bool sets_word_of(struct lexeme_range line, struct lexeme_range condition)
{
	lexeme_each (target, line)
		if (target->kind == LEXEME_WORD && lexeme_is_assigned(target, line))
			lexeme_each (word, condition)
				if (word->hash == target->hash)
					return true;
	return false;
}

/* A condition that was itself edited is the suspect of what it guards. */
static void mark_by_conditions(struct name_marker *marker)
{
	const struct suspects *suspects = marker->index.suspects;
	const struct source_items *items = marker->items;
	const struct stack_site *site = marker->site;
	SCRATCH_POOL(scratch, suspects->pool);
	line_span_vec conditions = block_conditions_of(scratch, items, site->line);

	vec_each (span, &conditions) {
		struct lexeme_range words =
			lexemes_of_lines(&items->lexemes, span->first, span->last);
		uint64_t condition = pack_ids(site->file, span->first);

		if (idmap_get(&suspects->differences.of_line[LINE_NEW], condition) != NO_ID)
			continue;
		mark_guarded_by(marker, words, condition);
		for (uint32_t line = span->first - 1; line > items->list.items[site->item].first &&
						      line + LINES_BEFORE_CONDITION >= span->first;
		     line--)
			if (sets_word_of(source_line_lexemes(items, line), words))
				mark_guarded_by(marker, source_line_lexemes(items, line),
						condition);
	}
}

/*
 * All of a macro is on the line that uses it, so no stack shows which of its edits made a call.
 * Where stacks merely skip callers, a function that makes a dear call is at least sampled itself.
 */
static bool may_hide_call(const struct name_marker *marker, uint32_t owner)
{
	const struct suspects *suspects = marker->index.suspects;
	const struct difference *edit = name_owner_difference(&marker->index, owner);
	bool has_stacks = query_has_stacks(suspects->edits->query);

	if (has_stacks && marker->site->lacks_callers)
		return true;
	if (has_stacks && marker->site->in_own_binary)
		return false;
	return edit->kind == CAUSE_DEFINITION ||
	       ((!has_stacks || suspects->sites.can_skip_callers) &&
		suspects_site_around(suspects, edit) != NO_ID);
}

static void mark_callers_of(struct name_marker *marker, const char *name, size_t length)
{
	owner_each (owner, &marker->index, NAME_CALLED, word_hash(name, length))
		if (may_hide_call(marker, owner))
			mark(marker, EVIDENCE_CALLS_VICTIM, owner, word_hash(name, length), 0);
}

/* A library's `strcmp` is sampled as __strcmp_avx2, so the parts of its names are tried too. */
static void mark_as_victim(struct name_marker *marker)
{
	const char *name =
		pairs_last_function(marker->index.suspects->edits->query, marker->site->host)
			->entry->name;

	if (!name)
		return;
	mark_callers_of(marker, name, strlen(name));
	for (; marker->site->file == NO_ID && *name; name += strspn(name, "_:")) {
		mark_callers_of(marker, name, strcspn(name, "_:"));
		name += strcspn(name, "_:");
	}
}

void suspect_names(struct suspects *suspects)
{
	if (!suspects->differences.hunk_count)
		return;

	struct name_marker marker = {name_index_build(suspects), .use_ids.pool = suspects->pool};

	for (; marker.id < suspects->sites.list.count; marker.id++) {
		job_poll();
		marker.site = &suspects->sites.list.items[marker.id];
		if (marker.site->cost < LEAST_SITE_SHARE * judge_base(suspects->edits->query))
			continue;
		mark_as_victim(&marker);
		if (marker.site->item == NO_ID)
			continue;
		marker.items = edits_items(suspects->edits, marker.site->file);
		mark_by_function(&marker);
		mark_by_line(&marker);
		mark_by_conditions(&marker);
	}
}
