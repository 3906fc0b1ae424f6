/* Bytes that wait to be parsed or written. They are on the heap, so they outlive any arena. */
#pragma once

#include <stddef.h>

/* Start with {0}. */
struct byte_queue {
	char *bytes;
	size_t start, length, capacity;
};

char *byte_queue_front(const struct byte_queue *queue);
/* Returns room for `size` bytes at the back. The caller adds what it puts there to `length`. */
char *byte_queue_reserve(struct byte_queue *queue, size_t size);
void byte_queue_add(struct byte_queue *queue, const char *bytes, size_t length);
/* Removes bytes from the front. */
void byte_queue_drop(struct byte_queue *queue, size_t length);
/* Empties the queue and frees its memory. */
void byte_queue_clear(struct byte_queue *queue);
