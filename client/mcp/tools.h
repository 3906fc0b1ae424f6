/* The tools that the server offers, and the command line of perfq that each call stands for. */
#pragma once

#include "client/mcp/jobs.h"

/* Clients give up on a request after 60 seconds. */
enum {
	MCP_USUAL_WAIT_SECONDS = 45,
	MCP_LONGEST_WAIT_SECONDS = 3600
};

struct mcp_argument;

struct mcp_tool {
	const char *name, *title, *description;
	const struct mcp_argument *const *arguments; /* ends with NULL */
	/* perfq's command and its fixed options, ending with NULL. NULL if it acts on a job. */
	const char *const *words;
	bool runs_commands; /* those of the caller, with the user's rights */
	bool ends_job;
};

/* NULL if there is none. */
const struct mcp_tool *tool_find(const char *name);
/* As `tools/list` gives them. */
cJSON *tools_describe(void);
/* What is wrong with the arguments, or NULL. */
const char *tool_check(const struct mcp_tool *tool, const cJSON *arguments);
/* For checked arguments. `comparison` is the job whose recordings they name, or NULL. */
const char *const *tool_words(const struct mcp_tool *tool, const cJSON *arguments,
			      const struct mcp_job *comparison);
