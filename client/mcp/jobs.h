/* Each call of a tool runs perfq in a child process, which may outlast the call. */
#pragma once

#include "client/base/json.h"
#include "client/record/process.h"

enum {
	MCP_MAX_RUNNING = 8
};

struct mcp_job {
	struct arena *arena; /* has the job, and all that it points to */
	const char *id, *tool, *folder;
	size_t limit; /* for short_json() */
	double started;
	struct running process;
	char last_words[256]; /* the child's latest line on standard error */
	size_t last_words_length;
	bool line_is_whole;
	bool is_cancelled, has_ended;
	/* Once it has ended: what --json printed, which may be an error. NULL if it was cancelled.
	 */
	const cJSON *result;
	struct mcp_job *next;
};

/* `words` are perfq's arguments, and end with NULL. `folder` can be NULL. */
struct mcp_job *job_start(const char *tool, const char *const *words, const char *folder,
			  size_t limit);
/* NULL if there is none, or it was forgotten. */
struct mcp_job *job_find(const char *id);
/* The running jobs of this tool, or with NULL of any. *out is one of them, unless `out` is NULL. */
size_t jobs_running(const char *tool, struct mcp_job **out);
/* Asks the child to clean up and end. */
void job_cancel(struct mcp_job *job);
/* Notes which jobs have ended. It takes a few milliseconds for each one that runs. */
void jobs_update(void);
/* Forgets all but the latest of the jobs that have ended. */
void jobs_forget_old(void);
/* Cancels all, and waits until they have ended. */
void jobs_end_all(void);
