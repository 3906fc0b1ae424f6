/* Statics of one name, a header's functions, clones, an alias and dropped code. `fork` forks. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shared.h"

static volatile uint64_t sink;

KEEP __attribute__((cold)) static void complain(uint64_t x)
{
	fprintf(stderr, "%lu\n", (unsigned long)x);
}

static uint64_t inner_name(uint64_t x)
{
	sink = x;
	return x * 7 + sink;
}

uint64_t public_name(uint64_t x) __attribute__((alias("inner_name"), used));
uint64_t (*volatile by_pointer)(uint64_t) = public_name;

KEEP static uint64_t cloned(uint64_t x, int rounds)
{
	for (int i = 0; i < rounds; i++) {
		x = stir(x);
		if (x == 1)
			complain(x);
	}
	return x;
}

#define FOUR_TIMES(code) code code code code

/* Dropped by --gc-sections, and long enough that its lines, then at 0, lie over real code. */
void never_called(void)
{
	FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(sink++;)))))
}

int main(int argc, char **argv)
{
	uint64_t x = (uint64_t)argc;
	pid_t child = argc > 1 && *argv[1] == 'f' ? fork() : 0;

	if (child)
		return waitpid(child, NULL, 0) != child;
	for (int i = 0; i < 300; i++)
		x = inner_name(cloned(left(x, 50000 + argc), 40000)) + right(x, 60000 + argc);
	return by_pointer(x) == 0;
}
