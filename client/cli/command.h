/* Commands, their options, and the parsed command line. */
#pragma once

#include "client/base/json.h"

enum option_kind {
	OPTION_FLAG,	 /* true; --no-NAME takes it back */
	OPTION_TEXT,	 /* a string */
	OPTION_CHOICE,	 /* one of the words of `argument`, which has | between them */
	OPTION_PATH,	 /* made absolute */
	OPTION_COUNT,	 /* a whole number, from 0 */
	OPTION_NUMBER,	 /* from 0; a % may follow */
	OPTION_NAMES,	 /* a list: repeatable, with commas, or file://PATH with one a line */
	OPTION_INTEGERS, /* a list likewise */
	OPTION_REPEATED, /* a list: repeatable, and commas are text */
	OPTION_CUSTOM,	 /* the `parse` function reads and stores the value */
};

struct invocation;

struct option_spec {
	const char *name;      /* without its dashes; NULL ends a table */
	const char *parameter; /* in `params`; if NULL, the value is in `settings` under `name` */
	enum option_kind kind;
	/* Names the value in the help. NULL: there is none. In [brackets]: only as --name=VALUE. */
	const char *argument;
	const char *help; /* NULL hides the option */
	/* For OPTION_CUSTOM. `value` is NULL if none was given. */
	void (*parse)(struct invocation *invocation, const struct option_spec *option,
		      const char *value);
};

struct option_group {
	const char *title;
	const struct option_spec *options;
	bool per_side; /* each option X also comes as --old-X and --new-X */
};

/* A command's short name for one of its options. */
struct option_letter {
	char letter; /* 0 ends a table */
	const char *name;
};

struct command {
	const char *name;
	const char *operands; /* for the usage line */
	const char *summary;  /* one line */
	const char *details;  /* a paragraph for its own help, or NULL */
	int rank;	      /* its place in the list of commands: queries have 10 to 90 */
	/* Ends with NULL. Of two options with one name, the earlier counts. */
	const struct option_group *const *groups;
	const struct option_letter *letters;
	/* Returns the exit status. */
	int (*run)(struct invocation *invocation);
	/* May name another command to run instead. It sees only the options that this one knows. */
	const char *(*hand_over)(const struct invocation *invocation);
	/* May turn the arguments, which end with NULL, into others before they are read. */
	char *const *(*rewrite)(char *const *arguments);
};

#define OPTION_GROUPS(...) ((const struct option_group *const[]){__VA_ARGS__, NULL})
#define OPTION_LETTERS(...) ((const struct option_letter[]){__VA_ARGS__, {0}})

/* Puts a command in the table that drives dispatch and help: COMMAND(info, .run = ..., ...); */
#define COMMAND(command_name, ...)                                                                 \
	static const struct command command_##command_name = {.name = #command_name, __VA_ARGS__}; \
	static const struct command *const command_entry_##command_name                            \
		__attribute__((used, section("perfq_commands"))) = &command_##command_name

struct operand {
	const char *text;
	size_t group; /* how many --vs came before it */
};

struct invocation {
	const struct command *command;
	/* The command that was typed, if it delegated to this one. Its default files then apply. */
	const struct command *origin;
	cJSON *params;	       /* the request's parameters so far */
	cJSON *side_params[2]; /* from --old-X and --new-X */
	cJSON *settings;       /* the client's own options, by long name */
	struct operand *operands;
	size_t operand_count;
	size_t last_group;     /* how many --vs there were */
	bool has_operand_mark; /* there was a -- */
};

/* NULL if there is none. */
const struct command *command_find(const char *name);
/* All commands by rank, ending with NULL. */
const struct command **command_list(void);
/* Reads the arguments, which end with NULL and lack the command's name, and runs the command. */
int command_run(const struct command *command, char *const *arguments);

bool handed_over_by(const struct invocation *invocation, const char *command_name);
/* Ends the program with a message that points to the command's help. */
PRINTF_LIKE(2)
_Noreturn void usage_fail(const struct invocation *invocation, const char *format, ...);
/* Refuses more operands than this. */
void operands_at_most(const struct invocation *invocation, size_t most);
