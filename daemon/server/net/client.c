#include "server/net/client.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "proto/protocol.h"
#include "server/cache/watch.h"
#include "server/net/inbox.h"
#include "server/net/loop.h"
#include "server/net/request_queue.h"
#include "server/process/limits.h"
#include "server/process/log.h"
#include "server/process/server.h"

enum {
	CHECK_INTERVAL_MS = 100
};

struct client {
	int fd; /* -1 once it has hung up; it stays until its workers are done */
	struct event *readable, *writable, *check;
	struct inbox inbox;
	struct outbox outbox;
	struct request_queue queue;
	bool input_has_ended;
	size_t counted_input; /* its part of total_input */
	LIST_ENTRY(client) link;
};

static LIST_HEAD(, client) clients;
static atomic_size_t count;
static size_t total_input;
static bool dismissing;

size_t client_count(void)
{
	return count;
}

bool client_has_hung_up(const struct client *client)
{
	return client->fd < 0;
}

static void count_input(struct client *client)
{
	total_input -= client->counted_input;
	client->counted_input = client->inbox.end + client->queue.bytes;
	total_input += client->counted_input;
}

static struct error *check_total_input(struct client *client)
{
	count_input(client);
	if (total_input <= MAX_TOTAL_INPUT || client->counted_input <= ASSURED_BYTES)
		return NULL;
	return error_new(ERROR_LIMIT,
			 "unanswered requests have reached the limit of %d MiB; "
			 "wait for replies before sending more",
			 MAX_TOTAL_INPUT >> 20);
}

static void free_event(struct event **event)
{
	if (*event)
		event_free(TAKE(*event));
}

static void hang_up(struct client *client)
{
	free_event(&client->readable);
	free_event(&client->writable);
	free_event(&client->check);
	close(client->fd);
	client->fd = -1;
	outbox_deinit(&client->outbox);
	watch_end_all(client);
	request_queue_cancel(&client->queue, NULL);
}

static void want(struct event *event, bool wanted)
{
	if (wanted)
		event_add(event, NULL);
	else
		event_del(event);
}

/* One that has only stopped sending still gets its replies, and what it has subscribed to. */
static bool is_served(const struct client *client)
{
	if (client->queue.count || outbox_size(&client->outbox))
		return false;
	return dismissing || (client->input_has_ended && !watch_has_subscriber(client));
}

static void refuse_long_line(struct client *client)
{
	size_t size = inbox_partial_size(&client->inbox);
	struct error *error = NULL;

	if (size > PROTOCOL_MAX_LINE)
		error = error_new(ERROR_LIMIT, "the request is longer than the limit of %d MiB",
				  PROTOCOL_MAX_LINE >> 20);
	else if (size > ASSURED_BYTES)
		error = check_total_input(client);
	if (!error)
		return;
	inbox_skip_line(&client->inbox);
	outbox_add(&client->outbox, message_of_error("null", error, NULL));
	error_free(error);
}

static void admit_lines(struct client *client)
{
	const char *line;
	size_t size;

	while (!client->queue.being_parsed) {
		if (!inbox_take_line(&client->inbox, client->input_has_ended, &line, &size)) {
			refuse_long_line(client);
			return;
		}
		request_queue_admit(&client->queue, line, size,
				    dismissing
					    ? error_new(ERROR_CANCELLED, "the daemon is stopping")
					    : check_total_input(client));
	}
}

static void move_on(struct client *client)
{
	admit_lines(client);
	outbox_flush(&client->outbox, client->fd);
	if (!client->outbox.is_broken)
		request_queue_launch(&client->queue);
	if (client->outbox.is_broken || is_served(client)) {
		hang_up(client);
		return;
	}
	bool is_reading = !client->input_has_ended && !client->queue.being_parsed &&
			  !outbox_is_full(&client->outbox);

	want(client->readable, is_reading);
	want(client->writable, outbox_size(&client->outbox) > 0);
	if (!is_reading && !evtimer_pending(client->check, NULL))
		loop_set_timer(client->check, CHECK_INTERVAL_MS);
}

/* The last step of every event, because it can free the client. */
static void settle(struct client *client)
{
	if (client->fd >= 0)
		move_on(client);
	count_input(client);
	if (client->fd < 0 && !client->queue.count) {
		total_input -= client->counted_input;
		LIST_REMOVE(client, link);
		count--;
		inbox_deinit(&client->inbox);
		free(client);
	}
	server_note_activity();
}

static void on_readable(evutil_socket_t fd, UNUSED short what, void *argument)
{
	struct client *client = argument;
	ssize_t got = inbox_fill(&client->inbox, fd);

	if (got < 0 && errno != EAGAIN && errno != EINTR)
		client->outbox.is_broken = true;
	client->input_has_ended = got == 0;
	if (client->input_has_ended)
		event_active(client->check, EV_TIMEOUT, 0);
	settle(client);
}

static void on_writable(UNUSED evutil_socket_t fd, UNUSED short what, void *client)
{
	settle(client);
}

/* While nothing is read from a client, only POLLHUP tells that it has gone. */
static void on_check(UNUSED evutil_socket_t fd, UNUSED short what, void *argument)
{
	struct client *client = argument;
	struct pollfd peer = {.fd = client->fd};

	if (poll(&peer, 1, 0) == 1) {
		client->outbox.is_broken = true;
	} else if (outbox_is_stalled(&client->outbox)) {
		log_line(LOG_WARNING,
			 "dropped a client that passed the limit on queued output, and read "
			 "nothing for %d seconds",
			 MAX_STALL_SECONDS);
		client->outbox.is_broken = true;
	}
	settle(client);
}

void client_refuse(int fd, struct error *error)
{
	struct message message = message_of_error("null", error, NULL);
	UNUSED ssize_t written = write(fd, message.bytes, message.size);

	log_line(LOG_WARNING, "refused a client: %s", error->message);
	message_free(&message);
	error_free(error);
	close(fd);
}

void client_accept(int fd)
{
	struct client *client = calloc(1, sizeof(*client));

	if (!client) {
		client_refuse(fd, error_errno(ENOMEM, "cannot take another client"));
		return;
	}
	client->fd = fd;
	client->readable = event_new(loop_base(), fd, EV_READ | EV_PERSIST, on_readable, client);
	client->writable = event_new(loop_base(), fd, EV_WRITE | EV_PERSIST, on_writable, client);
	client->check = evtimer_new(loop_base(), on_check, client);
	outbox_init(&client->outbox);
	request_queue_init(&client->queue, client, &client->outbox, settle);
	LIST_INSERT_HEAD(&clients, client, link);
	count++;
	if (!client->readable || !client->writable || !client->check)
		client->outbox.is_broken = true;
	settle(client);
}

/* For callers that the client must outlive. */
static void settle_soon(struct client *client)
{
	if (client->fd >= 0)
		event_active(client->check, EV_TIMEOUT, 0);
}

void client_send(struct client *client, struct message message)
{
	outbox_add(&client->outbox, message);
	settle_soon(client);
}

bool client_cancel(struct client *client, const char *id)
{
	settle_soon(client);
	return request_queue_cancel(&client->queue, id);
}

void client_dismiss_all(void)
{
	dismissing = true;
	request_blame_shutdown();
	for (struct client *client = LIST_FIRST(&clients); client; client = LIST_NEXT(client, link))
		settle_soon(client);
}

void client_cancel_all(void)
{
	for (struct client *client = LIST_FIRST(&clients); client; client = LIST_NEXT(client, link))
		client_cancel(client, NULL);
}
