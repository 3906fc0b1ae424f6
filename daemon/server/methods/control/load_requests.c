#include "server/methods/control/load_requests.h"

#include "server/methods/query_params.h"
#include "server/rpc/params.h"

typedef VEC(struct profile_wish) wish_vec;

static void add_files(const struct call *call, const cJSON *side, wish_vec *wishes)
{
	const cJSON *files = params_get(side, "files"), *file;
	struct symbol_options options = query_params_symbol_options(call->params, side);

	cJSON_ArrayForEach (file, files)
		vec_push(call->pool, wishes,
			 (struct profile_wish){.path = file->valuestring, .options = options});
}

struct profile_wish *wishes_of_call(const struct call *call, size_t *count)
{
	const cJSON *sides = params_get(call->params, "sides"), *side;
	wish_vec wishes = {0};

	add_files(call, call->params, &wishes);
	cJSON_ArrayForEach (side, sides)
		add_files(call, side, &wishes);
	*count = wishes.count;
	return wishes.items;
}
