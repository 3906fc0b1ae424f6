/*
 * The words and signs of a source text, without white space and comments. It knows what C, C++,
 * Rust, Go, Java, JavaScript and Python have in common, and takes any bytes.
 */
#pragma once

#include "base/vec.h"
#include "source/syntax/words.h"

enum dialect {
	DIALECT_C, /* and C++ */
	DIALECT_RUST,
	DIALECT_GO,
	DIALECT_JAVA,
	DIALECT_JAVASCRIPT,
	DIALECT_PYTHON,
};

enum lexeme_kind {
	LEXEME_WORD,
	LEXEME_NUMBER,
	LEXEME_STRING, /* or a character */
	LEXEME_SIGN,   /* one byte */
};

struct lexeme {
	uint32_t offset, line;
	uint32_t size : 27;
	uint32_t kind : 2;
	uint32_t in_directive : 1, begins_directive : 1;
	uint32_t is_keyword : 1; /* of Java, JavaScript or Python; see lexeme_is_name() */
	uint32_t hash;		 /* its word_hash(); for a sign, the byte itself */
};

struct lexemes {
	VEC(struct lexeme) list;
	uint32_t line_count;
	uint32_t *line_starts; /* by line from 1, and one more: the first lexeme that begins there
				  or later */
};

struct lexeme_range {
	const struct lexeme *first, *end;
};

/* Reads lexemes one at a time, for a part of a text. */
struct lexer {
	const char *at, *end;
	enum dialect dialect;
	const struct source_text *text;
	struct lexeme previous; /* a `;` before the first */
	bool is_at_start;
};

#define lexeme_each(lexeme_, range)                                                                \
	for (const struct lexeme *lexeme_ = (range).first, *end_ = (range).end; (lexeme_) != end_; \
	     (lexeme_)++)

/* A script can have any name, and then its `#!` line tells. */
enum dialect dialect_of_text(const char *path, const struct source_text *text);
/* The line is taken to begin outside of any comment or string. */
struct lexer lexer_at_line(const struct source_text *text, enum dialect dialect, uint32_t line);
/* NULL at the end of the text. The lexeme lasts until the next call. */
const struct lexeme *lexer_next(struct lexer *lexer);
struct lexemes lexemes_read(struct pool *pool, const struct source_text *text,
			    enum dialect dialect);
/* Those that begin on these lines, both included. Lines that the text lacks have none. */
struct lexeme_range lexemes_of_lines(const struct lexemes *lexemes, uint32_t first, uint32_t last);
/* Equal for ranges that differ only in layout and comments. */
uint64_t lexeme_range_hash(struct lexeme_range range, uint64_t seed);

/* Whether it is one of these words, each of which is followed by a space. */
bool lexeme_is_among(const struct source_text *text, const struct lexeme *lexeme,
		     const char *words);
/* Whether it is a word that the programmer chose, and no keyword or basic type. */
bool lexeme_is_name(const struct source_text *text, const struct lexeme *lexeme);

/* Whether =, += or their like follows, perhaps after an index, or ++ or -- applies to it. */
bool lexeme_is_assigned(const struct lexeme *lexeme, struct lexeme_range range);

static inline bool lexeme_is_sign(const struct lexeme *lexeme, char sign)
{
	return lexeme->hash == (uint32_t)sign;
}

/* Whether the next lexeme is one of these signs. */
static inline bool lexeme_is_followed_by(const struct lexeme *lexeme, struct lexeme_range range,
					 const char *signs)
{
	return lexeme + 1 < range.end && lexeme[1].kind == LEXEME_SIGN &&
	       strchr(signs, (int)lexeme[1].hash);
}

/* The `.` or `->` that makes it a member, or NULL. */
static inline const struct lexeme *lexeme_member_sign(const struct lexeme *lexeme,
						      struct lexeme_range range)
{
	if (lexeme > range.first && lexeme_is_sign(lexeme - 1, '.'))
		return lexeme - 1;
	if (lexeme - range.first > 1 && lexeme_is_sign(lexeme - 1, '>') &&
	    lexeme_is_sign(lexeme - 2, '-'))
		return lexeme - 2;
	return NULL;
}

static inline size_t lexeme_range_count(struct lexeme_range range)
{
	return (size_t)(range.end - range.first);
}
