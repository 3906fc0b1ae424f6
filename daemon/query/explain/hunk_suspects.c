/* Makes a difference of every hunk, and suspects those in functions of what their function costs.
 */
#include <math.h>

#include "base/job.h"
#include "query/explain/own_code.h"
#include "query/explain/suspects.h"

#define POTENCY_OF_RENAME 0.25
#define POTENCY_OF_PLAIN_EDIT 0.7
/* Factors of a suspect's prior. */
#define EDIT_OF_IDLE_FUNCTION 0.4
#define EDIT_FAR_AWAY 0.3
/* An array of this many elements, or more, makes an edit of a type as potent as can be. */
#define LARGE_ARRAY 256.0

enum {
	TAB_WIDTH = 8,
	NEAR_LINES = 30,
	/* A function with more hunks was rewritten, and each of them speaks only for its own lines.
	 */
	MOST_HUNKS_FOR_WHOLE_FUNCTION = 12,
};

/* The lines of the new text that a hunk may make run more often, or with other values. */
struct hunk_reach {
	uint32_t first, last;
	struct idmap names; /* that it assigns to */
};

static bool has_word(const struct source_hunks *hunks, const struct source_hunk *hunk,
		     const char *words)
{
	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &hunk->lines[side])
			lexeme_each (lexeme,
				     lexemes_of_lines(&hunks->items[side]->lexemes, *line, *line))
				if (lexeme_is_among(hunks->items[side]->text, lexeme, words))
					return true;
	return false;
}

static double largest_array(const struct source_hunks *hunks, const struct source_hunk *hunk)
{
	double largest = 1;

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &hunk->lines[side])
			lexeme_each (lexeme,
				     lexemes_of_lines(&hunks->items[side]->lexemes, *line, *line)) {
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
		return 0.5 +
		       0.5 * fmin(log(largest_array(hunks, hunk) * size) / log(LARGE_ARRAY), 1);
	if (item && item->kind != ITEM_FUNCTION)
		return 1;
	if (hunk->only_renames)
		return POTENCY_OF_RENAME;

	bool steers =
		has_word(hunks, hunk,
			 "if else for while do loop match switch case return break continue goto ");

	/* Of two hunks that fit alike, the larger is the better guess. */
	return (steers ? 1 : POTENCY_OF_PLAIN_EDIT) * (1 - 0.1 / size);
}

static void add_differences(struct suspects *suspects)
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
}

static uint32_t indentation(const struct source_text *text, uint32_t number)
{
	struct source_line line = source_text_line(text, number);
	uint32_t width = 0;

	for (size_t i = 0; i < line.size && source_is_space(line.bytes[i]); i++)
		width = line.bytes[i] == '\t' ? (width / TAB_WIDTH + 1) * TAB_WIDTH : width + 1;
	return width;
}

/* Labels and directives stand at the left, whatever block they are in. */
static bool is_statement(const struct source_items *items, uint32_t line)
{
	struct lexeme_range range = lexemes_of_lines(&items->lexemes, line, line);

	return range.first != range.end && !range.first->in_directive &&
	       !(lexeme_range_count(range) == 2 && lexeme_is_sign(range.first + 1, ':'));
}

static uint32_t least_indentation(const struct source_hunks *hunks, const struct source_hunk *hunk)
{
	uint32_t least = UINT32_MAX;

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &hunk->lines[side])
			if (is_statement(hunks->items[side], *line))
				least = LESSER(least, indentation(hunks->items[side]->text, *line));
	return least;
}

/* The rest of the hunk's block; if it jumps, of the block around that, which it now enters or not.
 */
static struct hunk_reach reach_of(struct pool *pool, const struct source_hunks *hunks,
				  const struct source_hunk *hunk)
{
	const struct source_items *new = hunks->items[LINE_NEW];
	uint32_t end = new->list.items[hunk->items[LINE_NEW]].last,
		 depth = least_indentation(hunks, hunk);
	struct hunk_reach reach = {hunk->first, hunk->last, {.pool = pool}};
	bool jumps = has_word(hunks, hunk, "return break continue goto ");

	for (; reach.last < end; reach.last++) {
		if (!is_statement(new, reach.last + 1) ||
		    indentation(new->text, reach.last + 1) >= depth)
			continue;
		if (!jumps || has_word(hunks, hunk, "if case "))
			break;
		depth = indentation(new->text, reach.last + 1);
		jumps = false;
	}
	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &hunk->lines[side]) {
			struct lexeme_range range =
				lexemes_of_lines(&hunks->items[side]->lexemes, *line, *line);

			/* What a line assigns to is what other lines can feel. */
			lexeme_each (lexeme, range)
				if (lexeme_is_name(hunks->items[side]->text, lexeme) &&
				    lexeme_is_assigned(lexeme, range))
					idmap_put(&reach.names, lexeme->hash, 0);
		}
	return reach;
}

static bool is_in_reach(const struct hunk_reach *reach, const struct source_items *new,
			uint32_t line)
{
	if (line >= reach->first && line <= reach->last)
		return true;
	lexeme_each (lexeme, lexemes_of_lines(&new->lexemes, line, line))
		if (idmap_get(&reach->names, lexeme->hash) != NO_ID)
			return true;
	return false;
}

struct hunk_marker {
	struct suspects *suspects;
	struct idmap first_of_item; /* differences, by file and item; an item's are in a row */
	struct hunk_reach *reaches; /* by difference, on first use */
	double (*costs)[2]; /* by the first difference of a function: its cost on each side */
};

/* A diff can take in a line that only changed its place or its indentation. */
static bool is_on_both_sides(const struct source_hunks *hunks, const struct stack_site *site)
{
	enum line_side other = site->side == LINE_OLD ? LINE_NEW : LINE_OLD;
	uint64_t own = lexeme_range_hash(
		lexemes_of_lines(&hunks->items[site->side]->lexemes, site->line, site->line), 0);

	uint32_t item = hunks->list.items[site->hunk].items[other];

	if (item == NO_ID)
		return false;
	for (uint32_t line = hunks->items[other]->list.items[item].first;
	     line <= hunks->items[other]->list.items[item].last; line++)
		if (source_hunk_at(hunks, other, line) != NO_ID &&
		    lexeme_range_hash(lexemes_of_lines(&hunks->items[other]->lexemes, line, line),
				      0) == own)
			return true;
	return false;
}

/* In a long function, such as an interpreter's loop, most lines have nothing to do with an edit. */
static void mark_at_distance(struct suspects *suspects, uint32_t site, enum evidence evidence,
			     uint32_t difference, bool is_near)
{
	size_t known = suspects->list.count;
	struct suspect *wide = suspects_mark(suspects, site, evidence, difference, true);

	if (suspects->list.count > known)
		wide->prior *= EDIT_FAR_AWAY;
	if (is_near)
		suspects_mark(suspects, site, evidence, difference, false);
}

static void mark_site(struct hunk_marker *marker, uint32_t id)
{
	struct suspects *suspects = marker->suspects;
	const struct stack_site *site = &suspects->sites->list.items[id];
	const struct source_hunks *hunks = suspects_hunks(suspects, site->file);
	uint32_t base = suspects->first_difference.items[site->file];
	uint32_t first = idmap_get(&marker->first_of_item, pack_ids(site->file, site->item)),
		 end = first;

	if (site->hunk != NO_ID && !is_on_both_sides(hunks, site))
		suspects_mark(suspects, id, EVIDENCE_ON_STACK, base + site->hunk, 0);
	if (first == NO_ID)
		return;
	marker->costs[base + first][site->side] += site->cost;
	while (end < hunks->list.count && hunks->list.items[end].items[LINE_NEW] == site->item)
		end++;
	for (uint32_t hunk = first; hunk < end; hunk++) {
		struct hunk_reach *reach = &marker->reaches[base + hunk];
		uint32_t line = site->new_line != NO_ID ? site->new_line
				: site->hunk != NO_ID	? hunks->list.items[site->hunk].first
							: 0;

		if (!reach->first)
			*reach = reach_of(suspects->pool, hunks, &hunks->list.items[hunk]);
		bool is_near = hunk == site->hunk || !line ||
			       (line + NEAR_LINES >= hunks->list.items[hunk].first &&
				line <= hunks->list.items[hunk].last + NEAR_LINES);

		if (hunk == site->hunk || site->line == NO_ID ||
		    is_in_reach(reach, hunks->items[LINE_NEW], line))
			mark_at_distance(suspects, id, EVIDENCE_IN_REACH, base + hunk, is_near);
		if (end - first <= MOST_HUNKS_FOR_WHOLE_FUNCTION)
			mark_at_distance(suspects, id, EVIDENCE_IN_FUNCTION, base + hunk, is_near);
	}
}

/*
 * If a function did not run on one side, then its caller made it run, and not an edit that leaves
 * its dear lines as they were. An early return is the exception.
 */
static void doubt_idle_functions(const struct hunk_marker *marker)
{
	struct suspects *suspects = marker->suspects;

	vec_each (suspect, &suspects->list) {
		const struct difference *difference =
			&suspects->differences.items[suspect->difference];
		const struct source_hunks *hunks = suspects_hunks(suspects, difference->file);
		const struct source_hunk *hunk = &hunks->list.items[difference->hunk];

		if (suspect->evidence == EVIDENCE_ON_STACK || hunk->items[LINE_OLD] == NO_ID)
			continue;
		const double *costs =
			marker->costs[suspects->first_difference.items[difference->file] +
				      idmap_get(&marker->first_of_item,
						pack_ids(difference->file, hunk->items[LINE_NEW]))];

		if (fmin(costs[LINE_OLD], costs[LINE_NEW]) <
			    IDLE_PART * fmax(costs[LINE_OLD], costs[LINE_NEW]) &&
		    !has_word(hunks, hunk, "return "))
			suspect->prior *= EDIT_OF_IDLE_FUNCTION;
	}
}

void suspect_hunks(struct suspects *suspects)
{
	add_differences(suspects);

	struct hunk_marker marker = {
		suspects,
		{.pool = suspects->pool},
		pool_new_array(suspects->pool, struct hunk_reach, suspects->hunk_count),
		pool_array(suspects->pool, suspects->hunk_count, sizeof(*marker.costs))};

	vec_each (difference, &suspects->differences) {
		uint32_t item = suspects_hunks(suspects, difference->file)
					->list.items[difference->hunk]
					.items[LINE_NEW];

		if (difference->kind == CAUSE_EDIT && item != NO_ID)
			idmap_get_or_put(&marker.first_of_item, pack_ids(difference->file, item),
					 difference->hunk);
	}
	for (uint32_t id = 0; id < suspects->sites->list.count; id++) {
		job_poll();
		if (suspects->sites->list.items[id].file != NO_ID)
			mark_site(&marker, id);
	}
	doubt_idle_functions(&marker);
}
