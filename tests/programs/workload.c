/* Burns time in known functions: workload [plain|threads|fork|exec] [ROUNDS [HEAVY_STEPS]] */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile uint64_t sink;
static long rounds = 100;
static long heavy_steps = 300000;

/* The volatile local gives each leaf a frame, so that frame-pointer stacks show its caller. */
static inline __attribute__((always_inline)) void burn(long steps, uint64_t factor)
{
	volatile uint64_t seed = factor;
	uint64_t x = seed;

	for (long i = 0; i < steps; i++)
		x = x * factor + (x >> 7);
	sink = x;
}

KEEP void heavy(void)
{
	burn(heavy_steps, 0x9e3779b97f4a7c15);
}

KEEP void medium(void)
{
	burn(150000, 0xc2b2ae3d27d4eb4f);
}

KEEP void light(void)
{
	burn(50000, 0x165667b19e3779f9);
}

KEEP void *work(void *name)
{
	if (name)
		prctl(PR_SET_NAME, name);
	for (long i = 0; i < rounds; i++) {
		heavy();
		medium();
		light();
	}
	return NULL;
}

static void work_in_threads(void)
{
	pthread_t named, nameless;

	if (pthread_create(&named, NULL, work, "worker") ||
	    pthread_create(&nameless, NULL, work, NULL))
		abort();
	pthread_join(named, NULL);
	pthread_join(nameless, NULL);
}

static void work_in_child(void)
{
	if (fork() == 0) {
		work("child");
		_exit(0);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "plain";

	if (argc > 2)
		rounds = strtol(argv[2], NULL, 10);
	if (argc > 3)
		heavy_steps = strtol(argv[3], NULL, 10);
	if (!strcmp(mode, "threads"))
		work_in_threads();
	if (!strcmp(mode, "fork"))
		work_in_child();
	work(NULL);
	if (!strcmp(mode, "exec"))
		execl("/proc/self/exe", argv[0], "plain", argc > 2 ? argv[2] : NULL, NULL);
	return 0;
}
