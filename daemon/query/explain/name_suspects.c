/* Suspects an edit of what it defines, writes or calls, wherever other code has that name. */
#include <math.h>

#include "base/job.h"
#include "query/explain/name_suspects.h"

/* Each macro or type between a definition and its use makes the link this much less plausible. */
#define LOSS_FOR_EACH_STEP 0.9
/* Factors of a prior. */
#define EDIT_OF_A_HASH 1.6
#define USE_IN_INLINED_CALLEE 0.8

enum {
	SHORTEST_CALLED_NAME = 3,
};

struct name_marker {
	struct name_index index;
	struct idmap uses_of_item;
	VEC(id_vec) uses; /* owners whose names a function has */
	struct idmap inlined_of_item;
	VEC(id_vec) inlined; /* a site of each function that is inlined into one */
};

struct suspect *mark_by_name(struct name_index *index, uint32_t site, enum evidence evidence,
			     uint32_t owner_id, uint64_t scope)
{
	const struct name_owner *owner = &index->owners.items[owner_id];
	struct suspect *suspect =
		suspects_mark(index->suspects, site, evidence, owner->difference, scope);

	if (suspect->link)
		return NULL;
	suspect->link = owner->name;
	suspect->prior *= pow(LOSS_FOR_EACH_STEP, owner->steps);
	/* A hash decides how long the look-up beside it takes. */
	if (evidence == EVIDENCE_CALLED_BESIDE && strcasestr(owner->name, "hash"))
		suspect->prior *= EDIT_OF_A_HASH;
	/* For the lines that use the member itself, it does not matter how large the type is. */
	if (name_owner_item(index, owner_id)->kind == ITEM_TYPE &&
	    (evidence == EVIDENCE_REDECLARED || evidence == EVIDENCE_GUARDED))
		suspect->prior /= index->suspects->differences.items[owner->difference].potency;
	return suspect;
}

static const id_vec *uses_of(struct name_marker *marker, const struct source_items *items,
			     const struct stack_site *site)
{
	const struct name_index *index = &marker->index;
	struct pool *pool = index->suspects->pool;
	uint32_t id = idmap_get_or_put(&marker->uses_of_item, pack_ids(site->file, site->item),
				       (uint32_t)marker->uses.count);

	if (id < marker->uses.count)
		return &marker->uses.items[id];

	SCRATCH_POOL(scratch, pool);
	struct idmap seen = {.pool = scratch};
	struct lexeme_range range = source_item_lexemes(items, site->item);
	id_vec uses = {0};

	lexeme_each (lexeme, range)
		for (uint32_t role = NAME_DEFINED; role <= NAME_OF_EDITED_FUNCTION; role++)
			owner_each (owner, index, role, lexeme->hash)
				if (lexeme != items->list.items[site->item].name &&
				    (role == NAME_DEFINED ||
				     lexeme_is_followed_by(lexeme, range, "(<")) &&
				    idmap_get_or_put(&seen, index->owners.items[owner].difference,
						     (uint32_t)uses.count) == uses.count)
					vec_push(pool, &uses, owner);
	vec_push(pool, &marker->uses, uses);
	return vec_last(&marker->uses);
}

static void mark_by_function(struct name_marker *marker, uint32_t id,
			     const struct source_items *items)
{
	struct name_index *index = &marker->index;
	const struct stack_site *site = &index->suspects->sites->list.items[id];
	uint64_t function = pack_ids(site->file, site->item);

	vec_each (owner, uses_of(marker, items, site)) {
		if (index->suspects->differences.items[index->owners.items[*owner].difference]
			    .kind == CAUSE_EDIT) {
			mark_by_name(index, id, EVIDENCE_CALLED_BESIDE, *owner, function);
			continue;
		}
		mark_by_name(index, id, EVIDENCE_USED_IN_CODE, *owner, function);
		mark_by_name(index, id, EVIDENCE_USED_IN_CALLS, *owner, function);
		mark_by_name(index, id, EVIDENCE_USED_WIDELY, *owner, 0);
	}
}

static void find_inlined_callees(struct name_marker *marker)
{
	const struct suspects *suspects = marker->index.suspects;
	const struct trie *trie = &suspects->sites->trie;
	SCRATCH_POOL(scratch, suspects->pool);
	struct interner seen = interner_in(scratch);

	for (size_t node = TRIE_ROOT + 1; node < trie->nodes.count; node++) {
		const struct trie_node *inner = &trie->nodes.items[node];

		if (inner->parent == TRIE_ROOT)
			continue;
		const struct stack_site *
			callee = &suspects->sites->list.items[inner->label],
		       *caller =
			       &suspects->sites->list.items[trie->nodes.items[inner->parent].label];
		uint32_t key[] = {caller->file, caller->item, callee->file, callee->item};
		size_t known = seen.keys.count;

		if (caller->host != callee->host || callee->source_function == callee->host ||
		    caller->item == NO_ID || callee->item == NO_ID ||
		    !suspects_site_matters(suspects, callee) ||
		    interner_add(&seen, key, sizeof(key)) < known)
			continue;
		uint32_t list = idmap_get_or_put(&marker->inlined_of_item,
						 pack_ids(caller->file, caller->item),
						 (uint32_t)marker->inlined.count);

		if (list >= marker->inlined.count)
			vec_push(suspects->pool, &marker->inlined, (id_vec){0});
		vec_push(suspects->pool, &marker->inlined.items[list], inner->label);
	}
}

/* Adds a site to the suspects that have a function together with those that it is inlined into. */
static void mark_with_inlined(struct name_marker *marker, uint32_t id,
			      const struct stack_site *inlined)
{
	struct name_index *index = &marker->index;

	vec_each (owner,
		  uses_of(marker, edits_items(index->suspects->edits, inlined->file), inlined)) {
		/* Types are named nearly everywhere, and so say too little here. */
		if (name_owner_item(index, *owner)->kind == ITEM_FUNCTION ||
		    !name_owner_is_value(index, *owner))
			continue;
		struct suspect *fresh = mark_by_name(index, id, EVIDENCE_USED_IN_CODE, *owner,
						     ~pack_ids(inlined->file, inlined->item));

		if (fresh)
			fresh->prior *= USE_IN_INLINED_CALLEE;
	}
}

/* A sample falls just after the slow instruction, and so often on a line of the inlining caller. */
static void mark_by_inlining(struct name_marker *marker, uint32_t id)
{
	const struct stack_site *sites = marker->index.suspects->sites->list.items;
	uint32_t list =
		idmap_get(&marker->inlined_of_item, pack_ids(sites[id].file, sites[id].item));

	if (sites[id].source_function != sites[id].host)
		mark_with_inlined(marker, id, &sites[id]);
	if (list != NO_ID)
		vec_each (callee, &marker->inlined.items[list])
			mark_with_inlined(marker, id, &sites[*callee]);
}

static void mark_by_line(struct name_index *index, uint32_t id, const struct source_items *items)
{
	const struct stack_site *site = &index->suspects->sites->list.items[id];
	struct lexeme_range range = source_line_lexemes(items, site->new_line);

	lexeme_each (lexeme, range) {
		owner_each (owner, index, NAME_DEFINED, lexeme->hash)
			mark_by_name(index, id, EVIDENCE_NAMED_ON_LINE, owner,
				     pack_ids(site->file, site->item));
		owner_each (owner, index, NAME_REDECLARED, lexeme->hash)
			if (lexeme != items->list.items[site->item].name)
				mark_by_name(index, id, EVIDENCE_REDECLARED, owner, 0);
		owner_each (owner, index, NAME_OF_DATA, lexeme->hash)
			if (name_is_data(index, items, lexeme))
				mark_by_name(index, id, EVIDENCE_SHARES_DATA, owner,
					     pack_ids(site->file, site->item));
	}
}

/*
 * All of a macro is on the line that uses it, so no stack shows which of its edits made a call. A
 * function that makes a dear call is at least sampled itself.
 */
static bool may_hide_call(const struct name_index *index, uint32_t owner)
{
	const struct suspects *suspects = index->suspects;
	const struct difference *difference =
		&suspects->differences.items[index->owners.items[owner].difference];
	uint32_t item = suspects_hunks(suspects, difference->file)
				->list.items[difference->hunk]
				.items[LINE_NEW];

	return name_owner_item(index, owner)->kind == ITEM_MACRO ||
	       ((!query_has_stacks(suspects->edits->query) || suspects->sites->can_skip_callers) &&
		suspects_function_costs(suspects, difference->file, item)[LINE_NEW] > 0);
}

static void mark_callers_of(struct name_index *index, uint32_t site, const char *name,
			    size_t length)
{
	owner_each (owner, index, NAME_CALLED, lexeme_hash(name, length))
		if (length >= SHORTEST_CALLED_NAME && may_hide_call(index, owner))
			mark_by_name(index, site, EVIDENCE_CALLS_VICTIM, owner,
				     lexeme_hash(name, length));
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
	if (!suspects->hunk_count)
		return;
	struct name_marker marker = {name_index_build(suspects),
				     .uses_of_item.pool = suspects->pool,
				     .inlined_of_item.pool = suspects->pool};

	find_inlined_callees(&marker);
	for (uint32_t id = 0; id < suspects->sites->list.count; id++) {
		const struct stack_site *site = &suspects->sites->list.items[id];

		job_poll();
		if (!suspects_site_matters(suspects, site))
			continue;
		if (!query_has_stacks(suspects->edits->query) || !site->in_own_binary)
			mark_as_victim(&marker.index, id);
		if (site->item == NO_ID)
			continue;
		mark_by_function(&marker, id, edits_items(suspects->edits, site->file));
		mark_by_inlining(&marker, id);
		mark_by_line(&marker.index, id, edits_items(suspects->edits, site->file));
		mark_by_conditions(&marker.index, id, edits_items(suspects->edits, site->file));
	}
}
