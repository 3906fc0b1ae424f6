/* Tells a renamed function from another that took its place, by the words of their bodies. */
#include <ctype.h>

#include "base/hash.h"
#include "query/match/candidate.h"

enum {
	MAX_HEADING_LINES = 32,
	MAX_BODY_LINES = 4096,
	SHORT_BODY = 400
};

/* Unrelated short functions share much of their text: a loop, a return. Long ones do not. */
#define SHORT_LIKENESS 0.75
#define LONG_LIKENESS 0.6

/* A token together with the one before it, weighed by its length. */
struct token {
	uint64_t hash;
	size_t length;
};

struct body {
	struct pool *pool;
	VEC(struct token) tokens;
	size_t length;
	uint64_t previous;
	unsigned depth;
	bool in_comment, ended;
};

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte & 0x80;
}

static size_t token_length(const char *at, const char *end)
{
	const char *last = at;

	if (*at == '"') {
		for (last++; last < end - 1 && *last != '"'; last++)
			last += *last == '\\';
	} else if (*at == '\'' && end - at > 2 && at[2] == '\'') {
		last += 2;
	} else {
		while (is_word_byte(*at) && last + 1 < end && is_word_byte(last[1]))
			last++;
	}
	return (size_t)(LESSER(last + 1, end) - at);
}

static void take_token(struct body *body, const char *at, size_t length)
{
	uint64_t hash = hash_bytes(at, length, 0);

	if (*at == '}' && body->depth)
		body->ended = --body->depth == 0;
	if (body->depth) {
		vec_push(body->pool, &body->tokens,
			 (struct token){hash + 31 * body->previous, length});
		body->length += length;
		body->previous = hash;
	}
	body->depth += *at == '{';
}

static void take_line(struct body *body, struct source_line line)
{
	const char *end = line.bytes + line.size;

	for (const char *at = line.bytes; at < end && !body->ended;) {
		bool two = end - at >= 2;
		size_t length = 1;

		if (two && memcmp(at, body->in_comment ? "*/" : "/*", 2) == 0) {
			body->in_comment = !body->in_comment;
			length = 2;
		} else if (!body->in_comment && two && memcmp(at, "//", 2) == 0) {
			return;
		} else if (!body->in_comment && !isspace((unsigned char)*at)) {
			length = token_length(at, end);
			take_token(body, at, length);
		}
		at += length;
	}
}

static int compare_tokens(const void *a, const void *b)
{
	return COMPARE(((const struct token *)a)->hash, ((const struct token *)b)->hash);
}

static struct body read_body(struct pool *pool, const struct source_text *text, uint32_t first)
{
	struct body body = {.pool = pool};

	for (uint32_t line = first; line <= text->line_count && !body.ended; line++) {
		if (line - first > (body.depth ? MAX_BODY_LINES : MAX_HEADING_LINES))
			break;
		take_line(&body, source_text_line(text, line));
	}
	vec_sort(&body.tokens, compare_tokens);
	return body;
}

bool bodies_are_alike(struct pool *pool, const struct source_text *old_text, uint32_t old_line,
		      const struct source_text *new_text, uint32_t new_line)
{
	SCRATCH_POOL(scratch, pool);
	struct body old = read_body(scratch, old_text, old_line),
		    new = read_body(scratch, new_text, new_line);
	size_t shared = 0, both = old.length + new.length;

	for (size_t o = 0, n = 0; o < old.tokens.count && n < new.tokens.count;) {
		int order = compare_tokens(&old.tokens.items[o], &new.tokens.items[n]);

		shared += order == 0 ? 2 * old.tokens.items[o].length : 0;
		o += order <= 0;
		n += order >= 0;
	}
	return shared &&
	       (double)shared >= (double)both * (both < 2 * (size_t)SHORT_BODY ? SHORT_LIKENESS
									       : LONG_LIKENESS);
}
