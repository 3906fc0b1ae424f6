#include "query/annotate/hunks.h"

#include <math.h>

#include "base/hash.h"
#include "query/compare.h"

struct hunk_costs hunk_costs_for(struct ledger *ledger)
{
	struct pool *pool = ledger->query->pool;

	return (struct hunk_costs){ledger, .of_place.pool = pool, .of_line.pool = pool};
}

static uint32_t find_hunk(struct hunk_costs *hunks, const struct line_pair *line)
{
	struct query *query = hunks->ledger->query;
	enum line_side side = line->sides[1] == NO_ID ? LINE_OLD : LINE_NEW;
	struct changed_run run = line_map_run_at(pairs_line_map(query, line->file, 1), side,
						 line->sides[side == LINE_NEW]);
	uint32_t last = GREATER(run.line_before + run.line_count, 1);
	uint32_t id = idmap_get_or_put(&hunks->of_place, pack_ids(line->file, run.line_before),
				       (uint32_t)hunks->list.count);

	if (id == hunks->list.count)
		vec_push(query->pool, &hunks->list,
			 (struct hunk_cost){ledger_account(hunks->ledger), line->file,
					    LESSER(run.line_before + 1, last), .last_line = last});
	return id;
}

uint32_t hunk_costs_of_line(struct hunk_costs *hunks, uint32_t line)
{
	const struct pairs *pairs = &hunks->ledger->query->pairs;

	if (line == NO_ID || pairs->lines.items[line].status == LINE_UNCHANGED)
		return NO_ID;
	uint32_t id = idmap_get(&hunks->of_line, line);

	if (id == NO_ID) {
		id = find_hunk(hunks, &pairs->lines.items[line]);
		idmap_put(&hunks->of_line, line, id);
	}
	return id;
}

struct ranked_hunk {
	bool significant;
	double size;
	uint32_t id;
};

static int compare_hunks(const void *left, const void *right)
{
	const struct ranked_hunk *a = left, *b = right;

	if (a->significant != b->significant)
		return COMPARE(b->significant, a->significant);
	return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->id, b->id);
}

id_vec hunk_costs_rank(const struct hunk_costs *hunks, const struct family *family)
{
	const struct query *query = hunks->ledger->query;
	VEC(struct ranked_hunk) ranked = {0};
	id_vec order = {0};

	for (uint32_t id = 0; id < hunks->list.count; id++) {
		const struct weight *weights =
			ledger_cost(hunks->ledger, hunks->list.items[id].account).inclusive;

		vec_push(query->pool, &ranked,
			 (struct ranked_hunk){judge_row(family, 1, weights).significant,
					      fabs(compare_change(query, 1, weights)), id});
	}
	vec_sort(&ranked, compare_hunks);
	vec_each (hunk, &ranked)
		vec_push(query->pool, &order, hunk->id);
	return order;
}
