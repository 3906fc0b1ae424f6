#include "client/mcp/tools.h"

#include "client/render/short_json.h"

enum argument_type {
	ARGUMENT_TEXT,
	ARGUMENT_TEXTS,
	ARGUMENT_COUNT,
	ARGUMENT_FLAG
};

struct mcp_argument {
	const char *name;
	enum argument_type type;
	const char *description;
	const char *option; /* of perfq; NULL if the server acts on it */
	bool is_required;
	int least, most; /* of a count */
};

#define ARGUMENT(variable, ...) static const struct mcp_argument variable = {__VA_ARGS__}
#define ARGUMENTS(...) ((const struct mcp_argument *const[]){__VA_ARGS__, NULL})

ARGUMENT(folder, "folder", ARGUMENT_TEXT,
	 .description = "The folder to work in, which relative paths start from. By default, the "
			"one in which the server was started.");
ARGUMENT(patience, "wait_seconds", ARGUMENT_COUNT,
	 "How long to wait for the answer, 45 by default. After that the job goes on, and the "
	 "answer has its id.",
	 .most = MCP_LONGEST_WAIT_SECONDS);
ARGUMENT(limit, "limit", ARGUMENT_COUNT, "At most this many entries.", .least = 1, .most = 100);
ARGUMENT(job_id, "job", ARGUMENT_TEXT, "The `job` of an earlier answer.", .is_required = true);

ARGUMENT(old_revision, "before", ARGUMENT_TEXT,
	 "The git revision to compare with, such as HEAD or main.", "before", .is_required = true);
ARGUMENT(new_revision, "after", ARGUMENT_TEXT,
	 "The new revision. By default, the working tree as it is, with uncommitted edits.",
	 .option = "after");
ARGUMENT(build, "build", ARGUMENT_TEXT,
	 "The shell command that builds the project, such as `make -j4`. Leave it out if nothing "
	 "needs building.",
	 .option = "build");
ARGUMENT(workload, "command", ARGUMENT_TEXTS,
	 "The program to measure and its arguments, such as [\"./app\", \"input.txt\"]. No shell "
	 "reads them. It should do a fixed amount of work, or be a benchmark harness.",
	 .is_required = true);
ARGUMENT(max_runs, "max_runs", ARGUMENT_COUNT, "At most this many runs of each side.", "max-runs",
	 .least = 2, .most = 200);
ARGUMENT(no_proof, "no_prove", ARGUMENT_FLAG,
	 "Build no further trees to prove a cause. It is quicker, and gives no patch.",
	 .option = "no-prove");

ARGUMENT(files, "files", ARGUMENT_TEXTS,
	 .description = "Recordings, each a run of the same thing: perf.data, pprof, folded stacks "
			"or .cpuprofile.");
ARGUMENT(old_files, "old_files", ARGUMENT_TEXTS,
	 .description = "Recordings of the old version, which `files` are compared with.");
ARGUMENT(earlier, "comparison", ARGUMENT_TEXT,
	 .description = "The `job` of a finished `compare`. Its recordings take the place of "
			"`files` and `old_files`.");
ARGUMENT(old_sources, "before", ARGUMENT_TEXT,
	 "The folder or git revision that `old_files` were built from, if it is not found.",
	 .option = "before");
ARGUMENT(new_sources, "after", ARGUMENT_TEXT, "The same for `files`.", .option = "after");
ARGUMENT(event, "event", ARGUMENT_TEXT, "One of an answer's `other_events`, such as alloc_space.",
	 .option = "event");
ARGUMENT(symbol, "symbol", ARGUMENT_TEXT, "The function, as the `symbol` of an answer names it.",
	 "symbol", .is_required = true);
ARGUMENT(by_line, "by_line", ARGUMENT_FLAG,
	 "List the project's own source lines, each with the cost of the libraries that it calls.",
	 .option = "own-code");
ARGUMENT(children, "children", ARGUMENT_FLAG, "Rank by cost with that of callees.",
	 .option = "children");
ARGUMENT(focus, "focus", ARGUMENT_TEXT,
	 "Only samples under a function that matches this regular expression.", .option = "focus");

#define OF_QUERY &files, &old_files, &earlier, &old_sources, &new_sources, &event, &limit, &folder

static const struct mcp_tool tools[] = {
	{"compare", "Build, run and compare two versions",
	 "Is the code slower than at a git revision, and which edit did it? BUILDS AND RUNS the "
	 "given commands, in private copies of the repository, until the answer is clear of noise. "
	 "`verdict.outcome` is slower, faster, same or inconclusive; inconclusive does not mean "
	 "same. A cause with `proof.status` proven was undone and measured, and `git apply` takes "
	 "its `proof.patch` (or `proof.patch_file`). Other causes are only likely. Also use it to "
	 "confirm that a fix gains. It can take minutes: see `wait`.",
	 ARGUMENTS(&old_revision, &workload, &build, &new_revision, &max_runs, &no_proof, &limit,
		   &folder, &patience),
	 COMMAND_LINE("compare"), .runs_commands = true},
	{"explain", "Explain a change between recordings",
	 "Are existing recordings slower than older ones, and which edits likely did it? It needs "
	 "`files` and `old_files`, or `comparison`. It builds and runs nothing, and so proves no "
	 "cause.",
	 ARGUMENTS(OF_QUERY), .words = COMMAND_LINE("explain")},
	{"hotspots", "Where the time goes",
	 "Lists the costliest functions or lines of recordings. With `old_files` or `comparison`, "
	 "it lists those that changed most; only a `significant` change is more than noise.",
	 ARGUMENTS(OF_QUERY, &by_line, &children, &focus), .words = COMMAND_LINE("report")},
	{"function_lines", "The cost of a function's lines",
	 "Lists the source lines of one function, the costliest first. `period` is a line's own "
	 "cost, and `children_period` includes what it calls.",
	 ARGUMENTS(&symbol, OF_QUERY),
	 .words = COMMAND_LINE("annotate", "--around=0", "--order=children")},
	{"callers", "Who calls a function",
	 "Gives the tree of a function's callers, depth first: `depth` 0 is the function, 1 calls "
	 "it, and so on. `period` is the function's cost on that path.",
	 ARGUMENTS(&symbol, OF_QUERY),
	 .words = COMMAND_LINE("callchains", "--callers", "--depth=3", "--percent-limit=1")},
	{"wait", "Wait for a job",
	 "Waits for a job whose `state` was running, and gives its answer. Call it again while the "
	 "job still runs.",
	 .arguments = ARGUMENTS(&job_id, &patience)},
	{"cancel", "Cancel a job", "Ends a job, with its builds and programs, and cleans up.",
	 ARGUMENTS(&job_id), .ends_job = true},
};

const struct mcp_tool *tool_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(tools); i++)
		if (same_text(tools[i].name, name))
			return &tools[i];
	return NULL;
}

static cJSON *describe_argument(const struct mcp_argument *argument)
{
	static const char *const types[] = {[ARGUMENT_TEXT] = "string",
					    [ARGUMENT_TEXTS] = "array",
					    [ARGUMENT_COUNT] = "integer",
					    [ARGUMENT_FLAG] = "boolean"};
	cJSON *schema = cJSON_CreateObject();

	json_set_text(schema, "type", types[argument->type]);
	json_set_text(schema, "description", argument->description);
	if (argument->type == ARGUMENT_TEXTS) {
		json_set_text(cJSON_AddObjectToObject(schema, "items"), "type", "string");
		json_set_number(schema, "minItems", 1);
	} else if (argument->type == ARGUMENT_COUNT) {
		json_set_number(schema, "minimum", argument->least);
		json_set_number(schema, "maximum", argument->most);
	}
	return schema;
}

static cJSON *describe_tool(const struct mcp_tool *tool)
{
	cJSON *entry = cJSON_CreateObject();

	json_set_text(entry, "name", tool->name);
	json_set_text(entry, "title", tool->title);
	json_set_text(entry, "description", tool->description);
	cJSON *schema = cJSON_AddObjectToObject(entry, "inputSchema");
	cJSON *hints = cJSON_AddObjectToObject(entry, "annotations");

	json_set_text(schema, "type", "object");
	cJSON *properties = cJSON_AddObjectToObject(schema, "properties");

	for (const struct mcp_argument *const *each = tool->arguments; *each; each++) {
		json_set(properties, (*each)->name, describe_argument(*each));
		if ((*each)->is_required)
			json_append(schema, "required", cJSON_CreateString((*each)->name));
	}
	cJSON_AddFalseToObject(schema, "additionalProperties");
	cJSON_AddBoolToObject(hints, "readOnlyHint", !tool->runs_commands && !tool->ends_job);
	cJSON_AddBoolToObject(hints, "destructiveHint", tool->runs_commands);
	cJSON_AddBoolToObject(hints, "idempotentHint", !tool->runs_commands);
	cJSON_AddBoolToObject(hints, "openWorldHint", tool->runs_commands);
	return entry;
}

cJSON *tools_describe(void)
{
	cJSON *list = cJSON_CreateArray();

	for (size_t i = 0; i < COUNT_OF(tools); i++)
		cJSON_AddItemToArray(list, describe_tool(&tools[i]));
	return list;
}

/* What the value should have been, or NULL if it is. */
static const char *misfit(const struct mcp_argument *argument, const cJSON *value)
{
	const cJSON *item;
	bool fits = cJSON_IsArray(value) && value->child;

	switch (argument->type) {
	case ARGUMENT_TEXT:
		return cJSON_IsString(value) && *value->valuestring ? NULL : "a text";
	case ARGUMENT_FLAG:
		return cJSON_IsBool(value) ? NULL : "true or false";
	case ARGUMENT_COUNT:
		fits = cJSON_IsNumber(value) && value->valuedouble == value->valueint &&
		       value->valueint >= argument->least && value->valueint <= argument->most;
		return fits ? NULL
			    : text_format("a whole number from %d to %d", argument->least,
					  argument->most);
	default:
		cJSON_ArrayForEach (item, value)
			fits &= cJSON_IsString(item);
		return fits ? NULL : "a list of one or more texts";
	}
}

static bool takes(const struct mcp_tool *tool, const char *name)
{
	for (const struct mcp_argument *const *each = tool->arguments; *each; each++)
		if (same_text((*each)->name, name))
			return true;
	return false;
}

static const char *check_recordings(const struct mcp_tool *tool, const cJSON *arguments)
{
	bool has_old = json_has(arguments, old_files.name),
	     has_new = json_has(arguments, files.name);

	if (json_has(arguments, earlier.name) ? has_old || has_new : !has_new)
		return "give either `files` or `comparison`";
	if (same_text(tool->name, "explain") && has_new && !has_old)
		return "`explain` needs `old_files` too";
	return NULL;
}

const char *tool_check(const struct mcp_tool *tool, const cJSON *arguments)
{
	const cJSON *given;

	if (arguments && !cJSON_IsObject(arguments) && !cJSON_IsNull(arguments))
		return "the arguments must be an object";
	cJSON_ArrayForEach (given, arguments)
		if (!takes(tool, given->string))
			return text_format("`%s` has no argument `%.100s`", tool->name,
					   given->string);
	for (const struct mcp_argument *const *each = tool->arguments; *each; each++) {
		const char *name = (*each)->name,
			   *wanted = misfit(*each, json_get(arguments, name));

		if (wanted && (json_has(arguments, name) || (*each)->is_required))
			return text_format("`%s` must be %s", name, wanted);
	}
	return takes(tool, files.name) ? check_recordings(tool, arguments) : NULL;
}

/* A value is joined to its option, so that none is taken for another option. */
static void add_options(struct command_line *line, const struct mcp_tool *tool,
			const cJSON *arguments)
{
	for (const struct mcp_argument *const *each = tool->arguments; *each; each++) {
		const char *option = (*each)->option;
		const cJSON *value = json_get(arguments, (*each)->name);

		if (option && cJSON_IsTrue(value))
			command_line_add(line, text_format("--%s", option));
		else if (option && cJSON_IsString(value))
			command_line_add(line, text_format("--%s=%s", option, value->valuestring));
		else if (option && cJSON_IsNumber(value))
			command_line_add(line, text_format("--%s=%d", option, value->valueint));
	}
}

static void add_inputs(struct command_line *line, const cJSON *paths)
{
	const cJSON *path;

	cJSON_ArrayForEach (path, paths)
		command_line_add(line, text_format("--input=%s", path->valuestring));
}

static void add_sides(struct command_line *line, const cJSON *old, const cJSON *new)
{
	if (cJSON_IsArray(old)) {
		add_inputs(line, old);
		command_line_add(line, "--vs");
	} else if (cJSON_IsArray(new)) {
		command_line_add(line, "--one-side");
	}
	add_inputs(line, new);
}

const char *const *tool_words(const struct mcp_tool *tool, const cJSON *arguments,
			      const struct mcp_job *comparison)
{
	struct command_line line = {0};
	const cJSON *word;

	command_line_extend(&line, tool->words);
	command_line_add(&line, "--json");
	add_options(&line, tool, arguments);
	if (same_text(*line.words, "report")) {
		double rows = json_number(arguments, limit.name);

		if (comparison || json_has(arguments, old_files.name))
			line.words[0] = "diff";
		command_line_add(&line,
				 json_flag(arguments, by_line.name) ? "--sort=srcline"
								    : "--sort=dso,symbol",
				 text_format("--limit=%.0f", rows > 0 ? rows : SHORT_JSON_ROWS));
	}
	if (comparison)
		add_sides(&line, json_get(json_item(comparison->result, "sides", 0), "files"),
			  json_get(json_item(comparison->result, "sides", 1), "files"));
	else
		add_sides(&line, json_get(arguments, old_files.name),
			  json_get(arguments, files.name));
	if (tool->runs_commands)
		command_line_add(&line, "--");
	cJSON_ArrayForEach (word, json_get(arguments, workload.name))
		command_line_add(&line, word->valuestring);
	return line.words;
}
