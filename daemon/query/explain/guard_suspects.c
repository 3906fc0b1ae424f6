/* Suspects a change of the lines under a condition that uses what it defines or sets. */
#include <math.h>

#include "query/explain/name_suspects.h"
#include "source/syntax/blocks.h"

/* A function that cost less than this part on one side did not even test its conditions there. */
#define PART_OF_A_FAST_PATH 0.005
/* A factor of a prior. */
#define GUARD_THAT_NEVER_RAN 0.4

enum {
	/* A local variable that is set this many lines before a condition is part of it. */
	LINES_BEFORE_CONDITION = 6,
};

/* The evidence that a word of a condition is for an owner in this role, or EVIDENCE_COUNT. */
static enum evidence guard_evidence(const struct name_index *index, enum name_role role,
				    uint32_t owner, const struct source_items *items,
				    const struct lexeme *word)
{
	bool is_call = lexeme_is_followed_by(word, source_line_lexemes(items, word->line), "(!");

	if (role == NAME_DEFINED && name_owner_is_value(index, owner))
		return is_call ? EVIDENCE_GUARDED_BY_CALL : EVIDENCE_GUARDED;
	if (role == NAME_OF_EDITED_FUNCTION && is_call)
		return EVIDENCE_GUARDED_BY_CALL;
	if (role == NAME_OF_DATA && name_is_data(index, items, word))
		return name_owner_item(index, owner)->kind == ITEM_FUNCTION
			       ? EVIDENCE_GUARDED_BY_DATA
			       : EVIDENCE_GUARDED;
	return EVIDENCE_COUNT;
}

/* The more edits set a member, and the more types have one of its name, the less it says. */
static double ambiguity_of(const struct name_index *index, const struct lexeme *word)
{
	uint32_t types = idmap_get(&index->member_counts, word->hash);
	double owners = 0;

	owner_each (owner, index, NAME_OF_DATA, word->hash)
		owners++;
	return sqrt(owners) * (types == NO_ID ? 1 : types);
}

static void mark_guarded_by(struct name_index *index, uint32_t id, struct lexeme_range words,
			    uint32_t condition)
{
	const struct stack_site *site = &index->suspects->sites->list.items[id];
	const struct source_items *items = edits_items(index->suspects->edits, site->file);
	const double *costs = suspects_function_costs(index->suspects, site->file, site->item);
	bool never_ran = fmin(costs[LINE_OLD], costs[LINE_NEW]) <
			 PART_OF_A_FAST_PATH * fmax(costs[LINE_OLD], costs[LINE_NEW]);

	lexeme_each (word, words)
		for (uint32_t role = NAME_DEFINED; role <= NAME_OF_DATA; role++) {
			owner_each (owner, index, role, word->hash) {
				enum evidence evidence =
					guard_evidence(index, role, owner, items, word);
				struct suspect *fresh =
					evidence == EVIDENCE_COUNT
						? NULL
						: mark_by_name(index, id, evidence, owner,
							       pack_ids(site->file, condition));

				if (!fresh)
					continue;
				fresh->condition = condition;
				fresh->prior *= (never_ran ? GUARD_THAT_NEVER_RAN : 1) /
						(evidence == EVIDENCE_GUARDED_BY_DATA
							 ? ambiguity_of(index, word)
							 : 1);
			}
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
void mark_by_conditions(struct name_index *index, uint32_t id, const struct source_items *items)
{
	SCRATCH_POOL(scratch, index->suspects->pool);
	const struct stack_site *site = &index->suspects->sites->list.items[id];
	const struct source_hunks *hunks = suspects_hunks(index->suspects, site->file);
	line_span_vec conditions =
		block_conditions_of(scratch, items, suspects_line_of(index->suspects, site));

	vec_each (span, &conditions) {
		struct lexeme_range words =
			lexemes_of_lines(&items->lexemes, span->first, span->last);

		if (source_hunk_at(hunks, LINE_NEW, span->first) != NO_ID)
			continue;
		mark_guarded_by(index, id, words, span->first);
		for (uint32_t line = span->first - 1; line > items->list.items[site->item].first &&
						      line + LINES_BEFORE_CONDITION >= span->first;
		     line--)
			if (sets_word_of(source_line_lexemes(items, line), words))
				mark_guarded_by(index, id, source_line_lexemes(items, line),
						span->first);
	}
}
