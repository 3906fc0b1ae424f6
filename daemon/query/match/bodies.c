/* Tells a renamed function from another that took its place, by the words of their bodies. */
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
	const struct source_text *text;
	struct source_body *body;
	uint32_t own_name;
	int braces, parentheses;
	int loop_head; /* the depth of parentheses inside a `for`; else 0 */
	bool has_parameters, has_clauses, ended;
};

static bool is_among(const struct body_reader *reader, const struct lexeme *lexeme,
		     const char *signs, const char *words)
{
	return lexeme->kind == LEXEME_SIGN ? strchr(signs, (int)lexeme->hash) != NULL
					   : lexeme_is_among(reader->text, lexeme, words);
}

static uint32_t weigh(const struct body_reader *reader, const struct lexeme *lexeme)
{
	uint32_t size = lexeme->size;

	if (reader->loop_head)
		return 1;
	return STATEMENT_WEIGHT *
	       (lexeme->kind == LEXEME_SIGN || lexeme_is_among(reader->text, lexeme, "_ ")
			? OPERATOR_WEIGHT
			: LESSER(size, (uint32_t)LONGEST_WEIGHED_WORD));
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

static void add_token(struct body_reader *reader, const struct lexeme *lexeme)
{
	bool is_syntax = is_among(reader, lexeme, "()[]{};,.",
				  "return for while if else in let mut as const int long unsigned "
				  "auto size_t ");
	uint32_t weight = is_syntax ? 0 : weigh(reader, lexeme);

	if (is_syntax && lexeme_is_among(reader->text, lexeme, "for while "))
		discount_prelude(reader->body);
	if (lexeme_is_sign(lexeme, '(') && reader->body->tokens.count)
		vec_last(&reader->body->tokens)->is_variable = false;
	vec_push(reader->pool, &reader->body->tokens,
		 (struct token){lexeme->hash == reader->own_name ? OWN_NAME : lexeme->hash, weight,
				!is_syntax && lexeme->kind == LEXEME_WORD});
	reader->body->weight += weight;
}

static void take_lexeme(struct body_reader *reader, const struct lexeme *lexeme)
{
	struct source_body *body = reader->body;
	uint32_t sign = lexeme->hash;

	if (sign == '(' && body->tokens.count &&
	    vec_last(&body->tokens)->word == word_hash("for", 3))
		reader->loop_head = reader->parentheses + 1;
	reader->parentheses += (sign == '(') - (sign == ')');
	if (reader->parentheses < reader->loop_head)
		reader->loop_head = 0;
	if (reader->braces) {
		reader->braces += (sign == '{') - (sign == '}');
		reader->ended = reader->braces == 0;
		add_token(reader, lexeme);
	} else if (sign == '{') {
		reader->braces = 1;
		body->tokens.count = body->weight = 0;
	} else {
		reader->has_clauses |= reader->has_parameters && reader->parentheses == 0 &&
				       is_among(reader, lexeme, ":-", "where requires ");
		reader->has_parameters |= sign == '(';
		reader->ended = sign == ';' && reader->parentheses <= 0 && !reader->has_clauses;
		add_token(reader, lexeme);
	}
}

/* A macro that defines a function has no braces, nor may a closure: the next ones are another's. */
static bool is_past_the_heading(const struct body_reader *reader, const struct lexeme *lexeme)
{
	return !reader->braces && reader->has_parameters && reader->parentheses <= 0 &&
	       !reader->has_clauses &&
	       !is_among(reader, lexeme, "{:-", "where requires const noexcept override try ");
}

struct source_body *body_read(struct pool *pool, struct lexer lexer, uint32_t own_name,
			      bool is_closure)
{
	struct source_body *body = pool_new(pool, struct source_body);
	struct body_reader reader = {pool, lexer.text, body, own_name,
				     .has_parameters = is_closure};
	uint32_t first = lexer.previous.line, line = first;

	for (const struct lexeme *lexeme; !reader.ended && (lexeme = lexer_next(&lexer));) {
		uint32_t most_lines = reader.braces ? MAX_BODY_LINES : MAX_HEADING_LINES;

		body->lines = LESSER(lexeme->line - first, most_lines + 1) + 1;
		if (lexeme->line - first > most_lines ||
		    (lexeme->line > line && is_past_the_heading(&reader, lexeme)))
			break;
		line = lexeme->line;
		take_lexeme(&reader, lexeme);
	}
	return body;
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
