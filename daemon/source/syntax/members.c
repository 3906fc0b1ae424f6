#include "source/syntax/members.h"

static bool is_followed_by_colon(const struct lexeme *word, struct lexeme_range line)
{
	return lexeme_is_followed_by(word, line, ":") &&
	       !lexeme_is_followed_by(word + 1, line, ":");
}

/* Go has neither a colon nor a semicolon. */
const struct lexeme *member_declared_on(struct lexeme_range line)
{
	const struct lexeme *name = NULL;

	lexeme_each (lexeme, line) {
		if (lexeme->kind == LEXEME_WORD && is_followed_by_colon(lexeme, line))
			return lexeme;
		if (!name && lexeme_is_followed_by(lexeme, line, ";=[{"))
			name = lexeme;
		if (lexeme_is_sign(lexeme, ';'))
			return name;
	}
	return line.first != line.end ? line.first : NULL;
}

/* A pointer to a function is declared much like a method, but its name is in parentheses. */
bool member_owner_has_methods(const struct source_items *items, uint32_t item)
{
	const struct source_item *type = &items->list.items[item];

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

bool member_is_given_value(const struct source_items *items, const struct lexeme *word,
			   struct lexeme_range line)
{
	if (!lexeme_is_assigned(word, line))
		return false;
	for (const struct lexeme *part = word + 1; part < line.end; part++)
		if ((part->kind == LEXEME_NUMBER &&
		     (part->size > 1 || items->text->bytes[part->offset] != '0')) ||
		    lexeme_is_among(items->text, part, "true "))
			return true;
	return false;
}

bool member_is_initialised(const struct lexeme *word, struct lexeme_range line)
{
	return is_followed_by_colon(word, line) && word + 2 < line.end &&
	       !lexeme_is_sign(word + 2, '=') &&
	       (word == line.first || lexeme_is_sign(word - 1, '{') ||
		lexeme_is_sign(word - 1, ','));
}

bool member_is_changed(const struct lexeme *word, struct lexeme_range line)
{
	return lexeme_is_assigned(word, line) ||
	       (line.end - word > 3 && lexeme_is_sign(word + 1, '.') &&
		lexeme_is_sign(word + 3, '('));
}
