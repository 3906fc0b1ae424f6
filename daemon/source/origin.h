/* The inside of `struct source_origin`, for the files that implement source.h. */
#pragma once

#include "base/interner.h"
#include "source/fit.h"
#include "source/folder.h"
#include "source/revision.h"
#include "source/revision_finder.h"
#include "source/source.h"

struct prefix_rule {
	const char *from, *to;
};

/* What the search of one repository gave. */
struct searched_repository {
	const char *root;
	const struct revision_finding *finding;
	struct revision *revision; /* NULL if no commit was taken */
};

/* A file as it is kept with its binary, or else as it is on disk. */
struct local_source {
	struct source source;
	struct text_fit fit;
	bool predates_build; /* it is kept, or no newer than the binary */
	/* A text that predates the build does not fit: the binary is a copy, and its time false. */
	bool belies_times;
};

struct source_origin {
	struct pool *pool;
	const struct source_origin *parent; /* whose `paths` and `locals` hold here too; or NULL */
	const char *place, *cwd;
	const char *build_root; /* of the private tree in which the code was built, or NULL */
	VEC(struct prefix_rule) rules;
	struct folder folder;	   /* its path is NULL unless the place is one */
	struct revision *revision; /* likewise */

	struct idmap path_ids, local_ids; /* by origin_key() */
	VEC(const char *) paths;
	VEC(struct local_source *) locals;
	struct interner folders;
	VEC(struct work_tree_place) work_trees; /* by folder */
	struct idmap head_ids;			/* by the hash of a root */
	VEC(struct revision *) heads;

	VEC(struct searched_repository) searched;
	bool distrusts_times;
};

uint64_t origin_key(const struct binary *binary, const struct source_file *file);
/* The top of the work tree that holds the file, or NULL. `*below` is its path from there. */
const char *origin_work_tree(struct source_origin *origin, const char *path, const char **below);
/* As source_locate(), but without reading the binary: for a text that will be checked later. */
const char *origin_guess_path(struct source_origin *origin, struct binary *binary,
			      const struct source_file *file);
struct sought origin_sought(struct source_origin *origin, const char *path, struct binary *binary,
			    const struct source_file *file);

const struct local_source *origin_local(struct source_origin *origin, struct binary *binary,
					const struct source_file *file);
/* Whether it is not kept, and is newer on disk than the binary. Reads no debug information. */
bool origin_was_modified(struct source_origin *origin, struct binary *binary,
			 const struct source_file *file);
/* Whether the local text is taken without a look at the history. */
bool origin_is_settled(const struct source_origin *origin, const struct local_source *local);
