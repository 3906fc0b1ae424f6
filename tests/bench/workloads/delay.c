/* The length of the loop that verdict_runs.py puts into a program, from the variable DELAY. */
#include <stdlib.h>

unsigned long delay_step, delay_owed;

__attribute__((constructor)) static void read_delay(void)
{
	const char *text = getenv("DELAY");

	delay_step = text ? strtoul(text, NULL, 10) : 0;
}
