/* What the samples of a pprof profile refer to: locations, functions, mappings and strings. */
#pragma once

#include "base/buffer.h"
#include "query/query.h"

struct pprof_tables;

/* Entries are added to `profile`, as fields of the outermost message. */
struct pprof_tables *pprof_tables_create(struct query *query, struct buffer *profile);
uint32_t pprof_tables_string(struct pprof_tables *tables, const char *text);
/* The id of a frame's location. */
uint32_t pprof_tables_location(struct pprof_tables *tables, const struct run *run, uint32_t frame);
/* Adds the mappings and the strings. */
void pprof_tables_finish(struct pprof_tables *tables);
