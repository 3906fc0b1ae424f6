#include "query/explain/name_index.h"

#include "query/explain/own_code.h"
#include "source/syntax/blocks.h"

enum {
	MOST_STEPS = 3,
	/* A name that more differences have says nothing about any of them. */
	MOST_OWNERS = 8,
	MOST_CALLERS = 32,
	/* A function of fewer lines is taken to pass on what an edited one returns. */
	LONGEST_WRAPPER = 40,
};

static void add_name(struct name_index *index, enum name_role role,
		     const struct source_items *items, const struct lexeme *name,
		     struct name_owner owner)
{
	size_t count = 0;

	if (!name || !lexeme_is_name(items->text, name))
		return;
	owner_each (id, index, role, name->hash)
		if (index->owners.items[id].difference == owner.difference ||
		    ++count == (role == NAME_CALLED ? MOST_CALLERS : MOST_OWNERS))
			return;
	owner.next = idmap_get(&index->first_owner, pack_ids(role, name->hash));
	owner.name = lexeme_text(index->suspects->pool, items, name);
	idmap_put(&index->first_owner, pack_ids(role, name->hash), (uint32_t)index->owners.count);
	vec_push(index->suspects->pool, &index->owners, owner);
}

/* It is if its function first has it as a parameter, or after a type or a `let`. */
static bool is_local(const struct source_items *items, const struct lexeme *word)
{
	uint32_t item = source_item_at(items, word->line);
	struct lexeme_range range = source_item_lexemes(items, item);
	const struct lexeme *first = range.first;

	while (first->hash != word->hash || (first != word && lexeme_member_sign(first, range)))
		first++;
	if (first == range.first)
		return false;
	const struct lexeme *before = first - 1;

	while (before > range.first && (lexeme_is_sign(before, '*') || lexeme_is_sign(before, '&')))
		before--;
	return before->kind == LEXEME_WORD && before->line == first->line &&
	       !lexeme_is_among(items->text, before, "if else while return case match in ") &&
	       lexeme_is_followed_by(first, range, "=,;):[");
}

bool name_is_data(const struct name_index *index, const struct source_items *items,
		  const struct lexeme *word)
{
	struct lexeme_range line = source_line_lexemes(items, word->line);

	return !lexeme_is_followed_by(word, line, "(") &&
	       (lexeme_member_sign(word, line) ||
		(idmap_get(&index->variables, word->hash) != NO_ID &&
		 source_item_at(items, word->line) != NO_ID && !is_local(items, word)));
}

const struct source_item *name_owner_item(const struct name_index *index, uint32_t owner)
{
	return suspects_item_of(index->suspects, index->owners.items[owner].difference);
}

bool name_owner_is_value(const struct name_index *index, uint32_t owner)
{
	return index->owners.items[owner].is_value ||
	       name_owner_item(index, owner)->kind != ITEM_TYPE;
}

/* As in Rust's and Go's `name: value`, and not in `scope::name`. */
static bool is_field_label(const struct lexeme *lexeme, struct lexeme_range range)
{
	return lexeme_is_followed_by(lexeme, range, ":") && lexeme + 2 < range.end &&
	       !lexeme_is_sign(lexeme + 2, ':') &&
	       (lexeme == range.first || lexeme[-1].kind == LEXEME_SIGN) &&
	       (lexeme == range.first || strchr("{,", (int)lexeme[-1].hash));
}

/* A method that is called on data is taken to change it. */
static bool is_written(const struct name_index *index, const struct source_items *items,
		       const struct lexeme *word)
{
	struct lexeme_range line = source_line_lexemes(items, word->line);
	bool calls_method = line.end - word > 3 && lexeme_is_sign(word + 1, '.') &&
			    lexeme_is_sign(word + 3, '(');

	return is_field_label(word, line) || ((calls_method || lexeme_is_assigned(word, line)) &&
					      name_is_data(index, items, word));
}

/* The member that a line of a type declares, or NULL. Go has neither a colon nor a semicolon. */
static const struct lexeme *member_on(struct lexeme_range line)
{
	const struct lexeme *name = NULL;

	lexeme_each (lexeme, line) {
		if (lexeme->kind == LEXEME_WORD && lexeme_is_followed_by(lexeme, line, ":") &&
		    !lexeme_is_followed_by(lexeme + 1, line, ":"))
			return lexeme;
		if (!name && lexeme_is_followed_by(lexeme, line, ";=[{"))
			name = lexeme;
		if (lexeme_is_sign(lexeme, ';'))
			return name;
	}
	return line.first != line.end ? line.first : NULL;
}

/* Of a member's type and name, without its initial value. It is never NO_ID. */
static uint32_t declaration_hash(struct lexeme_range line)
{
	const struct lexeme *end = line.first;

	while (end < line.end && !(end->kind == LEXEME_SIGN && strchr("={;", (int)end->hash)))
		end++;
	return (uint32_t)lexeme_range_hash((struct lexeme_range){line.first, end}, 0) >> 1;
}

static void add_redeclared_members(struct name_index *index, uint32_t difference,
				   const struct source_hunks *hunks, const struct source_hunk *hunk)
{
	SCRATCH_POOL(scratch, index->suspects->pool);
	struct idmap before = {.pool = scratch};

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &hunk->lines[side]) {
			struct lexeme_range range = source_line_lexemes(hunks->items[side], *line);
			const struct lexeme *name = member_on(range);
			uint32_t was = name ? idmap_get(&before, name->hash) : NO_ID;

			if (name && side == LINE_OLD)
				idmap_put(&before, name->hash, declaration_hash(range));
			else if (was != NO_ID && was != declaration_hash(range))
				add_name(index, NAME_REDECLARED, hunks->items[side], name,
					 (struct name_owner){.difference = difference});
		}
}

/* A parameter that is now copied, or a lost `inline`, costs on the callers' lines. */
static bool changes_heading(const struct source_hunks *hunks, const struct source_hunk *hunk)
{
	if (hunk->items[LINE_OLD] == NO_ID || hunk->items[LINE_NEW] == NO_ID)
		return false;
	const struct source_item *function = source_hunk_item(hunks, hunk);
	uint32_t end = block_heading_end(hunks->items[LINE_NEW], function);

	return hunk->first <= end && end < function->last;
}

/* A zero or a null mostly only spells out what a member began with anyway. */
static bool is_given_value(const struct source_items *items, const struct lexeme *name,
			   struct lexeme_range line)
{
	if (!lexeme_is_assigned(name, line))
		return false;
	for (const struct lexeme *part = name + 1; part < line.end; part++)
		if ((part->kind == LEXEME_NUMBER &&
		     (part->size > 1 || items->text->bytes[part->offset] != '0')) ||
		    lexeme_is_among(items->text, part, "true "))
			return true;
	return false;
}

static void add_names_on_lines(struct name_index *index, uint32_t difference,
			       const struct source_hunks *hunks, const struct source_hunk *hunk,
			       enum item_kind kind)
{
	struct name_owner owner = {.difference = difference},
			  value = {.difference = difference, .is_value = true};

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &hunk->lines[side]) {
			const struct source_items *items = hunks->items[side];
			struct lexeme_range range = source_line_lexemes(items, *line);

			lexeme_each (lexeme, range) {
				if (kind == ITEM_TYPE && is_given_value(items, lexeme, range))
					add_name(index, NAME_DEFINED, items, lexeme, value);
				if (kind == ITEM_FUNCTION && is_written(index, items, lexeme))
					add_name(index, NAME_OF_DATA, items, lexeme, owner);
				if ((kind == ITEM_FUNCTION || kind == ITEM_MACRO) &&
				    side == LINE_NEW && lexeme_is_followed_by(lexeme, range, "("))
					add_name(index, NAME_CALLED, items, lexeme, owner);
			}
		}
}

/* Of the hunks of one item, the most potent speaks for the item's name. */
static bool speaks_for_item(const struct suspects *suspects, uint32_t id)
{
	const struct difference *all = suspects->differences.items;
	const struct source_item *item = suspects_item_of(suspects, id);

	for (int step = -1; step <= 1; step += 2)
		for (uint32_t other = id + (uint32_t)step;
		     other < suspects->hunk_count && suspects_item_of(suspects, other) == item;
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
	if (item->kind == ITEM_TYPE && item->first != item->last)
		add_redeclared_members(index, id, hunks, hunk);
	if (item->kind == ITEM_FUNCTION && changes_heading(hunks, hunk))
		add_name(index, NAME_REDECLARED, hunks->items[LINE_NEW], item->name,
			 (struct name_owner){.difference = id});
	if (!speaks_for_item(index->suspects, id))
		return;

	enum name_role role = item->kind == ITEM_FUNCTION ? NAME_OF_EDITED_FUNCTION : NAME_DEFINED;
	const struct source_items *items = hunks->items[source_hunk_side(hunk)];

	add_name(index, role, items, item->name, (struct name_owner){.difference = id});
	add_name(index, role, items, item->alias, (struct name_owner){.difference = id});
}

static bool is_alias(const struct source_item *item)
{
	return item->kind == ITEM_TYPE && item->first == item->last;
}

/* A pointer to a changed type is as it was, so it passes nothing on to a type that holds it. */
static bool passes_on(const struct source_item *item, const struct lexeme *lexeme,
		      struct lexeme_range range)
{
	if (item->kind == ITEM_FUNCTION)
		return lexeme_is_followed_by(lexeme, range, "(");
	return !lexeme_member_sign(lexeme, range) && (item->kind != ITEM_TYPE || is_alias(item) ||
						      !lexeme_is_followed_by(lexeme, range, "*&;"));
}

static void inherit(struct name_index *index, const struct source_items *items, uint32_t id,
		    uint32_t steps)
{
	const struct source_item *item = &items->list.items[id];
	enum name_role role = item->kind == ITEM_FUNCTION ? NAME_OF_EDITED_FUNCTION : NAME_DEFINED;
	struct lexeme_range range = source_item_lexemes(items, id);

	if (item->kind == ITEM_DECLARATION ||
	    (item->kind == ITEM_FUNCTION && item->last - item->first >= LONGEST_WRAPPER))
		return;
	lexeme_each (lexeme, range) {
		if (lexeme->kind != LEXEME_WORD || source_item_at(items, lexeme->line) != id ||
		    !passes_on(item, lexeme, range))
			continue;
		owner_each (owner, index, role, lexeme->hash) {
			struct name_owner heir = {index->owners.items[owner].difference,
						  .steps = steps + 1,
						  .is_value = index->owners.items[owner].is_value &&
							      item->kind != ITEM_TYPE};

			if (index->owners.items[owner].steps != steps)
				continue;
			add_name(index, role, items, item->name, heir);
			add_name(index, role, items, item->alias, heir);
			if (item->kind == ITEM_TYPE && !is_alias(item) && !steps &&
			    is_alias(name_owner_item(index, owner)))
				add_name(index, NAME_REDECLARED, items,
					 member_on(source_line_lexemes(items, lexeme->line)), heir);
		}
	}
}

/* A pointer to a function is declared much like a method, but its name is in parentheses. */
static bool has_methods(const struct source_items *items, uint32_t id)
{
	const struct source_item *type = &items->list.items[id];

	for (const struct source_item *inner = type + 1;
	     type->kind == ITEM_TYPE && inner <= vec_last(&items->list) &&
	     inner->first > type->first && inner->first < type->last;
	     inner++)
		if ((inner->kind == ITEM_FUNCTION || inner->kind == ITEM_DECLARATION) &&
		    inner->name && inner->name + 2 <= vec_last(&items->lexemes.list) &&
		    !lexeme_is_sign(inner->name + 2, '*'))
			return true;
	return false;
}

/* A C++ method names its members as it would variables. */
static void add_variables(struct name_index *index, const struct source_items *items, uint32_t id,
			  UNUSED uint32_t steps)
{
	const struct source_item *item = &items->list.items[id];
	struct lexeme_range range = source_item_lexemes(items, id);
	bool is_class = has_methods(items, id);

	for (uint32_t line = item->first + 1; item->kind == ITEM_TYPE && line < item->last;
	     line++) {
		const struct lexeme *member = member_on(source_line_lexemes(items, line));

		if (!member || member->kind != LEXEME_WORD || source_item_at(items, line) != id)
			continue;
		idmap_put(&index->member_counts, member->hash,
			  idmap_get_or_put(&index->member_counts, member->hash, 0) + 1);
		if (is_class)
			idmap_put(&index->variables, member->hash, 0);
	}
	lexeme_each (lexeme, range) {
		if (item->kind != ITEM_VARIABLE || lexeme_is_sign(lexeme, '{'))
			return;
		if (lexeme->kind == LEXEME_WORD && lexeme_is_followed_by(lexeme, range, ",;=[:"))
			idmap_put(&index->variables, lexeme->hash, 0);
	}
}

static void add_data_before(struct name_index *index, const struct source_items *items,
			    const struct lexeme *constant, struct name_owner heir)
{
	struct lexeme_range line = source_line_lexemes(items, constant->line);
	bool is_in_type =
		items->list.items[source_item_at(items, constant->line)].kind == ITEM_TYPE;

	for (const struct lexeme *lexeme = line.first; lexeme < constant; lexeme++)
		if (is_in_type ? lexeme_is_assigned(lexeme, line)
			       : is_written(index, items, lexeme))
			add_name(index, NAME_OF_DATA, items, lexeme, heir);
}

/* A size or a threshold is often copied into a member, and tested far from there. */
static void add_data_set_from_constants(struct name_index *index, const struct source_items *items,
					uint32_t id, uint32_t steps)
{
	struct lexeme_range range = source_item_lexemes(items, id);

	lexeme_each (lexeme, range) {
		if (lexeme->kind != LEXEME_WORD || lexeme_is_followed_by(lexeme, range, "("))
			continue;
		owner_each (owner, index, NAME_DEFINED, lexeme->hash)
			if (name_owner_is_value(index, owner))
				add_data_before(
					index, items, lexeme,
					(struct name_owner){
						index->owners.items[owner].difference,
						.steps = index->owners.items[owner].steps + steps});
	}
}

static void visit_items(struct name_index *index,
			void (*visit)(struct name_index *index, const struct source_items *items,
				      uint32_t id, uint32_t steps),
			uint32_t steps)
{
	struct query *query = index->suspects->edits->query;

	for (uint32_t file = 0; file < query->pairs.files.count; file++) {
		const struct source_items *items =
			file_is_own(query, file) ? edits_items(index->suspects->edits, file) : NULL;

		for (uint32_t id = 0; items && id < items->list.count; id++)
			visit(index, items, id, steps);
	}
}

struct name_index name_index_build(struct suspects *suspects)
{
	struct pool *pool = suspects->pool;
	struct name_index index = {suspects, .first_owner.pool = pool, .variables.pool = pool,
				   .member_counts.pool = pool};

	visit_items(&index, add_variables, 0);
	for (uint32_t id = 0; id < suspects->hunk_count; id++)
		add_names_of_hunk(&index, id);
	for (uint32_t steps = 0; steps < MOST_STEPS; steps++)
		visit_items(&index, inherit, steps);
	visit_items(&index, add_data_set_from_constants, 1);
	return index;
}
