/* Suspects an edit of what it defines, writes or calls, wherever other code has that name. */
#include <math.h>

#include "base/job.h"
#include "query/explain/own_code.h"
#include "query/explain/suspects.h"

/* Each macro or type between a definition and its use makes the link this much less plausible. */
#define LOSS_FOR_EACH_STEP 0.9

enum {
	MOST_STEPS = 3,
	/* A name that more differences have says nothing about any of them. */
	MOST_OWNERS = 8,
	SHORTEST_CALLED_NAME = 3,
	/* A function of fewer lines is taken to pass on what an edited one returns. */
	LONGEST_WRAPPER = 40,
};

enum name_role {
	NAME_DEFINED, /* by a changed macro, type or variable, or by one that is built from it */
	NAME_OF_EDITED_FUNCTION, /* or of a short one that calls it */
	NAME_OF_DATA,		 /* a member or a variable that an edit of a function writes */
	NAME_CALLED,		 /* by an added line */
};

struct name_owner {
	uint32_t difference, next;
	uint32_t steps;
	const char *name;
};

struct name_index {
	struct suspects *suspects;
	struct idmap first_owner; /* by role and name */
	VEC(struct name_owner) owners;
	struct idmap variables; /* the names of those outside of functions */
	struct idmap uses_of_item;
	VEC(id_vec) uses; /* owners whose names a function has */
};

#define owner_each(id, index, role, hash)                                                         \
	for (uint32_t id = idmap_get(&(index)->first_owner, pack_ids(role, hash)); (id) != NO_ID; \
	     (id) = (index)->owners.items[id].next)

static void add_name(struct name_index *index, enum name_role role,
		     const struct source_items *items, const struct lexeme *name,
		     struct name_owner owner)
{
	size_t count = 0;

	if (!name || !lexeme_is_name(items->text, name))
		return;
	owner_each (id, index, role, name->hash)
		if (index->owners.items[id].difference == owner.difference ||
		    ++count == MOST_OWNERS)
			return;
	owner.next = idmap_get(&index->first_owner, pack_ids(role, name->hash));
	owner.name = lexeme_text(index->suspects->pool, items, name);
	idmap_put(&index->first_owner, pack_ids(role, name->hash), (uint32_t)index->owners.count);
	vec_push(index->suspects->pool, &index->owners, owner);
}

static bool is_followed_by(const struct lexeme *lexeme, struct lexeme_range range,
			   const char *signs)
{
	return lexeme + 1 < range.end && lexeme[1].kind == LEXEME_SIGN &&
	       strchr(signs, (int)lexeme[1].hash);
}

static bool is_member(const struct lexeme *lexeme, struct lexeme_range range)
{
	return (lexeme > range.first && lexeme_is_sign(lexeme - 1, '.')) ||
	       (lexeme - range.first > 1 && lexeme_is_sign(lexeme - 1, '>') &&
		lexeme_is_sign(lexeme - 2, '-'));
}

static bool is_data(const struct name_index *index, const struct lexeme *lexeme,
		    struct lexeme_range range)
{
	return !is_followed_by(lexeme, range, "(") &&
	       (is_member(lexeme, range) || idmap_get(&index->variables, lexeme->hash) != NO_ID);
}

static void add_names_on_lines(struct name_index *index, uint32_t difference,
			       const struct source_hunks *hunks, const struct source_hunk *hunk,
			       enum item_kind kind)
{
	struct name_owner owner = {.difference = difference};

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &hunk->lines[side]) {
			const struct source_items *items = hunks->items[side];
			struct lexeme_range range = lexemes_of_lines(&items->lexemes, *line, *line);

			lexeme_each (lexeme, range) {
				if (kind == ITEM_TYPE && lexeme_is_assigned(lexeme, range))
					add_name(index, NAME_DEFINED, items, lexeme, owner);
				if (kind == ITEM_FUNCTION && is_data(index, lexeme, range) &&
				    lexeme_is_assigned(lexeme, range))
					add_name(index, NAME_OF_DATA, items, lexeme, owner);
				if ((kind == ITEM_FUNCTION || kind == ITEM_MACRO) &&
				    side == LINE_NEW && is_followed_by(lexeme, range, "("))
					add_name(index, NAME_CALLED, items, lexeme, owner);
			}
		}
}

/* Of the hunks of one item, the most potent speaks for the item's name. */
static bool speaks_for_item(const struct suspects *suspects, uint32_t id)
{
	const struct difference *all = suspects->differences.items;
	const struct source_hunks *hunks = suspects_hunks(suspects, all[id].file);
	const struct source_item *item = source_hunk_item(hunks, &hunks->list.items[all[id].hunk]);

	for (int step = -1; step <= 1; step += 2)
		for (uint32_t other = id + (uint32_t)step;
		     other < suspects->hunk_count && all[other].file == all[id].file &&
		     source_hunk_item(hunks, &hunks->list.items[all[other].hunk]) == item;
		     other += (uint32_t)step)
			if (all[other].potency > all[id].potency ||
			    (all[other].potency == all[id].potency && other < id))
				return false;
	return true;
}

static void add_names_of_hunk(struct name_index *index, uint32_t id)
{
	const struct difference *difference = &index->suspects->differences.items[id];
	const struct source_hunks *hunks = suspects_hunks(index->suspects, difference->file);
	const struct source_hunk *hunk = &hunks->list.items[difference->hunk];
	const struct source_item *item = source_hunk_item(hunks, hunk);

	if (!item || item->kind == ITEM_DECLARATION)
		return;
	add_names_on_lines(index, id, hunks, hunk, item->kind);
	if (!speaks_for_item(index->suspects, id))
		return;

	enum name_role role = item->kind == ITEM_FUNCTION ? NAME_OF_EDITED_FUNCTION : NAME_DEFINED;
	const struct source_items *items = hunks->items[source_hunk_side(hunk)];

	add_name(index, role, items, item->name, (struct name_owner){.difference = id});
	add_name(index, role, items, item->alias, (struct name_owner){.difference = id});
}

/* A pointer to a changed type is as it was, so it passes nothing on to a type that holds it. */
static void inherit(struct name_index *index, const struct source_items *items, uint32_t id,
		    uint32_t steps)
{
	const struct source_item *item = &items->list.items[id];
	enum name_role role = item->kind == ITEM_FUNCTION ? NAME_OF_EDITED_FUNCTION : NAME_DEFINED;
	struct lexeme_range range = source_item_lexemes(items, id);

	lexeme_each (lexeme, range) {
		if (lexeme->kind != LEXEME_WORD || source_item_at(items, lexeme->line) != id ||
		    (item->kind == ITEM_FUNCTION ? !is_followed_by(lexeme, range, "(")
						 : is_member(lexeme, range)) ||
		    (item->kind == ITEM_TYPE && item->first != item->last &&
		     is_followed_by(lexeme, range, "*&;")))
			continue;
		owner_each (owner, index, role, lexeme->hash) {
			struct name_owner heir = {index->owners.items[owner].difference,
						  .steps = steps + 1};

			if (index->owners.items[owner].steps != steps)
				continue;
			add_name(index, role, items, item->name, heir);
			add_name(index, role, items, item->alias, heir);
		}
	}
}

static void add_variables(struct name_index *index, const struct source_items *items, uint32_t id)
{
	struct lexeme_range range = source_item_lexemes(items, id);

	lexeme_each (lexeme, range) {
		if (lexeme_is_sign(lexeme, '{'))
			return;
		if (lexeme->kind == LEXEME_WORD && is_followed_by(lexeme, range, ",;=[:"))
			idmap_put(&index->variables, lexeme->hash, 0);
	}
}

/* Step 0 only learns the names of the variables. */
static void visit_definitions(struct name_index *index, uint32_t step)
{
	struct query *query = index->suspects->edits->query;

	for (uint32_t file = 0; file < query->pairs.files.count; file++) {
		const struct source_items *items =
			file_is_own(query, file) ? edits_items(index->suspects->edits, file) : NULL;

		for (uint32_t id = 0; items && id < items->list.count; id++) {
			const struct source_item *item = &items->list.items[id];

			if (!step && item->kind == ITEM_VARIABLE)
				add_variables(index, items, id);
			if (step && item->kind != ITEM_DECLARATION &&
			    (item->kind != ITEM_FUNCTION ||
			     item->last - item->first < LONGEST_WRAPPER))
				inherit(index, items, id, step - 1);
		}
	}
}

static void mark(struct name_index *index, uint32_t site, enum evidence evidence, uint32_t owner_id,
		 uint64_t scope)
{
	const struct name_owner *owner = &index->owners.items[owner_id];
	struct suspect *suspect =
		suspects_mark(index->suspects, site, evidence, owner->difference, scope);

	if (!suspect->link) {
		suspect->link = owner->name;
		suspect->prior *= pow(LOSS_FOR_EACH_STEP, owner->steps);
	}
}

static const id_vec *uses_of(struct name_index *index, const struct source_items *items,
			     const struct stack_site *site)
{
	struct pool *pool = index->suspects->pool;
	uint32_t id = idmap_get_or_put(&index->uses_of_item, pack_ids(site->file, site->item),
				       (uint32_t)index->uses.count);

	if (id < index->uses.count)
		return &index->uses.items[id];

	SCRATCH_POOL(scratch, pool);
	struct idmap seen = {.pool = scratch};
	struct lexeme_range range = source_item_lexemes(items, site->item);
	id_vec uses = {0};

	lexeme_each (lexeme, range)
		for (uint32_t role = NAME_DEFINED; role <= NAME_OF_EDITED_FUNCTION; role++)
			owner_each (owner, index, role, lexeme->hash)
				if (lexeme != items->list.items[site->item].name &&
				    (role == NAME_DEFINED || is_followed_by(lexeme, range, "(<")) &&
				    idmap_get_or_put(&seen, index->owners.items[owner].difference,
						     (uint32_t)uses.count) == uses.count)
					vec_push(pool, &uses, owner);
	vec_push(pool, &index->uses, uses);
	return vec_last(&index->uses);
}

static void mark_by_function(struct name_index *index, uint32_t id,
			     const struct source_items *items)
{
	const struct stack_site *site = &index->suspects->sites->list.items[id];
	uint64_t function = pack_ids(site->file, site->item);

	vec_each (owner, uses_of(index, items, site)) {
		if (index->suspects->differences.items[index->owners.items[*owner].difference]
			    .kind == CAUSE_EDIT) {
			mark(index, id, EVIDENCE_CALLED_BESIDE, *owner, function);
			continue;
		}
		mark(index, id, EVIDENCE_USED_IN_CODE, *owner, function);
		mark(index, id, EVIDENCE_USED_IN_CALLS, *owner, function);
		mark(index, id, EVIDENCE_USED_WIDELY, *owner, 0);
	}
}

static void mark_by_line(struct name_index *index, uint32_t id, const struct source_items *items)
{
	const struct stack_site *site = &index->suspects->sites->list.items[id];
	struct lexeme_range range =
		lexemes_of_lines(&items->lexemes, site->new_line, site->new_line);

	lexeme_each (lexeme, range) {
		owner_each (owner, index, NAME_DEFINED, lexeme->hash)
			mark(index, id, EVIDENCE_NAMED_ON_LINE, owner,
			     pack_ids(site->file, site->item));
		owner_each (owner, index, NAME_OF_DATA, lexeme->hash)
			if (is_data(index, lexeme, range))
				mark(index, id, EVIDENCE_SHARES_DATA, owner,
				     pack_ids(site->file, site->item));
	}
}

static void mark_callers_of(struct name_index *index, uint32_t site, const char *name,
			    size_t length)
{
	owner_each (owner, index, NAME_CALLED, lexeme_hash(name, length))
		if (length >= SHORTEST_CALLED_NAME)
			mark(index, site, EVIDENCE_CALLS_VICTIM, owner, 0);
}

/* A library's `strcmp` is sampled as __strcmp_avx2, so the parts of its names are tried too. */
static void mark_as_victim(struct name_index *index, uint32_t id)
{
	const struct stack_site *site = &index->suspects->sites->list.items[id];
	const char *name =
		pairs_last_function(index->suspects->edits->query, site->host)->entry->name;

	if (!name)
		return;
	mark_callers_of(index, id, name, strlen(name));
	for (; site->file == NO_ID && *name; name += strspn(name, "_:")) {
		mark_callers_of(index, id, name, strcspn(name, "_:"));
		name += strcspn(name, "_:");
	}
}

void suspect_names(struct suspects *suspects)
{
	struct pool *pool = suspects->pool;
	struct name_index index = {suspects, .first_owner.pool = pool, .variables.pool = pool,
				   .uses_of_item.pool = pool};

	if (!suspects->hunk_count)
		return;
	visit_definitions(&index, 0);
	for (uint32_t id = 0; id < suspects->hunk_count; id++)
		add_names_of_hunk(&index, id);
	for (uint32_t step = 1; step <= MOST_STEPS; step++)
		visit_definitions(&index, step);
	for (uint32_t id = 0; id < suspects->sites->list.count; id++) {
		const struct stack_site *site = &suspects->sites->list.items[id];

		job_poll();
		if (!suspects_site_matters(suspects, site))
			continue;
		if (!query_has_stacks(suspects->edits->query) ||
		    (suspects->sites->can_skip_callers && !site->in_own_binary))
			mark_as_victim(&index, id);
		if (site->item == NO_ID)
			continue;
		mark_by_function(&index, id, edits_items(suspects->edits, site->file));
		mark_by_line(&index, id, edits_items(suspects->edits, site->file));
	}
}
