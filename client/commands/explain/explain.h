/* What `explain` shares with the commands that end with its answer, or show its causes. */
#pragma once

#include "client/cli/option_groups.h"
#include "client/commands/verdict.h"

/* --limit, and the formats that suit causes. */
extern const struct option_group explain_options;

#define EXPLAIN_OPTIONS &gate_options, &explain_options

/* Asks and prints, once `sides` is set. Returns the exit status. */
int explain_show(struct invocation *invocation);
/* For every format but JSON. */
void explain_print(const struct answer *answer);

/* Where a cause is: "lib/map.c:91-93 in lookup". */
const char *cause_place_text(const cJSON *cause);
/* "3f9c2e1 "Simplify the look-up"", or NULL. */
const char *cause_commit_text(const cJSON *cause);
