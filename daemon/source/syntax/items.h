/* The functions, macros, types and variables that a source text defines, found by its braces. */
#pragma once

#include "base/hash.h"
#include "source/syntax/lexemes.h"

enum item_kind {
	ITEM_FUNCTION,
	ITEM_MACRO,
	ITEM_TYPE,
	ITEM_VARIABLE,	  /* or a constant */
	ITEM_DECLARATION, /* or an import, of something that is defined elsewhere */
};

struct source_item {
	enum item_kind kind;
	uint32_t first, last;	    /* lines */
	const struct lexeme *name;  /* NULL if it has none */
	const struct lexeme *alias; /* the name that a typedef gives it, or NULL */
};

/* It never changes, so any thread may read it. */
struct source_items {
	const struct source_text *text;
	enum dialect dialect;
	struct lexemes lexemes;
	VEC(struct source_item) list;
	uint32_t *of_line; /* the innermost item of each line, or NO_ID */
	/*
	 * In Python, by line: 1 + how far its statement is indented within its definition, or 0 if
	 * no statement begins there. NULL where indentation has no meaning.
	 */
	uint32_t *depths;
};

/* Cached by the text's hash. It lasts as long as `pool`. */
const struct source_items *source_items_of(struct pool *pool, const struct source_text *text,
					   enum dialect dialect);

static inline uint32_t source_item_at(const struct source_items *items, uint32_t line)
{
	return items && line <= items->lexemes.line_count ? items->of_line[line] : NO_ID;
}

static inline struct lexeme_range source_item_lexemes(const struct source_items *items,
						      uint32_t item)
{
	return lexemes_of_lines(&items->lexemes, items->list.items[item].first,
				items->list.items[item].last);
}

static inline struct lexeme_range source_line_lexemes(const struct source_items *items,
						      uint32_t line)
{
	return lexemes_of_lines(&items->lexemes, line, line);
}

/* Adds to a hash how deep a statement that begins on the line is, where indentation has a meaning.
 */
static inline uint64_t source_hash_depth(const struct source_items *items, uint32_t line,
					 uint64_t hash)
{
	return items->depths && items->depths[line] ? hash_words(items->depths[line], hash) : hash;
}

static inline const char *lexeme_text(struct pool *pool, const struct source_items *items,
				      const struct lexeme *lexeme)
{
	return lexeme ? pool_strndup(pool, items->text->bytes + lexeme->offset, lexeme->size)
		      : NULL;
}
