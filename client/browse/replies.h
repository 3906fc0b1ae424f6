/*
 * The daemon's replies, by request. A screen asks for all that it shows each time it is drawn, and
 * gets what has come so far. Requests that no screen asks for any more are cancelled.
 */
#pragma once

#include "client/base/json.h"

/* Both `result` and `error` are NULL until the reply has come. */
struct reply {
	/* Its names are folded. Each row, node and cause has its function's `label`, for requests.
	 */
	const cJSON *result;
	const char *error;
	unsigned id; /* no other reply has it */
};

/* Follows the recordings of these parameters: when one is replaced, all replies are forgotten. */
void replies_open(const cJSON *params);
void replies_close(void);

/* The reply lasts until the next call of replies_wait or replies_end_drawing. */
struct reply replies_get(const char *method, const cJSON *params);
/* What is not asked for between these two is let go. */
void replies_begin_drawing(void);
void replies_end_drawing(void);
/* Makes all requests be sent again. */
void replies_forget(void);
/* What is being waited for, in words. NULL if nothing is. */
const char *replies_activity(void);
bool replies_are_of_old_daemon(void);

enum wake {
	WOKEN_BY_NOTHING,
	WOKEN_BY_NEWS, /* from the daemon or the keyboard */
	WOKEN_BY_HANGUP,
};

/* Takes the replies that come. It returns within a moment, so that no resize is missed for long. */
enum wake replies_wait(void);
