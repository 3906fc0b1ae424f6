/* What the editor shows for the line under the pointer or the cursor: figures, and callers. */
#include "client/base/names.h"
#include "client/base/text.h"
#include "client/cli/sides.h"
#include "client/lsp/features.h"
#include "client/lsp/session.h"
#include "client/lsp/wording.h"
#include "client/render/facts.h"
#include "client/render/rows.h"

#define MOST_CALLERS 5
#define CALLER_NAME_WIDTH 60

static bool takes_markdown;

void hover_init(const cJSON *capabilities)
{
	takes_markdown = json_lists(json_get(json_get(capabilities, "textDocument"), "hover"),
				    "contentFormat", "markdown");
}

static bool is_marked_between(const struct text_document *document, const cJSON *row,
			      const cJSON *start, const cJSON *end)
{
	double line = json_number(row, "line") - 1;

	return line >= json_number(start, "line") && line <= json_number(end, "line") &&
	       wording_line(document, row).label;
}

/*
 * Sets *row to the hottest marked row from one Position to another, with its callers, or to NULL if
 * those lines are cold. Returns false while the daemon is being asked.
 */
static bool find_row(struct editor_request *request, const cJSON *start, const cJSON *end,
		     const cJSON **row)
{
	const struct text_document *document = request->document;
	const cJSON *rows = json_get(document->lines.result, "rows"), *each;
	double index = 0;

	*row = NULL;
	/* An editor holds back other servers' answers for ours, so a load is not awaited. */
	if (session.state != SESSION_READY || !start || !end)
		return true;
	if (!document_is_settled(document) || daemon_query_is_in_flight(&request->query))
		return false;
	if (request->query.reply) {
		each = json_item(request->query.result, "rows", 0);
		*row = is_marked_between(document, each, start, end) ? each : NULL;
		return true;
	}
	cJSON_ArrayForEach (each, rows) {
		if (is_marked_between(document, each, start, end)) {
			cJSON *params = document_lines_params(document);

			json_set_number(params, "offset", index);
			json_set_number(params, "limit", 1);
			json_set_number(params, "callers", MOST_CALLERS);
			daemon_query_ask(&request->query, "lines", params);
			return false;
		}
		index++;
	}
	return true;
}

static const char *caller_name(const cJSON *caller)
{
	if (same_text(json_text(caller, "context", NULL), "^"))
		return "[root]";
	return name_cut(text_safe(keys_function(caller)), CALLER_NAME_WIDTH);
}

static void put_costs(struct table *table, struct scale scale, const cJSON *cells,
		      bool is_inclusive, const char *what)
{
	const char *period = is_inclusive ? "children_period" : "period";
	const char *share = is_inclusive ? "children_share" : "share";
	const cJSON *cell;
	size_t side = 0;

	table_row(table, STYLE_PLAIN);
	cJSON_ArrayForEach (cell, cells) {
		const char *title = session_compares() ? side_title(side, 2) : "Cost";

		table_figure(table, COLUMN(title, NULL, 0),
			     figure_scaled(scale, json_number(cell, period)), 0);
		table_figure(table, COLUMN("", NULL, 0), figure_share(json_number(cell, share)), 0);
		if (side++)
			table_figure(table, COLUMN("Change", NULL, 0),
				     is_inclusive ? wording_change(cell) : NULL, 0);
	}
	table_text(table, COLUMN("", NULL, 0), what);
}

static const char *render_row(const struct editor_request *request, const cJSON *row)
{
	const cJSON *cells = json_get(row, "sides"), *callers = json_get(row, "callers"), *caller;
	double unlisted = json_number(row, "caller_count") - (double)json_count(row, "callers");
	bool has_calls = wording_includes_calls(cells);
	struct scale scale = rows_scale(request->query.result, "rows", "children_period");
	struct table *table = table_create(&plain_view);
	struct output_buffer buffer = {0};

	put_costs(table, scale, cells, true, has_calls ? "this line, with calls" : "this line");
	if (has_calls)
		put_costs(table, scale, cells, false, "this line alone");
	cJSON_ArrayForEach (caller, callers)
		put_costs(table, scale, json_get(caller, "sides"), true,
			  text_format("under %s", caller_name(caller)));
	output_redirect(&buffer);
	/* Emacs shows only the first line unless it is asked for more. */
	output_line(STYLE_PLAIN, "perfq: %s%s", wording_line(request->document, row).label,
		    session.context ? text_format(", under %s", session.context) : "");
	table_print(table);
	if (unlisted > 0)
		output_line(STYLE_PLAIN, "and %s", figure_plural(unlisted, "more caller"));
	output_redirect(NULL);
	return builder_text(&buffer.text);
}

cJSON *feature_hover(struct editor_request *request)
{
	const cJSON *position = json_get(request->params, "position"), *row;

	if (!find_row(request, position, position, &row))
		return NULL;
	if (!row)
		return cJSON_CreateNull();
	cJSON *hover = cJSON_CreateObject(), *contents = cJSON_AddObjectToObject(hover, "contents");
	const char *text = render_row(request, row);

	json_set_text(contents, "kind", takes_markdown ? "markdown" : "plaintext");
	/* No line begins with a name, so no name can close the fence. */
	json_set_text(contents, "value",
		      takes_markdown ? text_format("```text\n%s```", text) : text);
	return hover;
}

/* Without a context, the action counts all callers again. */
static void add_narrowing(cJSON *actions, const char *title, const char *context)
{
	cJSON *action = cJSON_CreateObject();

	json_set_text(action, "title", title);
	json_set_text(action, "command", COMMAND_NARROW);
	if (context)
		json_append(action, "arguments", cJSON_CreateString(context));
	cJSON_AddItemToArray(actions, action);
}

cJSON *feature_code_actions(struct editor_request *request)
{
	const cJSON *range = json_get(request->params, "range"), *row, *caller;
	cJSON *actions = cJSON_CreateArray();

	/* A request for certain kinds, such as the fixes to run on saving, is never for these. */
	if (json_count(json_get(request->params, "context"), "only"))
		return actions;
	if (session.context) {
		add_narrowing(actions, "perfq: count all callers again", NULL);
		return actions;
	}
	if (!find_row(request, json_get(range, "start"), json_get(range, "end"), &row))
		return NULL;
	const cJSON *callers = json_get(row, "callers");

	cJSON_ArrayForEach (caller, callers)
		add_narrowing(actions,
			      text_format("perfq: count only calls from %s", caller_name(caller)),
			      json_text(caller, "context", NULL));
	return actions;
}
