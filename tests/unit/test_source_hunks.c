/* The items of source texts, and the hunks between two texts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "source/syntax/hunks.h"
#include "source/syntax/script_items.h"
#include "tests/unit/seeded.h"

static struct pool *pool;

static int set_up(UNUSED void **state)
{
	pool = pool_create(NULL);
	return 0;
}

static int tear_down(UNUSED void **state)
{
	pool_destroy(pool);
	return 0;
}

static const struct source_items *items_of(const char *bytes, enum dialect dialect)
{
	const struct source_text *text;

	assert_null(source_text_from_buffer(pool, "text", bytes, strlen(bytes), &text));
	return source_items_of(pool, text, dialect);
}

/* Each item as its kind's letter, its name and its lines. */
static const char *outline(const char *bytes, enum dialect dialect)
{
	const struct source_items *items = items_of(bytes, dialect);
	struct buffer out = {.pool = pool};

	vec_each (item, &items->list) {
		const char *name = lexeme_text(pool, items, item->name ? item->name : item->alias);

		if (item->kind != ITEM_DECLARATION)
			buffer_printf(&out, "%c:%s:%u-%u ", "fmtv"[item->kind], name ? name : "",
				      item->first, item->last);
	}
	return buffer_text(&out);
}

static struct source_hunks hunks_between(const char *old_bytes, const char *new_bytes)
{
	const struct source_items *old = items_of(old_bytes, DIALECT_C),
				  *new = items_of(new_bytes, DIALECT_C);

	return source_hunks_between(pool, old, new, line_map_between(pool, old->text, new->text));
}

/* Each hunk as its lines on the new side, and how many it removed and added. */
static const char *edits(const char *old, const char *new)
{
	struct source_hunks hunks = hunks_between(old, new);
	struct buffer out = {.pool = pool};

	vec_each (hunk, &hunks.list)
		buffer_printf(&out, "%u-%u:-%zu+%zu ", hunk->first, hunk->last,
			      hunk->lines[LINE_OLD].count, hunk->lines[LINE_NEW].count);
	return buffer_text(&out);
}

static void c_has_functions_macros_types_and_variables(UNUSED void **state)
{
	assert_string_equal(
		outline("#define MAX(a) \\\n (a)\n"
			"typedef struct {\n int x;\n} point;\n"
			"static const int primes[] = {\n2, 3};\n"
			"int (prototype)(void);\n"
			"API(struct point *) make(void)\n{\n return \"}\" /* } */ + '}';\n}\n",
			DIALECT_C),
		"t:point:3-5 v:primes:6-7 f:make:9-12 m:MAX:1-2 ");
}

static void a_forward_declaration_defines_nothing(UNUSED void **state)
{
	assert_string_equal(outline("struct node;\nclass Rule;\nstruct node head;\n", DIALECT_C),
			    "v:head:3-3 ");
}

static void branches_that_open_one_brace_count_once(UNUSED void **state)
{
	assert_string_equal(outline("void f(void) {\n#if A\n if (a) {\n#else\n if (b) {\n#endif\n "
				    "}\n}\nvoid g(void) {}\n",
				    DIALECT_C),
			    "f:f:1-8 f:g:9-9 ");
}

static void cxx_has_scopes_templates_and_initialisers(UNUSED void **state)
{
	assert_string_equal(outline("namespace n {\nusing std::move;\n"
				    "template <class T, int N = 3> class box : public base<T> {\n"
				    "public:\n box() : a{1}, b(2) {\n }\n int a;\n"
				    " bool operator==(box o) { return R\"x(})x\"; }\n};\n"
				    "using id = int;\n}\nextern \"C\" {\nint f(int a = 1) { }\n}\n",
				    DIALECT_C),
			    "t:box:3-9 f:box:5-6 f::8-8 t:id:10-10 f:f:13-13 ");
}

static void macros_around_a_heading_do_not_make_it_a_function(UNUSED void **state)
{
	assert_string_equal(
		outline("IGNORE(padded)\nnamespace n {\nIGNORE(4127)\n"
			"template <class T>\nclass box : public base {\n void put() { }\n};\n"
			"class EXPORT(core) bag {\n};\n}\n"
			"EXPORT(core) struct box *make(void) { }\n"
			"EXPORT extern const char table[256];\n",
			DIALECT_C),
		"t:box:5-7 f:put:6-6 t:bag:8-9 f:make:11-11 ");
}

static void rust_and_go_have_their_own_words(UNUSED void **state)
{
	assert_string_equal(outline("use a::{b, c};\nconst LIMIT: usize = 8;\n"
				    "impl<'a> Parser<'a> {\n #[inline]\n pub(crate) fn next(&'a "
				    "self) -> impl Tr {\n"
				    " r#\"}\"#\n }\n}\nmacro_rules! twice { () => {} }\nstruct "
				    "Node { key: u8 }\n",
				    DIALECT_RUST),
			    "v:LIMIT:2-2 f:next:4-7 m:twice:9-9 t:Node:10-10 ");
	assert_string_equal(
		outline("package main\nconst limit = 8\ntype node struct {\n key int\n}\n"
			"func (n *node) walk() int {\n return len(`}`)\n}\n",
			DIALECT_GO),
		"v:limit:2-2 t:node:3-5 f:walk:6-8 ");
	assert_string_equal(
		outline("const (\n low = 1\n high = f(2)\n)\nvar (\n head node\n)\n", DIALECT_GO),
		"v:low:2-2 v:high:3-3 v:head:6-6 ");
}

#define BODY(middle) \
	"int f(int n)\n{\n\tint total = start(n);\n" middle "\treturn finish(total);\n}\n"

static void layout_comments_and_line_ends_are_no_edits(UNUSED void **state)
{
	assert_string_equal(
		edits(BODY("\ttotal += step(n, 1);\n"),
		      BODY("  /* Once\n     more. */\n  total += step(n,\n    1); // so\n")),
		"");
	assert_string_equal(edits("int a;\nint f(void) { }\n", "\xef\xbb\xbf"
							       "int a;\r\nint f(void) { }"),
			    "");
}

static void a_removal_is_where_it_was(UNUSED void **state)
{
	assert_string_equal(edits(BODY("\tif (cached) return 0;\n"), BODY("")), "4-4:-1+0 ");
	assert_string_equal(edits(BODY("\ttotal += fast(n);\n"), BODY("\ttotal += slow(n);\n")),
			    "4-4:-1+1 ");
}

static void a_hunk_stays_within_one_item(UNUSED void **state)
{
	assert_string_equal(edits("#define A 1\n#define B 2\n", "#define A 3\n#define B 4\n"),
			    "1-1:-1+1 2-2:-1+1 ");
}

static void python_has_definitions_by_indentation(UNUSED void **state)
{
	const char *text = "import os\n"
			   "LIMIT: int = (1 //\n2)\n"
			   "@cache\n"
			   "class Cart:\n"
			   "    r\"\"\"It isn't\n"
			   "def empty():\"\"\"\n"
			   "    size = '#'\n"
			   "    async def total(self,\n"
			   "    items):\n"
			   "        def one(): pass\n"
			   "# comment\n"
			   "        x = 1 + \\\n2\n"
			   "run()\n";
	const struct source_items *items = items_of(text, DIALECT_PYTHON);

	assert_string_equal(outline(text, DIALECT_PYTHON),
			    "f::1-15 v:LIMIT:2-3 t:Cart:4-14 v:size:8-8 f:total:9-14 f:one:11-11 ");
	assert_int_equal(script_definition_line(items, "Cart.total.<locals>.one"), 11);
	assert_int_equal(script_definition_line(items, "Cart.total.<locals>.<lambda>"), 9);
	assert_int_equal(script_definition_line(items, "<module>"), 15);
	assert_int_equal(script_definition_line(items, "total"), 0);
}

static void javascript_names_a_function_by_what_it_is_assigned_to(UNUSED void **state)
{
	assert_string_equal(outline("const OPEN = /[/{]/, path = require('path')\n"
				    "Cart.prototype.total = function () {\n"
				    "  items.forEach(function (item) { f(`${`}`}`) })\n"
				    "  if (a / b) { function $sum() {} }\n"
				    "}\n"
				    "const twice = x => 2 * x\n"
				    "export class Shop extends mixin(Base) {\n"
				    "  size = 1\n"
				    "  static async *open(a = {}) { this.catch('{') }\n"
				    "}\n"
				    "module.exports = {\n"
				    "  close: async (a) => {\n"
				    "  }\n"
				    "}\n",
				    DIALECT_JAVASCRIPT),
			    "f::1-14 v:OPEN:1-1 f:total:2-5 f:$sum:4-4 f:twice:6-6 t:Shop:7-10 "
			    "v:size:8-8 f:open:9-9 v:exports:11-14 f:close:12-13 ");
}

static void java_has_annotations_generics_and_inner_classes(UNUSED void **state)
{
	assert_string_equal(outline("package shop;\n"
				    "public class Cart<T> implements Sized {\n"
				    "  static final Map<T, int[]> ALL = of(\"\"\"\n{\"\"\");\n"
				    "  @Timed(name = \"a\")\n"
				    "  int total(T a) throws Full, java.io.IOException {\n"
				    "    synchronized (Cart.class) { run(() -> { }); }\n"
				    "    return new Sum() {\n"
				    "      int get() { return '{'; }\n"
				    "    }.get();\n"
				    "  }\n"
				    "  record Line(int size) { }\n"
				    "}\n",
				    DIALECT_JAVA),
			    "t:Cart:2-13 v:ALL:3-4 f:total:5-11 f:get:9-9 t:Line:12-12 ");
}

static void any_text_gives_hunks_within_its_lines(UNUSED void **state)
{
	static const char *const pieces[] = {
		"{",	"}",	      "(",	   ")",	    "<",      ">",	  ";",
		"\n",	"\n",	      "\r",	   "\\",    "\"",     "'",	  "/*",
		"*/",	"//",	      "#if ",	   "#else", "#endif", "#define ", "struct ",
		"fn ",	"namespace ", "a",	   "R",	    "r",      "=",	  ":",
		"[",	"\xff",	      "]",	   "/",	    "`",      "${",	  "\"\"\"",
		"def ", "class ",     "function ", "=>",    "@",      " ",	  "."};
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		struct buffer texts[2] = {{.pool = pool}, {.pool = pool}};

		for (int piece = 0; piece < 40; piece++) {
			const char *text = pieces[random_below(&seed, COUNT_OF(pieces))];

			buffer_add_text(&texts[0], text);
			buffer_add_text(&texts[1], random_below(&seed, 8) ? text : "b");
		}
		struct source_hunks hunks =
			hunks_between(buffer_text(&texts[0]), buffer_text(&texts[1]));

		vec_each (hunk, &hunks.list)
			assert_in_range(hunk->last, hunk->first,
					hunks.items[LINE_NEW]->text->line_count + 1);
		for (enum dialect dialect = DIALECT_C; dialect <= DIALECT_PYTHON; dialect++)
			vec_each (item, &items_of(buffer_text(&texts[0]), dialect)->list)
				assert_in_range(item->last, item->first,
						hunks.items[LINE_OLD]->text->line_count);
	}
}

static const char *assigned_in(const char *line, enum dialect dialect)
{
	const struct source_items *items = items_of(line, dialect);
	struct lexeme_range range = source_line_lexemes(items, 1);
	struct buffer out = {.pool = pool};

	lexeme_each (lexeme, range)
		if (lexeme->kind == LEXEME_WORD && lexeme_is_assigned(lexeme, range))
			buffer_printf(&out, "%s ", lexeme_text(pool, items, lexeme));
	return buffer_text(&out);
}

static void every_way_to_write_is_an_assignment(UNUSED void **state)
{
	assert_string_equal(assigned_in("a = b; c += d; e <<= f; g >>= h; i =", DIALECT_C),
			    "a c e g i ");
	assert_string_equal(assigned_in("a++; b->c--; d[e][f] = g;", DIALECT_C), "a c d ");
	assert_string_equal(assigned_in("++a; --b->c; ++d[e].f->g[h];", DIALECT_C), "a c g ");
	assert_string_equal(assigned_in("a := b", DIALECT_GO), "a ");
	assert_string_equal(assigned_in("a == b, c <= d, e + +f, g - -h, i << j", DIALECT_C), "");
	assert_string_equal(assigned_in("a => b, c..=d, e: Vec<Vec<T>> = f", DIALECT_RUST), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(c_has_functions_macros_types_and_variables),
		cmocka_unit_test(a_forward_declaration_defines_nothing),
		cmocka_unit_test(branches_that_open_one_brace_count_once),
		cmocka_unit_test(cxx_has_scopes_templates_and_initialisers),
		cmocka_unit_test(macros_around_a_heading_do_not_make_it_a_function),
		cmocka_unit_test(rust_and_go_have_their_own_words),
		cmocka_unit_test(python_has_definitions_by_indentation),
		cmocka_unit_test(javascript_names_a_function_by_what_it_is_assigned_to),
		cmocka_unit_test(java_has_annotations_generics_and_inner_classes),
		cmocka_unit_test(layout_comments_and_line_ends_are_no_edits),
		cmocka_unit_test(a_removal_is_where_it_was),
		cmocka_unit_test(a_hunk_stays_within_one_item),
		cmocka_unit_test(every_way_to_write_is_an_assignment),
		cmocka_unit_test(any_text_gives_hunks_within_its_lines),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
