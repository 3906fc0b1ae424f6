/*
 * A hybrid CPU counts one event on each kind of core, as cpu_atom/cycles/ and cpu_core/cycles/.
 * Either twin alone misses whatever ran on the other cores, so a query joins them.
 */
#pragma once

#include "query/query.h"

/* The recording's events that are twins of this one, itself included. Empty if it has none. */
id_vec twins_of(struct pool *pool, const struct profile *profile, const struct event *event);
/* The event that twins make together, named without a kind of core. */
const struct event *twins_joined_event(struct pool *pool, const struct event *twin);
/*
 * `by_event` is an index's list. Without `with_columns` the result has only groups, as copying the
 * samples is then wasted.
 */
const struct event_samples *twins_joined_samples(struct pool *pool, const id_vec *twins,
						 const struct event_samples *by_event,
						 bool with_columns);
