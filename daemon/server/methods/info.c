/* The method `info`: what one recording holds. */
#include <inttypes.h>

#include "server/methods/query_params.h"
#include "server/rpc/params.h"

static struct error *read_load_request(const struct call *call, struct load_request *out)
{
	const cJSON *sides = params_get(call->params, "sides"),
		    *side = cJSON_GetArrayItem(sides, 0);
	const cJSON *own = params_get(call->params, "files"),
		    *files = side ? params_get(side, "files") : own;

	if (!files || cJSON_GetArraySize(files) != 1 || cJSON_GetArraySize(sides) > 1 ||
	    (own && side))
		return error_new(
			ERROR_INVALID_PARAMS,
			"info is about one recording: name exactly one, in `files` or in `sides`");
	*out = (struct load_request){.path = files->child->valuestring,
				     .options = query_params_symbol_options(call->params, side)};
	return NULL;
}

static void reply_container(struct json_writer *json, const struct profile *profile)
{
	const struct header *header = &profile->header;
	const struct {
		bool applies;
		const char *name;
	} traits[] = {
		{profile->imported_from != NULL, profile->imported_from},
		{header->is_pipe, "pipe"},
		{profile->outcome.compressed, "zstd"},
		{profile->recording->is_folder, "folder"},
		{!profile->imported_from && format_is_big_endian(header->swapped), "big-endian"}};

	json_uint(json, "bytes", profile->recording->identity.size);
	json_uint(json, "bytes_read",
		  profile->recording->identity.size - profile->outcome.unread_bytes);
	json_bool(json, "complete", profile_is_complete(profile));
	json_array(json, "format");
	for (size_t i = 0; i < COUNT_OF(traits); i++)
		if (traits[i].applies)
			json_string(json, NULL, traits[i].name);
	json_end_array(json);
	json_string(json, "hostname", header->hostname);
	json_string(json, "os_release", header->os_release);
	json_string(json, "arch", header->arch);
	json_string(json, "perf_version", header->perf_version);
	json_string(json, "command", header->command);
}

static void reply_time(struct call *call, const char *key, uint64_t time)
{
	json_string(call->result, key,
		    time ? pool_printf(call->pool, "%" PRIu64 ".%09" PRIu64, time / NS_PER_SECOND,
				       time % NS_PER_SECOND)
			 : NULL);
}

static void reply_events(struct json_writer *json, const struct profile *profile)
{
	static const char *const methods[] = {[STACKS_NONE] = "none",
					      [STACKS_FRAME_POINTER] = "fp",
					      [STACKS_DWARF] = "dwarf",
					      [STACKS_LBR] = "lbr",
					      [STACKS_IMPORTED] = "imported"};

	json_array(json, "events");
	for (size_t id = 0; id < profile->events.count; id++) {
		const struct event *event = &profile->events.items[id];

		if (!event_is_listed(event))
			continue;
		json_object(json, NULL);
		json_string(json, "name", event->name);
		json_string(json, "unit", event_unit_name(event));
		json_uint(json, "samples", profile->index->events[id].count);
		json_uint(json, "period", profile->index->events[id].period);
		json_string(json, "stacks", methods[event_stack_method(event)]);
		json_bool(json, "branches", event_has_branch_history(event));
		json_end_object(json);
	}
	json_end_array(json);
}

static void reply_labels(struct call *call, const struct index *index)
{
	enum {
		MOST_KEYS = 100,
		MOST_VALUES = 10
	};
	struct interner keys = interner_in(call->pool), listed = interner_in(call->pool);
	unsigned values[MOST_KEYS] = {0};

	json_array(call->result, "labels");
	vec_each (task, &index->tasks) {
		for (const char *const *label = task->labels; label && *label; label++) {
			uint32_t key = interner_add(&keys, *label, strcspn(*label, "="));
			size_t known = listed.keys.count;

			if (key >= MOST_KEYS || values[key] == MOST_VALUES ||
			    interner_add_text(&listed, *label) < known)
				continue;
			values[key]++;
			json_string(call->result, NULL, *label);
		}
	}
	json_end_array(call->result);
}

struct sampled_dso {
	uint64_t samples;
	uint32_t dso;
};

static int most_samples_first(const void *left, const void *right)
{
	const struct sampled_dso *a = left, *b = right;

	return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a->dso, b->dso);
}

static void reply_lacking(struct json_writer *json, const char *kind, const struct build_id *id)
{
	if (!id->size)
		return;
	json_object(json, NULL);
	json_string(json, "kind", kind);
	json_string(json, "build_id", build_id_format(id).text);
	json_end_object(json);
}

static void reply_binary(struct json_writer *json, const struct dso *dso,
			 const struct binding *binding, uint64_t samples)
{
	static const char *const verdicts[] = {[BINARY_VERIFIED] = "verified",
					       [BINARY_UNVERIFIED] = "unverified",
					       [BINARY_STALE] = "stale",
					       [BINARY_MISSING] = "missing"};
	struct lacking_files lacking = binding_lacks(&dso->code, binding);

	json_object(json, NULL);
	json_string(json, "dso", dso->name);
	json_string(json, "path", dso->code.path);
	json_string(json, "build_id",
		    dso->code.build_id.size ? build_id_format(&dso->code.build_id).text : NULL);
	json_uint(json, "samples", samples);
	json_string(json, "status",
		    dso->code.kind == CODE_NONE	       ? "none"
		    : dso->code.kind == CODE_DESCRIBED ? "imported"
						       : verdicts[binding->verification]);
	json_string(json, "found",
		    binding->binary && !dso->code.described ? binary_read_from(binding->binary)
							    : NULL);
	json_array(json, "lacks");
	reply_lacking(json, "executable", &lacking.code);
	reply_lacking(json, "debuginfo", &lacking.debug);
	json_end_array(json);
	json_end_object(json);
}

static void reply_binaries(struct call *call, const struct profile *profile, struct claims *claims)
{
	const struct index *index = profile->index;
	uint32_t count = profile_dso_count(profile);
	struct sampled_dso *dsos = pool_new_array(call->pool, struct sampled_dso, count);

	for (uint32_t dso = 0; dso < count; dso++)
		dsos[dso].dso = dso;
	/* The events of an imported profile are views of the same samples. */
	for (size_t event = 0; event < (profile->imported_from ? 1 : profile->recorded_events);
	     event++)
		vec_each (group, &index->flat_events[event].groups)
			dsos[index->frames.items[group->leaf].dso].samples += group->samples;
	qsort(dsos, count, sizeof(*dsos), most_samples_first);
	json_array(call->result, "binaries");
	for (const struct sampled_dso *at = dsos; at < dsos + count; at++)
		if (index->dsos[at->dso].frames.count)
			reply_binary(call->result, profile_dso(profile, at->dso),
				     claims_resolve(claims, at->dso), at->samples);
	json_end_array(call->result);
}

static struct error *handle_info(struct call *call)
{
	struct json_writer *json = call->result;
	struct load_request request = {0};
	struct profile *profile;

	TRY(read_load_request(call, &request));
	TRY(call_profiles(call, &request, 1, &profile));
	json_string(json, "path", request.path);
	reply_container(json, profile);
	json_uint(json, "samples", profile_sample_count(profile));
	json_uint(json, "lost", profile_lost(profile));
	reply_time(call, "start", profile->index->first_time);
	reply_time(call, "end", profile->index->last_time);
	json_real(json, "duration",
		  (double)(profile->index->last_time - profile->index->first_time) / 1e9);
	json_uint(json, "tasks", profile->index->tasks.count);
	if (profile->imported_from)
		reply_labels(call, profile->index);
	reply_events(json, profile);
	reply_binaries(call, profile, claims_for(profile, &request.options));
	profile_add_warnings(profile, request.path, &call->warnings);
	return NULL;
}

METHOD(info, handle_info);
