/* From a command line's operands to a request's `sides` or `files`. */
#pragma once

#include "client/cli/command.h"

#define DEFAULT_FILE "perf.data"
#define DEFAULT_OLD_FILE "perf.data.old"

enum sides_shape {
	SIDES_ONE,	/* [FILE...]: all files are runs of one side */
	SIDES_COMPARED, /* [OLD NEW...]: a lone file is the new one, against perf.data.old */
	SIDES_EITHER,	/* [FILE | OLD NEW] */
};

/*
 * Sets the parameter `sides`. --vs separates sides of several runs. With --old-X or --new-X, a lone
 * file is compared with itself. Standard input is read here.
 */
void sides_from_operands(struct invocation *invocation, enum sides_shape shape);
/* Sets `files`; to `otherwise` if there are no operands, unless that is NULL. */
void files_from_operands(struct invocation *invocation, const char *otherwise);
/* Fails on standard input or <(...), for commands whose files must outlast this process. */
void operands_refuse_pipes(const struct invocation *invocation);

/* An object whose `files` are those of all the sides of a query, each once. */
cJSON *sides_all_files(const cJSON *params);
/* The parameters of `watch` for a query's recordings, with the options that affect their loading.
 */
cJSON *sides_watch_params(const cJSON *params);

/* "old" and "new"; of three or more sides, "base", "#1", "#2". */
const char *side_name(size_t index, size_t count);
/* The same for a column's title: "Old". */
const char *side_title(size_t index, size_t count);
/* A column's key: "old_period" and "new_period"; of three or more sides, "period_0". */
const char *side_key(size_t index, size_t count, const char *figure);
/* A recording's path as the user knows it. */
const char *recording_shown(const char *path);
/* A side of a request: its files, and what is selected on that side alone. */
const char *side_shown(const cJSON *side);
/* Sources that were built elsewhere are sought in the user's folder and its repository. */
void params_add_cwd(cJSON *params);
