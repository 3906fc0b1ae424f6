#include "client/commands/verdict.h"

#include "client/base/memory.h"
#include "client/cli/sides.h"
#include "client/render/rows.h"

#define GATE_ROWS_NAMED 20

static const struct option_spec options[] = {
	{"fail-above", "fail_above", OPTION_NUMBER, "PERCENT",
	 .help = "exit 1 if the total or a row grows significantly by more than this share of the "
		 "old total; exit 3 if the runs cannot tell"},
	{"fail-memory-above", "fail_memory_above", OPTION_NUMBER, "PERCENT",
	 .help = "exit 1 if peak memory grows significantly by more than this share of the old "
		 "peak; exit 3 if the runs cannot tell"},
	{"fail-inconclusive", NULL, OPTION_FLAG,
	 .help = "with --fail-above, also exit 1 unless such growth is ruled out"},
	{0},
};
const struct option_group gate_options = {"Comparison", .options = options};

static double old_total(const cJSON *result)
{
	const cJSON *verdict = json_get(result, "verdict");

	return json_has(verdict, "base") ? json_number(verdict, "base")
					 : json_number(json_item(result, "sides", 0), "period");
}

const char *verdict_amount(const cJSON *result, double change)
{
	return figure_change(scale_for(common_unit(result),
				       GREATER(GREATER(change, -change), old_total(result))),
			     change);
}

static const char *percentage(double percent)
{
	return text_format(percent < 10 ? "%.1f%%" : "%.0f%%", percent);
}

static const char *runs_needed_text(const cJSON *judged)
{
	return json_has(judged, "runs_needed")
		       ? text_format(" About %.0f runs a side would settle it.",
				     json_number(judged, "runs_needed"))
		       : "";
}

/* NULL if there are only two sides. */
static const char *worst_side_text(const cJSON *result)
{
	size_t sides = json_count(result, "sides");
	size_t worst = (size_t)json_number(json_get(result, "verdict"), "side");

	return sides > 2 ? text_format("This verdict is for %s, the side with the worst result.",
				       side_name(worst, sides))
			 : NULL;
}

static const char *summary_of(const cJSON *verdict)
{
	return json_text(verdict, "summary",
			 "The daemon is too old to give a verdict; restart it with 'perfq stop'.");
}

const char *verdict_text(const cJSON *result)
{
	const cJSON *verdict = json_get(result, "verdict"), *line;
	const cJSON *details = json_get(verdict, "details");
	struct builder text = {0};

	if (!verdict)
		return NULL;
	builder_put(&text, summary_of(verdict));
	if (worst_side_text(result))
		builder_join(&text, " ", worst_side_text(result));
	cJSON_ArrayForEach (line, details)
		if (cJSON_IsString(line))
			builder_join(&text, " ", line->valuestring);
	return builder_text(&text);
}

unsigned verdict_style(const cJSON *result)
{
	const char *outcome = json_text(json_get(result, "verdict"), "outcome", "");

	if (same_text(outcome, "slower"))
		return STYLE_BOLD | STYLE_WORSE;
	return same_text(outcome, "faster") ? STYLE_BOLD | STYLE_BETTER : STYLE_BOLD;
}

void verdict_print(const struct answer *answer)
{
	const cJSON *verdict = json_get(answer->result, "verdict"), *line;
	const cJSON *details = json_get(verdict, "details");

	if (!verdict)
		return;
	view_note(answer->view, verdict_style(answer->result), "%s", summary_of(verdict));
	if (worst_side_text(answer->result))
		view_note(answer->view, STYLE_PLAIN, "%s", worst_side_text(answer->result));
	cJSON_ArrayForEach (line, details)
		if (cJSON_IsString(line))
			view_note(answer->view, STYLE_PLAIN, "%s", line->valuestring);
	view_gap(answer->view);
}

bool gate_is_asked(const struct invocation *invocation)
{
	return json_has(invocation->params, "fail_above") ||
	       json_has(invocation->params, "fail_memory_above");
}

void gate_check_options(const struct invocation *invocation)
{
	if (json_flag(invocation->settings, "fail-inconclusive") && !gate_is_asked(invocation))
		usage_fail(invocation,
			   "--fail-inconclusive needs the limit that --fail-above gives");
}

static const char *growth_of_total(const cJSON *result, double change)
{
	const char *amount = verdict_amount(result, change);

	return old_total(result) > 0 ? text_format("%s, %s of the old total", amount,
						   figure_share(change / old_total(result) * 100))
				     : amount;
}

static double worst_change(const cJSON *row)
{
	double worst = 0;

	for (const cJSON *side = json_item(row, "sides", 1); side; side = side->next)
		worst = GREATER(worst, change_judged(side));
	return worst;
}

/* Where the output is for a program, a failure is explained on standard error. */
static void say_of_gate(const struct view *view, unsigned style, const char *line)
{
	if (view_has_prose(view))
		view_note(view, style, "%s", line);
	else
		notice("%s", line);
}

/* The rows of `explain` are functions, and its result names no sort keys. */
static const char *tripping_row_name(const cJSON *row, const cJSON *result)
{
	return json_has(result, "sort") ? row_name(row, result)
					: text_format("%s in %s", row_function(row),
						      json_text(row, "dso", "unknown code"));
}

static const char *elapsed_text(const cJSON *verdict)
{
	const cJSON *elapsed = json_get(verdict, "elapsed");
	bool decides = same_text(json_text(verdict, "measure", ""), "elapsed");
	double change =
		decides ? json_number(verdict, "change")
			: json_number(elapsed, "computing") + json_number(elapsed, "blocked");
	const char *amount = figure_change(scale_for("ns", change), change);

	return decides ? text_format("%s, %s of the old run", amount,
				     figure_share(json_number(verdict, "percent")))
		       : amount;
}

static void print_tripping_benchmarks(const struct view *view, const cJSON *result)
{
	const cJSON *benchmarks = json_get(result, "benchmarks"), *benchmark;

	cJSON_ArrayForEach (benchmark, benchmarks)
		if (same_text(json_text(benchmark, "gate", ""), "tripped"))
			say_of_gate(
				view, STYLE_PLAIN,
				text_format("  %s: %s", json_text(benchmark, "name", ""),
					    figure_growth(1 + json_number(benchmark, "percent") /
								      100)));
}

static void print_tripping(const struct view *view, const cJSON *result, const cJSON *gate)
{
	size_t count = json_count(gate, "rows");

	if (json_count(result, "benchmarks") > 1) {
		print_tripping_benchmarks(view, result);
		return;
	}
	if (json_flag(gate, "total"))
		say_of_gate(view, STYLE_PLAIN,
			    text_format("  the total: %s",
					growth_of_total(result, json_number(gate, "change"))));
	if (json_flag(gate, "elapsed"))
		say_of_gate(view, STYLE_PLAIN,
			    text_format("  elapsed time: %s",
					elapsed_text(json_get(result, "verdict"))));
	if (json_flag(gate, "memory"))
		say_of_gate(
			view, STYLE_PLAIN,
			text_format("  peak memory: %s -> %s",
				    figure_bytes(json_number(json_get(result, "memory"), "old")),
				    figure_bytes(json_number(json_get(result, "memory"), "new"))));
	for (size_t i = 0; i < LESSER(count, GATE_ROWS_NAMED); i++) {
		const cJSON *row = json_item(gate, "rows", i);

		say_of_gate(view, STYLE_PLAIN,
			    text_format("  %s: %s", tripping_row_name(row, result),
					growth_of_total(result, worst_change(row))));
	}
	if (count > GATE_ROWS_NAMED)
		say_of_gate(
			view, STYLE_PLAIN,
			text_format("  and %zu more, which --json lists", count - GATE_ROWS_NAMED));
}

static const char *blind_spot_text(const cJSON *result, const cJSON *gate)
{
	const char *possible = percentage(json_number(gate, "possible_growth"));
	const cJSON *verdict = json_get(result, "verdict");

	if (json_has(gate, "reason"))
		return text_format("%s%s", json_text(gate, "reason", ""), runs_needed_text(gate));
	if (!json_has(gate, "possible_growth"))
		return json_flag(gate, "inconclusive")
			       ? text_format("Peak memory varies too much between runs to rule it "
					     "out.%s",
					     runs_needed_text(gate))
			       : "";
	if (json_flag(verdict, "waited") &&
	    !same_text(json_text(verdict, "measure", ""), "elapsed"))
		return "The gate does not cover the waiting that made elapsed time grow.";
	if (json_flag(gate, "inconclusive"))
		return text_format("It could have missed growth of up to %s.%s", possible,
				   runs_needed_text(gate));
	return text_format("Growth above %s is ruled out.", possible);
}

/* Of a gate that tripped, only the limits that were passed. */
static const char *limits_text(const cJSON *params, const cJSON *gate)
{
	bool has_tripped = json_flag(gate, "tripped");
	bool by_memory_alone = json_flag(gate, "memory") && !json_flag(gate, "total") &&
			       !json_flag(gate, "elapsed") && !json_count(gate, "rows");
	struct builder text = {0};

	if (json_has(params, "fail_above") && !by_memory_alone)
		builder_put(&text, text_format("growth above %s%% of the old total",
					       figure_bare(json_number(params, "fail_above"))));
	if (json_has(params, "fail_memory_above") && (!has_tripped || json_flag(gate, "memory")))
		builder_join(&text, has_tripped ? ", and " : ", or ",
			     text_format("growth of peak memory above %s%%",
					 figure_bare(json_number(params, "fail_memory_above"))));
	return builder_text(&text);
}

int gate_finish(const struct invocation *invocation, const cJSON *result)
{
	if (!gate_is_asked(invocation))
		return 0;
	struct view view = view_of(invocation);
	const cJSON *gate = json_get(result, "gate");
	bool is_strict = json_flag(invocation->settings, "fail-inconclusive");
	const char *growth = limits_text(invocation->params, gate);

	if (!json_has(gate, "outcome") && !json_flag(gate, "tripped"))
		fail("the daemon is too old to judge this gate; restart it with 'perfq stop'");
	view_gap(&view);
	if (json_flag(gate, "tripped")) {
		say_of_gate(&view, STYLE_BOLD | STYLE_WORSE,
			    text_format("Gate tripped: %s.", growth));
		print_tripping(&view, result, gate);
		return EXIT_GATE;
	}
	if (is_strict && json_flag(gate, "inconclusive")) {
		say_of_gate(&view, STYLE_BOLD | STYLE_WORSE,
			    text_format("Gate failed: %s is not ruled out. %s", growth,
					blind_spot_text(result, gate)));
		return EXIT_GATE;
	}
	if (same_text(json_text(gate, "outcome", ""), "undecided")) {
		say_of_gate(&view, STYLE_BOLD,
			    text_format("Gate undecided: %s is neither shown nor ruled out. %s",
					growth, blind_spot_text(result, gate)));
		return EXIT_UNDECIDED;
	}
	view_note(&view, json_flag(gate, "inconclusive") ? STYLE_PLAIN : STYLE_BETTER,
		  "Gate passed: no significant %s. %s", growth, blind_spot_text(result, gate));
	return 0;
}
