#include "query/memo.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <time.h>

#include "base/budget.h"
#include "base/guard.h"
#include "base/hash.h"
#include "base/inputs.h"
#include "base/lock.h"
#include "base/shared.h"

enum {
	MAX_BYTES = 256 << 20,
	MAX_MEMOS = 1024,
	BUCKETS = 1024,
	/*
	 * Most filters are asked for only once. So the memos that have never been reused get only
	 * this part of the room, but each stays until so many later requests have made memos.
	 */
	PART_FOR_TRIALS = 8,
	REQUESTS_ON_TRIAL = 8,
	REQUESTS_ON_TRIAL_IF_GENERAL = 64,
	LONGEST_IDLE_SECONDS = 900,
};

struct memo {
	struct shared shared; /* first, for note_freed() */
	struct pool *pool;
	uint64_t id, hash;
	memo_maker *make;
	struct memo_key key;
	const void *value;
	size_t bytes;
	struct inputs *inputs;
	VEC(struct memo *) used; /* its basis, and those that its maker got */
	bool is_reusable;
	_Atomic uint64_t checked_by; /* the last request that found its inputs unchanged */

	/* Under the lock. */
	struct hold hold_of_list;
	bool is_listed, was_reused;
	uint64_t made_in_round;
	time_t used_at;
	TAILQ_ENTRY(memo) link;
	LIST_ENTRY(memo) in_bucket;
};

TAILQ_HEAD(memo_list, memo);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct memo_list oldest_first = TAILQ_HEAD_INITIALIZER(oldest_first);
static LIST_HEAD(, memo) buckets[BUCKETS];
static size_t listed_count, listed_bytes, bytes_on_trial;
static uint64_t last_round; /* a round is a request that has made a memo */
static atomic_size_t live_bytes;
static _Atomic uint64_t last_id, last_request;

static _Thread_local uint64_t this_request, this_round; /* 0 if there is none */
static _Thread_local struct memo *being_made;

void memo_key_add_text(struct memo_key *key, const char *text)
{
	buffer_add_char(&key->bytes, text ? 1 : 0);
	if (text)
		buffer_add(&key->bytes, text, strlen(text) + 1);
}

void memo_key_add_profile(struct memo_key *key, const struct profile *profile)
{
	memo_key_add(key, (uintptr_t)profile);
	vec_push(key->bytes.pool, &key->profiles, profile);
}

const void *memo_value(const struct memo *memo)
{
	return memo->value;
}

static void note_freed(struct shared *shared)
{
	live_bytes -= ((const struct memo *)shared)->bytes;
}

static void unlist(struct memo *memo, struct memo_list *dropped)
{
	if (!memo->is_listed)
		return;
	TAILQ_REMOVE(&oldest_first, memo, link);
	LIST_REMOVE(memo, in_bucket);
	TAILQ_INSERT_TAIL(dropped, memo, link);
	memo->is_listed = false;
	listed_count--;
	listed_bytes -= memo->bytes;
	bytes_on_trial -= memo->was_reused ? 0 : memo->bytes;
}

/* Freeing is slow, so it follows the unlocking. */
static void unlock_and_release(struct memo_list *dropped)
{
	short_unlock(&lock);
	for (struct memo *memo = TAILQ_FIRST(dropped), *next; memo; memo = next) {
		next = TAILQ_NEXT(memo, link);
		hold_release(&memo->hold_of_list);
	}
}

static uint64_t hash_of(const struct memo_key *key, memo_maker *make)
{
	return hash_bytes(key->bytes.items, key->bytes.count,
			  hash_words((uintptr_t)make, key->basis ? key->basis->id : 0));
}

/* Call it with the lock held. */
static struct memo *listed_as(const struct memo_key *key, memo_maker *make, uint64_t hash)
{
	for (struct memo *memo = LIST_FIRST(&buckets[hash % BUCKETS]); memo;
	     memo = LIST_NEXT(memo, in_bucket))
		if (memo->hash == hash && memo->make == make && memo->key.basis == key->basis &&
		    memo->key.bytes.count == key->bytes.count &&
		    (!key->bytes.count ||
		     memcmp(memo->key.bytes.items, key->bytes.items, key->bytes.count) == 0))
			return memo;
	return NULL;
}

static time_t seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec;
}

static bool is_unwanted(const struct memo *memo, size_t room)
{
	uint64_t trial = memo->key.is_general ? REQUESTS_ON_TRIAL_IF_GENERAL : REQUESTS_ON_TRIAL;

	/* Once its basis is off the list, no new request can have the key of a memo. */
	if (memo->key.basis && !memo->key.basis->is_listed)
		return true;
	return !memo->was_reused && bytes_on_trial > room / PART_FOR_TRIALS &&
	       memo->made_in_round + trial < last_round;
}

static void keep(struct memo *memo)
{
	struct memo_list dropped = TAILQ_HEAD_INITIALIZER(dropped);
	size_t room = LESSER(MAX_BYTES, budget_limit() / 4);

	if (memo->bytes > room)
		return;
	short_lock(&lock);
	struct memo *replaced = listed_as(&memo->key, memo->make, memo->hash);

	if (replaced)
		unlist(replaced, &dropped);
	this_round = this_round ? this_round : ++last_round;
	memo->made_in_round = this_round;
	memo->used_at = seconds_now();
	memo->hold_of_list = hold_take(&memo->shared);
	memo->is_listed = true;
	TAILQ_INSERT_TAIL(&oldest_first, memo, link);
	LIST_INSERT_HEAD(&buckets[memo->hash % BUCKETS], memo, in_bucket);
	listed_count++;
	listed_bytes += memo->bytes;
	bytes_on_trial += memo->bytes;
	for (struct memo *old = TAILQ_FIRST(&oldest_first), *next; old; old = next) {
		next = TAILQ_NEXT(old, link);
		if (listed_bytes > room || listed_count > MAX_MEMOS || is_unwanted(old, room))
			unlist(old, &dropped);
	}
	unlock_and_release(&dropped);
}

static void note_reuse(struct memo *memo)
{
	short_lock(&lock);
	if (memo->is_listed) {
		bytes_on_trial -= memo->was_reused ? 0 : memo->bytes;
		memo->was_reused = true;
		memo->used_at = seconds_now();
		TAILQ_REMOVE(&oldest_first, memo, link);
		TAILQ_INSERT_TAIL(&oldest_first, memo, link);
	}
	short_unlock(&lock);
}

static bool is_current(struct pool *scratch, struct memo *memo)
{
	if (memo->checked_by == this_request)
		return true;
	/* Those that it uses end up as the more recent, since to drop them would free nothing. */
	note_reuse(memo);
	vec_each (used, &memo->used)
		if (!is_current(scratch, *used))
			return false;
	if (!inputs_are_unchanged(scratch, memo->inputs))
		return false;
	memo->checked_by = this_request;
	return true;
}

struct memo_search {
	struct pool *holder;
	const struct memo_key *key;
	memo_maker *make;
	void *context;
	struct memo *memo;
};

static void find(struct memo_search *search)
{
	struct memo_list dropped = TAILQ_HEAD_INITIALIZER(dropped);
	uint64_t hash = hash_of(search->key, search->make);
	SCRATCH_POOL(scratch, search->holder);

	short_lock(&lock);
	struct memo *memo = listed_as(search->key, search->make, hash);
	struct hold hold = memo ? hold_take(&memo->shared) : (struct hold){0};

	short_unlock(&lock);
	if (!memo)
		return;
	hold_give(scratch, &hold);
	if (is_current(scratch, memo)) {
		shared_hold(search->holder, &memo->shared);
		search->memo = memo;
		return;
	}
	short_lock(&lock);
	unlist(memo, &dropped);
	unlock_and_release(&dropped);
}

static void note_use(struct memo *user, struct memo *used)
{
	shared_hold(user->pool, &used->shared);
	vec_push(user->pool, &user->used, used);
	user->is_reusable &= used->is_reusable;
}

static struct memo *begin(struct pool *pool, const struct memo_key *key, memo_maker *make)
{
	struct memo *memo = pool_new(pool, struct memo);

	*memo = (struct memo){.pool = pool,
			      .id = ++last_id,
			      .hash = hash_of(key, make),
			      .make = make,
			      .key = memo_key_on(pool, key->basis),
			      .inputs = inputs_create(pool),
			      .is_reusable = true,
			      .checked_by = this_request};
	memo->key.is_general = key->is_general;
	if (key->bytes.count)
		buffer_add(&memo->key.bytes, key->bytes.items, key->bytes.count);
	vec_each (profile, &key->profiles)
		vec_push(pool, &memo->key.profiles, *profile);
	if (key->basis)
		note_use(memo, (struct memo *)key->basis);
	return memo;
}

static struct error *make_new(struct memo_search *search)
{
	SCRATCH_POOL(pool, search->holder);
	struct memo *memo = begin(pool, search->key, search->make);

	being_made = memo;
	inputs_record_in(memo->inputs);
	TRY(search->make(pool, search->context, &memo->value));
	memo->is_reusable &= inputs_are_trusted(memo->inputs);
	pool_freeze(pool);
	memo->bytes = pool_bytes(pool);
	live_bytes += memo->bytes;
	struct hold hold = shared_init(&memo->shared, TAKE(pool), note_freed);

	hold_give(search->holder, &hold);
	if (this_request && memo->is_reusable)
		keep(memo);
	search->memo = memo;
	return NULL;
}

static struct error *find_or_make(void *argument)
{
	struct memo_search *search = argument;

	if (this_request)
		find(search);
	return search->memo ? NULL : make_new(search);
}

struct error *memo_get(struct pool *holder, const struct memo_key *key, memo_maker *make,
		       void *context, const struct memo **out)
{
	struct memo_search search = {holder, key, make, context, NULL};
	struct memo *user = being_made;
	struct inputs *inputs_of_user = inputs_record_in(NULL);
	struct error *error = guard_run(find_or_make, &search);

	being_made = user;
	inputs_record_in(inputs_of_user);
	if (error) {
		/* Nothing says what the failure came from, should the user carry on. */
		inputs_distrust();
		return error;
	}
	if (user)
		note_use(user, search.memo);
	*out = search.memo;
	return NULL;
}

const struct memo *memo_require(struct pool *holder, const struct memo_key *key, memo_maker *make,
				void *context)
{
	const struct memo *memo = NULL;
	struct error *error = memo_get(holder, key, make, context, &memo);

	if (error)
		guard_raise(error);
	return memo;
}

static void end_request(UNUSED void *argument)
{
	this_request = this_round = 0;
}

void memo_begin_request(struct pool *pool)
{
	pool_defer(pool, end_request, NULL);
	this_request = ++last_request;
}

static bool is_of_profile(const struct memo *memo, const struct profile *profile)
{
	vec_each (own, &memo->key.profiles)
		if (*own == profile)
			return true;
	return memo->key.basis && is_of_profile(memo->key.basis, profile);
}

void memo_forget_profile(const struct profile *profile)
{
	struct memo_list dropped = TAILQ_HEAD_INITIALIZER(dropped);

	short_lock(&lock);
	for (struct memo *memo = TAILQ_FIRST(&oldest_first), *next; memo; memo = next) {
		next = TAILQ_NEXT(memo, link);
		if (is_of_profile(memo, profile))
			unlist(memo, &dropped);
	}
	unlock_and_release(&dropped);
}

void memo_drop_idle(void)
{
	struct memo_list dropped = TAILQ_HEAD_INITIALIZER(dropped);
	time_t now = seconds_now();

	short_lock(&lock);
	for (struct memo *memo = TAILQ_FIRST(&oldest_first), *next; memo; memo = next) {
		next = TAILQ_NEXT(memo, link);
		if (now - memo->used_at > LONGEST_IDLE_SECONDS)
			unlist(memo, &dropped);
	}
	unlock_and_release(&dropped);
}

bool memo_reclaim(void)
{
	struct memo_list dropped = TAILQ_HEAD_INITIALIZER(dropped);

	short_lock(&lock);
	struct memo *memo = TAILQ_FIRST(&oldest_first);

	while (memo && memo->shared.hold_count > 1)
		memo = TAILQ_NEXT(memo, link);
	bool is_found = memo != NULL;

	if (is_found)
		unlist(memo, &dropped);
	unlock_and_release(&dropped);
	return is_found;
}

size_t memo_bytes(void)
{
	return live_bytes;
}

uint64_t memo_made_count(void)
{
	return last_id;
}
