#pragma once

#include <stdint.h>

#define KEEP __attribute__((noinline))

static inline uint64_t rotate(uint64_t x, unsigned by)
{
	return x << by | x >> (64 - by);
}

static inline uint64_t stir(uint64_t x)
{
	x *= 0x9e3779b97f4a7c15U;
	return x ^ rotate(x, 23);
}

uint64_t left(uint64_t x, int rounds);
uint64_t right(uint64_t x, int rounds);
