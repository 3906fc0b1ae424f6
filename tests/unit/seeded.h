/* Seeded numbers for property tests: a failure repeats. */
#pragma once

#include <stdint.h>

static inline uint64_t random_next(uint64_t *state)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (*state ^ *state >> 32) * 0x9e3779b97f4a7c15U;
}

static inline uint32_t random_below(uint64_t *state, uint64_t bound)
{
	return (uint32_t)((random_next(state) >> 32) % bound);
}
