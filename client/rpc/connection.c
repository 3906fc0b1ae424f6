#include "client/rpc/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/base/byte_queue.h"
#include "client/base/memory.h"
#include "client/rpc/daemon.h"

#define READ_BYTES 65536

struct pending_request {
	struct pending_request *next;
	unsigned id;
	uint64_t end;  /* the value of `bytes_sent` once all of the request has been written */
	char *failure; /* its `error` as JSON, once it is known that the daemon will not reply */
};

struct connection {
	const char *socket_option;
	struct socket_path path;
	int fd;
	bool hung_up; /* nothing follows what is in `input` */
	bool owes_disconnected;
	struct byte_queue input, output;
	size_t searched; /* this many bytes of `input` have no newline */
	uint64_t bytes_sent;
	unsigned last_id;
	struct pending_request *pending; /* oldest first */
};

struct connection *connection_create(const char *socket_option)
{
	struct connection *connection = heap_resize(NULL, sizeof(*connection));

	*connection = (struct connection){.socket_option = socket_option, .fd = -1};
	return connection;
}

/* False if no such request is in flight. */
static bool forget_request(struct connection *connection, unsigned id)
{
	for (struct pending_request **link = &connection->pending; *link; link = &(*link)->next) {
		struct pending_request *request = *link;

		if (request->id == id) {
			*link = request->next;
			free(request->failure);
			free(request);
			return true;
		}
	}
	return false;
}

static void close_socket(struct connection *connection)
{
	if (connection->fd >= 0)
		close(connection->fd);
	connection->fd = -1;
	connection->hung_up = false;
	connection->searched = 0;
	byte_queue_clear(&connection->input);
	byte_queue_clear(&connection->output);
}

void connection_destroy(struct connection *connection)
{
	if (!connection)
		return;
	close_socket(connection);
	while (connection->pending)
		forget_request(connection, connection->pending->id);
	free(connection);
}

void connection_adopt(struct connection *connection, int fd)
{
	socket_path_choose(&connection->path, connection->socket_option);
	connection->fd = fd;
}

bool connection_is_open(const struct connection *connection)
{
	return connection->fd >= 0 && !connection->hung_up;
}

bool connection_daemon_is_outdated(const struct connection *connection)
{
	return connection->fd >= 0 && daemon_is_outdated(connection->fd);
}

static cJSON *make_error(const char *kind, const char *message)
{
	cJSON *error = cJSON_CreateObject();

	json_set_text(error, "message", message);
	json_set_text(cJSON_AddObjectToObject(error, "data"), "kind", kind);
	return error;
}

static void fail_request(struct pending_request *request, const cJSON *error)
{
	if (!request->failure)
		request->failure = heap_text(cJSON_PrintUnformatted(error));
}

static void disconnect(struct connection *connection, const char *kind, const char *message)
{
	for (struct pending_request *request = connection->pending; request;
	     request = request->next) {
		cJSON *error = make_error(kind, message);

		if (request->end > connection->bytes_sent)
			json_set(json_get(error, "data"), "unsent", cJSON_CreateTrue());
		fail_request(request, error);
	}
	close_socket(connection);
	connection->owes_disconnected = true;
}

/* After a failed write, the daemon may still have said why it hung up, so reading goes on. */
static void write_output(struct connection *connection)
{
	struct byte_queue *output = &connection->output;

	while (output->length) {
		ssize_t sent = send(connection->fd, byte_queue_front(output), output->length,
				    MSG_DONTWAIT | MSG_NOSIGNAL);

		if (sent < 0) {
			if (errno != EAGAIN && errno != EINTR)
				shutdown(connection->fd, SHUT_RD);
			return;
		}
		connection->bytes_sent += (uint64_t)sent;
		byte_queue_drop(output, (size_t)sent);
	}
}

static void read_input(struct connection *connection)
{
	ssize_t got = recv(connection->fd, byte_queue_reserve(&connection->input, READ_BYTES),
			   READ_BYTES, MSG_DONTWAIT);

	if (got > 0)
		connection->input.length += (size_t)got;
	else if (got == 0 || (errno != EAGAIN && errno != EINTR))
		connection->hung_up = true;
}

static void write_line(struct connection *connection, const char *line)
{
	byte_queue_add(&connection->output, line, strlen(line));
	write_output(connection);
}

/* Returns the problem, or NULL. */
static const char *open_socket(struct connection *connection)
{
	if (!socket_path_choose(&connection->path, connection->socket_option))
		return connection->path.problem;
	return daemon_connect_or_start(&connection->path, &connection->fd);
}

unsigned connection_send(struct connection *connection, const char *method, const cJSON *params)
{
	SCRATCH_ARENA();
	struct pending_request *request = heap_resize(NULL, sizeof(*request));
	struct pending_request **last = &connection->pending;
	const char *problem = connection->fd < 0 ? open_socket(connection) : NULL;

	*request = (struct pending_request){.id = ++connection->last_id};
	while (*last)
		last = &(*last)->next;
	*last = request;
	if (problem) {
		fail_request(request, make_error(KIND_NO_DAEMON, problem));
		return request->id;
	}
	write_line(connection,
		   text_format("{\"jsonrpc\":\"2.0\",\"id\":%u,\"method\":%s,\"params\":%s}\n",
			       request->id, cJSON_PrintUnformatted(cJSON_CreateString(method)),
			       params ? cJSON_PrintUnformatted(params) : "{}"));
	request->end = connection->bytes_sent + connection->output.length;
	return request->id;
}

void connection_cancel(struct connection *connection, unsigned id)
{
	SCRATCH_ARENA();

	if (forget_request(connection, id) && connection_is_open(connection))
		write_line(connection, text_format("{\"jsonrpc\":\"2.0\",\"method\":\"cancel\","
						   "\"params\":{\"id\":%u}}\n",
						   id));
}

/* The newline that ends the first message in `input`, or NULL. */
static char *find_line_end(struct connection *connection)
{
	struct byte_queue *input = &connection->input;

	if (connection->searched == input->length)
		return NULL;
	char *start = byte_queue_front(input);
	char *end =
		memchr(start + connection->searched, '\n', input->length - connection->searched);

	connection->searched = end ? (size_t)(end - start) : input->length;
	return end;
}

static const struct pending_request *find_failed(const struct connection *connection)
{
	const struct pending_request *request = connection->pending;

	while (request && !request->failure)
		request = request->next;
	return request;
}

void connection_poll(struct connection *connection, struct pollfd *others, size_t count,
		     int milliseconds)
{
	SCRATCH_ARENA();
	struct pollfd *all = memory_get((count + 1) * sizeof(*all));
	bool is_ready = connection->hung_up || connection->owes_disconnected ||
			find_failed(connection) || find_line_end(connection);

	for (size_t i = 0; i < count; i++)
		all[i] = (struct pollfd){.fd = others[i].fd, .events = others[i].events};
	all[count].fd = connection->fd;
	all[count].events = connection->output.length ? POLLIN | POLLOUT : POLLIN;
	poll(all, count + 1, is_ready ? 0 : milliseconds);
	for (size_t i = 0; i < count; i++)
		others[i].revents = all[i].revents;
	if (all[count].revents & POLLOUT)
		write_output(connection);
	if (all[count].revents & ~POLLOUT)
		read_input(connection);
}

/* Returns NULL for a message that is not to be delivered as it is. */
static cJSON *take_line(struct connection *connection, char *end)
{
	*end = '\0';
	cJSON *message = json_parse(byte_queue_front(&connection->input));

	byte_queue_drop(&connection->input, connection->searched + 1);
	connection->searched = 0;
	if (!cJSON_IsObject(message)) {
		disconnect(connection, KIND_NO_DAEMON,
			   text_format("what listens on %s does not speak perfq's protocol; choose "
				       "another --socket",
				       connection->path.address.sun_path));
		return NULL;
	}
	if (json_has(message, "method") || forget_request(connection, message_id(message)))
		return message;
	if (json_has(message, "id"))
		return NULL;
	/* A refusal without an id could be of any request, and none of them may wait for ever. */
	const cJSON *error = json_has(message, "error")
				     ? json_get(message, "error")
				     : make_error(KIND_NO_DAEMON, "the daemon's reply has no id");

	for (struct pending_request *request = connection->pending; request;
	     request = request->next)
		fail_request(request, error);
	return NULL;
}

cJSON *connection_receive(struct connection *connection)
{
	for (;;) {
		const struct pending_request *failed = find_failed(connection);
		char *end = find_line_end(connection);
		cJSON *message = NULL;

		if (failed) {
			message = json_parse(text_format("{\"id\":%u,\"error\":%s}", failed->id,
							 failed->failure));
			forget_request(connection, failed->id);
		} else if (connection->owes_disconnected) {
			connection->owes_disconnected = false;
			message = json_parse("{\"method\":\"" KIND_DISCONNECTED "\"}");
		} else if (end) {
			message = take_line(connection, end);
		} else if (connection->hung_up) {
			disconnect(connection, KIND_DISCONNECTED,
				   "the daemon closed the connection before it answered: it was "
				   "killed or stopped, or it crashed");
		} else {
			return NULL;
		}
		if (message)
			return message;
	}
}

unsigned message_id(const cJSON *message)
{
	double id = json_number(message, "id");

	return id > 0 && id <= UINT32_MAX ? (unsigned)id : 0;
}

bool message_is_notification(const cJSON *message, const char *method)
{
	return same_text(json_text(message, "method", NULL), method);
}

const char *message_error_kind(const cJSON *message)
{
	const cJSON *error = json_get(message, "error");

	return error ? json_text(json_get(error, "data"), "kind", "") : NULL;
}
