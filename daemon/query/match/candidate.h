/* Functions while they are being paired, and the evidence that can pair two. For match/ alone. */
#pragma once

#include <ctype.h>

#include "base/hash.h"
#include "query/match/match.h"
#include "source/syntax/lexemes.h"
#include "symbols/jit/jit_names.h"
#include "symbols/serials.h"

struct candidate {
	struct function_member member;
	uint32_t side;
	uint32_t binary_pair;
	uint32_t pair; /* NO_ID until it has one */
	bool numbered; /* its name has a compiler's counter, and so proves little */
	/* A candidate of the other build has its sketch, so its fingerprint is worth making. */
	bool may_share_code;
	/* In a pair's first member: it has paired by more than an equal serial. */
	bool is_proven;
	/* In a pair's first member: it is a closure, and trusted sources show what became of it. */
	bool is_placed_by_source;
	/* In a pair's first member: the last build from which a function joined the pair. */
	uint32_t joined_side;
	const struct binary *joined_binary;
};

typedef VEC(struct candidate *) candidate_vec;

struct token {
	uint32_t word, weight;
	bool is_variable;
};

/* The source of a function between its braces; if it has none, that of its declaration. */
struct source_body {
	VEC(struct token) tokens;
	size_t weight;
	uint32_t lines;
};

struct matcher {
	struct query *query;
	struct pool *scratch;
	/*
	 * `new` has the functions of one build that have no pair yet. `old` has the first member of
	 * each pair that they might join.
	 */
	candidate_vec old, new;
	const candidate_vec *whole_build; /* paired or not */
	uint32_t new_side;

	/*
	 * Once equal names have paired, each further pair shows which words were renamed and which
	 * closures were renumbered. Later rounds use that.
	 */
	bool is_learning;
	bool pairs_by_number; /* the present round has no evidence but an equal counter */
	/* From the hash of a renamed word to a value that its old and new forms share. */
	struct idmap renames;
	/* From a closure, and whether it is of the old side, to its partner on the other side. */
	struct idmap closures;

	/*
	 * For the lambdas that are declared on one line: their lowest number, and how many they
	 * are.
	 */
	struct idmap lowest_on_line, count_on_line;
	struct idmap body_ids; /* by candidate */
	VEC(const struct source_body *) bodies;
};

static inline const char *candidate_signature(const struct candidate *candidate)
{
	const struct name_entry *entry = candidate->member.entry;

	return entry->function ? entry->function->signature : entry->name;
}

/*
 * Two candidates can pair in a round only if their keys are equal, and not 0. `is_old` says which
 * of the matcher's lists the candidate is in.
 */
typedef uint64_t round_key(struct matcher *matcher, const struct candidate *candidate, bool is_old);
typedef bool round_check(struct matcher *matcher, const struct candidate *old,
			 const struct candidate *new);
typedef double round_score(struct matcher *matcher, const struct candidate *old,
			   const struct candidate *new);

/*
 * Pairs two candidates if no other has their key and `check`, which can be NULL, agrees. It takes
 * them off the matcher's lists.
 */
void matcher_round(struct matcher *matcher, enum reason reason, round_key *key, round_check *check);
/* Among those with one key, pairs each two that score best with one another, and above 0. */
void matcher_scored_round(struct matcher *matcher, enum reason reason, round_key *key,
			  round_score *score);

/* rules.c: all the rounds for one build. */
void matcher_run(struct matcher *matcher);
round_key key_of_code;

/* declarations.c. These need the files that declare the candidates to be paired. */
struct position candidate_declaration(const struct candidate *candidate);
/* The file pair, or NO_ID. */
uint32_t candidate_file(const struct matcher *matcher, const struct candidate *candidate);
/*
 * The pair id of the declaration's line. NO_ID unless trusted sources say where that line is on the
 * other side.
 */
uint32_t candidate_line(struct matcher *matcher, const struct candidate *candidate);
/* The line map of the declaring file; NULL if that file is unchanged. */
const struct line_map *candidate_line_map(struct matcher *matcher,
					  const struct candidate *candidate);
bool candidate_body_is_telling(struct matcher *matcher, const struct candidate *candidate);
/*
 * How alike two bodies are, from 0 to 1. It is below 0 if a body is not at hand, and then both of
 * the checks below are false.
 */
round_score candidates_likeness;
round_check candidates_are_alike, candidates_are_unlike;
/*
 * Whether both declarations are in the sources of both sides. If so, neither function is an edit of
 * the other.
 */
round_check candidates_both_remain;
void pair_by_declaration(struct matcher *matcher);
void pair_by_body(struct matcher *matcher);

/* jit.c. The hash is of the function's name and its file's, without folder and line. */
uint64_t hash_jit_name(struct jit_name name);
void pair_jit_functions(struct matcher *matcher);

/* lambdas.c */
void pair_lambdas_by_source(struct matcher *matcher);
void pair_lambdas_by_code(struct matcher *matcher);
void pair_lambdas_by_number(struct matcher *matcher);
void closures_learn(struct matcher *matcher, const struct candidate *old,
		    const struct candidate *new);
/*
 * False if a closure that either name mentions has paired with a closure that the other does not.
 */
round_check closures_agree;

/* counters.c */
bool name_has_counter(const char *name);
uint64_t hash_without_counters(const char *name, const struct idmap *renames);
uint64_t hash_without_closures(const char *name, const struct idmap *renames);
uint32_t sum_of_counters(const char *name);
/* The closures that a name mentions, each as a hash of its part of the name. */
struct closures {
	uint32_t items[16];
	size_t count;
	/* The function is a closure, and not just a template that takes one. */
	bool is_of_one;
};

struct closures name_closures(const char *name);

/* renames.c */
void renames_learn(struct idmap *renames, const char *old_name, const char *new_name);
uint32_t word_renamed(const struct idmap *renames, uint32_t word);
uint64_t hash_generic_arguments(const char *name, const struct idmap *renames);
/* Likewise, but without the type and the trait of Rust's `<app::Order as app::Priced>::worth`. */
uint64_t hash_arguments_but_self(const char *name, const struct idmap *renames);
/* Whether a word of that Rust type or trait occurs in the text `own`, but nowhere in `other`. */
bool self_type_left_the_text(const char *name, const struct source_text *own,
			     const struct source_text *other);
/* Tells constructors, destructors and operators from one another. 0 for other functions. */
uint64_t hash_kind_of_member(const char *name);
/* Whether they differ at most in generic arguments and parameters. */
bool names_have_one_scope(const char *a, const char *b);
/* Equal for texts that differ only in renamed words. */
uint64_t hash_renamed(const char *text, const char *end, const struct idmap *renames,
		      uint64_t hash);
/* The hash of the function's own name, without scopes, generic arguments and parameters. */
uint32_t name_last_word(const char *name);
/* Equal for the instances and overloads of one function. */
uint64_t name_hash_scopes(const char *name);
/* Whether `some` is the name with at most scopes, generic arguments and parameters left out. */
bool name_has_scopes(const char *name, const char *some);
/* What follows the last scope. */
const char *name_own_part(const char *name);
/* Whether one's last word holds the other's, as in `parse` and `parse_fast`. */
bool names_are_related(const char *a, const char *b);

enum likeness {
	LIKE_IN_SIGNATURE_AND_UNIT,
	LIKE_IN_PATH_TOO,
};

/* twins.c: whether a binary has the function, sampled or not. If so, no other is its partner. */
bool has_twin(const struct candidate *candidate, struct binary *binary, enum likeness likeness);

/* Whether the binary has a symbol that differs from this one at most in its suffixes. */
bool has_symbol_with_stem(struct binary *binary, const char *linkage_name);
/* A hash of the set of the binary's names that differ from `name` at most in their serials. */
uint64_t serials_in_use(struct pool *pool, struct binary *binary, const char *name);
/* The symbols of JIT code or of a Go program, by name without tier, place or serials. */
const struct namesakes *generated_namesakes(struct binary *binary);

/* pooling.c. Returns, for each pair id, the pair that it has become a part of, or NO_ID. */
uint32_t *pool_unpaired_namesakes(struct query *query, struct pool *scratch,
				  const candidate_vec *first_members);

/* shared_code.c */
void mark_candidates_that_may_share_code(struct matcher *matcher);

/* short_names.c */
bool short_name_fits(struct pool *pool, const char *said, const struct name_entry *entry);
/* Equal for the instances and overloads of one function. */
uint64_t short_name_scopes(struct pool *pool, const char *name);

/* bodies.c */
/* `lexer` is at the line of the declaration. */
struct source_body *body_read(struct pool *pool, struct lexer lexer, uint32_t own_name,
			      bool is_closure);
uint64_t body_hash(const struct source_body *body, const struct idmap *renames);
/* A hash to which the names of variables make no difference. */
uint64_t body_shape(struct pool *pool, const struct source_body *body, const struct idmap *renames);
double body_likeness(struct pool *pool, const struct source_body *old,
		     const struct source_body *new, const struct idmap *renames);
