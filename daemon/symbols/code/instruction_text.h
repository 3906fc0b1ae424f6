/* Reads the text of an instruction, for the finders of references. */
#pragma once

#include <ctype.h>

#include "symbols/code/decode.h"

/* Whether the text begins with one of the words, each of which is followed by a space. */
static inline bool is_one_of(const char *text, const char *words)
{
	size_t size = strcspn(text, " ");

	for (; *words; words = strchr(words, ' ') + 1)
		if (*words == *text && strncmp(words, text, size) == 0 && words[size] == ' ')
			return true;
	return false;
}

static inline const char *after_word(const char *text)
{
	text += strcspn(text, " ");
	return text + (*text == ' ');
}

static inline void add_reference(struct decoded *instruction, enum reference_kind kind,
				 uint64_t target, const char *from, const char *to)
{
	if (instruction->reference_count < COUNT_OF(instruction->references))
		instruction->references[instruction->reference_count++] =
			(struct reference){kind, target, (uint32_t)(from - instruction->text),
					   (uint32_t)(to - instruction->text)};
}

/* If the last operand is a bare number, it is the target. */
static inline bool add_last_operand(struct decoded *instruction, enum reference_kind kind)
{
	const char *end = instruction->text + strlen(instruction->text), *from = end;
	char *parsed;

	while (from > instruction->text && !strchr(" ,", from[-1]))
		from--;
	const char *digits = from + (*from == '#');
	uint64_t target = strtoull(digits, &parsed, 0);

	if (!isdigit((unsigned char)*digits) || parsed != end)
		return false;
	add_reference(instruction, kind, target, from, end);
	return true;
}
