#include "query/explain/cause_places.h"

#include "proto/protocol.h"
#include "source/package.h"

enum {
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

	return (struct cause_place){site->file == NO_ID ? NULL : path_of(query, site->file),
				    site->line, site->line,
				    pairs_last_function(query, site->source_function)->entry->name};
}

/* A constant within a type is better known by its own name. */
static const struct lexeme *defined_name(const struct difference *difference)
{
	const struct source_item *item = difference_item(difference);

	if (!item)
		return NULL;
	difference_each_line (line, difference, source_hunk_side(&difference->hunk))
		lexeme_each (word, line)
			if (item->kind == ITEM_TYPE && word->kind == LEXEME_WORD &&
			    lexeme_is_assigned(word, line))
				return word;
	return item->name ? item->name : item->alias;
}

/* Debug information has a function's whole name, with its class, where the text has only the end.
 */
static const char *name_of_hunk(const struct suspects *suspects,
				const struct difference *difference)
{
	const char *own =
		lexeme_text(suspects->pool, difference->texts[source_hunk_side(&difference->hunk)],
			    defined_name(difference));
	uint32_t site =
		difference->kind == CAUSE_EDIT ? suspects_site_around(suspects, difference) : NO_ID;
	const char *sampled =
		site == NO_ID ? NULL
			      : place_of_site(suspects, &suspects->sites.list.items[site]).symbol;

	return sampled && (!own || strstr(sampled, own)) ? sampled : own;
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

static const struct source_text *text_on(const struct difference *difference, enum line_side side)
{
	return difference->texts[side] ? difference->texts[side]->text : NULL;
}

/* A line by which an edit is known in other files and commits. */
struct edit_mark {
	struct source_line text; /* empty if it has none */
	enum line_side side;
	uint32_t line;
};

/* The longest line that one side has more often than the other; the line of the growth if it can
 * be. */
static struct edit_mark mark_of(const struct difference *difference, uint32_t centre)
{
	struct edit_mark best = {0};
	size_t best_size = 0;

	for (enum line_side side = LINE_OLD; side <= LINE_NEW; side++)
		for (size_t i = 0; i < difference->hunk.lines[side].count; i++) {
			uint32_t number = difference->hunk.lines[side].items[i];
			struct source_line line = source_line_unindented(
				source_text_trimmed_line(text_on(difference, side), number));
			size_t size = side == LINE_NEW && number == centre ? SIZE_MAX : line.size;

			if (size > best_size && (i < MOST_LINES_TRIED || size == SIZE_MAX) &&
			    source_count_line(text_on(difference, side), line) >
				    source_count_line(text_on(difference, !side), line)) {
				best = (struct edit_mark){line, side, number};
				best_size = size;
			}
		}
	return best;
}

static const char *source_path(struct query *query, const struct difference *difference,
			       enum line_side side)
{
	uint32_t file = difference->files[side];

	return pairs_source(query, file,
			    query->pairs.files.items[file].sides[side].file ? side : !side)
		->path;
}

/* A file that git does not track was generated. The edit is the one tracked line like its mark. */
static const struct range_line *
original_of(struct edits *edits, const struct difference *difference, struct edit_mark *mark)
{
	const char *path = source_path(edits->query, difference, LINE_NEW);
	const struct range_line *found = NULL;

	if (!edits->range || !path || revision_range_tracks(edits->range, path))
		return NULL;
	*mark = mark_of(difference, 0);
	vec_each (line, revision_range_all_lines(edits->range)) {
		if (!mark->text.size || line->side != mark->side ||
		    !source_lines_are_alike((struct source_line){line->text, strlen(line->text)},
					    mark->text))
			continue;
		if (found && found->path != line->path)
			return NULL;
		found = found ? found : line;
	}
	return found;
}

static struct cause_place place_of_hunk(const struct suspects *suspects,
					const struct difference *difference)
{
	const struct source_hunk *hunk = &difference->hunk;
	struct cause_place place = {path_of(suspects->edits->query, difference->files[LINE_NEW]),
				    .symbol = name_of_hunk(suspects, difference)};
	struct edit_mark mark;
	const struct range_line *original = original_of(suspects->edits, difference, &mark);

	if (original) {
		uint32_t above = mark.side == LINE_NEW ? mark.line - hunk->first : 0;

		place.path = original->path;
		place.first = original->line - LESSER(above, original->line - 1);
		place.last = place.first + hunk->last - hunk->first;
	} else if (difference->texts[LINE_NEW]) {
		uint32_t end = GREATER(text_on(difference, LINE_NEW)->line_count, 1);

		place.first = LESSER(hunk->first, end);
		place.last = LESSER(hunk->last, end);
	} else {
		/* A file that is gone has only its old numbers. */
		place.first = hunk->lines[LINE_OLD].items[0];
		place.last = *vec_last(&hunk->lines[LINE_OLD]);
	}
	return place;
}

/* Of a difference that is no hunk; NULL if it is not known. */
static const struct range_line *line_of(const struct suspects *suspects,
					const struct difference *difference)
{
	return difference->package
		       ? package_line_of(suspects->edits->range,
					 (struct package){difference->package,
							  difference->settings[LINE_NEW]})
		       : difference->line;
}

struct cause_place place_of_difference(const struct suspects *suspects,
				       const struct difference *difference)
{
	if (cause_kind_is_hunk(difference->kind))
		return place_of_hunk(suspects, difference);

	const struct stack_site *site = &suspects->sites.list.items[difference->site];
	const struct range_line *line = line_of(suspects, difference);

	return line ? (struct cause_place){line->path, line->line, line->line, NULL}
		    : place_of_function(suspects->edits->query,
					difference->package ? site->source_function : site->host);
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

static struct commit_question quote_line(struct pool *pool, const struct range_line *line,
					 struct cause *cause)
{
	vec_push(pool, &cause->excerpts[line->side],
		 pool_strndup(pool, line->text, LONGEST_EXCERPT_LINE));
	return (struct commit_question){line->path, .line = {line->text, strlen(line->text)},
					.was_added = line->side == LINE_NEW};
}

static struct commit_question quote_hunk(struct edits *edits, const struct difference *difference,
					 struct cause *cause)
{
	struct query *query = edits->query;
	uint32_t centre = same_text(cause->via.path, cause->place.path) ? cause->via.first : 0;
	struct edit_mark mark = mark_of(difference, centre);
	const struct range_line *original = original_of(edits, difference, &(struct edit_mark){0});

	for (enum line_side side = LINE_OLD; side <= LINE_NEW; side++)
		cause->excerpts[side] = excerpt_of(
			query->pool, text_on(difference, side), &difference->hunk.lines[side],
			side == LINE_NEW && centre <= difference->hunk.last ? centre : 0);
	return (struct commit_question){original ? original->path
						 : source_path(query, difference, LINE_NEW),
					source_path(query, difference, LINE_OLD), .line = mark.text,
					.was_added = mark.side == LINE_NEW};
}

void quote_difference(const struct suspects *suspects, const struct difference *difference,
		      struct cause *cause)
{
	struct query *query = suspects->edits->query;
	const char *before = pairs_revision(query, 0), *after = pairs_revision(query, 1);
	const struct range_line *line = line_of(suspects, difference);
	struct commit_question question = {0};

	if (cause_kind_is_hunk(difference->kind))
		question = quote_hunk(suspects->edits, difference, cause);
	else if (line)
		question = quote_line(query->pool, line, cause);
	question.before = before ? before : "HEAD";
	question.after = after ? after : "HEAD";
	if (question.path && question.line.size && (before || after))
		cause->commit = commit_search(query->pool, &question);
}
