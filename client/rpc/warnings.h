/* The warnings of a result, as people read them: one line for each kind. */
#pragma once

#include "client/base/json.h"

/* From now on every warning has a line, those too that cannot change the answer. */
void warnings_show_all(void);
/* Returns a list of texts, each of which ends with its code in brackets. */
cJSON *warnings_lines(const cJSON *result);
