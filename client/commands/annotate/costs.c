#include "client/commands/annotate/costs.h"

#include "client/base/memory.h"
#include "client/cli/sides.h"

enum {
	BAR_LENGTH = 6,
	/* A row with at least this part of the hottest one's cost is hot. */
	HOT_PART = 4,
};

/* A fall of a line's own cost that its callees undo is no win, so there the bar counts them too. */
static double shown_change(const cJSON *cell)
{
	return json_number(cell, json_has(cell, "callees_gain") ? "children_change" : "change");
}

/* The length of a row's bar, before scaling: its self cost, or the size of its change. */
static double bar_value(const struct costs *costs, const cJSON *row)
{
	const cJSON *cell = json_item(row, "sides", costs->first_side + costs->side_count - 1);
	double value = costs->side_count > 1 ? shown_change(cell) : json_number(cell, "period");

	return value < 0 ? -value : value;
}

static bool bar_is_noise(const cJSON *row)
{
	const cJSON *cell = json_item(row, "sides", 1);

	return json_has(cell, "callees_gain") ? !json_flag(cell, "children_significant")
					      : row_is_noise(row);
}

bool costs_row_is_sampled(const cJSON *row)
{
	const cJSON *cells = json_get(row, "sides"), *cell;

	cJSON_ArrayForEach (cell, cells)
		if (json_flag(cell, "present"))
			return true;
	return false;
}

struct costs costs_for(const struct answer *answer, const char *list)
{
	const cJSON *result = answer->result, *rows = json_get(result, list), *row, *cell;
	struct costs costs = {result, 0, json_count(result, "sides"), view_is_data(answer->view),
			      .scale = rows_scale(result, list, "children_period")};

	cJSON_ArrayForEach (row, rows) {
		const cJSON *cells = json_get(row, "sides");
		double value = bar_value(&costs, row);

		costs.hottest = GREATER(costs.hottest, value);
		cJSON_ArrayForEach (cell, cells)
			costs.inclusive |= json_number(cell, "children_samples") !=
					   json_number(cell, "samples");
	}
	return costs;
}

unsigned costs_style(const struct costs *costs, const cJSON *row)
{
	if (!costs_row_is_sampled(row))
		return STYLE_DIM;
	if (costs->side_count > 1 && bar_is_noise(row))
		return STYLE_PLAIN;
	return costs->hottest > 0 && bar_value(costs, row) * HOT_PART >= costs->hottest
		       ? STYLE_BOLD
		       : STYLE_PLAIN;
}

enum figure_form {
	ONLY_AS_DATA,
	AS_SHARE,
	AS_AMOUNT,
	AS_COUNT,
	AS_POINTS,
};

static const char *figure_in_form(const struct costs *costs, enum figure_form form, double value)
{
	switch (form) {
	case AS_SHARE:
		return figure_share(value);
	case AS_AMOUNT:
		return figure_scaled(costs->scale, value);
	case AS_COUNT:
		return figure_count(value);
	case AS_POINTS:
		return text_format("%s pt", figure_points(value));
	default:
		return "";
	}
}

/* People see no zeros, so that what counts stands out. */
static bool is_shown(const struct table *table, double value)
{
	return value != 0 || view_is_data(table->view);
}

static void put_member(struct table *table, const struct costs *costs, struct column column,
		       const cJSON *cell, const char *member, enum figure_form form)
{
	double value = json_number(cell, member);

	table_figure(table, column,
		     is_shown(table, value) ? figure_in_form(costs, form, value) : NULL, value);
}

/* Says without colour too where the time is. */
static void put_bar(struct table *table, const struct costs *costs, const cJSON *row)
{
	bool compares = costs->side_count > 1;
	const cJSON *cell = json_item(row, "sides", costs->first_side + costs->side_count - 1);
	const char *marks = !compares ? "######" : shown_change(cell) > 0 ? "++++++" : "------";
	int length = costs->hottest > 0
			     ? (int)(bar_value(costs, row) / costs->hottest * BAR_LENGTH + 0.5)
			     : 0;

	if (table->view->format != FORMAT_TEXT)
		return;
	table_text(table, COLUMN("", NULL, COLUMN_IF_USED | COLUMN_OPTIONAL),
		   compares && bar_is_noise(row) ? NULL : text_format("%.*s", length, marks));
	table_style(table, compares && shown_change(cell) < 0 ? STYLE_BETTER : STYLE_WORSE);
}

static void put_one_side(struct table *table, const struct costs *costs, const cJSON *row)
{
	const cJSON *cell = json_item(row, "sides", costs->first_side);
	const char *unit = json_text(json_item(costs->result, "sides", 0), "unit", "");

	if (costs->inclusive)
		put_member(table, costs, COLUMN("Children", "children_share", 0), cell,
			   "children_share", AS_SHARE);
	put_member(table, costs, COLUMN(NULL, "children_period", 0), cell, "children_period",
		   ONLY_AS_DATA);
	put_member(table, costs, COLUMN(NULL, "children_samples", 0), cell, "children_samples",
		   ONLY_AS_DATA);
	put_member(table, costs, COLUMN("Self", "share", 0), cell, "share", AS_SHARE);
	table_style(table, costs_style(costs, row));
	put_member(table, costs, COLUMN(unit_title(unit), "period", COLUMN_OPTIONAL), cell,
		   "period", AS_AMOUNT);
	put_member(table, costs, COLUMN("Samples", "samples", COLUMN_OPTIONAL), cell, "samples",
		   AS_COUNT);
}

static void put_change(struct table *table, const struct costs *costs, const cJSON *row,
		       const char *title, bool is_inclusive)
{
	const cJSON *cell = json_item(row, "sides", 1);
	const char *member = is_inclusive ? "children_change" : "change";
	const char *key = is_inclusive ? "children_significant" : "significant";
	double change = json_number(cell, member);
	bool significant = json_flag(cell, key);
	const char *shown = is_shown(table, change) && json_has(cell, member)
				    ? figure_change(costs->scale, change)
				    : NULL;

	if (shown && table->view->format == FORMAT_TEXT)
		shown = text_format("%s %s", shown, significant ? " " : NOISE_MARK);
	else if (shown && !significant)
		shown = text_format("%s " NOISE_MARK, shown);
	table_figure(table, COLUMN(title, member, 0), shown, change);
	if (!significant)
		table_style(table, STYLE_DIM);
	else if (is_inclusive || !json_has(cell, "callees_gain"))
		table_style(table, change > 0 ? STYLE_WORSE : STYLE_BETTER);
	table_figure(table, COLUMN(NULL, key, 0), "", significant);
}

static void put_shares(struct table *table, const struct costs *costs, const cJSON *row)
{
	const cJSON *new = json_item(row, "sides", 1);

	for (size_t side = 0; side < 2; side++)
		put_member(table, costs, COLUMN(side_title(side, 2), NULL, 0),
			   json_item(row, "sides", side), "share", AS_SHARE);
	put_member(table, costs, COLUMN("Share", NULL, 0), new, "delta", AS_POINTS);
}

static void put_two_sides(struct table *table, const struct costs *costs, const cJSON *row)
{
	for (size_t side = 0; side < 2; side++) {
		const cJSON *cell = json_item(row, "sides", side);

		put_member(table, costs, COLUMN(NULL, side_key(side, 2, "children_period"), 0),
			   cell, "children_period", ONLY_AS_DATA);
	}
	const cJSON *new = json_item(row, "sides", 1);
	bool repeats = !view_is_data(table->view) &&
		       json_number(new, "children_change") == json_number(new, "change");

	if (costs->inclusive)
		put_change(table, costs, repeats ? NULL : row, "With children", true);
	for (size_t side = 0; side < 2; side++) {
		const cJSON *cell = json_item(row, "sides", side);

		put_member(table, costs, COLUMN(NULL, side_key(side, 2, "samples"), 0), cell,
			   "samples", ONLY_AS_DATA);
		put_member(table, costs,
			   COLUMN(side_title(side, 2), side_key(side, 2, "period"), COLUMN_SPARE),
			   cell, "period", AS_AMOUNT);
	}
	put_change(table, costs, row, "Change", false);
}

void costs_begin_row(struct table *table, const struct costs *costs, const cJSON *row)
{
	table_row(table, STYLE_PLAIN);
	if (costs->side_count > 1 && units_differ(costs->result) && !view_is_data(table->view))
		put_shares(table, costs, row);
	else if (costs->side_count > 1)
		put_two_sides(table, costs, row);
	else
		put_one_side(table, costs, row);
	put_bar(table, costs, row);
}

static const char *total_shown(const cJSON *result, const char *prefix)
{
	const cJSON *old = json_item(result, "total", 0), *new = json_item(result, "total", 1);
	const char *period = text_format("%speriod", prefix);
	double before = json_number(old, period), after = json_number(new, period);
	/* Self and inclusive cost stand in one line, so both get the unit of the larger. */
	struct scale scale = scale_for(
		json_text(json_item(result, "sides", 0), "unit", ""),
		GREATER(json_number(old, "children_period"), json_number(new, "children_period")));

	if (!new)
		return text_format("%s (%s)",
				   figure_share(json_number(old, text_format("%sshare", prefix))),
				   figure_scaled(scale, before));
	if (units_differ(result))
		return text_format("%s -> %s",
				   figure_share(json_number(old, text_format("%sshare", prefix))),
				   figure_share(json_number(new, text_format("%sshare", prefix))));
	return text_format("%s -> %s (%s%s)", figure_scaled(scale, before),
			   figure_scaled(scale, after), figure_change(scale, after - before),
			   json_flag(new, text_format("%ssignificant", prefix)) ? ""
										: " " NOISE_MARK);
}

void costs_print_heading(const struct answer *answer, const char *title)
{
	const char *context = json_text(answer->params, "context", NULL);
	const char *self = total_shown(answer->result, "");
	const char *inclusive = total_shown(answer->result, "children_");

	totals_print(answer);
	view_heading(answer->view, "%s%s%s", title, context ? ", called from " : "",
		     context ? context : "");
	view_note(answer->view, STYLE_PLAIN, "Self %s%s", self,
		  same_text(self, inclusive) ? "" : text_format("; with children %s", inclusive));
	view_gap(answer->view);
}

void costs_print_footer(const struct answer *answer)
{
	if (!json_flag(answer->result, "stacks") || json_has(answer->result, "noise"))
		view_gap(answer->view);
	if (!json_flag(answer->result, "stacks"))
		view_note(
			answer->view, STYLE_DIM,
			"Calls do not carry the cost of their callees: that needs perf record -g.");
	totals_print_noise(answer);
}
