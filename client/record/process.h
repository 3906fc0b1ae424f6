/* Runs other programs, without a shell. One that cannot be started ends this program. */
#pragma once

#include <sys/types.h>

#include "client/base/memory.h"

/* A command line. Start with {0}. Once it has a word, NULL follows the last. */
struct command_line {
	const char **words;
	size_t count;
};

/* `words` ends with NULL. */
void command_line_extend(struct command_line *line, const char *const *words);
#define command_line_add(line, ...) \
	command_line_extend(line, (const char *const[]){__VA_ARGS__, NULL})
#define COMMAND_LINE(...) ((const char *const[]){__VA_ARGS__, NULL})
/* Quoted so that a shell would read the same words. */
const char *command_line_shown(const char *const *words);

/* The file that would run under this name in `folder` (NULL: here), or NULL if there is none. */
const char *program_find(const char *name, const char *folder);

/* Starts a program on our own standard streams, with no signal blocked. */
pid_t process_start(const char *const *words);

struct finished {
	int status;	    /* as from waitpid */
	const char *output; /* NUL follows it */
	size_t length;
	const char *errors; /* the end of its standard error */
};

enum output_use {
	OUTPUT_DROP,
	OUTPUT_KEEP,
	OUTPUT_WITH_ERRORS,
};

/* Runs a program to its end in `folder` (NULL: here), with nothing on its standard input. */
struct finished process_run(const char *const *words, const char *folder, enum output_use use);
/* Shows what a program said, and ends this program with a message that `what` failed. */
_Noreturn void process_fail(const struct finished *finished, const char *what);

/* Returns how many children of this process got the signal. */
size_t process_signal_children(pid_t parent, int signal_number);
/* Ends this program as another one ended, with its exit status or its signal. */
_Noreturn void process_exit_like(int status);
