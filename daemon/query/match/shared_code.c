/* Finds the candidates whose machine code is worth comparing, as to disassemble all is slow. */
#include "base/parallel.h"
#include "query/match/candidate.h"
#include "symbols/code/fingerprint.h"
#include "symbols/code/sketch.h"

enum {
	WORTH_A_THREAD = 64 /* candidates of each build */
};

static uint32_t sketch_of(const struct candidate *candidate)
{
	const struct name_entry *entry = candidate->member.entry;

	return entry->function && entry->symbol != NO_ID
		       ? sketch_symbol(candidate->member.binary, entry->symbol)
		       : 0;
}

static void mark_shared_sketches(struct pool *pool, const candidate_vec *own,
				 const candidate_vec *others)
{
	SCRATCH_POOL(scratch, pool);
	struct idmap sketches = {.pool = scratch};

	vec_each (other, others)
		idmap_put(&sketches, sketch_of(*other), 0);
	vec_each (candidate, own)
		(*candidate)->may_share_code = sketch_of(*candidate) &&
					       idmap_get(&sketches, sketch_of(*candidate)) != NO_ID;
}

static void make_sketches(void *context, size_t is_new)
{
	const struct matcher *matcher = context;

	vec_each (candidate, is_new ? &matcher->new : &matcher->old)
		sketch_of(*candidate);
}

static void make_fingerprints(void *context, size_t is_new)
{
	const struct matcher *matcher = context;

	vec_each (candidate, is_new ? &matcher->new : &matcher->old)
		if ((*candidate)->may_share_code)
			fingerprint_symbol((*candidate)->member.binary,
					   (*candidate)->member.entry->symbol);
}

/* The binaries keep sketches and fingerprints, so a thread for each build makes them ahead. */
void mark_candidates_that_may_share_code(struct matcher *matcher)
{
	bool are_many = LESSER(matcher->old.count, matcher->new.count) >= WORTH_A_THREAD;

	if (are_many)
		parallel_each(2, make_sketches, matcher);
	mark_shared_sketches(matcher->scratch, &matcher->old, &matcher->new);
	mark_shared_sketches(matcher->scratch, &matcher->new, &matcher->old);
	if (are_many)
		parallel_each(2, make_fingerprints, matcher);
}
