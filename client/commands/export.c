/* The command `export`: stacks for other tools. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "client/base/memory.h"
#include "client/base/names.h"
#include "client/cli/option_groups.h"
#include "client/cli/sides.h"
#include "client/commands/explain/explain.h"
#include "client/commands/query.h"
#include "client/io/files.h"
#include "client/io/json_print.h"
#include "client/io/output.h"
#include "client/rpc/rpc.h"

#define CAUSES_ON_PAGE 20

static const struct option_spec options[] = {
	{"format", "format", OPTION_CHOICE, "folded|pprof|html",
	 .help = "by default what the output's name suggests, else folded"},
	{"output", NULL, OPTION_TEXT, "PATH", .help = "write to this file, not to standard output"},
	{"sort", NULL, OPTION_CUSTOM, "symbol|srcline", "what a frame is",
	 .parse = option_parse_sort},
	{"value", "value", OPTION_CHOICE, "count|period",
	 .help = "the weight of a stack: its samples, or their periods"},
	{"quiet", NULL, OPTION_FLAG, .help = "no warnings"},
	{0},
};
static const struct option_group export_options = {"Export", .options = options};

static const char *suggested_format(const char *path)
{
	if (ends_with(path, ".html") || ends_with(path, ".htm"))
		return "html";
	if (ends_with(path, ".pprof") || ends_with(path, ".pb.gz") || ends_with(path, ".prof"))
		return "pprof";
	return "folded";
}

/* In perf record, -o names the recording, so this slip is an easy one. */
static void refuse_to_replace_recording(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char magic[9] = "";

	if (fd < 0)
		return;
	if (pread(fd, magic, sizeof(magic) - 1, 0) > 0 &&
	    (same_text(magic, "PERFILE2") || same_text(magic, "2ELIFREP")))
		fail("%s is a recording, and would be lost; give -o another name", path);
	close(fd);
}

static struct builder decode_base64(const char *text)
{
	static const char alphabet[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	struct builder bytes = {0};
	unsigned pending = 0, bits = 0;

	for (; *text && *text != '='; text++) {
		const char *digit = strchr(alphabet, *text);

		if (!digit)
			fail("the daemon's export is not valid base64");
		pending = (pending << 6 | (unsigned)(digit - alphabet)) & 0xffff;
		bits += 6;
		if (bits >= 8) {
			bits -= 8;
			builder_add(&bytes, &(char){(char)(pending >> bits)}, 1);
		}
	}
	return bytes;
}

static void print_safely(char *text)
{
	for (const char *line; (line = strsep(&text, "\n")) && (text || *line);)
		output_line(STYLE_PLAIN, "%s", line);
}

/* `spool` gathers the pages if the whole is needed, and is NULL otherwise. */
static void take_page(const cJSON *result, FILE *spool)
{
	char *text = cJSON_GetStringValue(json_get(result, "content"));
	struct builder content = {text, text ? strlen(text) : 0, 0};

	if (same_text(json_text(result, "encoding", NULL), "base64"))
		content = decode_base64(builder_text(&content));
	if (spool)
		fwrite(builder_text(&content), 1, content.length, spool);
	else if (output_is_terminal())
		print_safely(content.bytes);
	else
		output_bytes(builder_text(&content), content.length);
}

/* Returns the last page. */
static cJSON *take_pages(cJSON *params, FILE *spool)
{
	const char *snapshot = NULL;

	for (;;) {
		/* An export can be larger than memory, so each page but the last is freed. */
		struct arena *page = arena_create(), *outer = arena_enter(page);
		cJSON *result = rpc_result(rpc_exchange_pages("export", params, NULL));

		if (snapshot && !same_text(snapshot, json_text(result, "snapshot", "")))
			fail("the recordings changed during the export; let perf record finish");
		take_page(result, spool);
		/* The last page's arena stays the current one until exit. */
		if (!json_has(result, "next_offset") || !output_flush())
			return result;
		arena_enter(outer);
		snapshot = text_format("%s", json_text(result, "snapshot", ""));
		json_set_number(params, "offset", json_number(result, "next_offset"));
		arena_destroy(page);
	}
}

/* The pages wait in a file without a name, so an export that fails leaves nothing behind. */
static cJSON *export_to_file(cJSON *params, const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *folder = slash ? text_copy(path, (size_t)(slash + 1 - path)) : ".";
	int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	FILE *spool = fd >= 0 ? fdopen(fd, "w+") : tmpfile();
	cJSON *result = spool ? take_pages(params, spool) : NULL;

	if (!spool || ferror(spool) || fflush(spool) != 0)
		fail("cannot write %s: %s", path, strerror(errno));
	file_replace_from(path, spool);
	fclose(spool);
	return result;
}

static cJSON *export_as_json(cJSON *params, const char *path)
{
	static char *bytes; /* kept until exit, like all the client's memory */
	size_t length;
	FILE *spool = open_memstream(&bytes, &length);
	cJSON *result = spool ? take_pages(params, spool) : NULL;

	if (!spool || ferror(spool) || fclose(spool) != 0)
		fail("out of memory; without --json, an export is written as it comes");
	if (json_has(params, "offset"))
		json_set(result, "content", cJSON_CreateStringReference(bytes));
	json_print(result);
	if (!same_text(path, "-"))
		file_replace(path, bytes, length);
	return result;
}

/*
 * The verdict and the causes are worded here, so that the page says just what `explain` does. If
 * they cannot be had, the page says why, and is still made.
 */
static void add_findings(const struct invocation *invocation)
{
	static const struct view view = {.format = FORMAT_TEXT};
	cJSON *asked = cJSON_Duplicate(invocation->params, true);
	struct output_buffer findings = {0};

	json_remove(asked, "format");
	json_remove(asked, "frames");
	json_remove(asked, "value");
	json_set_number(asked, "limit", CAUSES_ON_PAGE);
	const cJSON *reply = rpc_exchange_pages("explain", asked, NULL);
	cJSON *result = json_get(reply, "result");

	output_redirect(&findings);
	if (result) {
		names_fold_all(result);
		explain_print(&(struct answer){invocation, &view, asked, result});
	} else {
		output_line(STYLE_PLAIN, "No verdict: %s", rpc_error_message(reply));
	}
	output_redirect(NULL);
	json_set_text(invocation->params, "findings", builder_text(&findings.text));
}

static int run_export(struct invocation *invocation)
{
	cJSON *params = invocation->params;
	const char *path = json_text(invocation->settings, "output", "-");
	const char *format = json_text(params, "format", suggested_format(path));
	bool as_json = json_flag(invocation->settings, "json");

	json_set_text(params, "format", format);
	if (!same_text(path, "-"))
		refuse_to_replace_recording(path);
	else if (!as_json && output_is_terminal() && !same_text(format, "folded"))
		usage_fail(invocation, "%s is not for a terminal: name a file with -o", format);
	if (option_sorts_by_line(invocation))
		json_set_text(params, "frames", "srcline");
	sides_from_operands(invocation, SIDES_EITHER);
	if (same_text(format, "html") && json_count(params, "sides") == 2)
		add_findings(invocation);
	const cJSON *result = as_json		     ? export_as_json(params, path)
			      : same_text(path, "-") ? take_pages(params, NULL)
						     : export_to_file(params, path);

	if (!as_json)
		query_name_other_events(invocation, result);
	return 0;
}

COMMAND(export, .operands = "[FILE | OLD NEW]", .rank = 90,
	.summary = "Write folded stacks, a pprof profile or a flame graph",
	.details = "With two files, folded stacks have two counts and the flame graph shows the "
		   "change.",
	.groups = OPTION_GROUPS(&export_options, QUERY_OPTIONS, &json_options),
	.letters = OPTION_LETTERS(REPORT_LETTERS, {'o', "output"}, {'s', "sort"}, {'q', "quiet"}),
	.run = run_export);
