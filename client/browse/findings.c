#include "client/browse/findings.h"

#include "client/commands/verdict.h"
#include "client/render/rows.h"

/* A screen of fewer lines leaves out the table of totals. */
#define HEIGHT_FOR_TOTALS 30

void findings_compose(const struct screen *screen, struct frame *frame, UNUSED bool with_causes)
{
	const struct answer *answer = printout_answer(screen->params, frame->result, NULL);

	printout_begin(frame->width);
	verdict_print(answer);
	if (!json_has(frame->result, "verdict") || frame->height >= HEIGHT_FOR_TOTALS)
		totals_print(answer);
	printout_extend(&frame->head, printout_end());
}

bool findings_press(UNUSED const struct screen *screen, UNUSED int key)
{
	return false;
}
