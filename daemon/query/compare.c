#include "query/compare.h"

#include <math.h>

static bool parse_weights(const char *text, struct computation *out)
{
	char *end;

	out->old_weight = (double)strtol(text, &end, 10);
	if (*end != ',')
		return false;
	out->new_weight = (double)strtol(end + 1, &end, 10);
	return !*end && out->old_weight != 0 && out->new_weight != 0;
}

struct error *computation_parse(const char *text, struct computation *out)
{
	static const char *const names[] = {[COMPUTE_CHANGE] = "change",
					    [COMPUTE_DELTA] = "delta",
					    [COMPUTE_DELTA_ABS] = "delta-abs",
					    [COMPUTE_RATIO] = "ratio"};

	for (enum compute compute = 0; compute < COUNT_OF(names); compute++) {
		*out = (struct computation){.compute = compute};
		if (same_text(text, names[compute]))
			return NULL;
	}
	out->compute = COMPUTE_WDIFF;
	if (starts_with(text, "wdiff:") && parse_weights(text + strlen("wdiff:"), out))
		return NULL;
	return error_new(ERROR_INVALID_PARAMS,
			 "compute `%s` is not valid; choose change, delta, delta-abs, ratio, or "
			 "wdiff:W1,W2 with whole weights other than 0",
			 text);
}

bool compare_has_one_unit(const struct query *query, uint32_t side)
{
	return event_unit(query->sides[side].runs->event) == event_unit(query->runs->event);
}

bool compare_all_have_one_unit(const struct query *query)
{
	for (uint32_t side = 1; side < query->side_count; side++)
		if (!compare_has_one_unit(query, side))
			return false;
	return true;
}

double compare_cost(const struct query *query, uint32_t side, const struct weight *weights)
{
	return query_mean_period(query, side, query_sum(query, side, weights));
}

double compare_change(const struct query *query, uint32_t side, const struct weight *weights)
{
	if (!compare_has_one_unit(query, side))
		return compare_delta(query, side, weights) / 100 *
		       query_mean_period(query, 0, query_total(query, 0));
	return compare_cost(query, side, weights) - compare_cost(query, 0, weights);
}

double compare_delta(const struct query *query, uint32_t side, const struct weight *weights)
{
	return query_share(query, side, query_sum(query, side, weights)) -
	       query_share(query, 0, query_sum(query, 0, weights));
}

double compare_ratio(const struct query *query, uint32_t side, const struct weight *weights)
{
	double old = compare_cost(query, 0, weights);

	return old > 0 && compare_has_one_unit(query, side)
		       ? compare_cost(query, side, weights) / old
		       : NAN;
}

double compare_wdiff(const struct query *query, uint32_t side, const struct weight *weights,
		     const struct computation *computation)
{
	return compare_cost(query, side, weights) * computation->new_weight -
	       compare_cost(query, 0, weights) * computation->old_weight;
}

double compare_rank(const struct query *query, uint32_t side, const struct weight *weights,
		    const struct computation *computation)
{
	switch (computation->compute) {
	case COMPUTE_DELTA:
		return compare_delta(query, side, weights);
	case COMPUTE_DELTA_ABS:
		return fabs(compare_delta(query, side, weights));
	case COMPUTE_RATIO:
		return fmax(compare_ratio(query, side, weights), -1);
	case COMPUTE_WDIFF:
		return compare_wdiff(query, side, weights, computation);
	default:
		return fabs(compare_change(query, side, weights));
	}
}

uint32_t compare_sides_present(const struct query *query, const struct weight *weights)
{
	uint32_t present = 0;

	for (uint32_t side = 0; side < query->side_count; side++)
		present += query_sum(query, side, weights).samples > 0;
	return present;
}
