#include "base/shared.h"

#include <assert.h>

#include "base/lock.h"

struct hold shared_init(struct shared *shared, struct pool *pool,
			void (*on_last_release)(struct shared *))
{
	*shared = (struct shared){1, pool, on_last_release};
	pool_adopt(NULL, pool);
	return (struct hold){shared};
}

void shared_hold(struct pool *holder, struct shared *shared)
{
	struct hold hold = hold_take(shared);

	assert(hold.shared && "a borrowed object outlived its holders");
	hold_give(holder, &hold);
}

struct hold hold_take(struct shared *shared)
{
	size_t count = shared->hold_count;

	while (count && !atomic_compare_exchange_weak(&shared->hold_count, &count, count + 1))
		continue;
	return (struct hold){count ? shared : NULL};
}

static void release(void *argument)
{
	struct shared *shared = argument;

	short_lock_forbids("end a hold");
	if (--shared->hold_count > 0)
		return;
	if (shared->on_last_release)
		shared->on_last_release(shared);
	pool_destroy(shared->pool);
}

void hold_give(struct pool *holder, struct hold *hold)
{
	if (hold->shared)
		pool_defer(holder, release, TAKE(hold->shared));
}

void hold_release(struct hold *hold)
{
	if (hold->shared)
		release(TAKE(hold->shared));
}
