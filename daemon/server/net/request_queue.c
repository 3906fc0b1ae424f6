#include "server/net/request_queue.h"

#include "server/cache/watch.h"
#include "server/process/limits.h"
#include "server/rpc/params.h"
#include "server/rpc/progress.h"
#include "server/work/workers.h"

enum {
	/* To parse more on the loop thread would keep other clients waiting. */
	LONG_LINE = 64 << 10
};

struct queued_request {
	/* Until the line is parsed. */
	const char *line;
	size_t size;
	struct error *refusal;
	bool is_cancelled;

	struct request request;
	struct request_queue *owner;
	struct work_item task;
	struct progress_throttle throttle;
	struct message reply;
	TAILQ_ENTRY(queued_request) link;
};

/* It is posted before its request's end, so the owner is still there when it arrives. */
struct notice {
	struct post post;
	struct request_queue *owner;
	struct message message;
};

void request_queue_init(struct request_queue *queue, struct client *client, struct outbox *outbox,
			void (*on_news)(struct client *client))
{
	*queue = (struct request_queue){client, outbox, .on_news = on_news};
	TAILQ_INIT(&queue->waiting);
	TAILQ_INIT(&queue->running);
}

static void deliver_notice(struct post *post)
{
	struct notice *notice = CONTAINER_OF(post, struct notice, post);
	struct request_queue *owner = notice->owner;

	if (outbox_is_full(owner->outbox))
		message_free(&notice->message);
	outbox_add(owner->outbox, notice->message);
	free(notice);
	owner->on_news(owner->client);
}

static void on_progress(struct job *job, const struct progress *progress)
{
	struct queued_request *queued = job->owner;

	effort_follow(&queued->task.effort);
	if (!queued->request.id || !params_flag(queued->request.params, "progress"))
		return;
	struct message message = progress_message(&queued->throttle, queued->request.id, progress);
	struct notice *notice = message.size ? malloc(sizeof(*notice)) : NULL;

	if (!notice) {
		message_free(&message);
		return;
	}
	*notice = (struct notice){{.deliver = deliver_notice}, queued->owner, message};
	loop_post(&notice->post);
}

static size_t weight(const struct queued_request *queued)
{
	return sizeof(*queued) + queued->request.document.bytes;
}

/* For a request that is in no list. */
static void land(struct queued_request *queued, struct message reply)
{
	struct request_queue *owner = queued->owner;

	outbox_add(owner->outbox, reply);
	owner->count--;
	owner->bytes -= weight(queued);
	request_deinit(&queued->request);
	free(queued);
}

static void answer_here(struct queued_request *queued)
{
	land(queued, request_answer(&queued->request));
}

static void answer_on_worker(struct work_item *task)
{
	struct queued_request *queued = CONTAINER_OF(task, struct queued_request, task);

	queued->reply = request_answer(&queued->request);
}

static void on_answered(struct post *post)
{
	struct queued_request *queued = CONTAINER_OF(post, struct queued_request, task.done);
	struct request_queue *owner = queued->owner;

	TAILQ_REMOVE(&owner->running, queued, link);
	owner->running_count--;
	if (queued->request.subscription)
		watch_begin(owner->client, queued->request.subscription);
	land(queued, queued->reply);
	owner->on_news(owner->client);
}

static struct error *check_room(const struct request_queue *queue, const struct request *request)
{
	if (request->method->is_immediate || queue->count <= MAX_REQUESTS_IN_FLIGHT)
		return NULL;
	return error_new(ERROR_LIMIT,
			 "this connection has reached the limit of %d requests in flight; "
			 "wait for replies before sending more",
			 MAX_REQUESTS_IN_FLIGHT);
}

static void parse(struct work_item *task)
{
	struct queued_request *queued = CONTAINER_OF(task, struct queued_request, task);

	request_init(&queued->request, queued->line, queued->size);
}

static void route(struct queued_request *queued)
{
	struct request_queue *owner = queued->owner;
	struct request *request = &queued->request;

	queued->task = (struct work_item){.run = answer_on_worker, .done.deliver = on_answered};
	request->client = owner->client;
	request->job.cancelled = queued->is_cancelled;
	owner->bytes += weight(queued);
	if (!request->refusal)
		request->refusal =
			queued->refusal ? TAKE(queued->refusal) : check_room(owner, request);
	error_free(queued->refusal);
	if (request->refusal || request->method->is_immediate || queued->is_cancelled)
		answer_here(queued);
	else
		TAILQ_INSERT_TAIL(&owner->waiting, queued, link);
}

static void on_parsed(struct post *post)
{
	struct request_queue *owner = CONTAINER_OF(post, struct queued_request, task.done)->owner;

	route(TAKE(owner->being_parsed));
	owner->on_news(owner->client);
}

static bool parse_on_worker(struct queued_request *queued)
{
	struct error *error = workers_submit(&queued->task);

	queued->owner->being_parsed = error ? NULL : queued;
	error_free(error);
	return queued->owner->being_parsed != NULL;
}

void request_queue_admit(struct request_queue *queue, const char *line, size_t size,
			 struct error *refusal)
{
	struct queued_request *queued = malloc(sizeof(*queued));

	if (!queued) {
		error_free(refusal);
		queue->outbox->is_broken = true;
		return;
	}
	*queued = (struct queued_request){
		.line = line,
		.size = size,
		.refusal = refusal,
		.owner = queue,
		.task = {.run = parse, .done.deliver = on_parsed},
		.throttle.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	queue->count++;
	if (size > LONG_LINE && parse_on_worker(queued))
		return;
	parse(&queued->task);
	route(queued);
}

void request_queue_launch(struct request_queue *queue)
{
	for (struct queued_request *queued = TAILQ_FIRST(&queue->waiting), *next;
	     queued && queue->running_count < MAX_RUNNING_REQUESTS &&
	     !outbox_is_full(queue->outbox);
	     queued = next) {
		next = TAILQ_NEXT(queued, link);
		TAILQ_REMOVE(&queue->waiting, queued, link);
		queued->request.job.on_progress = on_progress;
		queued->request.job.owner = queued;
		priority_make_way();
		struct error *error = workers_submit(&queued->task);

		if (error) {
			queued->request.refusal = error;
			answer_here(queued);
			continue;
		}
		TAILQ_INSERT_TAIL(&queue->running, queued, link);
		queue->running_count++;
	}
}

static bool cancel_if_named(struct queued_request *queued, const char *id)
{
	bool is_named = !id || same_text(queued->request.id, id);

	if (is_named)
		queued->request.job.cancelled = true;
	return is_named;
}

bool request_queue_cancel(struct request_queue *queue, const char *id)
{
	bool found = false;

	if (!id && queue->being_parsed)
		queue->being_parsed->is_cancelled = true;
	for (struct queued_request *queued = TAILQ_FIRST(&queue->running); queued;
	     queued = TAILQ_NEXT(queued, link))
		found |= cancel_if_named(queued, id);
	for (struct queued_request *queued = TAILQ_FIRST(&queue->waiting), *next; queued;
	     queued = next) {
		next = TAILQ_NEXT(queued, link);
		if (!cancel_if_named(queued, id))
			continue;
		found = true;
		TAILQ_REMOVE(&queue->waiting, queued, link);
		answer_here(queued);
	}
	return found;
}
