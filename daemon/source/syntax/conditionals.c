#include "source/syntax/conditionals.h"

#include "base/job.h"

#define OPENING_WORDS "if ifdef ifndef "
#define MACROS_OF_LINUX "__linux__ __linux __unix__ __ELF__ "
#define MACROS_OF_OTHER_SYSTEMS                                                                   \
	"_WIN32 _WIN64 WIN32 _MSC_VER __MINGW32__ __MINGW64__ __CYGWIN__ __BORLANDC__ __APPLE__ " \
	"__MACH__ __FreeBSD__ __NetBSD__ __OpenBSD__ __DragonFly__ __sun _AIX __HAIKU__ "         \
	"__EMSCRIPTEN__ __wasm__ "

enum {
	DEEPEST_CONDITION = 32
};

/* In this order `and` is the lesser of two, and `or` the greater. */
enum truth {
	TRUTH_NO,
	TRUTH_UNKNOWN,
	TRUTH_YES,
};

struct condition_reader {
	const struct source_text *text;
	struct lexeme_range rest;
};

static enum truth negation(enum truth truth)
{
	return TRUTH_YES - truth;
}

static bool is_at_sign(const struct condition_reader *reader, char sign)
{
	return reader->rest.first < reader->rest.end && lexeme_is_sign(reader->rest.first, sign);
}

static bool is_at_pair(const struct condition_reader *reader, char sign)
{
	return is_at_sign(reader, sign) &&
	       lexeme_is_followed_by(reader->rest.first, reader->rest, (char[]){sign, 0});
}

static bool take_sign(struct condition_reader *reader, char sign)
{
	bool is_there = is_at_sign(reader, sign);

	reader->rest.first += is_there;
	return is_there;
}

static enum truth read_alternatives(struct condition_reader *reader, unsigned depth);

/* The macros of the systems are true wherever they are defined, so `defined` makes no difference.
 */
static enum truth read_operand(struct condition_reader *reader, unsigned depth)
{
	if (reader->rest.first == reader->rest.end || depth > DEEPEST_CONDITION)
		return TRUTH_UNKNOWN;

	const struct lexeme *first = reader->rest.first++;

	if (lexeme_is_sign(first, '!'))
		return negation(read_operand(reader, depth + 1));
	if (lexeme_is_among(reader->text, first, "defined "))
		return read_operand(reader, depth + 1);
	if (lexeme_is_sign(first, '(')) {
		enum truth inner = read_alternatives(reader, depth + 1);

		take_sign(reader, ')');
		return inner;
	}
	if (first->kind == LEXEME_NUMBER && first->size == 1)
		return reader->text->bytes[first->offset] == '0' ? TRUTH_NO : TRUTH_YES;
	if (lexeme_is_among(reader->text, first, MACROS_OF_OTHER_SYSTEMS))
		return TRUTH_NO;
	return lexeme_is_among(reader->text, first, MACROS_OF_LINUX) ? TRUTH_YES : TRUTH_UNKNOWN;
}

/* An operand that is compared, computed with or called has no known value. */
static enum truth read_term(struct condition_reader *reader, unsigned depth)
{
	enum truth truth = read_operand(reader, depth);

	for (long open = 0; reader->rest.first < reader->rest.end; reader->rest.first++) {
		if (!open &&
		    (is_at_sign(reader, ')') || is_at_pair(reader, '&') || is_at_pair(reader, '|')))
			break;
		open += is_at_sign(reader, '(') - is_at_sign(reader, ')');
		truth = TRUTH_UNKNOWN;
	}
	return truth;
}

static enum truth read_alternatives(struct condition_reader *reader, unsigned depth)
{
	enum truth any = TRUTH_NO, all = TRUTH_YES;

	for (;; reader->rest.first += 2) {
		enum truth term = read_term(reader, depth);

		all = LESSER(all, term);
		if (is_at_pair(reader, '&'))
			continue;
		any = GREATER(any, all);
		all = TRUTH_YES;
		if (!is_at_pair(reader, '|'))
			return any;
	}
}

/* `word` follows the `#` of a directive that begins a branch. */
static enum truth truth_of(const struct source_items *items, const struct lexeme *word)
{
	struct condition_reader reader = {items->text, {word + 1, word + 1}};

	if (lexeme_is_among(items->text, word, "else "))
		return TRUTH_YES;
	while (reader.rest.end <= vec_last(&items->lexemes.list) && reader.rest.end->in_directive &&
	       !reader.rest.end->begins_directive)
		reader.rest.end++;

	enum truth truth = read_alternatives(&reader, 0);

	return lexeme_is_among(items->text, word, "ifndef elifndef ") ? negation(truth) : truth;
}

/* The word after the `#`, or NULL. */
static const struct lexeme *directive_on(const struct source_items *items, uint32_t line)
{
	struct lexeme_range range = source_line_lexemes(items, line);

	return lexeme_range_count(range) > 1 && range.first->begins_directive &&
			       lexeme_is_among(items->text, range.first + 1,
					       OPENING_WORDS "elif elifdef elifndef else endif ")
		       ? range.first + 1
		       : NULL;
}

bool conditionals_is_directive(const struct source_items *items, uint32_t line)
{
	return directive_on(items, line) != NULL;
}

struct conditional_branch {
	uint32_t directive; /* its line; the branch ends before the next branch's */
	enum truth truth;
};

struct branch_judge {
	const struct source_items *items;
	bool is_complete;
	/* By line: how many lines before it have a mark, and how many call a function. */
	uint32_t *marks_before, *calls_before;
	long *skips_from; /* by line: the skipped branches that begin there, less those that end */
	VEC(struct conditional_branch) branches; /* of all groups that are open */
};

static bool has_call(const struct source_items *items, uint32_t line)
{
	struct lexeme_range range = source_line_lexemes(items, line);
	uint32_t item = source_item_at(items, line);

	if (item == NO_ID || items->list.items[item].kind != ITEM_FUNCTION)
		return false;
	lexeme_each (lexeme, range)
		if (!lexeme->in_directive && lexeme_is_followed_by(lexeme, range, "(") &&
		    lexeme_is_name(items->text, lexeme))
			return true;
	return false;
}

/* A call would have left a mark, if the code around it was compiled where marks were sought. */
static bool lacks_expected_code(const struct branch_judge *judge, uint32_t first, uint32_t end)
{
	uint32_t around = source_item_at(judge->items, first);
	const struct source_item *item = around == NO_ID ? NULL : &judge->items->list.items[around];

	return judge->calls_before[end] > judge->calls_before[first] &&
	       (judge->is_complete ||
		(item && item->kind == ITEM_FUNCTION &&
		 judge->marks_before[item->last + 1] > judge->marks_before[item->first]));
}

/* The group is the branches from `first` on, of which the last stands for the #endif. */
static void judge_group(struct branch_judge *judge, size_t first)
{
	const struct conditional_branch *branch = &judge->branches.items[first],
					*endif = vec_last(&judge->branches);
	bool other_is_taken =
		judge->marks_before[endif->directive] > judge->marks_before[branch->directive];

	for (; branch < endif; branch++) {
		uint32_t start = branch->directive, end = branch[1].directive;

		if (judge->marks_before[end] == judge->marks_before[start] &&
		    (other_is_taken || branch->truth == TRUTH_NO ||
		     lacks_expected_code(judge, start, end))) {
			judge->skips_from[start + 1]++;
			judge->skips_from[end]--;
		}
		other_is_taken |= branch->truth == TRUTH_YES;
	}
	judge->branches.count = first;
}

const bool *conditionals_skipped_lines(struct pool *pool, const struct source_items *items,
				       struct compiled_lines compiled)
{
	SCRATCH_POOL(scratch, pool);
	uint32_t count = items->lexemes.line_count;
	struct branch_judge judge = {items, compiled.is_complete,
				     pool_new_array(scratch, uint32_t, count + 2),
				     pool_new_array(scratch, uint32_t, count + 2),
				     .skips_from = pool_new_array(scratch, long, count + 2)};
	bool *skipped = pool_new_array(pool, bool, count + 1);
	id_vec groups = {0};
	long skips = 0;

	for (uint32_t line = 1; compiled.has_mark && line <= count; line++) {
		judge.marks_before[line + 1] = judge.marks_before[line] + compiled.has_mark[line];
		judge.calls_before[line + 1] = judge.calls_before[line] + has_call(items, line);
	}
	for (uint32_t line = 1; line <= count; line++) {
		const struct lexeme *word = directive_on(items, line);

		job_poll_at(line);
		if (word && lexeme_is_among(items->text, word, OPENING_WORDS))
			vec_push(scratch, &groups, (uint32_t)judge.branches.count);
		if (!word || !groups.count)
			continue;
		vec_push(scratch, &judge.branches,
			 (struct conditional_branch){line, truth_of(items, word)});
		if (lexeme_is_among(items->text, word, "endif "))
			judge_group(&judge, groups.items[--groups.count]);
	}
	for (uint32_t line = 1; line <= count; line++) {
		skips += judge.skips_from[line];
		skipped[line] = skips > 0;
	}
	return skipped;
}
