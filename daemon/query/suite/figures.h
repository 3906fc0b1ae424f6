/* Reads what the recorded programs printed of their own speed. proto/figures.h has the format. */
#pragma once

#include "proto/figures.h"
#include "query/request.h"
#include "query/time_filter.h"

/* One measurement of one benchmark. */
struct figure {
	enum figure_kind kind;
	struct time_range time; /* empty if it is not known */
	double cost;
	const char *name;
};

typedef VEC(struct figure) figure_vec;

/* Those of the benchmark `name`, or all if that is NULL. Damaged lines are left out. */
figure_vec figures_of(struct pool *pool, const struct profile *profile, const char *name);
/* The benchmarks that any run of the request has, in the order in which they first come. */
text_vec figures_names(struct pool *pool, const struct query_request *request);
/* How many runs of a side have the benchmark. */
size_t figures_count_runs(struct pool *pool, const struct side_request *side, const char *name);

/* A time or a rate in the output of a program, which nobody asked perfq to read. */
struct sighting {
	bool is_rate;
	double value;
	const char *pattern, *line;
};

typedef VEC(struct sighting) sighting_vec;

sighting_vec sightings_of(struct pool *pool, const struct profile *profile);
