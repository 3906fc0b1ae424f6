/*
 * Source files: their present text, and the daemon's figures for it. Besides those that are open in
 * the editor, there are background documents, read from disk, for the files that diagnostics name.
 */
#pragma once

#include "client/lsp/daemon_query.h"

/* A line needs this percentage of the total, in cost or in change, to be marked. */
#define LEAST_LINE_SHARE 0.5

struct text_document {
	struct text_document *next;
	char *uri, *real_path, *text;
	size_t *line_starts; /* an offset for each line, and then the length of the text */
	size_t line_count;
	bool is_open;
	bool is_named; /* a diagnostic is in it, or links to it */
	bool is_unsampled;
	double version;

	struct daemon_query lines;
	unsigned generation; /* the session's, when `lines` was asked */
	bool is_edited;	     /* since then */
	double published_version;
	char *published; /* its latest diagnostics as JSON, or NULL if there are none */
};

/* Where a line of the build is now. */
struct present_line {
	size_t number;		    /* from 1 */
	bool is_edited, is_deleted; /* a deleted line counts as edited too */
};

extern struct text_document *documents;

/* Takes the editor's `positionEncodings`, and returns the one that columns will be counted in. */
const char *document_choose_encoding(const cJSON *offered);

/* NULL unless the editor has this URI open. */
struct text_document *document_find(const char *uri);
/* NULL if the URI is not that of a file. */
struct text_document *document_open(const char *uri);
void document_set_text(struct text_document *document, const char *text);
/* Removes its diagnostics from the editor too. */
void document_destroy(struct text_document *document);
/* Makes it a background document, with the text that is on disk. */
void document_close(struct text_document *document);
/* A document for a path in one of the daemon's results. NULL if there is no such file to read. */
struct text_document *document_for_file(const char *file);
/* Whether the document is the newest side's file of this name in the daemon's results. */
bool document_is_file(const struct text_document *document, const char *file);

/* The parameters of `lines` for the present text, by which the hottest lines come first. */
cJSON *document_lines_params(const struct text_document *document);
/* Asks for new figures wherever the text or the recordings have changed. */
void documents_update(void);
/* Whether `lines` holds all that will be known of the present text. */
bool document_is_settled(const struct text_document *document);

struct present_line document_follow(const struct text_document *document, double built_line);
/* These take line numbers from 1, and return the protocol's Position and Range. */
cJSON *document_end_of_line(const struct text_document *document, size_t line);
cJSON *document_range(const struct text_document *document, size_t first_line, size_t last_line);
