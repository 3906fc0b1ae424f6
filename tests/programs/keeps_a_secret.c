/* Fills its stack with $TOKEN, and points the frame pointer at it, as optimised code can. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

__attribute__((noinline)) static void spin(const char *secret)
{
#ifdef __x86_64__
	__asm__ volatile("mov %0, %%rbp; mov $1000000, %%ecx; 1: dec %%ecx; jnz 1b"
			 :
			 : "r"(secret)
			 : "rbp", "rcx", "memory");
#else
	for (int i = 0; i < 1000000; i++)
		__asm__ volatile("" : : "r"(secret) : "memory");
#endif
}

int main(void)
{
	const char *token = getenv("TOKEN");
	_Alignas(16) char copies[256];

	for (size_t i = 0; token && i < sizeof(copies); i++)
		copies[i] = token[i % strlen(token)];
	while (clock() < CLOCKS_PER_SEC / 20)
		spin(copies);
	return 0;
}
