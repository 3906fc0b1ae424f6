/* Runs other programs, without a shell. A program that fails, or cannot start, is a result. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "client/base/memory.h"
#include "client/record/capture.h"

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

/* What to run, and how. All but `words` can be left out. */
struct launch {
	const char *const *words;
	const char *folder;		/* NULL: here */
	const char *const *environment; /* NULL: ours */
	const char *input;		/* the file for its standard input; NULL: an empty one */
	/* Gets its standard output; under OUTPUT_WITH_ERRORS, its standard error too. */
	struct output_reader reader;
	struct output_reader error_reader; /* gets its standard error, where that is kept apart */
};

/* The file that a launch would run, by the PATH of its own environment; NULL if there is none. */
const char *launch_program(const struct launch *launch);

/* The status that a shell gives for a program that it cannot start. */
#define STATUS_CANNOT_START 127

struct finished {
	int status;	    /* as from waitpid; exit status 127 if it could not start */
	const char *output; /* under OUTPUT_KEEP; NUL follows it */
	size_t length;
	const char *errors; /* the end of its standard error, or why it could not start */
};

enum output_use {
	OUTPUT_DROP,
	OUTPUT_KEEP,	    /* all of it */
	OUTPUT_WITH_ERRORS, /* its end, in `errors` */
	OUTPUT_READ,	    /* only by the launch's reader */
	OUTPUT_INHERIT, /* it gets all three of our standard streams, and no signal is blocked */
};

struct running {
	pid_t pid; /* 0 once it has ended, or if it could not start */
	int status;
	struct capture output, errors;
};

struct running process_begin(const struct launch *launch, enum output_use use);
/*
 * Begins a program of perfq's own machinery, out of reach of the terminal's signals, on these two
 * descriptors. -1 stands for /dev/null. Its standard error is kept.
 */
struct running process_begin_tool(const char *const *words, int input, int output);
/* Takes in its output for a few milliseconds at most. Returns whether it has ended. */
bool process_poll(struct running *running);
/* Waits for its end. */
struct finished process_finish(struct running *running);
/* Begins and finishes. */
struct finished process_launch(const struct launch *launch, enum output_use use);
/* The same, for a launch that has only words and a folder. */
struct finished process_run(const char *const *words, const char *folder, enum output_use use);
/* How a program ended, to follow its name: "failed with status 3". */
const char *process_ending(int status);
/* Shows what a program said, and ends this program with a message that `what` failed. */
_Noreturn void process_fail(const struct finished *finished, const char *what);

struct child_process {
	pid_t pid;
	const char *name;
};

const struct child_process *process_list_children(pid_t parent, size_t *count);
const struct child_process *process_list_descendants(pid_t ancestor, size_t *count);
/* The signals that are meant for a recorded command when they are sent to perfq. */
sigset_t process_passed_signals(void);
/* For a subreaper: asks all its descendants to end, soon kills them, and reaps them. */
void process_end_descendants(void);
/* Returns how many children of this process got the signal. */
size_t process_signal_children(pid_t parent, int signal_number);
/* Ends this program as another one ended, with its exit status or its signal. */
_Noreturn void process_exit_like(int status);
