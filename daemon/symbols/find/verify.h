/* Whether a file is the one that ran, for code that was recorded without a build-id. */
#pragma once

#include "symbols/find/search.h"

enum timing {
	TIMING_BEFORE,
	TIMING_UNCLEAR,
	TIMING_AFTER
};

/*
 * Whether a wall-clock time is before or after the end of a recording that was made on this
 * machine.
 */
enum timing verify_timing(const struct recording_site *site, int64_t time_ns);

struct judgement {
	enum verification verification;
	const char *why; /* unless verified: a phrase that follows the path */
};

/* Judges a file by its inode, generation and times. Does not allocate. */
struct judgement verify_stamp(const struct search *search, const struct stamp *stamp);
/* Whether the stamp is of the very inode that was mapped. */
bool verify_same_inode(const struct code_description *code, const struct stamp *stamp);

enum substitution {
	SUBSTITUTION_UNSEEN,
	SUBSTITUTION_POSSIBLE,
	SUBSTITUTION_CERTAIN
};

/*
 * Whether the process ran another file than the one that was then at its path on this machine, as
 * in a container. The stamp is of the latter. Does not allocate.
 */
enum substitution verify_substitution(const struct search *search, const struct stamp *stamp);
