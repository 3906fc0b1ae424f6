#include "symbols/dwarf/cxx_text.h"

#include <ctype.h>

#include "base/buffer.h"

enum {
	MAX_NESTING = 64
};

/* Where one begins another, the longer comes first. */
static const char *const spellings[][2] = {
	{"long long unsigned int", "unsigned long long"}, {"long long int", "long long"},
	{"long unsigned int", "unsigned long"},		  {"long int", "long"},
	{"short unsigned int", "unsigned short"},	  {"short int", "short"},
	{"__int128 unsigned", "unsigned __int128"},	  {"{anonymous}", "(anonymous namespace)"},
};

size_t cxx_text_stem_length(const char *name)
{
	size_t length = strlen(name), depth = 0;

	if (!ends_with(name, ">") || strcmp(name, "operator<=>") == 0)
		return length;
	for (size_t at = length; at-- > 1;) {
		depth += name[at] == '>';
		if (name[at] == '<' && --depth == 0)
			return at;
	}
	return length;
}

static int nesting_change(char byte)
{
	return (byte == '<' || byte == '(') - (byte == '>' || byte == ')');
}

size_t cxx_text_count_arguments(const char *arguments)
{
	size_t count = strcmp(arguments, "<>") != 0;
	int depth = 0;

	for (const char *at = arguments; *at; at++) {
		depth += nesting_change(*at);
		count += *at == ',' && depth == 1;
	}
	return count;
}

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_';
}

/* Adds one word, or one other byte, and returns how much of the text that took. */
static size_t add_token(struct buffer *out, const char *text)
{
	size_t length = 1;

	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		if (starts_with(text, spellings[i][0]) &&
		    !is_word_byte(text[strlen(spellings[i][0])])) {
			buffer_add_text(out, spellings[i][1]);
			return strlen(spellings[i][0]);
		}
	}
	while (is_word_byte(text[0]) && is_word_byte(text[length]))
		length++;
	buffer_add(out, text, length);
	return length;
}

const char *cxx_text_respell(struct pool *pool, const char *text)
{
	struct buffer out = {.pool = pool};
	uint64_t owed_const = 0; /* a bit for each depth of brackets */
	unsigned depth = 0;

	while (*text) {
		uint64_t bit = (uint64_t)1 << depth % MAX_NESTING;

		if (starts_with(text, "const ") && (!out.count || strchr("<( ", text[-1])) &&
		    (is_word_byte(text[6]) || text[6] == '{')) {
			owed_const |= bit;
			text += strlen("const ");
			continue;
		}
		if ((owed_const & bit) && (strchr("*&,>)", *text) || starts_with(text, " >"))) {
			buffer_add_text(&out, " const");
			owed_const &= ~bit;
			text += *text == ' ';
		}
		depth += (unsigned)nesting_change(*text);
		text += add_token(&out, text);
	}
	if (owed_const)
		buffer_add_text(&out, " const");
	return buffer_text(&out);
}
