/* The verdict and the gate of a comparison, in words. */
#pragma once

#include "client/commands/query.h"

/* One or a few sentences, which begin with the outcome. NULL if the result has no verdict. */
const char *verdict_text(const cJSON *result);
unsigned verdict_style(const cJSON *result);
/* The first lines of an answer. */
void verdict_print(const struct answer *answer);
/* With a sign and a unit: +412 ms. */
const char *verdict_amount(const cJSON *result, double change);

/* --fail-above, --fail-memory-above and --fail-inconclusive. */
extern const struct option_group gate_options;
bool gate_is_asked(const struct invocation *invocation);
/* Before the request. */
void gate_check_options(const struct invocation *invocation);
/* Says what the gate found, if there is one, and returns the exit status. */
int gate_finish(const struct invocation *invocation, const cJSON *result);
