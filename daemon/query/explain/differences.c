#include "query/explain/differences.h"

#include "base/hash.h"
#include "base/job.h"
#include "query/explain/own_code.h"
#include "source/syntax/conditionals.h"

#define AMBIGUOUS (NO_ID - 1)

static const struct lexeme *name_on(const struct difference *difference, enum line_side side)
{
	uint32_t item = difference->hunk.items[side];

	return item == NO_ID ? NULL : difference->texts[side]->list.items[item].name;
}

/* An edit of conditions alone can change which code is compiled. */
static bool is_compiled(const struct difference *difference, const bool *const skipped[2])
{
	bool has_skipped = false;

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &difference->hunk.lines[side]) {
			if (skipped[side] && skipped[side][*line])
				has_skipped = true;
			else if (!conditionals_is_directive(difference->texts[side], *line))
				return true;
		}
	return !has_skipped;
}

static void add_hunks(struct edits *edits, uint32_t file, struct differences *differences)
{
	const struct source_hunks *hunks = &edits_of_file(edits, file)->hunks;

	if (!hunks->list.count)
		return;
	SCRATCH_POOL(scratch, edits->query->pool);
	const bool *skipped[] = {edits_skipped_lines(scratch, edits, file, LINE_OLD),
				 edits_skipped_lines(scratch, edits, file, LINE_NEW)};

	vec_each (hunk, &hunks->list) {
		const struct source_item *item = source_hunk_item(hunks, hunk);
		struct difference difference = {
			item && item->kind != ITEM_FUNCTION ? CAUSE_DEFINITION : CAUSE_EDIT,
			.files = {file, file},
			.texts = {hunks->items[LINE_OLD], hunks->items[LINE_NEW]}, .hunk = *hunk};

		if (!(item && item->kind == ITEM_DECLARATION) && is_compiled(&difference, skipped))
			vec_push(edits->query->pool, &differences->list, difference);
	}
}

/* Leaves in `lines` those that `others` lacks, and notes in `pairs` the partners of the rest. */
static void drop_shared_lines(struct pool *pool, id_vec *lines, const struct source_items *text,
			      const id_vec *others, const struct source_items *other_text,
			      struct idmap *pairs)
{
	SCRATCH_POOL(scratch, pool);
	struct idmap first = {.pool = scratch};
	uint32_t *next = pool_ids(scratch, others->count);
	id_vec own = {0};

	for (uint32_t i = (uint32_t)others->count; i-- > 0;) {
		uint64_t key =
			lexeme_range_hash(source_line_lexemes(other_text, others->items[i]),
					  source_hash_depth(other_text, others->items[i], 0));

		next[i] = idmap_get_or_put(&first, key, AMBIGUOUS);
		idmap_put(&first, key, i);
	}
	vec_each (line, lines) {
		uint64_t key = lexeme_range_hash(source_line_lexemes(text, *line),
						 source_hash_depth(text, *line, 0));
		uint32_t i = idmap_get(&first, key);

		if (i >= AMBIGUOUS) {
			vec_push(pool, &own, *line);
			continue;
		}
		idmap_put(&first, key, next[i]);
		if (pairs)
			idmap_put(pairs, *line, others->items[i]);
	}
	*lines = own;
}

/* Makes `added` the edit, if any, between the item that it adds and the one that `removed` removes.
 */
static void join_move(struct pool *pool, struct differences *differences,
		      struct difference *removed, struct difference *added)
{
	struct source_hunk *hunk = &added->hunk;
	struct moved_item move = {added->files[LINE_NEW], hunk->items[LINE_NEW], {.pool = pool}};

	added->files[LINE_OLD] = removed->files[LINE_OLD];
	added->texts[LINE_OLD] = removed->texts[LINE_OLD];
	hunk->items[LINE_OLD] = removed->hunk.items[LINE_OLD];
	hunk->lines[LINE_OLD] = removed->hunk.lines[LINE_OLD];
	drop_shared_lines(pool, &hunk->lines[LINE_OLD], added->texts[LINE_OLD],
			  &hunk->lines[LINE_NEW], added->texts[LINE_NEW], &move.lines);
	drop_shared_lines(pool, &hunk->lines[LINE_NEW], added->texts[LINE_NEW],
			  &removed->hunk.lines[LINE_OLD], added->texts[LINE_OLD], NULL);
	if (hunk->lines[LINE_NEW].count) {
		hunk->first = hunk->lines[LINE_NEW].items[0];
		hunk->last = *vec_last(&hunk->lines[LINE_NEW]);
	} else if (hunk->lines[LINE_OLD].count) {
		uint32_t after = idmap_get(&move.lines, *vec_last(&hunk->lines[LINE_OLD]) + 1);

		hunk->first = hunk->last = after == NO_ID ? hunk->first : after;
	}
	idmap_put(&differences->move_ids, pack_ids(added->files[LINE_OLD], hunk->items[LINE_OLD]),
		  (uint32_t)differences->moves.count);
	vec_push(pool, &differences->moves, move);
	removed->hunk.lines[LINE_OLD].count = 0;
}

/* An item that went and one that came are the same, if no others have their name. */
static void follow_moves(struct pool *pool, struct differences *differences)
{
	SCRATCH_POOL(scratch, pool);
	struct idmap by_name[] = {{.pool = scratch}, {.pool = scratch}};
	struct difference *all = differences->list.items;

	for (uint32_t id = 0; id < differences->list.count; id++) {
		enum line_side side = source_hunk_side(&all[id].hunk);

		if (!difference_is_only_on(&all[id], side) || !name_on(&all[id], side))
			continue;
		uint64_t key =
			pack_ids(difference_item(&all[id])->kind, name_on(&all[id], side)->hash);

		if (idmap_get_or_put(&by_name[side], key, id) != id)
			idmap_put(&by_name[side], key, AMBIGUOUS);
	}
	for (size_t slot = 0; slot < by_name[LINE_OLD].capacity; slot++) {
		struct idmap_slot old = by_name[LINE_OLD].slots[slot];

		if (old.id < AMBIGUOUS && idmap_get(&by_name[LINE_NEW], old.key) < AMBIGUOUS)
			join_move(pool, differences, &all[old.id],
				  &all[idmap_get(&by_name[LINE_NEW], old.key)]);
	}
}

/* To call a function by its new name is no edit, and nor is to give it that name. */
static bool changes_more_than_names(const struct difference *difference,
				    const struct idmap *new_names)
{
	uint64_t hashes[2] = {0};

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &difference->hunk.lines[side]) {
			hashes[side] =
				source_hash_depth(difference->texts[side], *line, hashes[side]);
			lexeme_each (word, source_line_lexemes(difference->texts[side], *line)) {
				uint32_t name =
					side == LINE_OLD ? idmap_get(new_names, word->hash) : NO_ID;

				hashes[side] =
					hash_words(name == NO_ID ? word->hash : name, hashes[side]);
			}
		}
	return hashes[LINE_OLD] != hashes[LINE_NEW];
}

static void drop_renames(struct pool *pool, struct differences *differences)
{
	SCRATCH_POOL(scratch, pool);
	struct idmap new_names = {.pool = scratch};
	size_t kept = 0;

	vec_each (difference, &differences->list) {
		const struct lexeme *old = name_on(difference, LINE_OLD),
				    *new = name_on(difference, LINE_NEW);

		if (old && new && old->hash != new->hash)
			idmap_put(&new_names, old->hash, new->hash);
	}
	vec_each (difference, &differences->list)
		if (changes_more_than_names(difference, &new_names))
			differences->list.items[kept++] = *difference;
	differences->list.count = kept;
}

/* Whether it has no condition, and the same calls and jumps on both sides. */
static bool keeps_flow(const struct difference *difference)
{
	uint64_t sums[2] = {0};

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		difference_each_line (line, difference, side)
			lexeme_each (word, line) {
				const struct source_text *text = difference->texts[side]->text;

				if (lexeme_is_among(
					    text, word,
					    "if else elif for while loop match switch case "))
					return false;
				if (lexeme_is_among(text, word, "return break continue goto ") ||
				    (word->kind == LEXEME_WORD &&
				     lexeme_is_followed_by(word, line, "(!")))
					sums[side] += word->hash;
			}
	return sums[LINE_OLD] == sums[LINE_NEW];
}

static bool has_array(const struct difference *difference)
{
	difference_each_line (line, difference, LINE_NEW)
		lexeme_each (lexeme, line)
			if (lexeme_is_sign(lexeme, '[') &&
			    !lexeme_is_followed_by(lexeme, line, "]"))
				return true;
	return false;
}

static unsigned doubts_of(const struct difference *difference)
{
	return difference->kind == CAUSE_EDIT
		       ? doubt_if(keeps_flow(difference), DOUBT_SAME_FLOW)
		       : doubt_if(difference_item(difference)->kind == ITEM_TYPE &&
					  !has_array(difference),
				  DOUBT_TYPE);
}

struct differences differences_of_sources(struct edits *edits)
{
	struct pool *pool = edits->query->pool;
	struct differences differences = {.of_line = {{.pool = pool}, {.pool = pool}},
					  .move_ids.pool = pool};

	for (uint32_t file = 0; file < edits->query->pairs.files.count; file++)
		if (file_is_own(edits->query, file))
			add_hunks(edits, file, &differences);
	follow_moves(pool, &differences);
	drop_renames(pool, &differences);
	differences.hunk_count = (uint32_t)differences.list.count;
	for (uint32_t id = 0; id < differences.hunk_count; id++) {
		struct difference *difference = &differences.list.items[id];

		job_poll();
		difference->doubts = doubts_of(difference);
		for (int side = LINE_OLD; side <= LINE_NEW; side++)
			vec_each (line, &difference->hunk.lines[side])
				idmap_put(&differences.of_line[side],
					  pack_ids(difference->files[side], *line), id);
	}
	return differences;
}
