/* The results of tools: a sentence of perfq's own, and then JSON that has all other text as data.
 */
#pragma once

#include "client/mcp/jobs.h"

/* Whether it still runs, was cancelled, failed, or has its answer. */
cJSON *answer_of_job(const struct mcp_job *job);
/* For a call that starts no job. */
cJSON *answer_of_mistake(const char *message);
