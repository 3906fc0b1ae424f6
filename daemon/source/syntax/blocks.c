#include "source/syntax/blocks.h"

#include <strings.h>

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

static bool is_outside(const struct source_items *items, uint32_t line, uint32_t item,
		       uint32_t depth)
{
	return source_item_at(items, line) == NO_ID || line <= items->list.items[item].first ||
	       line >= items->list.items[item].last ||
	       (block_has_statement_on(items, line) && block_indentation(items, line) < depth);
}

struct line_span block_around(const struct source_items *items, struct line_span span,
			      uint32_t depth)
{
	uint32_t item = source_item_at(items, span.first);

	while (item != NO_ID && !is_outside(items, span.first - 1, item, depth))
		span.first--;
	while (item != NO_ID && !is_outside(items, span.last + 1, item, depth))
		span.last++;
	return span;
}

/* Interpreters wrap their cases in macros, such as CASE_CODE and vmcase. */
static bool begins_arm(const struct source_items *items, struct lexeme_range range)
{
	const char *word = items->text->bytes + range.first->offset;

	for (uint32_t at = 0; at + strlen("case") <= range.first->size; at++)
		if (strncasecmp(word + at, "case", strlen("case")) == 0)
			return true;
	lexeme_each (lexeme, range)
		if (lexeme_is_sign(lexeme, '=') && lexeme + 1 < range.end &&
		    lexeme_is_sign(lexeme + 1, '>'))
			return true;
	return lexeme_is_among(items->text, range.first, "default ");
}

bool block_arms_differ(const struct source_items *items, uint32_t one, uint32_t other)
{
	uint32_t depth = LESSER(block_indentation(items, one), block_indentation(items, other));

	for (uint32_t line = LESSER(one, other) + 1; line < GREATER(one, other); line++) {
		struct lexeme_range range = source_line_lexemes(items, line);

		if (range.first != range.end && block_indentation(items, line) < depth &&
		    begins_arm(items, range))
			return true;
	}
	return false;
}

uint32_t block_heading_end(const struct source_items *items, const struct source_item *function)
{
	lexeme_each (lexeme, lexemes_of_lines(&items->lexemes, function->first, function->last))
		if (lexeme_is_sign(lexeme, '{'))
			return lexeme->line;
	return function->first;
}

static bool line_has_word(const struct source_items *items, uint32_t line, const char *words)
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
		     !line_has_word(items, at, "else ")))
			continue;
		uint32_t own = block_indentation(items, at);
		bool encloses = own < depth;

		jumps |= line_has_word(items, at, "return break continue goto ");
		if (own > depth)
			continue;
		if (encloses ? line_has_word(items, at, "if for while switch match ")
			     : (jumps || follows_else) && line_has_word(items, at, "if "))
			vec_push(pool, &conditions, condition_at(items, at, line));
		follows_else = (encloses || follows_else) && line_has_word(items, at, "else ");
		jumps = false;
		depth = own;
	}
	return conditions;
}
