/* Finds the text that a binary was built from, and says how far to trust it. */
#pragma once

#include "source/text.h"
#include "symbols/dwarf/functions.h"

/* With all members zero, sources are read where the debug information says. */
struct source_options {
	const char *place;	       /* an absolute folder, a git revision, or NULL */
	const char *cwd;	       /* for relative paths, and sources in no repository */
	const char *const *source_map; /* FROM=TO; the longest FROM wins */
	size_t source_map_count;
};

/* Where one side's sources are. For one request, and for one thread at a time. */
struct source_origin;

/* Copies the options. Fails on a folder that is none, and on a malformed FROM=TO. */
struct error *source_origin_create(struct pool *pool, const struct source_options *options,
				   struct source_origin **out);
/* A path of the debug information, after the source map. Lasts as long as the origin. */
const char *source_origin_map_path(struct source_origin *origin, const char *path);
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
	const char *path;   /* where it was found (for a revision, in the work tree), or sought */
	const char *reason; /* unless trusted: what is wrong, naming the path but no option */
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
/* Likewise for a caller that knows where the file is on this machine. */
struct source source_find_at(struct pool *pool, const char *path, struct binary *binary,
			     const struct source_file *file);
/* Keeps the file with the binary if it can be trusted, whatever the origin's folder or revision. */
void source_keep(struct source_origin *origin, struct binary *binary,
		 const struct source_file *file);

/* For a path found in a revision: its path today if git sees a rename since, and else NULL. */
const char *source_renamed_to(struct source_origin *origin, const char *path);
