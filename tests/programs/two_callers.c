/* `work` runs one loop for `reader` and another for `writer`. The argument scales the first. */
#include <stdlib.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void work(long reads, long writes)
{
	for (long i = 0; i < reads; i++)
		sink = sink * 3 % 1000003; /* decode */
	for (long i = 0; i < writes; i++)
		sink = sink * 5 % 1000033; /* encode */
}

__attribute__((noinline)) static void reader(long scale)
{
	work(scale * 4000000, 0);
}

__attribute__((noinline)) static void writer(void)
{
	work(0, 8000000);
}

int main(int count, char **arguments)
{
	reader(count > 1 ? strtol(arguments[1], NULL, 10) : 1);
	writer();
	return 0;
}
