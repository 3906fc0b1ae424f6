#include "query/judge/guessed_names.h"

#include <math.h>

#include "base/job.h"

static void add_reused_addresses(const struct query *query, const struct run *run, double *costs)
{
	for (size_t group = 0; group < run->samples->groups.count; group++) {
		uint32_t leaf = run->samples->groups.items[group].leaf;
		uint32_t dso = run->index->frames.items[leaf].dso;

		job_poll_at(group);
		if (!run->weights[group].period ||
		    profile_dso(run->profile, dso)->code.kind != CODE_JIT)
			continue;
		struct code_point point = run_code_point(run, leaf);

		if (point.symbol != NO_ID &&
		    binary_symbol(point.binary, point.symbol)->is_contested)
			costs[run->dsos[dso].binary] +=
				query_mean_period(query, run->side, run->weights[group]);
	}
}

struct guessed_names guessed_names_find(const struct query *query, uint32_t side)
{
	double *costs = pool_new_array(query->pool, double, query->pairs.binaries.count);
	bool has_reused = warnings_code_share(query->warnings, "reused-code") > 0;
	bool has_guess = has_reused;

	for (const struct run *run = query->runs; run < query->runs + query->run_count; run++) {
		if (run->side != 0 && run->side != side)
			continue;
		if (has_reused)
			add_reused_addresses(query, run, costs);
		for (const struct run_dso *dso = run->dsos;
		     dso < run->dsos + profile_dso_count(run->profile); dso++)
			if (dso->binding && dso->binding->verification == BINARY_UNVERIFIED) {
				costs[dso->binary] = INFINITY;
				has_guess = true;
			}
	}
	return (struct guessed_names){query, has_guess ? costs : NULL};
}

const char *guessed_names_could_change(struct guessed_names guessed, uint32_t function,
				       double change)
{
	if (!guessed.costs || function == NO_ID)
		return NULL;
	const struct query *query = guessed.query;
	double cost = guessed.costs[query->pairs.functions.items[function].binary];

	return cost > fabs(change) / 2 ? pairs_last_function(query, function)->dso : NULL;
}

const char *guessed_names_could_change_row(struct guessed_names guessed, const struct table *table,
					   size_t row, double change)
{
	if (!guessed.costs || !(table->keys & (KEY_SYMBOL | KEY_SRCFILE | KEY_SRCLINE)))
		return NULL;
	if (table_row_function(table, row) != NO_ID)
		return guessed_names_could_change(guessed, table_row_function(table, row), change);
	/* The row is a file, or a line of several functions, so it can be in any binary. */
	const char *binary = NULL;

	for (uint32_t id = 0; !binary && id < guessed.query->pairs.functions.count; id++)
		binary = guessed_names_could_change(guessed, id, change);
	return binary;
}

const char *guessed_names_could_change_total(struct guessed_names guessed,
					     const struct table *table, double change)
{
	const struct query_request *request = table->query->request;
	bool selects_by_name = request->symbols.count;
	const char *binary = NULL;

	vec_each (side, &request->sides)
		selects_by_name |= selection_filters_stacks(&side->selection);
	for (size_t row = 0; selects_by_name && !binary && row < table->rows.count; row++)
		binary = guessed_names_could_change_row(guessed, table, row, change);
	return binary;
}

const char *guessed_names_advice(struct pool *pool, const char *binary)
{
	return pool_printf(pool,
			   "The answer depends on the names of functions in %s, which are a guess. "
			   "The warnings say how to get exact names.",
			   binary);
}
