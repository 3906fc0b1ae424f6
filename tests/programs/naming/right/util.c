#include "../shared.h"

KEEP static uint64_t helper(uint64_t x, int rounds)
{
	for (int i = 0; i < rounds; i++)
		x = stir(x) + 5;
	return x;
}

uint64_t right(uint64_t x, int rounds)
{
	return helper(x, rounds) ^ 5;
}
