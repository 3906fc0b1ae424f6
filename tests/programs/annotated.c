/* Never run: tests make recordings of it by hand. A comment at the end of a line names it. */
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noipa))

volatile int sink;

static inline __attribute__((always_inline)) void store(int x)
{
	sink = x; /* store */
}

KEEP static void leaf(int x)
{
	sink = x + 1; /* leaf */
	store(x);     /* inlines */
	if (__builtin_expect(x < 0, 0))
		abort(); /* cold */
}

KEEP static void middle(int x)
{
	leaf(x);  /* middle-calls */
	sink = 2; /* middle-own */
}

KEEP static void other(int x)
{
	leaf(x); /* other-calls */
	sink = 3;
}

KEEP static void descend(int x) /* NOLINT(misc-no-recursion) */
{
	if (x)
		descend(x - 1); /* recurses */
	sink = 4;		/* descend-own */
}

int main(int argc, char **argv)
{
	middle(argc);  /* main-middle */
	other(argc);   /* main-other */
	descend(argc); /* main-descend */
	return puts(argv[0]);
}
