/*
 * A question to the daemon, and its latest answer. There are no callbacks: the server's loop looks
 * at each query after every turn. A query that a restart of the daemon interrupts is sent again.
 */
#pragma once

#include "client/base/memory.h"
#include "client/rpc/connection.h"

/* Start with {0}, and clear it before its memory is freed. */
struct daemon_query {
	const cJSON *reply;  /* NULL until the answer has come */
	const cJSON *result; /* NULL also if the answer is an error */

	struct arena *arena; /* holds the reply */
	bool is_new;
	unsigned id, attempts;
	const char *method;
	char *params;
	struct daemon_query *next_in_flight;
};

/* What the daemon said of its own accord. */
struct daemon_news {
	bool recording_changed, disconnected;
};

struct connection *daemon_query_connection(void);
/* Replaces the question and its answer. `method` is a literal. */
void daemon_query_ask(struct daemon_query *query, const char *method, const cJSON *params);
/* Cancels the question, or frees its answer. */
void daemon_query_clear(struct daemon_query *query);
bool daemon_query_is_in_flight(const struct daemon_query *query);
/* True once for each answer. */
bool daemon_query_take_new(struct daemon_query *query);
/* Gives each reply that has come to its query. */
struct daemon_news daemon_query_receive(void);
