/* The matcher. A false pair is worse than none, so what is ambiguous stays unpaired. */
#pragma once

#include "query/query.h"

/* Pairs the binaries. Call it after stage_bind(). */
void match_binaries(struct query *query);
/* Pairs the functions, and with NEED_LINES the files and lines. Call it after stage_name(). */
struct error *match_functions_and_lines(struct query *query);

/* Makes the index of names now, so that all forks share it. */
void pairs_index_names(struct query *query);
/* Pairs to which files and lines can be added. The binaries and functions stay the frozen ones. */
struct pairs pairs_fork(struct pool *pool, const struct pairs *frozen, uint32_t side_count);

/* The rest is for modules that pair things of their own, such as streams. */

/* A thing that is not paired yet. */
struct match_item {
	/* Things can pair in this round only if their keys are equal, and not 0. */
	uint64_t key;
	void *thing;
};

typedef VEC(struct match_item) match_item_vec;

/* Calls `join` for each key that exactly one of `old` and exactly one of `new` have. */
void match_unique_keys(struct pool *pool, const match_item_vec *old, const match_item_vec *new,
		       void (*join)(void *context, void *old, void *new), void *context);
/*
 * Calls `join` for each two that score above 0 together, and better than with any other. If there
 * are too many to score each against each, it pairs none, and returns how many there are; else 0.
 */
size_t match_best_scores(struct pool *pool, const match_item_vec *old, const match_item_vec *new,
			 double (*score)(void *context, void *old, void *new),
			 void (*join)(void *context, void *old, void *new), void *context);
/* As match_best_scores(), among those that have one key. It sorts the lists. */
size_t match_best_of_each_key(struct pool *pool, match_item_vec *old, match_item_vec *new,
			      double (*score)(void *context, void *old, void *new),
			      void (*join)(void *context, void *old, void *new), void *context);
/* Warns unless `skipped`, as those two return it, is 0. `what` is a plural noun. */
void warn_of_pairing_limit(const struct query *query, size_t skipped, const char *what);

/* Whether two binaries are the same build. False if either is NULL. */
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
const struct source *match_source_of(const struct query *query, struct file_member *member,
				     uint32_t side);
/* Warns of whatever spoils the comparison of a file's texts on two sides. */
void match_warn_of_sources(struct query *query, uint32_t file, uint32_t first, uint32_t side);
/* Gives a pair to each of the files that has none yet. */
void match_files(struct query *query, const file_use_vec *uses);
/* Gives the scripts that only the first side or only `side` has named their file on the other. */
void match_script_counterparts(struct query *query, uint32_t side);
/* The pair id of a file that match_files() has been given. */
uint32_t match_file_pair(const struct query *query, uint32_t side, const struct source_file *file);
/*
 * These two pair the files and the lines that the query has frames in. Files come before functions,
 * which can pair by their declarations.
 */
void match_sampled_files(struct query *query);
void match_sampled_lines(struct query *query);
