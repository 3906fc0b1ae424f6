/* What the methods `streams` and `blocks` share. */
#pragma once

#include "query/streams/flow.h"
#include "server/methods/query_params.h"
#include "server/methods/query_reply.h"

struct flow_request flow_params(struct call *call);
struct flow_filter flow_params_filter(const cJSON *params);
/* The page, cut by `top`. */
struct page flow_params_page(const cJSON *params, size_t count);

/* All that reply_query() writes, and `changed_functions`; for two sides, `summary`. */
void reply_flow(struct json_writer *json, const struct flow *flow);
/* Writes the member `reason`. */
void reply_set_aside(struct json_writer *json, bool is_set_aside);
/* A number, or null if it is not known. */
void reply_if_known(struct json_writer *json, const char *key, bool is_known, double value);
/* How many of `count` entries `top` leaves. */
size_t flow_params_top(const cJSON *params, size_t count);
