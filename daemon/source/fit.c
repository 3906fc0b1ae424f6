/*
 * Calling the right text stale costs the user every answer about its lines, so only what no macro
 * can explain rules a text out. Each line is read alone: a mistake about where a comment or a raw
 * string ends would spoil all the lines after it.
 */
#include "source/fit.h"

#include <ctype.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/job.h"
#include "source/syntax/words.h"
#include "symbols/described.h"
#include "symbols/dwarf/landmarks.h"
#include "symbols/jit/jit_sources.h"

enum {
	FARTHEST_SHIFT = 200,
	MOST_SHIFTS_SOUGHT = 64,
	NAMES_OF_A_VERSION = 32,
	SHORTEST_PASTED_WORD = 2,
	MOST_LINES_OF_SCOPES = 4,
};

/* Generators such as bison give lines of their input only roughly, and columns not at all. */
static bool is_compiled_as_written(const char *path)
{
	static const char *const endings[] = {"c",   "h",   "cc",  "hh",  "cpp", "hpp",
					      "cxx", "hxx", "c++", "h++", "inl", "ipp",
					      "tpp", "tcc", "inc", "rs",  "go"};
	const char *dot = strrchr(base_name(path), '.');

	for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
		if (strcasecmp(dot + 1, endings[i]) == 0)
			return true;
	return false;
}

static bool has_code(struct source_line line)
{
	line = source_line_unindented(line);
	if (!line_starts_with(line, "/*") && !line_starts_with(line, "//"))
		return line.size;
	/* The line may begin inside a comment, so whatever follows the end of one can be code. */
	const char *end = memmem(line.bytes, line.size, "*/", 2);

	return end && source_line_unindented(line_from(line, (size_t)(end + 2 - line.bytes))).size;
}

/* The word that declares it: `Tree` for `~Tree<int>`, and `Sum` for Go's `main.Sum`. */
static struct source_line word_of(const char *name)
{
	struct source_line rest = {name, strcspn(name, "<[")};
	const char *dot = memrchr(name, '.', rest.size);

	rest = dot ? line_from(rest, (size_t)(dot - name)) : rest;
	return line_take_word(&rest);
}

static bool contains(struct source_line whole, struct source_line part)
{
	return whole.size && memmem(whole.bytes, whole.size, part.bytes, part.size);
}

static bool has_byte_of(struct source_line line, const char *bytes)
{
	for (; *bytes; bytes++)
		if (contains(line, (struct source_line){bytes, 1}))
			return true;
	return false;
}

static bool is_directive(struct source_line line)
{
	return line_starts_with(source_line_unindented(line), "#") ||
	       (line.size && line.bytes[line.size - 1] == '\\');
}

static bool is_in_capitals(struct source_line word)
{
	for (size_t i = 0; i < word.size; i++)
		if (islower((unsigned char)word.bytes[i]))
			return false;
	return word.size > 1 && !isdigit((unsigned char)*word.bytes);
}

/* Whether a macro on the line could have made the name. */
static bool could_be_pasted(struct source_line line, struct source_line name)
{
	if (is_directive(line) || has_byte_of(line, "$"))
		return true;
	for (struct source_line word; (word = line_take_word(&line)).size;)
		if ((is_in_capitals(word) && line_starts_with(source_line_unindented(line), "(")) ||
		    (word.size >= SHORTEST_PASTED_WORD && contains(name, word)) ||
		    (name.size > SHORTEST_PASTED_WORD && contains(word, name)))
			return true;
	return false;
}

static bool is_missing(const struct source_text *text, const struct landmark *mark)
{
	struct source_line line = source_text_trimmed_line(text, mark->line);
	struct source_line name = word_of(mark->name);

	if (!name.size || line_has_word(line, name) || could_be_pasted(line, name))
		return false;
	/* gcc gives the line where the scopes before a name begin, as in `Tree<Key>::`. */
	for (uint32_t more = 1;
	     more <= MOST_LINES_OF_SCOPES && has_byte_of(line, ":<,") && !has_byte_of(line, ";{}");
	     more++) {
		line = source_text_line(text, mark->line + more);
		if (line_has_word(line, name))
			return false;
	}
	return true;
}

/* Whether the line has `type name(`. */
static bool is_plain_heading(struct source_line line)
{
	line_take_word(&line);
	while (line_take_word(&line).size)
		if (line_starts_with(source_line_unindented(line), "("))
			return true;
	return false;
}

static bool is_at(const struct source_text *text, const struct landmark *mark, int64_t shift)
{
	int64_t number = mark->line + shift;

	if (number < 1 || number > text->line_count)
		return false;
	struct source_line line = source_text_trimmed_line(text, (uint32_t)number);

	return has_code(line) && !is_directive(line) && line_has_word(line, word_of(mark->name));
}

/* Two names in a row that are missing, and both stand the same number of lines away. */
static bool are_shifted(const struct source_text *text, const struct landmark *first,
			const struct landmark *second)
{
	for (int64_t shift = -FARTHEST_SHIFT; shift <= FARTHEST_SHIFT; shift++)
		if (is_at(text, first, shift) && is_at(text, second, shift))
			return true;
	return false;
}

/* Compilers point at the start of a token; clang and rustc also at its end, and past a brace. */
static bool is_at_a_token(struct source_line line, uint32_t column)
{
	if (column <= 1)
		return true;
	/* Compilers differ in what they count as one column of such a character. */
	for (size_t i = 0; i < LESSER(line.size, column); i++)
		if (line.bytes[i] & 0x80)
			return true;
	if (column - 1 > line.size)
		return false;
	char before = line.bytes[column - 2], at = ' ';

	if (column <= line.size)
		at = line.bytes[column - 1];
	if (source_is_space(at))
		return !source_is_space(before) && !is_name_byte(before);
	return !is_name_byte(before) || !is_name_byte(at) || column == line.size ||
	       !is_name_byte(line.bytes[column]);
}

struct checker {
	const struct source_text *text;
	struct text_fit fit;
	const struct landmark *on_empty_line; /* one whose line has no code */
	const struct landmark *missed;	      /* the previous name, if it was missing */
	const struct landmark *last_missed;
	size_t shifts_sought;
	uint32_t first_line; /* landmarks before it prove nothing */
};

static void count_miss(struct checker *checker, const struct landmark *mark)
{
	if (!checker->fit.misses++)
		checker->fit = (struct text_fit){FIT_LINES, 1, mark->line, mark->name};
}

static void rule_out(struct checker *checker, const struct landmark *mark)
{
	checker->fit = (struct text_fit){FIT_NONE, 0, mark->line, mark->name};
}

static void check_name(struct checker *checker, const struct landmark *mark,
		       struct source_line line)
{
	const struct landmark *previous = TAKE(checker->missed);

	if (!is_missing(checker->text, mark))
		return;
	checker->missed = checker->last_missed = mark;
	if (previous && previous->line != mark->line &&
	    checker->shifts_sought++ < MOST_SHIFTS_SOUGHT &&
	    are_shifted(checker->text, previous, mark))
		rule_out(checker, previous);
	else if (mark->is_function && is_plain_heading(line))
		count_miss(checker, mark);
}

/* The cheapest check, and the one that most other texts fail at once. */
static void find_empty_lines(struct checker *checker, const landmark_vec *marks)
{
	for (size_t i = 0; i < marks->count && checker->fit.level != FIT_NONE; i++) {
		const struct landmark *mark = &marks->items[i];

		job_poll_at(i);
		if (mark->line < checker->first_line ||
		    has_code(source_text_trimmed_line(checker->text, mark->line)))
			continue;
		if (checker->on_empty_line && checker->on_empty_line->line != mark->line)
			rule_out(checker, checker->on_empty_line);
		else if (mark->is_function)
			rule_out(checker, mark);
		checker->on_empty_line = mark;
	}
}

static void check_each(struct checker *checker, const landmark_vec *marks)
{
	for (size_t i = 0; i < marks->count && checker->fit.level != FIT_NONE; i++) {
		const struct landmark *mark = &marks->items[i];
		struct source_line line = source_text_trimmed_line(checker->text, mark->line);

		job_poll_at(i);
		if (mark->line < checker->first_line || !has_code(line))
			continue;
		/* Some compilers count a byte order mark among the columns. */
		if (mark->line > 1 && !is_at_a_token(line, mark->column))
			count_miss(checker, mark);
		if (mark->name)
			check_name(checker, mark, line);
	}
}

static bool all_fit_from(const struct source_text *text, const landmark_vec *marks, uint32_t first,
			 int64_t shift)
{
	vec_each (mark, marks) {
		if (mark->line < first)
			continue;
		struct source_line line =
			source_text_trimmed_line(text, (uint32_t)(mark->line + shift));

		if (!has_code(line) || !is_at_a_token(line, mark->column))
			return false;
	}
	return true;
}

/* A dense file can have no empty line to give a shift away, and only one name after it. */
static bool is_end_shifted(const struct source_text *text, const struct landmarks *landmarks,
			   const struct landmark *name)
{
	for (int64_t shift = -FARTHEST_SHIFT; shift <= FARTHEST_SHIFT; shift++)
		if (is_at(text, name, shift) &&
		    all_fit_from(text, &landmarks->names, name->line, shift) &&
		    all_fit_from(text, &landmarks->code, name->line, shift))
			return true;
	return false;
}

/*
 * An amalgamation names each part with `#line`, and the data that it adds after the last part seems
 * to be declared beyond that file's end. Data there that a unit never names is no part of its code.
 */
static landmark_vec without_appended_data(const struct source_text *text, const char *path,
					  landmark_vec names)
{
	bool is_unit = starts_with(strrchr(path, '.'), ".c");

	while (is_unit && names.count && vec_last(&names)->line > text->line_count &&
	       !vec_last(&names)->is_function &&
	       !line_has_word((struct source_line){text->bytes, text->size},
			      word_of(vec_last(&names)->name)))
		job_poll_at(--names.count);
	return names;
}

static struct text_fit check_landmarks(struct binary *binary, const struct source_file *file,
				       const struct source_text *text)
{
	struct landmarks *landmarks =
		is_compiled_as_written(file->path) ? functions_landmarks(binary, file) : NULL;
	/* rustc writes the `main` of tests and benchmarks itself, and puts it on line 1. */
	struct checker checker = {.text = text,
				  .fit.level = FIT_LANDMARKS,
				  .first_line = ends_with(file->path, ".rs") ? 2 : 1};

	if (!landmarks || (!landmarks->names.count && !landmarks->code.count))
		return (struct text_fit){.level = FIT_UNKNOWN};
	if (landmarks->fitting_text == text->hash)
		return checker.fit;
	landmark_vec names = without_appended_data(text, file->path, landmarks->names);

	find_empty_lines(&checker, &names);
	find_empty_lines(&checker, &landmarks->code);
	check_each(&checker, &names);
	check_each(&checker, &landmarks->code);
	if (checker.fit.level == FIT_LINES && checker.last_missed &&
	    is_end_shifted(text, landmarks, checker.last_missed))
		rule_out(&checker, checker.last_missed);
	/* One empty line alone may be a compiler's slip. */
	if (checker.on_empty_line && checker.fit.level == FIT_LINES)
		rule_out(&checker, checker.on_empty_line);
	else if (checker.on_empty_line && checker.fit.level != FIT_NONE)
		count_miss(&checker, checker.on_empty_line);
	/* An imported profile knows only its sampled lines, which many a wrong text has too. */
	if (checker.fit.level == FIT_LANDMARKS && binary_description(binary))
		return (struct text_fit){.level = FIT_UNKNOWN};
	if (checker.fit.level == FIT_LANDMARKS)
		landmarks->fitting_text = text->hash;
	return checker.fit;
}

/* Whether a `#line N "NAME"` gives the lines after it other numbers in their own file. */
static bool renumbers_itself(const struct source_text *text, const char *path)
{
	struct source_line name = {base_name(path), strlen(base_name(path))};

	for (uint32_t number = 1; number <= text->line_count; number++) {
		struct source_line line =
			source_line_unindented(source_text_trimmed_line(text, number));
		char true_number[16];

		job_poll_at(number);
		if (!line_starts_with(line, "#line ") ||
		    (has_byte_of(line, "\"") && !contains(line, name)))
			continue;
		snprintf(true_number, sizeof(true_number), "%u", number + 1);
		if (!line_has_word(line, (struct source_line){true_number, strlen(true_number)}))
			return true;
	}
	return false;
}

struct text_fit fit_check(struct binary *binary, const struct source_file *file,
			  const struct source_text *text)
{
	if (file->has_md5)
		return (struct text_fit){
			.level = source_text_has_md5(text, file->md5) ? FIT_CHECKSUM : FIT_NONE};
	struct text_fit fit = check_landmarks(binary, file, text);

	/* Generators such as flex can miscount their own lines, and the compiler believes them. */
	return fit.level < FIT_UNKNOWN && renumbers_itself(text, file->path)
		       ? (struct text_fit){.level = FIT_UNKNOWN}
		       : fit;
}

uint64_t fit_evidence_hash(struct binary *binary, const struct source_file *file)
{
	return file->has_md5 ? hash_bytes(file->md5, sizeof(file->md5), 0)
			     : functions_landmarks(binary, file)->hash;
}

const char *fit_describe(struct pool *pool, struct text_fit fit)
{
	if (!fit.line)
		return "its checksum differs";
	if (fit.level == FIT_LINES)
		return pool_printf(pool, "line %u differs", fit.line);
	return fit.name ? pool_printf(pool, "line %u does not declare `%s`", fit.line, fit.name)
			: pool_printf(pool, "line %u has no code", fit.line);
}

bool fit_is_version(struct binary *binary, const struct source_file *file,
		    const struct source_text *text)
{
	/* The JVM's path is a class's package and name, and no other project has those. */
	if (binary_is_jit(binary))
		return *file->path != '/';
	const struct landmarks *landmarks = functions_landmarks(binary, file);
	size_t sought = 0, found = 0, stride = landmarks->names.count / NAMES_OF_A_VERSION + 1;

	for (size_t i = 0; i < landmarks->names.count; i += stride) {
		struct source_line name = word_of(landmarks->names.items[i].name);

		sought++;
		found += line_has_word((struct source_line){text->bytes, text->size}, name);
	}
	return 2 * found > sought;
}

static bool is_comment(struct source_line line)
{
	return !has_code(line) || line_starts_with(line, "* ") || line_starts_with(line, "**") ||
	       line_starts_with(line, "*/") || (line.size == 1 && line_starts_with(line, "*"));
}

uint32_t fit_first_difference(const struct source_text *a, const struct source_text *b)
{
	for (uint32_t number = 1;
	     a->hash != b->hash && number <= GREATER(a->line_count, b->line_count); number++) {
		struct source_line x = source_line_unindented(source_text_trimmed_line(a, number));
		struct source_line y = source_line_unindented(source_text_trimmed_line(b, number));

		if ((x.size != y.size || (x.size && memcmp(x.bytes, y.bytes, x.size) != 0)) &&
		    !(is_comment(x) && is_comment(y)))
			return number;
	}
	return 0;
}
