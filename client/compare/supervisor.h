/* Runs work that must leave nothing behind, however it ends. */
#pragma once

struct supervised {
	/* Runs in a process of its own, and returns the exit status. */
	int (*work)(void *context);
	/* Runs in the first process, when the work has ended and its programs are gone. */
	void (*clean_up)(void *context);
	void *context;
};

/* Ends this program as the work ended, or by the signal that interrupted it. */
_Noreturn void supervise(const struct supervised *supervised);
