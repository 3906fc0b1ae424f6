/*
 * The one way to count references: to profiles, to binaries and their files, and to cached texts.
 * A shared object lives in a pool of its own, which is destroyed when its last hold ends. Any
 * thread.
 *
 * A reference is held only by a `struct hold`, or by a pool. A function that takes a pool and
 * returns a shared object has made that pool a holder. Every other pointer is borrowed: it lasts as
 * long as what it was got from, and is never released. To keep it for longer, use shared_hold().
 */
#pragma once

#include <stdatomic.h>

#include "base/pool.h"

/* A member of the object. */
struct shared {
	atomic_size_t hold_count;
	struct pool *pool;
	void (*on_last_release)(struct shared *shared);
};

/* One reference; or none, if it is zeroed. */
struct hold {
	struct shared *shared;
};

/*
 * Takes `pool` from its parent, and returns the first hold on it. `on_last_release` may be NULL. It
 * runs before the pool is destroyed, so that a table which lists the object can forget it.
 */
struct hold shared_init(struct shared *shared, struct pool *pool,
			void (*on_last_release)(struct shared *))
	__attribute__((warn_unused_result));
/* Makes a borrowed object last as long as `holder` too. */
void shared_hold(struct pool *holder, struct shared *shared);

/*
 * For a table, under its short lock: this does not allocate. The hold is empty if the object's last
 * hold has ended, and `on_last_release` is waiting for that lock.
 */
struct hold hold_take(struct shared *shared) __attribute__((warn_unused_result));
/* These two leave the hold empty, and do nothing with one that is. */
void hold_give(struct pool *holder, struct hold *hold);
void hold_release(struct hold *hold);
