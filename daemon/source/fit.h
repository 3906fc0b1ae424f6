/* Checks a text against what a binary knows of the text that it was compiled from. */
#pragma once

#include "source/text.h"
#include "symbols/dwarf/functions.h"

/* From the worst to the best. */
enum fit_level {
	FIT_NONE,    /* it is another text, and line numbers cannot be trusted */
	FIT_LINES,   /* some lines differ within themselves, or were compiled after preprocessing */
	FIT_UNKNOWN, /* the binary knows nothing of it */
	FIT_LANDMARKS,
	FIT_CHECKSUM,
};

struct text_fit {
	enum fit_level level;
	uint32_t misses;  /* with FIT_LINES: how many landmarks are out of place */
	uint32_t line;	  /* below FIT_UNKNOWN: one that does not fit; 0 for the checksum */
	const char *name; /* what should be declared there; NULL for code */
};

struct text_fit fit_check(struct binary *binary, const struct source_file *file,
			  const struct source_text *text);
/* Equal if two builds would give every text the same fit. */
uint64_t fit_evidence_hash(struct binary *binary, const struct source_file *file);
/* What is wrong with a text below FIT_UNKNOWN, such as "line 7 has no code". */
const char *fit_describe(struct pool *pool, struct text_fit fit);
/* Whether a text that may not fit is at least a version of the file, and no mere namesake. */
bool fit_is_version(struct binary *binary, const struct source_file *file,
		    const struct source_text *text);
/* The first line at which two texts differ in more than comments and indentation, or 0. */
uint32_t fit_first_difference(const struct source_text *a, const struct source_text *b);
