#include "server/net/outbox.h"

#include <errno.h>
#include <event2/buffer.h>

#include "server/process/clock.h"
#include "server/process/limits.h"

enum {
	MAX_COPIED = 16 << 10
};

static size_t total_size;

void outbox_init(struct outbox *outbox)
{
	*outbox = (struct outbox){.bytes = evbuffer_new()};
	outbox->is_broken = !outbox->bytes;
}

void outbox_deinit(struct outbox *outbox)
{
	total_size -= outbox_size(outbox);
	if (outbox->bytes)
		evbuffer_free(TAKE(outbox->bytes));
	outbox->is_broken = true;
}

static void free_sent(const void *bytes, size_t size, void *pool)
{
	message_free(&(struct message){(char *)bytes, size, pool});
}

static bool append(struct evbuffer *bytes, struct message *message)
{
	if (message->size <= MAX_COPIED)
		return evbuffer_add(bytes, message->bytes, message->size) == 0;
	if (evbuffer_add_reference(bytes, message->bytes, message->size, free_sent,
				   message->pool) != 0)
		return false;
	*message = (struct message){0};
	return true;
}

void outbox_add(struct outbox *outbox, struct message message)
{
	size_t before = outbox_size(outbox);

	if (!before)
		outbox->moved_ms = clock_ms();
	if (message.size && !outbox->is_broken)
		outbox->is_broken = !append(outbox->bytes, &message);
	total_size += outbox_size(outbox) - before;
	message_free(&message);
}

void outbox_flush(struct outbox *outbox, int fd)
{
	if (outbox->is_broken || !outbox_size(outbox))
		return;
	int written = evbuffer_write_atmost(outbox->bytes, fd, 1 << 20);

	if (written > 0) {
		total_size -= (size_t)written;
		outbox->moved_ms = clock_ms();
	} else {
		outbox->is_broken = errno != EAGAIN && errno != EINTR;
	}
}

size_t outbox_size(const struct outbox *outbox)
{
	return outbox->bytes ? evbuffer_get_length(outbox->bytes) : 0;
}

bool outbox_is_full(const struct outbox *outbox)
{
	return outbox_size(outbox) >
	       (total_size > MAX_TOTAL_OUTPUT ? ASSURED_BYTES : MAX_QUEUED_OUTPUT);
}

bool outbox_is_stalled(const struct outbox *outbox)
{
	return outbox_is_full(outbox) &&
	       clock_ms() - outbox->moved_ms > (int64_t)MAX_STALL_SECONDS * 1000;
}
