#include "query/explain/producers.h"

#include "base/buffer.h"

static bool has_word(const char *text, const char *word, size_t length)
{
	for (; *text; text += strspn(text, " ")) {
		size_t own = strcspn(text, " ");

		if (own == length && memcmp(text, word, length) == 0)
			return true;
		text += own;
	}
	return false;
}

static bool changes_code(const char *word, size_t length)
{
	return !starts_with(word, "-g") && !starts_with(word, "-W") &&
	       !starts_with(word, "-frandom-seed") && !starts_with(word, "-fdiagnostics") &&
	       !memchr(word, '/', length);
}

const char *producer_words_beyond(struct pool *pool, const char *own, const char *other)
{
	struct buffer words = {.pool = pool};

	for (; *own; own += strspn(own, " ")) {
		size_t length = strcspn(own, " ");

		if (length && changes_code(own, length) && !has_word(other, own, length))
			buffer_printf(&words, "%s%.*s", words.count ? " " : "", (int)length, own);
		own += length;
	}
	return buffer_text(&words);
}
