#include "source/build_options.h"

#include <fnmatch.h>

#include "base/buffer.h"
#include "base/job.h"

/* What parts the words of a producer, and those of a line in a build file. */
#define SPACES " "
#define PUNCTUATION " \t\"'(),;[]\\"

enum {
	/* Each changed line is compared with all others, and a generated build file has thousands.
	 */
	MOST_LINES = 2000
};

static bool fits_any(const char *text, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, text, 0) == 0)
			return true;
	return false;
}

/* An option also follows the `=` of an assignment. */
static bool has_word(const char *text, const char *word, size_t length)
{
	for (const char *at = text; (at = memmem(at, strlen(at), word, length)); at++)
		if ((at == text || strchr(PUNCTUATION "=", at[-1])) &&
		    strchr(PUNCTUATION, at[length]))
			return true;
	return false;
}

static bool can_change_code(const char *word)
{
	static const char *const harmless[] = {"-g*",
					       "-W*",
					       "-w",
					       "-pedantic*",
					       "-pipe",
					       "*/*",
					       "-f*diagnostic*",
					       "-f*error*",
					       "-f*message*",
					       "-f*debug*",
					       "-f*dwarf*",
					       "-f*var-tracking*",
					       "-f*dump*",
					       "-f*-report*",
					       "-fopt-info*",
					       "-frandom-seed*",
					       "-frecord-*",
					       "-f*-backtrace-limit*",
					       "-f*-depth*",
					       "-f*show-*",
					       "-fstack-usage",
					       "-fpermissive",
					       "-f*color*",
					       "-fverbose-asm",
					       NULL};

	return !fits_any(word, harmless);
}

const char *build_options_beyond(struct pool *pool, const char *own, const char *other)
{
	struct buffer words = {.pool = pool};

	for (; *own; own += strspn(own, SPACES)) {
		size_t length = strcspn(own, SPACES);
		const char *word = pool_strndup(pool, own, length);

		if (length && can_change_code(word) && !has_word(other, word, length))
			buffer_printf(&words, "%s%s", words.count ? " " : "", word);
		own += length;
	}
	return buffer_text(&words);
}

static bool is_build_file(const char *path)
{
	static const char *const names[] = {
		"*[Mm]akefile*", "*.mk",	"*.mak",       "CMakeLists.txt",
		"*.cmake",	 "meson*",	"configure*",  "build.*",
		"BUILD*",	 "*.bzl",	".bazelrc",    "SCons*",
		"Cargo.toml",	 "config.toml", "[Jj]ustfile", NULL};

	return fits_any(base_name(path), names);
}

range_line_vec build_options_changed_lines(struct revision_range *range)
{
	range_line_vec lines =
		range ? revision_range_lines(range, is_build_file) : (range_line_vec){0};

	lines.count = LESSER(lines.count, (size_t)MOST_LINES);
	return lines;
}

/* Whether the lines of one side have the word more often than those of the other. */
static bool is_gained(const range_line_vec *lines, enum line_side side, const char *word,
		      size_t length)
{
	long balance = 0;

	job_poll();
	vec_each (line, lines)
		if (has_word(line->text, word, length))
			balance += line->side == side ? 1 : -1;
	return balance > 0;
}

const struct range_line *build_options_line_of(const range_line_vec *lines, const char *removed,
					       const char *added)
{
	const enum line_side sides[] = {LINE_NEW, LINE_OLD};

	for (size_t i = 0; i < COUNT_OF(sides); i++)
		for (const char *word = sides[i] == LINE_NEW ? added : removed; *word;
		     word += strspn(word, SPACES)) {
			size_t length = strcspn(word, SPACES);
			bool is_new = *word == '-' && is_gained(lines, sides[i], word, length);

			vec_each (line, lines)
				if (is_new && line->side == sides[i] &&
				    has_word(line->text, word, length))
					return line;
			word += length;
		}
	return NULL;
}

/* gcc records all but macros, Go its few flags, and clang and rustc none. */
static const char *const *unrecorded_by(const char *producer)
{
	static const char *const of_rust[] = {"*opt-level*",
					      "lto",
					      "lto=*",
					      "*codegen-units*",
					      "*target-cpu*",
					      "*target-feature*",
					      "*debug-assertions*",
					      "*overflow-checks*",
					      NULL};
	static const char *const of_clang[] = {"-O*", "-f*", "-m*", "-[DU]*", NULL};
	static const char *const of_gcc[] = {"-[DU]*", NULL}, *const none[] = {NULL};

	if (strstr(producer, "rustc"))
		return of_rust;
	if (starts_with(producer, "Go "))
		return none;
	return strstr(producer, " -") ? of_gcc : of_clang;
}

/* In Cargo's files the option is a key, so its whole line is what is gained. */
static bool changes_option(struct pool *pool, const range_line_vec *lines,
			   const struct range_line *line, const char *const *patterns)
{
	SCRATCH_POOL(scratch, pool);

	for (const char *at = line->text; *at && *at != '#'; at += strspn(at, PUNCTUATION)) {
		size_t length = strcspn(at, PUNCTUATION);
		const char *word = pool_strndup(scratch, at, length);

		if (fits_any(word, patterns) && can_change_code(word) &&
		    is_gained(lines, line->side, at, at == line->text ? strlen(at) : length))
			return true;
		at += length;
	}
	return false;
}

const struct range_line *build_options_unrecorded(struct pool *pool, const range_line_vec *lines,
						  const char *producer)
{
	const struct range_line *removed = NULL;

	vec_each (line, lines) {
		if ((line->side == LINE_OLD && removed) ||
		    !changes_option(pool, lines, line, unrecorded_by(producer)))
			continue;
		if (line->side == LINE_NEW)
			return line;
		removed = line;
	}
	return removed;
}
