/* The command `export`: stacks for other tools. */
#include <fcntl.h>
#include <unistd.h>

#include "client/files.h"
#include "client/memory.h"
#include "client/option_groups.h"
#include "client/output.h"
#include "client/rpc.h"
#include "client/sides.h"

static const struct option_spec options[] = {
	{"format", "format", OPTION_CHOICE, "folded|pprof|html",
	 .help = "by default what the output's name suggests, else folded"},
	{"output", NULL, OPTION_TEXT, "PATH", .help = "write to this file, not to standard output"},
	{"sort", NULL, OPTION_CUSTOM, "symbol|srcline", "what a frame is", option_parse_sort},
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

static void choose_frames(struct invocation *invocation)
{
	const cJSON *settings = invocation->settings;
	size_t by_line = json_lists(settings, "sort", "srcline");

	if (json_count(settings, "sort") > by_line + json_lists(settings, "sort", "symbol"))
		usage_fail(invocation, "--sort takes symbol or srcline here");
	if (by_line)
		json_set_text(invocation->params, "frames", "srcline");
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

static void deliver(const cJSON *result, const char *path)
{
	const char *text = json_text(result, "content", "");
	struct builder content = {0};

	if (same_text(json_text(result, "encoding", NULL), "base64"))
		content = decode_base64(text);
	else
		builder_put(&content, text);
	if (!same_text(path, "-"))
		file_replace(path, builder_text(&content), content.length);
	else if (output_is_terminal())
		print_safely(content.bytes);
	else
		output_bytes(builder_text(&content), content.length);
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
	choose_frames(invocation);
	sides_from_operands(invocation, SIDES_EITHER);
	const cJSON *result = rpc_result(rpc_exchange_pages("export", params, NULL));

	if (as_json)
		json_print(result);
	if (!as_json || !same_text(path, "-"))
		deliver(result, path);
	return 0;
}

COMMAND(export, .operands = "[FILE | OLD NEW]", .rank = 90,
	.summary = "Write folded stacks, a pprof profile or a flame graph",
	.details = "With two files, folded stacks have two counts and the flame graph shows the "
		   "change.",
	.groups = OPTION_GROUPS(&export_options, QUERY_OPTIONS, &json_options),
	.letters = OPTION_LETTERS(REPORT_LETTERS, {'o', "output"}, {'s', "sort"}, {'q', "quiet"}),
	.run = run_export);
