/* One run of a server under load. Only the server is recorded. */
#pragma once

#include "client/compare/workload/transcript.h"
#include "client/record/recording.h"

struct server {
	const char *command; /* for the shell, like the next */
	const char *ready;   /* succeeds once the server can take the load; or NULL */
};

/*
 * Starts the server in the load's folder and environment, waits for it, runs the load, and stops
 * the server. The status and the output in the result are those of the load, and a server that
 * fails is a `problem`. The transcript, which is left open, gets what the load prints. Without a
 * plan, nothing is recorded.
 */
struct recorded server_run(const struct server *server, const struct perf_plan *plan,
			   const struct launch *load, const char *path,
			   struct transcript *transcript);
