/* The figures of a program that uses no harness which perfq knows. */
#pragma once

#include "client/compare/workload/results.h"

/*
 * For --cost and --rate: adds a result for each line that matches. The figure is the group `value`,
 * or else the first group that is not `name`, or else the whole match.
 */
void own_figures_read(const struct transcript *transcript, const char *pattern, bool is_rate,
		      struct results *results);
/* The text of the note NOTE_SIGHTINGS: whatever looks like a time or a rate. */
const char *own_figures_sighted(const struct transcript *transcript);
