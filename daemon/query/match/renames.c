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

struct word_walk {
	const char *name, *at;
	size_t length;
	int depth; /* of angle brackets */
};

/* Steps to the next word before the parameters. */
static bool next_word(struct word_walk *walk)
{
	for (walk->at += walk->length; *walk->at; walk->at++) {
		if (!walk->depth && opens_parameters(walk->name, walk->at))
			return false;
		walk->depth += (*walk->at == '<') - (*walk->at == '>' && walk->depth);
		for (walk->length = 0; is_word_byte(walk->at[walk->length]);)
			walk->length++;
		if (walk->length)
			return true;
	}
	return false;
}

/* Its scopes and its own name, without their generic arguments. */
static struct name_words words_of(const char *name)
{
	struct name_words words = {.last = ""};

	for (struct word_walk walk = {.name = name, .at = name}; next_word(&walk);) {
		if (walk.depth)
			continue;
		if (words.count < MOST_WORDS)
			words.items[words.count++] = word_hash(walk.at, walk.length);
		words.last = walk.at;
		words.last_length = walk.length;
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
	struct name_words old = words_of(old_name), new = words_of(new_name);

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
	uint64_t hash = 1;

	for (struct word_walk walk = {.name = name, .at = name}; next_word(&walk);)
		if (walk.depth)
			hash = hash_words(word_renamed(renames, word_hash(walk.at, walk.length)),
					  hash);
	return hash;
}

uint64_t hash_renamed(const char *text, const char *end, const struct idmap *renames, uint64_t hash)
{
	while (text < end) {
		size_t length = 1;

		while (is_word_byte(*text) && text + length < end && is_word_byte(text[length]))
			length++;
		hash = hash_words(word_renamed(renames, word_hash(text, length)), hash);
		text += length;
	}
	return hash;
}

uint32_t name_last_word(const char *name)
{
	struct name_words words = words_of(name);

	return word_hash(words.last, words.last_length);
}

bool names_are_related(const char *a, const char *b)
{
	enum {
		SHORTEST_TELLING = 4
	};
	struct name_words one = words_of(a), other = words_of(b);

	return LESSER(one.last_length, other.last_length) >= SHORTEST_TELLING &&
	       (memmem(one.last, one.last_length, other.last, other.last_length) ||
		memmem(other.last, other.last_length, one.last, one.last_length));
}
