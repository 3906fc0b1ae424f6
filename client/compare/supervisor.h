/* Runs work that must leave nothing behind, however it ends. */
#pragma once

#include <stdbool.h>

struct supervised {
	/* Runs in a process of its own, and returns the exit status. */
	int (*work)(void *context);
	/* Runs in the first process, when the work has ended and its programs are gone. */
	void (*clean_up)(void *context);
	void *context;
};

/* Ends this program as the work ended, or by the signal that interrupted it. */
_Noreturn void supervise(const struct supervised *supervised);

/*
 * For the work: from now on, the first Ctrl-C only ends the programs that it is running, so that it
 * can still report what it knows.
 */
void supervised_outlast_interrupt(void);
bool supervised_was_interrupted(void);
