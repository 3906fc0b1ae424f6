/* Reads a command line by the command's tables. Options may stand anywhere among the operands. */
#pragma once

#include "client/cli/command.h"

/*
 * A usage error ends the program. `origin` is the command that was typed if it delegated to
 * `command`, and otherwise NULL. The short options are then those of `origin`. An option that only
 * `origin` has goes to `settings` if it is a client setting, and is refused if it is a parameter.
 */
struct invocation *options_parse(const struct command *command, const struct command *origin,
				 char *const *arguments);
/* The same, but skips the options that it does not know. */
struct invocation *options_skim(const struct command *command, char *const *arguments);

/* Checks a value, and puts it in `target` as its kind says. */
void option_store(struct invocation *invocation, const struct option_spec *option,
		  const char *value, cJSON *target);
/* Where the option's value goes in `params` or `settings`. */
const char *option_key(const struct option_spec *option);
/* For `parse` functions: splits at commas outside brackets. The list ends with NULL. */
const char **option_split(const char *value);
