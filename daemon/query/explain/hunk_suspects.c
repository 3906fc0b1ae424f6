/* Suspects each hunk in a function of what its lines, its block and its function cost. */
#include <math.h>

#include "base/job.h"
#include "query/explain/differences.h"
#include "source/syntax/blocks.h"

/* Factors of a suspect's prior. */
#define EDIT_OF_IDLE_CODE 0.35
#define EDIT_FAR_AWAY 0.3
#define LOSS_FOR_EACH_LINE 0.995
/* Unedited lines with this part of some code's cost show whether it ran. */
#define TELLING_PART 0.05

enum {
	NEAR_LINES = 30,
	/* A function with more hunks was rewritten, and each of them speaks only for its own lines.
	 */
	MOST_HUNKS_FOR_WHOLE_FUNCTION = 12,
};

/* The lines of the new text that a hunk may make run more often, or with other values. */
struct hunk_reach {
	uint32_t first, last;
	struct idmap names;	  /* that it assigns to */
	struct line_span block;	  /* the innermost that the hunk is in */
	double block_costs[2][2]; /* of its other lines and of the hunk's, on each side */
};

static uint32_t least_indentation(const struct source_hunks *hunks, const struct source_hunk *hunk)
{
	uint32_t least = UINT32_MAX;

	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &hunk->lines[side])
			if (block_has_statement_on(hunks->items[side], *line))
				least = LESSER(least, block_indentation(hunks->items[side], *line));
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
	struct hunk_reach reach = {
		hunk->first,
		hunk->last,
		{.pool = pool},
		.block = block_around(new, (struct line_span){hunk->first, hunk->last}, depth)};
	bool jumps = hunk_has_word(hunks, hunk, "return break continue goto ");

	for (; reach.last < end; reach.last++) {
		if (!block_has_statement_on(new, reach.last + 1) ||
		    block_indentation(new, reach.last + 1) >= depth)
			continue;
		if (!jumps || hunk_has_word(hunks, hunk, "if case "))
			break;
		depth = block_indentation(new, reach.last + 1);
		jumps = false;
	}
	for (int side = LINE_OLD; side <= LINE_NEW; side++)
		vec_each (line, &hunk->lines[side]) {
			struct lexeme_range range = source_line_lexemes(hunks->items[side], *line);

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
	lexeme_each (lexeme, source_line_lexemes(new, line))
		if (idmap_get(&reach->names, lexeme->hash) != NO_ID)
			return true;
	return false;
}

struct hunk_marker {
	struct suspects *suspects;
	struct idmap first_of_item; /* differences, by file and item; an item's are in a row */
	struct hunk_reach *reaches; /* by difference, on first use */
};

/* A diff can take in a line that only changed its place or its indentation. */
static bool is_on_both_sides(const struct source_hunks *hunks, const struct stack_site *site)
{
	enum line_side other = site->side == LINE_OLD ? LINE_NEW : LINE_OLD;
	uint64_t own =
		lexeme_range_hash(source_line_lexemes(hunks->items[site->side], site->line), 0);

	uint32_t item = hunks->list.items[site->hunk].items[other];

	if (item == NO_ID)
		return false;
	for (uint32_t line = hunks->items[other]->list.items[item].first;
	     line <= hunks->items[other]->list.items[item].last; line++)
		if (source_hunk_at(hunks, other, line) != NO_ID &&
		    lexeme_range_hash(source_line_lexemes(hunks->items[other], line), 0) == own)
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
	while (end < hunks->list.count && hunks->list.items[end].items[LINE_NEW] == site->item)
		end++;
	for (uint32_t hunk = first; hunk < end; hunk++) {
		struct hunk_reach *reach = &marker->reaches[base + hunk];
		uint32_t line = suspects_line_of(suspects, site);

		if (!reach->first)
			*reach = reach_of(suspects->pool, hunks, &hunks->list.items[hunk]);
		bool is_near = hunk == site->hunk || !line ||
			       (line + NEAR_LINES >= hunks->list.items[hunk].first &&
				line <= hunks->list.items[hunk].last + NEAR_LINES &&
				!block_arms_differ(hunks->items[LINE_NEW], line,
						   hunks->list.items[hunk].first));

		if (line >= reach->block.first && line <= reach->block.last)
			reach->block_costs[hunk == site->hunk][site->side] += site->cost;

		if (hunk == site->hunk || site->line == NO_ID ||
		    is_in_reach(reach, hunks->items[LINE_NEW], line))
			mark_at_distance(suspects, id, EVIDENCE_IN_REACH, base + hunk, is_near);
		if (end - first <= MOST_HUNKS_FOR_WHOLE_FUNCTION)
			mark_at_distance(suspects, id, EVIDENCE_IN_FUNCTION, base + hunk, is_near);
	}
}

static bool is_idle_on_a_side(double old, double new)
{
	return fmin(old, new) < IDLE_PART * fmax(old, new);
}

/* Whether code did not run on one side, as its unedited lines show: they cost only on the other. */
static bool woke_without_hunk(const double whole[2], const double hunk[2])
{
	enum line_side busy = whole[LINE_NEW] > whole[LINE_OLD] ? LINE_NEW : LINE_OLD;

	return is_idle_on_a_side(whole[LINE_OLD], whole[LINE_NEW]) &&
	       whole[busy] - hunk[busy] > TELLING_PART * whole[busy];
}

/*
 * If a function or a block did not run on one side, then what leads to it made it run, and not an
 * edit within it. An edit that steers is the exception.
 */
static void doubt_idle_code(const struct hunk_marker *marker)
{
	struct suspects *suspects = marker->suspects;

	vec_each (suspect, &suspects->list) {
		const struct difference *difference =
			&suspects->differences.items[suspect->difference];
		const struct source_hunks *hunks = suspects_hunks(suspects, difference->file);
		const struct source_hunk *hunk = &hunks->list.items[difference->hunk];

		if (difference->kind != CAUSE_EDIT || hunk->items[LINE_OLD] == NO_ID ||
		    hunk->items[LINE_NEW] == NO_ID || hunk_has_word(hunks, hunk, "return "))
			continue;
		const double *function =
			suspects_function_costs(suspects, difference->file, hunk->items[LINE_NEW]);
		const struct hunk_reach *reach = &marker->reaches[suspect->difference];
		const double *own = reach->block_costs[true], *rest = reach->block_costs[false];
		double block[] = {own[LINE_OLD] + rest[LINE_OLD], own[LINE_NEW] + rest[LINE_NEW]};

		if ((suspect->evidence != EVIDENCE_ON_STACK &&
		     is_idle_on_a_side(function[LINE_OLD], function[LINE_NEW])) ||
		    (!hunk_has_word(hunks, hunk, STEERING_WORDS) &&
		     (woke_without_hunk(function, own) || woke_without_hunk(block, own))))
			suspect->prior *= EDIT_OF_IDLE_CODE;
	}
}

/* Of two edits that lead to the same line, the nearer is the better guess. */
static void doubt_by_distance(struct suspects *suspects)
{
	vec_each (suspect, &suspects->list) {
		const struct difference *difference =
			&suspects->differences.items[suspect->difference];
		const struct source_hunk *hunk =
			&suspects_hunks(suspects, difference->file)->list.items[difference->hunk];
		double line =
			suspects_line_of(suspects, &suspects->sites->list.items[suspect->sites[0]]);
		double distance = fmax(hunk->first - line, line - hunk->last);

		if (suspect->evidence != EVIDENCE_ON_STACK && distance > 0)
			suspect->prior *= pow(LOSS_FOR_EACH_LINE, fmin(distance, NEAR_LINES));
	}
}

void suspect_hunks(struct suspects *suspects)
{
	differences_add_hunks(suspects);

	struct hunk_marker marker = {
		suspects,
		{.pool = suspects->pool},
		pool_new_array(suspects->pool, struct hunk_reach, suspects->hunk_count)};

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
	doubt_idle_code(&marker);
	doubt_by_distance(suspects);
}
