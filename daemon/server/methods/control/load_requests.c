#include "server/methods/control/load_requests.h"

#include "server/methods/query_params.h"
#include "server/rpc/params.h"

typedef VEC(struct load_request) load_request_vec;

static void add_files(const struct call *call, const cJSON *side, load_request_vec *requests)
{
	const cJSON *files = params_get(side, "files"), *file;
	struct symbol_options options = query_params_symbol_options(call->params, side);

	cJSON_ArrayForEach (file, files)
		vec_push(call->pool, requests,
			 (struct load_request){.path = file->valuestring, .options = options});
}

struct load_request *load_requests_of_call(const struct call *call, size_t *count)
{
	const cJSON *sides = params_get(call->params, "sides"), *side;
	load_request_vec requests = {0};

	add_files(call, call->params, &requests);
	cJSON_ArrayForEach (side, sides)
		add_files(call, side, &requests);
	*count = requests.count;
	return requests.items;
}
