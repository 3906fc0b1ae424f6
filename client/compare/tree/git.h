/* Runs git, in such a way that it only reads the user's repository. */
#pragma once

#include "client/record/process.h"

struct git_place {
	const char *folder;		/* NULL: here */
	const char *const *environment; /* NULL: ours */
};

/* Leads the words of every git command. The user's hooks are for the user's own checkouts. */
#define GIT(...)                                                                     \
	COMMAND_LINE("git", "--no-optional-locks", "--literal-pathspecs", "-c",      \
		     "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", \
		     "core.looseCompression=0", __VA_ARGS__)

/* Goes through output whose entries each end with NUL. */
#define EACH_ENTRY(entry, finished)                   \
	for (const char *(entry) = (finished).output; \
	     (entry) < (finished).output + (finished).length; (entry) += strlen(entry) + 1)

struct finished git_try(struct git_place place, const char *const *words);
/* For these, a failure ends the program. */
struct finished git_run(struct git_place place, const char *const *words);
struct finished git_feed(struct git_place place, const char *const *words,
			 const struct builder *input);
/* The output without its last newline. */
const char *git_line(struct finished finished);
/* Adds an entry and its NUL to the input of a command. */
void git_put_entry(struct builder *input, const char *entry);
