/* Requests of `tools/call`. Each waits until its job has ended, or its time is up. */
#pragma once

#include "client/base/json.h"

void call_begin(const cJSON *request);
/* After this, nothing more is sent for the request. A job that it started is cancelled. */
void call_withdraw(const cJSON *id);
/* Answers the calls that are due, and tells the others' progress. */
void calls_update(void);
