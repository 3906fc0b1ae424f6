/* The rows of a diff: our own columns, or perf's when -c asks for one of its computations. */
#include <stdlib.h>

#include "client/base/memory.h"
#include "client/cli/sides.h"
#include "client/commands/diff.h"
#include "client/render/row_source.h"
#include "client/render/rows.h"

struct diff {
	const cJSON *result, *settings;
	size_t sides;
	const char *compute;	    /* as the parameter */
	const char *period, *share; /* the members that are compared */
	struct scale scale;
	bool shows_judged; /* the machine's speed makes much of some significant change */
	bool shows_code;
	bool marks_noise; /* it is judged on the change of cost, which needs one unit */
};

/* A later side's cell, and what it is compared with. */
struct pair {
	const cJSON *old, *new;
	size_t side;
	const char *fate;
};

static struct column later_column(const struct diff *diff, size_t side, struct column column)
{
	if (diff->sides > 2 && column.title && *column.title)
		column.title = text_format("%s/%zu", column.title, side);
	if (diff->sides > 2 && column.key)
		column.key = text_format("%s_%zu", column.key, side);
	return column;
}

static void put_later(struct table *table, const struct diff *diff, const struct pair *pair,
		      struct column column, const char *shown)
{
	double value = column.key ? json_number(pair->new, column.key) : 0;

	table_figure(table, later_column(diff, pair->side, column), shown, value);
}

static bool has_own_columns(const struct diff *diff)
{
	return same_text(diff->compute, "change");
}

static void put_amounts(struct table *table, const struct diff *diff, const cJSON *cell,
			size_t side)
{
	double period = json_number(cell, diff->period), share = json_number(cell, diff->share);
	double samples = json_number(cell, "samples");
	const char *title = side_title(side, diff->sides), *name = side_name(side, diff->sides);
	const char *share_title = side || has_own_columns(diff) ? NULL : "Baseline";
	bool present = json_flag(cell, "present") || view_is_data(table->view);
	bool exact = json_flag(diff->settings, "period");

	table_figure(table, COLUMN(share_title, side_key(side, diff->sides, "share"), 0),
		     present ? figure_share(share) : NULL, share);
	const char *shown = exact ? figure_bare(period) : figure_scaled(diff->scale, period);

	if (!has_own_columns(diff))
		title = exact ? text_format("Period %s", name) : NULL;
	table_figure(table,
		     COLUMN(title, side_key(side, diff->sides, "period"),
			    side && diff->sides > 2 && !exact ? COLUMN_OPTIONAL : 0),
		     present ? shown : NULL, period);
	title = json_flag(diff->settings, "show-nr-samples") ? text_format("Samples %s", name)
							     : NULL;
	table_figure(table, COLUMN(title, side_key(side, diff->sides, "samples"), 0),
		     present ? figure_count(samples) : NULL, samples);
}

static void put_interval(struct table *table, const struct diff *diff, const struct pair *pair)
{
	const cJSON *low = json_item(pair->new, "interval", 0),
		    *high = json_item(pair->new, "interval", 1);
	bool known = low && high;
	bool shown = json_has(pair->new, "margin") &&
		     same_text(json_text(diff->result, "noise", ""), "runs");
	bool is_corrected = diff->shows_judged && json_flag(pair->new, "significant");
	double from = known ? low->valuedouble : 0, to = known ? high->valuedouble : 0;

	put_later(table, diff, pair, COLUMN("Judged", NULL, COLUMN_IF_USED),
		  is_corrected ? figure_change(diff->scale, json_number(pair->new, "judged_change"))
			       : NULL);
	table_style(table, change_style(pair->new));
	put_later(table, diff, pair, COLUMN("+/-", NULL, COLUMN_IF_USED | COLUMN_OPTIONAL),
		  shown ? figure_scaled(diff->scale, json_number(pair->new, "margin")) : NULL);
	table_figure(table, later_column(diff, pair->side, COLUMN(NULL, "change_low", 0)),
		     known ? "" : NULL, from);
	table_figure(table, later_column(diff, pair->side, COLUMN(NULL, "change_high", 0)),
		     known ? "" : NULL, to);
}

static void put_change(struct table *table, const struct diff *diff, const struct pair *pair)
{
	const cJSON *new = pair->new;
	const char *growth =
		json_has(new, "ratio") ? figure_growth(json_number(new, "ratio")) : NULL;
	double self_change = json_number(new, "period") - json_number(pair->old, "period");

	put_later(table, diff, pair, COLUMN("Change", "change", 0),
		  json_has(new, "change") ? figure_change(diff->scale, json_number(new, "change"))
					  : NULL);
	table_style(table, change_style(new));
	put_later(table, diff, pair, COLUMN("", NULL, 0), pair->fate ? pair->fate : growth);
	table_style(table, change_style(new));
	put_later(table, diff, pair, COLUMN(NULL, "ratio", 0), growth);
	put_interval(table, diff, pair);
	if (!same_text(diff->period, "period") && diff->marks_noise)
		table_figure(table,
			     later_column(diff, pair->side,
					  COLUMN("Self", "self_change", COLUMN_OPTIONAL)),
			     figure_change(diff->scale, self_change), self_change);
	put_later(table, diff, pair,
		  COLUMN("Share", "delta", diff->sides > 2 ? COLUMN_OPTIONAL : COLUMN_SPARE),
		  text_format("%s pt", figure_points(json_number(new, "delta"))));
}

static void put_computed(struct table *table, const struct diff *diff, const struct pair *pair)
{
	const cJSON *new = pair->new;

	if (same_text(diff->compute, "ratio"))
		put_later(table, diff, pair, COLUMN("Ratio", "ratio", 0),
			  json_has(new, "ratio") ? text_format("%.6f", json_number(new, "ratio"))
						 : NULL);
	else if (starts_with(diff->compute, "wdiff"))
		put_later(table, diff, pair, COLUMN("Weighted diff", "wdiff", 0),
			  json_has(new, "wdiff") ? figure_bare(json_number(new, "wdiff")) : NULL);
	else
		put_later(table, diff, pair, COLUMN("Delta", "delta", 0),
			  text_format("%s%%", figure_points(json_number(new, "delta"))));
	table_style(table, change_style(new));
	put_later(table, diff, pair, COLUMN("", NULL, COLUMN_IF_USED), pair->fate);
}

static const char *total_of(const struct diff *diff, size_t side)
{
	return figure_bare(json_number(json_item(diff->result, "sides", side), "period"));
}

static const char *formula(const struct diff *diff, const struct pair *pair)
{
	const char *old = figure_bare(json_number(pair->old, diff->period));
	const char *new = figure_bare(json_number(pair->new, diff->period));
	const char *colon = strchr(diff->compute, ':'), *comma = strchr(diff->compute, ',');

	if (same_text(diff->compute, "ratio"))
		return text_format("%s / %s", new, old);
	if (colon && comma)
		return text_format("(%s * %ld) - (%s * %ld)", new, strtol(comma + 1, NULL, 10), old,
				   strtol(colon + 1, NULL, 10));
	if (starts_with(diff->compute, "delta"))
		return text_format("(%s * 100 / %s) - (%s * 100 / %s)", new,
				   total_of(diff, pair->side), old, total_of(diff, 0));
	return text_format("%s - %s", new, old);
}

static void put_comparison(struct table *table, const struct diff *diff, const cJSON *row,
			   size_t side)
{
	struct pair pair = {json_item(row, "sides", 0), json_item(row, "sides", side), side,
			    row_fate_shown(row, side, json_lists(diff->result, "sort", "srcline"))};
	const cJSON *significant = json_get(pair.new, "significant");
	const char *mark = table->view->format == FORMAT_QUICKFIX ? "within noise" : NOISE_MARK;

	put_amounts(table, diff, pair.new, side);
	if (has_own_columns(diff))
		put_change(table, diff, &pair);
	else
		put_computed(table, diff, &pair);
	table_text(table, COLUMN("", NULL, COLUMN_IF_USED | COLUMN_FIGURE),
		   json_flag(pair.new, "moved")			     ? "moved"
		   : diff->marks_noise && cJSON_IsFalse(significant) ? mark
								     : NULL);
	put_later(table, diff, &pair, COLUMN("Callees", NULL, COLUMN_IF_USED),
		  json_has(pair.new, "callees_gain")
			  ? figure_change(diff->scale, json_number(pair.new, "callees_gain"))
			  : NULL);
	table_style(table, STYLE_WORSE);
	table_figure(table, later_column(diff, side, COLUMN(NULL, "significant", 0)),
		     cJSON_IsBool(significant) ? "" : NULL, cJSON_IsTrue(significant));
	table_text(table, later_column(diff, side, COLUMN(NULL, "status", 0)), row_fate(row, side));
	if (json_flag(diff->settings, "formula"))
		table_text(table, later_column(diff, side, COLUMN("Formula", "formula", 0)),
			   formula(diff, &pair));
}

static void add_row(struct table *table, const cJSON *row, const void *context)
{
	const struct diff *diff = context;

	table_row(table, diff->marks_noise && row_is_noise(row) ? STYLE_DIM : STYLE_PLAIN);
	put_amounts(table, diff, json_item(row, "sides", 0), 0);
	for (size_t side = 1; side < diff->sides; side++)
		put_comparison(table, diff, row, side);
	table_text(table, COLUMN(NULL, "match", 0), json_text(row, "match", NULL));
	table_text(table, COLUMN("Code", NULL, COLUMN_IF_USED | COLUMN_SPARE),
		   diff->shows_code ? row_code_shown(row) : NULL);
	if (same_text(json_text(row, "code", NULL), "edited"))
		table_style(table, STYLE_ACCENT);
	row_put_keys(table, row, diff->result);
	row_put_source(table, row, diff->result);
}

static bool has_corrected_row(const cJSON *result)
{
	const cJSON *rows = json_get(result, "rows"), *row;

	cJSON_ArrayForEach (row, rows)
		for (const cJSON *cell = json_item(row, "sides", 1); cell; cell = cell->next)
			if (json_flag(cell, "significant") &&
			    change_was_corrected(change_judged(cell), json_number(cell, "change")))
				return true;
	return false;
}

void diff_print_table(const struct answer *answer)
{
	bool children = json_flag(answer->params, "children");
	struct diff diff = {
		.result = answer->result,
		.settings = answer->invocation->settings,
		.sides = json_count(answer->result, "sides"),
		.compute = json_text(answer->params, "compute",
				     units_differ(answer->result) ? "delta-abs" : "change"),
		.period = children ? "children_period" : "period",
		.share = children ? "children_share" : "share",
		.marks_noise = !units_differ(answer->result),
	};

	diff.shows_judged = has_corrected_row(diff.result);
	diff.shows_code = has_own_columns(&diff) && answer->view->format <= FORMAT_MARKDOWN &&
			  !json_flag(json_get(diff.result, "verdict"), "same_build");
	diff.scale = rows_scale(diff.result, "rows", diff.period);
	table_print(table_of_list(answer->view, json_get(diff.result, "rows"), add_row, &diff));
	view_gap(answer->view);
	if (diff.shows_judged && has_own_columns(&diff))
		view_note(answer->view, STYLE_DIM,
			  "Judged is the change after correcting for the machine's varying speed.");
}
