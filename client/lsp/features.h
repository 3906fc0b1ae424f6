/* The answers to an editor's requests. */
#pragma once

#include "client/lsp/document.h"
#include "client/lsp/transport.h"

#define COMMAND_NARROW "perfq.narrow"
#define COMMAND_REFRESH "perfq.refresh"

struct editor_request {
	const cJSON *params;
	struct text_document *document; /* the one that a textDocument request names */
	struct daemon_query query;	/* for an answer that needs a question of its own */
	/* A feature sets these to refuse the request. */
	int error;
	const char *message;
};

/*
 * Returns the result, in the current arena. Returns NULL to refuse the request, or if the answer
 * is not known yet: it is then called again after every turn of the loop.
 */
typedef cJSON *lsp_feature(struct editor_request *request);

lsp_feature feature_inlay_hints, feature_code_lenses, feature_command, feature_flame_graph;
/* These two are in hover.c, as both need the callers of a line. */
lsp_feature feature_hover, feature_code_actions;
/* Takes the editor's capabilities, which say whether a hover may be Markdown. */
void hover_init(const cJSON *capabilities);
