/* What a comparison of one function leads with. */
#pragma once

#include "client/commands/annotate/costs.h"

/* Prints the edits and the other lines whose cost changed beyond noise. */
void highlights_print(const struct answer *answer);
