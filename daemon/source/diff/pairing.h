/* The stages that make a line map. They pair the lines of the stretch in which two texts differ. */
#pragma once

#include "base/vec.h"
#include "source/text.h"

enum {
	PAIRED_OUT_OF_ORDER = 1,
	PAIRED_BY_PLACE = 2,
};

/* Lines here count from 0 at the start of the stretch. */
struct stretch {
	const struct source_text *text;
	uint32_t skipped, count;
	uint64_t *hashes;
	uint32_t *partner; /* NO_ID while free */
	uint8_t *flags;
};

/* Lines from[side] up to to[side] of each side. */
struct hunk {
	uint32_t from[2], to[2];
};

typedef VEC(struct hunk) hunk_vec;

struct line_pairing {
	struct pool *pool;
	struct stretch sides[2];
	hunk_vec hunks;	  /* what the diff left unpaired */
	bool met_a_limit; /* some free lines were too many to compare */
};

static inline struct source_line stretch_line(const struct stretch *stretch, uint32_t line)
{
	return source_text_trimmed_line(stretch->text, stretch->skipped + line + 1);
}

/* False past either end. */
static inline bool stretch_is_free(const struct stretch *stretch, uint32_t line)
{
	return line < stretch->count && stretch->partner[line] == NO_ID;
}

static inline uint32_t hunk_size(const struct hunk *hunk, int side)
{
	return hunk->to[side] - hunk->from[side];
}

static inline void pairing_join(struct line_pairing *pairing, uint32_t a, uint32_t b, uint8_t flags)
{
	pairing->sides[0].partner[a] = b;
	pairing->sides[1].partner[b] = a;
	pairing->sides[0].flags[a] = pairing->sides[1].flags[b] = flags;
}

/*
 * The stages, in the order in which they run. The first sets up the two stretches, which leave out
 * the lines that the texts begin and end with in common.
 */
void pairing_diff(struct line_pairing *pairing, const struct source_text *a,
		  const struct source_text *b);
void pairing_find_moves(struct line_pairing *pairing);
void pairing_find_edits(struct line_pairing *pairing);
