#include "client/commands/benchmarks.h"

#include "client/render/figures.h"
#include "client/render/table.h"

/* In a longer suite, the benchmarks that stayed the same are only counted. */
#define MOST_ROWS 25
#define MOST_EXPLAINED 5

static const char *benchmark_change_text(const cJSON *benchmark)
{
	return json_has(benchmark, "percent")
		       ? figure_growth(1 + json_number(benchmark, "percent") / 100)
		       : NULL;
}

static void put_cost(struct table *table, const cJSON *benchmark, const char *title,
		     const char *key)
{
	struct scale scale =
		scale_for(json_text(benchmark, "unit", ""),
			  GREATER(json_number(benchmark, "old"), json_number(benchmark, "new")));
	double cost = json_number(benchmark, key);

	table_figure(table, COLUMN(title, key, 0),
		     json_has(benchmark, key) ? figure_scaled(scale, cost) : NULL, cost);
}

static const char *rates_text(const cJSON *benchmark)
{
	return json_has(benchmark, "old_rate")
		       ? text_format("%s -> %s", figure_count(json_number(benchmark, "old_rate")),
				     figure_count(json_number(benchmark, "new_rate")))
		       : NULL;
}

static void add_row(struct table *table, const cJSON *benchmark)
{
	const char *outcome = json_text(benchmark, "outcome", "");
	unsigned style = same_text(outcome, "slower")	? STYLE_WORSE
			 : same_text(outcome, "faster") ? STYLE_BETTER
							: STYLE_PLAIN;

	table_row(table, STYLE_PLAIN);
	table_text(table, COLUMN("Benchmark", "name", COLUMN_PATH),
		   json_text(benchmark, "name", ""));
	put_cost(table, benchmark, "Old", "old");
	put_cost(table, benchmark, "New", "new");
	table_figure(table, COLUMN("Change", "percent", 0), benchmark_change_text(benchmark),
		     json_number(benchmark, "percent"));
	table_style(table, style);
	table_text(table, COLUMN("Requests a second", NULL, COLUMN_IF_USED), rates_text(benchmark));
	table_figure(table, COLUMN("Runs", "runs", COLUMN_OPTIONAL),
		     json_has(benchmark, "runs") ? figure_count(json_number(benchmark, "runs"))
						 : NULL,
		     json_number(benchmark, "runs"));
	table_text(table, COLUMN("Verdict", "outcome", 0), outcome);
	table_style(table, style);
}

void benchmarks_print(const struct answer *answer)
{
	const cJSON *benchmarks = json_get(answer->result, "benchmarks"), *benchmark;
	size_t count = json_count(answer->result, "benchmarks"), left_out = 0;
	bool shows_all = count <= MOST_ROWS || json_flag(answer->invocation->settings, "all");
	struct table *table = table_create(answer->view);

	if (count < 2 || !view_has_prose(answer->view))
		return;
	cJSON_ArrayForEach (benchmark, benchmarks)
		if (shows_all || !same_text(json_text(benchmark, "outcome", ""), "same"))
			add_row(table, benchmark);
		else
			left_out++;
	if (left_out < count)
		table_print(table);
	if (left_out)
		view_note(answer->view, STYLE_DIM, "%s stayed the same; --all lists them.",
			  figure_plural((double)left_out, "benchmark"));
	view_gap(answer->view);
}

/* A benchmark has the members of a result, but for the sides, which give the unit. */
static void print_one(struct answer answer, const cJSON *benchmark,
		      void (*print)(const struct answer *own))
{
	cJSON *result = cJSON_Duplicate(benchmark, true);

	for (int side = 0; side < 2; side++) {
		json_append(result, "sides", cJSON_CreateObject());
		json_set_text(json_item(result, "sides", (size_t)side), "unit",
			      json_text(benchmark, "unit", ""));
	}
	answer.result = result;
	view_note(answer.view, STYLE_BOLD, "%s, %s:", json_text(benchmark, "name", ""),
		  benchmark_change_text(benchmark));
	view_gap(answer.view);
	print(&answer);
}

void benchmarks_print_each(const struct answer *answer, void (*print)(const struct answer *own))
{
	const cJSON *benchmarks = json_get(answer->result, "benchmarks"), *benchmark;
	size_t shown = 0;

	for (int of_gains = 0; of_gains < 2; of_gains++)
		cJSON_ArrayForEach (benchmark, benchmarks) {
			if (!json_has(benchmark, "verdict") ||
			    same_text(json_text(benchmark, "outcome", ""), "faster") != of_gains)
				continue;
			if (++shown > MOST_EXPLAINED && view_has_prose(answer->view) &&
			    !json_flag(answer->invocation->settings, "all"))
				continue;
			if (shown > 1)
				view_gap(answer->view);
			print_one(*answer, benchmark, print);
		}
	if (shown > MOST_EXPLAINED && !json_flag(answer->invocation->settings, "all"))
		view_note(answer->view, STYLE_DIM, "--all shows the causes of %s more.",
			  figure_count((double)(shown - MOST_EXPLAINED)));
}
