/* Google Benchmark: its JSON, or its table where the command insists on that. */
#include "client/base/json.h"
#include "client/compare/workload/harness/harness.h"

struct google_report {
	const char *name;
	double cost, iterations;
};

struct google_reading {
	struct results *results;
	const char *program; /* a script can run several */
	uint64_t since;	     /* when the last benchmark ended */
	/* The repetitions of one benchmark are printed together, and make one result. */
	struct result pending;
	double duration, iterations;
};

static void finish_benchmark(struct google_reading *reading)
{
	if (!reading->pending.name)
		return;
	reading->since = reading->pending.last;
	if (reading->iterations > 0)
		reading->pending.cost = reading->duration / reading->iterations;
	results_add(reading->results, reading->pending, reading->duration);
	reading->pending.name = NULL;
	reading->duration = reading->iterations = 0;
}

static void add_report(struct google_reading *reading, struct google_report report, uint64_t time)
{
	struct match aggregate;
	bool is_aggregate =
		pattern_match("^(.*)_(mean|median|stddev|cv)$", report.name, &aggregate) &&
		(same_text(aggregate.groups[1], reading->pending.name) ||
		 (same_text(aggregate.groups[2], "mean") && report.iterations == 0));
	const char *name = is_aggregate ? aggregate.groups[1] : report.name;

	if (!same_text(name, reading->pending.name)) {
		finish_benchmark(reading);
		reading->pending = (struct result){name,	reading->program, FIGURE_MEAN,
						   report.cost, reading->since,	  .last = time};
	}
	/* Such a time is the benchmark's own, as of a GPU, and says nothing of how long it ran. */
	if (strstr(name, "/manual_time")) {
		reading->pending.kind = FIGURE_TIME;
	} else if (!is_aggregate) {
		reading->duration += report.cost * report.iterations;
		reading->iterations += report.iterations;
	}
}

static void read_object(struct google_reading *reading, const cJSON *object, uint64_t time)
{
	const char *name = json_text(object, "name", NULL);
	double cost = json_number(object, "real_time") *
		      printed_time_unit(json_text(object, "time_unit", ""));
	bool is_aggregate = json_has(object, "aggregate_name");

	if (name && json_flag(object, "error_occurred"))
		results_add_failure(reading->results, name, json_text(object, "error_message", ""));
	else if (name && (!is_aggregate || ends_with(name, "_mean")) && !strchr(name, '\n'))
		add_report(reading,
			   (struct google_report){name, cost,
						  is_aggregate ? 0
							       : json_number(object, "iterations")},
			   time);
}

static void read_row(struct google_reading *reading, const struct transcript_line *line)
{
	struct match row;

	if (pattern_match("^(\\S.*?) +ERROR OCCURRED: '(.*)'", line->text, &row))
		results_add_failure(reading->results, row.groups[1], row.groups[2]);
	if (!pattern_match("^(\\S.*?) +([\\d.e+]+) ([num]?s) +[\\d.e+]+ \\3 +(\\d+)(?: |$)",
			   line->text, &row))
		return;
	double cost = printed_number(row.groups[2]) * printed_time_unit(row.groups[3]);

	/* An aggregate has the number of repetitions in the place of iterations. */
	add_report(reading,
		   (struct google_report){
			   row.groups[1], cost,
			   ends_with(row.groups[1], "_mean") ? 0 : printed_number(row.groups[4])},
		   line->time);
}

static void read_output(const struct transcript *transcript, struct results *results)
{
	struct google_reading reading = {.results = results};
	struct builder object = {0};
	struct match match;

	for (const struct transcript_line *line = transcript->lines;
	     line < transcript->lines + transcript->count; line++) {
		if (pattern_match("^(?:Running |    \"executable\": \")(?:.*/)?([^\"]+)",
				  line->text, &match)) {
			finish_benchmark(&reading);
			reading.program = match.groups[1];
		} else if (pattern_match("^Benchmark +Time +CPU +Iterations|^  \"benchmarks\": \\[",
					 line->text, &match)) {
			/* The table's head waits for the first row, so it marks no time. */
			reading.since = GREATER(reading.since, transcript->start);
		} else if (!reading.since) {
			continue;
		} else if (pattern_match("^      \"\\w+\": (?!-?(?:NaN|Infinity))[^,].*?(?=,?$)",
					 line->text, &match)) {
			builder_join(&object, ",", match.groups[0]);
			/* An object's last line ends only when the next benchmark is printed. */
			if (!strstr(line->text, "\"time_unit\""))
				continue;
			read_object(&reading, json_parse(text_format("{%s}", object.bytes)),
				    line->time);
			object = (struct builder){0};
		} else if (same_text(line->text, "    {")) {
			object = (struct builder){0};
		} else {
			read_row(&reading, line);
		}
	}
	finish_benchmark(&reading);
}

/* The table rounds to three digits. Options on the command line override these variables. */
static void prepare(struct launch *launch, UNUSED const char *scratch)
{
	if (!environment_get(launch->environment, "BENCHMARK_FORMAT"))
		launch->environment =
			environment_with(launch->environment, "BENCHMARK_FORMAT", "json");
}

static void narrow(struct launch *launch, const struct results *wanted)
{
	const char *pattern = harness_names_pattern(wanted);

	if (!launch_replace_option(launch, "^--benchmark_filter", pattern))
		launch->environment =
			environment_with(launch->environment, "BENCHMARK_FILTER", pattern);
}

const struct harness google_benchmark = {read_output, prepare, .narrow = narrow};
