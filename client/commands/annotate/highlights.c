#include "client/commands/annotate/highlights.h"

#include <math.h>
#include <stdlib.h>

#include "client/base/memory.h"
#include "client/base/text.h"

enum {
	MOST_HUNKS = 3,
	MOST_OTHER_LINES = 3,
	/* Of each sign. */
	MOST_LINES_OF_HUNK = 4,
};

static bool changed_surely(const cJSON *owner)
{
	return json_flag(json_item(owner, "sides", 1), "children_significant");
}

static double inclusive_change(const cJSON *owner)
{
	return json_number(json_item(owner, "sides", 1), "children_change");
}

static const cJSON *hunk_of(const cJSON *result, const cJSON *row)
{
	return json_has(row, "hunk") ? json_item(result, "hunks", (size_t)json_number(row, "hunk"))
				     : NULL;
}

static void put_highlight(struct table *table, struct scale scale, const cJSON *owner,
			  const char *place, const char *text)
{
	double change = inclusive_change(owner);

	table_row(table, STYLE_PLAIN);
	table_figure(table, COLUMN("With children", NULL, 0),
		     owner ? figure_change(scale, change) : NULL, change);
	table_style(table, change > 0 ? STYLE_WORSE : STYLE_BETTER);
	table_text(table, COLUMN("Where", NULL, COLUMN_PATH), place ? base_name(place) : NULL);
	table_text(table, COLUMN("What changed most", NULL, COLUMN_PROSE), text);
}

static const char *signed_text(char sign, const cJSON *row, const char *key)
{
	const char *text = json_text(row, key, "");

	return text_format("%c %s", sign, text_expand_tabs(text + strspn(text, " \t")));
}

/* Adds the lines that a hunk took out, with the sign `-`, or those that it put in, with `+`. */
static void list_texts(const cJSON *result, const cJSON *hunk, char sign, cJSON *texts)
{
	const cJSON *rows = json_get(result, "lines"), *row;
	size_t count = 0;

	cJSON_ArrayForEach (row, rows) {
		const char *status = json_text(row, "status", "");
		bool is_old_text = sign == '-' && same_text(status, "edited");

		if (hunk_of(result, row) != hunk ||
		    same_text(status, sign == '-' ? "added" : "removed"))
			continue;
		if (count++ < MOST_LINES_OF_HUNK)
			cJSON_AddItemToArray(
				texts, cJSON_CreateString(signed_text(
					       sign, row, is_old_text ? "old_text" : "text")));
	}
	if (count > MOST_LINES_OF_HUNK)
		cJSON_AddItemToArray(texts, cJSON_CreateString(text_format("%c ...", sign)));
}

static void put_hunk(struct table *table, struct scale scale, const cJSON *result,
		     const cJSON *hunk)
{
	cJSON *texts = cJSON_CreateArray();
	const char *place = keys_place(hunk);
	const cJSON *text;

	if (json_number(hunk, "end_line") > json_number(hunk, "line"))
		place = text_format("%s-%.0f", place, json_number(hunk, "end_line"));
	list_texts(result, hunk, '-', texts);
	list_texts(result, hunk, '+', texts);
	cJSON_ArrayForEach (text, texts)
		put_highlight(table, scale, text == texts->child ? hunk : NULL,
			      text == texts->child ? place : NULL, text->valuestring);
}

static int greatest_change_first(const void *left, const void *right)
{
	const cJSON *a = *(const cJSON *const *)left, *b = *(const cJSON *const *)right;

	return COMPARE(fabs(inclusive_change(b)), fabs(inclusive_change(a)));
}

static void put_other_lines(struct table *table, struct scale scale, const cJSON *result)
{
	const cJSON *rows = json_get(result, "lines"), *row, **changed = NULL;
	size_t count = 0;

	cJSON_ArrayForEach (row, rows)
		if (changed_surely(row) && !json_has(row, "hunk") && json_number(row, "line") > 0)
			*APPEND(changed, count) = row;
	if (count)
		qsort(changed, count, sizeof(const cJSON *), greatest_change_first);
	for (size_t i = 0; i < LESSER(count, (size_t)MOST_OTHER_LINES); i++)
		put_highlight(table, scale, changed[i], keys_place(changed[i]),
			      signed_text(' ', changed[i], "text"));
}

void highlights_print(const struct answer *answer)
{
	const cJSON *hunks = json_get(answer->result, "hunks"), *hunk;
	const cJSON *shortened = json_get(answer->result, "shortened");
	struct scale scale = shortened
				     ? scale_for(common_unit(answer->result),
						 json_number(shortened, "largest_children_period"))
				     : rows_scale(answer->result, "lines", "children_period");
	struct table *table = table_create(answer->view);
	size_t sure = 0;

	cJSON_ArrayForEach (hunk, hunks)
		if (changed_surely(hunk) && sure++ < MOST_HUNKS)
			put_hunk(table, scale, answer->result, hunk);
	put_other_lines(table, scale, answer->result);
	if (table->row_count)
		table_print(table);
	if (sure > MOST_HUNKS)
		view_note(answer->view, STYLE_PLAIN, "%s changed the cost too.",
			  figure_plural((double)(sure - MOST_HUNKS), "smaller edit"));
	if (json_count(answer->result, "hunks") > sure)
		view_note(answer->view, STYLE_DIM,
			  "%s here showed no change that could be told from noise.",
			  figure_plural((double)(json_count(answer->result, "hunks") - sure),
					sure ? "other edit" : "edit"));
	if (table->row_count || json_count(answer->result, "hunks"))
		view_gap(answer->view);
}
