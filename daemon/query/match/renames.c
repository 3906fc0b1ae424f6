/* The words of names. One renamed function or class explains why the names and bodies of others
 * differ. */
#include "query/match/candidate.h"

enum {
	MOST_WORDS = 32
};

struct name_words {
	uint32_t items[MOST_WORDS];
	size_t count;
	const char *last;
	size_t last_length;
};

/* Not in `(anonymous namespace)::f`, nor in Go's `main.(*T).f`. */
static bool opens_parameters(const char *name, const char *at)
{
	return *at == '(' && !starts_with(at, "(anonymous") && (at == name || at[-1] != '.');
}

/* Up to the parameters: those within angle brackets, or else the others. */
static struct name_words words_of(const char *name, bool of_arguments)
{
	struct name_words words = {.last = ""};
	int depth = 0;

	for (const char *at = name; *at && (depth || !opens_parameters(name, at));) {
		size_t length = 0;

		while (is_word_byte(at[length]))
			length++;
		depth += (*at == '<') - (*at == '>' && depth);
		if (length && (depth > 0) == of_arguments && words.count < MOST_WORDS) {
			words.items[words.count++] = word_hash(at, length);
			words.last = at;
			words.last_length = length;
		}
		at += GREATER(length, 1);
	}
	return words;
}

uint32_t word_renamed(const struct idmap *renames, uint32_t word)
{
	uint32_t renamed = idmap_get(renames, word);

	return renamed == NO_ID ? word : renamed;
}

void renames_learn(struct idmap *renames, const char *old_name, const char *new_name)
{
	struct name_words old = words_of(old_name, false), new = words_of(new_name, false);

	/* Both words stand for a third, so it makes no difference which side is the old. */
	for (size_t i = 0; old.count == new.count &&i < old.count; i++) {
		uint32_t was = old.items[i], is = new.items[i];

		if (was != is && idmap_get(renames, was) == NO_ID &&
		    idmap_get(renames, is) == NO_ID) {
			idmap_put(renames, was, was ^ is);
			idmap_put(renames, is, was ^ is);
		}
	}
}

uint64_t hash_generic_arguments(const char *name, const struct idmap *renames)
{
	struct name_words words = words_of(name, true);
	uint64_t hash = 1;

	for (size_t i = 0; i < words.count; i++)
		hash = hash_words(word_renamed(renames, words.items[i]), hash);
	return hash;
}

uint32_t name_last_word(const char *name)
{
	struct name_words words = words_of(name, false);

	return word_hash(words.last, words.last_length);
}

bool names_are_related(const char *a, const char *b)
{
	enum {
		SHORTEST_TELLING = 4
	};
	struct name_words one = words_of(a, false), other = words_of(b, false);

	return LESSER(one.last_length, other.last_length) >= SHORTEST_TELLING &&
	       (memmem(one.last, one.last_length, other.last, other.last_length) ||
		memmem(other.last, other.last_length, one.last, one.last_length));
}
