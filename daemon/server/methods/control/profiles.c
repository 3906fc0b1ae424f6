/* The methods that fill, empty and show the cache. */
#include <unistd.h>

#include "base/budget.h"
#include "config.h"
#include "query/memo.h"
#include "query/query.h"
#include "server/cache/cache.h"
#include "server/cache/loader.h"
#include "server/cache/source_retention.h"
#include "server/methods/control/load_requests.h"
#include "server/net/client.h"
#include "server/process/memory.h"
#include "server/process/server.h"
#include "source/cache.h"
#include "symbols/registry.h"

static void write_profile(struct json_writer *json, const char *path, const struct profile *profile)
{
	json_string(json, "path", path);
	json_uint(json, "samples", profile_sample_count(profile));
	json_uint(json, "bytes", profile_bytes(profile));
}

static struct error *handle_load(struct call *call)
{
	size_t count;
	const struct load_request *requests = load_requests_of_call(call, &count);
	struct profile **profiles = pool_new_array(call->pool, struct profile *, count);

	if (!count)
		return error_new(ERROR_INVALID_PARAMS, "name the recordings in 'files' or 'sides'");
	TRY(call_profiles(call, requests, count, profiles));
	json_array(call->result, "profiles");
	for (size_t i = 0; i < count; i++) {
		json_object(call->result, NULL);
		write_profile(call->result, requests[i].path, profiles[i]);
		json_end_object(call->result);
		if (!profile_is_complete(profiles[i]))
			warnings_add(&call->warnings, "truncated",
				     "%s is cut short or still being written; only its whole "
				     "records are loaded",
				     requests[i].path);
	}
	json_end_array(call->result);
	return NULL;
}

/* Zeroed for a path that names no recording. */
static struct file_identity identity_at(struct pool *pool, const char *path)
{
	SCRATCH_POOL(scratch, pool);
	struct recording *recording;
	struct error *error = recording_open(scratch, path, &recording);
	struct file_identity identity = error ? (struct file_identity){0} : recording->identity;

	error_free(error);
	return identity;
}

/* The path by which the requests name the profile, or NULL. `path` is NULL if its file is gone. */
static const char *requested_path(const struct profile *profile, const char *path,
				  const struct load_request *requests,
				  const struct file_identity *identities, size_t count)
{
	const struct recording *recording = profile_recording(profile);

	if (!count)
		return path ? path : recording->path;
	for (size_t i = 0; i < count; i++)
		if (file_identity_equal(&identities[i], &recording->identity) ||
		    same_text(requests[i].path, path ? path : recording->path))
			return requests[i].path;
	return NULL;
}

static void unload(struct call *call)
{
	SCRATCH_POOL(scratch, call->pool);
	size_t count, loaded;
	const struct load_request *requests = load_requests_of_call(call, &count);
	struct file_identity *identities = pool_new_array(scratch, struct file_identity, count);

	for (size_t i = 0; i < count; i++)
		identities[i] = identity_at(scratch, requests[i].path);
	const struct cached_profile *list = cache_list(scratch, &loaded);

	for (size_t i = 0; i < loaded; i++) {
		const struct profile *profile = list[i].profile;
		const char *path = requested_path(profile, loader_current_path(scratch, profile),
						  requests, identities, count);

		if (path && cache_drop(profile))
			json_string(call->result, NULL, path);
	}
}

static struct error *handle_unload(struct call *call)
{
	json_array(call->result, "unloaded");
	unload(call);
	json_end_array(call->result);
	memory_purge();
	return NULL;
}

/* Returns their bytes. */
static size_t write_profiles(struct call *call)
{
	SCRATCH_POOL(scratch, call->pool);
	size_t count, bytes = 0;
	const struct cached_profile *list = cache_list(scratch, &count);

	json_array(call->result, "profiles");
	for (size_t i = 0; i < count; i++) {
		const char *path = loader_current_path(scratch, list[i].profile);

		if (!path) {
			cache_drop(list[i].profile);
			continue;
		}
		json_object(call->result, NULL);
		write_profile(call->result, path, list[i].profile);
		json_bool(call->result, "in_use", list[i].in_use);
		json_end_object(call->result);
		bytes += profile_bytes(list[i].profile);
	}
	json_end_array(call->result);
	return bytes;
}

static void write_allocator(struct json_writer *json)
{
	struct allocator_usage usage;

	if (!memory_allocator_usage(&usage)) {
		json_null(json, "allocator");
		return;
	}
	json_object(json, "allocator");
	json_uint(json, "allocated", usage.allocated);
	json_uint(json, "active", usage.active);
	json_uint(json, "resident", usage.resident);
	json_uint(json, "retained", usage.retained);
	json_end_object(json);
}

static struct error *handle_status(struct call *call)
{
	struct json_writer *json = call->result;

	json_int(json, "pid", getpid());
	json_string(json, "version", PACKAGE_VERSION);
	json_string(json, "socket", server_socket());
	json_real(json, "uptime", server_uptime());
	json_uint(json, "loads", cache_load_count());
	json_uint(json, "pairings", query_pairing_count());
	json_uint(json, "query_parts", memo_made_count());
	json_uint(json, "clients", client_count());
	json_uint(json, "background", source_retention_job_count());
	size_t indexed_bytes = write_profiles(call);
	struct registry_usage registry = registry_usage();
	size_t used = budget_used(), sources = source_cache_bytes(), memos = memo_bytes();
	size_t held = indexed_bytes + registry.bytes + registry.copied_bytes + sources + memos;

	json_object(json, "memory");
	json_uint(json, "budget", budget_limit());
	json_uint(json, "used", used);
	json_uint(json, "profiles", indexed_bytes);
	json_uint(json, "binaries", registry.bytes);
	json_uint(json, "copies", registry.copied_bytes);
	json_uint(json, "sources", sources);
	json_uint(json, "queries", memos);
	json_uint(json, "working", used - LESSER(used, held));
	json_uint(json, "resident", memory_resident());
	write_allocator(json);
	json_end_object(json);
	return NULL;
}

METHOD(load, handle_load);
METHOD(unload, handle_unload);
METHOD(status, handle_status);
