#include "client/cli/option_groups.h"

#include <strings.h>
#include <sys/stat.h>

#include "client/base/memory.h"
#include "client/cli/options.h"
#include "client/io/files.h"

#define SORT_KEYS "comm, pid, tid, cpu, dso, symbol, srcfile, srcline"

void option_add_operand(struct invocation *invocation, UNUSED const struct option_spec *option,
			const char *value)
{
	*APPEND(invocation->operands, invocation->operand_count) =
		(struct operand){value, invocation->last_group};
}

static void start_side(struct invocation *invocation, UNUSED const struct option_spec *option,
		       UNUSED const char *value)
{
	invocation->last_group++;
}

/* As in perf, a word stands for the first key that starts with it. */
static const char *sort_key(const char *word)
{
	static const char *const keys[][2] = {
		{"pid", "pid"},		{"comm", "comm"},	{"dso", "dso"},
		{"symbol", "symbol"},	{"cpu", "cpu"},		{"srcline", "srcline"},
		{"srcfile", "srcfile"}, {"tid", "tid"},		{"tgid", "pid"},
		{"command", "comm"},	{"function", "symbol"}, {"line", "srcline"},
		{"file", "srcfile"},
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (strncasecmp(keys[i][0], word, strlen(word)) == 0)
			return keys[i][1];
	return NULL;
}

void option_parse_sort(struct invocation *invocation, const struct option_spec *option,
		       const char *value)
{
	cJSON *target = option->parameter ? invocation->params : invocation->settings;
	const char *name = option_key(option);

	json_remove(target, name);
	for (const char **word = option_split(value); *word; word++) {
		const char *key = sort_key(*word);

		/* perf lists its ranking among the keys; rows are always ranked. */
		if (same_text(*word, "overhead"))
			continue;
		if (!key)
			usage_fail(invocation, "unknown sort key '%s' (there are " SORT_KEYS ")",
				   *word);
		if (!json_lists(target, name, key))
			json_append(target, name, cJSON_CreateString(key));
	}
	if (!json_has(target, name))
		usage_fail(invocation, "--%s needs one or more of " SORT_KEYS, option->name);
}

bool option_sorts_by_line(const struct invocation *invocation)
{
	const cJSON *settings = invocation->settings;
	size_t by_line = json_lists(settings, "sort", "srcline");

	if (json_count(settings, "sort") > by_line + json_lists(settings, "sort", "symbol"))
		usage_fail(invocation, "--sort takes symbol or srcline here");
	return by_line;
}

static void parse_sources(struct invocation *invocation, const struct option_spec *option,
			  const char *value)
{
	struct stat status;

	if (stat(value, &status) == 0 && S_ISDIR(status.st_mode))
		value = path_absolute(value);
	json_set_text(invocation->params, option->parameter, value);
}

static void parse_source_map(struct invocation *invocation, const struct option_spec *option,
			     const char *value)
{
	const char *equals = strchr(value, '=');

	if (!equals)
		usage_fail(invocation, "--%s takes FROM=TO, not '%s'", option->name, value);
	const char *mapping = text_format("%.*s=%s", (int)(equals - value), value,
					  path_absolute(equals[1] ? equals + 1 : "."));

	json_append(invocation->params, option->parameter, cJSON_CreateString(mapping));
}

/* Unlike a flag, such an option has no --no-NAME, which would be ignored in silence. */
static void accept_default(UNUSED struct invocation *invocation,
			   UNUSED const struct option_spec *option, UNUSED const char *value)
{
}

static const struct option_spec general[] = {
	{"socket", NULL, OPTION_PATH, "PATH", .help = "the daemon's socket; also $PERFQ_SOCKET"},
	{"help", NULL, OPTION_FLAG, .help = "show this help"},
	{0},
};
const struct option_group general_options = {"General", .options = general};

static const struct option_spec input[] = {
	{"input", NULL, OPTION_CUSTOM, "FILE", "a recording; - is standard input",
	 .parse = option_add_operand},
	{"vs", NULL, OPTION_CUSTOM, NULL,
	 "separates the old runs from the new ones: A1 A2 --vs B1 B2", .parse = start_side},
	{"one-side", NULL, OPTION_FLAG,
	 .help = "average the files as runs of one program, instead of comparing them"},
	{"stdio", .kind = OPTION_FLAG},
	{"force", .kind = OPTION_FLAG},
	{"verbose", NULL, OPTION_FLAG,
	 .help = "show every warning, even those too small to change the answer"},
	{"demangle", NULL, OPTION_CUSTOM, .parse = accept_default},
	{"no-pager", .kind = OPTION_FLAG},
	{0},
};
const struct option_group input_options = {"Input", .options = input};

static const struct option_spec selection[] = {
	{"event", "event", OPTION_TEXT, "NAME",
	 .help = "only this event; #N is the file's Nth, from 0"},
	{"comms", "comms", OPTION_NAMES, "NAME,...", .help = "only these commands"},
	{"label", "labels", OPTION_REPEATED, "KEY=VALUE",
	 .help = "only samples with this pprof label"},
	{"pid", "pid", OPTION_INTEGERS, "PID,...", .help = "only these processes"},
	{"tid", "tid", OPTION_INTEGERS, "TID,...", .help = "only these threads"},
	{"cpu", "cpu", OPTION_TEXT, "LIST", .help = "only these CPUs, such as 0,2-3"},
	{"time", "time", OPTION_TEXT, "RANGE",
	 .help = "START,STOP in seconds, 10%/2 or 0%-10%; OLD:NEW gives each side its own range"},
	{"focus", "focus", OPTION_TEXT, "REGEX",
	 .help = "only samples with a matching function on their stack"},
	{"ignore", "ignore", OPTION_TEXT, "REGEX",
	 .help = "leave out samples with a matching function on their stack"},
	{"context", "context", OPTION_TEXT, "'A;B'",
	 .help = "only calls made by B when A called it; a leading ^ makes A the outermost frame"},
	{"benchmark", "benchmark", OPTION_TEXT, "NAME",
	 .help = "only this benchmark of a suite; show the cost of one of its iterations"},
	{"work", "work", OPTION_NUMBER, "N",
	 .help = "a run did N units of work, such as requests; show the cost of one"},
	{0},
};
const struct option_group selection_options = {"Samples", selection, .per_side = true};

static const struct option_spec symbols[] = {
	{"symfs", "symfs", OPTION_PATH, "DIR", .help = "look for binaries under this folder"},
	{"buildid-dir", "buildid_dir", OPTION_PATH, "DIR",
	 .help = "perf's build-id cache, instead of ~/.debug"},
	{"kallsyms", "kallsyms", OPTION_PATH, "FILE", .help = "the kernel's symbol list"},
	{"vmlinux", "vmlinux", OPTION_PATH, "FILE", .help = "the kernel's image"},
	{0},
};
const struct option_group symbol_options = {"Symbols", symbols, .per_side = true};

static const struct option_spec filters[] = {
	{"dsos", "dsos", OPTION_NAMES, "NAME,...", .help = "only these binaries"},
	{"symbols", "symbols", OPTION_NAMES, "NAME,...", .help = "only these functions"},
	{"percentage", "percentage", OPTION_CHOICE, "absolute|relative",
	 .help = "shares of the whole, or of what passes the filters"},
	{"per-second", "per_second", OPTION_FLAG,
	 .help = "show the cost of one second of elapsed time"},
	{"inline", "inline", OPTION_FLAG, .help = "give every inlined function its own entry"},
	{"own-code", "own_code", OPTION_FLAG,
	 .help = "charge library and kernel time to your own line that called it"},
	{"runtime-frames", "runtime_frames", OPTION_FLAG,
	 .help = "keep the internal frames of Python, node and the JVM"},
	{"max-stack", "max_stack", OPTION_COUNT, "N",
	 .help = "use only the innermost N frames of each stack"},
	{0},
};
const struct option_group filter_options = {"Entries", .options = filters};

static const struct option_spec matching[] = {
	{"match", "match", OPTION_CHOICE, "auto|name",
	 .help = "auto follows renames, clones and inlining; name pairs equal names only, as perf "
		 "does"},
	{"pair", "pairs", OPTION_REPEATED, "OLD=NEW",
	 .help = "treat these two functions as the same one"},
	{"pairs", "pairs", OPTION_REPEATED, .argument = "OLD=NEW"},
	{"before", "before", OPTION_CUSTOM, "DIR|REVISION", "the old side's sources",
	 .parse = parse_sources},
	{"after", "after", OPTION_CUSTOM, "DIR|REVISION", "the new side's sources",
	 .parse = parse_sources},
	{"cwd", "cwd", OPTION_PATH, .argument = "DIR"},
	{"source-map", "source_map", OPTION_CUSTOM, "FROM=TO",
	 "replace this prefix of source paths", .parse = parse_source_map},
	{0},
};
const struct option_group matching_options = {"Matching", .options = matching};

static const struct option_spec rows[] = {
	{"sort", "sort", OPTION_CUSTOM, "KEY,...", "what a row is: " SORT_KEYS,
	 .parse = option_parse_sort},
	{"children", "children", OPTION_FLAG, .help = "add the cost of callees, and rank by it"},
	{"percent-limit", "percent_limit", OPTION_NUMBER, "PERCENT",
	 .help = "hide rows whose share is below this on every side"},
	{"show-nr-samples", NULL, OPTION_FLAG, .help = "show sample counts"},
	{0},
};
const struct option_group row_options = {"Rows", .options = rows};

static const struct option_spec pages[] = {
	{"limit", "limit", OPTION_COUNT, "N", .help = "at most N rows"},
	{"offset", "offset", OPTION_COUNT, "N", .help = "skip the first N rows"},
	{"all", NULL, OPTION_FLAG, .help = "every row, which is the default for JSON and CSV"},
	{0},
};
const struct option_group page_options = {"Rows", .options = pages};

#define JSON_OPTION "json", NULL, OPTION_FLAG, .help = "print the result as JSON"

static const struct option_spec formats[] = {
	{"format", NULL, OPTION_CHOICE, "text|csv|markdown|quickfix|json",
	 .help = "quickfix is 'file:line: message', for editors"},
	{JSON_OPTION},
	{"field-separator", NULL, OPTION_TEXT, "TEXT",
	 .help = "unformatted columns with TEXT between them; TEXT in a name becomes a dot"},
	{"full-names", NULL, OPTION_FLAG,
	 .help = "print names in full, with all template arguments"},
	{"quiet", NULL, OPTION_FLAG, .help = "rows only: no headings, notes or warnings"},
	{0},
};
const struct option_group format_options = {"Output", .options = formats};

static const struct option_spec json_only[] = {{JSON_OPTION}, {0}};
const struct option_group json_options = {"Output", .options = json_only};
