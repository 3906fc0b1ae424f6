#include "client/render/rows.h"

#include "client/base/memory.h"
#include "client/base/names.h"
#include "client/cli/sides.h"
#include "client/io/files.h"

#define NOTABLE_CORRECTION 0.15
#define UNKNOWN "[unknown]"

const char *keys_function(const cJSON *keys)
{
	return name_with_signature(json_text(keys, "symbol", UNKNOWN),
				   json_text(keys, "signature", ""));
}

const char *keys_place(const cJSON *keys)
{
	if (!json_has(keys, "file"))
		return NULL;
	const char *file = path_shown(json_text(keys, "file", ""));

	return json_number(keys, "line") > 0
		       ? text_format("%s:%.0f", file, json_number(keys, "line"))
		       : file;
}

/* The first side's cell, if it has another value for the key than the row has. */
static const cJSON *cell_that_differs(const cJSON *row, const char *key)
{
	const cJSON *old = json_item(row, "sides", 0);

	if (!json_flag(old, "present") || !json_has(old, key) || !json_has(row, key))
		return NULL;
	return cJSON_Compare(json_get(old, key), json_get(row, key), true) ? NULL : old;
}

static const char *function_note(const cJSON *row)
{
	size_t count = json_count(row, "sides"), inlined = 0, present = 0;
	struct builder names = {0};

	for (size_t i = 0; i < count; i++) {
		const cJSON *cell = json_item(row, "sides", i);

		present += json_flag(cell, "present");
		if (json_flag(cell, "present") && json_flag(cell, "inlined")) {
			builder_join(&names, ", ", side_name(i, count));
			inlined++;
		}
	}
	if (same_text(json_text(row, "match", NULL), "pooled"))
		return " [pooled]";
	if (!inlined)
		return "";
	return inlined == present ? " [inlined]"
				  : text_format(" [inlined in %s]", builder_text(&names));
}

const char *row_function(const cJSON *row)
{
	const cJSON *old = cell_that_differs(row, "symbol");

	return text_format("%s%s%s%s", old ? keys_function(old) : "", old ? " -> " : "",
			   keys_function(row), function_note(row));
}

static const char *key_text(const cJSON *keys, const char *key)
{
	const cJSON *value = json_get(keys, key);

	if (cJSON_IsNumber(value))
		return json_digits(value);
	const char *text = json_text(keys, key, UNKNOWN);

	return same_text(key, "file") ? path_shown(text) : text;
}

static const char *row_key(const cJSON *row, const char *key)
{
	const cJSON *old = cell_that_differs(row, key);

	return old ? text_format("%s -> %s", key_text(old, key), key_text(row, key))
		   : key_text(row, key);
}

/* Two source trees differ in every path, so a file is shown as renamed only if its name is. */
static const char *row_place(const cJSON *row)
{
	const cJSON *old = json_item(row, "sides", 0);
	const char *place = keys_place(row), *old_file = json_text(old, "file", NULL);

	if (!place)
		return UNKNOWN;
	if (cell_that_differs(row, "file") && old_file &&
	    !same_text(base_name(old_file), base_name(json_text(row, "file", ""))))
		return text_format("%s (was %s)", place, base_name(keys_place(old)));
	if (cell_that_differs(row, "line"))
		return text_format("%s (was %.0f)", place, json_number(old, "line"));
	return place;
}

static const char *row_sort_key(const cJSON *row, const char *key)
{
	if (same_text(key, "symbol"))
		return row_function(row);
	return starts_with(key, "src") ? row_place(row) : row_key(row, key);
}

const char *row_name(const cJSON *row, const cJSON *result)
{
	const cJSON *sort = json_get(result, "sort"), *key;
	struct builder others = {0};

	cJSON_ArrayForEach (key, sort)
		if (cJSON_IsString(key) && !same_text(key->valuestring, "symbol"))
			builder_join(&others, ", ", row_sort_key(row, key->valuestring));
	if (!json_lists(result, "sort", "symbol"))
		return builder_text(&others);
	return others.length ? text_format("%s in %s", row_function(row), builder_text(&others))
			     : row_function(row);
}

const char *row_fate(const cJSON *row, size_t side)
{
	bool was = json_flag(json_item(row, "sides", 0), "present");

	if (was == json_flag(json_item(row, "sides", side), "present"))
		return NULL;
	return was ? "gone" : "new";
}

bool row_is_noise(const cJSON *row)
{
	size_t count = json_count(row, "sides");

	for (size_t i = 1; i < count; i++) {
		const cJSON *cell = json_item(row, "sides", i);

		if (!cJSON_IsFalse(json_get(cell, "significant")) || !json_has(cell, "change"))
			return false;
	}
	return count > 1;
}

/* For programs: the key on its own, and in a comparison the first side's too. */
static void put_bare_key(struct table *table, const cJSON *row, const cJSON *result,
			 const char *key)
{
	bool is_number = strstr("pid tid cpu line", key) != NULL;
	size_t versions = LESSER(json_count(result, "sides"), 2);

	for (size_t i = 0; view_is_data(table->view) && i < versions; i++) {
		const cJSON *keys = i ? json_item(row, "sides", 0) : row;
		struct column column = COLUMN(NULL, i ? text_format("old_%s", key) : key, 0);

		if (is_number)
			table_figure(table, column, json_has(keys, key) ? "" : NULL,
				     json_number(keys, key));
		else
			table_text(table, column, json_text(keys, key, NULL));
	}
}

static void put_key(struct table *table, const cJSON *row, const cJSON *result, const char *key)
{
	static const struct column columns[] = {
		{"Command", "comm", COLUMN_PATH},
		{"Pid", "pid", COLUMN_FIGURE},
		{"Tid", "tid", COLUMN_FIGURE},
		{"CPU", "cpu", COLUMN_FIGURE},
		{"Binary", "dso", COLUMN_PATH},
		{"File", "srcfile", COLUMN_PATH | COLUMN_PLACE},
		{"Line", "srcline", COLUMN_PATH | COLUMN_PLACE},
	};
	struct column column = COLUMN(key, NULL, 0);

	for (size_t i = 0; i < COUNT_OF(columns); i++)
		if (same_text(columns[i].key, key))
			column = COLUMN(columns[i].title, NULL, columns[i].flags);
	if (same_text(key, "dso") && json_lists(result, "sort", "symbol"))
		column.flags |= COLUMN_OPTIONAL;
	if (!view_is_data(table->view))
		table_text(table, column, row_sort_key(row, key));
	put_bare_key(table, row, result, starts_with(key, "src") ? "file" : key);
	if (same_text(key, "srcline"))
		put_bare_key(table, row, result, "line");
}

/* A terminal may lack room for the column of binaries, which is all that tells such rows apart. */
static const char *symbol_cell(const cJSON *row)
{
	if (json_has(row, "symbol") || !json_has(row, "dso") || !output_is_terminal())
		return row_function(row);
	return text_format(UNKNOWN " in %s", json_text(row, "dso", ""));
}

void row_put_keys(struct table *table, const cJSON *row, const cJSON *result)
{
	const cJSON *sort = json_get(result, "sort"), *key;
	bool by_line = json_lists(result, "sort", "srcline");

	cJSON_ArrayForEach (key, sort)
		if (cJSON_IsString(key) && !same_text(key->valuestring, "symbol") &&
		    !(by_line && same_text(key->valuestring, "srcfile")))
			put_key(table, row, result, key->valuestring);
	if (json_lists(result, "sort", "symbol")) {
		table_text(table, COLUMN("Symbol", NULL, COLUMN_FUNCTION), symbol_cell(row));
		put_bare_key(table, row, result, "symbol");
		table_text(table, COLUMN(NULL, "signature", 0), json_text(row, "signature", NULL));
	}
	table_locate(table, json_text(row, "file", NULL), json_number(row, "line"));
}

double change_judged(const cJSON *cell)
{
	return json_number(cell, json_has(cell, "judged_change") ? "judged_change" : "change");
}

bool change_was_corrected(double judged, double measured)
{
	return measured / judged < 1 - NOTABLE_CORRECTION ||
	       measured / judged > 1 + NOTABLE_CORRECTION;
}

unsigned change_style(const cJSON *cell)
{
	double change = change_judged(cell);

	if (change == 0 || json_flag(cell, "moved") || cJSON_IsFalse(json_get(cell, "significant")))
		return STYLE_PLAIN;
	return change > 0 ? STYLE_WORSE : STYLE_BETTER;
}

bool units_differ(const cJSON *result)
{
	const cJSON *sides = json_get(result, "sides"), *side;

	cJSON_ArrayForEach (side, sides)
		if (!same_text(json_text(side, "unit", ""), json_text(sides->child, "unit", "")))
			return true;
	return false;
}

const char *common_unit(const cJSON *result)
{
	return units_differ(result) ? "" : json_text(json_item(result, "sides", 0), "unit", "");
}

struct scale rows_scale(const cJSON *result, const char *list, const char *member)
{
	const cJSON *rows = json_get(result, list), *row, *cell;
	double largest = 0;

	cJSON_ArrayForEach (row, rows) {
		const cJSON *cells = json_get(row, "sides");

		cJSON_ArrayForEach (cell, cells)
			largest = GREATER(largest, json_number(cell, member));
	}
	return scale_for(common_unit(result), largest);
}

void rows_ask_for_lines(struct invocation *invocation)
{
	cJSON *params = invocation->params;

	if (view_of(invocation).format != FORMAT_QUICKFIX)
		return;
	if (!json_has(params, "sort"))
		json_append(params, "sort", cJSON_CreateString("symbol"));
	if (!json_lists(params, "sort", "srcline"))
		json_append(params, "sort", cJSON_CreateString("srcline"));
}
