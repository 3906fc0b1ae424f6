#include "server/cache/watch.h"
#include "import/import.h"

#include "base/guard.h"
#include "base/job.h"
#include "server/cache/cache.h"
#include "server/cache/loader.h"
#include "server/cache/path_watch.h"
#include "server/cache/source_retention.h"
#include "server/process/limits.h"
#include "server/process/log.h"
#include "server/work/oom_retry.h"
#include "server/work/workers.h"

enum {
	/* The files of a folder are closed one after the other. */
	SETTLE_MS = 20
};

/* One file of one subscription. */
struct watched {
	struct pool *pool;
	struct client *client; /* NULL before the subscription begins, and once it has ended */
	uint32_t subscription;
	struct load_request request;
	struct source_options sources;
	struct path_watch path_watch;
	struct event *delay;
	bool is_checking, must_check_again;
	LIST_ENTRY(watched) link;
	/* The worker's, while it is checking. */
	struct work_item task;
	struct job job;
	struct pool *check_pool;
	struct file_identity known;
	uint64_t samples;
	struct message news;
};

struct subscription {
	struct pool *pool; /* holds the files' pools until it begins */
	uint32_t number;
	VEC(struct watched *) files;
};

static LIST_HEAD(, watched) files;
static atomic_size_t file_count;

static struct error *write_news(struct json_writer *json, void *context)
{
	const struct watched *file = context;

	json_string(json, "method", "changed");
	json_object(json, "params");
	json_uint(json, "subscription", file->subscription);
	json_string(json, "path", file->request.path);
	json_uint(json, "samples", file->samples);
	json_end_object(json);
	return NULL;
}

/* Other tools write a profile at once, when they are done. */
static bool is_finished(const struct recording *recording)
{
	return import_applies(recording) || recording_is_finished(recording);
}

static struct error *load_if_new(void *argument)
{
	struct watched *file = argument;
	struct recording *recording;
	struct profile *profile;

	file->check_pool = pool_create(NULL);
	TRY(recording_open(file->check_pool, file->request.path, &recording));
	if (file_identity_equal(&recording->identity, &file->known) || !is_finished(recording))
		return NULL;
	TRY(loader_get(file->check_pool, &file->request, 1, &profile));
	if (!profile_is_complete(profile))
		return NULL;
	TRY(source_retention_start(file->check_pool, profile, &file->request.options,
				   &file->sources, false));
	file->known = profile_recording(profile)->identity;
	file->samples = profile_sample_count(profile);
	return message_compose(write_news, file, &file->news);
}

static struct error *attempt_check(void *argument)
{
	struct watched *file = argument;
	struct error *error = job_run(&file->job, load_if_new, file);

	pool_destroy(TAKE(file->check_pool));
	return error;
}

static void check(struct work_item *task)
{
	struct watched *file = CONTAINER_OF(task, struct watched, task);

	if (!path_watch_take_news(&file->path_watch))
		return;
	struct error *error = oom_retry(&file->job, attempt_check, file);

	if (error && error->kind != ERROR_CANCELLED && error->kind != ERROR_NOT_FOUND)
		log_line(LOG_WARNING, "a watched file is not announced: %s", error->message);
	error_free(error);
}

static void on_checked(struct post *post)
{
	struct watched *file = CONTAINER_OF(post, struct watched, task.done);

	file->is_checking = false;
	if (!file->client) {
		message_free(&file->news);
		pool_destroy(file->pool);
		return;
	}
	client_send(file->client, file->news);
	file->news = (struct message){0};
	if (file->must_check_again)
		loop_set_timer(file->delay, SETTLE_MS);
}

static void on_settled(UNUSED evutil_socket_t fd, UNUSED short what, void *argument)
{
	struct watched *file = argument;

	file->must_check_again = file->is_checking;
	if (file->is_checking)
		return;
	struct error *error = workers_submit(&file->task);

	file->is_checking = !error;
	if (error)
		loop_set_timer(file->delay, 1000);
	error_free(error);
}

static void on_change(struct path_watch *path_watch)
{
	struct watched *file = CONTAINER_OF(path_watch, struct watched, path_watch);

	if (file->client && !evtimer_pending(file->delay, NULL))
		loop_set_timer(file->delay, SETTLE_MS);
}

/* What is there already is no news. */
static void learn_present_file(struct watched *file)
{
	SCRATCH_POOL(scratch, file->pool);
	struct recording *recording;
	struct error *error = recording_open(scratch, file->request.path, &recording);

	if (!error && is_finished(recording))
		file->known = recording->identity;
	error_free(error);
}

static void forget_file(void *argument)
{
	struct watched *file = argument;

	path_watch_disarm(&file->path_watch);
	file_count--;
}

static struct error *add_file(const struct call *call, struct subscription *subscription,
			      const struct load_request *request)
{
	struct pool *pool = pool_create(subscription->pool);
	struct watched *file = pool_new(pool, struct watched);

	*file = (struct watched){
		.pool = pool,
		.subscription = subscription->number,
		.request = {.path = pool_strdup(pool, request->path),
			    .options = cache_copy_options(pool, &request->options)},
		.sources = call_source_options(call, pool),
		.task = {.run = check, .done.deliver = on_checked},
	};
	file->path_watch = (struct path_watch){file->request.path, .on_change = on_change};
	size_t count = ++file_count;

	pool_defer(pool, forget_file, file);
	if (count > MAX_WATCHED_FILES)
		return error_new(ERROR_LIMIT,
				 "this passes the limit of %d watched files; `unwatch` some first",
				 MAX_WATCHED_FILES);
	vec_push(subscription->pool, &subscription->files, file);
	learn_present_file(file);
	return path_watch_arm(&file->path_watch);
}

struct error *watch_prepare(const struct call *call, const struct load_request *requests,
			    size_t count, struct subscription **out)
{
	static _Atomic uint32_t last_number;
	struct pool *pool = pool_create(call->pool);
	struct subscription *subscription = pool_new(pool, struct subscription);
	struct source_options sources = call_source_options(call, call->pool);
	struct source_origin *origin;

	/* A malformed source map is refused now, and not at each load. */
	TRY(source_origin_create(call->pool, &sources, &origin));
	*subscription = (struct subscription){.pool = pool, .number = ++last_number};
	for (size_t i = 0; i < count; i++)
		TRY(add_file(call, subscription, &requests[i]));
	pool_adopt(NULL, pool);
	*out = subscription;
	return NULL;
}

uint32_t watch_number(const struct subscription *subscription)
{
	return subscription->number;
}

static void begin_file(struct client *client, struct watched *file)
{
	file->delay = path_watch_listen() ? evtimer_new(loop_base(), on_settled, file) : NULL;
	if (!file->delay) {
		log_line(LOG_WARNING, "no memory to watch %s", file->request.path);
		return;
	}
	file->client = client;
	pool_adopt(NULL, file->pool);
	LIST_INSERT_HEAD(&files, file, link);
	if (file->path_watch.news)
		on_change(&file->path_watch);
}

void watch_begin(struct client *client, struct subscription *subscription)
{
	if (!client_has_hung_up(client))
		vec_each (file, &subscription->files)
			begin_file(client, *file);
	pool_destroy(subscription->pool);
}

/* NULL means every subscription. */
static bool end(const struct client *client, const uint32_t *subscription)
{
	bool found = false;

	for (struct watched *file = LIST_FIRST(&files), *next; file; file = next) {
		next = LIST_NEXT(file, link);
		if (file->client != client || (subscription && file->subscription != *subscription))
			continue;
		found = true;
		LIST_REMOVE(file, link);
		event_free(file->delay);
		file->client = NULL;
		file->job.cancelled = true;
		if (!file->is_checking)
			pool_destroy(file->pool);
	}
	return found;
}

bool watch_end(const struct client *client, uint32_t subscription)
{
	return end(client, &subscription);
}

void watch_end_all(const struct client *client)
{
	end(client, NULL);
}

bool watch_has_subscriber(const struct client *client)
{
	for (struct watched *file = LIST_FIRST(&files); file; file = LIST_NEXT(file, link))
		if (file->client == client)
			return true;
	return false;
}
