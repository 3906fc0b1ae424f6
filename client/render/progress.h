/* A progress bar on standard error, for requests that keep the user waiting. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>

/* Starts the clock for a request. False if there is nowhere to draw. */
bool progress_begin(void);
/* Takes the `params` of a progress notification. */
void progress_update(const cJSON *news);
void progress_clear(void);

/* On the monotonic clock. */
double seconds_now(void);
