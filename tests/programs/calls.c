/* Call paths with known shapes: calls [ROUNDS] */
#include <stdint.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

static volatile uint64_t sink;

/* It needs no stack, so a compiler may give it no frame. */
KEEP uint64_t leaf(uint64_t x, long steps)
{
	for (long i = 0; i < steps; i++)
		x = x * 0x9e3779b97f4a7c15 + (x >> 7);
	return x;
}

/* Each call is followed by a store, so that none becomes a jump. */
KEEP void a(long steps)
{
	sink = leaf(sink, steps);
}

KEEP void b(long steps)
{
	a(steps);
	sink = leaf(sink, steps);
}

static inline __attribute__((always_inline)) void folded(long steps)
{
	b(steps);
	sink++;
}

KEEP void c(long steps)
{
	folded(steps);
}

KEEP void descend(int levels, long steps) /* NOLINT(misc-no-recursion): its purpose */
{
	if (levels)
		descend(levels - 1, steps);
	sink = leaf(sink, steps);
}

int main(int argc, char **argv)
{
	long steps = 25000L * argc;

	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds > 0; rounds--) {
		a(3 * steps);
		b(steps);
		c(steps);
		descend(2, steps);
	}
	return 0;
}
