/*
 * Works until its standard input ends. With an argument, it works in generated code instead, and
 * writes a JIT map under the pid that it knows.
 */
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef WORK
#define WORK work_inside
#endif

extern char __start_movable[], __stop_movable[];

__attribute__((noinline, section("movable"))) void WORK(void)
{
	for (volatile int i = 0; i < 3000000; i++)
		;
}

static void (*generate(void))(void)
{
	size_t size = (size_t)(__stop_movable - __start_movable);
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	memcpy(code, __start_movable, size);
	__builtin___clear_cache(code, code + size);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");

	fprintf(map, "%lx %zx generated\n", (unsigned long)code, size);
	fclose(map);
	return (void (*)(void))code;
}

int main(int argc, char **argv)
{
	void (*work)(void) = argc > 1 && argv[1] ? generate() : WORK;

	puts("ready");
	fflush(stdout);
	for (int round = 0; round < 30 || !poll(&(struct pollfd){0, POLLIN, 0}, 1, 0); round++)
		work();
	return 0;
}
