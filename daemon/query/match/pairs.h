/*
 * What the matcher found. A "pair" is one thing across all the sides of a query, with a member for
 * each side; a side that lacks it has a zeroed member. Its place in its list is its pair id.
 */
#pragma once

#include "profile/names.h"
#include "source/diff/line_map.h"
#include "source/source.h"

struct query;

/* Weaker reasons come later, so the greatest one speaks for a row. */
enum reason {
	REASON_ADDRESS,
	REASON_NAME,
	REASON_BINARY,
	REASON_CLONE,
	REASON_LINE,
	REASON_INLINED,
	REASON_EDITED_LINE,
	REASON_DECLARATION,
	REASON_CODE,
	REASON_POOLED, /* several functions, which could not be paired one to one */
	REASON_MANUAL,
};

struct binary_member {
	const char *name, *path;
};

struct binary_pair {
	struct binary_member *sides;
	bool renamed;
	bool rebuilt; /* two sides have different builds of it */
};

struct function_member {
	const struct name_entry *entry;
	struct binary *binary; /* NULL if it is not at hand */
	const char *dso;
	bool inlined; /* the query saw it only as an inlined copy */
};

/* Each binary pair also has one for all its code without a name. */
struct function_pair {
	struct function_member *sides;
	uint32_t binary;
	enum reason reason;
	bool unfolded; /* its inlined copies count as itself, and not as their hosts */
	bool hidden;   /* by the filters `dsos` and `symbols` */
};

struct file_member {
	const struct source_file *file;
	struct binary *binary;
	const char *path; /* after the source map */
	/* On first use: see pairs_source() and pairs_line_map(). */
	const struct source *source;
	const struct line_map *map;
	bool map_is_known;
	size_t warning; /* 1 + the place of the warning about its text; 0 if it has none */
};

struct file_pair {
	struct file_member *sides;
};

struct line_pair {
	uint32_t file;
	uint32_t *sides; /* its number on each side, sampled there or not; NO_ID if it has none */
	enum line_status status;
	bool mapped; /* false if no line map was at hand, and so equal numbers pair */
};

struct labels;
struct short_names;

struct pairs {
	VEC(struct binary_pair) binaries;
	VEC(struct function_pair) functions;
	VEC(struct file_pair) files;
	VEC(struct line_pair) lines;

	/* Only match/ uses these. */
	struct source_origin **origins; /* by side */
	const char **places;   /* likewise: the folder or revision of its sources, or NULL */
	bool *sought_revision; /* likewise */
	struct interner file_keys, line_keys;
	id_vec file_of_key;
	bool shares_lines;	/* `lines` and `line_keys` are still those of a frozen query */
	size_t inherited_lines; /* so many lines have the `sides` of one */
	struct labels *labels;
	const char **label_of_function;
	struct short_names *short_names;
};

const char *reason_name(enum reason reason);

/*
 * Threads are named after their program, so renaming it renames them. Returns what the thread
 * `comm` of `side` is called on the side `other`.
 */
const char *pairs_comm_on(const struct query *query, uint32_t side, const char *comm,
			  uint32_t other);

/* The member of the last side that has the function: pairs are named after it. */
const struct function_member *pairs_last_function(const struct query *query, uint32_t function);
/*
 * The shortest name that no other function of the query has: `work`, else `work(int)`, else
 * `helper@app.c`, and so on. For code with no name, its binary in brackets.
 */
const char *pairs_label(struct query *query, uint32_t function);
/* Whether another function of its binary prints the same. */
bool pairs_name_is_shared(struct query *query, uint32_t function);
/* False for one that is always inlined, and stays folded. */
bool pairs_function_has_steps(const struct query *query, uint32_t function);
/*
 * The functions that have this name, signature, symbol or label on any side, in id order. Among
 * template arguments, "..." fits anything. If none has it, `name` can lack scopes, generic
 * arguments and parameters, provided that it then fits only instances or overloads of one function.
 */
id_vec pairs_functions_ever_called(struct query *query, const char *name);
/*
 * As pairs_functions_ever_called(), but a name from an earlier side counts only if no function has
 * it on its last side.
 */
id_vec pairs_functions_called(struct query *query, const char *name);
/* The functions that a short name fits, even if they are not all instances of one. */
id_vec pairs_functions_short_for(struct query *query, const char *name);

/* The last side that has the file, or the line. */
uint32_t pairs_last_side_of_file(const struct query *query, uint32_t file);
uint32_t pairs_last_side_of_line(const struct query *query, uint32_t line);
/* Why the sides of a line pair. */
enum reason pairs_line_reason(const struct query *query, uint32_t line);

/* A side's text of a file; SOURCE_MISSING too if the side lacks the file. Warns of nothing. */
const struct source *pairs_source(struct query *query, uint32_t file, uint32_t side);
/* The git revision that was given or found for the side; NULL for a folder or a work tree. */
const char *pairs_revision(const struct query *query, uint32_t side);
/* The user's folder that `compare` built a version of for this side; NULL for other recordings. */
const char *pairs_project_root(const struct query *query, uint32_t side);
/* The path to show: where a folder that was given has the file, else as source_locate() says. */
const char *pairs_shown_path(const struct query *query, struct file_member *member, uint32_t side);
/* Warns `stale-source` if that text is stale, and `missing-source` if there is none. */
void pairs_warn_of_source(struct query *query, uint32_t file, uint32_t side);
/* Likewise for each side whose text is compared with another's. */
void pairs_warn_of_comparison(struct query *query, uint32_t file);
/*
 * From the file on the first side that has it (LINE_OLD) to the file on `side` (LINE_NEW). NULL if
 * line numbers stand as they are: it is one build, or a text is not to be had or trusted.
 */
const struct line_map *pairs_line_map(struct query *query, uint32_t file, uint32_t side);
/* Whether the file's line numbers are known to be comparable, with or without a map. */
bool pairs_lines_are_known(struct query *query, uint32_t file, uint32_t side);
/* The pair of a line of a side, which is added if need be. */
uint32_t pairs_line(struct query *query, uint32_t file, uint32_t side, uint32_t number);
