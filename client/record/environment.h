/* Environments for other programs: lists of NAME=VALUE that end with NULL. NULL stands for ours. */
#pragma once

/* NULL if the variable is not set. */
const char *environment_get(const char *const *environment, const char *name);
/* Returns a copy in which the variable has this value, or is not set if the value is NULL. */
const char *const *environment_with(const char *const *environment, const char *name,
				    const char *value);
/* Returns ours for NULL, and otherwise its argument. */
const char *const *environment_list(const char *const *environment);
