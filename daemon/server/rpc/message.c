#include "server/rpc/message.h"

#include <stdio.h>

#include "base/guard.h"
#include "config.h"
#include "server/process/limits.h"

struct message_draft {
	struct json_writer json;
	struct error *(*write)(struct json_writer *json, void *context);
	void *context;
};

static struct error *write_draft(void *argument)
{
	struct message_draft *draft = argument;
	struct json_writer *json = &draft->json;

	json->out.pool = pool_create(NULL);
	json_object(json, NULL);
	json_string(json, "jsonrpc", "2.0");
	TRY(draft->write(json, draft->context));
	json_end_object(json);
	buffer_add_char(&json->out, '\n');
	return NULL;
}

/*
 * An unread message must not keep memory from other clients, so it leaves the budget. A huge one
 * stays, because its client must read it or be dropped.
 */
static void leave_budget(struct message *message)
{
	char *copy = message->size <= MAX_QUEUED_OUTPUT ? malloc(message->size) : NULL;

	if (!copy)
		return;
	message->bytes = memcpy(copy, message->bytes, message->size);
	pool_destroy(TAKE(message->pool));
}

struct error *message_compose(struct error *(*write)(struct json_writer *json, void *context),
			      void *context, struct message *out)
{
	struct message_draft draft = {.write = write, .context = context};
	struct error *error = guard_run(write_draft, &draft);

	*out = (struct message){draft.json.out.items, draft.json.out.count, draft.json.out.pool};
	if (error)
		message_free(out);
	else
		leave_budget(out);
	return error;
}

struct failure {
	const char *id, *parameter;
	const struct error *error;
};

static struct error *write_failure(struct json_writer *json, void *context)
{
	const struct failure *failure = context;
	enum error_kind kind = failure->error->kind;

	json_raw(json, "id", failure->id);
	json_object(json, "error");
	json_int(json, "code", error_kind_code(kind));
	json_string(json, "message", failure->error->message);
	json_object(json, "data");
	json_string(json, "kind", error_kind_name(kind));
	if (kind == ERROR_UNKNOWN_METHOD || kind == ERROR_UNKNOWN_PARAMETER)
		json_string(json, "version", PACKAGE_VERSION);
	if (kind == ERROR_UNKNOWN_PARAMETER && failure->parameter)
		json_string(json, "parameter", failure->parameter);
	json_end_object(json);
	json_end_object(json);
	return NULL;
}

static struct message out_of_memory(const char *id)
{
	char *text;
	int size = asprintf(&text,
			    "{\"jsonrpc\":\"2.0\",\"id\":%s,\"error\":{\"code\":%d,\"message\":"
			    "\"the daemon's memory budget is spent; ask again, or restart perfqd "
			    "with a larger --max-memory\",\"data\":{\"kind\":\"%s\"}}}\n",
			    id, error_kind_code(ERROR_MEMORY), error_kind_name(ERROR_MEMORY));

	return size < 0 ? (struct message){0} : (struct message){text, (size_t)size, NULL};
}

struct message message_of_error(const char *id, const struct error *error, const char *parameter)
{
	struct message message;
	struct error *fault =
		message_compose(write_failure, &(struct failure){id, parameter, error}, &message);

	if (!fault)
		return message;
	error_free(fault);
	return out_of_memory(id);
}

void message_free(struct message *message)
{
	if (message->pool)
		pool_destroy(message->pool);
	else
		free(message->bytes);
	*message = (struct message){0};
}
