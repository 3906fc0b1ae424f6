#include "client/render/row_source.h"

#include "client/base/text.h"
#include "client/render/rows.h"

/* Even where nothing else is cut, one generated line must not fill the screen. */
#define WIDEST_SOURCE 100

void rows_ask_for_text(struct invocation *invocation)
{
	if (view_of(invocation).format <= FORMAT_MARKDOWN &&
	    json_lists(invocation->params, "sort", "srcline"))
		json_set(invocation->params, "with_text", cJSON_CreateTrue());
}

void row_put_source(struct table *table, const cJSON *row, const cJSON *result)
{
	const char *text = json_text(row, "text", "");

	if (!json_lists(result, "sort", "srcline") || table->view->format > FORMAT_MARKDOWN)
		return;
	if (!json_lists(result, "sort", "symbol"))
		table_text(table, COLUMN("Function", NULL, COLUMN_FUNCTION | COLUMN_IF_USED),
			   json_text(row, "function", json_text(row, "symbol", NULL)));
	text = text_safe(text_expand_tabs(text + strspn(text, " \t")));
	table_text(table, COLUMN("Source", NULL, COLUMN_PROSE | COLUMN_IF_USED | COLUMN_SPARE),
		   text_cut_end(text, WIDEST_SOURCE));
}

const char *row_fate_shown(const cJSON *row, size_t side, bool by_line)
{
	const char *fate = row_fate(row, side), *status = json_text(row, "status", "");

	if (!fate || !by_line || !json_has(row, "line"))
		return fate;
	if (same_text(fate, "new"))
		return same_text(status, "added") ? fate : "from 0";
	return same_text(status, "removed") ? fate : "to 0";
}

const char *row_code_shown(const cJSON *row)
{
	const char *status = json_text(row, "status", "unchanged");

	return same_text(status, "unchanged") ? json_text(row, "code", NULL) : status;
}
