#include "server/cache/watch.h"

#include <errno.h>

#include "base/guard.h"
#include "base/job.h"
#include "server/cache/cache.h"
#include "server/cache/loader.h"
#include "server/cache/path_watch.h"
#include "server/process/limits.h"
#include "server/process/log.h"
#include "server/work/workers.h"

enum {
	/* The files of a folder are closed one after the other. */
	SETTLE_MS = 20
};

/* One file of one subscription. */
struct watched {
	struct pool *pool;
	struct client *client; /* NULL once the subscription has ended */
	uint32_t subscription;
	struct load_request request;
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

static LIST_HEAD(, watched) files;
static size_t file_count;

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

static struct error *load_if_new(void *argument)
{
	struct watched *file = argument;
	struct recording *recording;
	struct profile *profile;

	file->check_pool = pool_create(NULL);
	TRY(recording_open(file->check_pool, file->request.path, &recording));
	if (file_identity_equal(&recording->identity, &file->known) ||
	    !recording_is_finished(recording))
		return NULL;
	TRY(loader_get(file->check_pool, &file->request, 1, &profile));
	if (!profile_is_complete(profile))
		return NULL;
	file->known = profile_recording(profile)->identity;
	file->samples = profile_sample_count(profile);
	return message_compose(write_news, file, &file->news);
}

static void check(struct work_item *task)
{
	struct watched *file = CONTAINER_OF(task, struct watched, task);
	struct error *error = job_run(&file->job, load_if_new, file);

	pool_destroy(TAKE(file->check_pool));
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

	if (!evtimer_pending(file->delay, NULL))
		loop_set_timer(file->delay, SETTLE_MS);
}

/* What is there already is no news. */
static void learn_present_file(struct watched *file)
{
	SCRATCH_POOL(scratch, file->pool);
	struct recording *recording;
	struct error *error = recording_open(scratch, file->request.path, &recording);

	if (!error && recording_is_finished(recording))
		file->known = recording->identity;
	error_free(error);
}

struct plan {
	struct pool *pool; /* holds a file's pool until the file is listed */
	struct client *client;
	uint32_t subscription;
	const struct load_request *requests;
	size_t count;
};

static struct error *add_file(const struct plan *plan, const struct load_request *request)
{
	struct pool *pool = pool_create(plan->pool);
	struct watched *file = pool_new(pool, struct watched);

	*file = (struct watched){
		.pool = pool,
		.client = plan->client,
		.subscription = plan->subscription,
		.request = {.path = pool_strdup(pool, request->path),
			    .options = cache_copy_options(pool, &request->options)},
		.task = {.run = check, .done.deliver = on_checked},
	};
	file->path_watch = (struct path_watch){file->request.path, .on_change = on_change};
	learn_present_file(file);
	file->delay = evtimer_new(loop_base(), on_settled, file);
	if (!file->delay)
		return error_errno(ENOMEM, "cannot watch %s", request->path);
	pool_adopt(NULL, pool);
	LIST_INSERT_HEAD(&files, file, link);
	file_count++;
	return path_watch_arm(&file->path_watch);
}

static struct error *add_files(void *argument)
{
	struct plan *plan = argument;

	plan->pool = pool_create(NULL);
	for (size_t i = 0; i < plan->count; i++)
		TRY(add_file(plan, &plan->requests[i]));
	return NULL;
}

struct error *watch_begin(struct client *client, const struct load_request *requests, size_t count,
			  uint32_t *subscription)
{
	static uint32_t last_subscription;

	if (file_count + count > MAX_WATCHED_FILES)
		return error_new(ERROR_LIMIT,
				 "this passes the limit of %d watched files; `unwatch` some first",
				 MAX_WATCHED_FILES);
	struct plan plan = {NULL, client, ++last_subscription, requests, count};
	struct error *error = guard_run(add_files, &plan);

	pool_destroy(plan.pool);
	if (error)
		watch_end(client, plan.subscription);
	*subscription = plan.subscription;
	return error;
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
		file_count--;
		path_watch_disarm(&file->path_watch);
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
