/* The methods that are about the caller's connection, or about the daemon as a whole. */
#include <unistd.h>

#include "config.h"
#include "proto/protocol.h"
#include "server/cache/watch.h"
#include "server/methods/control/load_requests.h"
#include "server/process/server.h"
#include "server/rpc/params.h"
#include "server/rpc/request.h"

static int compare_methods(const void *a, const void *b)
{
	return strcmp((*(const struct method *const *)a)->name,
		      (*(const struct method *const *)b)->name);
}

static struct error *handle_hello(struct call *call)
{
	size_t count;
	const struct method *const *table = method_table(&count);
	const struct method **sorted = pool_copy(call->pool, table, count * sizeof(void *));

	qsort(sorted, count, sizeof(void *), compare_methods);
	json_string(call->result, "version", PACKAGE_VERSION);
	json_uint(call->result, "protocol", PROTOCOL_VERSION);
	json_array(call->result, "methods");
	for (size_t i = 0; i < count; i++)
		json_string(call->result, NULL, sorted[i]->name);
	json_end_array(call->result);
	json_int(call->result, "pid", getpid());
	return NULL;
}

static struct error *handle_cancel(struct call *call)
{
	struct client *client = call->request->client;
	char *id = request_id_text(params_get(call->params, "id"));
	bool cancelled = client && id && client_cancel(client, id);

	free(id);
	json_bool(call->result, "cancelled", cancelled);
	return NULL;
}

static struct error *handle_shutdown(struct call *call)
{
	server_stop("asked by a client");
	json_int(call->result, "pid", getpid());
	return NULL;
}

static struct error *handle_watch(struct call *call)
{
	size_t count;
	const struct load_request *requests = load_requests_of_call(call, &count);
	struct request *request = call->request;

	if (!request->client)
		return error_new(ERROR_UNSUPPORTED, "watch needs a connection");
	/* It is there already if memory ran out while the reply was written. */
	if (!request->subscription)
		TRY(watch_prepare(call, requests, count, &request->subscription));
	json_uint(call->result, "subscription", watch_number(request->subscription));
	return NULL;
}

static struct error *handle_unwatch(struct call *call)
{
	uint32_t subscription = params_count(call->params, "subscription", 0);

	if (watch_end(call->request->client, subscription))
		return NULL;
	return error_new(ERROR_INVALID_PARAMS, "this connection has no subscription %u",
			 subscription);
}

IMMEDIATE_METHOD(hello, handle_hello);
IMMEDIATE_METHOD(cancel, handle_cancel);
IMMEDIATE_METHOD(shutdown, handle_shutdown);
METHOD(watch, handle_watch);
IMMEDIATE_METHOD(unwatch, handle_unwatch);
