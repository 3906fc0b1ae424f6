/* The method `blocks`. */
#include "query/streams/blocks.h"

#include "base/job.h"
#include "server/methods/streams/flow_reply.h"
#include "server/rpc/params.h"

struct ranked_block {
	double rank, share;
	const struct block_row *row;
};

struct blocks_reply {
	struct call *call;
	struct query *query;
	const struct blocks *blocks;
	VEC(struct ranked_block) ranked;
	double sums_of_averages[FLOW_SIDES];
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
		       timed ? 100 * block_average(block) / answer->sums_of_averages[side] : 0);
	if (timed && params_flag(answer->call->params, "cycles_hist")) {
		json_array(json, "observations");
		for (size_t i = 0; i < LESSER(block->count, BLOCK_OBSERVATIONS); i++)
			json_uint(json, NULL, block->observations[i]);
		json_end_array(json);
	}
	json_end_object(json);
}

static double average_change(const struct block_row *row)
{
	return block_average(row->sides[1]) - block_average(row->sides[0]);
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
			       average_change(row));
	}
	if (answer->query->side_count == FLOW_SIDES)
		json_real(json, "delta",
			  block_share(answer->blocks, 1, new) -
				  block_share(answer->blocks, 0, old));
	json_array(json, "sides");
	for (uint32_t side = 0; side < answer->query->side_count; side++)
		if (row->sides[side])
			reply_block(answer, side, row->sides[side]);
		else
			json_null(json, NULL);
	json_end_array(json);
	json_end_object(json);
}

static int compare_ranked_blocks(const void *left, const void *right)
{
	const struct ranked_block *a = left, *b = right;

	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->row, b->row);
}

static double rank_of(const struct blocks_reply *answer, const struct block_row *row,
		      uint32_t order)
{
	if (order == 0)
		return block_share(answer->blocks, 0, row->sides[0]);
	if (order != 1 || !row->sides[0] || !row->sides[1])
		return -1;
	double change = average_change(row);

	return GREATER(change, -change);
}

static void rank_blocks(struct blocks_reply *answer)
{
	const cJSON *params = answer->call->params;
	uint32_t order = params_count(params, "order", NO_ID);

	vec_each (row, &answer->blocks->rows) {
		double old = block_share(answer->blocks, 0, row->sides[0]);
		double new = block_share(answer->blocks, 1, row->sides[1]);

		if (flow_params_pass(params, row->status, GREATER(old, new)))
			vec_push(answer->call->pool, &answer->ranked,
				 (struct ranked_block){rank_of(answer, row, order),
						       GREATER(old, new), row});
	}
	vec_sort(&answer->ranked, compare_ranked_blocks);
	for (uint32_t side = 0; side < FLOW_SIDES; side++)
		vec_each (block, &answer->blocks->sides[side].blocks)
			answer->sums_of_averages[side] += block_average(block);
}

static struct error *refuse(const struct run *run)
{
	vec_each (event, &run->profile->header.events)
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
	rank_blocks(&answer);

	struct page page = query_params_page(call->params, answer.ranked.count);

	reply_flow(call->result, blocks->flow);
	json_bool(call->result, "has_cycles", blocks->has_cycles);
	json_uint(call->result, "count", answer.ranked.count);
	json_array(call->result, "rows");
	for (size_t i = page.first; i < page.end; i++) {
		job_poll();
		reply_row(&answer, answer.ranked.items[i].row);
	}
	json_end_array(call->result);
	return NULL;
}

METHOD(blocks, handle_blocks);
