/* The matcher. A false pair is worse than none, so what is ambiguous stays unpaired. */
#pragma once

#include "query/query.h"

/* Once the dsos are bound. */
void match_binaries(struct query *query);
/* Once they are named. */
struct error *match_functions_and_lines(struct query *query);

/* The rest is for what has things of its own to pair, such as streams. */

/* Something that waits for a partner. */
struct match_item {
	uint64_t key; /* in this round; 0 sits it out */
	void *thing;
};

typedef VEC(struct match_item) match_item_vec;

/* Calls `join` for each key that exactly one of `old` and exactly one of `new` have. */
void match_unique_keys(struct pool *pool, const match_item_vec *old, const match_item_vec *new,
		       void (*join)(void *context, void *old, void *new), void *context);
/* Calls `join` for each two that score above 0 together, and better than with any other. */
void match_best_scores(struct pool *pool, const match_item_vec *old, const match_item_vec *new,
		       double (*score)(void *context, void *old, void *new),
		       void (*join)(void *context, void *old, void *new), void *context);
/* Likewise, among those that have one key. It sorts the lists. */
void match_best_of_each_key(struct pool *pool, match_item_vec *old, match_item_vec *new,
			    double (*score)(void *context, void *old, void *new),
			    void (*join)(void *context, void *old, void *new), void *context);

/* False unless both are at hand. */
bool match_is_one_build(const struct binary *a, const struct binary *b);

/* The path of a file below its compilation folder, which two build trees have in common. */
const char *path_in_build_tree(const struct source_file *file);

/* A source file that a side refers to. */
struct file_use {
	uint32_t side;
	struct binary *binary;
	const struct source_file *file;
};

typedef VEC(struct file_use) file_use_vec;

struct error *match_open_sources(struct query *query);
/* Fails on a revision that no repository of the sources has. */
struct error *match_check_sources(struct query *query);
/* Gives a pair to each of the files that has none yet. */
void match_files(struct query *query, const file_use_vec *uses);
/* Of a file that match_files() has seen. */
uint32_t match_file_pair(const struct query *query, uint32_t side, const struct source_file *file);
/* Gives every position of the query's names a pair; the files first, as functions pair through
 * them. */
void match_sampled_files(struct query *query);
void match_sampled_lines(struct query *query);
