#include "query/explain/cause_places.h"

#include <ctype.h>

enum {
	EXCERPT_LINES = 4,
	LONGEST_EXCERPT_LINE = 300,
	MOST_LINES_TRIED = 40, /* as the mark by which a commit is sought */
};

static const char *path_of(struct query *query, uint32_t file)
{
	uint32_t side = pairs_last_side_of_file(query, file);

	return pairs_shown_path(query, &query->pairs.files.items[file].sides[side], side);
}

struct cause_place place_of_site(const struct suspects *suspects, const struct stack_site *site)
{
	struct query *query = suspects->edits->query;
	uint32_t line = site->new_line == NO_ID ? 0 : site->new_line;

	return (struct cause_place){site->file == NO_ID ? NULL : path_of(query, site->file), line,
				    line,
				    pairs_last_function(query, site->source_function)->entry->name};
}

/* A constant within a type is better known by its own name. */
static const struct lexeme *defined_name(const struct source_hunks *hunks,
					 const struct source_hunk *hunk)
{
	const struct source_item *item = source_hunk_item(hunks, hunk);
	enum line_side side = source_hunk_side(hunk);

	if (!item)
		return NULL;
	vec_each (line, &hunk->lines[side]) {
		struct lexeme_range range =
			lexemes_of_lines(&hunks->items[side]->lexemes, *line, *line);

		lexeme_each (lexeme, range)
			if (item->kind == ITEM_TYPE && lexeme->kind == LEXEME_WORD &&
			    lexeme_is_assigned(lexeme, range))
				return lexeme;
	}
	return item->name ? item->name : item->alias;
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = strstr(text, word); at; at = strstr(at + 1, word))
		if (!isalnum((unsigned char)at[strlen(word)]) && at[strlen(word)] != '_')
			return true;
	return false;
}

/* The debug information has a function's whole name, with its class, where the text has only the
 * end. */
static const char *name_of_hunk(const struct suspects *suspects,
				const struct difference *difference)
{
	const struct source_hunks *hunks = suspects_hunks(suspects, difference->file);
	const struct source_hunk *hunk = &hunks->list.items[difference->hunk];
	const char *own = lexeme_text(suspects->pool, hunks->items[source_hunk_side(hunk)],
				      defined_name(hunks, hunk));

	vec_each (site, &suspects->sites->list) {
		if (difference->kind != CAUSE_EDIT || site->file != difference->file ||
		    site->item == NO_ID || site->item != hunk->items[LINE_NEW])
			continue;
		const char *sampled = place_of_site(suspects, site).symbol;

		if (sampled && (!own || has_word(sampled, own)))
			return sampled;
	}
	return own;
}

struct cause_place place_of_function(struct query *query, uint32_t function)
{
	const struct function_member *member = pairs_last_function(query, function);
	const struct function *source = member->entry->function;
	struct cause_place place = {.symbol = member->entry->name};

	if (source && source->file) {
		place.path = pairs_shown_path(
			query,
			&(struct file_member){.file = source->file, .binary = member->binary},
			(uint32_t)(member - query->pairs.functions.items[function].sides));
		place.first = place.last = source->line;
	}
	return place;
}

struct cause_place place_of_difference(const struct suspects *suspects,
				       const struct difference *difference)
{
	struct query *query = suspects->edits->query;

	if (difference->hunk == NO_ID)
		return place_of_function(query, suspects->sites->list.items[difference->site].host);

	const struct source_hunks *hunks = suspects_hunks(suspects, difference->file);
	const struct source_hunk *hunk = &hunks->list.items[difference->hunk];
	struct cause_place place = {path_of(query, difference->file),
				    .symbol = name_of_hunk(suspects, difference)};

	if (hunks->items[LINE_NEW]) {
		uint32_t end = GREATER(hunks->items[LINE_NEW]->text->line_count, 1);

		place.first = LESSER(hunk->first, end);
		place.last = LESSER(hunk->last, end);
	} else {
		/* A file that is gone has only its old numbers. */
		place.first = hunk->lines[LINE_OLD].items[0];
		place.last = *vec_last(&hunk->lines[LINE_OLD]);
	}
	return place;
}

/* Of a long hunk, the lines around the one that the change goes through. */
static text_vec excerpt_of(struct pool *pool, const struct source_text *text, const id_vec *lines,
			   uint32_t centre)
{
	text_vec excerpt = {0};
	size_t first = 0;

	while (first + EXCERPT_LINES < lines->count && lines->items[first + 1] < centre)
		first++;
	for (size_t i = first; i < LESSER(first + EXCERPT_LINES, lines->count); i++) {
		struct source_line line = source_text_trimmed_line(text, lines->items[i]);

		vec_push(pool, &excerpt,
			 pool_strndup(pool, line.bytes,
				      LESSER(line.size, (size_t)LONGEST_EXCERPT_LINE)));
	}
	return excerpt;
}

static const struct source_text *text_on(const struct source_hunks *hunks, enum line_side side)
{
	return hunks->items[side] ? hunks->items[side]->text : NULL;
}

/* The longest line that one side has more often than the other; the line of the growth if it can
 * be. */
static struct commit_question mark_of(const struct source_hunks *hunks,
				      const struct source_hunk *hunk, uint32_t centre)
{
	struct commit_question best = {0};
	size_t best_size = 0;

	for (enum line_side side = LINE_OLD; side <= LINE_NEW; side++)
		for (size_t i = 0; i < hunk->lines[side].count; i++) {
			uint32_t number = hunk->lines[side].items[i];
			struct source_line line = source_line_unindented(
				source_text_trimmed_line(text_on(hunks, side), number));
			size_t size = side == LINE_NEW && number == centre ? SIZE_MAX : line.size;

			if (size > best_size && (i < MOST_LINES_TRIED || size == SIZE_MAX) &&
			    source_count_line(text_on(hunks, side), line) >
				    source_count_line(
					    text_on(hunks, side == LINE_OLD ? LINE_NEW : LINE_OLD),
					    line)) {
				best = (struct commit_question){.line = line,
								.was_added = side == LINE_NEW};
				best_size = size;
			}
		}
	return best;
}

void quote_hunk(const struct suspects *suspects, const struct difference *difference,
		struct cause *cause)
{
	struct query *query = suspects->edits->query;
	const struct source_hunks *hunks = suspects_hunks(suspects, difference->file);
	const struct source_hunk *hunk = &hunks->list.items[difference->hunk];
	uint32_t centre = same_text(cause->via.path, cause->place.path) ? cause->via.first : 0;

	for (enum line_side side = LINE_OLD; side <= LINE_NEW; side++)
		cause->excerpts[side] =
			excerpt_of(query->pool, text_on(hunks, side), &hunk->lines[side],
				   side == LINE_NEW && centre <= hunk->last ? centre : 0);
	if (!pairs_revision(query, 0) && !pairs_revision(query, 1))
		return;

	struct commit_question question = mark_of(hunks, hunk, centre);

	question.path = pairs_source(query, difference->file,
				     pairs_last_side_of_file(query, difference->file))
				->path;
	question.before = pairs_revision(query, 0) ? pairs_revision(query, 0) : "HEAD";
	question.after = pairs_revision(query, 1) ? pairs_revision(query, 1) : "HEAD";
	if (question.line.size)
		cause->commit = commit_search(query->pool, &question);
}
