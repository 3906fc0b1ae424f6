/* The method `export`: stacks in the formats of other tools. */
#include "query/export/folded.h"
#include "query/export/pprof.h"
#include "server/methods/export/flame_page.h"
#include "server/methods/query_params.h"
#include "server/methods/query_reply.h"
#include "server/params.h"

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

static struct error *handle_export(struct call *call)
{
	const cJSON *params = call->params;
	const char *format = params_string(params, "format", "folded");
	bool is_folded = same_text(format, "folded"), is_pprof = same_text(format, "pprof");
	bool by_line = same_text(params_string(params, "frames", NULL), "srcline");
	const char *value_name = params_string(params, "value", is_folded ? "count" : "period");
	enum stack_value value = same_text(value_name, "period") ? VALUE_PERIOD : VALUE_SAMPLES;
	struct query_request wanted = {.needs = NEED_STACKS |
						(by_line || is_pprof ? NEED_LINES : 0U),
				       .stacks_are_optional = is_pprof};
	struct buffer content = {.pool = call->pool};
	struct query *query;

	if (!is_folded && (params_get(params, "offset") || params_get(params, "limit")))
		return error_new(ERROR_INVALID_PARAMS,
				 "%s comes in one piece; leave out offset and limit", format);
	TRY(query_params_open(call, wanted, (struct side_count){1, 2}, &query));
	if (is_folded) {
		struct folded_request request = {by_line, value, params_count(params, "offset", 0),
						 params_count(params, "limit", UINT32_MAX)};

		json_uint(call->result, "count", folded_write(query, request, &content));
	} else if (is_pprof) {
		pprof_write(query, value, &content);
		content = base64_of(&content);
	} else {
		flame_page_write(query, by_line, value, &content);
	}
	reply_query(call->result, query, NULL);
	json_string(call->result, "encoding", is_pprof ? "base64" : "utf-8");
	json_bytes(call->result, "content", content.items, content.count);
	return NULL;
}

METHOD(export, handle_export);
