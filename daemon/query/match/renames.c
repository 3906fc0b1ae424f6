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

/* Not in `(anonymous namespace)::f`, in `operator()`, or in Go's `main.(*T).f`. */
static bool opens_parameters(const char *name, const char *at)
{
	size_t back = strlen("operator");

	if (*at != '(' || ((size_t)(at - name) >= back && starts_with(at - back, "operator()")))
		return false;
	return !starts_with(at, "(anonymous") && (at == name || at[-1] != '.');
}

struct word_walk {
	const char *name, *at;
	size_t length;
	int depth;		   /* of angle brackets */
	bool is_in_first_brackets; /* with which the name begins */
};

/* Steps to the next word before the parameters. */
static bool next_word(struct word_walk *walk)
{
	for (walk->at += walk->length; *walk->at; walk->at++) {
		if (!walk->depth && opens_parameters(walk->name, walk->at))
			return false;
		walk->depth += (*walk->at == '<') - (*walk->at == '>' && walk->depth);
		walk->is_in_first_brackets =
			walk->depth && (walk->is_in_first_brackets || walk->at == walk->name);
		for (walk->length = 0; is_word_byte(walk->at[walk->length]);)
			walk->length++;
		if (walk->length)
			return true;
	}
	return false;
}

/* In Rust's `<app::Order as app::Priced>::worth`, the paths in the brackets are scopes too. */
static bool is_in_scope(const struct word_walk *walk)
{
	return !walk->depth ||
	       (walk->depth == 1 && walk->is_in_first_brackets && walk->at[-1] == ':');
}

/* Its scopes and its own name, without their generic arguments. */
static struct name_words words_of(const char *name)
{
	struct name_words words = {.last = ""};

	for (struct word_walk walk = {.name = name, .at = name}; next_word(&walk);) {
		if (!is_in_scope(&walk))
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

/* Compilers space a type in different ways, but `T`, `T*` and `T&&` are three types in all. */
static uint64_t hash_marks(const char *text, const char *end, const char *marks)
{
	uint64_t hash = 1;

	for (; text < end; text++)
		if (strchr(marks, *text))
			hash = hash_words((uint8_t)*text, hash);
	return hash;
}

static uint64_t hash_bracketed(const char *name, const struct idmap *renames, bool with_scopes)
{
	struct word_walk walk = {.name = name, .at = name};
	uint64_t hash = 1;

	while (next_word(&walk))
		if (walk.depth && (with_scopes || !is_in_scope(&walk)))
			hash = hash_words(word_renamed(renames, word_hash(walk.at, walk.length)),
					  hash);
	return hash_words(hash, hash_marks(name, walk.at, "*&["));
}

uint64_t hash_generic_arguments(const char *name, const struct idmap *renames)
{
	return hash_bracketed(name, renames, true);
}

uint64_t hash_arguments_but_self(const char *name, const struct idmap *renames)
{
	return hash_bracketed(name, renames, false);
}

uint64_t hash_kind_of_member(const char *name)
{
	struct name_words words = words_of(name);
	bool is_named_after_its_class =
		words.count > 1 && words.items[words.count - 1] == words.items[words.count - 2];

	if (!is_named_after_its_class &&
	    word_hash(words.last, words.last_length) != word_hash("operator", strlen("operator")))
		return 0;
	return hash_marks(words.last - (words.last > name), name + strlen(name), "~&*=+-/%^|![,");
}

bool names_have_one_scope(const char *a, const char *b)
{
	struct name_words one = words_of(a), other = words_of(b);

	/* Among very many names, some words have equal hashes. */
	return one.count == other.count && one.last_length == other.last_length &&
	       memcmp(one.last, other.last, one.last_length) == 0 &&
	       memcmp(one.items, other.items, one.count * sizeof(*one.items)) == 0;
}

uint64_t name_hash_scopes(const char *name)
{
	struct name_words words = words_of(name);

	return hash_bytes(words.items, words.count * sizeof(*words.items),
			  hash_kind_of_member(name));
}

bool name_has_scopes(const char *name, const char *some)
{
	struct name_words all = words_of(name), wanted = words_of(some);
	size_t found = 0;

	for (size_t i = 0; i < all.count && found < wanted.count; i++)
		found += all.items[i] == wanted.items[found];
	return found && found == wanted.count && name_last_word(name) == name_last_word(some);
}

const char *name_own_part(const char *name)
{
	const char *last = words_of(name).last;

	return *last && last > name && last[-1] == '~' ? last - 1 : last;
}

static bool has_word(const struct source_text *text, const char *word, size_t length)
{
	return line_has_word((struct source_line){text->bytes, text->size},
			     (struct source_line){word, length});
}

bool self_type_left_the_text(const char *name, const struct source_text *own,
			     const struct source_text *other)
{
	for (struct word_walk walk = {.name = name, .at = name}; next_word(&walk);)
		if (walk.depth && is_in_scope(&walk) && has_word(own, walk.at, walk.length) &&
		    !has_word(other, walk.at, walk.length))
			return true;
	return false;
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
