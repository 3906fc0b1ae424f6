/* What one daemon takes on. docs/daemon.md states each of these. */
#pragma once

enum {
	MAX_NESTING = 64,
	MAX_JSON_VALUES = 1000000,
	MAX_ID_LENGTH = 1024,

	MAX_CLIENTS = 1024,
	/* Of one client. Those that do not run wait their turn. */
	MAX_REQUESTS_IN_FLIGHT = 10000,
	MAX_RUNNING_REQUESTS = 32,
	MAX_WORKERS = 512,

	/* A client that holds less than this, of input or of output, is never held back. */
	ASSURED_BYTES = 1 << 20,
	MAX_TOTAL_INPUT = 512 << 20,
	/* Past either, a client's further requests wait until it has read its replies. */
	MAX_QUEUED_OUTPUT = 32 << 20,
	MAX_TOTAL_OUTPUT = 512 << 20,
	MAX_STALL_SECONDS = 30,

	MAX_IDLE_PROFILES = 512,
	MAX_WATCHED_FILES = 4096,
};
