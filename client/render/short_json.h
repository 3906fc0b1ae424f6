/* The few kilobytes of an answer that a program, or a coding agent, needs in order to act. */
#pragma once

#include "client/base/json.h"

enum {
	SHORT_JSON_ROWS = 10,
	SHORT_JSON_CAUSES = 3
};

/*
 * `result` is what --json prints for diff, explain, compare, report, annotate or callchains. The
 * short form has its main members under the same names, and states their units. Each main list has
 * at most `limit` items, or with 0 its usual number.
 */
cJSON *short_json(const cJSON *result, size_t limit);
