/* The command `store`. */
#include <time.h>

#include "client/base/memory.h"
#include "client/cli/option_groups.h"
#include "client/cli/sides.h"
#include "client/compare/workspace.h"
#include "client/io/files.h"
#include "client/io/json_print.h"
#include "client/render/facts.h"
#include "client/render/rows.h"
#include "client/rpc/rpc.h"

#define READABLE_ENTRIES 20

static const char *time_shown(time_t time)
{
	struct tm local;
	char text[32] = "";

	if (localtime_r(&time, &local))
		strftime(text, sizeof(text), "%F %R", &local);
	return text_format("%s", text);
}

static void add_entry(struct table *table, const cJSON *entry, UNUSED const void *context)
{
	const cJSON *files = json_get(entry, "files"), *file;
	double in_git = 0;

	cJSON_ArrayForEach (file, files)
		in_git += json_flag(file, "in_git");
	table_row(table, STYLE_PLAIN);
	table_text(table, COLUMN("Used", NULL, 0), time_shown((time_t)json_number(entry, "used")));
	table_figure(table, COLUMN("Size", NULL, 0), figure_bytes(json_number(entry, "bytes")), 0);
	table_figure(table, COLUMN("Files", NULL, 0),
		     figure_count((double)json_count(entry, "files") - in_git), 0);
	table_figure(table, COLUMN("In git", NULL, COLUMN_IF_USED),
		     in_git > 0 ? figure_count(in_git) : NULL, 0);
	table_text(table, COLUMN("Kind", NULL, 0), json_text(entry, "kind", ""));
	table_text(table, COLUMN("Of", NULL, COLUMN_PATH),
		   path_shown(json_text(entry, "path", "")));
}

static void add_work(struct table *table, const cJSON *entry, UNUSED const void *context)
{
	table_row(table, STYLE_PLAIN);
	table_text(table, COLUMN("Used", NULL, 0), time_shown((time_t)json_number(entry, "used")));
	table_figure(table, COLUMN("Size", NULL, 0), figure_bytes(json_number(entry, "bytes")), 0);
	table_text(table, COLUMN("Kind", NULL, 0), json_text(entry, "kind", ""));
	table_text(table, COLUMN("Of", NULL, COLUMN_PATH), json_text(entry, "title", ""));
	table_text(table, COLUMN("Folder", NULL, COLUMN_PATH), json_text(entry, "path", ""));
}

static double bytes_of_comparisons(const cJSON *store)
{
	const cJSON *entries = json_get(store, "comparisons"), *entry;
	double bytes = 0;

	cJSON_ArrayForEach (entry, entries)
		bytes += json_number(entry, "bytes");
	return bytes;
}

static void print_entries(const cJSON *store, const char *list, bool shows_all,
			  void (*add)(struct table *table, const cJSON *entry, const void *context))
{
	size_t count = json_count(store, list);

	if (!count)
		return;
	struct table *table = table_of_list(&plain_view, json_get(store, list), add, NULL);

	if (!shows_all)
		table->row_count = LESSER(count, READABLE_ENTRIES);
	output_raw("\n");
	table_print(table);
	if (table->row_count < count)
		output_line(STYLE_DIM, "Showing %zu of %zu entries; --all shows them all.",
			    table->row_count, count);
}

static void print_store(const cJSON *store, bool shows_all)
{
	if (json_has(store, "folder")) {
		fact_print("Store", json_text(store, "folder", ""));
		fact_print("Size", text_format("%s of at most %s",
					       figure_bytes(json_number(store, "bytes") +
							    bytes_of_comparisons(store)),
					       figure_bytes(json_number(store, "limit"))));
		if (json_number(store, "cache_bytes") > 0)
			fact_print("Cache",
				   text_format("%s of that",
					       figure_bytes(json_number(store, "cache_bytes"))));
		else if (!json_count(store, "entries") && !json_count(store, "comparisons"))
			output_raw("\nNothing is kept.\n");
	} else {
		output_line(STYLE_PLAIN,
			    "The daemon has no store; set PERFQ_STORE to a folder, and "
			    "run `perfq stop`.");
	}
	print_entries(store, "entries", shows_all, add_entry);
	print_entries(store, "comparisons", shows_all, add_work);
}

static int run_store(struct invocation *invocation)
{
	if (json_flag(invocation->settings, "add")) {
		operands_refuse_pipes(invocation);
		files_from_operands(invocation, DEFAULT_FILE);
		params_add_cwd(invocation->params);
	} else if (invocation->operand_count) {
		usage_fail(invocation, "store takes files only with --add");
	}
	cJSON *store = rpc_result(rpc_exchange_pages("store", invocation->params, NULL));
	struct workspace workspace = workspace_of(store);

	if (json_flag(invocation->params, "clear"))
		workspace_trim(&workspace, -1);
	json_set(store, "comparisons", workspace_list(&workspace));
	if (json_flag(invocation->settings, "json"))
		json_print(store);
	else
		print_store(store, json_flag(invocation->settings, "all"));
	return 0;
}

static const struct option_spec options[] = {
	{"clear", "clear", OPTION_FLAG,
	 .help = "remove all that is kept, and unload all recordings"},
	{"add", NULL, OPTION_FLAG,
	 .help = "keep all that the FILEs need on another machine: system libraries and sources in "
		 "git too"},
	{"source-map", "source_map", OPTION_REPEATED, .argument = "FROM=TO",
	 .help = "with --add, look for the sources of folder FROM in TO"},
	{"all", NULL, OPTION_FLAG, .help = "list every entry"},
	{0},
};
static const struct option_group store_options = {"The store", .options = options};

COMMAND(store, .operands = "[--clear] [--add [FILE...]]", .rank = 145,
	.summary = "Show the binaries, sources and builds that are kept on disk",
	.details = "Every query saves the binaries and sources of its recordings, so that a "
		   "rebuild or an edit cannot change later answers. FILE is " DEFAULT_FILE
		   " by default.",
	.groups = OPTION_GROUPS(&store_options, &symbol_options, &json_options), .run = run_store);
