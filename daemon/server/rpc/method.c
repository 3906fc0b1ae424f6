#include "server/rpc/method.h"

#include "server/cache/loader.h"
#include "server/cache/source_retention.h"
#include "server/rpc/params.h"
#include "store/store.h"

/* The linker gathers the entries, and names the ends of their section. */
extern const struct method *const first_method[] __asm__("__start_perfq_methods");
extern const struct method *const end_of_methods[] __asm__("__stop_perfq_methods");

const struct method *const *method_table(size_t *count)
{
	*count = (size_t)(end_of_methods - first_method);
	return first_method;
}

struct source_options call_source_options(const struct call *call, struct pool *pool)
{
	VEC(const char *) source_map = {0};
	const cJSON *rule;

	cJSON_ArrayForEach (rule, params_get(call->params, "source_map"))
		vec_push(pool, &source_map, pool_strdup(pool, rule->valuestring));
	return (struct source_options){
		.cwd = pool_strdup(pool, params_string(call->params, "cwd", NULL)),
		.source_map = source_map.items,
		.source_map_count = source_map.count};
}

struct error *call_profiles(struct call *call, const struct load_request *requests, size_t count,
			    struct profile **out)
{
	struct source_options sources = call_source_options(call, call->pool);

	TRY(loader_get(call->pool, requests, count, out));
	for (size_t i = 0; i < count; i++)
		TRY(source_retention_start(call->pool, out[i], &requests[i].options, &sources,
					   params_flag(call->params, "wait")));
	store_take_warnings(&call->warnings);
	return NULL;
}
