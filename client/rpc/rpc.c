#include "config.h"

#include "client/rpc/rpc.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "client/base/memory.h"
#include "client/cli/files.h"
#include "client/cli/spool.h"
#include "client/render/output.h"
#include "client/render/progress.h"
#include "client/rpc/daemon.h"

#define PAGE_ROWS 100000
#define PAGING_ATTEMPTS 5

static const char *socket_option;
static struct socket_path place;
static struct connection {
	bool open, waiting;
	int fd;
	char input[65536];
	size_t start, end; /* of what is unread in `input` */
} connection;
static unsigned last_id;

void rpc_use_socket(const char *option)
{
	socket_option = option;
}

static void open_connection(int (*connect_to)(struct socket_path *path))
{
	if (!socket_path_choose(&place, socket_option))
		fail("%s", place.problem);
	connection.fd = connect_to(&place);
	connection.open = connection.fd >= 0;
	connection.start = connection.end = 0;
}

void rpc_disconnect(void)
{
	if (connection.open)
		close(connection.fd);
	connection.open = connection.waiting = false;
}

/* NULL if the daemon has hung up. */
static const char *read_line(void)
{
	struct builder line = {0};

	for (;;) {
		const char *unread = connection.input + connection.start;
		size_t length = connection.end - connection.start;
		const char *newline = memchr(unread, '\n', length);

		builder_add(&line, unread, newline ? (size_t)(newline - unread) : length);
		if (newline) {
			connection.start = (size_t)(newline + 1 - connection.input);
			return builder_text(&line);
		}
		ssize_t got = read(connection.fd, connection.input, sizeof(connection.input));

		connection.start = 0;
		connection.end = (size_t)GREATER(got, 0);
		if (got == 0 || (got < 0 && errno != EINTR))
			return NULL;
	}
}

static cJSON *read_message(void)
{
	const char *line = read_line();
	cJSON *message = line ? json_parse(line) : NULL;

	if (line && !cJSON_IsObject(message))
		fail("what listens on %s does not speak perfq's protocol; choose another --socket",
		     place.address.sun_path);
	return message;
}

static bool send_request(const char *method, const cJSON *params)
{
	const char *line =
		text_format("{\"jsonrpc\":\"2.0\",\"id\":%u,\"method\":%s,\"params\":%s}\n",
			    ++last_id, cJSON_PrintUnformatted(cJSON_CreateString(method)),
			    params ? cJSON_PrintUnformatted(params) : "{}");

	connection.waiting = true;
	return file_write_all(connection.fd, line, strlen(line));
}

/* One request is in flight, so any reply is to it, even a refusal that has no id. */
static cJSON *read_reply(void)
{
	cJSON *message;

	while ((message = read_message()) && json_has(message, "method"))
		if (same_text(json_text(message, "method", NULL), "progress"))
			progress_update(json_get(message, "params"));
	progress_clear();
	connection.waiting = !message;
	return message;
}

cJSON *rpc_exchange(const char *method, const cJSON *params)
{
	if (!connection.open)
		open_connection(daemon_connect_or_start);
	bool sent = send_request(method, params);
	cJSON *reply = read_reply();

	/* An idle daemon can leave between our connecting and our asking. */
	if (!reply && !sent && last_id == 1) {
		rpc_disconnect();
		return rpc_exchange(method, params);
	}
	if (!reply)
		fail("the daemon closed the connection before it answered: it was killed or "
		     "stopped, or it crashed; run the command again to start a new one");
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

static _Noreturn void fail_with(const cJSON *error)
{
	const cJSON *data = json_get(error, "data");
	const char *kind = json_text(data, "kind", "");
	const char *message = json_text(error, "message", "the daemon's reply has no result");

	if (same_text(kind, "unknown-method") || same_text(kind, "unknown-parameter"))
		fail("the running daemon (version %s) is too old for this request from "
		     "perfq " PACKAGE_VERSION
		     "; restart it: run 'perfq stop%s%s', then this command again. It said: %s",
		     json_text(data, "version", "unknown"), socket_option ? " --socket " : "",
		     socket_option ? socket_option : "", message);
	fail("%s", spool_reword(message));
}

cJSON *rpc_result(const cJSON *reply)
{
	cJSON *result = json_get(reply, "result");
	const cJSON *warnings = json_get(result, "warnings"), *warning;

	if (!result)
		fail_with(json_get(reply, "error"));
	cJSON_ArrayForEach (warning, warnings)
		notice("warning: %s [%s]", spool_reword(json_text(warning, "message", "")),
		       json_text(warning, "code", ""));
	return result;
}

cJSON *rpc_call(const char *method, const cJSON *params)
{
	return rpc_result(rpc_exchange(method, params));
}

void rpc_tell(const char *method, const cJSON *params)
{
	if (connection.open && !connection.waiting && send_request(method, params))
		read_line();
}

/* 1 if a message is coming, 0 if none came in time, -1 if the reader of our output has gone. */
static int poll_input(int milliseconds)
{
	struct pollfd states[] = {{.fd = connection.fd, .events = POLLIN}, {.fd = STDOUT_FILENO}};

	if (connection.start < connection.end)
		return 1;
	poll(states, COUNT_OF(states), milliseconds);
	return states[1].revents ? -1 : states[0].revents != 0;
}

bool rpc_await(const char *method)
{
	for (bool heard = false;;) {
		int state = poll_input(heard ? 0 : -1);

		if (state < 0 || (!state && heard))
			return state == 0;
		if (!state)
			continue;
		const cJSON *message = read_message();

		if (!message)
			fail("the daemon closed the connection: it was killed or stopped, or it "
			     "crashed; run the command again to start a new one");
		heard |= same_text(json_text(message, "method", NULL), method);
	}
}

/* Returns its process id, or 0 if that is unknown. It may be leaving already. */
static pid_t ask_to_stop(void)
{
	send_request("hello", NULL);
	pid_t pid = (pid_t)json_number(json_get(read_reply(), "result"), "pid");

	/* In another pid namespace the number means nothing. */
	if (pid < 0 || kill(pid, 0) != 0)
		pid = 0;
	send_request("shutdown", NULL);
	const cJSON *error = json_get(read_reply(), "error");

	if (error && !same_text(json_text(json_get(error, "data"), "kind", ""), "shutting-down"))
		fail_with(error);
	rpc_disconnect();
	return pid;
}

bool rpc_stop_daemon(void)
{
	open_connection(daemon_connect);
	if (!connection.open && !daemon_is_alive(&place))
		return false;
	/* It is starting or leaving. */
	for (int i = 0; i < 1000 && !connection.open && daemon_is_alive(&place); i++) {
		usleep(5000);
		open_connection(daemon_connect);
	}
	daemon_await_exit(&place, connection.open ? ask_to_stop() : 0);
	return true;
}
