#include "server/net/request_queue.h"

#include "server/process/limits.h"
#include "server/rpc/params.h"
#include "server/rpc/progress.h"
#include "server/work/workers.h"

enum {
	/* To parse more on the loop thread would keep other clients waiting. */
	LONG_LINE = 64 << 10
};

struct flight {
	/* Until the line is parsed. */
	const char *line;
	size_t size;
	struct error *refusal;
	bool is_cancelled;

	struct request request;
	struct flights *owner;
	struct task task;
	struct progress_throttle throttle;
	struct message reply;
	TAILQ_ENTRY(flight) link;
};

/* It is posted before its request's end, so the owner is still there when it arrives. */
struct notice {
	struct post post;
	struct flights *owner;
	struct message message;
};

void flights_init(struct flights *flights, struct client *client, struct outbox *outbox,
		  void (*on_news)(struct client *client))
{
	*flights = (struct flights){client, outbox, .on_news = on_news};
	TAILQ_INIT(&flights->waiting);
	TAILQ_INIT(&flights->running);
}

static void deliver_notice(struct post *post)
{
	struct notice *notice = CONTAINER_OF(post, struct notice, post);
	struct flights *owner = notice->owner;

	if (outbox_is_full(owner->outbox))
		message_free(&notice->message);
	outbox_add(owner->outbox, notice->message);
	free(notice);
	owner->on_news(owner->client);
}

static void on_progress(struct job *job, const struct progress *progress)
{
	struct flight *flight = job->owner;

	effort_follow(&flight->task.effort);
	if (!flight->request.id || !params_flag(flight->request.params, "progress"))
		return;
	struct message message = progress_message(&flight->throttle, flight->request.id, progress);
	struct notice *notice = message.size ? malloc(sizeof(*notice)) : NULL;

	if (!notice) {
		message_free(&message);
		return;
	}
	*notice = (struct notice){{.deliver = deliver_notice}, flight->owner, message};
	loop_post(&notice->post);
}

static size_t weight(const struct flight *flight)
{
	return sizeof(*flight) + flight->request.document.bytes;
}

/* For a flight that is in no list. */
static void land(struct flight *flight, struct message reply)
{
	struct flights *owner = flight->owner;

	outbox_add(owner->outbox, reply);
	owner->count--;
	owner->bytes -= weight(flight);
	request_deinit(&flight->request);
	free(flight);
}

static void answer_here(struct flight *flight)
{
	land(flight, request_answer(&flight->request));
}

static void answer_on_worker(struct task *task)
{
	struct flight *flight = CONTAINER_OF(task, struct flight, task);

	flight->reply = request_answer(&flight->request);
}

static void on_answered(struct post *post)
{
	struct flight *flight = CONTAINER_OF(post, struct flight, task.done);
	struct flights *owner = flight->owner;

	TAILQ_REMOVE(&owner->running, flight, link);
	owner->running_count--;
	land(flight, flight->reply);
	owner->on_news(owner->client);
}

static struct error *check_room(const struct flights *flights, const struct request *request)
{
	if (request->method->is_immediate || flights->count <= MAX_REQUESTS_IN_FLIGHT)
		return NULL;
	return error_new(ERROR_LIMIT,
			 "this connection has reached the limit of %d requests in flight; "
			 "wait for replies before sending more",
			 MAX_REQUESTS_IN_FLIGHT);
}

static void parse(struct task *task)
{
	struct flight *flight = CONTAINER_OF(task, struct flight, task);

	request_init(&flight->request, flight->line, flight->size);
}

static void route(struct flight *flight)
{
	struct flights *owner = flight->owner;
	struct request *request = &flight->request;

	flight->task = (struct task){.run = answer_on_worker, .done.deliver = on_answered};
	request->client = owner->client;
	request->job.cancelled = flight->is_cancelled;
	owner->bytes += weight(flight);
	if (!request->refusal)
		request->refusal =
			flight->refusal ? TAKE(flight->refusal) : check_room(owner, request);
	error_free(flight->refusal);
	if (request->refusal || request->method->is_immediate || flight->is_cancelled)
		answer_here(flight);
	else
		TAILQ_INSERT_TAIL(&owner->waiting, flight, link);
}

static void on_parsed(struct post *post)
{
	struct flights *owner = CONTAINER_OF(post, struct flight, task.done)->owner;

	route(TAKE(owner->being_parsed));
	owner->on_news(owner->client);
}

static bool parse_on_worker(struct flight *flight)
{
	struct error *error = workers_submit(&flight->task);

	flight->owner->being_parsed = error ? NULL : flight;
	error_free(error);
	return flight->owner->being_parsed != NULL;
}

void flights_admit(struct flights *flights, const char *line, size_t size, struct error *refusal)
{
	struct flight *flight = malloc(sizeof(*flight));

	if (!flight) {
		error_free(refusal);
		flights->outbox->is_broken = true;
		return;
	}
	*flight = (struct flight){
		.line = line,
		.size = size,
		.refusal = refusal,
		.owner = flights,
		.task = {.run = parse, .done.deliver = on_parsed},
		.throttle.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	flights->count++;
	if (size > LONG_LINE && parse_on_worker(flight))
		return;
	parse(&flight->task);
	route(flight);
}

void flights_launch(struct flights *flights)
{
	for (struct flight *flight = TAILQ_FIRST(&flights->waiting), *next;
	     flight && flights->running_count < MAX_RUNNING_REQUESTS &&
	     !outbox_is_full(flights->outbox);
	     flight = next) {
		next = TAILQ_NEXT(flight, link);
		TAILQ_REMOVE(&flights->waiting, flight, link);
		flight->request.job.on_progress = on_progress;
		flight->request.job.owner = flight;
		priority_make_way();
		struct error *error = workers_submit(&flight->task);

		if (error) {
			flight->request.refusal = error;
			answer_here(flight);
			continue;
		}
		TAILQ_INSERT_TAIL(&flights->running, flight, link);
		flights->running_count++;
	}
}

static bool cancel_if_named(struct flight *flight, const char *id)
{
	bool is_named = !id || same_text(flight->request.id, id);

	if (is_named)
		flight->request.job.cancelled = true;
	return is_named;
}

bool flights_cancel(struct flights *flights, const char *id)
{
	bool found = false;

	if (!id && flights->being_parsed)
		flights->being_parsed->is_cancelled = true;
	for (struct flight *flight = TAILQ_FIRST(&flights->running); flight;
	     flight = TAILQ_NEXT(flight, link))
		found |= cancel_if_named(flight, id);
	for (struct flight *flight = TAILQ_FIRST(&flights->waiting), *next; flight; flight = next) {
		next = TAILQ_NEXT(flight, link);
		if (!cancel_if_named(flight, id))
			continue;
		found = true;
		TAILQ_REMOVE(&flights->waiting, flight, link);
		answer_here(flight);
	}
	return found;
}
