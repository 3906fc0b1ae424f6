/* The parts of a reply that all queries share. `weights` has one for each run of the query. */
#pragma once

#include "query/judge/judge.h"
#include "server/rpc/json_writer.h"

/* What a diff adds to its totals. */
struct totals_extra {
	const struct family *family;
	const double *unpaired; /* by side, or NULL */
};

/* `sides`, `other_events` and `snapshot`. `extra` can be NULL. */
void reply_query(struct json_writer *json, const struct query *query,
		 const struct totals_extra *extra);

/* Of two or more sides, `noise`: "runs" only if that holds for every comparison. */
void reply_noise_basis(struct json_writer *json, const struct query *query);

/* The sum of a side's periods as the mean of a run: exact for one run. */
void reply_period(struct json_writer *json, const char *key, const struct query *query,
		  uint32_t side, struct weight sum);
/* A cell's `samples`, `period` and `share`. */
void reply_figures(struct json_writer *json, const struct query *query, uint32_t side,
		   const struct weight *weights);
/* The change as measured; null where time stands against a count. */
void reply_change(struct json_writer *json, const char *key, const struct query *query,
		  uint32_t side, const struct weight *weights);
/* After the first side: `change`, `delta` and `ratio`; with a `family`, also `significant`,
 * `interval`, `judged_change` and `margin`. */
void reply_comparison(struct json_writer *json, const struct query *query, uint32_t side,
		      const struct weight *weights, const struct family *family);
/* `match`: null unless two sides have samples. */
void reply_match(struct json_writer *json, const struct query *query, enum reason reason,
		 const struct weight *weights);

/* As a side in the functions below: the last that has the thing, as in a row's own keys. */
#define LAST_SIDE NO_ID

enum function_keys {
	WITH_DSO = 1,
	WITH_DEFINITION = 2, /* `file` and `line` of the definition, where they are known */
};

/* `symbol`, and where they apply `signature` and `inlined`. Nothing if the side lacks it. */
void reply_function(struct json_writer *json, struct query *query, uint32_t function, uint32_t side,
		    unsigned with);
/* `file`. */
void reply_file(struct json_writer *json, const struct query *query, uint32_t file, uint32_t side);
/* `file` and `line`. */
void reply_line(struct json_writer *json, const struct query *query, uint32_t line, uint32_t side);
/* `status`, if it is known what became of the line between the sides. */
void reply_line_status(struct json_writer *json, const struct query *query, uint32_t line);
/* One line of a text. Nothing if `text` is NULL or has no such line. */
void reply_source_line(struct json_writer *json, const char *key, const struct source_text *text,
		       uint32_t number);
/* A hash of what can change between two pages: the files, and the binaries found for them. */
uint64_t reply_snapshot(const struct query *query);
