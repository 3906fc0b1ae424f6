#include "client/lsp/daemon_query.h"

#include <stdlib.h>

#include "client/rpc/rpc.h"

/* A query that makes the daemon crash must not restart it for ever. */
#define MOST_ATTEMPTS 3

static struct daemon_query *in_flight;

struct connection *daemon_query_connection(void)
{
	static struct connection *connection;

	if (!connection)
		connection = connection_create(rpc_socket_option());
	return connection;
}

/* Queries that wait to be sent again have the id 0. */
static void send_waiting(void)
{
	for (struct daemon_query *query = in_flight; query; query = query->next_in_flight) {
		if (query->id)
			continue;
		query->attempts++;
		query->id = connection_send(daemon_query_connection(), query->method,
					    cJSON_CreateRaw(query->params));
	}
}

void daemon_query_ask(struct daemon_query *query, const char *method, const cJSON *params)
{
	daemon_query_clear(query);
	query->method = method;
	query->params = heap_text(cJSON_PrintUnformatted(params));
	query->next_in_flight = in_flight;
	in_flight = query;
	send_waiting();
}

void daemon_query_clear(struct daemon_query *query)
{
	struct daemon_query **link = &in_flight;

	while (*link && *link != query)
		link = &(*link)->next_in_flight;
	if (*link)
		*link = query->next_in_flight;
	connection_cancel(daemon_query_connection(), query->id);
	arena_destroy(query->arena);
	free(query->params);
	*query = (struct daemon_query){0};
}

bool daemon_query_is_in_flight(const struct daemon_query *query)
{
	return query->params != NULL;
}

bool daemon_query_take_new(struct daemon_query *query)
{
	bool is_new = query->is_new;

	query->is_new = false;
	return is_new;
}

/* Returns whether a query has taken over the arena. */
static bool deliver(const cJSON *reply, struct arena *arena)
{
	struct daemon_query *query = in_flight;
	const char *kind = message_error_kind(reply);

	while (query && query->id != message_id(reply))
		query = query->next_in_flight;
	if (!query)
		return false;
	if (query->attempts < MOST_ATTEMPTS &&
	    (same_text(kind, KIND_DISCONNECTED) || same_text(kind, "file-changed"))) {
		query->id = 0;
		return false;
	}
	/* This daemon would refuse again, so the query waits for the end of the connection. */
	if (query->attempts < MOST_ATTEMPTS && same_text(kind, "shutting-down"))
		return false;
	daemon_query_clear(query);
	*query = (struct daemon_query){reply, json_get(reply, "result"), arena, .is_new = true};
	return true;
}

struct daemon_news daemon_query_receive(void)
{
	struct daemon_news news = {0};

	for (bool more = true; more;) {
		struct arena *arena = arena_create(), *outer = arena_enter(arena);
		const cJSON *message = connection_receive(daemon_query_connection());

		arena_enter(outer);
		more = message != NULL;
		news.recording_changed |= message_is_notification(message, "changed");
		news.disconnected |= message_is_notification(message, KIND_DISCONNECTED);
		if (!message_id(message) || !deliver(message, arena))
			arena_destroy(arena);
	}
	for (struct daemon_query *query = in_flight; news.disconnected && query;
	     query = query->next_in_flight)
		query->id = 0;
	send_waiting();
	return news;
}
