/* The commands that are about the daemon itself. */
#include "client/base/memory.h"
#include "client/cli/option_groups.h"
#include "client/cli/sides.h"
#include "client/io/files.h"
#include "client/io/json_print.h"
#include "client/io/progress.h"
#include "client/render/facts.h"
#include "client/render/rows.h"
#include "client/rpc/rpc.h"

static bool printed_as_json(const struct invocation *invocation, const cJSON *result)
{
	bool wanted = json_flag(invocation->settings, "json");

	if (wanted)
		json_print(result);
	return wanted;
}

static void add_profile(struct table *table, const cJSON *profile, UNUSED const void *context)
{
	table_row(table, STYLE_PLAIN);
	table_figure(table, COLUMN("Samples", NULL, 0),
		     figure_count(json_number(profile, "samples")), 0);
	table_figure(table, COLUMN("Memory", NULL, 0), figure_bytes(json_number(profile, "bytes")),
		     0);
	table_text(table, COLUMN("", NULL, COLUMN_IF_USED),
		   json_flag(profile, "in_use") ? "in use" : NULL);
	table_text(table, COLUMN("Recording", NULL, COLUMN_PATH),
		   path_shown(json_text(profile, "path", "")));
}

static void print_profiles(const cJSON *result)
{
	if (json_count(result, "profiles"))
		table_print(table_of_list(&plain_view, json_get(result, "profiles"), add_profile,
					  NULL));
	else
		output_line(STYLE_PLAIN, "No recording is loaded.");
}

static int run_load(struct invocation *invocation)
{
	operands_refuse_pipes(invocation);
	files_from_operands(invocation, DEFAULT_FILE);
	params_add_cwd(invocation->params);
	const cJSON *result = rpc_result(rpc_exchange_pages("load", invocation->params, NULL));

	if (!printed_as_json(invocation, result))
		print_profiles(result);
	return 0;
}

COMMAND(load, .operands = "[FILE...]", .summary = "Load recordings ahead of a query", .rank = 120,
	.details = "FILE is " DEFAULT_FILE " by default. The daemon also keeps copies of their "
		   "binaries, so they keep their names after a rebuild.",
	.groups = OPTION_GROUPS(&input_options, &symbol_options, &json_options),
	.letters = OPTION_LETTERS({'i', "input"}, {'f', "force"}, {'k', "vmlinux"}),
	.run = run_load);

static int run_unload(struct invocation *invocation)
{
	operands_refuse_pipes(invocation);
	files_from_operands(invocation, NULL);
	const cJSON *result = rpc_call("unload", invocation->params);
	const cJSON *paths = json_get(result, "unloaded"), *path;

	if (printed_as_json(invocation, result))
		return 0;
	cJSON_ArrayForEach (path, paths)
		if (cJSON_IsString(path))
			output_line(STYLE_PLAIN, "Unloaded %s", path_shown(path->valuestring));
	if (!json_count(result, "unloaded"))
		output_line(STYLE_PLAIN, "Nothing to unload.");
	return 0;
}

COMMAND(unload, .operands = "[FILE...]", .summary = "Free the memory of recordings", .rank = 130,
	.details = "With no FILE, it unloads all recordings.",
	.groups = OPTION_GROUPS(&json_options), .run = run_unload);

/* Each numeric member but these two, as "name 1.5 MiB". */
static const char *list_sizes(const cJSON *sizes)
{
	struct builder list = {0};
	const cJSON *size;

	cJSON_ArrayForEach (size, sizes)
		if (cJSON_IsNumber(size) && !same_text(size->string, "budget") &&
		    !same_text(size->string, "used"))
			builder_join(&list, ", ",
				     text_format("%s %s", size->string,
						 figure_bytes(size->valuedouble)));
	return builder_text(&list);
}

static int run_status(struct invocation *invocation)
{
	operands_at_most(invocation, 0);
	const cJSON *status = rpc_call("status", NULL), *memory = json_get(status, "memory");

	if (printed_as_json(invocation, status))
		return 0;
	fact_print("Daemon",
		   text_format("perfqd %s, pid %.0f, up %s", json_text(status, "version", ""),
			       json_number(status, "pid"),
			       figure_duration(json_number(status, "uptime"))));
	fact_print("Socket", json_text(status, "socket", NULL));
	fact_print("Clients", figure_count(json_number(status, "clients")));
	fact_print("Loads", figure_count(json_number(status, "loads")));
	fact_print("Memory",
		   text_format("%s of a budget of %s", figure_bytes(json_number(memory, "used")),
			       figure_bytes(json_number(memory, "budget"))));
	fact_print("", list_sizes(memory));
	fact_print("Allocator", list_sizes(json_get(memory, "allocator")));
	output_raw("\n");
	print_profiles(status);
	return 0;
}

COMMAND(status, .summary = "Show the daemon's memory and what it has loaded", .rank = 140,
	.groups = OPTION_GROUPS(&json_options), .run = run_status);

static int run_stop(struct invocation *invocation)
{
	operands_at_most(invocation, 0);
	cJSON *result = cJSON_CreateObject();
	bool stopped = rpc_stop_daemon();

	json_set(result, "stopped", cJSON_CreateBool(stopped));
	if (!printed_as_json(invocation, result) && !stopped)
		output_line(STYLE_PLAIN, "No daemon is running.");
	return 0;
}

COMMAND(stop, .summary = "Stop the daemon", .details = "Returns once the daemon has exited.",
	.rank = 150, .groups = OPTION_GROUPS(&json_options), .run = run_stop);

static const cJSON *read_params(const struct invocation *invocation)
{
	if (invocation->operand_count < 2)
		return NULL;
	const char *text = invocation->operands[1].text;
	const cJSON *params = json_parse(same_text(text, "-") ? file_read_text("-") : text);

	if (!params)
		usage_fail(invocation, "the parameters are not valid JSON, from '%.20s'",
			   cJSON_GetErrorPtr());
	return params;
}

static int run_call(struct invocation *invocation)
{
	operands_at_most(invocation, 2);
	if (!invocation->operand_count)
		usage_fail(invocation, "call needs a method; 'perfq call hello' lists them");
	const cJSON *params = read_params(invocation);

	progress_begin();
	const cJSON *reply = rpc_exchange(invocation->operands[0].text, params);
	const cJSON *error = json_get(reply, "error");

	/* The user wrote this request, so an unknown name does not mean that the daemon is old. */
	if (error)
		fail("%s [%s]", json_text(error, "message", ""),
		     json_text(json_get(error, "data"), "kind", ""));
	json_print(rpc_result(reply));
	return 0;
}

COMMAND(call, .operands = "METHOD [JSON]", .summary = "Send one request, and print its result",
	.rank = 160,
	.details = "JSON is the request's params, in which paths are absolute; - reads it from "
		   "standard input. Pages are not joined.",
	.groups = OPTION_GROUPS(&json_options), .run = run_call);
