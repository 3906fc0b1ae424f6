/* The method `export`: stacks in the formats of other tools. */
#include "base/hash.h"
#include "query/compare.h"
#include "query/export/folded.h"
#include "query/export/pprof.h"
#include "server/methods/export/flame_page.h"
#include "server/methods/query_params.h"
#include "server/methods/query_reply.h"
#include "server/rpc/params.h"

/* Samples are unequal beyond these factors. The period of a counter drifts with the CPU's clock. */
#define UNEQUAL_WORTH 1.1
#define UNEQUAL_WORTH_OF_TIME 1.01

static struct buffer base64_of(const struct buffer *bytes)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	struct buffer text = {.pool = bytes->pool};

	for (size_t at = 0; at < bytes->count; at += 3) {
		size_t size = LESSER(bytes->count - at, 3);
		uint8_t three[3] = {0};

		memcpy(three, bytes->items + at, size);
		uint32_t bits = (uint32_t)(three[0] << 16 | three[1] << 8 | three[2]);

		for (size_t digit = 0; digit < 4; digit++)
			buffer_add(&text,
				   digit <= size ? &digits[bits >> (18 - 6 * digit) & 63] : "=", 1);
	}
	return text;
}

/* Requests for the pages of one export differ only in their offsets. */
static uint64_t series_of(const cJSON *params, const struct query *query)
{
	uint64_t hash = reply_snapshot(query);
	const cJSON *param;

	cJSON_ArrayForEach (param, params) {
		if (same_text(param->string, "offset") || same_text(param->string, "progress"))
			continue;
		char *text = cJSON_PrintUnformatted(param);

		if (!text)
			return 0;
		hash = hash_text(text, hash_text(param->string, hash));
		cJSON_free(text);
	}
	return hash;
}

static void write_folded_page(struct call *call, struct query *query, struct folded_request request,
			      struct buffer *content)
{
	request.offset = params_count(call->params, "offset", 0);
	request.limit = params_count(call->params, "limit", UINT32_MAX);
	request.series = params_get(call->params, "limit") ? 0 : series_of(call->params, query);
	struct folded_page page = folded_write(query, request, content);

	json_uint(call->result, "count", page.all_lines);
	if (request.offset + page.lines < page.all_lines)
		json_uint(call->result, "next_offset", request.offset + page.lines);
}

/* How much of a run's cost one sample stands for. 0 without samples. */
static double worth_of_sample(const struct query *query, uint32_t side)
{
	struct weight total = query_total(query, side);

	return total.samples ? query_mean_period(query, side, total) / (double)total.samples : 0;
}

/* Whoever reads two columns of counts takes their difference for a change of cost. */
static bool counts_compare(const struct query *query)
{
	uint32_t last = query->side_count - 1;
	double old = worth_of_sample(query, 0), new = worth_of_sample(query, last);
	double most = event_is_clock(query->runs->event) ? UNEQUAL_WORTH_OF_TIME : UNEQUAL_WORTH;

	return LESSER(old, new) <= 0 ||
	       (query->sides[0].run_count == query->sides[last].run_count &&
		GREATER(old, new) <= LESSER(old, new) * most);
}

/* Folded stacks have counts by custom, unless only their periods compare. */
static enum stack_value choose_value(const struct query *query, const char *asked, bool is_folded)
{
	if (asked ? same_text(asked, "period") : !is_folded)
		return VALUE_PERIOD;
	/* Where one side measures time and the other counts events, the query has warned. */
	if (counts_compare(query) || !compare_all_have_one_unit(query))
		return VALUE_SAMPLES;
	if (!asked)
		return VALUE_PERIOD;
	warnings_add(query->warnings, "events-differ",
		     "the sides differ in their sampling rate or number of runs, so an old sample "
		     "weighs %.3g new ones and their counts do not compare; use --value period",
		     worth_of_sample(query, 0) / worth_of_sample(query, query->side_count - 1));
	return VALUE_SAMPLES;
}

static struct error *handle_export(struct call *call)
{
	const cJSON *params = call->params;
	const char *format = params_string(params, "format", "folded");
	bool is_folded = same_text(format, "folded"), is_pprof = same_text(format, "pprof");
	bool by_line = same_text(params_string(params, "frames", NULL), "srcline");
	struct query_request wanted = {.needs = NEED_STACKS |
						(by_line || is_pprof ? NEED_LINES : 0U),
				       .stacks_are_optional = is_pprof};
	struct buffer content = {.pool = call->pool};
	struct query *query;

	if (!is_folded && (params_get(params, "offset") || params_get(params, "limit")))
		return error_new(ERROR_INVALID_PARAMS,
				 "%s comes in one piece; leave out offset and limit", format);
	TRY(query_params_open(call, wanted, (struct side_count){1, 2}, &query));
	enum stack_value value =
		choose_value(query, params_string(params, "value", NULL), is_folded);

	if (is_folded) {
		write_folded_page(call, query,
				  (struct folded_request){.by_line = by_line, .value = value},
				  &content);
	} else if (is_pprof) {
		pprof_write(query, value, &content);
		content = base64_of(&content);
	} else {
		flame_page_write(query, params, by_line, value, &content);
	}
	reply_query(call->result, query, NULL);
	json_string(call->result, "value", value == VALUE_PERIOD ? "period" : "count");
	json_string(call->result, "encoding", is_pprof ? "base64" : "utf-8");
	json_bytes(call->result, "content", content.items, content.count);
	return NULL;
}

METHOD(export, handle_export);
