#include "config.h"

#include "client/rpc/rpc.h"

#include <signal.h>
#include <unistd.h>

#include "client/base/memory.h"
#include "client/io/output.h"
#include "client/io/progress.h"
#include "client/io/spool.h"
#include "client/rpc/connection.h"
#include "client/rpc/daemon.h"
#include "client/rpc/warnings.h"

#define PAGE_ROWS 100000
#define PAGING_ATTEMPTS 5

static const char *socket_option;
static struct connection *connection;

void rpc_use_socket(const char *option)
{
	socket_option = option;
}

const char *rpc_socket_option(void)
{
	return socket_option;
}

static cJSON *ask_and_wait(const char *method, const cJSON *params)
{
	unsigned id = connection_send(connection, method, params);

	for (;;) {
		cJSON *message = connection_receive(connection);

		if (!message) {
			connection_poll(connection, NULL, 0, -1);
		} else if (message_is_notification(message, "progress")) {
			progress_update(json_get(message, "params"));
		} else if (message_id(message) == id) {
			progress_clear();
			return message;
		}
	}
}

static _Noreturn void fail_on_reply(const cJSON *reply, const char *advice)
{
	const char *kind = message_error_kind(reply);

	fail_with(
		(struct failure){kind ? kind : "failed",
				 .message = text_format("%s%s", rpc_error_message(reply), advice)});
}

cJSON *rpc_exchange(const char *method, const cJSON *params)
{
	if (!connection)
		connection = connection_create(socket_option);
	cJSON *reply = ask_and_wait(method, params);

	/* An idle daemon can leave between our connecting and our asking. */
	if (json_flag(json_get(json_get(reply, "error"), "data"), "unsent") &&
	    message_id(reply) == 1)
		reply = ask_and_wait(method, params);
	if (same_text(message_error_kind(reply), KIND_DISCONNECTED))
		fail_on_reply(reply, "; run the command again to start a new one");
	if (same_text(message_error_kind(reply), KIND_NO_DAEMON))
		fail_on_reply(reply, "");
	return reply;
}

/* NULL if the files changed between two pages. */
static cJSON *join_pages(const char *method, cJSON *params, const char *list)
{
	double offset = json_number(params, "offset");
	double end = json_has(params, "limit") ? offset + json_number(params, "limit") : UINT32_MAX;
	cJSON *first = NULL, *joined = NULL;

	for (;;) {
		if (end - offset <= PAGE_ROWS || json_has(params, "limit"))
			json_set_number(params, "limit", LESSER(end - offset, PAGE_ROWS));
		cJSON *reply = rpc_exchange(method, params), *page = json_get(reply, "result");
		size_t length = json_count(page, list);

		if (!page)
			return reply;
		if (!first) {
			first = reply;
			joined = page;
		} else if (!same_text(json_text(page, "snapshot", ""),
				      json_text(joined, "snapshot", ""))) {
			return NULL;
		}
		for (size_t i = 0; page != joined && i < length; i++)
			json_append(joined, list,
				    cJSON_DetachItemFromArray(json_get(page, list), 0));
		offset += (double)length;
		if (!length || offset >= LESSER(end, json_number(page, "count")))
			return first;
		json_set_number(params, "offset", offset);
	}
}

cJSON *rpc_exchange_pages(const char *method, const cJSON *params, const char *list)
{
	for (int attempt = 0; attempt < PAGING_ATTEMPTS; attempt++) {
		cJSON *copy = cJSON_Duplicate(params, true);

		if (progress_begin())
			json_set(copy, "progress", cJSON_CreateTrue());
		cJSON *reply = list ? join_pages(method, copy, list) : rpc_exchange(method, copy);

		if (reply)
			return reply;
	}
	fail("the recordings keep changing while the answer is read; let perf record finish");
}

const char *rpc_error_message(const cJSON *reply)
{
	const cJSON *error = json_get(reply, "error"), *data = json_get(error, "data");
	const char *kind = json_text(data, "kind", "");
	const char *message = json_text(error, "message", "the daemon's reply has no result");

	if (same_text(kind, "unknown-method") || same_text(kind, "unknown-parameter"))
		return text_format(
			"the running daemon (version %s) is too old for this request from "
			"perfq " PACKAGE_VERSION
			"; restart it: run 'perfq stop%s%s', then this command again. It said: %s",
			json_text(data, "version", "unknown"), socket_option ? " --socket " : "",
			socket_option ? socket_option : "", message);
	return spool_reword(message);
}

cJSON *rpc_result(const cJSON *reply)
{
	cJSON *result = json_get(reply, "result");
	const cJSON *lines = warnings_lines(result), *line;

	if (!result)
		fail_on_reply(reply, "");
	if (connection && connection_daemon_is_outdated(connection))
		notice("warning: " OUTDATED_DAEMON);
	cJSON_ArrayForEach (line, lines)
		notice("warning: %s", line->valuestring);
	return result;
}

cJSON *rpc_call(const char *method, const cJSON *params)
{
	return rpc_result(rpc_exchange(method, params));
}

void rpc_tell(const char *method, const cJSON *params)
{
	if (connection && connection_is_open(connection))
		ask_and_wait(method, params);
}

static void require(const char *problem)
{
	if (problem)
		fail("%s", problem);
}

/* Returns the daemon's process id, or 0 if that is unknown. It may be leaving already. */
static pid_t ask_to_stop(int fd)
{
	connection = connection_create(socket_option);
	connection_adopt(connection, fd);
	pid_t pid = (pid_t)json_number(json_get(ask_and_wait("hello", NULL), "result"), "pid");

	/* In another pid namespace the number means nothing. */
	if (pid < 0 || kill(pid, 0) != 0)
		pid = 0;
	const cJSON *reply = connection_is_open(connection) ? ask_and_wait("shutdown", NULL) : NULL;
	const char *kind = message_error_kind(reply);

	if (kind && !same_text(kind, "shutting-down") && !same_text(kind, KIND_DISCONNECTED))
		fail_on_reply(reply, "");
	connection_destroy(connection);
	connection = NULL;
	return pid;
}

bool rpc_stop_daemon(void)
{
	struct socket_path path;
	int fd;

	if (!socket_path_choose(&path, socket_option))
		fail("%s", path.problem);
	require(daemon_connect(&path, &fd));
	if (fd < 0 && !daemon_is_alive(&path))
		return false;
	/* A daemon that holds the lock and does not listen is starting or leaving. */
	for (int i = 0; i < 1000 && fd < 0 && daemon_is_alive(&path); i++) {
		usleep(5000);
		require(daemon_connect(&path, &fd));
	}
	require(daemon_await_exit(&path, fd >= 0 ? ask_to_stop(fd) : 0));
	return true;
}
