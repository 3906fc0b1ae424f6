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
	char *context;	     /* the caller that all figures are narrowed to, or NULL */
	/* The table of functions by self cost, with the totals. It has a result when ready. */
	struct daemon_query functions;
	/* These are asked once the session is ready; the last two only in a comparison. */
	struct daemon_query inclusive_functions, changed_lines, causes;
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

/* A copy of the parameters that every query of the session has. Not for a failed session. */
cJSON *session_params(void);
bool session_compares(void);
