/* The method `streams`. */
#include "query/streams/streams.h"

#include "base/job.h"
#include "server/methods/streams/flow_reply.h"

static void reply_frame(struct json_writer *json, const struct flow *flow,
			const struct stream_pair *pair, uint32_t side, size_t frame)
{
	const struct flow_site *site = &flow->sites.items[pair->sides[side]->sites[frame]];

	json_object(json, NULL);
	reply_function(json, flow->query, site->function, side, WITH_DSO);
	if (site->line != NO_ID) {
		reply_line(json, flow->query, site->line, side);
	} else {
		json_null(json, "file");
		json_null(json, "line");
		json_address(json, "offset", site->offset);
	}
	json_bool(json, "changed", stream_frame_is_changed(pair, side, frame));
	json_end_object(json);
}

static void reply_stream(struct json_writer *json, const struct streams *streams,
			 const struct stream_pair *pair, uint32_t side)
{
	const struct stream *stream = pair->sides[side];

	if (!stream) {
		json_null(json, NULL);
		return;
	}
	json_object(json, NULL);
	json_uint(json, "samples", stream->weight.samples);
	reply_period(json, "period", streams->flow->query, side, stream->weight);
	json_real(json, "share", stream_share(streams, side, stream));
	reply_if_known(json, "cycles", stream->timed_samples > 0,
		       stream->cycles / (double)GREATER(stream->timed_samples, 1));
	json_bool(json, "loop", stream->is_loop);
	json_array(json, "frames");
	for (size_t frame = 0; frame < stream->count; frame++)
		reply_frame(json, streams->flow, pair, side, frame);
	json_end_array(json);
	json_end_object(json);
}

/* Returns how many pairs the filters leave. */
static size_t reply_section(struct call *call, const struct streams *streams,
			    enum flow_status status)
{
	struct json_writer *json = call->result;
	const struct stream_pair *pairs = streams->sections[status].items;
	struct flow_filter filter = flow_params_filter(call->params);
	size_t count = 0;

	while (count < streams->sections[status].count &&
	       flow_filter_passes(filter, status, pairs[count].share))
		count++;

	struct page page = flow_params_page(call->params, count);

	json_array(json, flow_status_name(status));
	for (size_t i = page.first; i < page.end; i++) {
		job_poll();
		json_object(json, NULL);
		reply_set_aside(json, pairs[i].is_set_aside);
		json_array(json, "sides");
		for (uint32_t side = 0; side < FLOW_SIDES; side++)
			reply_stream(json, streams, &pairs[i], side);
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
	return count;
}

static void reply_section_total(struct json_writer *json, const struct streams *streams,
				enum flow_status status, size_t count)
{
	json_object(json, flow_status_name(status));
	json_uint(json, "count", count);
	json_array(json, "shares");
	for (uint32_t side = 0; side < FLOW_SIDES; side++) {
		double share = 0;

		vec_each (pair, &streams->sections[status])
			share += stream_share(streams, side, pair->sides[side]);
		json_real(json, NULL, share);
	}
	json_end_array(json);
	json_end_object(json);
}

static void warn_of_unused_branches(const struct query *query)
{
	for (uint32_t i = 0; !query->uses_branches && i < query->run_count; i++)
		if (event_has_branch_history(query->runs[i].event))
			warnings_add(query->warnings, "no-branches",
				     "%s has branch stacks but another recording has none, so call "
				     "stacks are compared; record all with `perf record -b`",
				     query->runs[i].path);
}

static struct error *handle_streams(struct call *call)
{
	struct query *query;
	struct error *error = query_params_open(
		call, (struct query_request){.needs = NEED_BRANCHES | NEED_STACKS | NEED_LINES},
		(struct side_count){FLOW_SIDES, FLOW_SIDES}, &query);

	if (error && error->kind == ERROR_NO_STACKS)
		return error_wrap(error, "streams need branch stacks (`perf record -b`) in every "
					 "recording, or else call stacks");
	TRY(error);
	warn_of_unused_branches(query);

	const struct streams *streams = streams_compare(flow_open(query, flow_params(call)));
	size_t counts[FLOW_STATUS_COUNT], longest = 0;

	reply_flow(call->result, streams->flow);
	json_string(call->result, "source", query->uses_branches ? "branches" : "callchains");
	for (enum flow_status status = 0; status < FLOW_STATUS_COUNT; status++) {
		counts[status] = reply_section(call, streams, status);
		longest = GREATER(longest, counts[status]);
	}
	json_uint(call->result, "count", flow_params_top(call->params, longest));
	json_object(call->result, "sections");
	for (enum flow_status status = 0; status < FLOW_STATUS_COUNT; status++)
		reply_section_total(call->result, streams, status, counts[status]);
	json_end_object(call->result);
	return NULL;
}

METHOD(streams, handle_streams);
