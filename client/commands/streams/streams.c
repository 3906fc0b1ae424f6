/* The command `streams`. */
#include "client/base/memory.h"
#include "client/cli/sides.h"
#include "client/commands/query.h"
#include "client/commands/streams/flow.h"

/* In each section. */
#define READABLE_STREAMS 5

static const struct section {
	const char *key, *title;
} sections[] = {{"matched", "Matched"},
		{"changed", "Changed"},
		{"old_only", "Old only"},
		{"new_only", "New only"}};

static const struct option_spec options[] = {
	{"top", "top", OPTION_COUNT, "N", .help = "the N heaviest streams of each section"},
	{"order", NULL, OPTION_COUNT, .argument = "N"},
	{0},
};
static const struct option_group stream_options = {"Comparison", .options = options};

static const char *frame_name(const cJSON *frame)
{
	const char *function = keys_function(frame);

	if (json_has(frame, "file"))
		return text_format("%s %s:%.0f", function, base_name(json_text(frame, "file", "")),
				   json_number(frame, "line"));
	return text_format("%s+%s",
			   json_has(frame, "symbol") ? function : json_text(frame, "dso", ""),
			   json_text(frame, "offset", ""));
}

static const char *stream_heading(const cJSON *stream, const cJSON *old)
{
	struct builder text = {0};

	if (!cJSON_IsObject(stream))
		return NULL;
	double cycles = json_number(stream, "cycles");

	builder_put(&text, figure_share(json_number(stream, "share")));
	builder_join(&text, ", ",
		     json_has(stream, "cycles")
			     ? text_format("%s cycles", flow_cycles(cycles))
			     : figure_plural(json_number(stream, "samples"), "sample"));
	if (json_has(stream, "cycles") && json_has(old, "cycles"))
		builder_put(&text,
			    text_format(" (%s)",
					flow_cycles_change(cycles - json_number(old, "cycles"))));
	if (json_flag(stream, "loop"))
		builder_join(&text, ", ", "loop");
	return builder_text(&text);
}

static void put_side(struct table *table, size_t side, const char *text, bool changed)
{
	table_text(table, COLUMN("", NULL, COLUMN_IF_USED), changed ? "*" : NULL);
	table_style(table, STYLE_ACCENT);
	table_text(table, COLUMN(side_title(side, 2), NULL, COLUMN_FUNCTION | COLUMN_IF_USED),
		   text);
	table_style(table, changed ? STYLE_ACCENT : STYLE_PLAIN);
}

static void put_line(struct table *table, unsigned style, const char *rank, const char *old,
		     const char *new, const char *reason)
{
	table_row(table, style);
	table_text(table, COLUMN("", NULL, 0), rank);
	put_side(table, 0, old, false);
	put_side(table, 1, new, false);
	table_text(table, COLUMN("Kept out by", NULL, COLUMN_IF_USED), reason);
}

static void put_pair(struct table *table, const cJSON *pair, size_t rank)
{
	const cJSON *old = json_item(pair, "sides", 0), *new = json_item(pair, "sides", 1);
	const cJSON *frames[] = {json_item(old, "frames", 0), json_item(new, "frames", 0)};

	if (table->row_count)
		put_line(table, STYLE_PLAIN, NULL, NULL, NULL, NULL);
	put_line(table, STYLE_BOLD, text_format("#%zu", rank), stream_heading(old, NULL),
		 stream_heading(new, old), json_has(pair, "reason") ? "changed function" : NULL);
	while (frames[0] || frames[1]) {
		table_row(table, STYLE_PLAIN);
		table_text(table, COLUMN("", NULL, 0), NULL);
		for (size_t side = 0; side < COUNT_OF(frames); side++) {
			put_side(table, side, frames[side] ? frame_name(frames[side]) : NULL,
				 json_flag(frames[side], "changed"));
			frames[side] = frames[side] ? frames[side]->next : NULL;
		}
		table_text(table, COLUMN("Kept out by", NULL, COLUMN_IF_USED), NULL);
	}
}

static void print_section(const struct answer *answer, const struct section *section)
{
	const cJSON *total = json_get(json_get(answer->result, "sections"), section->key), *pair;
	const cJSON *pairs = json_get(answer->result, section->key);
	double count = json_number(total, "count");
	size_t rank = (size_t)json_number(answer->params, "offset");
	struct table *table = table_create(answer->view);

	view_gap(answer->view);
	view_heading(answer->view, "%s: %s%s %s of old and %s of new", section->title,
		     figure_plural(count, "stream"),
		     json_has(answer->params, "percent_limit") ? " above the limit; in all" : ",",
		     figure_share(cJSON_GetNumberValue(json_item(total, "shares", 0))),
		     figure_share(cJSON_GetNumberValue(json_item(total, "shares", 1))));
	cJSON_ArrayForEach (pair, pairs)
		put_pair(table, pair, ++rank);
	if (table->row_count)
		table_print(table);
	if (cJSON_GetArraySize(pairs) >= count)
		return;
	view_gap(answer->view);
	view_note(answer->view, STYLE_DIM, "Showing %d of %s; --top N or --all shows more.",
		  cJSON_GetArraySize(pairs), figure_count(count));
}

/* For programs and editors, a frame is a row. */
struct frame_row {
	const char *section, *side;
	size_t rank;
	const cJSON *pair, *stream;
};

static void put_frame_row(struct table *table, const struct frame_row *row, const cJSON *frame)
{
	table_row(table, STYLE_PLAIN);
	table_text(table, COLUMN("", "section", 0), row->section);
	table_figure(table, COLUMN("", "rank", 0), text_format("#%zu", row->rank),
		     (double)row->rank);
	table_text(table, COLUMN("", "side", 0), row->side);
	table_text(table, COLUMN("", NULL, 0), stream_heading(row->stream, NULL));
	table_text(table, COLUMN("", "reason", 0), json_text(row->pair, "reason", NULL));
	table_member(table, "samples", row->stream);
	table_member(table, "share", row->stream);
	table_member(table, "cycles", row->stream);
	table_text(table, COLUMN(NULL, "loop", 0),
		   json_flag(row->stream, "loop") ? "true" : "false");
	table_text(table, COLUMN(NULL, "dso", 0), json_text(frame, "dso", NULL));
	table_text(table, COLUMN("", "symbol", COLUMN_FUNCTION), keys_function(frame));
	table_text(table, COLUMN(NULL, "file", 0), json_text(frame, "file", NULL));
	table_member(table, "line", frame);
	table_text(table, COLUMN(NULL, "offset", 0), json_text(frame, "offset", NULL));
	table_text(table, COLUMN("", "changed", 0), json_flag(frame, "changed") ? "*" : NULL);
	if (json_has(frame, "file"))
		table_locate(table, json_text(frame, "file", ""), json_number(frame, "line"));
}

static void put_frame_rows(struct table *table, struct frame_row row)
{
	for (size_t side = 0; side < 2; side++) {
		row.side = side_name(side, 2);
		row.stream = json_item(row.pair, "sides", side);
		for (const cJSON *frame = json_item(row.stream, "frames", 0); frame;
		     frame = frame->next)
			put_frame_row(table, &row, frame);
	}
}

static void print_frame_rows(const struct answer *answer)
{
	struct table *table = table_create(answer->view);

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		size_t rank = (size_t)json_number(answer->params, "offset");

		for (const cJSON *pair = json_item(answer->result, sections[i].key, 0); pair;
		     pair = pair->next)
			put_frame_rows(table, (struct frame_row){sections[i].key, .rank = ++rank,
								 .pair = pair});
	}
	table_print(table);
}

static void print_streams(const struct answer *answer)
{
	if (answer->view->format > FORMAT_MARKDOWN) {
		print_frame_rows(answer);
		return;
	}
	totals_print(answer);
	view_note(answer->view, STYLE_DIM, "%s; * marks a change.",
		  same_text(json_text(answer->result, "source", ""), "branches")
			  ? "Streams are paths of taken branches, oldest first"
			  : "Without branch stacks, streams are call stacks, outermost first");
	for (size_t i = 0; i < COUNT_OF(sections); i++)
		if (!json_flag(answer->params, "baseline_only") ||
		    !ends_with(sections[i].key, "_only"))
			print_section(answer, &sections[i]);
	flow_print_summary(answer);
}

static int run_streams(struct invocation *invocation)
{
	struct view view = view_of(invocation);

	sides_from_operands(invocation, SIDES_COMPARED);
	/* Four lists cannot be joined as the pages of one, so they come whole. */
	if (!json_has(invocation->params, "limit") &&
	    (view_is_data(&view) || json_has(invocation->params, "top") ||
	     json_flag(invocation->settings, "all")))
		json_set_number(invocation->params, "limit", UINT32_MAX);
	query_run(invocation, &(struct query){"streams", NULL, READABLE_STREAMS, print_streams});
	return 0;
}

COMMAND(streams, .operands = "[OLD NEW]", .summary = "Compare hot paths of branches", .rank = 30,
	.details = "A stream is a path of taken branches from 'perf record -b', with its loops "
		   "folded; without branch stacks, a call stack. Frames pair through the changes "
		   "to the source. The files are chosen as for diff.",
	.groups = OPTION_GROUPS(&stream_options, &flow_options, QUERY_OPTIONS, &page_options,
				&format_options),
	.letters = FLOW_LETTERS, .run = run_streams);
