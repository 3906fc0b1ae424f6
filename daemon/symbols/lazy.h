/* A value that the first thread to want it makes, and that is read without a lock after that. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/pool.h"

/* A zeroed one is ready. */
struct lazy {
	atomic_bool made;
	void *value;
	pthread_mutex_t lock;
};

typedef void *lazy_maker(void *context, struct pool *pool);

void lazy_make(struct lazy *lazy, struct pool *parent, lazy_maker *make, void *context);

/* `make` gets a new child of `parent`. If it unwinds, the next caller tries again. */
static inline void *lazy_get(struct lazy *lazy, struct pool *parent, lazy_maker *make,
			     void *context)
{
	if (!atomic_load_explicit(&lazy->made, memory_order_acquire))
		lazy_make(lazy, parent, make, context);
	return lazy->value;
}
