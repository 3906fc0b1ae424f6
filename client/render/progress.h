/* A progress bar on standard error, for requests that keep the user waiting. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>

/* Starts the clock for a request. False if standard error is not a terminal that can show a bar. */
bool progress_begin(void);
/* Takes the `params` of a progress notification. */
void progress_update(const cJSON *news);
void progress_clear(void);

/* Reads the monotonic clock. */
double seconds_now(void);
