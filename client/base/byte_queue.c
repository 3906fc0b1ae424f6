#include "client/base/byte_queue.h"

#include <stdlib.h>

#include "client/base/memory.h"

/* An empty queue keeps no more than this, so that one huge message leaves nothing behind. */
#define KEPT_CAPACITY ((size_t)1 << 20)

char *byte_queue_front(const struct byte_queue *queue)
{
	return queue->bytes + queue->start;
}

char *byte_queue_reserve(struct byte_queue *queue, size_t size)
{
	if (queue->start && queue->start + queue->length + size > queue->capacity) {
		memmove(queue->bytes, byte_queue_front(queue), queue->length);
		queue->start = 0;
	}
	if (!queue->bytes || queue->length + size > queue->capacity) {
		queue->capacity = (queue->length + size + 1) * 2;
		queue->bytes = heap_resize(queue->bytes, queue->capacity);
	}
	return byte_queue_front(queue) + queue->length;
}

void byte_queue_add(struct byte_queue *queue, const char *bytes, size_t length)
{
	memcpy(byte_queue_reserve(queue, length), bytes, length);
	queue->length += length;
}

void byte_queue_drop(struct byte_queue *queue, size_t length)
{
	queue->length -= length;
	queue->start = queue->length ? queue->start + length : 0;
	if (!queue->length && queue->capacity > KEPT_CAPACITY)
		byte_queue_clear(queue);
}

void byte_queue_clear(struct byte_queue *queue)
{
	free(queue->bytes);
	*queue = (struct byte_queue){0};
}
