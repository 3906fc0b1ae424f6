#include "client/browse/findings.h"

#include "client/base/names.h"
#include "client/base/text.h"
#include "client/browse/documents.h"
#include "client/commands/explain/explain.h"
#include "client/render/rows.h"

#define CAUSES_SHOWN 3
/* With fewer lines than this, the totals of two sides give way to the functions. */
#define HEIGHT_FOR_TOTALS 30

static bool compares(const struct screen *screen)
{
	return json_count(screen->params, "sides") > 1;
}

/* One line, whose number is the key that opens it. */
static void print_cause(const cJSON *result, const cJSON *cause, size_t number, size_t width)
{
	const char *commit = cause_commit_text(cause);
	const char *amount = text_format("%zu. %s%s  ", number,
					 verdict_amount(result, json_number(cause, "change")),
					 json_flag(cause, "significant") ? "" : " " NOISE_MARK);
	const char *place = text_safe(text_format(
		"%s%s", name_fold(cause_place_text(cause)),
		same_text(json_text(cause, "strength", ""), "weak") ? " (weak evidence)" : ""));
	size_t room = width - LESSER(text_width(amount), width);

	place = text_cut_start(place, room);
	room -= text_width(place);
	output_text(change_style(cause), amount);
	output_text(STYLE_PLAIN, place);
	output_line(STYLE_ACCENT, "%s",
		    commit && room > strlen("  1234567" ELLIPSIS)
			    ? text_cut_end(text_safe(text_format("  %s", commit)), room)
			    : "");
}

static void print_causes(struct reply reply, size_t width)
{
	size_t count = json_count(reply.result, "causes");
	const char *remark = cJSON_GetStringValue(json_item(reply.result, "remarks", 0));
	const char *note = remark ? remark : "No cause was found.";

	for (size_t i = 0; i < LESSER(count, CAUSES_SHOWN); i++)
		print_cause(reply.result, json_item(reply.result, "causes", i), i + 1, width);
	if (!reply.result)
		note = reply.error ? reply.error : "Looking for the causes...";
	else if (count > CAUSES_SHOWN)
		note = text_format("x shows all %zu causes, with their evidence.", count);
	else if (count)
		note = "Press x for the evidence, or a cause's number for its lines.";
	output_line(STYLE_DIM, "%s", text_cut_end(text_safe(note), width));
}

void findings_compose(const struct screen *screen, struct frame *frame, bool with_causes)
{
	const char *verdict = verdict_text(frame->result);

	printout_begin(frame->width);
	if (verdict)
		output_paragraph(verdict_style(frame->result), verdict, 0, frame->width);
	if (verdict && with_causes) {
		struct reply reply = replies_get("explain", screen->params);

		frame->explanation = reply.result;
		print_causes(reply, frame->width);
	}
	if (verdict)
		output_raw("\n");
	if (!verdict || frame->height >= HEIGHT_FOR_TOTALS)
		totals_print(printout_answer(screen->params, frame->result, NULL));
	printout_extend(&frame->head, printout_end());
}

/* A definition has no code of its own, so it opens at the line that its cost goes through. */
static void open_cause(const cJSON *cause)
{
	bool is_edit = same_text(json_text(cause, "kind", ""), "edit");
	const cJSON *place = is_edit && json_has(cause, "symbol") ? cause : json_get(cause, "via");

	if (json_has(place, "symbol"))
		open_annotation((struct annotation_request){
			json_text(place, "label", json_text(place, "symbol", "")),
			.line = json_number(place, "line")});
	else
		open_explanation();
}

bool findings_press(const struct screen *screen, int key)
{
	if (key != 'x' && (key < '1' || key > '9'))
		return false;
	if (!compares(screen)) {
		screen_say("Causes need two sides: perfq browse OLD NEW.");
		return true;
	}
	const cJSON *result = replies_get("explain", screen->params).result;
	const cJSON *cause = key == 'x' ? NULL : json_item(result, "causes", (size_t)(key - '1'));

	if (cause)
		open_cause(cause);
	else
		open_explanation();
	return true;
}
