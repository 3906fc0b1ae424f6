/* Finds the edits behind a change of peak memory, from the stacks of page faults. */
#pragma once

#include "client/compare/trials.h"

/*
 * If the trials' result has such a change, records each side's page faults, and adds the files to
 * `params` for `explain`. A failure costs only those causes, and is told.
 */
void memory_record_faults(const struct trials *trials, cJSON *params);
