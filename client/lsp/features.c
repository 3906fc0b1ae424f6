#include "client/lsp/features.h"

#include "client/base/names.h"
#include "client/base/text.h"
#include "client/lsp/session.h"
#include "client/lsp/user_messages.h"
#include "client/lsp/wording.h"
#include "client/render/rows.h"
#include "client/rpc/rpc.h"

/* A template has one line of definition and can have hundreds of instances. */
#define MOST_LENSES_ON_A_LINE 3
#define LENS_NAME_WIDTH 32

static cJSON *refuse(struct editor_request *request, int error, const char *message)
{
	request->error = error;
	request->message = message;
	return NULL;
}

cJSON *feature_inlay_hints(struct editor_request *request)
{
	const struct text_document *document = request->document;
	const cJSON *range = json_get(request->params, "range");
	const cJSON *rows = json_get(document->lines.result, "rows"), *row;
	double first = json_number(json_get(range, "start"), "line") + 1;
	double last = json_number(json_get(range, "end"), "line") + 1;
	cJSON *hints = cJSON_CreateArray();

	if (!json_has(range, "start") || !json_has(range, "end"))
		return refuse(request, JSON_RPC_INVALID_PARAMS, "inlay hints need a range");
	if (!document_is_settled(document))
		return NULL;
	cJSON_ArrayForEach (row, rows) {
		struct line_mark mark = wording_line(document, row);

		if (!mark.label || (double)mark.line < first || (double)mark.line > last)
			continue;
		cJSON *hint = cJSON_CreateObject();

		json_set(hint, "position", document_end_of_line(document, mark.line));
		json_set_text(hint, "label", mark.label);
		json_set(hint, "paddingLeft", cJSON_CreateTrue());
		cJSON_AddItemToArray(hints, hint);
	}
	return hints;
}

struct function_lens {
	const cJSON *self, *inclusive; /* rows; either can be NULL */
	double built_line;
};

struct function_lenses {
	struct function_lens *items;
	size_t count;
};

static const cJSON *lens_row(const struct function_lens *lens)
{
	return lens->self ? lens->self : lens->inclusive;
}

static void collect_functions(struct function_lenses *lenses, const struct text_document *document,
			      const cJSON *table, bool is_inclusive)
{
	const cJSON *lines = document->lines.result, *rows = json_get(table, "rows"), *row;
	size_t side = (size_t)json_number(lines, "side");

	cJSON_ArrayForEach (row, rows) {
		/* A table of one side has the keys in the row alone. */
		const cJSON *keys = session_compares() ? json_item(row, "sides", side) : row;
		struct function_lens *lens = NULL;
		double line = json_number(keys, "line");

		if (line < 1 || !json_has(lines, "file") ||
		    !same_text(json_text(row, "file", NULL), json_text(lines, "file", NULL)))
			continue;
		for (size_t i = 0; is_inclusive && !lens && i < lenses->count; i++) {
			const cJSON *other = lens_row(&lenses->items[i]);

			if (lenses->items[i].built_line == line &&
			    same_text(json_text(other, "dso", ""), json_text(row, "dso", "")) &&
			    same_text(keys_function(other), keys_function(row)))
				lens = &lenses->items[i];
		}
		lens = lens ? lens : APPEND(lenses->items, lenses->count);
		lens->built_line = line;
		*(is_inclusive ? &lens->inclusive : &lens->self) = row;
	}
}

static const char *lens_figures(const cJSON *row, const char *prefix)
{
	const cJSON *cell = json_item(row, "sides", json_count(row, "sides") - 1);
	const char *period = text_format("%speriod", prefix);
	const char *amount = wording_amount(json_number(cell, period));

	if (!session_compares() || units_differ(session.functions.result))
		return text_format("%.1f%% (%s)", json_number(cell, text_format("%sshare", prefix)),
				   amount);
	if (!json_flag(cell, "significant"))
		return text_format("%s, within noise", amount);
	return text_format("%s -> %s, %s",
			   wording_amount(json_number(json_item(row, "sides", 0), period)), amount,
			   wording_change(cell));
}

static const char *lens_title(const struct function_lens *lens, bool with_name)
{
	struct builder title = {0};

	if (with_name)
		builder_put(&title,
			    name_cut(text_safe(keys_function(lens_row(lens))), LENS_NAME_WIDTH));
	if (lens->self)
		builder_join(&title, ": ", text_format("self %s", lens_figures(lens->self, "")));
	if (!lens->self || wording_includes_calls(json_get(lens->inclusive, "sides")))
		builder_join(
			&title, lens->self ? "; " : ": ",
			text_format("with calls %s", lens_figures(lens->inclusive, "children_")));
	return builder_text(&title);
}

cJSON *feature_code_lenses(struct editor_request *request)
{
	const struct text_document *document = request->document;
	struct function_lenses lenses = {0};
	cJSON *result = cJSON_CreateArray();

	if (!document_is_settled(document) ||
	    daemon_query_is_in_flight(&session.narrowed_functions) ||
	    daemon_query_is_in_flight(&session.inclusive_functions))
		return NULL;
	collect_functions(&lenses, document,
			  (session.context ? session.narrowed_functions : session.functions).result,
			  false);
	collect_functions(&lenses, document, session.inclusive_functions.result, true);
	for (size_t i = 0; i < lenses.count; i++) {
		const struct function_lens *lens = &lenses.items[i];
		struct present_line line = document_follow(document, lens->built_line);
		size_t earlier = 0, on_the_line = 0;

		for (size_t j = 0; j < lenses.count; j++) {
			on_the_line += lenses.items[j].built_line == lens->built_line;
			earlier += lenses.items[j].built_line == lens->built_line && j < i;
		}
		if (line.is_deleted || earlier >= MOST_LENSES_ON_A_LINE)
			continue;
		cJSON *item = cJSON_CreateObject(),
		      *command = cJSON_AddObjectToObject(item, "command");

		json_set(item, "range", document_range(document, line.number, line.number));
		json_set_text(command, "title", lens_title(lens, on_the_line > 1));
		/* Editors show a lens with an empty command as plain text. */
		json_set_text(command, "command", "");
		cJSON_AddItemToArray(result, item);
	}
	return result;
}

cJSON *feature_command(struct editor_request *request)
{
	const char *command = json_text(request->params, "command", "");

	if (same_text(command, COMMAND_NARROW)) {
		session_narrow(cJSON_GetStringValue(json_item(request->params, "arguments", 0)));
	} else if (same_text(command, COMMAND_REFRESH)) {
		user_forget_warnings();
		session_refresh();
	} else {
		return refuse(request, JSON_RPC_INVALID_PARAMS,
			      text_format("there is no command '%s'", command));
	}
	return cJSON_CreateNull();
}

cJSON *feature_flame_graph(struct editor_request *request)
{
	struct daemon_query *query = &request->query;

	if (query->result) {
		cJSON *page = cJSON_CreateObject();

		json_set(page, "html",
			 cJSON_CreateStringReference(json_text(query->result, "content", "")));
		return page;
	}
	if (query->reply)
		return refuse(request, LSP_REQUEST_FAILED, rpc_error_message(query->reply));
	if (daemon_query_is_in_flight(query) || session.state == SESSION_LOADING)
		return NULL;
	if (session.state != SESSION_READY)
		return refuse(request, LSP_REQUEST_FAILED, session.reason);
	cJSON *params = session_params();

	json_set_text(params, "format", "html");
	daemon_query_ask(query, "export", params);
	return NULL;
}
