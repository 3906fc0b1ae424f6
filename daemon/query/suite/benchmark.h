/*
 * One benchmark as a selection. A harness runs for a set time, so its samples do not say what a
 * unit of work costs. The figure that it printed does, and the samples say how that cost divides.
 */
#pragma once

#include "query/query.h"

/* Sets the run's `figures`, and its `time` to when they were measured. */
void benchmark_place(struct pool *pool, struct run *run, const char *name);
/*
 * For a run with no samples in that time: has all its samples stand in, since a total needs some to
 * rest on. Returns false if it has no printed total.
 */
bool benchmark_widen(struct run *run);
/* What the costs of a run with figures are divided by. */
double benchmark_work(const struct run *run);

/* The mean of the figures that the runs of a side printed. */
double benchmark_mean_printed_cost(const struct query *query, uint32_t side);
/* The mean of a run's figures, less the time in which other programs had the CPU. */
double benchmark_own_cost(const struct run *run);
/* Whether the query is about a benchmark with figures of this kind. */
bool benchmark_is_of_kind(const struct query *query, enum figure_kind kind);
/* Whether the total of each run is its printed figure, and so has no sampling error. */
bool benchmark_sets_totals(const struct query *query);
/* Whether some run has samples that are not the benchmark's, so that only its total counts. */
bool benchmark_is_mixed(const struct query *query);
/* Whether periods are in the unit of a printed cost, which is none of time. */
bool benchmark_has_own_unit(const struct query *query);
/* Whether the first side's periods are nanoseconds. */
bool query_is_in_time(const struct query *query);
