/*
 * Words in bytes that cannot be read as lexemes: in a function's name, or in a line that may lie
 * inside a comment or a string.
 */
#pragma once

#include "base/hash.h"
#include "source/text.h"

static inline bool is_word_byte(char byte)
{
	return (unsigned)((byte | 0x20) - 'a') < 26 || (unsigned)(byte - '0') < 10 || byte == '_' ||
	       byte & 0x80;
}

/* Compilers also allow `$` in a name. The words of the functions below can have it. */
static inline bool is_name_byte(char byte)
{
	return is_word_byte(byte) || byte == '$';
}

/* Never NO_ID, nor the value of a byte. */
static inline uint32_t word_hash(const char *word, size_t size)
{
	return (uint32_t)(hash_bytes(word, size, 0) >> 33) | 1U << 8;
}

static inline bool line_starts_with(struct source_line line, const char *prefix)
{
	return line.size >= strlen(prefix) && memcmp(line.bytes, prefix, strlen(prefix)) == 0;
}

static inline struct source_line line_from(struct source_line line, size_t offset)
{
	return (struct source_line){line.bytes + offset, line.size - offset};
}

/* Takes the next word from the line; an empty one if there is none. */
struct source_line line_take_word(struct source_line *line);
/* Whether it has the word whole. `line` can be a whole text. */
bool line_has_word(struct source_line line, struct source_line word);
