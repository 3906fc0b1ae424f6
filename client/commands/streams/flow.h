/* What the commands `streams` and `blocks` share. */
#pragma once

#include "client/cli/option_groups.h"
#include "client/render/rows.h"

extern const struct option_group flow_options;

#define FLOW_LETTERS OPTION_LETTERS(DIFF_LETTERS, FORMAT_LETTERS, {'b', "baseline-only"})

/* Formats a cycle count with at most one decimal: 12, or 12.5. */
const char *flow_cycles(double cycles);
/* As flow_cycles, with a sign unless the change is 0. */
const char *flow_cycles_change(double change);
unsigned flow_change_style(double change);
/* Where the change of the total lies, and which functions were kept out of the pairs. */
void flow_print_summary(const struct answer *answer);
