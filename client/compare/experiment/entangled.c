#include "client/compare/experiment/entangled.h"

#include <ctype.h>

#include "client/base/folders.h"
#include "client/compare/experiment/search.h"

/* A name that more edits add or remove is too common to point to any. */
#define MOST_EDITS_OF_A_NAME 24
#define MOST_NAMES 16
/* Foreseeing takes time with the square of the edits. */
#define MOST_EDITS_FORESEEN 5000
#define NEARBY_LINES 30

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strstr(at, word)); at++)
		if ((at == text || !is_of_word(at[-1])) && !is_of_word(at[strlen(word)]))
			return true;
	return false;
}

/* Tools quote the names that they complain of, or put them last, after a colon. */
static void add_names_of_line(const char *line, struct command_line *names)
{
	const char *last_part = strrchr(line, ':');
	bool has_quotes = strpbrk(line, "'`") || strstr(line, "‘"), is_quoted = false;

	for (const char *at = line; *at && names->count < MOST_NAMES;) {
		size_t length = 0;

		while (is_of_word(at[length]))
			length++;
		if (length > 1 && !isdigit((unsigned char)*at) &&
		    (has_quotes ? is_quoted : last_part && at > last_part))
			command_line_add(names, text_copy(at, length));
		if (strchr("'`", *at) || starts_with(at, "‘") || starts_with(at, "’"))
			is_quoted = !is_quoted;
		at += GREATER(length, 1);
	}
}

static struct command_line names_in_errors(const char *errors)
{
	static const char *const signs[] = {"error",	 "undefined",		"undeclared",
					    "no rule",	 "multiple definition", "not used",
					    "redeclared"};
	struct command_line names = {0};
	char *rest = text_format("%s", errors);

	for (const char *line; (line = strsep(&rest, "\n"));)
		for (size_t i = 0; i < COUNT_OF(signs); i++)
			if (strcasestr(line, signs[i])) {
				add_names_of_line(line, &names);
				break;
			}
	return names;
}

/* With `must_differ`, only one side of the edit has the name. */
static bool concerns(const struct edits *edits, const struct edit *edit, const char *name,
		     bool must_differ)
{
	if (!edit->is_hunk)
		return starts_with(base_name(edit_path(edits, edit)), text_format("%s.", name));
	bool had = has_word(edit->texts[FAST], name), has = has_word(edit->texts[SLOW], name);

	return must_differ ? had != has : had || has;
}

static bool add_by_names(const struct edits *edits, bool *set, const bool *within,
			 const struct command_line *names, bool must_differ)
{
	bool *found = memory_get(edits->count + 1), has_added = false;

	for (size_t name = 0; name < names->count; name++) {
		size_t count = 0;

		for (size_t i = 0; i < edits->count; i++)
			count += found[i] =
				within[i] && !set[i] &&
				concerns(edits, &edits->list[i], names->words[name], must_differ);
		for (size_t i = 0; count <= MOST_EDITS_OF_A_NAME && i < edits->count; i++) {
			has_added |= found[i];
			set[i] |= found[i];
		}
	}
	return has_added;
}

static bool add_neighbours(const struct edits *edits, bool *set, const bool *within,
			   size_t distance)
{
	bool *before = set_copy(set, edits->count), has_added = false;

	for (size_t i = 0; i < edits->count; i++) {
		struct line_span lines = edits->list[i].lines[SLOW];

		for (size_t j = 0; before[i] && j < edits->count; j++)
			if (!set[j] && within[j] && edits->list[j].file == edits->list[i].file &&
			    edit_is_at(&edits->list[j], lines.first + 1, lines.first + lines.count,
				       distance))
				has_added = set[j] = true;
	}
	return has_added;
}

bool entangled_widen(const struct edits *edits, bool *set, const bool *within, const char *errors)
{
	struct command_line names = names_in_errors(errors);

	return add_by_names(edits, set, within, &names, true) ||
	       add_by_names(edits, set, within, &names, false) ||
	       add_neighbours(edits, set, within, NEARBY_LINES) ||
	       add_neighbours(edits, set, within, SIZE_MAX / 2);
}

/* The edit `definer` has the name only on `side`. */
static void add_needs_of_name(const struct edits *edits, size_t definer, size_t side,
			      const char *name, struct edit_needs *needs)
{
	size_t before = needs->count;

	for (size_t user = 0; user < edits->count; user++) {
		const char *const *texts = edits->list[user].texts;

		if (user != definer && has_word(texts[side], name) && !has_word(texts[!side], name))
			*APPEND(needs->list, needs->count) =
				side == SLOW ? (struct edit_need){definer, user}
					     : (struct edit_need){user, definer};
	}
	if (needs->count - before > MOST_EDITS_OF_A_NAME)
		needs->count = before;
}

struct edit_needs entangled_foresee(const struct edits *edits)
{
	struct edit_needs needs = {0};

	for (size_t i = 0; edits->count <= MOST_EDITS_FORESEEN && i < edits->count; i++)
		for (size_t side = 0; side < 2; side++)
			for (const char *line = edits->list[i].texts[side]; *line;
			     line = strchrnul(line, '\n'), line += *line != 0) {
				const char *name = name_defined_by(line);

				if (name && !has_word(edits->list[i].texts[!side], name))
					add_needs_of_name(edits, i, side, name, &needs);
			}
	return needs;
}

void entangled_close(const struct edit_needs *needs, bool *set, const bool *within)
{
	for (bool has_added = true; has_added;) {
		has_added = false;
		for (const struct edit_need *need = needs->list; need < needs->list + needs->count;
		     need++)
			if (set[need->edit] && within[need->needed] && !set[need->needed])
				has_added = set[need->needed] = true;
	}
}
