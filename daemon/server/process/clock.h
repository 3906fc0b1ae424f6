#pragma once

#include <stdint.h>
#include <time.h>

/* Monotonic. */
static inline int64_t clock_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* For pthread_cond_clockwait() on CLOCK_MONOTONIC. */
static inline struct timespec clock_deadline(int64_t delay_ms)
{
	int64_t then = clock_ms() + delay_ms;

	return (struct timespec){then / 1000, then % 1000 * 1000000};
}
