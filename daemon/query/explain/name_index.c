#include "query/explain/name_index.h"

#include "base/job.h"
#include "query/explain/own_code.h"
#include "source/syntax/members.h"

static void add_name(struct name_index *index, enum name_role role,
		     const struct source_items *items, const struct lexeme *name,
		     struct name_owner owner)
{
	size_t count = 0;

	if (!name || !lexeme_is_name(items->text, name))
		return;
	owner_each (id, index, role, name->hash)
		if (index->owners.items[id].difference == owner.difference || ++count == MOST_LINKS)
			return;
	owner.next = idmap_get(&index->first_owner, pack_ids(role, name->hash));
	owner.name = lexeme_text(index->suspects->pool, items, name);
	idmap_put(&index->first_owner, pack_ids(role, name->hash), (uint32_t)index->owners.count);
	vec_push(index->suspects->pool, &index->owners, owner);
}

bool name_is_data(const struct name_index *index, const struct source_items *items,
		  const struct lexeme *word)
{
	struct lexeme_range line = source_line_lexemes(items, word->line);

	return !lexeme_is_followed_by(word, line, "(") &&
	       (lexeme_member_sign(word, line) ||
		idmap_get(&index->variables, word->hash) != NO_ID);
}

static void add_written_data(struct name_index *index, const struct source_items *items,
			     struct lexeme_range words, struct name_owner owner)
{
	lexeme_each (word, words) {
		struct lexeme_range line = source_line_lexemes(items, word->line);

		if (word->kind == LEXEME_WORD &&
		    (member_is_initialised(word, line) ||
		     (member_is_changed(word, line) && name_is_data(index, items, word))))
			add_name(index, NAME_OF_DATA, items, word, owner);
	}
}

static void add_names_of_hunk(struct name_index *index, uint32_t id, const struct source_item *item)
{
	const struct difference *edit = &index->suspects->differences.list.items[id];
	const struct source_items *new = edit->texts[LINE_NEW];
	struct name_owner owner = {.difference = id};

	for (int side = LINE_OLD; side <= LINE_NEW && item->kind == ITEM_FUNCTION; side++)
		difference_each_line (line, edit, side)
			add_written_data(index, edit->texts[side], line, owner);
	difference_each_line (line, edit, LINE_NEW)
		lexeme_each (word, line)
			if (item->kind != ITEM_TYPE && lexeme_is_followed_by(word, line, "("))
				add_name(index, NAME_CALLED, new, word, owner);
			else if (item->kind == ITEM_TYPE && member_is_given_value(new, word, line))
				add_name(index, NAME_DEFINED, new, word,
					 (struct name_owner){id, .is_value = true});
}

static void add_name_of_item(struct name_index *index, uint32_t id, const struct source_item *item)
{
	const struct difference *edit = &index->suspects->differences.list.items[id];
	const struct source_items *items = edit->texts[source_hunk_side(&edit->hunk)];
	enum name_role role = item->kind == ITEM_FUNCTION ? NAME_OF_FUNCTION : NAME_DEFINED;
	struct name_owner owner = {id, .is_value = item->kind != ITEM_TYPE};

	/* A new name acts only through the edits that use it, and those are suspects themselves. */
	if (difference_is_only_on(edit, LINE_NEW))
		return;
	add_name(index, role, items, item->name, owner);
	add_name(index, role, items, item->alias, owner);
}

/* Of the hunks of one item, the least doubtful speaks for the item's name. */
static void add_names_of_hunks(struct name_index *index)
{
	const struct differences *differences = &index->suspects->differences;
	const struct difference *all = differences->list.items;

	for (uint32_t id = 0, speaker = 0; id < differences->hunk_count; id++) {
		const struct source_item *item = difference_item(&all[id]);

		job_poll();
		if (!item)
			continue;
		if (item != difference_item(&all[speaker]) ||
		    plausibility_of(EVIDENCE_OWN_LINES, all[id].doubts) >
			    plausibility_of(EVIDENCE_OWN_LINES, all[speaker].doubts))
			speaker = id;
		add_names_of_hunk(index, id, item);
		if (id + 1 == differences->hunk_count || difference_item(&all[id + 1]) != item)
			add_name_of_item(index, speaker, item);
	}
}

static bool is_wrapper(const struct source_item *item)
{
	return item->kind == ITEM_FUNCTION && item->last - item->first < LONGEST_WRAPPER;
}

/* A pointer to a changed type is as it was, so it passes nothing on to a type that holds it. */
static bool passes_on(const struct source_item *item, const struct lexeme *word,
		      struct lexeme_range range)
{
	if (item->kind == ITEM_FUNCTION)
		return lexeme_is_followed_by(word, range, "(");
	return !lexeme_member_sign(word, range) &&
	       (item->kind != ITEM_TYPE || item->first == item->last ||
		!lexeme_is_followed_by(word, range, "*&;"));
}

static void inherit(struct name_index *index, const struct source_items *items, uint32_t id,
		    uint32_t steps)
{
	const struct source_item *item = &items->list.items[id];
	enum name_role role = item->kind == ITEM_FUNCTION ? NAME_OF_FUNCTION : NAME_DEFINED;
	struct lexeme_range range = source_item_lexemes(items, id);

	if (item->kind == ITEM_DECLARATION || (item->kind == ITEM_FUNCTION && !is_wrapper(item)))
		return;
	lexeme_each (word, range) {
		if (word->kind != LEXEME_WORD || source_item_at(items, word->line) != id ||
		    !passes_on(item, word, range))
			continue;
		owner_each (owner, index, role, word->hash) {
			struct name_owner heir = index->owners.items[owner];

			if (heir.steps++ != steps)
				continue;
			heir.is_value &= item->kind != ITEM_TYPE;
			add_name(index, role, items, item->name, heir);
			add_name(index, role, items, item->alias, heir);
		}
	}
}

/* A C++ method names its members as it would variables. */
static void add_variables(struct name_index *index, const struct source_items *items, uint32_t id,
			  UNUSED uint32_t steps)
{
	const struct source_item *item = &items->list.items[id];
	struct lexeme_range range = source_item_lexemes(items, id);
	bool is_class = member_owner_has_methods(items, id);

	for (uint32_t line = item->first + 1; is_class && line < item->last; line++) {
		const struct lexeme *member = member_declared_on(source_line_lexemes(items, line));

		if (member && source_item_at(items, line) == id)
			idmap_put(&index->variables, member->hash, 0);
	}
	lexeme_each (word, range) {
		if (item->kind != ITEM_VARIABLE || lexeme_is_sign(word, '{'))
			return;
		if (word == item->name ||
		    (word->kind == LEXEME_WORD && lexeme_is_followed_by(word, range, ",;=[:")))
			idmap_put(&index->variables, word->hash, 0);
	}
}

/* A size or a threshold is often stored, by a setter or from a constant, and used far from there.
 */
static void add_stored_data(struct name_index *index, const struct source_items *items, uint32_t id,
			    uint32_t steps)
{
	const struct source_item *item = &items->list.items[id];
	struct lexeme_range range = source_item_lexemes(items, id);

	if (item->kind != ITEM_FUNCTION)
		return;
	if (item->name && is_wrapper(item))
		owner_each (owner, index, NAME_CALLED, item->name->hash)
			add_written_data(index, items, range,
					 (struct name_owner){index->owners.items[owner].difference,
							     .steps = steps});
	lexeme_each (word, range)
		owner_each (owner, index, NAME_DEFINED, word->hash)
			if (index->owners.items[owner].is_value &&
			    !lexeme_is_followed_by(word, range, "("))
				add_written_data(
					index, items,
					(struct lexeme_range){
						source_line_lexemes(items, word->line).first, word},
					(struct name_owner){index->owners.items[owner].difference,
							    .steps = steps, .is_value = true});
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

		for (uint32_t id = 0; items && id < items->list.count; id++) {
			job_poll();
			visit(index, items, id, steps);
		}
	}
}

struct name_index name_index_build(struct suspects *suspects)
{
	struct pool *pool = suspects->pool;
	struct name_index index = {suspects, .first_owner.pool = pool, .variables.pool = pool};

	vec_reserve(pool, &index.owners, MOST_LINKS);
	visit_items(&index, add_variables, 0);
	add_names_of_hunks(&index);
	for (uint32_t steps = 0; steps < MOST_STEPS; steps++)
		visit_items(&index, inherit, steps);
	visit_items(&index, add_stored_data, 1);
	return index;
}
