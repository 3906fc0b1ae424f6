#include "client/browse/replies.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/base/memory.h"
#include "client/base/names.h"
#include "client/cli/sides.h"
#include "client/io/progress.h"
#include "client/rpc/connection.h"
#include "client/rpc/rpc.h"

/* Replies that are off the screen are kept, so that going back asks nothing. */
#define MOST_KEPT 64
#define WAKE_MILLISECONDS 200
#define FIRST_RETRY_SECONDS 0.25
#define LAST_RETRY_SECONDS 30.0

struct entry {
	struct entry *next; /* the one that was used before it */
	struct arena *arena, *reply_arena;
	const char *request;
	struct reply reply;
	bool is_wanted;
};

static struct {
	struct connection *connection;
	const cJSON *watched;
	struct entry *entries;
	bool is_stale;
	/* While there is no daemon: why, and when to try again. */
	char *outage;
	double retry_at, retry_delay;
	char *progress;
} replies;

static bool is_pending(const struct entry *entry)
{
	return !entry->reply.result && !entry->reply.error;
}

static void drop(struct entry **link)
{
	struct entry *entry = *link;

	*link = entry->next;
	connection_cancel(replies.connection, entry->reply.id);
	arena_destroy(entry->reply_arena);
	arena_destroy(entry->arena);
}

static void drop_all(void)
{
	while (replies.entries)
		drop(&replies.entries);
	replies.is_stale = false;
}

static void set_text(char **place, const char *text)
{
	free(*place);
	*place = text ? heap_text(text) : NULL;
}

static void subscribe(void)
{
	set_text(&replies.outage, NULL);
	connection_send(replies.connection, "watch", replies.watched);
}

void replies_open(const cJSON *params)
{
	replies.connection = connection_create(rpc_socket_option());
	replies.watched = sides_watch_params(params);
	subscribe();
}

void replies_close(void)
{
	drop_all();
	set_text(&replies.outage, NULL);
	set_text(&replies.progress, NULL);
	connection_destroy(replies.connection);
}

static struct entry *start_request(const char *request, const char *method, const cJSON *params)
{
	cJSON *sent = cJSON_Duplicate(params, true);
	struct arena *arena = arena_create();

	cJSON_AddTrueToObject(sent, "progress");
	unsigned id = connection_send(replies.connection, method, sent);

	IN_ARENA(arena);
	struct entry *entry = memory_get(sizeof(*entry));

	*entry = (struct entry){
		.arena = arena, .request = text_format("%s", request), .reply.id = id};
	return entry;
}

struct reply replies_get(const char *method, const cJSON *params)
{
	const char *request = text_format("%s %s", method, cJSON_PrintUnformatted(params));
	struct entry **link = &replies.entries, *entry;

	while (*link && !same_text((*link)->request, request))
		link = &(*link)->next;
	if (!*link && replies.outage)
		return (struct reply){0};
	entry = *link ? *link : start_request(request, method, params);
	if (*link)
		*link = entry->next;
	entry->next = replies.entries;
	entry->is_wanted = true;
	replies.entries = entry;
	return entry->reply;
}

void replies_forget(void)
{
	replies.is_stale = true;
}

const char *replies_activity(void)
{
	if (replies.outage)
		return text_format("Connecting again: %s", replies.outage);
	for (const struct entry *entry = replies.entries; entry; entry = entry->next)
		if (entry->is_wanted && is_pending(entry))
			return replies.progress ? replies.progress : "Loading...";
	return replies.is_stale ? "Loading..." : NULL;
}

bool replies_are_of_old_daemon(void)
{
	return connection_daemon_is_outdated(replies.connection);
}

/* A signature is given only where it tells the function apart; otherwise the binary does. */
static const char *label_of(const cJSON *keys)
{
	const char *symbol = json_text(keys, "symbol", NULL), *dso = json_text(keys, "dso", NULL);

	if (!symbol)
		return dso ? text_format(*dso == '[' ? "%s" : "[%s]", dso) : NULL;
	return json_text(keys, "signature", dso ? text_format("%s@%s", symbol, dso) : symbol);
}

static void prepare_names(cJSON *result)
{
	static const char *const lists[] = {"rows", "nodes", "causes"};

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (cJSON *item = json_item(result, lists[i], 0); item; item = item->next)
			if (label_of(item) && !json_has(item, "hidden"))
				json_set_text(item, "label", label_of(item));
	names_fold_all(result);
}

/* A request that kills the daemon would do so again, so the attempts grow rarer. */
static void begin_outage(const char *reason)
{
	if (replies.outage)
		return;
	bool is_repeated = seconds_now() < replies.retry_at + LAST_RETRY_SECONDS;

	set_text(&replies.outage, reason);
	replies.retry_delay = is_repeated && replies.retry_delay > 0
				      ? LESSER(2 * replies.retry_delay, LAST_RETRY_SECONDS)
				      : FIRST_RETRY_SECONDS;
	replies.retry_at = seconds_now() + replies.retry_delay;
}

static void take_news(const cJSON *message)
{
	const cJSON *params = json_get(message, "params");

	if (message_is_notification(message, "changed"))
		replies_forget();
	else if (message_is_notification(message, KIND_DISCONNECTED))
		begin_outage("the daemon has ended");
	else if (message_is_notification(message, "progress"))
		set_text(&replies.progress,
			 text_format("Loading %s: %s, %.0f%%",
				     base_name(json_text(params, "path", "")),
				     json_text(params, "stage", ""),
				     100 * json_number(params, "done") /
					     GREATER(json_number(params, "total"), 1)));
}

/* Returns where to keep the message, or NULL if it is of no further use. */
static struct entry *take_message(cJSON *message)
{
	const char *kind = message_error_kind(message);
	struct entry *entry = replies.entries;

	take_news(message);
	if (same_text(kind, KIND_DISCONNECTED) || same_text(kind, KIND_NO_DAEMON) ||
	    same_text(kind, "shutting-down")) {
		begin_outage(rpc_error_message(message));
		return NULL;
	}
	while (entry && entry->reply.id != message_id(message))
		entry = entry->next;
	if (!entry)
		return NULL;
	set_text(&replies.progress, NULL);
	entry->reply.result = json_get(message, "result");
	if (entry->reply.result)
		prepare_names(json_get(message, "result"));
	else
		entry->reply.error = text_format("%s", rpc_error_message(message));
	return entry;
}

/* False if no message is ready. A reply stays in the arena that it was parsed into. */
static bool receive_one(void)
{
	struct arena *arena = arena_create(), *outer = arena_enter(arena);
	cJSON *message = connection_receive(replies.connection);
	struct entry *entry = message ? take_message(message) : NULL;

	arena_enter(outer);
	if (entry)
		entry->reply_arena = arena;
	else
		arena_destroy(arena);
	return message != NULL;
}

void replies_begin_drawing(void)
{
	for (struct entry *entry = replies.entries; entry; entry = entry->next)
		entry->is_wanted = false;
}

void replies_end_drawing(void)
{
	size_t kept = 0;

	for (struct entry **link = &replies.entries; *link;) {
		struct entry *entry = *link;

		/* An error may have passed by the time that its screen is opened again. */
		if (!entry->is_wanted && (!entry->reply.result || ++kept > MOST_KEPT))
			drop(link);
		else
			link = &entry->next;
	}
}

enum wake replies_wait(void)
{
	struct pollfd keyboard = {.fd = STDIN_FILENO, .events = POLLIN};
	bool has_news = false;

	connection_poll(replies.connection, &keyboard, 1, replies.is_stale ? 0 : WAKE_MILLISECONDS);
	if (keyboard.revents & ~POLLIN)
		return WOKEN_BY_HANGUP;
	while (receive_one())
		has_news = true;
	/* A recording may have been replaced while nobody watched. */
	bool reconnects = replies.outage && seconds_now() >= replies.retry_at;

	has_news |= reconnects || replies.is_stale;
	if (reconnects || replies.is_stale)
		drop_all();
	if (reconnects)
		subscribe();
	return has_news || keyboard.revents ? WOKEN_BY_NEWS : WOKEN_BY_NOTHING;
}
