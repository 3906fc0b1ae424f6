/* Functions while they are being paired, and the evidence that can pair two. For match/ alone. */
#pragma once

#include "query/match/match.h"

struct candidate {
	struct function_member member;
	uint32_t side;
	uint32_t binary_pair;
	uint32_t pair; /* NO_ID until it has one */
	bool numbered; /* its name has a compiler's counter, and so proves little */
	/* Of the founder of a pair: the last build that joined it. */
	uint32_t joined_side;
	const struct binary *joined_binary;
};

typedef VEC(struct candidate *) candidate_vec;

struct courtship {
	struct query *query;
	struct pool *scratch;
	/* The functions of one build that have no pair yet, and the founders of the pairs that they
	 * might join. */
	candidate_vec old, new;
};

static inline const char *candidate_signature(const struct candidate *candidate)
{
	const struct entry *entry = candidate->member.entry;

	return entry->function ? entry->function->signature : entry->name;
}

/* 0 sits the round out. `is_old` says which list the candidate is in. */
typedef uint64_t round_key(struct courtship *courtship, const struct candidate *candidate,
			   bool is_old);
typedef bool round_check(struct courtship *courtship, const struct candidate *old,
			 const struct candidate *new);

/* Pairs those that alone have a key, if `check` (or NULL) agrees, and takes them off the lists. */
void courtship_round(struct courtship *courtship, enum reason reason, round_key *key,
		     round_check *check);
/* rules.c: all the rounds for one build. */
void courtship_run(struct courtship *courtship);

/* counters.c */
bool name_has_counter(const char *name);
uint64_t hash_without_counters(const char *name);

enum likeness {
	LIKE_IN_SIGNATURE_AND_UNIT,
	LIKE_IN_PATH_TOO,
};

/* twins.c: whether a binary has the function, sampled or not. If so, that one is its only partner.
 */
bool has_twin(const struct candidate *candidate, struct binary *binary, enum likeness likeness);

/* bodies.c: whether the functions that are declared at these lines have much the same source. */
bool bodies_are_alike(struct pool *pool, const struct source_text *old_text, uint32_t old_line,
		      const struct source_text *new_text, uint32_t new_line);
