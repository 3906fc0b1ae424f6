/*
 * The command `lsp`. One loop takes the editor's messages and the daemon's, brings the session and
 * the documents up to date, and then answers each waiting request whose figures have come.
 */
#include "config.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/cli/option_groups.h"
#include "client/io/output.h"
#include "client/lsp/features.h"
#include "client/lsp/publish.h"
#include "client/lsp/session.h"
#include "client/lsp/settings.h"
#include "client/lsp/user_messages.h"

enum server_phase {
	PHASE_NEW,
	PHASE_RUNNING,
	PHASE_SHUT_DOWN,
};

struct waiting_request {
	struct waiting_request *next;
	struct arena *arena; /* holds this, and the message */
	const cJSON *id;
	lsp_feature *feature;
	struct editor_request request;
};

static enum server_phase phase;
static bool has_exited;
static struct waiting_request *waiting; /* oldest first */

static void drop_request(struct waiting_request **link)
{
	struct waiting_request *dropped = *link;

	*link = dropped->next;
	daemon_query_clear(&dropped->request.query);
	arena_destroy(dropped->arena);
}

/* Refuses the requests that have this id, or are about this document; with neither, all. */
static void refuse_waiting(const cJSON *id, const struct text_document *document, int error)
{
	for (struct waiting_request **link = &waiting; *link;) {
		if ((id && !cJSON_Compare((*link)->id, id, true)) ||
		    (document && (*link)->request.document != document)) {
			link = &(*link)->next;
			continue;
		}
		transport_refuse((*link)->id, error,
				 document ? "the document has changed"
					  : "the request was cancelled");
		drop_request(link);
	}
}

static void answer_waiting(void)
{
	for (struct waiting_request **link = &waiting; *link;) {
		struct editor_request *request = &(*link)->request;
		cJSON *result = (*link)->feature(request);

		if (result)
			transport_reply((*link)->id, result);
		else if (request->error)
			transport_refuse((*link)->id, request->error, request->message);
		if (result || request->error)
			drop_request(link);
		else
			link = &(*link)->next;
	}
}

static cJSON *initialize(const cJSON *params)
{
	const cJSON *general = json_get(json_get(params, "capabilities"), "general");
	cJSON *result = json_parse(
		"{\"serverInfo\":{\"name\":\"perfq\",\"version\":\"" PACKAGE_VERSION "\"},"
		"\"capabilities\":{"
		"\"textDocumentSync\":{\"openClose\":true,\"change\":1,\"save\":true},"
		"\"inlayHintProvider\":true,\"codeLensProvider\":{},"
		"\"hoverProvider\":true,\"codeActionProvider\":true,"
		"\"executeCommandProvider\":"
		"{\"commands\":[\"" COMMAND_NARROW "\",\"" COMMAND_REFRESH "\"]}}}");

	json_set_text(json_get(result, "capabilities"), "positionEncoding",
		      document_choose_encoding(json_get(general, "positionEncodings")));
	hover_init(json_get(params, "capabilities"));
	publish_init(params);
	settings_set_workspace(params);
	settings_apply(json_get(params, "initializationOptions"));
	phase = PHASE_RUNNING;
	return result;
}

static const char *uri_of(const cJSON *params)
{
	return json_text(json_get(params, "textDocument"), "uri", NULL);
}

static lsp_feature *find_feature(const char *method)
{
	static const struct {
		const char *method;
		lsp_feature *feature;
	} features[] = {
		{"textDocument/inlayHint", feature_inlay_hints},
		{"textDocument/codeLens", feature_code_lenses},
		{"textDocument/hover", feature_hover},
		{"textDocument/codeAction", feature_code_actions},
		{"workspace/executeCommand", feature_command},
		{"perfq/flameGraph", feature_flame_graph},
	};

	for (size_t i = 0; i < COUNT_OF(features); i++)
		if (same_text(features[i].method, method))
			return features[i].feature;
	return NULL;
}

/* Returns whether the request waits, and has taken over the arena, which is the current one. */
static bool take_request(const cJSON *id, const char *method, const cJSON *params,
			 struct arena *arena)
{
	lsp_feature *feature = find_feature(method);
	bool needs_document = starts_with(method, "textDocument/");
	struct text_document *document = needs_document ? document_find(uri_of(params)) : NULL;

	if (phase == PHASE_NEW && same_text(method, "initialize")) {
		transport_reply(id, initialize(params));
		session_refresh();
	} else if (phase == PHASE_NEW) {
		transport_refuse(id, LSP_NOT_INITIALIZED, "the first request must be initialize");
	} else if (phase == PHASE_SHUT_DOWN || same_text(method, "initialize")) {
		transport_refuse(id, JSON_RPC_INVALID_REQUEST,
				 text_format("%s is not allowed now: the server is already "
					     "initialized, or shut down",
					     method));
	} else if (same_text(method, "shutdown")) {
		refuse_waiting(NULL, NULL, LSP_CANCELLED);
		transport_reply(id, cJSON_CreateNull());
		phase = PHASE_SHUT_DOWN;
	} else if (!feature) {
		transport_refuse(id, JSON_RPC_METHOD_NOT_FOUND,
				 text_format("perfq does not support the method %s", method));
	} else if (needs_document && !uri_of(params)) {
		transport_refuse(id, JSON_RPC_INVALID_PARAMS, "textDocument.uri is missing");
	} else if (needs_document && !document) {
		transport_reply(id, cJSON_CreateNull());
	} else {
		struct waiting_request **last = &waiting;

		while (*last)
			last = &(*last)->next;
		*last = memory_get(sizeof(**last));
		**last = (struct waiting_request){
			NULL, arena, id, feature, {params, .document = document}};
		return true;
	}
	return false;
}

static void take_text(struct text_document *document, const cJSON *params, const cJSON *change)
{
	const char *text = json_text(change, "text", NULL);

	refuse_waiting(NULL, document, LSP_CONTENT_MODIFIED);
	if (!text || json_has(change, "range")) {
		/* Figures for a text that we no longer know would stand on the wrong lines. */
		user_warn("the editor must send the whole text of a document");
		text = "";
	}
	document_set_text(document, text);
	document->version = json_number(json_get(params, "textDocument"), "version");
}

static void take_notification(const char *method, const cJSON *params)
{
	bool opens = same_text(method, "textDocument/didOpen");
	struct text_document *document = (opens ? document_open : document_find)(uri_of(params));
	size_t changes = json_count(params, "contentChanges");

	if (same_text(method, "$/cancelRequest") && json_has(params, "id")) {
		refuse_waiting(json_get(params, "id"), NULL, LSP_CANCELLED);
	} else if (same_text(method, "workspace/didChangeConfiguration")) {
		if (settings_apply(json_get(params, "settings")))
			session_narrow(NULL);
	} else if (!document) {
		return;
	} else if (opens) {
		take_text(document, params, json_get(params, "textDocument"));
		session_look_again();
	} else if (same_text(method, "textDocument/didChange") && changes) {
		take_text(document, params, json_item(params, "contentChanges", changes - 1));
		session_check_files();
	} else if (same_text(method, "textDocument/didSave")) {
		session_look_again();
	} else if (same_text(method, "textDocument/didClose")) {
		refuse_waiting(NULL, document, LSP_CONTENT_MODIFIED);
		document_close(document);
	}
}

/* Returns whether the arena has been taken over. */
static bool take_message(const cJSON *message, struct arena *arena)
{
	const cJSON *id = json_get(message, "id"), *params = json_get(message, "params");
	const char *method = json_text(message, "method", NULL);
	bool has_valid_id = cJSON_IsNumber(id) || cJSON_IsString(id);

	if (!method && (json_get(message, "result") || json_get(message, "error")))
		return false;
	if (!method || (id && !has_valid_id))
		transport_refuse(
			has_valid_id ? id : NULL, JSON_RPC_INVALID_REQUEST,
			"a message needs a method, and an id must be a number or a string");
	else if (id)
		return take_request(id, method, params, arena);
	else if (same_text(method, "exit"))
		has_exited = true;
	else if (phase == PHASE_RUNNING)
		take_notification(method, params);
	return false;
}

static void take_messages(void)
{
	for (bool more = true; more && !has_exited;) {
		struct arena *arena = arena_create(), *outer = arena_enter(arena);
		const cJSON *message = transport_receive();
		bool is_kept = message && take_message(message, arena);

		more = message != NULL;
		arena_enter(outer);
		if (!is_kept)
			arena_destroy(arena);
	}
}

static int run_lsp(struct invocation *invocation)
{
	if (isatty(STDIN_FILENO))
		usage_fail(invocation,
			   "an editor starts this command, and talks to it through pipes");
	settings_init(invocation);
	while (!has_exited) {
		SCRATCH_ARENA();
		struct pollfd states[TRANSPORT_DESCRIPTORS];

		transport_prepare_poll(states);
		connection_poll(daemon_query_connection(), states, COUNT_OF(states),
				session_poll_milliseconds());
		if (!transport_transfer(states))
			break;
		take_messages();
		struct daemon_news news = daemon_query_receive();

		if (phase != PHASE_RUNNING)
			continue;
		session_update(news);
		documents_update();
		answer_waiting();
		publish_changes();
	}
	transport_drain();
	/* The protocol asks for status 1 if the editor did not shut the server down first. */
	return phase == PHASE_SHUT_DOWN ? 0 : 1;
}

COMMAND(lsp, .operands = "[FILE | OLD NEW]", .rank = 115,
	.summary = "Serve an editor, by the Language Server Protocol",
	.details = "Without files, it shows the newest perf.data of the workspace, against the "
		   "perf.data.old beside it if there is one. The editor's settings old, new and "
		   "options replace this command line.",
	.groups = OPTION_GROUPS(QUERY_OPTIONS), .letters = OPTION_LETTERS(DIFF_LETTERS),
	.run = run_lsp);
