#include "server/methods/query_params.h"

#include "perfdata/notes.h"
#include "query/suite/suite.h"
#include "server/rpc/params.h"

enum {
	DEFAULT_PAGE = 100000,
	MAX_FILES = 256
};

text_vec query_params_texts(struct pool *pool, const cJSON *array)
{
	text_vec texts = {0};
	const cJSON *item;

	cJSON_ArrayForEach (item, array)
		vec_push(pool, &texts, item->valuestring);
	return texts;
}

static number_vec numbers_of(struct pool *pool, const cJSON *array)
{
	number_vec numbers = {0};
	const cJSON *item;

	cJSON_ArrayForEach (item, array)
		vec_push(pool, &numbers, item->valueint);
	return numbers;
}

static const cJSON *inherited(const cJSON *params, const cJSON *side, const char *key)
{
	const cJSON *own = params_get(side, key);

	return own ? own : params_get(params, key);
}

/* An empty text is no filter. */
static const char *inherited_text(const cJSON *params, const cJSON *side, const char *key)
{
	const char *text = cJSON_GetStringValue(inherited(params, side, key));

	return text && *text ? text : NULL;
}

struct symbol_options query_params_symbol_options(const cJSON *params, const cJSON *side)
{
	return (struct symbol_options){
		inherited_text(params, side, "symfs"), inherited_text(params, side, "buildid_dir"),
		inherited_text(params, side, "kallsyms"), inherited_text(params, side, "vmlinux")};
}

static struct selection selection_of(struct pool *pool, const cJSON *params, const cJSON *side)
{
	return (struct selection){
		.event = inherited_text(params, side, "event"),
		.comms = query_params_texts(pool, inherited(params, side, "comms")),
		.labels = query_params_texts(pool, inherited(params, side, "labels")),
		.pids = numbers_of(pool, inherited(params, side, "pid")),
		.tids = numbers_of(pool, inherited(params, side, "tid")),
		.cpu = inherited_text(params, side, "cpu"),
		.time = inherited_text(params, side, "time"),
		.benchmark = inherited_text(params, side, "benchmark"),
		.focus = inherited_text(params, side, "focus"),
		.ignore = inherited_text(params, side, "ignore"),
		.context = inherited_text(params, side, "context"),
		.symbols = query_params_symbol_options(params, side),
		.work = params_real(side, "work", params_real(params, "work", 0)),
	};
}

/* A:B at the top level is range A for the first side, and B for the second. */
static struct error *share_out_time(struct pool *pool, const char *time,
				    struct query_request *request)
{
	const char *part = time;

	if (!time || !strchr(time, ':'))
		return NULL;
	vec_each (side, &request->sides) {
		size_t length = strcspn(part, ":");

		if ((part[length] == ':') == (side == vec_last(&request->sides)))
			return error_new(ERROR_INVALID_PARAMS,
					 "time `%s` must have one range for each of the %zu sides, "
					 "or one for all",
					 time, request->sides.count);
		if (side->selection.time == time)
			side->selection.time = pool_strndup(pool, part, length);
		part += length + 1;
	}
	return NULL;
}

static struct error *get_profiles(struct call *call, struct query_request *request)
{
	VEC(struct load_request) requests = {0};
	bool is_flat = !(request->needs & NEED_STACKS) && !request->own_code;

	vec_each (side, &request->sides)
		is_flat &= !selection_filters_stacks(&side->selection);
	vec_each (side, &request->sides)
		vec_each (path, &side->paths)
			vec_push(call->pool, &requests,
				 (struct load_request){*path, side->selection.symbols, is_flat});
	if (requests.count > MAX_FILES)
		return error_new(ERROR_LIMIT, "a query takes at most %d files", MAX_FILES);

	struct profile **profiles = pool_new_array(call->pool, struct profile *, requests.count);

	TRY(call_profiles(call, requests.items, requests.count, profiles));
	vec_each (side, &request->sides) {
		side->profiles = profiles;
		profiles += side->paths.count;
	}
	return NULL;
}

static uint32_t noted_looks(const struct query_request *request)
{
	const struct side_request *side = request->sides.items;
	const char *note =
		side->paths.count ? header_note(&side->profiles[0]->header, NOTE_LOOKS) : NULL;

	return note ? (uint32_t)LESSER(GREATER(strtoul(note, NULL, 10), 1UL),
				       (unsigned long)MAX_FILES)
		    : 1;
}

static struct error *check_side_count(size_t count, struct side_count allowed)
{
	if (count >= allowed.least && count <= allowed.most)
		return NULL;
	return error_new(ERROR_INVALID_PARAMS,
			 "this query takes at %s %u side%s, and `sides` has %zu",
			 count < allowed.least ? "least" : "most",
			 count < allowed.least ? allowed.least : allowed.most,
			 count < allowed.least || allowed.most > 1 ? "s" : "", count);
}

struct error *query_params_open(struct call *call, struct query_request wanted,
				struct side_count sides, struct query **out)
{
	struct pool *pool = call->pool;
	const cJSON *params = call->params, *side;
	struct query_request *request = pool_copy(pool, &wanted, sizeof(wanted));

	cJSON_ArrayForEach (side, params_get(params, "sides"))
		vec_push(pool, &request->sides,
			 (struct side_request){query_params_texts(pool, params_get(side, "files")),
					       NULL, selection_of(pool, params, side)});
	TRY(check_side_count(request->sides.count, sides));
	TRY(share_out_time(pool, params_string(params, "time", NULL), request));
	request->dsos = query_params_texts(pool, params_get(params, "dsos"));
	request->symbols = query_params_texts(pool, params_get(params, "symbols"));
	request->pairs = query_params_texts(pool, params_get(params, "pairs"));
	request->source_map = query_params_texts(pool, params_get(params, "source_map"));
	request->relative = same_text(params_string(params, "percentage", NULL), "relative");
	request->by_name = same_text(params_string(params, "match", NULL), "name");
	request->unfold_inlining |= params_flag(params, "inline");
	request->own_code = params_flag(params, "own_code");
	request->runtime_frames = params_flag(params, "runtime_frames");
	request->max_stack = params_count(params, "max_stack", 0);
	request->before = params_string(params, "before", NULL);
	request->after = params_string(params, "after", NULL);
	request->cwd = params_string(params, "cwd", NULL);
	request->per_second = params_flag(params, "per_second");
	request->has_gate = params_get(params, "fail_above");
	request->fail_above = params_real(params, "fail_above", 0);
	TRY(get_profiles(call, request));
	request->looks = params_count(params, "looks", noted_looks(request));
	TRY(suite_open_query(pool, request, &call->warnings, out));
	call->query = *out;
	return NULL;
}

struct page query_params_page(const cJSON *params, size_t count)
{
	size_t first = params_count(params, "offset", 0),
	       limit = params_count(params, "limit", DEFAULT_PAGE);

	return (struct page){LESSER(first, count), LESSER(first + limit, count)};
}
