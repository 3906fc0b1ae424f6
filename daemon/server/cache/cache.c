#include "server/cache/cache.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/guard.h"
#include "base/lock.h"
#include "query/memo.h"
#include "server/cache/forecast.h"
#include "server/process/clock.h"
#include "server/process/limits.h"
#include "server/process/log.h"
#include "server/work/priority.h"

/* A query that leaves new views in a profile adds to its wear: 1, or more if they are large. */
enum {
	MAX_WEAR = 64,
	MAX_WEAR_OF_QUERY = 16,
	WEAR_OF_BUDGET = 256
};

struct cache_entry {
	struct file_identity identity;
	struct load_state state;
	struct hold profile_hold;
	size_t users; /* the requests that keep it from being evicted */
	size_t most_bytes, wear;
	bool is_listed, is_loading;
	TAILQ_ENTRY(cache_entry) link;
	/* The load's own. */
	struct job job;
	struct effort effort;
	struct pool *load_pool;
	struct recording *recording;
	const char *path;
	struct symbol_options options;
	struct profile *loaded;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t load_ended = PTHREAD_COND_INITIALIZER;
/* The most recently used first. */
static TAILQ_HEAD(entry_list, cache_entry) entries = TAILQ_HEAD_INITIALIZER(entries);
static size_t entry_count;
static _Atomic uint64_t endings, load_count;
static atomic_size_t loading, being_freed;

static void unlist(struct cache_entry *entry)
{
	if (!entry->is_listed)
		return;
	TAILQ_REMOVE(&entries, entry, link);
	entry->is_listed = false;
	entry_count--;
}

static void list_first(struct cache_entry *entry)
{
	unlist(entry);
	TAILQ_INSERT_HEAD(&entries, entry, link);
	entry->is_listed = true;
	entry_count++;
}

/* Frees the entry if nothing refers to it any more. That is slow, so it follows the unlocking. */
static void unlock_and_collect(struct cache_entry *entry)
{
	bool is_garbage = entry && !entry->is_listed && !entry->users && !entry->is_loading;

	being_freed += is_garbage;
	short_unlock(&lock);
	if (!is_garbage)
		return;
	memo_forget_profile(entry->state.profile);
	hold_release(&entry->profile_hold);
	error_free((struct error *)entry->state.error);
	free(entry);
	being_freed--;
}

static struct cache_entry *use_entry(const struct file_identity *identity)
{
	for (struct cache_entry *entry = TAILQ_FIRST(&entries); entry;
	     entry = TAILQ_NEXT(entry, link)) {
		if (file_identity_equal(&entry->identity, identity)) {
			entry->users++;
			list_first(entry);
			return entry;
		}
	}
	return NULL;
}

/*
 * Views that are superseded stay in a profile, since a query may still be reading them. So a
 * profile that keeps growing is left to its present users, and the next one loads it afresh.
 */
static void note_size(struct cache_entry *entry, size_t bytes)
{
	if (bytes <= entry->most_bytes)
		return;
	size_t weight = (bytes - entry->most_bytes) / (budget_limit() / WEAR_OF_BUDGET + 1);

	if (entry->most_bytes)
		entry->wear += LESSER(weight + 1, MAX_WEAR_OF_QUERY);
	entry->most_bytes = bytes;
	if (entry->wear > MAX_WEAR)
		unlist(entry);
}

static void end_use(void *argument)
{
	struct cache_entry *entry = argument;
	const struct profile *profile = cache_state(entry).profile;
	size_t bytes = profile ? profile_bytes(profile) : 0;

	short_lock(&lock);
	note_size(entry, bytes);
	if (--entry->users == 0 && entry->is_loading) {
		entry->job.cancelled = true;
		unlist(entry);
	}
	unlock_and_collect(entry);
}

struct cache_entry *cache_find(struct pool *user, const struct file_identity *identity)
{
	short_lock(&lock);
	struct cache_entry *entry = use_entry(identity);

	short_unlock(&lock);
	if (entry)
		pool_defer(user, end_use, entry);
	return entry;
}

static void note_progress(struct job *job, const struct progress *progress)
{
	struct cache_entry *entry = job->owner;

	effort_follow(&entry->effort);
	short_lock(&lock);
	entry->state.progress = *progress;
	entry->state.progress.path = NULL;
	short_unlock(&lock);
}

static void end_load(struct cache_entry *entry, struct error *error)
{
	if (entry->recording)
		recording_close(entry->recording);
	if (!error)
		entry->profile_hold = hold_take(profile_shared(entry->loaded));
	pool_destroy(entry->load_pool);
	short_lock(&lock);
	entry->state.profile = error ? NULL : entry->loaded;
	entry->state.error = error;
	entry->is_loading = false;
	if (error)
		unlist(entry);
	load_count += !error;
	endings++;
	pthread_cond_broadcast(&load_ended);
	unlock_and_collect(entry);
	loading--;
}

static struct error *index_recording(void *argument)
{
	struct cache_entry *entry = argument;

	TRY(forecast_load(entry->recording));
	return profile_load(entry->load_pool, TAKE(entry->recording), &entry->options,
			    &entry->loaded);
}

static bool is_overfull(void)
{
	short_lock(&lock);
	bool overfull = entry_count > MAX_IDLE_PROFILES;

	short_unlock(&lock);
	return overfull;
}

static void *run_load(void *argument)
{
	struct cache_entry *entry = argument;

	effort_begin(&entry->effort);
	while (is_overfull() && cache_evict())
		continue;
	struct error *error = job_run(&entry->job, index_recording, entry);

	effort_end(&entry->effort);
	if (!error)
		log_line(LOG_INFO, "loaded %s: %" PRIu64 " samples in %" PRId64 " ms", entry->path,
			 profile_sample_count(entry->loaded), clock_ms() - entry->effort.began_ms);
	else if (error->kind == ERROR_MEMORY)
		error = error_wrap(error, "cannot load %s", entry->path);
	end_load(entry, error);
	return NULL;
}

struct symbol_options cache_copy_options(struct pool *pool, const struct symbol_options *options)
{
	struct symbol_options copy = *options;

	copy.symfs = pool_strdup(pool, options->symfs);
	copy.buildid_dir = pool_strdup(pool, options->buildid_dir);
	copy.kallsyms = pool_strdup(pool, options->kallsyms);
	copy.vmlinux = pool_strdup(pool, options->vmlinux);
	return copy;
}

/* A load outlives the request that starts it, so it has its own copy of everything. */
static struct error *copy_arguments(void *argument)
{
	struct cache_entry *entry = argument;

	entry->load_pool = pool_create(NULL);
	entry->path = pool_strdup(entry->load_pool, entry->recording->path);
	entry->options = cache_copy_options(entry->load_pool, &entry->options);
	return NULL;
}

static struct error *start_load(struct cache_entry *entry)
{
	pthread_t thread;

	pool_adopt(NULL, entry->recording->pool);
	TRY(guard_run(copy_arguments, entry));
	int failure = pthread_create(&thread, NULL, run_load, entry);

	if (failure)
		return error_errno(failure, "cannot start a thread to load %s", entry->path);
	pthread_detach(thread);
	return NULL;
}

static struct cache_entry *add_entry(struct recording *recording,
				     const struct symbol_options *options)
{
	struct cache_entry *entry = malloc(sizeof(*entry));

	if (!entry)
		return NULL;
	*entry = (struct cache_entry){
		.identity = recording->identity,
		.state.progress = {.stage = "load", .total = recording->identity.size},
		.users = 1,
		.is_loading = true,
		.job = {.on_progress = note_progress, .owner = entry},
		.recording = recording,
		.options = *options,
	};
	list_first(entry);
	loading++;
	return entry;
}

struct error *cache_load(struct pool *user, struct recording *recording,
			 const struct symbol_options *options, struct cache_entry **out)
{
	short_lock(&lock);
	struct cache_entry *known = use_entry(&recording->identity);
	struct cache_entry *added = known ? NULL : add_entry(recording, options);

	short_unlock(&lock);
	*out = known ? known : added;
	if (!added)
		recording_close(recording);
	if (!*out)
		return error_errno(ENOMEM, "cannot start a load");
	struct error *error = added ? start_load(added) : NULL;

	if (error)
		end_load(added, error);
	pool_defer(user, end_use, *out);
	return NULL;
}

struct load_state cache_state(struct cache_entry *entry)
{
	short_lock(&lock);
	struct load_state state = entry->state;

	short_unlock(&lock);
	return state;
}

uint64_t cache_endings(void)
{
	return endings;
}

void cache_await_ending(uint64_t seen, int64_t delay_ms)
{
	struct timespec deadline = clock_deadline(delay_ms);

	short_lock(&lock);
	while (endings == seen &&
	       pthread_cond_clockwait(&load_ended, &lock, CLOCK_MONOTONIC, &deadline) == 0)
		continue;
	short_unlock(&lock);
}

/* The list ends at an item with no profile. */
static void release_list(void *list)
{
	for (struct cached_profile *item = list; item->profile; item++)
		hold_release(&item->hold);
}

struct cached_profile *cache_list(struct pool *pool, size_t *count)
{
	struct cached_profile *list = NULL;
	size_t room = 0;

	short_lock(&lock);
	while (room <= entry_count) {
		room = entry_count + 8;
		short_unlock(&lock);
		list = pool_new_array(pool, struct cached_profile, room);
		pool_defer(pool, release_list, list);
		short_lock(&lock);
	}
	*count = 0;
	for (struct cache_entry *entry = TAILQ_FIRST(&entries); entry;
	     entry = TAILQ_NEXT(entry, link)) {
		if (entry->state.profile)
			list[(*count)++] =
				(struct cached_profile){entry->state.profile, entry->users > 0,
							hold_take(entry->profile_hold.shared)};
	}
	short_unlock(&lock);
	return list;
}

bool cache_drop(const struct profile *profile)
{
	short_lock(&lock);
	struct cache_entry *entry = TAILQ_FIRST(&entries);

	while (entry && entry->state.profile != profile)
		entry = TAILQ_NEXT(entry, link);
	bool found = entry != NULL;

	if (found)
		unlist(entry);
	unlock_and_collect(entry);
	return found;
}

static struct cache_entry *oldest_idle_entry(void)
{
	struct cache_entry *entry = TAILQ_LAST(&entries, entry_list);

	while (entry && entry->users)
		entry = TAILQ_PREV(entry, entry_list, link);
	return entry;
}

bool cache_evict(void)
{
	short_lock(&lock);
	/* Memory that another thread is giving back may be enough. */
	struct cache_entry *entry = being_freed ? NULL : oldest_idle_entry();
	bool must_wait = being_freed > 0, found = entry != NULL;

	if (found) {
		log_line(LOG_INFO, "evicted %s", profile_recording(entry->state.profile)->path);
		unlist(entry);
	}
	unlock_and_collect(entry);
	if (must_wait)
		usleep(200);
	return found || must_wait;
}

uint64_t cache_load_count(void)
{
	return load_count;
}

bool cache_is_loading(void)
{
	return loading > 0;
}
