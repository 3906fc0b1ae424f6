/* What the server tells the editor unasked: diagnostics, the verdict, and that figures are stale.
 */
#pragma once

#include "client/base/json.h"

/* Takes the parameters of `initialize`, which say what the editor understands. */
void publish_init(const cJSON *params);
/* Sends what has changed since the last call. Call it after every turn of the loop. */
void publish_changes(void);
