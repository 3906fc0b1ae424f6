/* The cost of something in one run. */
#pragma once

#include "base/common.h"

struct weight {
	uint64_t samples, period;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

static inline void weights_add(struct weight *sum, const struct weight *more, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		weight_add(&sum[i], more[i]);
}
