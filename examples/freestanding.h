/* Starts and ends a program that has no C library, so that its profile needs no other binary. */
#pragma once

#define KEEP __attribute__((noinline))

int main(void);

__attribute__((force_align_arg_pointer)) void _start(void)
{
	__asm__ volatile("syscall" : : "a"(60), "D"(main()));
}
