/* The method `store`: shows, fills and empties the store on disk. */
#include "store/store.h"

#include "server/cache/cache.h"
#include "server/cache/loader.h"
#include "server/cache/source_retention.h"
#include "server/methods/control/load_requests.h"
#include "server/rpc/params.h"

/* The recordings are unloaded too, so that the next query keeps their files anew. */
static struct error *clear(struct call *call)
{
	SCRATCH_POOL(scratch, call->pool);
	size_t count;
	const struct cached_profile *list = cache_list(scratch, &count);

	for (size_t i = 0; i < count; i++)
		cache_drop(list[i].profile);
	return store_clear(scratch);
}

static struct error *add(struct call *call, const struct load_request *requests, size_t count)
{
	struct profile **profiles = pool_new_array(call->pool, struct profile *, count);
	struct source_options sources = call_source_options(call, call->pool);

	if (!store_folder())
		return error_new(ERROR_UNSUPPORTED,
				 "the daemon has no store; set PERFQ_STORE to a folder, and run "
				 "`perfq stop`");
	TRY(loader_get(call->pool, requests, count, profiles));
	for (size_t i = 0; i < count; i++)
		TRY(source_retention_keep_all(call->pool, profiles[i], &requests[i].options,
					      &sources, &call->warnings));
	return NULL;
}

static void write_entry(struct json_writer *json, const struct stored_entry *stored)
{
	json_object(json, NULL);
	json_string(json, "kind", stored->kind);
	json_string(json, "path", stored->entry.title);
	json_uint(json, "bytes", stored->bytes);
	json_int(json, "used", stored->used_ns / (int64_t)NS_PER_SECOND);
	json_array(json, "files");
	vec_each (item, &stored->entry.items) {
		json_object(json, NULL);
		json_string(json, "path", item->path);
		json_uint(json, "bytes", item->size);
		json_bool(json, "in_git", item->is_reference);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static struct error *handle_store(struct call *call)
{
	struct json_writer *json = call->result;
	size_t count;
	const struct load_request *requests = load_requests_of_call(call, &count);

	source_retention_await();
	if (params_flag(call->params, "clear"))
		TRY(clear(call));
	if (count)
		TRY(add(call, requests, count));
	struct store_inventory inventory = store_list(call->pool);

	json_string(json, "folder", store_folder());
	json_uint(json, "version", STORE_VERSION);
	json_uint(json, "limit", store_limit());
	json_uint(json, "bytes", inventory.bytes + inventory.cache_bytes);
	json_uint(json, "cache_bytes", inventory.cache_bytes);
	json_array(json, "entries");
	vec_each (stored, &inventory.entries)
		write_entry(json, stored);
	json_end_array(json);
	store_take_warnings(&call->warnings);
	return NULL;
}

METHOD(store, handle_store);
