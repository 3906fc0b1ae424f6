/* The event loop, and the way to it from other threads. */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "base/error.h"

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

struct post {
	void (*deliver)(struct post *post);
	STAILQ_ENTRY(post) link;
};

struct error *loop_init(void);
struct event_base *loop_base(void);
/* Any thread. Calls post->deliver on the loop thread; posts keep their order. */
void loop_post(struct post *post);
/* Starts a timer, or starts it again. */
void loop_set_timer(struct event *timer, int64_t delay_ms);
