#include "source/syntax/items.h"

#include <ctype.h>

#include "base/job.h"
#include "source/cache.h"
#include "source/syntax/script_items.h"
#include "source/text_cache.h"

enum {
	MAX_SCOPE_DEPTH = 32,
};

struct item_reader {
	struct pool *pool;
	struct source_items *items;
	enum dialect dialect;
	/* The lexemes outside of directives, and of only one branch where that keeps braces in
	 * step. */
	VEC(const struct lexeme *) code;
	size_t at;
};

/* What comes before an item's `{` or `;`. */
struct heading {
	const struct lexeme *first;
	const struct lexeme *type_name, *function_name, *last_name;
	bool is_scope, is_import, is_type, is_alias, is_macro, is_function, has_value,
		has_initialisers;
	bool is_extern, has_parentheses, wants_function_name, name_is_final;
};

static bool is_word(const struct item_reader *reader, const struct lexeme *lexeme,
		    const char *words)
{
	return lexeme_is_among(reader->items->text, lexeme, words);
}

static const struct lexeme *peek(const struct item_reader *reader, size_t ahead)
{
	static const struct lexeme end = {.kind = LEXEME_SIGN};

	return reader->at + ahead < reader->code.count ? reader->code.items[reader->at + ahead]
						       : &end;
}

static bool is_done(const struct item_reader *reader)
{
	return reader->at >= reader->code.count;
}

/* From an opening sign to just past its partner. Braces and statements end an angle bracket. */
static void skip_group(struct item_reader *reader, char open, char close)
{
	for (size_t depth = 0; !is_done(reader);) {
		const struct lexeme *lexeme = peek(reader, 0);

		if (open == '<' && (lexeme_is_sign(lexeme, '{') || lexeme_is_sign(lexeme, ';')))
			return;
		reader->at++;
		depth += lexeme_is_sign(lexeme, open);
		if (lexeme_is_sign(lexeme, close) && !--depth)
			return;
	}
}

static bool is_in_capitals(const struct item_reader *reader, const struct lexeme *word)
{
	for (uint32_t i = 0; i < word->size; i++)
		if (islower((unsigned char)reader->items->text->bytes[word->offset + i]))
			return false;
	return true;
}

/* A macro in capitals often wraps the return type, and then the function's name comes later. */
static void take_parentheses(struct item_reader *reader, struct heading *heading)
{
	const struct lexeme *before =
		reader->at ? reader->code.items[reader->at - 1] : peek(reader, 0);

	if (before == heading->last_name && !heading->has_value && reader->dialect == DIALECT_C &&
	    !is_word(reader, before, "__attribute__ __declspec alignas decltype noexcept throw ")) {
		if (!heading->function_name ||
		    (!heading->has_initialisers && is_in_capitals(reader, heading->function_name)))
			heading->function_name = before;
		heading->is_function = true;
	}
	heading->has_parentheses |= !heading->has_value;
	skip_group(reader, '(', ')');
}

/* A macro with arguments and no semicolon, before a type or a namespace, is no function's name. */
static void forget_macro(const struct item_reader *reader, struct heading *heading,
			 const struct lexeme *word)
{
	if (reader->dialect != DIALECT_C || !heading->function_name || heading->has_initialisers ||
	    !is_in_capitals(reader, heading->function_name) ||
	    !(is_word(reader, word, "struct union enum class namespace ") ||
	      (heading->is_type && !is_in_capitals(reader, word) &&
	       lexeme_is_name(reader->items->text, word))))
		return;
	heading->first = word;
	heading->function_name = NULL;
	heading->is_function = heading->has_parentheses = false;
}

static void take_word(struct item_reader *reader, struct heading *heading,
		      const struct lexeme *word)
{
	if (heading->has_value)
		return;
	forget_macro(reader, heading, word);
	heading->is_extern |= is_word(reader, word, "extern ");
	if (is_word(reader, word, reader->dialect == DIALECT_C ? "operator " : "fn func ")) {
		heading->wants_function_name =
			!heading->is_function && reader->dialect != DIALECT_C;
		heading->is_function |= !heading->name_is_final;
	} else if (is_word(reader, word,
			   reader->dialect == DIALECT_C ? "namespace " : "impl mod trait ")) {
		heading->is_scope |= !heading->is_function;
	} else if (is_word(reader, word, "struct union enum class ")) {
		heading->is_type = true;
	} else if (is_word(reader, word,
			   reader->dialect == DIALECT_C ? "typedef using " : "type ")) {
		heading->is_alias = true;
	} else if (reader->dialect != DIALECT_C &&
		   is_word(reader, word, "use extern import package ")) {
		heading->is_import = true;
	} else if (is_word(reader, word, "macro_rules ")) {
		heading->is_macro = true;
	} else if (lexeme_is_name(reader->items->text, word) && !is_word(reader, word, "final ")) {
		if (heading->wants_function_name)
			heading->function_name = word;
		heading->wants_function_name = false;
		heading->last_name = word;
		if (!heading->name_is_final)
			heading->type_name = word;
		heading->name_is_final |= reader->dialect == DIALECT_GO && !heading->is_function;
	}
}

static void take_sign(struct item_reader *reader, struct heading *heading,
		      const struct lexeme *sign)
{
	bool is_operator = heading->is_function && !heading->function_name;

	if (lexeme_is_sign(sign, ':') && lexeme_is_sign(peek(reader, 0), ':')) {
		reader->at++;
	} else if (lexeme_is_sign(sign, ':')) {
		heading->has_initialisers = heading->is_function && reader->dialect == DIALECT_C;
		heading->name_is_final = true;
	} else if (lexeme_is_sign(sign, '=') && !is_operator &&
		   (reader->dialect == DIALECT_C || !heading->is_function)) {
		heading->has_value = true;
	}
}

static bool ends_go_statement(const struct item_reader *reader, const struct heading *heading)
{
	const struct lexeme *next = peek(reader, 0);

	return reader->dialect == DIALECT_GO && next != heading->first &&
	       next->line > reader->code.items[reader->at - 1]->line;
}

/* In `f() : a{1}, b{2} {`, only the last brace begins the body. */
static bool begins_body(const struct item_reader *reader, const struct heading *heading)
{
	return !heading->has_value && (!heading->is_import || heading->is_function) &&
	       !(heading->has_initialisers &&
		 reader->code.items[reader->at - 1]->kind == LEXEME_WORD);
}

static bool is_access_label(const struct item_reader *reader)
{
	return is_word(reader, peek(reader, 0), "public private protected ") &&
	       lexeme_is_sign(peek(reader, 1), ':');
}

/* Stops at the `{` of a body, at a `;`, or at the `}` of the scope. */
static struct heading read_heading(struct item_reader *reader)
{
	while (is_access_label(reader))
		reader->at += 2;

	struct heading heading = {.first = peek(reader, 0)};

	while (!is_done(reader) && !ends_go_statement(reader, &heading)) {
		const struct lexeme *lexeme = peek(reader, 0);

		if (lexeme_is_sign(lexeme, ';') || lexeme_is_sign(lexeme, '}') ||
		    (lexeme_is_sign(lexeme, '{') && begins_body(reader, &heading)))
			break;
		if (lexeme_is_sign(lexeme, '(')) {
			take_parentheses(reader, &heading);
		} else if (lexeme_is_sign(lexeme, '{') || lexeme_is_sign(lexeme, '[')) {
			skip_group(reader, (char)lexeme->hash,
				   lexeme_is_sign(lexeme, '{') ? '}' : ']');
		} else if (lexeme_is_sign(lexeme, '<') && !heading.has_value &&
			   (!heading.is_function || heading.function_name)) {
			skip_group(reader, '<', '>');
		} else if (reader->at++, lexeme->kind == LEXEME_WORD) {
			take_word(reader, &heading, lexeme);
		} else if (lexeme->kind == LEXEME_SIGN) {
			take_sign(reader, &heading, lexeme);
		} else if (lexeme_is_sign(peek(reader, 0), '{') && !heading.has_value) {
			heading.is_scope = true; /* extern "C" */
		}
	}
	return heading;
}

static uint32_t add_item(struct item_reader *reader, enum item_kind kind,
			 const struct lexeme *first, const struct lexeme *name)
{
	vec_push(reader->pool, &reader->items->list,
		 (struct source_item){kind, first->line, first->line, name, NULL});
	return (uint32_t)reader->items->list.count - 1;
}

static void end_item(struct item_reader *reader, uint32_t item)
{
	reader->items->list.items[item].last =
		reader->code.items[LESSER(reader->at, reader->code.count) - 1]->line;
}

static bool declares_only(const struct item_reader *reader, const struct heading *heading)
{
	if (reader->dialect != DIALECT_C)
		return heading->is_function || heading->is_scope || heading->is_import;
	if (heading->is_alias)
		return heading->is_scope ||
		       (!heading->has_value && is_word(reader, heading->first, "using "));
	/* `struct name;` has no name beside that of its type, as a variable would. */
	bool is_forward = heading->is_type && heading->last_name &&
			  heading->last_name != heading->first &&
			  is_word(reader, heading->last_name - 1, "struct union enum class ");

	return heading->has_parentheses || is_forward ||
	       (heading->is_extern && !heading->has_value);
}

static void add_statement(struct item_reader *reader, const struct heading *heading, bool in_type)
{
	bool is_declaration = declares_only(reader, heading);

	/* A type's members are part of the type. */
	if (in_type && !is_declaration)
		return;
	end_item(reader, add_item(reader,
				  is_declaration      ? ITEM_DECLARATION
				  : heading->is_alias ? ITEM_TYPE
						      : ITEM_VARIABLE,
				  heading->first,
				  is_declaration ? heading->function_name : heading->type_name));
}

static void read_scope(struct item_reader *reader, unsigned depth, bool in_type);

static void read_type(struct item_reader *reader, const struct heading *heading, unsigned depth)
{
	uint32_t item = add_item(reader, ITEM_TYPE, heading->first, heading->type_name);

	if (reader->dialect == DIALECT_C && depth < MAX_SCOPE_DEPTH) {
		reader->at++;
		read_scope(reader, depth + 1, true);
	} else {
		skip_group(reader, '{', '}');
	}
	if (heading->is_alias && reader->dialect == DIALECT_C)
		reader->items->list.items[item].alias = read_heading(reader).type_name;
	end_item(reader, item);
}

/* Go groups definitions as in `const (` and `)`, and each within is an item of its own. */
static bool skip_go_group_sign(struct item_reader *reader)
{
	bool opens = is_word(reader, peek(reader, 0), "const var type ") &&
		     lexeme_is_sign(peek(reader, 1), '(');
	size_t count = opens ? 2 : lexeme_is_sign(peek(reader, 0), ')');

	reader->at += count;
	return count > 0;
}

static void read_item(struct item_reader *reader, unsigned depth, bool in_type)
{
	if (reader->dialect == DIALECT_GO && skip_go_group_sign(reader))
		return;

	struct heading heading = read_heading(reader);
	bool is_empty = heading.first == peek(reader, 0);

	if (!lexeme_is_sign(peek(reader, 0), '{')) {
		reader->at += lexeme_is_sign(peek(reader, 0), ';');
		if (!is_empty)
			add_statement(reader, &heading, in_type);
	} else if (heading.is_scope && depth < MAX_SCOPE_DEPTH) {
		reader->at++;
		read_scope(reader, depth + 1, false);
	} else if (heading.is_type && !heading.is_function) {
		read_type(reader, &heading, depth);
	} else {
		uint32_t item = add_item(
			reader, heading.is_macro ? ITEM_MACRO : ITEM_FUNCTION, heading.first,
			heading.is_macro ? heading.last_name : heading.function_name);

		skip_group(reader, '{', '}');
		end_item(reader, item);
	}
}

/* Reads past the scope's `}`. At the top, a stray one is skipped. */
static void read_scope(struct item_reader *reader, unsigned depth, bool in_type)
{
	while (!is_done(reader)) {
		job_poll();
		if (!lexeme_is_sign(peek(reader, 0), '}'))
			read_item(reader, depth, in_type);
		else if (reader->at++, depth)
			return;
	}
}

static void read_directives(struct item_reader *reader)
{
	struct source_items *items = reader->items;
	uint32_t macro = NO_ID;

	vec_each (lexeme, &items->lexemes.list) {
		bool has_operand =
			vec_last(&items->lexemes.list) - lexeme >= 2 && lexeme[2].in_directive;

		if (lexeme->begins_directive || !lexeme->in_directive)
			macro = NO_ID;
		if (macro != NO_ID)
			items->list.items[macro].last = lexeme->line;
		if (!lexeme->begins_directive || !has_operand)
			continue;
		if (is_word(reader, lexeme + 1, "define "))
			macro = add_item(reader, ITEM_MACRO, lexeme, lexeme + 2);
	}
}

/* A branch of an #if: where its code begins, and how many braces it has left open. */
struct open_branch {
	size_t start;
	long braces_before;
	bool is_later;
};

/* Each branch may open the same brace. So a later branch is dropped unless its braces pair. */
static void gather_code(struct item_reader *reader, struct pool *scratch)
{
	VEC(struct open_branch) branches = {0};
	long braces = 0;

	vec_reserve(scratch, &reader->code, reader->items->lexemes.list.count);
	vec_each (lexeme, &reader->items->lexemes.list) {
		if (!lexeme->in_directive) {
			braces += lexeme_is_sign(lexeme, '{') - lexeme_is_sign(lexeme, '}');
			vec_push(scratch, &reader->code, lexeme);
		}
		if (!lexeme->in_directive || lexeme->begins_directive ||
		    !lexeme[-1].begins_directive)
			continue;
		if (is_word(reader, lexeme, "if ifdef ifndef "))
			vec_push(scratch, &branches,
				 (struct open_branch){reader->code.count, braces, false});
		if (!branches.count || !is_word(reader, lexeme, "else elif endif "))
			continue;
		struct open_branch *branch = vec_last(&branches);

		if (branch->is_later && braces != branch->braces_before) {
			reader->code.count = branch->start;
			braces = branch->braces_before;
		}
		*branch = (struct open_branch){reader->code.count, braces, true};
		branches.count -= is_word(reader, lexeme, "endif ");
	}
}

static void read_items(struct pool *pool, struct source_items *items, enum dialect dialect)
{
	SCRATCH_POOL(scratch, pool);
	struct item_reader reader = {pool, items, .dialect = dialect};

	items->lexemes = lexemes_read(pool, items->text, dialect);
	items->dialect = dialect;
	if (dialect == DIALECT_PYTHON) {
		python_items_read(pool, items);
	} else if (dialect == DIALECT_JAVA || dialect == DIALECT_JAVASCRIPT) {
		brace_items_read(pool, items);
	} else {
		gather_code(&reader, scratch);
		read_scope(&reader, 0, false);
		read_directives(&reader);
	}
	items->of_line = pool_ids(pool, items->text->line_count + 1);
	/* What lies inside another item comes later in the list, and so has the last word. */
	for (uint32_t id = 0; id < items->list.count; id++)
		for (uint32_t line = items->list.items[id].first;
		     line <= items->list.items[id].last; line++)
			items->of_line[line] = id;
}

const struct source_items *source_items_of(struct pool *pool, const struct source_text *text,
					   enum dialect dialect)
{
	struct cache_key key = {CACHE_ITEMS, {text->hash, text->size, dialect}};
	const struct source_items *known = source_cache_find(pool, &key);

	if (known)
		return known;
	struct pool *contents = pool_create(pool);
	struct source_items *items = pool_new(contents, struct source_items);

	text_hold(contents, text);
	items->text = text;
	read_items(contents, items, dialect);
	source_cache_put(&key, source_cache_share(pool, contents, items));
	return items;
}
