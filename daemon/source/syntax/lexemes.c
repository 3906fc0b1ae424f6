#include "source/syntax/lexemes.h"

#include <ctype.h>

#include "base/job.h"

enum {
	LONGEST_CHARACTER = 4, /* in bytes of UTF-8 */
	LONGEST_RAW_MARK = 16,
};

static enum dialect dialect_of_path(const char *path)
{
	static const struct {
		const char *ending;
		enum dialect dialect;
	} endings[] = {
		{".rs", DIALECT_RUST},	      {".go", DIALECT_GO},
		{".java", DIALECT_JAVA},      {".py", DIALECT_PYTHON},
		{".js", DIALECT_JAVASCRIPT},  {".mjs", DIALECT_JAVASCRIPT},
		{".cjs", DIALECT_JAVASCRIPT}, {".ts", DIALECT_JAVASCRIPT},
		{".mts", DIALECT_JAVASCRIPT}, {".cts", DIALECT_JAVASCRIPT},
	};

	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (ends_with(path, endings[i].ending))
			return endings[i].dialect;
	return DIALECT_C;
}

enum dialect dialect_of_text(const char *path, const struct source_text *text)
{
	struct source_line first =
		text->line_count ? source_text_line(text, 1) : (struct source_line){0};

	if (first.size < 2 || memcmp(first.bytes, "#!", 2) != 0)
		return dialect_of_path(path);
	return memmem(first.bytes, first.size, "python", strlen("python")) ? DIALECT_PYTHON
	       : memmem(first.bytes, first.size, "node", strlen("node"))   ? DIALECT_JAVASCRIPT
									   : dialect_of_path(path);
}

static bool is_in_word(const struct lexer *lexer, char byte)
{
	if (byte == '$')
		return lexer->dialect == DIALECT_JAVA || lexer->dialect == DIALECT_JAVASCRIPT;
	return is_word_byte(byte);
}

static bool ends_line(char byte)
{
	return byte == '\n' || byte == '\r';
}

static const char *past(const struct lexer *lexer, const char *from, const char *mark, size_t size)
{
	const char *found = memmem(from, (size_t)(lexer->end - from), mark, size);

	return found ? found + size : lexer->end;
}

/* A quote that is left open ends with its line, so that it cannot swallow the file. */
static const char *past_string(const struct lexer *lexer, const char *at)
{
	char quote = *at++;

	for (; at < lexer->end && *at != quote; at++) {
		if (ends_line(*at) && lexer->dialect != DIALECT_RUST)
			return at;
		if (*at == '\\' && lexer->end - at > 2)
			at += at[1] == '\r' && at[2] == '\n' ? 2 : 1;
	}
	return at + (at < lexer->end);
}

/* Rust's lifetimes and C++'s digit separators have an apostrophe too. */
static bool begins_character(const struct lexer *lexer, const char *at)
{
	size_t left = (size_t)(lexer->end - at);

	if (left < 3)
		return false;
	if (at[1] & 0x80)
		return memchr(at + 2, '\'', LESSER(left - 2, (size_t)LONGEST_CHARACTER)) != NULL;
	return at[1] == '\\' || at[2] == '\'';
}

/* `at` follows a word. Returns the end of R"mark(...)mark" or r#"..."#, or NULL. */
static const char *past_raw_string(const struct lexer *lexer, const char *word, const char *at)
{
	char mark[LONGEST_RAW_MARK + 2];
	size_t size = 1;

	if (lexer->dialect == DIALECT_RUST && at[-1] == 'r' && at - word <= 2) {
		for (mark[0] = '"'; at < lexer->end && *at == '#' && size < LONGEST_RAW_MARK; at++)
			mark[size++] = '#';
		return at < lexer->end && *at == '"' ? past(lexer, at + 1, mark, size) : NULL;
	}
	if (lexer->dialect != DIALECT_C || at[-1] != 'R' || at - word > 3 || at == lexer->end ||
	    *at != '"')
		return NULL;
	for (mark[0] = ')', at++; at < lexer->end && *at != '(' && size <= LONGEST_RAW_MARK; at++)
		mark[size++] = *at;
	mark[size++] = '"';
	return at < lexer->end && *at == '(' ? past(lexer, at, mark, size) : NULL;
}

static bool has_triple_quote(const struct lexer *lexer, const char *at)
{
	return (lexer->dialect == DIALECT_PYTHON || lexer->dialect == DIALECT_JAVA) &&
	       lexer->end - at >= 3 && (*at == '"' || *at == '\'') && at[1] == *at && at[2] == *at;
}

static const char *past_triple_quoted(const struct lexer *lexer, const char *start)
{
	for (const char *at = start + 3; lexer->end - at >= 3; at += 1 + (*at == '\\'))
		if (*at == *start && has_triple_quote(lexer, at))
			return at + 3;
	return lexer->end;
}

/* JavaScript's `text ${code} text`, whose code can have braces and further templates. */
static const char *past_template(const struct lexer *lexer, const char *at)
{
	/* A bit for each thing that is open, the innermost lowest: 1 for a text, 0 for a brace. */
	uint64_t open = 1;
	unsigned depth = 1;

	for (at++; at < lexer->end && depth && depth < 64; at++) {
		bool in_text = open & 1;

		if (*at == '\\') {
			at += at + 1 < lexer->end;
		} else if (*at == (in_text ? '`' : '}')) {
			open >>= 1;
			depth--;
		} else if (*at == '`' || (*at == '{' && (!in_text || at[-1] == '$'))) {
			open = open << 1 | (*at == '`');
			depth++;
		} else if (!in_text && (*at == '"' || *at == '\'')) {
			at = past_string(lexer, at) - 1;
		}
	}
	return at;
}

/* In JavaScript, a slash divides only after a value. Returns NULL if it begins no pattern. */
static const char *past_pattern(const struct lexer *lexer, const char *at)
{
	const struct lexeme *previous = &lexer->previous;
	bool in_class = false;

	if (previous->kind == LEXEME_SIGN
		    ? lexeme_is_sign(previous, ')') || lexeme_is_sign(previous, ']')
		    : !lexeme_is_among(lexer->text, previous, "return case typeof in of "))
		return NULL;
	for (at++; lexer->end - at >= 2 && !ends_line(*at); at += 1 + (*at == '\\')) {
		if (*at == '/' && !in_class)
			return at + 1;
		in_class = *at == '[' || (in_class && *at != ']');
	}
	return at;
}

/* The strings that only Java, JavaScript or Python have; NULL if none begins here. */
static const char *past_script_string(const struct lexer *lexer, const char *at)
{
	if (has_triple_quote(lexer, at))
		return past_triple_quoted(lexer, at);
	if (*at == '\'' && lexer->dialect >= DIALECT_JAVASCRIPT)
		return past_string(lexer, at);
	if (lexer->dialect != DIALECT_JAVASCRIPT)
		return NULL;
	return *at == '`' ? past_template(lexer, at) : *at == '/' ? past_pattern(lexer, at) : NULL;
}

static const char *past_lexeme(const struct lexer *lexer, const char *at, enum lexeme_kind *kind)
{
	const char *end = at + 1, *string_end = past_script_string(lexer, at);

	*kind = LEXEME_STRING;
	if (string_end)
		return string_end;
	if (*at == '"' || (*at == '\'' && begins_character(lexer, at)))
		return past_string(lexer, at);
	if (*at == '`' && lexer->dialect == DIALECT_GO)
		return past(lexer, end, "`", 1);
	if (!is_in_word(lexer, *at)) {
		*kind = LEXEME_SIGN;
		return end;
	}
	while (end < lexer->end && is_in_word(lexer, *end))
		end++;

	const char *raw_end = past_raw_string(lexer, at, end);

	if (!raw_end)
		*kind = isdigit((unsigned char)*at) ? LEXEME_NUMBER : LEXEME_WORD;
	return raw_end ? raw_end : end;
}

/* A string that is a statement of its own is Python's way to document. Returns its quote, or NULL.
 */
static const char *docstring_at(const struct lexer *lexer, const char *at)
{
	const struct lexeme *previous = &lexer->previous;

	at += *at == 'r' || *at == 'u';
	return lexer->dialect == DIALECT_PYTHON && has_triple_quote(lexer, at) &&
			       (previous->kind != LEXEME_SIGN ||
				!strchr("([{,=+%", (int)previous->hash))
		       ? at
		       : NULL;
}

/* Steps over white space and comments. `breaks` is set if a line ended outside of them. */
static const char *past_blanks(const struct lexer *lexer, const char *at, bool *breaks)
{
	bool is_python = lexer->dialect == DIALECT_PYTHON;

	while (at < lexer->end) {
		char next = (char)(at + 1 < lexer->end ? at[1] : 0);

		if (*at == '\\' && ends_line(next)) {
			at += next == '\r' && at + 2 < lexer->end && at[2] == '\n' ? 3 : 2;
		} else if (*breaks && docstring_at(lexer, at)) {
			at = past_triple_quoted(lexer, docstring_at(lexer, at));
		} else if (*at == '/' && next == '*' && !is_python) {
			at = past(lexer, at + 2, "*/", 2);
		} else if (is_python ? *at == '#' : *at == '/' && next == '/') {
			while (at < lexer->end && !ends_line(*at))
				at++;
		} else if ((unsigned char)*at <= ' ') {
			*breaks |= ends_line(*at++);
		} else {
			break;
		}
	}
	return at;
}

/* Those that lexeme_is_name() does not know from C, Rust and Go. */
static const char *const script_keywords[] = {
	[DIALECT_JAVA] = "import package interface extends implements final abstract synchronized "
			 "throw throws try catch finally instanceof super null boolean byte ",
	[DIALECT_JAVASCRIPT] = "import export from function async await yield of extends throw try "
			       "catch finally instanceof typeof super null undefined ",
	[DIALECT_PYTHON] = "import from def lambda async await yield elif try except finally raise "
			   "with pass assert del global nonlocal and or not is True False cls ",
};

struct lexer lexer_at_line(const struct source_text *text, enum dialect dialect, uint32_t line)
{
	const char *end = text->bytes + text->size;

	return (struct lexer){line && line <= text->line_count ? source_text_line(text, line).bytes
							       : end,
			      end,
			      dialect,
			      text,
			      {.line = line, .kind = LEXEME_SIGN, .hash = ';'},
			      true};
}

const struct lexeme *lexer_next(struct lexer *lexer)
{
	bool breaks = lexer->is_at_start;
	const char *at = past_blanks(lexer, lexer->at, &breaks);

	if (at >= lexer->end)
		return NULL;
	enum lexeme_kind kind;
	const char *end = past_lexeme(lexer, at, &kind);
	uint32_t offset = (uint32_t)(at - lexer->text->bytes), size = (uint32_t)(end - at);
	uint32_t line = lexer->previous.line;
	bool begins_directive = breaks && *at == '#' && lexer->dialect == DIALECT_C;
	bool in_directive = begins_directive || (lexer->previous.in_directive && !breaks);
	const char *keywords = script_keywords[lexer->dialect];

	while (offset >= lexer->text->starts[line])
		line++;
	lexer->previous =
		(struct lexeme){offset,
				line,
				size & ((1U << 27) - 1),
				(unsigned)kind & 3,
				in_directive,
				begins_directive,
				false,
				kind == LEXEME_SIGN ? (uint32_t)*at : word_hash(at, size)};
	if (keywords && lexeme_is_among(lexer->text, &lexer->previous, keywords))
		lexer->previous.is_keyword = true;
	lexer->at = end;
	lexer->is_at_start = false;
	return &lexer->previous;
}

struct lexemes lexemes_read(struct pool *pool, const struct source_text *text, enum dialect dialect)
{
	struct lexer lexer = lexer_at_line(text, dialect, 1);
	struct lexemes lexemes = {.line_count = text->line_count,
				  .line_starts =
					  pool_new_array(pool, uint32_t, text->line_count + 2)};
	uint32_t line = 1;

	for (const struct lexeme *lexeme; (lexeme = lexer_next(&lexer));) {
		job_poll_at(lexemes.list.count);
		while (line < lexeme->line)
			lexemes.line_starts[++line] = (uint32_t)lexemes.list.count;
		vec_push(pool, &lexemes.list, *lexeme);
	}
	while (line <= text->line_count)
		lexemes.line_starts[++line] = (uint32_t)lexemes.list.count;
	vec_trim(pool, &lexemes.list);
	return lexemes;
}

struct lexeme_range lexemes_of_lines(const struct lexemes *lexemes, uint32_t first, uint32_t last)
{
	last = LESSER(last, lexemes->line_count);
	if (!first || first > last || !lexemes->list.count)
		return (struct lexeme_range){0};
	return (struct lexeme_range){lexemes->list.items + lexemes->line_starts[first],
				     lexemes->list.items + lexemes->line_starts[last + 1]};
}

uint64_t lexeme_range_hash(struct lexeme_range range, uint64_t seed)
{
	lexeme_each (lexeme, range)
		seed = hash_words(lexeme->hash, seed);
	return seed;
}

bool lexeme_is_among(const struct source_text *text, const struct lexeme *lexeme, const char *words)
{
	const char *own = text->bytes + lexeme->offset;
	size_t size = lexeme->size;

	for (const char *at = words; lexeme->kind == LEXEME_WORD && (at = strchr(at, *own)); at++)
		if ((at == words || at[-1] == ' ') && strncmp(at, own, size) == 0 &&
		    at[size] == ' ')
			return true;
	return false;
}

bool lexeme_is_name(const struct source_text *text, const struct lexeme *lexeme)
{
	return lexeme->kind == LEXEME_WORD && !lexeme->is_keyword &&
	       !lexeme_is_among(
		       text, lexeme,
		       "if else for while do switch case default break continue return goto "
		       "sizeof struct union enum class typedef static extern inline const "
		       "constexpr volatile unsigned signed void char short int long float "
		       "double bool auto size_t true false NULL nullptr this new delete "
		       "template typename namespace using public private protected define "
		       "fn let mut pub impl self Self match loop in as ref use mod crate "
		       "unsafe type where usize u8 u32 u64 i32 i64 Some None Ok Err func var ");
}

/* Each sign is a lexeme, so an operator is some of them with nothing in between. */
static bool starts_operator(const struct lexeme *first, struct lexeme_range range,
			    const char *signs)
{
	for (size_t i = 0; signs[i]; i++)
		if (first + i >= range.end || !lexeme_is_sign(first + i, signs[i]) ||
		    first[i].offset != first->offset + i)
			return false;
	return true;
}

/* Where `a.b[i]->c` begins, given its `c`. */
static const struct lexeme *start_of_access(const struct lexeme *word, struct lexeme_range range)
{
	for (;;) {
		const struct lexeme *link = lexeme_member_sign(word, range);

		if (!link)
			return word;
		while (link > range.first && lexeme_is_sign(link - 1, ']'))
			while (link > range.first && !lexeme_is_sign(--link, '['))
				continue;
		if (link == range.first || link[-1].kind != LEXEME_WORD)
			return word;
		word = link - 1;
	}
}

bool lexeme_is_assigned(const struct lexeme *lexeme, struct lexeme_range range)
{
	static const char *const operators[] = {"=",  ":=", "+=", "-=",	 "*=",	"/=", "%=",
						"|=", "&=", "^=", "<<=", ">>=", "++", "--"};
	const struct lexeme *next = lexeme + 1;

	while (next < range.end && lexeme_is_sign(next, '['))
		while (next < range.end && !lexeme_is_sign(next++, ']'))
			continue;
	if (starts_operator(next, range, "==") || starts_operator(next, range, "=>") ||
	    starts_operator(next, range, ".") || starts_operator(next, range, "->"))
		return false;
	for (size_t i = 0; i < COUNT_OF(operators); i++)
		if (starts_operator(next, range, operators[i]))
			return true;

	const struct lexeme *start = start_of_access(lexeme, range);

	return start - range.first > 1 &&
	       (starts_operator(start - 2, range, "++") || starts_operator(start - 2, range, "--"));
}
