/* The method `blocks`. */
#include "query/streams/blocks.h"

#include "base/job.h"
#include "server/methods/streams/flow_reply.h"
#include "server/rpc/params.h"

struct blocks_reply {
	struct call *call;
	struct query *query;
	const struct blocks *blocks;
};

struct block_place {
	const char *path; /* NULL if unknown */
	uint32_t line;
};

/* Of an offset in the block's symbol. */
static struct block_place place_at(const struct query *query, const struct block *block,
				   uint64_t offset)
{
	const struct run *run = block->end.run->run;
	struct code_point end = run_code_point(run, block->end.frame);
	uint64_t address = end.address - block->end.offset + offset;
	struct inline_chain chain = {0};

	if (run_steps(run, block->end.frame).first->line != NO_ID)
		functions_locate(end.binary, &address, 1, &chain);
	if (!chain.depth || !chain.levels->file)
		return (struct block_place){0};
	return (struct block_place){
		source_origin_map_path(query->pairs.origins[run->side], chain.levels->file->path),
		chain.levels->line};
}

static void reply_range(struct json_writer *json, const struct query *query,
			const struct block *block)
{
	bool has_symbol = block->end.run->spots[block->end.frame].symbol != NO_ID;
	uint64_t offset = has_symbol ? 0 : block->end.offset;

	if (block_shows_start(block))
		offset = block->start.offset;

	struct block_place start = place_at(query, block, offset);
	struct block_place end = place_at(query, block, block->end.offset);

	json_string(json, "file", start.path ? start.path : end.path);
	if (start.path && end.path && !same_text(start.path, end.path))
		json_string(json, "end_file", end.path);
	reply_if_known(json, "start_line", start.path != NULL, start.line);
	reply_if_known(json, "end_line", end.path != NULL, end.line);
	json_address(json, "start_offset", offset);
	json_address(json, "end_offset", block->end.offset);
	json_bool(json, "start_known", block_shows_start(block));
}

static void reply_block(const struct blocks_reply *answer, uint32_t side, const struct block *block)
{
	struct json_writer *json = answer->call->result;
	bool timed = answer->blocks->has_cycles;
	double runs = answer->query->sides[side].run_count;

	json_object(json, NULL);
	reply_function(json, answer->query, block->function, side, WITH_DSO);
	reply_range(json, answer->query, block);
	json_uint(json, "count", block->count);
	json_real(json, "share", block_share(answer->blocks, side, block));
	reply_if_known(json, "cycles", timed, (double)block->cycles / runs);
	reply_if_known(json, "average_cycles", timed, block_average(block));
	reply_if_known(json, "average_share", timed,
		       timed ? block_average_share(answer->blocks, side, block) : 0);
	if (timed && params_flag(answer->call->params, "cycles_hist")) {
		json_array(json, "observations");
		for (size_t i = 0; i < LESSER(block->count, BLOCK_OBSERVATIONS); i++)
			json_uint(json, NULL, block->observations[i]);
		json_end_array(json);
	}
	json_end_object(json);
}

static void reply_row(const struct blocks_reply *answer, const struct block_row *row)
{
	struct json_writer *json = answer->call->result;
	const struct block *old = row->sides[0], *new = row->sides[1];

	json_object(json, NULL);
	reply_function(json, answer->query, row->sides[new != NULL]->function, LAST_SIDE, WITH_DSO);
	json_string(json, "status", flow_status_name(row->status));
	reply_set_aside(json, row->is_set_aside);
	if (old && new) {
		json_string(json, "match", old->paired_by_offset ? "offset" : "line");
		reply_if_known(json, "average_change", answer->blocks->has_cycles,
			       block_row_average_change(row));
		if (answer->blocks->has_cycles && params_flag(answer->call->params, "cycles_hist"))
			json_real(json, "relative_error", block_row_relative_error(row));
	}
	if (answer->query->side_count == FLOW_SIDES)
		json_real(json, "delta", block_row_delta(answer->blocks, row));
	json_array(json, "sides");
	for (uint32_t side = 0; side < answer->query->side_count; side++)
		if (row->sides[side])
			reply_block(answer, side, row->sides[side]);
		else
			json_null(json, NULL);
	json_end_array(json);
	json_end_object(json);
}

/* `order` counts as it does in `perf diff -o`. */
static enum block_order order_of(const cJSON *params)
{
	uint32_t order = params_count(params, "order", NO_ID);

	return order == 0   ? BLOCKS_BY_OLD_SHARE
	       : order == 1 ? BLOCKS_BY_AVERAGE_CHANGE
			    : BLOCKS_BY_GREATER_SHARE;
}

static struct error *refuse(const struct run *run)
{
	vec_each (event, &run->profile->events)
		if (event_has_branch_history(event) && !event_is_dummy(event))
			return error_new(ERROR_NO_BRANCHES,
					 "%s has branch stacks (`perf record -b`) for %s, but not "
					 "for %s; choose with --event",
					 run->path, event->name, run->event->name);
	return error_new(ERROR_NO_BRANCHES,
			 "%s has no branch stacks for %s%s; record it with `perf record -b`",
			 run->path, run->event->name,
			 event_stack_method(run->event) == STACKS_LBR
				 ? ", only the open calls of `--call-graph lbr`"
				 : "");
}

static struct error *check_branches(const struct query *query)
{
	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++)
		if (!event_has_branch_history(run->event))
			return refuse(run);
	return NULL;
}

static struct error *handle_blocks(struct call *call)
{
	struct blocks_reply answer = {.call = call};

	TRY(query_params_open(call, (struct query_request){.needs = NEED_BRANCHES | NEED_LINES},
			      (struct side_count){1, FLOW_SIDES}, &answer.query));
	TRY(check_branches(answer.query));

	struct blocks *blocks = blocks_gather(flow_open(answer.query, flow_params(call)));

	blocks_pair(blocks);
	answer.blocks = blocks;

	block_row_vec ranked =
		blocks_rank(blocks, order_of(call->params), flow_params_filter(call->params));
	struct page page = query_params_page(call->params, ranked.count);

	reply_flow(call->result, blocks->flow);
	json_bool(call->result, "has_cycles", blocks->has_cycles);
	json_uint(call->result, "count", ranked.count);
	json_array(call->result, "rows");
	for (size_t i = page.first; i < page.end; i++) {
		job_poll();
		reply_row(&answer, ranked.items[i]);
	}
	json_end_array(call->result);
	return NULL;
}

METHOD(blocks, handle_blocks);
