#include "symbols/linkage_name.h"

#include <ctype.h>

/* The end of a name in Rust's legacy mangling. */
enum {
	RUST_HASH_DIGITS = 16,
	RUST_HASH_LENGTH = sizeof("17hE") - 1 + RUST_HASH_DIGITS
};

static const char *const clone_words[] = {
	"isra",	  "constprop",	 "part",    "cold",    "localalias", "clone",
	"__part", "specialized", "argprom", "argelim", "warm",	     "eh",
};
static const char *const tag_words[] = {"lto_priv", "llvm", "__uniq"};

static bool is_one_of(const char *word, size_t length, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strlen(words[i]) == length && memcmp(words[i], word, length) == 0)
			return true;
	return false;
}

/* Reads suffixes from `at` to `end`; false if anything else is there. */
static bool read_suffixes(const char *name, size_t at, size_t end, struct name_parts *parts)
{
	struct name_parts found = {at, at, false, name + end};
	/* A bare number tells statics apart too, but not after a name like `f._omp_fn`. */
	bool in_tag = true, needs_word = memchr(name, '.', at) && !starts_with(name, "_ZN");

	while (at < end) {
		const char *word = name + at + 1;
		size_t length = strcspn(word, ".@");

		if (is_one_of(word, length, clone_words, COUNT_OF(clone_words))) {
			found.is_clone = true;
			in_tag = false;
		} else if (is_one_of(word, length, tag_words, COUNT_OF(tag_words))) {
			in_tag = true;
		} else if (!length || needs_word || strspn(word, "0123456789") != length) {
			return false;
		}
		needs_word = false;
		at += 1 + length;
		if (in_tag && !found.is_clone)
			found.tagged_length = at;
	}
	*parts = found;
	return true;
}

struct name_parts name_split(const char *linkage_name)
{
	size_t length = strlen(linkage_name);

	/* A JIT's names are free text. */
	if (memchr(linkage_name, ' ', length) || memchr(linkage_name, ':', length))
		return (struct name_parts){length, length, false, linkage_name + length};
	size_t end = (size_t)(strchrnul(linkage_name, '@') - linkage_name);
	struct name_parts parts = {end, end, false, linkage_name + end};

	for (const char *dot = end ? strchr(linkage_name + 1, '.') : NULL;
	     dot && dot < parts.version; dot = strchr(dot + 1, '.'))
		if (read_suffixes(linkage_name, (size_t)(dot - linkage_name), end, &parts))
			break;
	return parts;
}

static bool ends_in_rust_hash(const char *name, size_t stem_length)
{
	if (!starts_with(name, "_Z") || stem_length <= RUST_HASH_LENGTH)
		return false;
	const char *hash = name + stem_length - RUST_HASH_LENGTH;

	return starts_with(hash, "17h") &&
	       strspn(hash + 3, "0123456789abcdef") == RUST_HASH_DIGITS &&
	       name[stem_length - 1] == 'E';
}

enum mangling name_mangling(const char *linkage_name)
{
	if (starts_with(linkage_name, "_R") && isupper((unsigned char)linkage_name[2]))
		return MANGLING_RUST_V0;
	if (!starts_with(linkage_name, "_Z"))
		return MANGLING_NONE;
	return ends_in_rust_hash(linkage_name, name_split(linkage_name).stem_length)
		       ? MANGLING_RUST_LEGACY
		       : MANGLING_CXX;
}

size_t name_stable_length(const char *linkage_name)
{
	size_t length = name_split(linkage_name).stem_length;

	return ends_in_rust_hash(linkage_name, length) ? length - RUST_HASH_LENGTH : length;
}
