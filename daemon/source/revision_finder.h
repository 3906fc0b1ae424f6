/* Searches a repository for the commit that a binary was built from. */
#pragma once

#include "base/vec.h"
#include "source/fit.h"

/* A file of the build that lies in the repository's work tree. */
struct built_file {
	struct binary *binary;
	const struct source_file *file;
	const char *path;		 /* below the root */
	const struct source_text *local; /* as it is kept or on disk; NULL if neither */
	struct text_fit local_fit;
	bool is_settled; /* a checksum or its time says that `local` was compiled */
};

struct build_facts {
	const char *root;
	VEC(struct built_file) files;
	int64_t built_seconds;
	/* It is the later of two builds, which is the likelier to have uncommitted edits. */
	bool is_later;
	/* It is the earlier of two builds, and its local texts are those of the later one. */
	bool shows_no_edit;
};

struct named_commit {
	const char *id; /* NULL for none */
	const char *subject;
};

/* A file whose code differs in another commit, which fits as well as what was taken. */
struct rival_file {
	struct named_commit commit;
	const char *path;
	uint32_t line;
};

struct revision_finding {
	struct named_commit taken; /* none if the local texts are the best there are */
	bool is_partial; /* some files do not fit it, so the build had uncommitted edits */
	VEC(struct rival_file) rivals;
	/* If neither the local texts nor a commit fit: a sentence on what was tried. Else NULL. */
	const char *failure;
};

/* The result lasts as long as `pool`, and is cached until the repository changes. */
const struct revision_finding *revision_find(struct pool *pool, const struct build_facts *facts);
