#include "client/lsp/document.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "client/base/text.h"
#include "client/io/files.h"
#include "client/io/output.h"
#include "client/lsp/session.h"
#include "client/lsp/settings.h"
#include "client/lsp/transport.h"
#include "client/lsp/uri.h"

/* This many lines of a file get figures, so that an answer is small whatever the file's size. */
#define MOST_ROWS 300
#define LARGEST_BACKGROUND_FILE (16 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum position_encoding {
	ENCODING_UTF16,
	ENCODING_UTF8,
	ENCODING_UTF32,
};

struct text_document *documents;
static enum position_encoding encoding;

const char *document_choose_encoding(const cJSON *offered)
{
	static const char *const names[] = {"utf-16", "utf-8", "utf-32"};
	const cJSON *name;

	cJSON_ArrayForEach (name, offered) {
		for (size_t i = 0; i < COUNT_OF(names); i++) {
			if (same_text(cJSON_GetStringValue(name), names[i])) {
				encoding = (enum position_encoding)i;
				return names[i];
			}
		}
	}
	return names[encoding];
}

/* Editors differ in which characters of a URI they escape, and one editor may differ from us. */
struct text_document *document_find(const char *uri)
{
	const char *path = uri_to_path(uri);

	for (struct text_document *document = documents; path && document;
	     document = document->next)
		if (document->is_open && same_text(uri_to_path(document->uri), path))
			return document;
	return NULL;
}

static struct text_document *create_document(const char *uri, const char *real_path)
{
	struct text_document *document = heap_resize(NULL, sizeof(*document));

	*document = (struct text_document){documents, heap_text(uri),
					   .real_path = heap_text(real_path)};
	documents = document;
	return document;
}

struct text_document *document_open(const char *uri)
{
	const char *path = uri_to_path(uri);
	struct text_document *found = document_find(uri);

	if (!path || found)
		return found;
	path = path_without_links(path);
	for (struct text_document *document = documents, *next; document; document = next) {
		next = document->next;
		if (document->is_open || !same_text(document->real_path, path))
			continue;
		if (same_text(document->uri, uri))
			found = document;
		else
			document_destroy(document);
	}
	found = found ? found : create_document(uri, path);
	found->is_open = true;
	return found;
}

/* Both the protocol and the daemon end a line at LF, CRLF or a lone CR. */
void document_set_text(struct text_document *document, const char *text)
{
	size_t *starts = NULL, count = 0;
	const char *at = text;

	for (;; at += starts_with(at, "\r\n") ? 2 : 1) {
		*APPEND(starts, count) = (size_t)(at - text);
		at += strcspn(at, "\r\n");
		if (!*at)
			break;
	}
	document->line_count = count;
	*APPEND(starts, count) = (size_t)(at - text);
	document->line_starts = memcpy(heap_resize(document->line_starts, count * sizeof(*starts)),
				       starts, count * sizeof(*starts));
	free(document->text);
	document->text = heap_text(text);
	document->is_edited = true;
}

void document_destroy(struct text_document *document)
{
	struct text_document **link = &documents;

	while (*link != document)
		link = &(*link)->next;
	*link = document->next;
	if (document->published) {
		cJSON *params = cJSON_CreateObject();

		json_set_text(params, "uri", document->uri);
		cJSON_AddArrayToObject(params, "diagnostics");
		transport_notify("textDocument/publishDiagnostics", params);
	}
	daemon_query_clear(&document->lines);
	free(document->uri);
	free(document->real_path);
	free(document->text);
	free(document->line_starts);
	free(document->published);
	free(document);
}

static void read_file(void *context)
{
	struct text_document *document = context;
	struct stat status;

	if (stat(document->real_path, &status) != 0 || !S_ISREG(status.st_mode) ||
	    status.st_size > LARGEST_BACKGROUND_FILE)
		fail("%s is no source file", document->real_path);
	const char *text = file_read_text(document->real_path);

	/* Editors do not count the mark as a column. */
	document_set_text(
		document,
		text + (starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}

/* Destroys the document if its file cannot be read. */
static struct text_document *read_from_disk(struct text_document *document)
{
	if (!fail_catch(read_file, document))
		return document;
	document_destroy(document);
	return NULL;
}

void document_close(struct text_document *document)
{
	document->is_open = false;
	if (document->is_named)
		read_from_disk(document);
	else
		document_destroy(document);
}

bool document_is_file(const struct text_document *document, const char *file)
{
	const cJSON *result = document->lines.result;

	if (!file)
		return false;
	/* The daemon also recognises a file that was built in another folder. */
	if (same_text(json_text(result, "file", NULL), file))
		return json_number(result, "side") + 1 == (double)json_count(result, "sides");
	return same_text(base_name(file), base_name(document->real_path)) &&
	       same_text(path_without_links(file), document->real_path);
}

struct text_document *document_for_file(const char *file)
{
	const char *real_path = file ? path_without_links(file) : "";

	for (struct text_document *document = documents; document; document = document->next)
		if (document_is_file(document, file) || same_text(document->real_path, real_path))
			return document;
	if (*real_path != '/')
		return NULL;
	return read_from_disk(
		create_document(uri_from_path(settings_editor_path(real_path)), real_path));
}

cJSON *document_lines_params(const struct text_document *document)
{
	cJSON *params = session_params();

	json_set_text(params, "source", document->real_path);
	json_set(params, "text", cJSON_CreateStringReference(document->text));
	json_set(params, "children", cJSON_CreateTrue());
	json_set_text(params, "order", "children");
	json_set_number(params, "percent_limit", LEAST_LINE_SHARE);
	return params;
}

static bool needs_figures(const struct text_document *document)
{
	return document->generation != session.generation ||
	       (document->is_edited && (!document->is_unsampled || document->is_named));
}

static void update_document(struct text_document *document)
{
	if (document->lines.result)
		document->is_unsampled = !json_flag(document->lines.result, "sampled");
	if (!needs_figures(document))
		return;
	bool is_outdated = document->generation != session.generation;

	document->generation = session.generation;
	daemon_query_clear(&document->lines);
	if (is_outdated && !document->is_open && !read_from_disk(document))
		return;
	document->is_edited = document->is_unsampled = false;
	if (session.state != SESSION_READY)
		return;
	cJSON *params = document_lines_params(document);

	json_set_number(params, "callers", 0);
	json_set_number(params, "limit", MOST_ROWS);
	json_set(params, "with_renumbering", cJSON_CreateTrue());
	daemon_query_ask(&document->lines, "lines", params);
}

void documents_update(void)
{
	for (struct text_document *document = documents, *next; document; document = next) {
		next = document->next;
		update_document(document);
	}
}

bool document_is_settled(const struct text_document *document)
{
	return session.state != SESSION_LOADING && !needs_figures(document) &&
	       !daemon_query_is_in_flight(&document->lines);
}

struct present_line document_follow(const struct text_document *document, double built_line)
{
	const cJSON *runs = json_get(document->lines.result, "renumbering"), *run;
	double line = runs ? 1 : built_line;
	bool is_deleted = runs != NULL, is_edited = is_deleted;

	/* A line that is in no run was deleted, and is shown at the last line before it. */
	cJSON_ArrayForEach (run, runs) {
		double offset = built_line - json_number(run, "built");
		double count = json_number(run, "count");

		if (offset < 0)
			break;
		line = json_number(run, "line") + LESSER(offset, count - 1);
		is_deleted = offset >= count;
		is_edited = is_deleted || json_flag(run, "edited");
	}
	line = GREATER(line, 1);
	return (struct present_line){(size_t)LESSER(line, (double)document->line_count), is_edited,
				     is_deleted};
}

static cJSON *position_in_line(size_t line, const char *start, size_t bytes)
{
	cJSON *position = cJSON_CreateObject();
	size_t column = 0;

	for (const char *at = start; encoding != ENCODING_UTF8 && at < start + bytes;) {
		uint32_t character = text_next(&at);

		column += encoding == ENCODING_UTF16 && character > 0xffff && character != NOT_UTF8
				  ? 2
				  : 1;
	}
	json_set_number(position, "line", (double)line - 1);
	json_set_number(position, "character",
			(double)(encoding == ENCODING_UTF8 ? bytes : column));
	return position;
}

cJSON *document_end_of_line(const struct text_document *document, size_t line)
{
	const char *start = document->text + document->line_starts[line - 1];

	return position_in_line(line, start, strcspn(start, "\r\n"));
}

cJSON *document_range(const struct text_document *document, size_t first_line, size_t last_line)
{
	const char *start = document->text + document->line_starts[first_line - 1];
	cJSON *range = cJSON_CreateObject();

	json_set(range, "start", position_in_line(first_line, start, strspn(start, " \t")));
	json_set(range, "end", document_end_of_line(document, last_line));
	return range;
}
