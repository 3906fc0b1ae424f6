/* A progress bar on standard error, for requests that keep the user waiting. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>

/* Starts the clock for a request. False if standard error is not a terminal that can show a bar. */
bool progress_begin(void);
/* Takes the `params` of a progress notification. */
void progress_update(const cJSON *news);
/* Draws the bar at once, for work of the client's own. `part` is from 0 to 1. */
void progress_show(double part, const char *label);
void progress_clear(void);

/* Reads the monotonic clock. */
double seconds_now(void);
