#include "client/lsp/publish.h"

#include <stdlib.h>

#include "client/base/text.h"
#include "client/lsp/findings.h"
#include "client/lsp/session.h"
#include "client/lsp/transport.h"
#include "client/lsp/user_messages.h"
#include "client/lsp/wording.h"

/* Underlining more of a long edit would hide the compiler's diagnostics. */
#define MOST_UNDERLINED_LINES 5

enum severity {
	SEVERITY_WARNING = 2,
	SEVERITY_INFORMATION = 3,
};

static struct editor_abilities {
	bool refreshes_hints, refreshes_lenses;
	bool takes_extensions; /* perfq/heat and perfq/status */
} editor;

static unsigned announced_generation;
static char *published_status;

void publish_init(const cJSON *params)
{
	const cJSON *workspace = json_get(json_get(params, "capabilities"), "workspace");

	editor = (struct editor_abilities){
		json_flag(json_get(workspace, "inlayHint"), "refreshSupport"),
		json_flag(json_get(workspace, "codeLens"), "refreshSupport"),
		json_flag(json_get(params, "initializationOptions"), "notifications")};
}

/* Returns whether the value differs from the one in *last, which it replaces. */
static bool replace_if_changed(char **last, const cJSON *value)
{
	const char *text = value->child ? cJSON_PrintUnformatted(value) : NULL;

	if (same_text(text ? text : "", *last ? *last : ""))
		return false;
	free(*last);
	*last = text ? heap_text(text) : NULL;
	return true;
}

static void publish_heat(const struct text_document *document)
{
	const cJSON *rows = json_get(document->lines.result, "rows"), *row;
	cJSON *params = cJSON_CreateObject(), *lines = cJSON_AddArrayToObject(params, "lines");

	json_set_text(params, "uri", document->uri);
	json_set_number(params, "version", document->version);
	cJSON_ArrayForEach (row, rows) {
		struct line_mark mark = wording_line(document, row);

		if (!mark.label)
			continue;
		cJSON *line = cJSON_CreateObject();

		json_set_number(line, "line", (double)mark.line - 1);
		json_set_text(line, "kind", mark.kind);
		json_set_number(line, "share", mark.share);
		cJSON_AddItemToArray(lines, line);
	}
	transport_notify("perfq/heat", params);
}

/* Adds the protocol's Location to an object, if the place is in a file that can be read. */
static bool put_location(cJSON *owner, const struct finding_place *place)
{
	const struct text_document *document = document_for_file(place->file);

	if (!document)
		return false;
	cJSON *location = cJSON_AddObjectToObject(owner, "location");
	size_t line = document_follow(document, place->line).number;

	json_set_text(location, "uri", document->uri);
	json_set(location, "range", document_range(document, line, line));
	return true;
}

static cJSON *make_diagnostic(const struct text_document *document, const struct finding *finding)
{
	struct present_line first = document_follow(document, finding->place.line);
	size_t last = document_follow(document, finding->end_line).number;
	cJSON *diagnostic = cJSON_CreateObject();
	const char *note = first.is_edited && finding->place.line > 0 ? " (edited since)" : "";

	if (last < first.number || last >= first.number + MOST_UNDERLINED_LINES)
		last = first.number;
	json_set(diagnostic, "range", document_range(document, first.number, last));
	json_set_number(diagnostic, "severity",
			finding->is_warning ? SEVERITY_WARNING : SEVERITY_INFORMATION);
	json_set_text(diagnostic, "source", "perfq");
	json_set_text(diagnostic, "code", finding->code);
	json_set_text(diagnostic, "message", text_format("%s%s", finding->place.text, note));
	for (size_t i = 0; i < finding->landed_count; i++) {
		cJSON *related = cJSON_CreateObject();

		json_set_text(related, "message", finding->landed[i].text);
		/* Time in a library without sources is still worth naming. */
		if (put_location(related, &finding->landed[i]) ||
		    put_location(related, &finding->place))
			json_append(diagnostic, "relatedInformation", related);
	}
	return diagnostic;
}

static void publish_diagnostics(struct text_document *document, const struct findings *findings)
{
	cJSON *params = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(params, "diagnostics");

	for (size_t i = 0; i < findings->count; i++)
		if (document_is_file(document, findings->items[i].place.file))
			cJSON_AddItemToArray(list, make_diagnostic(document, &findings->items[i]));
	/* After an edit, the editor may have moved or dropped diagnostics that we would not. */
	if (!replace_if_changed(&document->published, list) &&
	    (!list->child || document->published_version == document->version))
		return;
	document->published_version = document->version;
	json_set_text(params, "uri", document->uri);
	if (document->is_open)
		json_set_number(params, "version", document->version);
	transport_notify("textDocument/publishDiagnostics", params);
}

static cJSON *make_entry(const struct finding_place *place)
{
	cJSON *entry = cJSON_CreateObject();

	json_set_text(entry, "message", place->text);
	put_location(entry, place);
	return entry;
}

/* The remarks of `explain` say why no cause is listed, and what would help. */
static const char *verdict_with_remarks(void)
{
	const cJSON *remarks = json_get(session.causes.result, "remarks"), *remark;
	struct builder text = {0};

	builder_put(&text, wording_verdict());
	cJSON_ArrayForEach (remark, remarks)
		if (cJSON_IsString(remark))
			builder_join(&text, " ", text_safe(remark->valuestring));
	return builder_text(&text);
}

static void publish_status(const struct findings *findings)
{
	static const char *const states[] = {"waiting", "loading", "ready", "failed"};
	const cJSON *verdict = json_get(session.functions.result, "verdict");
	cJSON *status = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(status, "findings");
	bool is_ready = session.state == SESSION_READY;

	json_set_text(status, "state", states[session.state]);
	json_set_text(status, "summary", is_ready ? wording_summary() : states[session.state]);
	json_set_text(status, "detail",
		      is_ready ? wording_sides() : text_safe(session.reason ? session.reason : ""));
	if (is_ready)
		json_set_text(status, "verdict", verdict_with_remarks());
	if (verdict)
		json_set_text(status, "outcome", json_text(verdict, "outcome", ""));
	json_set(status, "narrowed", cJSON_CreateBool(session.context != NULL));
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		cJSON *entry = make_entry(&finding->place);
		cJSON *landed = cJSON_AddArrayToObject(entry, "landed");

		json_set_text(entry, "kind", finding->code);
		for (size_t j = 0; j < finding->landed_count; j++)
			cJSON_AddItemToArray(landed, make_entry(&finding->landed[j]));
		cJSON_AddItemToArray(list, entry);
	}
	if (replace_if_changed(&published_status, status))
		transport_notify("perfq/status", status);
}

static void announce_generation(void)
{
	if (session.state == SESSION_LOADING || announced_generation == session.generation)
		return;
	announced_generation = session.generation;
	if (editor.refreshes_hints)
		transport_request("workspace/inlayHint/refresh");
	if (editor.refreshes_lenses)
		transport_request("workspace/codeLens/refresh");
	if (session.state == SESSION_READY && !editor.takes_extensions)
		user_inform(wording_verdict());
	for (const struct text_document *document = documents; document; document = document->next)
		if (session.state != SESSION_READY && editor.takes_extensions && document->is_open)
			publish_heat(document);
}

static void name_document(const struct finding_place *place)
{
	struct text_document *document = document_for_file(place->file);

	if (document)
		document->is_named = true;
}

static bool are_documents_settled(void)
{
	for (const struct text_document *document = documents; document; document = document->next)
		if (!document_is_settled(document))
			return false;
	return true;
}

/* Keeps a document for each file that the findings name. */
static void prepare_documents(const struct findings *findings)
{
	for (struct text_document *document = documents; document; document = document->next)
		document->is_named = false;
	for (size_t i = 0; i < findings->count; i++) {
		name_document(&findings->items[i].place);
		for (size_t j = 0; j < findings->items[i].landed_count; j++)
			name_document(&findings->items[i].landed[j]);
	}
	for (struct text_document *document = documents, *next; document; document = next) {
		next = document->next;
		if (!document->is_open && !document->is_named)
			document_destroy(document);
	}
	documents_update();
}

void publish_changes(void)
{
	announce_generation();
	for (struct text_document *document = documents; document; document = document->next) {
		if (!daemon_query_take_new(&document->lines) || !document->is_open)
			continue;
		user_warn_of_reply(document->lines.reply);
		if (editor.takes_extensions)
			publish_heat(document);
	}
	/* Until all is known, the editor keeps the earlier diagnostics, so that none flickers. */
	if (session.state == SESSION_LOADING || daemon_query_is_in_flight(&session.causes) ||
	    daemon_query_is_in_flight(&session.changed_lines)) {
		if (editor.takes_extensions)
			publish_status(&(struct findings){0});
		return;
	}
	if (!are_documents_settled())
		return;
	struct findings findings = findings_collect();

	prepare_documents(&findings);
	if (!are_documents_settled())
		return;
	for (struct text_document *document = documents; document; document = document->next)
		publish_diagnostics(document, &findings);
	if (editor.takes_extensions)
		publish_status(&findings);
}
