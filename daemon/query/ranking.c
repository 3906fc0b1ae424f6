#include "query/ranking.h"

#include "base/job.h"
#include "query/calltree/outer_frames.h"
#include "query/frozen.h"

struct ranked_row {
	bool leads;
	double rank, weight;
	uint32_t row;
};

static double largest_share(const struct query *query, const struct weight *weights)
{
	double largest = 0;

	for (uint32_t side = 0; side < query->side_count; side++) {
		double share = query_share(query, side, query_sum(query, side, weights));

		largest = GREATER(largest, share);
	}
	return largest;
}

/* Rows are numbered in the order of the files, so ties fall the same way each time. */
static int compare_ranked(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;

	if (a->leads != b->leads)
		return COMPARE(b->leads, a->leads);
	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->row, b->row);
}

static double rank_of(const struct query *query, const struct ranking *ranking,
		      const struct weight *weights)
{
	if (ranking->by == RANK_BY_FIRST_SIDE)
		return (double)query_sum(query, 0, weights).period;
	if (ranking->by == RANK_PAIRS_FIRST)
		return compare_sides_present(query, weights) > 1;
	return compare_rank(query, ranking->side, weights, &ranking->computation);
}

static bool is_significant(const struct family *family, const struct weight *weights)
{
	for (uint32_t side = 1; side < family->query->side_count; side++)
		if (judge_row(family, side, weights).significant)
			return true;
	return false;
}

static bool name_has(const struct query *query, uint32_t function, const char *part)
{
	for (uint32_t side = 0; function != NO_ID && side < query->side_count; side++) {
		const struct name_entry *entry =
			query->pairs.functions.items[function].sides[side].entry;

		if (entry && entry->name && strcasestr(entry->name, part))
			return true;
	}
	return false;
}

struct ranking_order {
	const struct judged_table *judged;
	const struct ranking *ranking;
};

static struct error *sort_rows(struct pool *pool, void *context, const void **out)
{
	const struct judged_table *judged = ((const struct ranking_order *)context)->judged;
	const struct ranking *ranking = ((const struct ranking_order *)context)->ranking;
	const struct table *table = judged->table;
	const struct query *query = table->query;
	VEC(struct ranked_row) ranked = {0};
	id_vec *rows = pool_new(pool, id_vec);

	for (uint32_t row = 0; row < table->rows.count; row++) {
		const struct weight *weights = table_ranked_weights(table, row);
		double share = largest_share(query, weights);

		job_poll_at(row);
		if (ranking->name_part &&
		    !name_has(query, table_row_function(table, row), ranking->name_part))
			continue;
		if (share < ranking->least_share ||
		    (ranking->only_pairs && (!query_sum(query, 0, weights).samples ||
					     compare_sides_present(query, weights) < 2)))
			continue;
		vec_push(query->pool, &ranked,
			 (struct ranked_row){ranking->significant_first &&
						     is_significant(&judged->family, weights),
					     rank_of(query, ranking, weights), share, row});
	}
	vec_sort(&ranked, compare_ranked);
	vec_each (item, &ranked)
		vec_push(pool, rows, item->row);
	*out = rows;
	return NULL;
}

id_vec rank_rows(const struct judged_table *judged, const struct ranking *ranking)
{
	const struct query *query = judged->table->query;
	struct memo_key key = query_key(query);

	memo_key_add(&key, judged->table->keys);
	memo_key_add(&key, judged->table->children);
	memo_key_add(&key, ranking->by);
	memo_key_add(&key, ranking->computation.compute);
	memo_key_add(&key, ranking->computation.old_weight);
	memo_key_add(&key, ranking->computation.new_weight);
	memo_key_add(&key, ranking->side);
	memo_key_add(&key, ranking->significant_first);
	memo_key_add(&key, ranking->least_share);
	memo_key_add(&key, ranking->only_pairs);
	memo_key_add_text(&key, ranking->name_part);
	id_vec rows = *(const id_vec *)memo_value(memo_require(
		query->pool, &key, sort_rows, &(struct ranking_order){judged, ranking}));

	vec_unshare(query->pool, &rows);
	return rows;
}

size_t drop_outer_frames(const struct table *table, id_vec *rows)
{
	size_t kept = 0, count = rows->count;

	/* By line or by binary, a row is not the function that hands the cost on. */
	if (!table->children || !(table->keys & KEY_SYMBOL) ||
	    table->keys & (KEY_SRCFILE | KEY_SRCLINE))
		return 0;
	const bool *is_outer = outer_frames_find(table->query);

	vec_each (row, rows) {
		uint32_t function = table_row_function(table, *row);

		if (function == NO_ID || !is_outer[function])
			rows->items[kept++] = *row;
	}
	rows->count = kept;
	return count - kept;
}

const double *unpaired_shares(const struct table *table)
{
	const struct query *query = table->query;
	double *shares = pool_new_array(query->pool, double, query->side_count);

	for (size_t row = 0; row < table->rows.count; row++)
		if (compare_sides_present(query, table_ranked_weights(table, row)) == 1)
			for (uint32_t side = 0; side < query->side_count; side++)
				shares[side] += query_share(
					query, side,
					query_sum(query, side, table_self_weights(table, row)));
	return shares;
}
