#include "query/explain/differences.h"

#include <math.h>

#include "base/hash.h"
#include "query/explain/own_code.h"

#define POTENCY_OF_RENAME 0.25
#define POTENCY_OF_FOLLOWED_RENAME 0.02
#define NEW_DEFINITION 0.3 /* a factor */
#define POTENCY_OF_MEMBER 0.4
#define POTENCY_OF_PLAIN_EDIT 0.7
/* An array of this many elements, or more, makes an edit of a type as potent as can be. */
#define LARGE_ARRAY 256.0

enum {
	FEWEST_PLACES_OF_SWEEP = 5
};

struct word_balance {
	uint32_t hash;
	long added; /* less those removed */
};

bool hunk_has_word(const struct source_hunks *hunks, const struct source_hunk *hunk,
		   const char *words)
{
	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &hunk->lines[side])
			lexeme_each (lexeme, source_line_lexemes(hunks->items[side], *line))
				if (lexeme_is_among(hunks->items[side]->text, lexeme, words))
					return true;
	return false;
}

static double largest_array(const struct source_hunks *hunks, const struct source_hunk *hunk)
{
	double largest = 1;

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &hunk->lines[side])
			lexeme_each (lexeme, source_line_lexemes(hunks->items[side], *line)) {
				char digits[24] = {0};

				if (lexeme->kind != LEXEME_NUMBER)
					continue;
				memcpy(digits, hunks->items[side]->text->bytes + lexeme->offset,
				       LESSER((size_t)lexeme->size, sizeof(digits) - 1));
				largest = fmax(largest, (double)strtoull(digits, NULL, 0));
			}
	return largest;
}

static double potency_of(const struct source_hunks *hunks, const struct source_hunk *hunk)
{
	const struct source_item *item = source_hunk_item(hunks, hunk);
	double size = (double)(hunk->lines[LINE_OLD].count + hunk->lines[LINE_NEW].count);

	if (item && item->kind == ITEM_TYPE)
		return POTENCY_OF_MEMBER +
		       (1 - POTENCY_OF_MEMBER) *
			       fmin(log(largest_array(hunks, hunk) * size) / log(LARGE_ARRAY), 1);
	if (item && item->kind != ITEM_FUNCTION)
		return 1;
	if (hunk->only_renames)
		return POTENCY_OF_RENAME;

	bool steers = hunk_has_word(hunks, hunk, STEERING_WORDS);

	/* Of two hunks that fit alike, the larger is the better guess. */
	return (steers ? 1 : POTENCY_OF_PLAIN_EDIT) * (1 - 0.1 / size);
}

/* Equal for hunks that add and remove the same words and signs, however often. */
static uint64_t pattern_of(struct pool *pool, const struct source_hunks *hunks,
			   const struct source_hunk *hunk)
{
	SCRATCH_POOL(scratch, pool);
	struct idmap places = {.pool = scratch};
	VEC(struct word_balance) words = {0};
	uint64_t pattern = 0;

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &hunk->lines[side])
			lexeme_each (lexeme, source_line_lexemes(hunks->items[side], *line)) {
				uint32_t at = idmap_get_or_put(&places, lexeme->hash,
							       (uint32_t)words.count);

				if (at >= words.count)
					vec_push(scratch, &words,
						 (struct word_balance){lexeme->hash, 0});
				words.items[at].added += side == LINE_NEW ? 1 : -1;
			}
	vec_each (word, &words)
		if (word->added)
			pattern += hash_bytes(&word->hash, sizeof(word->hash), word->added > 0);
	return pattern;
}

static void mark_sweeping_edits(struct suspects *suspects)
{
	SCRATCH_POOL(scratch, suspects->pool);
	struct idmap kinds = {.pool = scratch};
	uint32_t *kind_of = pool_ids(scratch, suspects->hunk_count);
	uint32_t *counts = pool_new_array(scratch, uint32_t, suspects->hunk_count);

	for (uint32_t id = 0; id < suspects->hunk_count; id++) {
		const struct difference *difference = &suspects->differences.items[id];
		const struct source_hunks *hunks = suspects_hunks(suspects, difference->file);
		uint64_t pattern = pattern_of(scratch, hunks, &hunks->list.items[difference->hunk]);

		kind_of[id] = idmap_get_or_put(&kinds, pattern, id);
		/* Lines that only moved have no pattern. */
		counts[kind_of[id]] += pattern != 0;
	}
	for (uint32_t id = 0; id < suspects->hunk_count; id++)
		suspects->differences.items[id].is_sweeping =
			counts[kind_of[id]] >= FEWEST_PLACES_OF_SWEEP;
}

static const struct source_hunk *hunk_of(const struct suspects *suspects,
					 const struct difference *difference)
{
	return &suspects_hunks(suspects, difference->file)->list.items[difference->hunk];
}

static const struct lexeme *item_name(const struct source_hunks *hunks,
				      const struct source_hunk *hunk, enum line_side side)
{
	return hunk->items[side] == NO_ID ? NULL
					  : hunks->items[side]->list.items[hunk->items[side]].name;
}

static bool only_follows_renames(const struct source_hunks *hunks, const struct source_hunk *hunk,
				 const struct idmap *new_names)
{
	if (hunk->lines[LINE_OLD].count != hunk->lines[LINE_NEW].count)
		return false;
	for (size_t i = 0; i < hunk->lines[LINE_OLD].count; i++) {
		struct lexeme_range old = source_line_lexemes(hunks->items[LINE_OLD],
							      hunk->lines[LINE_OLD].items[i]),
				    new = source_line_lexemes(hunks->items[LINE_NEW],
							      hunk->lines[LINE_NEW].items[i]);

		if (old.end - old.first != new.end - new.first)
			return false;
		for (; old.first != old.end; old.first++, new.first++)
			if (old.first->hash != new.first->hash &&
			    idmap_get(new_names, old.first->hash) != new.first->hash)
				return false;
	}
	return true;
}

/* To call a function by its new name is no call of another function. */
static void discount_renames(struct suspects *suspects)
{
	SCRATCH_POOL(scratch, suspects->pool);
	struct idmap new_names = {.pool = scratch};

	vec_each (difference, &suspects->differences) {
		const struct source_hunks *hunks = suspects_hunks(suspects, difference->file);
		const struct lexeme *old = item_name(hunks, hunk_of(suspects, difference),
						     LINE_OLD),
				    *new = item_name(hunks, hunk_of(suspects, difference),
						     LINE_NEW);

		if (old && new && old->hash != new->hash)
			idmap_put(&new_names, old->hash, new->hash);
	}
	vec_each (difference, &suspects->differences)
		if (only_follows_renames(suspects_hunks(suspects, difference->file),
					 hunk_of(suspects, difference), &new_names))
			difference->potency = POTENCY_OF_FOLLOWED_RENAME;
}

/* A name that is new acts only through the edits that use it, and those are suspects themselves. */
static void discount_new_definitions(struct suspects *suspects)
{
	SCRATCH_POOL(scratch, suspects->pool);
	struct idmap old_names = {.pool = scratch};
	uint32_t file = NO_ID;

	vec_each (difference, &suspects->differences) {
		const struct source_items *old =
			suspects_hunks(suspects, difference->file)->items[LINE_OLD];

		for (size_t id = 0; old && difference->file != file && id < old->list.count; id++)
			if (old->list.items[id].name)
				idmap_put(&old_names, old->list.items[id].name->hash, 0);
		file = difference->file;
	}
	vec_each (difference, &suspects->differences) {
		const struct source_hunk *hunk = hunk_of(suspects, difference);
		const struct lexeme *name =
			item_name(suspects_hunks(suspects, difference->file), hunk, LINE_NEW);

		if (difference->kind == CAUSE_DEFINITION && hunk->items[LINE_OLD] == NO_ID &&
		    name && idmap_get(&old_names, name->hash) == NO_ID)
			difference->potency *= NEW_DEFINITION;
	}
}

void differences_add_hunks(struct suspects *suspects)
{
	struct query *query = suspects->edits->query;

	for (uint32_t file = 0; file < query->pairs.files.count; file++) {
		vec_push(suspects->pool, &suspects->first_difference,
			 (uint32_t)suspects->differences.count);
		if (!file_is_own(query, file))
			continue;
		const struct source_hunks *hunks = suspects_hunks(suspects, file);

		for (uint32_t id = 0; id < hunks->list.count; id++) {
			const struct source_item *item =
				source_hunk_item(hunks, &hunks->list.items[id]);

			suspects_add_difference(
				suspects,
				(struct difference){
					item && item->kind != ITEM_FUNCTION ? CAUSE_DEFINITION
									    : CAUSE_EDIT,
					file, id,
					.potency = potency_of(hunks, &hunks->list.items[id])});
		}
	}
	suspects->hunk_count = suspects->differences.count;
	mark_sweeping_edits(suspects);
	discount_renames(suspects);
	discount_new_definitions(suspects);
}
