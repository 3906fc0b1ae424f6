/* What `diff` shares with `watch`. */
#pragma once

#include "client/cli/option_groups.h"
#include "client/commands/query.h"
#include "client/commands/verdict.h"

extern const struct option_group diff_options;

#define DIFF_GROUPS                                                                             \
	OPTION_GROUPS(&diff_options, &gate_options, QUERY_OPTIONS, &row_options, &page_options, \
		      &format_options)
#define ALL_DIFF_LETTERS                                                                          \
	OPTION_LETTERS(DIFF_LETTERS, FORMAT_LETTERS, {'s', "sort"}, {'c', "compute"},             \
		       {'b', "baseline-only"}, {'p', "period"}, {'F', "formula"}, {'o', "order"}, \
		       {'n', "show-nr-samples"}, {'m', "modules"})

/* The command that the options ask for instead, or NULL. */
const char *diff_other_command(const struct invocation *invocation);
/* Checks the options, and makes the request's parameters of them. */
void diff_prepare(struct invocation *invocation);
/* Asks and prints. Returns the exit status. */
int diff_show(struct invocation *invocation);
void diff_print_table(const struct answer *answer);
