#include "client/commands/verdict.h"

#include <ctype.h>

#include "client/base/memory.h"
#include "client/cli/sides.h"
#include "client/render/rows.h"

#define GATE_ROWS_NAMED 20

static const struct option_spec options[] = {
	{"fail-above", "fail_above", OPTION_NUMBER, "PERCENT",
	 .help = "exit 1 if the total or a row grows significantly by more than this share of the "
		 "old total"},
	{"fail-inconclusive", NULL, OPTION_FLAG, .release = 1,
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

static const cJSON *judged_side(const cJSON *result)
{
	return json_item(result, "sides", (size_t)json_number(json_get(result, "verdict"), "side"));
}

const char *verdict_amount(const cJSON *result, double change)
{
	return figure_change(scale_for(common_unit(result),
				       GREATER(GREATER(change, -change), old_total(result))),
			     change);
}

static const char *amount_and_growth(const cJSON *result, double change)
{
	return text_format("%s%s (%s)", verdict_amount(result, change),
			   side_per(judged_side(result)),
			   figure_growth(1 + change / old_total(result)));
}

static const char *percentage(double percent)
{
	return text_format(percent < 10 ? "%.1f%%" : "%.0f%%", percent);
}

static const char *runs_text(const cJSON *result)
{
	size_t old = json_count(json_item(result, "sides", 0), "files");
	size_t new = json_count(judged_side(result), "files");

	return old == new ? text_format("%s a side", figure_plural((double)old, "run"))
			  : text_format("%s against %zu", figure_plural((double)old, "run"), new);
}

static const char *growing_functions(const cJSON *result, const cJSON *verdict)
{
	return text_format("%s grew by %s of the old total",
			   figure_plural(json_number(verdict, "grew"), "function"),
			   percentage(100 * json_number(verdict, "growth") / old_total(result)));
}

static const char *change_text(const cJSON *result, const cJSON *verdict, bool is_slower)
{
	double change = json_number(verdict, "change"), growth = json_number(verdict, "growth");
	double measured = json_number(judged_side(result), "change");
	bool corrected = change_was_corrected(change, measured);
	const char *net = text_format("%s%s", amount_and_growth(result, change),
				      corrected ? " at equal speed of the machine" : "");

	if (is_slower && change < growth / 2)
		return text_format("Slower in places: %s, from %s. With the gains, %s.",
				   growing_functions(result, verdict), runs_text(result), net);
	return text_format("%s: %s, from %s.%s", is_slower ? "Slower" : "Faster", net,
			   runs_text(result),
			   !is_slower && growth > 0
				   ? text_format(" But %s.", growing_functions(result, verdict))
				   : "");
}

static const char *runs_needed_text(const cJSON *judged)
{
	return json_has(judged, "runs_needed")
		       ? text_format(" About %.0f runs a side would settle it.",
				     json_number(judged, "runs_needed"))
		       : "";
}

static const char *doubt_text(const cJSON *result, const cJSON *verdict)
{
	if (units_differ(result))
		return "Inconclusive: time stands against a count, so only shares compare.";
	if (!json_has(verdict, "detectable"))
		return "Inconclusive: there are no samples to compare.";

	const char *measured =
		amount_and_growth(result, json_number(judged_side(result), "change"));

	if (json_flag(verdict, "waited"))
		return text_format(
			"Inconclusive: elapsed time grew by %s, which these samples do not "
			"see. They show %s.",
			percentage(100 *
				   (json_number(judged_side(result), "elapsed") /
					    json_number(json_item(result, "sides", 0), "elapsed") -
				    1)),
			measured);
	return text_format("Inconclusive: %s is within the noise of %s.%s", measured,
			   runs_text(result), runs_needed_text(verdict));
}

/* +400 ms elapsed (+40.0%): 250 computing, 120 blocked, 30 preempted */
static const char *elapsed_text(const cJSON *result)
{
	static const char *const parts[] = {"computing", "blocked", "preempted"};
	const cJSON *elapsed = json_get(json_get(result, "verdict"), "elapsed");
	double change = json_number(elapsed, "change"), largest = GREATER(change, -change);
	struct builder list = {0};

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		double part = json_number(elapsed, parts[i]);

		largest = GREATER(largest, GREATER(part, -part));
	}
	struct scale scale = scale_for("ns", largest), bare = {scale.divisor, scale.decimals, ""};

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		builder_join(&list, ", ",
			     text_format("%s %s",
					 figure_scaled(bare, json_number(elapsed, parts[i])),
					 parts[i]));
	return text_format(
		"%s elapsed (%s): %s", figure_change(scale, change),
		figure_growth(1 + change / json_number(json_item(result, "sides", 0), "elapsed")),
		builder_text(&list));
}

static bool judges_elapsed(const cJSON *verdict)
{
	return json_flag(json_get(verdict, "elapsed"), "judged");
}

static bool elapsed_decides(const cJSON *verdict)
{
	return json_flag(json_get(verdict, "elapsed"), "decides");
}

/* On a full machine, time that is now blocked was preempted before. */
static bool preemption_hides(const cJSON *verdict)
{
	const cJSON *elapsed = json_get(verdict, "elapsed");
	double change = json_number(elapsed, "change");

	return change / (change - json_number(elapsed, "preempted")) < 0.5;
}

static bool adds_elapsed(const cJSON *verdict)
{
	return json_has(verdict, "elapsed") && !elapsed_decides(verdict) &&
	       !same_text(json_text(verdict, "outcome", ""), "same") &&
	       (judges_elapsed(verdict) || json_flag(verdict, "waited"));
}

static const char *outcome_text(const cJSON *result, const cJSON *verdict)
{
	const char *outcome = json_text(verdict, "outcome", "");

	if (elapsed_decides(verdict))
		return text_format("%c%s%s: %s, from %s.%s", toupper(*outcome), outcome + 1,
				   preemption_hides(verdict) ? ", apart from preempted time" : "",
				   elapsed_text(result), runs_text(result),
				   runs_needed_text(verdict));
	if (same_text(outcome, "slower") || same_text(outcome, "faster"))
		return change_text(result, verdict, same_text(outcome, "slower"));
	if (!same_text(outcome, "same"))
		return doubt_text(result, verdict);
	return text_format(
		"Same, from %s: growth of %s of the total in one function would have been "
		"seen, or %s in all alike.",
		runs_text(result), percentage(json_number(verdict, "detectable")),
		percentage(json_number(verdict, "detectable_in_total")));
}

const char *verdict_text(const cJSON *result)
{
	const cJSON *verdict = json_get(result, "verdict");
	size_t sides = json_count(result, "sides");
	struct builder text = {0};

	if (!verdict)
		return NULL;
	builder_put(&text, outcome_text(result, verdict));
	if (adds_elapsed(verdict))
		builder_join(&text, " ", text_format("In all, %s.", elapsed_text(result)));
	if (json_flag(json_get(verdict, "elapsed"), "unsampled"))
		builder_join(&text, " ",
			     "Computing grew more than its samples did: fewer threads share the "
			     "work, or the kernel does it and was not sampled.");
	if (sides > 2)
		builder_join(&text, " ",
			     text_format("This is of %s, which fares worst.",
					 side_name((size_t)json_number(verdict, "side"), sides)));
	if (json_flag(verdict, "scaled_together"))
		builder_join(
			&text, " ",
			text_format("Everything scaled together, by %.2fx, as it does when the "
				    "machine or the amount of work changes.",
				    json_number(verdict, "scale")));
	if (json_number(verdict, "moved") > 0)
		builder_join(&text, " ",
			     text_format("The growth of %s is cost that only moved.",
					 figure_plural(json_number(verdict, "moved"), "function")));
	if (json_flag(verdict, "same_build"))
		builder_join(&text, " ", "Both sides are the same build.");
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
	if (!json_has(answer->result, "verdict"))
		return;
	view_note(answer->view, verdict_style(answer->result), "%s", verdict_text(answer->result));
	view_gap(answer->view);
}

void gate_check_options(const struct invocation *invocation)
{
	if (json_flag(invocation->settings, "fail-inconclusive") &&
	    !json_has(invocation->params, "fail_above"))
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

static void print_tripping(const struct view *view, const cJSON *result, const cJSON *gate)
{
	size_t count = json_count(gate, "rows");

	if (json_flag(gate, "total"))
		say_of_gate(view, STYLE_PLAIN,
			    text_format("  the total: %s",
					growth_of_total(result, json_number(gate, "change"))));
	if (json_flag(gate, "elapsed"))
		say_of_gate(view, STYLE_PLAIN, text_format("  %s", elapsed_text(result)));
	for (size_t i = 0; i < LESSER(count, GATE_ROWS_NAMED); i++) {
		const cJSON *row = json_item(gate, "rows", i);

		say_of_gate(view, STYLE_PLAIN,
			    text_format("  %s: %s", row_name(row, result),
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

	if (json_flag(json_get(result, "verdict"), "waited") &&
	    !judges_elapsed(json_get(result, "verdict")))
		return "It cannot see the waiting that made elapsed time grow.";
	if (json_flag(gate, "inconclusive"))
		return text_format("It could have missed growth of up to %s.%s", possible,
				   runs_needed_text(gate));
	return json_has(gate, "possible_growth")
		       ? text_format("Growth above %s is ruled out.", possible)
		       : "";
}

int gate_finish(const struct invocation *invocation, const cJSON *result)
{
	if (!json_has(invocation->params, "fail_above"))
		return 0;
	struct view view = view_of(invocation);
	const cJSON *gate = json_get(result, "gate");
	bool is_strict = json_flag(invocation->settings, "fail-inconclusive");
	const char *growth =
		text_format("growth in %s%s above %s%% of the old total",
			    json_text(json_item(result, "sides", 0), "event", ""),
			    judges_elapsed(json_get(result, "verdict")) ? " or waiting" : "",
			    figure_bare(json_number(invocation->params, "fail_above")));

	if (!json_has(gate, is_strict ? "inconclusive" : "tripped"))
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
	view_note(&view, json_flag(gate, "inconclusive") ? STYLE_PLAIN : STYLE_BETTER,
		  "Gate passed: no significant %s. %s", growth, blind_spot_text(result, gate));
	return 0;
}
