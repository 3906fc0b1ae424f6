/*
 * A short run through many shapes of frame, for a tracer that samples every instruction. The
 * program prints its mappings, and stops itself before it calls traced().
 */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile uint64_t sink;
static volatile int one = 1;

/* Only the link register has its caller. */
KEEP uint64_t leaf(uint64_t x)
{
	return x * 31 + sink;
}

KEEP void leaf_with_stack(void)
{
	volatile char room[100];

	room[one] = 1;
	sink += (uint64_t)room[one];
}

KEEP uint64_t tail_call(uint64_t x)
{
	return leaf(x + 1);
}

/* Its early return needs no frame, so the compiler sets one up late. */
KEEP void recurse(int depth)
{
	if (!depth)
		return;
	recurse(depth - 1);
	sink = leaf(sink);
}

/* The stack pointer moves in several steps. */
KEEP void large_frame(void)
{
	volatile char room[4500];

	room[one] = 1;
	sink = leaf((uint64_t)room[one]);
}

KEEP void realigned(int size)
{
	_Alignas(64) volatile char aligned[64];
	volatile char varying[size];

	aligned[0] = varying[0] = 1;
	sink = leaf((uint64_t)(aligned[0] + varying[0]));
}

KEEP static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

KEEP void called_back(void)
{
	int numbers[] = {3, one, 2};

	qsort(numbers, 3, sizeof(*numbers), compare);
	sink += (uint64_t)numbers[0];
}

KEEP static void on_signal(int number)
{
	sink = leaf((uint64_t)number);
}

KEEP void interrupted(void)
{
	kill(getpid(), SIGUSR1);
	sink++;
}

KEEP void traced(void)
{
	leaf_with_stack();
	sink = tail_call(sink);
	recurse(one + 1);
	large_frame();
	realigned(one + 40);
	called_back();
#ifndef WITHOUT_SIGNAL
	interrupted();
#endif
	sink++;
}

/* qemu has no vdso to return from a handler through, so the program brings those instructions. */
void return_from_signal(void);
#ifdef __aarch64__
__asm__(".text\n nop\n"
	".type return_from_signal, %function\n"
	"return_from_signal: mov x8, #139\n svc #0\n"
	".size return_from_signal, . - return_from_signal");
#endif

int main(void)
{
	enum {
		HAS_RESTORER = 0x04000000
	};
	const struct {
		void (*handler)(int);
		unsigned long flags;
		void (*restorer)(void);
		uint64_t mask;
	} action = {on_signal, HAS_RESTORER, return_from_signal, 0};
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[4096];

	if (!maps || syscall(SYS_rt_sigaction, SIGUSR1, &action, NULL, sizeof(action.mask)))
		return 1;
	while (fgets(line, sizeof(line), maps))
		fputs(line, stdout);
	fflush(stdout);
	raise(SIGTRAP);
	traced();
	return sink == 0;
}
