#include "client/lsp/wording.h"

#include "client/base/text.h"
#include "client/cli/sides.h"
#include "client/commands/verdict.h"
#include "client/lsp/session.h"
#include "client/render/rows.h"

/* Interrupts give every hot line a few samples in the kernel, which are not calls to speak of. */
#define CALLS_FACTOR 1.05

static const cJSON *last_of(const cJSON *list)
{
	return cJSON_GetArrayItem(list, cJSON_GetArraySize(list) - 1);
}

static struct scale scale_of(double amount)
{
	return scale_for(common_unit(session.functions.result), amount);
}

const char *wording_amount(double period)
{
	return figure_scaled(scale_of(period), period);
}

const char *wording_signed_amount(double change)
{
	return figure_change(scale_of(change), change);
}

const char *wording_change(const cJSON *cell)
{
	double ratio = json_number(cell, "ratio");
	const char *growth = !json_has(cell, "ratio") ? "new"
			     : ratio == 0	      ? "gone"
						      : figure_growth(ratio);

	const char *moved = json_flag(cell, "moved") ? ", moved here" : "";
	double change = json_number(cell, "change");

	if (!json_has(cell, "change"))
		return "";
	if (json_flag(cell, "significant") && change_was_corrected(change_judged(cell), change))
		return text_format("%s at equal speed%s",
				   wording_signed_amount(change_judged(cell)), moved);
	return text_format("%s%s (%s%s)", json_flag(cell, "significant") ? "" : NOISE_MARK " ",
			   wording_signed_amount(change), growth, moved);
}

bool wording_includes_calls(const cJSON *cells)
{
	const cJSON *cell;

	cJSON_ArrayForEach (cell, cells)
		if (json_number(cell, "children_period") >
		    json_number(cell, "period") * CALLS_FACTOR)
			return true;
	return false;
}

static double share_of_change(const cJSON *cell)
{
	const cJSON *sides = json_get(session.functions.result, "sides");
	double change = change_judged(cell);
	double total =
		GREATER(json_number(sides->child, "period"), json_number(last_of(sides), "period"));

	return total > 0 ? (change < 0 ? -change : change) * 100 / total : 0;
}

struct line_mark wording_line(const struct text_document *document, const cJSON *row)
{
	const cJSON *cells = json_get(row, "sides"), *cell = last_of(cells);
	/* What the new build removed is part of the change; what the user deleted has no place. */
	bool is_removed = !json_has(row, "line") && !json_flag(row, "edited");
	bool has_changed = json_flag(cell, "significant") &&
			   share_of_change(cell) >= LEAST_LINE_SHARE &&
			   !units_differ(session.functions.result);
	struct line_mark mark = {(size_t)json_number(row, is_removed ? "near" : "line"),
				 .kind = "hot", .share = json_number(cell, "children_share")};
	const char *figure = text_format("%.1f%%", mark.share);

	if (has_changed) {
		figure = wording_change(cell);
		mark.kind = change_judged(cell) > 0 ? "slower" : "faster";
		mark.share = share_of_change(cell);
	}
	if (mark.share < LEAST_LINE_SHARE || mark.line < 1 || mark.line > document->line_count)
		return mark;
	if (json_flag(row, "edited"))
		mark.kind = "stale";
	mark.label = text_format("%s%s%s", is_removed ? "removed line: " : "", figure,
				 json_flag(row, "edited")	 ? " before your edit"
				 : wording_includes_calls(cells) ? " with calls"
								 : "");
	return mark;
}

static const char *with_context(const char *text)
{
	return text_safe(session.context
				 ? text_format("%s; figures under %s", text, session.context)
				 : text);
}

const char *wording_summary(void)
{
	const cJSON *result = session.functions.result, *verdict = json_get(result, "verdict");
	const cJSON *first = json_item(result, "sides", 0);
	const char *outcome = json_text(verdict, "outcome", "compared");
	double change = json_number(verdict, "new") - json_number(verdict, "old");
	double total = json_number(first, "period");

	if (!session_compares())
		return with_context(text_format("%s of %s", wording_amount(total),
						json_text(first, "event", "")));
	if (json_has(verdict, "percent") && same_text(outcome, change > 0 ? "slower" : "faster"))
		return with_context(
			text_format("%s, %s (%s)", outcome,
				    same_text(json_text(verdict, "measure", ""), "elapsed")
					    ? figure_change(scale_for("ns", change), change)
					    : wording_signed_amount(change),
				    figure_growth(1 + json_number(verdict, "percent") / 100)));
	return with_context(outcome);
}

const char *wording_verdict(void)
{
	const char *verdict = verdict_text(session.functions.result);

	if (!verdict)
		return wording_summary();
	return text_safe(
		session.context
			? text_format(
				  "The figures count only calls from %s. For the whole program: %s",
				  session.context, verdict)
			: verdict);
}

const char *wording_sides(void)
{
	const cJSON *result = session.functions.result, *params = session_params();
	size_t count = json_count(result, "sides");
	struct builder text = {0};

	for (size_t i = 0; i < count; i++) {
		const cJSON *side = json_item(result, "sides", i);
		double period = json_number(side, "period");

		builder_join(&text, "\n",
			     text_safe(text_format(
				     "%s%s: %s of %s",
				     count > 1 ? text_format("%s, ", side_title(i, count)) : "",
				     side_shown(json_item(params, "sides", i)),
				     figure_scaled(scale_for(json_text(side, "unit", ""), period),
						   period),
				     json_text(side, "event", ""))));
	}
	return builder_text(&text);
}
