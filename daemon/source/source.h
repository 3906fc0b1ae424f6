/* Finds the text that a binary was built from, and says how far to trust it. */
#pragma once

#include "base/warnings.h"
#include "source/text.h"
#include "symbols/dwarf/functions.h"

/* A private tree in which the code was built, in place of the user's own folder. */
struct build_tree {
	const char *root, *user_root;
	const char *generated; /* what the build made there, a path on each line; or NULL */
};

/* With all members zero, sources are read where the debug information says. */
struct source_options {
	const char *place;	       /* an absolute folder, a git revision, or NULL */
	const char *cwd;	       /* for relative paths, and sources in no repository */
	const char *const *source_map; /* FROM=TO; the longest FROM wins */
	size_t source_map_count;
	struct build_tree built_in; /* its files go by the names of the user's own */
};

/* Where one side's sources are. For one thread at a time. */
struct source_origin;

/* Copies the options. Fails on a folder that is none, and on a malformed FROM=TO. */
struct error *source_origin_create(struct pool *pool, const struct source_options *options,
				   struct source_origin **out);
/* One that carries on from all that `frozen` has found. That is only read, and must outlast it. */
struct source_origin *source_origin_fork(struct pool *pool, const struct source_origin *frozen);
/* A path of the debug information, after the source map. Lasts as long as the origin. */
const char *source_origin_map_path(struct source_origin *origin, const char *path);
/*
 * Where the file is on this machine: at its mapped path, or else in the current folder, beside the
 * binary or in the work tree of either. If it is nowhere, the mapped path. Lasts likewise.
 */
const char *source_locate(struct source_origin *origin, struct binary *binary,
			  const struct source_file *file);

struct binary_file {
	struct binary *binary;
	const struct source_file *file;
};

typedef VEC(struct binary_file) binary_file_vec;

struct source_side {
	binary_file_vec files;		      /* those with samples */
	binary_file_vec files_of_later_build; /* of a side that is compared with this one */
	bool is_later;			      /* it is compared with an earlier build */
	const char *title, *option;	      /* such as "the old sources" and "--before" */
};

/*
 * For an origin with no place: looks in git for the revision that the side was built from, which
 * source_find() then reads. Call it once, before that. It warns of what it takes.
 */
void source_find_revision(struct source_origin *origin, const struct source_side *given,
			  struct warnings *warnings);
/* The revision that was given or found; NULL if the sources are in a folder or a work tree. */
const char *source_origin_revision(const struct source_origin *origin);
/* Call it after the last source_find(): fails if no repository was found to have the revision. */
struct error *source_origin_check(struct source_origin *origin);

enum source_state {
	SOURCE_MISSING,
	SOURCE_STALE, /* there is a text, but it cannot be the one that was built */
	SOURCE_TRUSTED,
};

struct source {
	enum source_state state;
	const struct source_text *text; /* NULL if missing */
	const char *path; /* where it was found (for a revision, in the work tree), or sought */
	/* What is wrong, naming the path but no option. A trusted text has one if its lines are in
	 * their places, but some seem edited. */
	const char *reason;
	const char *history;  /* a sentence on why git did not help, or NULL */
	bool names_mend;      /* the reason says what to do */
	bool postdates_build; /* it fits, but was written later, and nothing else vouches for it */
};

/*
 * What it gives lasts as long as `pool`. It fails only on a bad revision or a broken repository.
 *
 * A file that the folder or revision does not have, such as a system header, is sought where the
 * debug information says. A trusted text from there is kept with the binary, and is the answer
 * from then on, whatever becomes of the file.
 */
struct error *source_find(struct pool *pool, struct source_origin *origin, struct binary *binary,
			  const struct source_file *file, struct source *out);
/* Keeps the file with the binary if it can be trusted, whatever the origin's folder or revision.
 * Returns the kept text, held by `pool`, or NULL. */
const struct source_text *source_keep(struct pool *pool, struct source_origin *origin,
				      struct binary *binary, const struct source_file *file);

/* For a path found in a revision: its path today if git sees a rename since, and else NULL. */
const char *source_renamed_to(struct source_origin *origin, const char *path);
