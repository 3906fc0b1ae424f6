/*
 * Tells the waits that hold a program up from those of threads that have nothing to do, which would
 * swamp them. Switch records do not say who woke whom, so this goes by timing alone.
 */
#pragma once

#include "profile/phases.h"

/* Sets `idle_time` of each blocked phase, and says how the elapsed time was spent. */
struct elapsed idle_separate(struct pool *pool, struct pool *scratch, struct phases *phases);
/* The nanoseconds between two times in which other programs held the recorded one up. */
double elapsed_held_up_between(const struct elapsed *elapsed, uint64_t first, uint64_t last);
