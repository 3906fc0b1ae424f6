/* Tells a renamed function from another that took its place, by the words of their bodies. */
#include <ctype.h>

#include "base/hash.h"
#include "query/match/candidate.h"

enum {
	MAX_HEADING_LINES = 32,
	MAX_BODY_LINES = 4096,
	LONGEST_WEIGHED_WORD = 8,
	OPERATOR_WEIGHT = 3,
	/* Unrelated functions share the heads of their loops, and a few tokens that prepare the
	 * first. All else counts this much more. */
	STATEMENT_WEIGHT = 3,
	LONGEST_PRELUDE = 12,
	OWN_NAME = 1,
	RENAMED_WEIGHT = 16,
};

struct body_reader {
	struct pool *pool;
	struct source_body *body;
	uint32_t own_name;
	int braces, parentheses;
	int loop_head; /* the depth of parentheses inside a `for`; else 0 */
	bool in_comment, has_parameters, has_clauses, ended;
};

static bool is_among(const char *at, size_t length, const char *list)
{
	for (const char *word = list; *word; word += strcspn(word, " ") + 1)
		if (strncmp(word, at, length) == 0 && word[length] == ' ')
			return true;
	return false;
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

static uint32_t weigh(const struct body_reader *reader, const char *at, size_t length)
{
	if (reader->loop_head)
		return 1;
	return STATEMENT_WEIGHT * (length == 1 && ispunct((unsigned char)*at)
					   ? OPERATOR_WEIGHT
					   : (uint32_t)LESSER(length, LONGEST_WEIGHED_WORD));
}

static void discount_prelude(struct source_body *body)
{
	if (body->tokens.count > LONGEST_PRELUDE)
		return;
	body->weight = 0;
	vec_each (token, &body->tokens) {
		token->weight /= STATEMENT_WEIGHT;
		body->weight += token->weight;
	}
}

static void add_token(struct body_reader *reader, const char *at, size_t length)
{
	bool is_syntax =
		is_among(at, length,
			 "( ) [ ] { } ; , . return for while if else in let mut as const int "
			 "long unsigned auto size_t ");
	uint32_t word = word_hash(at, length), weight = is_syntax ? 0 : weigh(reader, at, length);

	if (is_syntax && is_among(at, length, "for while "))
		discount_prelude(reader->body);
	if (*at == '(' && reader->body->tokens.count)
		vec_last(&reader->body->tokens)->is_variable = false;
	vec_push(reader->pool, &reader->body->tokens,
		 (struct token){word == reader->own_name ? OWN_NAME : word, weight,
				!is_syntax && (isalpha((unsigned char)*at) || *at == '_')});
	reader->body->weight += weight;
}

static void take_token(struct body_reader *reader, const char *at, size_t length)
{
	struct source_body *body = reader->body;

	if (*at == '(' && body->tokens.count &&
	    vec_last(&body->tokens)->word == word_hash("for", 3))
		reader->loop_head = reader->parentheses + 1;
	reader->parentheses += (*at == '(') - (*at == ')');
	if (reader->parentheses < reader->loop_head)
		reader->loop_head = 0;
	if (reader->braces) {
		reader->braces += (*at == '{') - (*at == '}');
		reader->ended = reader->braces == 0;
		add_token(reader, at, length);
	} else if (*at == '{') {
		reader->braces = 1;
		body->tokens.count = body->weight = 0;
	} else {
		reader->has_clauses |= reader->has_parameters && reader->parentheses == 0 &&
				       is_among(at, length, ": - where requires ");
		reader->has_parameters |= *at == '(';
		reader->ended = *at == ';' && reader->parentheses <= 0 && !reader->has_clauses;
		add_token(reader, at, length);
	}
}

/* A macro that defines a function has no braces, nor may a closure: the next ones are another's. */
static bool is_past_the_heading(const struct body_reader *reader, const char *at, size_t length)
{
	return !reader->braces && reader->has_parameters && reader->parentheses <= 0 &&
	       !reader->has_clauses &&
	       !is_among(at, length, "{ : - where requires const noexcept override try ");
}

static void take_line(struct body_reader *reader, struct source_line line, bool continues)
{
	const char *end = line.bytes + line.size;

	for (const char *at = line.bytes; at < end && !reader->ended;) {
		bool two = end - at >= 2;
		size_t length = 1;

		if (two && memcmp(at, reader->in_comment ? "*/" : "/*", 2) == 0) {
			reader->in_comment = !reader->in_comment;
			length = 2;
		} else if (!reader->in_comment && two && memcmp(at, "//", 2) == 0) {
			return;
		} else if (!reader->in_comment && *at && !isspace((unsigned char)*at)) {
			length = token_length(at, end);
			reader->ended = continues && is_past_the_heading(reader, at, length);
			if (!reader->ended)
				take_token(reader, at, length);
			continues = false;
		}
		at += length;
	}
}

struct source_body *body_read(struct pool *pool, const struct source_text *text, uint32_t first,
			      uint32_t own_name, bool is_closure)
{
	struct body_reader reader = {pool, pool_new(pool, struct source_body), own_name,
				     .has_parameters = is_closure};

	for (uint32_t line = first; line <= text->line_count && !reader.ended; line++) {
		if (reader.body->lines++ > (reader.braces ? MAX_BODY_LINES : MAX_HEADING_LINES))
			break;
		take_line(&reader, source_text_line(text, line), line > first);
	}
	return reader.body;
}

uint64_t body_hash(const struct source_body *body, const struct idmap *renames)
{
	uint64_t hash = 1;

	vec_each (token, &body->tokens)
		hash = hash_words(word_renamed(renames, token->word), hash);
	return hash;
}

uint64_t body_shape(struct pool *pool, const struct source_body *body, const struct idmap *renames)
{
	SCRATCH_POOL(scratch, pool);
	struct idmap first_use = {.pool = scratch};
	uint64_t hash = 1;

	for (uint32_t i = 0; i < body->tokens.count; i++) {
		const struct token *token = &body->tokens.items[i];

		hash = hash_words(token->is_variable ? idmap_get_or_put(&first_use, token->word, i)
						     : word_renamed(renames, token->word),
				  hash);
	}
	return hash;
}

/* The two names of one thing weigh the same. */
static uint32_t weight_of(const struct token *token, const struct idmap *renames)
{
	return token->weight &&
			       (token->word == OWN_NAME || idmap_get(renames, token->word) != NO_ID)
		       ? RENAMED_WEIGHT
		       : token->weight;
}

/* Each token counts together with the one before it. */
static uint64_t bigram_at(const struct source_body *body, size_t i, const struct idmap *renames)
{
	const struct token *tokens = body->tokens.items;

	return hash_words(word_renamed(renames, tokens[i].word),
			  (uint64_t)weight_of(&tokens[i], renames) << 32 |
				  (i ? word_renamed(renames, tokens[i - 1].word) : 0));
}

double body_likeness(struct pool *pool, const struct source_body *old,
		     const struct source_body *new, const struct idmap *renames)
{
	SCRATCH_POOL(scratch, pool);
	struct idmap unmatched = {.pool = scratch};
	size_t shared = 0, both = 0;

	for (size_t i = 0; i < old->tokens.count; i++) {
		uint64_t bigram = bigram_at(old, i, renames);

		both += weight_of(&old->tokens.items[i], renames);
		idmap_put(&unmatched, bigram, idmap_get_or_put(&unmatched, bigram, 0) + 1);
	}
	for (size_t i = 0; i < new->tokens.count; i++) {
		uint64_t bigram = bigram_at(new, i, renames);
		uint32_t left = idmap_get_or_put(&unmatched, bigram, 0),
			 weight = weight_of(&new->tokens.items[i], renames);

		both += weight;
		if (left) {
			idmap_put(&unmatched, bigram, left - 1);
			shared += weight;
		}
	}
	return shared ? 2 * (double)shared / (double)both : 0;
}
