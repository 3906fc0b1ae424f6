/* The head of the main screen: the verdict, the first causes, and the totals. */
#pragma once

#include "client/browse/screen.h"

/* The frame has its result by now. */
void findings_compose(const struct screen *screen, struct frame *frame, bool with_causes);
/* The keys that lead to the causes. False for any other. */
bool findings_press(const struct screen *screen, int key);
