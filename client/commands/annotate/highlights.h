/* What a comparison of one function leads with, and which of its lines are worth reading. */
#pragma once

#include "client/commands/annotate/costs.h"

/* Prints the edits and the other lines whose cost changed beyond noise. False if there are none. */
bool highlights_print(const struct answer *answer);
/* The result's lines that lie near one of those. */
cJSON *highlights_nearby_lines(const cJSON *result);
