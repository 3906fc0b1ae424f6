/*
 * Memos are the parts of queries that outlive their requests. A memo never changes, so any number
 * of requests can read it at once. It is found by its key, and serves again only if all that it
 * learnt from outside (base/inputs.h) is still so, and likewise for the memos that it used.
 */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

struct memo;

/* All that a memo is made from, apart from its inputs. */
struct memo_key {
	struct buffer bytes;
	const struct memo *basis; /* a memo that the caller holds, or NULL */
	VEC(const struct profile *) profiles;
	bool is_general; /* many different requests could use it, so it waits longer for one */
};

static inline struct memo_key memo_key_on(struct pool *pool, const struct memo *basis)
{
	return (struct memo_key){{.pool = pool}, .basis = basis};
}

/* The value must have no padding. */
#define memo_key_add(key, value)                                            \
	({                                                                  \
		__auto_type added_ = (value);                               \
		buffer_add(&(key)->bytes, &added_, sizeof(typeof(added_))); \
	})
/* NULL is a text of its own. */
void memo_key_add_text(struct memo_key *key, const char *text);
/* The memo may then point into the profile. It goes when the profile does. */
void memo_key_add_profile(struct memo_key *key, const struct profile *profile);

/*
 * Builds a value in `pool`, which is frozen afterwards. The value may point into the key's basis
 * and profiles, and into the memos that it gets with `pool` as their holder; but not into
 * `context`.
 * `*out` starts as NULL.
 */
typedef struct error *memo_maker(struct pool *pool, void *context, const void **out);

/* Finds the memo of this key and this maker, or makes it. It lasts as long as `holder`. */
struct error *memo_get(struct pool *holder, const struct memo_key *key, memo_maker *make,
		       void *context, const struct memo **out);
/* For a maker that can fail only by unwinding. */
const struct memo *memo_require(struct pool *holder, const struct memo_key *key, memo_maker *make,
				void *context);
const void *memo_value(const struct memo *memo);

/*
 * Lets this thread reuse and keep memos until `pool` goes. In that time the inputs of each are
 * checked only once. The caller must see to memo_forget_profile().
 */
void memo_begin_request(struct pool *pool);
/* Call it before a profile is freed, once no request uses it. */
void memo_forget_profile(const struct profile *profile);
/* Drops those that have not been used for a quarter of an hour. */
void memo_drop_idle(void);
/* Frees the least recently used memo that nobody holds; false if there is none. Allocates nothing.
 */
bool memo_reclaim(void);

/* What all memos take, also those that only a request still holds. */
size_t memo_bytes(void);
/* How many were made since the start. */
uint64_t memo_made_count(void);
