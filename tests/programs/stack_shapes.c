/* Spends its time under frames that are hard to unwind. `deep` outgrows the copy of the stack. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KEEP __attribute__((noinline))

static volatile uint64_t sink;

KEEP static void spin(int rounds)
{
	for (int i = 0; i < rounds; i++)
		sink = sink * 31 + 7;
}

KEEP static void on_signal(int number)
{
	spin(200000 + number);
	sink++;
}

KEEP static void interrupted(void)
{
	raise(SIGUSR1);
	sink++;
}

/* Alignment and a varying size together make gcc describe the frame with expressions. */
KEEP static void realigned(int size)
{
	_Alignas(64) volatile char aligned[64];
	volatile char varying[size];

	aligned[0] = varying[0] = 1;
	spin(200000 + size);
	sink += (uint64_t)(aligned[0] + varying[0]);
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

KEEP static void called_back(void)
{
	static int numbers[3000];

	for (int i = 0; i < 3000; i++)
		numbers[i] = i * 7919 % 3001;
	qsort(numbers, 3000, sizeof(*numbers), compare);
	sink++;
}

KEEP static void in_vdso(void)
{
	struct timespec now;

	for (int i = 0; i < 5000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

KEEP static void recurse(int depth)
{
	volatile char room[200];

	room[0] = 1;
	if (depth)
		recurse(depth - 1);
	else
		spin(200000 + room[0]);
	sink += (uint64_t)room[0];
}

KEEP static void *in_thread(void *depth)
{
	for (int i = 0; i < 150; i++)
		recurse(*(int *)depth);
	return NULL;
}

int main(int argc, char **argv)
{
	int depth = argc > 1 && strcmp(argv[1], "deep") == 0 ? 1000 : 5;
	pthread_t thread;

	signal(SIGUSR1, on_signal);
	pthread_create(&thread, NULL, in_thread, &depth);
	for (int i = 0; i < 150; i++) {
		interrupted();
		realigned(argc + i % 50);
		called_back();
		in_vdso();
	}
	return pthread_join(thread, NULL);
}
