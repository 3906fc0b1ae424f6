#include "source/syntax/blocks.h"

enum {
	TAB_WIDTH = 8,
	FARTHEST_CONDITION = 60, /* in lines */
};

uint32_t block_indentation(const struct source_items *items, uint32_t line)
{
	struct source_line text = source_text_line(items->text, line);
	uint32_t width = 0;

	for (size_t i = 0; i < text.size && source_is_space(text.bytes[i]); i++)
		width = text.bytes[i] == '\t' ? (width / TAB_WIDTH + 1) * TAB_WIDTH : width + 1;
	return width;
}

bool block_has_statement_on(const struct source_items *items, uint32_t line)
{
	struct lexeme_range range = source_line_lexemes(items, line);

	return range.first != range.end && !range.first->in_directive &&
	       !(lexeme_range_count(range) == 2 && lexeme_is_sign(range.first + 1, ':'));
}

static bool line_has_one_of(const struct source_items *items, uint32_t line, const char *words)
{
	lexeme_each (lexeme, source_line_lexemes(items, line))
		if (lexeme_is_among(items->text, lexeme, words))
			return true;
	return false;
}

/* It goes on while a parenthesis is open. */
static struct line_span condition_at(const struct source_items *items, uint32_t first,
				     uint32_t limit)
{
	struct line_span span = {first, first};

	for (long open = 0; span.last < limit; span.last++) {
		lexeme_each (lexeme, source_line_lexemes(items, span.last))
			open += lexeme_is_sign(lexeme, '(') - lexeme_is_sign(lexeme, ')');
		if (open <= 0)
			break;
	}
	return span;
}

line_span_vec block_conditions_of(struct pool *pool, const struct source_items *items,
				  uint32_t line)
{
	uint32_t item = source_item_at(items, line), depth = UINT32_MAX;
	line_span_vec conditions = {0};
	bool jumps = false, follows_else = false;

	for (uint32_t at = line;
	     item != NO_ID && at > items->list.items[item].first && at + FARTHEST_CONDITION > line;
	     at--) {
		/* A brace on a line of its own says nothing of the depth. */
		if (!block_has_statement_on(items, at) ||
		    (lexeme_range_count(source_line_lexemes(items, at)) == 1 &&
		     !line_has_one_of(items, at, "else ")))
			continue;
		uint32_t own = block_indentation(items, at);
		bool encloses = own < depth;

		jumps |= line_has_one_of(items, at, "return break continue goto ");
		if (own > depth)
			continue;
		if (encloses ? line_has_one_of(items, at, "if for while switch match ")
			     : (jumps || follows_else) && line_has_one_of(items, at, "if "))
			vec_push(pool, &conditions, condition_at(items, at, line));
		follows_else = (encloses || follows_else) && line_has_one_of(items, at, "else ");
		jumps = false;
		depth = own;
	}
	return conditions;
}
