#include "query/annotate/line_rows.h"

#include <math.h>

#include "query/compare.h"

/* Past this many lines that are gone, the search for a neighbour takes ever longer strides. */
enum {
	SHORT_STRIDES = 64
};

/* The counterpart of the line, or else of one before it. */
static uint32_t nearest_counterpart(const struct line_map *map, enum line_side from, uint32_t line)
{
	for (uint32_t tried = 0, stride = 1; map && line; tried++) {
		uint32_t counterpart = line_map_follow(map, from, line).counterpart;

		if (counterpart)
			return counterpart;
		stride *= tried < SHORT_STRIDES ? 1 : 2;
		line -= LESSER(stride, line);
	}
	return GREATER(line, 1);
}

struct line_row line_row_of(struct query *query, uint32_t line, uint32_t side)
{
	const struct line_pair *pair = &query->pairs.lines.items[line];
	struct line_row row = {line, NO_ID, pair->sides[side], .place = pair->sides[side]};
	uint32_t own = side;

	if (row.number == NO_ID) {
		own = pairs_last_side_of_line(query, line);
		row.tie = pair->sides[own];
		/* Line maps lead from the first side to the others. */
		row.place = nearest_counterpart(
			pairs_line_map(query, pair->file, side), LINE_OLD,
			nearest_counterpart(pairs_line_map(query, pair->file, own), LINE_NEW,
					    row.tie));
	}
	row.text = pairs_source(query, pair->file, own)->text;
	row.number_in_text = pair->sides[own];
	return row;
}

void line_row_follow(struct line_row *row, const struct line_map *map,
		     const struct source_text *buffer)
{
	if (row->number != NO_ID) {
		struct line_fate fate = map ? line_map_follow(map, LINE_OLD, row->number)
					    : (struct line_fate){.counterpart = row->number};

		row->edited = fate.status != LINE_UNCHANGED;
		if (fate.status == LINE_REMOVED || fate.counterpart > buffer->line_count) {
			row->tie = row->number;
			row->number = NO_ID;
		} else {
			row->number = row->number_in_text = fate.counterpart;
			row->text = buffer;
		}
	}
	row->place = nearest_counterpart(map, LINE_OLD, row->place);
	row->place = LESSER(row->place, GREATER(buffer->line_count, 1));
}

static int line_row_compare(const void *left, const void *right)
{
	const struct line_row *a = left, *b = right;

	if (a->section != b->section)
		return COMPARE(a->section, b->section);
	if (a->place != b->place)
		return COMPARE(a->place, b->place);
	return a->tie != b->tie ? COMPARE(a->tie, b->tie) : COMPARE(a->line, b->line);
}

double largest_mean_period(const struct query *query, const struct weight *weights)
{
	double largest = 0;

	for (uint32_t side = 0; side < query->side_count; side++)
		largest = fmax(largest,
			       query_mean_period(query, side, query_sum(query, side, weights)));
	return largest;
}

/* A row's heat is its cost, or in a comparison the size of its change. */
static double heat_of(const struct ledger *ledger, const struct line_row *row, bool inclusive)
{
	const struct query *query = ledger->query;
	struct cost cost = ledger_cost(ledger, row->account);
	const struct weight *weights = inclusive ? cost.inclusive : cost.self;

	return query->side_count == 1 ? largest_mean_period(query, weights)
				      : fabs(compare_change(query, query->side_count - 1, weights));
}

static int compare_heat(const void *left, const void *right)
{
	const struct line_row *a = left, *b = right;

	for (size_t i = 0; i < COUNT_OF(a->heat); i++)
		if (a->heat[i] != b->heat[i])
			return COMPARE(b->heat[i], a->heat[i]);
	return line_row_compare(a, b);
}

void line_rows_sort(line_row_vec *rows, const struct ledger *ledger, enum line_order order)
{
	if (order == ORDER_OF_FILE) {
		vec_sort(rows, line_row_compare);
		return;
	}
	vec_each (row, rows) {
		row->heat[0] = heat_of(ledger, row, order == ORDER_BY_INCLUSIVE);
		row->heat[1] = heat_of(ledger, row, order != ORDER_BY_INCLUSIVE);
	}
	vec_sort(rows, compare_heat);
}

enum reason line_row_reason(const struct query *query, const struct line_row *row)
{
	return row->line == NO_ID ? REASON_NAME : pairs_line_reason(query, row->line);
}

void line_rows_warn(struct query *query, uint32_t file, uint32_t side)
{
	pairs_warn_of_source(query, file, side);
	pairs_warn_of_comparison(query, file);
}

struct family line_rows_family(const struct ledger *ledger, const line_row_vec *rows)
{
	const struct query *query = ledger->query;
	struct weight *weights =
		pool_new_array(query->pool, struct weight, rows->count * query->run_count);

	for (size_t i = 0; i < rows->count; i++)
		weights_add(weights + i * query->run_count,
			    ledger_cost(ledger, rows->items[i].account).inclusive,
			    query->run_count);
	return family_of(query, weights, rows->count, true);
}
