/* Finds the functions, classes and variables of a Python text by its indentation. */
#include "base/job.h"
#include "source/syntax/blocks.h"
#include "source/syntax/script_items.h"

/* A `def` or a `class` whose body has not ended yet. */
struct open_definition {
	uint32_t item, indentation;
};

struct python_reader {
	struct pool *pool, *scratch;
	struct source_items *items;
	VEC(struct open_definition) open;
	uint32_t first_decorator; /* the line, if decorators await their definition; else 0 */
};

static int bracket_step(const struct lexeme *lexeme)
{
	if (lexeme->kind != LEXEME_SIGN || !lexeme->hash)
		return 0;
	return strchr("([{", (int)lexeme->hash) ? 1 : strchr(")]}", (int)lexeme->hash) ? -1 : 0;
}

static bool is_continued(const struct source_items *items, uint32_t line)
{
	struct source_line text = source_text_trimmed_line(items->text, line);

	return text.size && text.bytes[text.size - 1] == '\\';
}

static bool begins_line(const struct source_items *items, const struct lexeme *lexeme)
{
	return source_line_unindented(source_text_line(items->text, lexeme->line)).bytes ==
	       items->text->bytes + lexeme->offset;
}

/* A definition ends a statement even inside brackets, so that a stray one costs only one item. */
static struct lexeme_range statement_at(const struct source_items *items,
					const struct lexeme *first, const struct lexeme *end)
{
	const struct lexeme *at = first + 1;

	for (long open = bracket_step(first); at < end; open += bracket_step(at++))
		if (at->line > at[-1].line && begins_line(items, at) &&
		    ((open <= 0 && !is_continued(items, at->line - 1)) ||
		     lexeme_is_among(items->text, at, "def class ")))
			break;
	return (struct lexeme_range){first, at};
}

/* `a = 1` and `a: int = 1`. */
static bool defines_variable(const struct source_items *items, struct lexeme_range statement)
{
	return lexeme_is_name(items->text, statement.first) &&
	       (lexeme_is_assigned(statement.first, statement) ||
		lexeme_is_followed_by(statement.first, statement, ":"));
}

static void read_statement(struct python_reader *reader, struct lexeme_range statement)
{
	struct source_items *items = reader->items;
	const struct lexeme *word =
		statement.first + (lexeme_range_count(statement) > 1 &&
				   lexeme_is_among(items->text, statement.first, "async "));
	uint32_t first = statement.first->line, indentation = block_indentation(items, first);
	struct source_item item = {.first = first, .last = statement.end[-1].line};

	while (reader->open.count && vec_last(&reader->open)->indentation >= indentation)
		reader->open.count--;
	vec_each (definition, &reader->open)
		items->list.items[definition->item].last = item.last;
	items->depths[first] =
		indentation + 1 - (reader->open.count ? vec_last(&reader->open)->indentation : 0);
	if (lexeme_is_sign(word, '@')) {
		reader->first_decorator = reader->first_decorator ? reader->first_decorator : first;
		return;
	}
	bool in_function = reader->open.count &&
			   items->list.items[vec_last(&reader->open)->item].kind == ITEM_FUNCTION;

	if (lexeme_is_among(items->text, word, "def class ") && word + 1 < statement.end) {
		item.kind = lexeme_is_among(items->text, word, "def ") ? ITEM_FUNCTION : ITEM_TYPE;
		item.first = reader->first_decorator ? reader->first_decorator : first;
		item.name = word + 1;
		vec_push(reader->scratch, &reader->open,
			 (struct open_definition){script_item_add(reader->pool, items, item),
						  indentation});
	} else if (!in_function && lexeme_is_among(items->text, word, "import from ")) {
		item.kind = ITEM_DECLARATION;
		script_item_add(reader->pool, items, item);
	} else if (!in_function && (reader->open.count || !indentation) &&
		   defines_variable(items, statement)) {
		item.kind = ITEM_VARIABLE;
		item.name = word;
		script_item_add(reader->pool, items, item);
	}
	reader->first_decorator = 0;
}

void python_items_read(struct pool *pool, struct source_items *items)
{
	SCRATCH_POOL(scratch, pool);
	struct python_reader reader = {pool, scratch, .items = items};
	struct lexeme_range rest = lexemes_of_lines(&items->lexemes, 1, items->lexemes.line_count);

	items->depths = pool_new_array(pool, uint32_t, items->lexemes.line_count + 1);
	script_module_add(pool, items);
	while (rest.first != rest.end) {
		struct lexeme_range statement = statement_at(items, rest.first, rest.end);

		job_poll();
		read_statement(&reader, statement);
		rest.first = statement.end;
	}
}

/*
 * The definition of that name directly inside an item, or NO_ID. Of several, as with overloads or a
 * property's setter, nothing tells which one ran, and the longest is taken.
 */
static uint32_t child_called(const struct source_items *items, uint32_t parent, uint32_t name)
{
	const struct source_item *all = items->list.items;
	uint32_t best = NO_ID, covered = 0;

	for (uint32_t id = parent + 1; id < items->list.count && all[id].first <= all[parent].last;
	     id++) {
		if (all[id].first <= covered)
			continue;
		covered = all[id].last;
		if (all[id].name && all[id].name->hash == name &&
		    (all[id].kind == ITEM_FUNCTION || all[id].kind == ITEM_TYPE) &&
		    (best == NO_ID ||
		     all[id].last - all[id].first > all[best].last - all[best].first))
			best = id;
	}
	return best;
}

static uint32_t first_line_of_module(const struct source_items *items)
{
	vec_each (lexeme, &items->lexemes.list)
		if (source_item_at(items, lexeme->line) == 0)
			return lexeme->line;
	return 0;
}

uint32_t script_definition_line(const struct source_items *items, const char *qualified_name)
{
	uint32_t item = 0;

	for (const char *part = qualified_name; *part && items->list.count;) {
		size_t length = strcspn(part, ".");

		if (*part != '<')
			item = child_called(items, item, word_hash(part, length));
		if (item == NO_ID)
			return 0;
		part += length + (part[length] != '\0');
	}
	return item ? items->list.items[item].name->line : first_line_of_module(items);
}
