/* The heading and the footer of an answer, which are about whole sides. */
#include "client/base/memory.h"
#include "client/cli/sides.h"
#include "client/render/rows.h"

static const char *event_of(const cJSON *result, size_t side)
{
	return json_text(json_item(result, "sides", side), "event", "");
}

/* " a unit of work" or " a second" if a side's periods are those; otherwise "". */
static const char *side_per(const cJSON *side)
{
	const char *per = json_text(side, "per", NULL);

	if (json_has(side, "benchmark"))
		return text_format(" a unit of %s", json_text(side, "benchmark", ""));
	return !per || same_text(per, "share") ? ""
	       : same_text(per, "second")      ? " a second"
					       : " a unit of work";
}

static const char *total_title(const cJSON *side, bool several_runs)
{
	if (json_has(side, "benchmark"))
		return text_format("Per unit of %s", json_text(side, "benchmark", ""));
	if (same_text(json_text(side, "per", ""), "share"))
		return "By share";
	if (json_has(side, "per"))
		return same_text(json_text(side, "per", ""), "second") ? "Per second" : "Per unit";
	return several_runs ? "Mean run" : "Total";
}

/* The files are those that the answer is of: without odd runs, and with the chosen benchmark. */
static const char *recordings_of(const struct answer *answer, size_t index)
{
	cJSON *side = cJSON_Duplicate(json_item(answer->params, "sides", index), true);
	const cJSON *used = json_get(json_item(answer->result, "sides", index), "files");

	if (used && (size_t)cJSON_GetArraySize(used) < json_count(side, "files"))
		json_set(side, "files", cJSON_Duplicate(used, true));
	return side_shown(side);
}

static void print_one_total(const struct answer *answer, struct scale scale)
{
	const cJSON *side = json_item(answer->result, "sides", 0);
	double lost = json_number(side, "lost");

	view_heading(answer->view, "%s in %s: %s%s, %s%s", event_of(answer->result, 0),
		     recordings_of(answer, 0), figure_scaled(scale, json_number(side, "period")),
		     json_count(side, "files") > 1 && !json_has(side, "per") ? " a run"
									     : side_per(side),
		     figure_plural(json_number(side, "samples"),
				   json_flag(side, "samples_unknown") ? "stack" : "sample"),
		     lost > 0 ? text_format(", %s lost", figure_count(lost)) : "");
}

static void put_total(struct table *table, const struct answer *answer, size_t index)
{
	const cJSON *result = answer->result, *side = json_item(result, "sides", index), *other;
	const cJSON *sides = json_get(result, "sides");
	bool events_differ = false, several_runs = false;
	double largest = 0, longest = 0, lost = json_number(side, "lost");

	cJSON_ArrayForEach (other, sides) {
		events_differ |= !same_text(json_text(other, "event", ""), event_of(result, 0));
		several_runs |= json_count(other, "files") > 1;
		largest = GREATER(largest, json_number(other, "period"));
		longest = GREATER(longest, json_number(other, "elapsed"));
	}
	bool comparable = !units_differ(result);
	struct scale scale = scale_for(json_text(side, "unit", ""),
				       comparable ? largest : json_number(side, "period"));
	bool has_change = index && comparable && json_has(side, "change");

	table_row(table, STYLE_PLAIN);
	table_text(table, COLUMN(events_differ ? "" : event_of(result, 0), NULL, COLUMN_PROSE),
		   side_name(index, json_count(result, "sides")));
	table_text(table, COLUMN("Recording", NULL, COLUMN_PATH), recordings_of(answer, index));
	table_text(table, COLUMN("Event", NULL, COLUMN_PROSE | COLUMN_IF_USED),
		   events_differ ? event_of(result, index) : NULL);
	table_figure(table,
		     COLUMN(json_flag(side, "samples_unknown") ? "Stacks" : "Samples", NULL,
			    COLUMN_OPTIONAL),
		     figure_count(json_number(side, "samples")), 0);
	table_figure(table, COLUMN("Lost", NULL, COLUMN_IF_USED),
		     lost > 0 ? figure_count(lost) : NULL, 0);
	table_figure(table, COLUMN("Elapsed", NULL, COLUMN_IF_USED),
		     longest > 0
			     ? figure_scaled(scale_for("ns", longest), json_number(side, "elapsed"))
			     : NULL,
		     0);
	table_figure(table, COLUMN(total_title(side, several_runs), NULL, 0),
		     figure_scaled(scale, json_number(side, "period")), 0);
	table_figure(table, COLUMN("Change", NULL, COLUMN_IF_USED),
		     has_change ? figure_change(scale, json_number(side, "change")) : NULL, 0);
	table_style(table, change_style(side));
	table_figure(table, COLUMN("", NULL, COLUMN_IF_USED),
		     has_change && json_has(side, "ratio")
			     ? figure_growth(json_number(side, "ratio"))
			     : NULL,
		     0);
	table_style(table, change_style(side));
	table_text(table, COLUMN("", NULL, COLUMN_IF_USED),
		   has_change && cJSON_IsFalse(json_get(side, "significant")) ? NOISE_MARK : NULL);
}

void totals_print(const struct answer *answer)
{
	const cJSON *first = json_item(answer->result, "sides", 0);
	size_t count = json_count(answer->result, "sides");
	struct table *table = table_create(answer->view);

	if (!view_has_prose(answer->view))
		return;
	if (count == 1) {
		print_one_total(answer, scale_for(json_text(first, "unit", ""),
						  json_number(first, "period")));
		if (answer->view->format == FORMAT_TEXT)
			view_gap(answer->view);
		return;
	}
	for (size_t i = 0; i < count; i++)
		put_total(table, answer, i);
	table_print(table);
	view_gap(answer->view);
}

void totals_print_noise(const struct answer *answer)
{
	const cJSON *sides = json_get(answer->result, "sides"), *side;
	const char *basis = json_text(answer->result, "noise", "");
	struct builder runs = {0};

	cJSON_ArrayForEach (side, sides)
		builder_join(&runs, " against ", figure_count((double)json_count(side, "files")));
	if (units_differ(answer->result))
		view_note(answer->view, STYLE_DIM,
			  "One side measures time and the other counts events, so only shares "
			  "compare.");
	else if (same_text(basis, "runs"))
		view_note(answer->view, STYLE_DIM,
			  NOISE_MARK " is within noise, judged by the spread between runs (%s).",
			  builder_text(&runs));
	else if (same_text(basis, "sampling"))
		view_note(answer->view, STYLE_DIM,
			  NOISE_MARK " is within noise, judged from one run a side. Several runs a "
				     "side, with --vs, show smaller changes.");
}

void totals_print_unpaired(const struct answer *answer)
{
	size_t count = json_count(answer->result, "sides");
	struct builder shares = {0};

	for (size_t i = 0; i < count; i++) {
		const cJSON *side = json_item(answer->result, "sides", i);

		if (json_has(side, "unpaired"))
			builder_join(&shares, ", ",
				     text_format("%s of %s",
						 figure_share(json_number(side, "unpaired")),
						 side_name(i, count)));
	}
	if (shares.length)
		view_note(answer->view, STYLE_DIM, "Unpaired: %s.", builder_text(&shares));
}
