/* What the daemon says of the chosen recordings as a whole, kept fresh as they are replaced. */
#pragma once

#include "client/lsp/daemon_query.h"

enum session_state {
	SESSION_WAITING, /* for a recording to appear, or to be finished */
	SESSION_LOADING,
	SESSION_READY,
	SESSION_FAILED,
};

struct lsp_session {
	enum session_state state;
	const char *reason;  /* why it is waiting, or has failed */
	unsigned generation; /* rises whenever the figures so far no longer hold */
	char *context;	     /* the caller that the figures are narrowed to, or NULL */
	/*
	 * These are never narrowed. A table under a context leaves out what its functions call, so
	 * its verdict could be "same" under the very caller that has become slower.
	 */
	struct daemon_query functions; /* by self cost; it has a result when the session is ready */
	struct daemon_query changed_lines, causes; /* only in a comparison */
	/* These are for code lenses; the first is asked only with a context. */
	struct daemon_query narrowed_functions, inclusive_functions;
};

extern struct lsp_session session;

/* Looks for the recordings again, and asks about them. */
void session_refresh(void);
/* Does the same if the files that are shown have changed. */
void session_check_files(void);
/* Does the same if a search finds other recordings, or if the last attempt failed. */
void session_look_again(void);
/* Counts only the calls from this caller; with NULL, all calls. */
void session_narrow(const char *context);
/* Acts on the daemon's news, and on answers that have come. */
void session_update(struct daemon_news news);
/* How long the loop may sleep before session_update has work to do; -1 for no limit. */
int session_poll_milliseconds(void);

/* A copy of the parameters of a query, with the context. Not for a failed session. */
cJSON *session_params(void);
bool session_compares(void);
