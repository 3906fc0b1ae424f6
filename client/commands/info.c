/* The command `info`. */
#include "client/base/memory.h"
#include "client/cli/option_groups.h"
#include "client/cli/sides.h"
#include "client/commands/query.h"
#include "client/render/facts.h"
#include "client/render/rows.h"

#define READABLE_BINARIES 15

static void add_event(struct table *table, const cJSON *event, UNUSED const void *context)
{
	double period = json_number(event, "period");

	table_row(table, STYLE_PLAIN);
	table_text(table, COLUMN("Event", NULL, COLUMN_PROSE), json_text(event, "name", NULL));
	table_figure(table, COLUMN("Samples", NULL, 0), figure_count(json_number(event, "samples")),
		     0);
	table_figure(table, COLUMN("Total", NULL, 0),
		     figure_scaled(scale_for(json_text(event, "unit", ""), period), period), 0);
	table_text(table, COLUMN("Stacks", NULL, COLUMN_IF_USED), json_text(event, "stacks", NULL));
	table_text(table, COLUMN("Branches", NULL, COLUMN_IF_USED),
		   json_flag(event, "branches") ? "yes" : NULL);
}

static void add_binary(struct table *table, const cJSON *binary, UNUSED const void *context)
{
	const char *status = json_text(binary, "status", "");

	table_row(table, STYLE_PLAIN);
	table_figure(table, COLUMN("Samples", NULL, 0),
		     figure_count(json_number(binary, "samples")), 0);
	table_text(table, COLUMN("Status", NULL, 0), status);
	if (same_text(status, "stale") || same_text(status, "missing"))
		table_style(table, STYLE_WORSE);
	table_text(table, COLUMN("Build-id", NULL, COLUMN_OPTIONAL | COLUMN_IF_USED),
		   text_format("%.12s", json_text(binary, "build_id", "")));
	table_text(table, COLUMN("Binary", NULL, COLUMN_PATH), json_text(binary, "path", NULL));
}

static const char *describe_size(const cJSON *info)
{
	const char *size = figure_bytes(json_number(info, "bytes"));

	return json_flag(info, "complete")
		       ? size
		       : text_format("%s, incomplete: %s read", size,
				     figure_bytes(json_number(info, "bytes_read")));
}

static void print_facts(const cJSON *info)
{
	static const char *const machine_members[] = {"hostname", "arch", "os_release"};
	struct builder machine = {0};
	double lost = json_number(info, "lost");

	for (size_t i = 0; i < COUNT_OF(machine_members); i++)
		if (json_has(info, machine_members[i]))
			builder_join(&machine, ", ", json_text(info, machine_members[i], ""));
	fact_print("File", recording_shown(json_text(info, "path", "")));
	fact_print("Size", describe_size(info));
	fact_print("Format", json_join(info, "format"));
	fact_print("Command", json_text(info, "command", NULL));
	fact_print("Machine", builder_text(&machine));
	fact_print("perf", json_text(info, "perf_version", NULL));
	if (json_has(info, "start"))
		fact_print("Time",
			   text_format("%s, from %s to %s",
				       figure_duration(json_number(info, "duration")),
				       json_text(info, "start", ""), json_text(info, "end", "")));
	fact_print("Samples", figure_count(json_number(info, "samples")));
	fact_print("Lost", lost > 0 ? figure_count(lost) : NULL);
	fact_print("Tasks", figure_count(json_number(info, "tasks")));
	fact_print("Labels", json_join(info, "labels"));
}

static void print_info(const struct answer *answer)
{
	const cJSON *info = answer->result;
	struct table *binaries =
		table_of_list(&plain_view, json_get(info, "binaries"), add_binary, NULL);
	size_t count = binaries->row_count;

	print_facts(info);
	output_raw("\n");
	table_print(table_of_list(&plain_view, json_get(info, "events"), add_event, NULL));
	if (!count)
		return;
	if (!json_flag(answer->invocation->settings, "all"))
		binaries->row_count = LESSER(count, READABLE_BINARIES);
	output_raw("\n");
	table_print(binaries);
	if (binaries->row_count < count)
		output_line(STYLE_DIM, "Showing %zu of %zu binaries; --all shows them all.",
			    binaries->row_count, count);
}

static int run_info(struct invocation *invocation)
{
	operands_at_most(invocation, 1);
	files_from_operands(invocation, DEFAULT_FILE);
	params_add_cwd(invocation->params);
	query_run(invocation, &(struct query){.method = "info", .print = print_info});
	return 0;
}

static const struct option_spec options[] = {
	{"all", NULL, OPTION_FLAG, .help = "list every binary that has samples"},
	{"quiet", NULL, OPTION_FLAG, .help = "no warnings"},
	{0},
};
static const struct option_group info_options = {"Output", .options = options};

COMMAND(info, .operands = "[FILE]", .summary = "Show what a recording holds", .rank = 100,
	.details = "FILE is " DEFAULT_FILE " by default.",
	.groups = OPTION_GROUPS(&input_options, &symbol_options, &info_options, &json_options),
	.letters = OPTION_LETTERS({'i', "input"}, {'f', "force"}, {'k', "vmlinux"}, {'q', "quiet"}),
	.run = run_info);
