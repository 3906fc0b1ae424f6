/*
 * Finds the functions, classes and variables of JavaScript and Java. A function can stand anywhere
 * in an expression, so each opening brace is judged by what comes before it.
 */
#include "base/job.h"
#include "source/syntax/script_items.h"

enum {
	/* In lexemes. It bounds each look back from a brace. */
	LONGEST_HEADING = 64,
	DEEPEST_NESTING = 200,
};

enum surroundings {
	IN_MODULE,
	IN_CLASS,
	IN_FUNCTION,
};

struct brace_reader {
	struct pool *pool;
	struct source_items *items;
	const struct lexeme *code;
	long count;
	long *partners; /* for a bracket, its partner; for anything else, itself */
	bool is_java;
};

static const struct lexeme *lexeme_at(const struct brace_reader *reader, long at)
{
	static const struct lexeme outside = {.kind = LEXEME_SIGN, .hash = ';'};

	return at >= 0 && at < reader->count ? &reader->code[at] : &outside;
}

static bool has_sign(const struct brace_reader *reader, long at, const char *signs)
{
	const struct lexeme *lexeme = lexeme_at(reader, at);

	return lexeme->kind == LEXEME_SIGN && lexeme->hash && strchr(signs, (int)lexeme->hash);
}

static bool has_any_word(const struct brace_reader *reader, long at)
{
	return lexeme_at(reader, at)->kind == LEXEME_WORD;
}

static bool has_keyword(const struct brace_reader *reader, long at, const char *words)
{
	return lexeme_is_among(reader->items->text, lexeme_at(reader, at), words) &&
	       !has_sign(reader, at - 1, ".");
}

/* A closing brace also closes the brackets that were left open inside it. */
static void pair_brackets(struct brace_reader *reader, struct pool *scratch)
{
	VEC(long) open = {0};

	reader->partners = pool_new_array(scratch, long, (size_t)reader->count);
	for (long at = 0; at < reader->count; at++) {
		reader->partners[at] = at;
		if (has_sign(reader, at, "([{"))
			vec_push(scratch, &open, at);
		while (has_sign(reader, at, "}") && open.count &&
		       !has_sign(reader, *vec_last(&open), "{"))
			open.count--;
		if (open.count &&
		    has_sign(reader, at, has_sign(reader, *vec_last(&open), "{") ? "}" : ")]")) {
			reader->partners[at] = open.items[--open.count];
			reader->partners[reader->partners[at]] = at;
		}
	}
}

/* Steps back over modifiers, types, annotations and whole groups, to where a heading begins. */
static long start_of_heading(const struct brace_reader *reader, long end)
{
	long at = end;

	for (int steps = 0; steps < LONGEST_HEADING && !has_sign(reader, at - 1, ";{}(["); steps++)
		at = LESSER(reader->partners[at - 1], at - 1);
	return at;
}

/* The keyword of the class whose body the brace opens, or -1. */
static long class_keyword(const struct brace_reader *reader, long brace)
{
	for (long at = start_of_heading(reader, brace); at < brace;
	     at = GREATER(reader->partners[at], at) + 1)
		if (has_keyword(reader, at,
				reader->is_java ? "class interface enum record " : "class ") &&
		    (has_any_word(reader, at + 1) || at + 1 == brace) &&
		    !has_sign(reader, at + 2, "=:)"))
			return at;
	return -1;
}

/* The `)` of a heading that ends before `at`, perhaps with `throws` or a type; else -1. */
static long end_of_parameters(const struct brace_reader *reader, long at)
{
	long end = at - 1;

	while (at - end < LONGEST_HEADING &&
	       (has_any_word(reader, end) || has_sign(reader, end, ".,<>[]|")))
		end--;
	if (end + 1 < at && !reader->is_java && has_sign(reader, end, ":"))
		end--;
	else if (end + 1 < at && !has_keyword(reader, end + 1, "throws "))
		return -1;
	return has_sign(reader, end, ")") ? end : -1;
}

/* Where a function begins, and its name. `first` is -1 if the brace opens no function. */
struct function_heading {
	long first;
	const struct lexeme *name;
};

/* In `a.b.name = function () {` and `name: () => {`, what it is assigned to names the function. */
static struct function_heading named_by_assignment(const struct brace_reader *reader, long first)
{
	first -= has_keyword(reader, first - 1, "async ");
	if (has_sign(reader, first - 1, "=:") && has_any_word(reader, first - 2))
		return (struct function_heading){first - 2, lexeme_at(reader, first - 2)};
	return (struct function_heading){first, NULL};
}

static bool follows_new(const struct brace_reader *reader, long word)
{
	while (has_sign(reader, word - 1, "."))
		word -= 2;
	return has_keyword(reader, word - 1, "new ");
}

static struct function_heading function_heading(const struct brace_reader *reader, long brace)
{
	static const struct function_heading none = {-1, NULL};
	bool is_arrow = has_sign(reader, brace - 1, ">") && has_sign(reader, brace - 2, "=");
	long close = end_of_parameters(reader, is_arrow ? brace - 2 : brace);

	if (is_arrow)
		return named_by_assignment(reader, close < 0 ? brace - 3 : reader->partners[close]);
	if (has_keyword(reader, brace - 1, "static "))
		return (struct function_heading){brace - 1, NULL};
	if (close < 0)
		return none;
	long word = reader->partners[close] - 1;

	word -= has_sign(reader, word, "*");
	if (has_keyword(reader, word, "function "))
		return named_by_assignment(reader, word);
	if (!has_any_word(reader, word) || follows_new(reader, word) ||
	    has_keyword(reader, word, "if for while switch catch with synchronized try await "))
		return none;
	return (struct function_heading){reader->is_java ? start_of_heading(reader, word) : word,
					 lexeme_at(reader, word)};
}

/* JavaScript needs no semicolon where neither line has an operator at the break. */
static bool begins_statement(const struct brace_reader *reader, long at)
{
	static const char operators[] = ".,=+-*/%&|?:<>";

	if (reader->is_java || has_sign(reader, at - 1, ";{"))
		return has_sign(reader, at - 1, ";{}");
	return lexeme_at(reader, at)->line > lexeme_at(reader, at - 1)->line &&
	       !has_sign(reader, at - 1, operators) && !has_sign(reader, at, operators) &&
	       !has_sign(reader, at, "{");
}

static long end_of_statement(const struct brace_reader *reader, long at, long end)
{
	for (;;) {
		at = GREATER(reader->partners[at], at);
		if (at + 1 >= end || has_sign(reader, at, ";") || begins_statement(reader, at + 1))
			return at;
		at++;
	}
}

static void add_item(struct brace_reader *reader, enum item_kind kind, long first, long last,
		     const struct lexeme *name)
{
	struct source_items *items = reader->items;

	/* A variable whose value turns out to be a function or a class is that, and no more. */
	if (name && items->list.count && vec_last(&items->list)->name == name)
		items->list.count--;
	script_item_add(reader->pool, items,
			(struct source_item){.kind = kind,
					     .first = lexeme_at(reader, GREATER(first, 0))->line,
					     .last = lexeme_at(reader, last)->line,
					     .name = name});
}

/* `value` follows the `=`. An arrow function can do without braces. */
static enum item_kind kind_of_value(const struct brace_reader *reader, long value)
{
	value += has_keyword(reader, value, "async ");
	if (has_keyword(reader, value, "require "))
		return ITEM_DECLARATION;
	long after = value < reader->count ? reader->partners[value] + 1 : value;

	return has_sign(reader, after, "=") && has_sign(reader, after + 1, ">") ? ITEM_FUNCTION
										: ITEM_VARIABLE;
}

/* Adds an import, or a statement such as `const a = 1`, `A.b = 1` or `static int a = 1;`. */
static void read_statement(struct brace_reader *reader, long first, long end)
{
	long last = end_of_statement(reader, first, end), sign = first;

	if (has_keyword(reader, first, "import package ") && !has_sign(reader, first + 1, "(.")) {
		add_item(reader, ITEM_DECLARATION, first, last, NULL);
		return;
	}
	while (sign < last && (has_any_word(reader, sign) ||
			       has_sign(reader, sign, reader->is_java ? ".,<>[]?@" : ".#")))
		sign++;
	if (sign > first && has_sign(reader, sign, "=") && has_any_word(reader, sign - 1) &&
	    !has_sign(reader, sign + 1, "=>"))
		add_item(reader, kind_of_value(reader, sign + 1), first, last,
			 lexeme_at(reader, sign - 1));
}

static void read_range(struct brace_reader *reader, long first, long end, enum surroundings where,
		       bool has_definitions, unsigned depth);

static void read_braces(struct brace_reader *reader, long open, enum surroundings where,
			unsigned depth)
{
	long close = reader->partners[open], keyword = class_keyword(reader, open);
	struct function_heading heading = function_heading(reader, open);

	if (keyword >= 0) {
		bool has_name = keyword + 1 < open && !has_keyword(reader, keyword + 1, "extends ");

		add_item(reader, ITEM_TYPE, keyword, close,
			 has_name ? lexeme_at(reader, keyword + 1)
				  : named_by_assignment(reader, keyword).name);
		read_range(reader, open + 1, close, IN_CLASS, true, depth);
		return;
	}
	/* A callback is part of the function that it is written in. */
	if (heading.first < 0 || (!heading.name && where == IN_FUNCTION)) {
		read_range(reader, open + 1, close, where, false, depth);
		return;
	}
	/* Many libraries wrap all their definitions in one function, to keep them private. */
	bool is_wrapper = !heading.name && where == IN_MODULE && 2 * (close - open) > reader->count;

	add_item(reader, ITEM_FUNCTION, heading.first, close, heading.name);
	read_range(reader, open + 1, close, is_wrapper ? IN_MODULE : IN_FUNCTION, is_wrapper,
		   depth);
}

/* With `has_definitions`, the variables that are assigned at this level are items. */
static void read_range(struct brace_reader *reader, long first, long end, enum surroundings where,
		       bool has_definitions, unsigned depth)
{
	for (long at = first; at < end && depth < DEEPEST_NESTING;
	     at = GREATER(reader->partners[at], at) + 1) {
		job_poll_at((size_t)at);
		if (has_definitions && (at == first || begins_statement(reader, at)))
			read_statement(reader, at, end);
		if (reader->partners[at] <= at)
			continue;
		if (has_sign(reader, at, "{"))
			read_braces(reader, at, where, depth + 1);
		else
			read_range(reader, at + 1, reader->partners[at], where, false, depth + 1);
	}
}

void brace_items_read(struct pool *pool, struct source_items *items)
{
	SCRATCH_POOL(scratch, pool);
	struct brace_reader reader = {pool, items, items->lexemes.list.items,
				      (long)items->lexemes.list.count,
				      .is_java = items->dialect == DIALECT_JAVA};

	if (!reader.is_java)
		script_module_add(pool, items);
	pair_brackets(&reader, scratch);
	read_range(&reader, 0, reader.count, IN_MODULE, true, 0);
}
