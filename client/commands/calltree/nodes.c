#include "client/commands/calltree/nodes.h"

#include "client/base/memory.h"
#include "client/cli/sides.h"
#include "client/render/row_source.h"

struct node_view node_view_of(const struct answer *answer)
{
	const char *type = json_text(answer->result, "type", "");
	bool fractal = same_text(type, "fractal");

	return (struct node_view){
		answer,
		json_count(answer->result, "sides"),
		json_text(answer->invocation->settings, "value", NULL),
		fractal ? "local_share" : "share",
		(fractal || same_text(type, "graph")) &&
			(view_is_data(answer->view) ||
			 same_text(json_text(answer->result, "order", ""), "caller")),
		rows_scale(answer->result, "nodes", "period"),
	};
}

const char *node_name(const struct node_view *view, const cJSON *node)
{
	const char *key = json_text(view->answer->result, "key", "");
	struct builder name = {0};

	if (json_has(node, "hidden"))
		return "[...]";
	if (json_has(node, "symbol") || same_text(json_text(node, "dso", "[unknown]"), "[unknown]"))
		builder_put(&name, row_function(node));
	else
		builder_put(&name, text_format("[unknown] in %s", json_text(node, "dso", "")));
	if (!same_text(key, "function") && json_has(node, "file"))
		builder_join(&name, " ", base_name(keys_place(node)));
	if (json_has(node, "address"))
		builder_join(&name, " ", json_text(node, "address", ""));
	return builder_text(&name);
}

/* The member of a cell that people see. With no word on it, sides are compared by their periods. */
static const char *chosen_member(const struct node_view *view)
{
	if (same_text(view->value, "count"))
		return "samples";
	if (same_text(view->value, "period") ||
	    (!view->value && view->sides > 1 && same_text(view->share, "share") &&
	     !units_differ(view->answer->result)))
		return "period";
	return view->share;
}

static const char *shown_figure(const struct node_view *view, const char *member, double number)
{
	if (strstr(member, "share"))
		return figure_share(number);
	if (strstr(member, "samples"))
		return figure_count(number);
	return same_text(view->value, "period") ? figure_bare(number)
						: figure_scaled(view->scale, number);
}

const char *node_value(const struct node_view *view, const cJSON *node, size_t side)
{
	const cJSON *cell = json_item(node, "sides", side);

	if (!view->value || same_text(view->value, "percent"))
		return figure_share(json_number(cell, view->share));
	return figure_bare(json_number(cell, chosen_member(view)));
}

static void put_shown(struct table *table, const struct node_view *view, struct column column,
		      const cJSON *cell, const char *member)
{
	double number = json_number(cell, member);
	bool is_self = starts_with(member, "self_");
	bool empty = is_self ? json_number(cell, "self_samples") == 0 : !json_flag(cell, "present");

	table_figure(table, column, empty ? NULL : shown_figure(view, member, number), number);
}

static void put_one_side(struct table *table, const struct node_view *view, const cJSON *node)
{
	const cJSON *cell = json_item(node, "sides", 0);
	const char *member = chosen_member(view);
	const char *unit = common_unit(view->answer->result);
	bool is_local = same_text(member, "local_share");

	put_shown(table, view, COLUMN(is_local ? "Of fork" : "Total", NULL, 0), cell, member);
	table_style(table, json_number(cell, "share") >= 5 ? STYLE_BOLD : STYLE_PLAIN);
	if (strstr(member, "share"))
		put_shown(table, view, COLUMN(unit_title(unit), NULL, COLUMN_OPTIONAL), cell,
			  "period");
	if (view->shows_self)
		put_shown(table, view, COLUMN("Self", NULL, 0),
			  json_has(node, "hidden") ? NULL : cell,
			  text_format("self_%s", is_local ? "period" : member));
}

static void put_change(struct table *table, const struct node_view *view, const cJSON *node,
		       size_t side)
{
	const cJSON *old = json_item(node, "sides", 0), *cell = json_item(node, "sides", side);
	const char *growth =
		json_has(cell, "ratio") ? figure_growth(json_number(cell, "ratio")) : NULL;
	bool by_line = !same_text(json_text(view->answer->result, "key", ""), "function");
	const char *fate = json_has(node, "hidden") ? NULL : row_fate_shown(node, side, by_line);
	const char *mark = table->view->format == FORMAT_QUICKFIX ? "within noise" : NOISE_MARK;
	double own = json_number(cell, "self_period") - json_number(old, "self_period");

	if (units_differ(view->answer->result)) {
		table_figure(table, COLUMN("Share", NULL, 0),
			     node ? text_format("%s pt", figure_points(json_number(cell, "delta")))
				  : NULL,
			     0);
		return;
	}
	table_figure(table, COLUMN("Change", NULL, 0),
		     node ? figure_change(view->scale, json_number(cell, "change")) : NULL, 0);
	table_style(table, change_style(cell));
	table_figure(table, COLUMN("", NULL, COLUMN_SPARE), fate ? fate : growth, 0);
	table_style(table, change_style(cell));
	table_figure(table, COLUMN("", NULL, COLUMN_IF_USED),
		     cJSON_IsFalse(json_get(cell, "significant")) ? mark : NULL, 0);
	if (view->shows_self)
		table_figure(table, COLUMN("Self", NULL, COLUMN_OPTIONAL),
			     own == 0 || json_has(node, "hidden") ? NULL
								  : figure_change(view->scale, own),
			     0);
}

static void put_bare_figures(struct table *table, const struct node_view *view, const cJSON *node,
			     size_t side)
{
	static const char *const members[] = {
		"share",	"period", "samples", "local_share", "self_period",
		"self_samples", "change", "delta",   "ratio",	    "significant"};
	const cJSON *cell = json_item(node, "sides", side);
	bool compares = false;

	for (size_t i = 0; i < COUNT_OF(members); i++) {
		const char *member = members[i], *key = member;

		compares |= same_text(member, "change");
		if ((compares && !side) || (starts_with(member, "self_") && !view->shows_self) ||
		    (same_text(member, "local_share") && !same_text(member, view->share)))
			continue;
		if (view->sides > (compares ? 2U : 1U))
			key = side_key(side, view->sides, member);
		table_figure(table, COLUMN(NULL, key, 0), json_has(cell, member) ? "" : NULL,
			     json_flag(cell, member) ? 1 : json_number(cell, member));
	}
}

void node_put_figures(struct table *table, const struct node_view *view, const cJSON *node)
{
	table_row(table, row_is_noise(node) || json_has(node, "hidden") ? STYLE_DIM : STYLE_PLAIN);
	for (size_t side = 0; side < view->sides; side++) {
		if (view_is_data(table->view)) {
			put_bare_figures(table, view, node, side);
		} else if (view->sides == 1) {
			put_one_side(table, view, node);
		} else {
			put_shown(table, view, COLUMN(side_title(side, view->sides), NULL, 0),
				  json_item(node, "sides", side), chosen_member(view));
			if (side > 0)
				put_change(table, view, node, side);
		}
	}
}

void node_put_keys(struct table *table, const cJSON *node)
{
	static const char *const texts[] = {"symbol", "signature", "dso", "address",
					    "match",  "context",   "file"};

	for (size_t i = 0; view_is_data(table->view) && i < COUNT_OF(texts); i++)
		table_text(table, COLUMN(NULL, texts[i], 0), json_text(node, texts[i], NULL));
	table_member(table, "line", node);
	table_locate(table, json_text(node, "file", NULL), json_number(node, "line"));
}
