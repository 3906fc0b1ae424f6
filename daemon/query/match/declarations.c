/* Pairs functions by their sources: the line that declares them, and their bodies. */
#include "base/path.h"
#include "query/match/candidate.h"

/* How much of two bodies must agree. Unrelated short functions share more than long ones. */
#define SHORT_LIKENESS 0.65
#define LONG_LIKENESS 0.55
/* Enough where the names agree too. */
#define SOME_LIKENESS 0.4

/* Weights of bodies. A statement has about 50. */
enum {
	TELLING_BODY = 60,
	LONG_BODY = 800,
	MOST_COMPARED = 1024,
};

struct position candidate_declaration(const struct candidate *candidate)
{
	const struct function *function = candidate->member.entry->function;

	if (!function)
		return (struct position){0};
	return function->lambda_file
		       ? (struct position){function->lambda_file, function->lambda_line}
		       : (struct position){function->file, function->line};
}

uint32_t candidate_file(const struct matcher *matcher, const struct candidate *candidate)
{
	struct position at = candidate_declaration(candidate);

	return at.file && at.line ? match_file_pair(matcher->query, candidate->side, at.file)
				  : NO_ID;
}

uint32_t candidate_line(struct matcher *matcher, const struct candidate *candidate)
{
	uint32_t file = candidate_file(matcher, candidate);

	if (file == NO_ID || !pairs_lines_are_known(matcher->query, file, matcher->new_side))
		return NO_ID;
	return pairs_line(matcher->query, file, candidate->side,
			  candidate_declaration(candidate).line);
}

const struct line_map *candidate_line_map(struct matcher *matcher,
					  const struct candidate *candidate)
{
	const struct line_map *map = pairs_line_map(
		matcher->query, candidate_file(matcher, candidate), matcher->new_side);

	return map && !line_map_is_identity(map) ? map : NULL;
}

/* NULL without a trusted source. */
static const struct source *source_of(struct matcher *matcher, const struct candidate *candidate)
{
	uint32_t file = candidate_file(matcher, candidate);
	const struct source *source =
		file == NO_ID ? NULL : pairs_source(matcher->query, file, candidate->side);

	return source && source->state == SOURCE_TRUSTED ? source : NULL;
}

/* The tokens of the function's source; NULL without a trusted source. */
static const struct source_body *candidate_body(struct matcher *matcher,
						const struct candidate *candidate)
{
	uint32_t known = idmap_get(&matcher->body_ids, (uintptr_t)candidate);

	if (known != NO_ID)
		return matcher->bodies.items[known];
	const struct source *source = source_of(matcher, candidate);
	const struct source_body *body = NULL;

	if (source)
		body = body_read(
			matcher->scratch,
			lexer_at_line(source->text, dialect_of_text(source->path, source->text),
				      candidate_declaration(candidate).line),
			candidate->numbered ? NO_ID
					    : name_last_word(candidate_signature(candidate)),
			candidate->numbered);
	idmap_put(&matcher->body_ids, (uintptr_t)candidate, (uint32_t)matcher->bodies.count);
	vec_push(matcher->scratch, &matcher->bodies, body);
	return body;
}

double candidates_likeness(struct matcher *matcher, const struct candidate *old,
			   const struct candidate *new)
{
	const struct source_body *was = candidate_body(matcher, old),
				 *is = candidate_body(matcher, new);

	return was && is ? body_likeness(matcher->scratch, was, is, &matcher->renames) : -1;
}

bool candidates_are_alike(struct matcher *matcher, const struct candidate *old,
			  const struct candidate *new)
{
	const struct source_body *was = candidate_body(matcher, old),
				 *is = candidate_body(matcher, new);

	if (!was || !is)
		return false;
	double enough =
		was->weight + is->weight < 2 * (size_t)LONG_BODY ? SHORT_LIKENESS : LONG_LIKENESS;

	if (!old->numbered && names_are_related(candidate_signature(old), candidate_signature(new)))
		enough = SOME_LIKENESS;
	return candidates_likeness(matcher, old, new) >= enough ||
	       (LESSER(was->weight, is->weight) >= TELLING_BODY &&
		body_shape(matcher->scratch, was, &matcher->renames) ==
			body_shape(matcher->scratch, is, &matcher->renames));
}

bool candidates_are_unlike(struct matcher *matcher, const struct candidate *old,
			   const struct candidate *new)
{
	double likeness = candidates_likeness(matcher, old, new);

	return likeness >= 0 && likeness < SOME_LIKENESS &&
	       !candidates_are_alike(matcher, old, new);
}

bool candidate_body_is_telling(struct matcher *matcher, const struct candidate *candidate)
{
	const struct source_body *body = candidate_body(matcher, candidate);

	return body && body->weight >= TELLING_BODY;
}

static uint64_t by_line_and_signature(struct matcher *matcher, const struct candidate *candidate,
				      UNUSED bool is_old)
{
	uint32_t line = candidate->numbered ? NO_ID : candidate_line(matcher, candidate);

	return line == NO_ID ? 0 : hash_text(candidate_signature(candidate), line);
}

/*
 * The instances of a template share a line and a body, and are different functions. So are the
 * members that a compiler writes for a class.
 */
static uint64_t by_line(struct matcher *matcher, const struct candidate *candidate,
			UNUSED bool is_old)
{
	uint32_t line = candidate->numbered ? NO_ID : candidate_line(matcher, candidate);
	const char *signature = candidate_signature(candidate);

	return line == NO_ID ? 0
			     : hash_words(hash_words(line, hash_kind_of_member(signature)),
					  hash_generic_arguments(signature, &matcher->renames));
}

static uint64_t by_line_and_parameters(struct matcher *matcher, const struct candidate *candidate,
				       bool is_old)
{
	uint64_t line = by_line(matcher, candidate, is_old);

	return line ? hash_text(strchr(candidate_signature(candidate), '('), line) : 0;
}

/* If a copy stands right beside it, the line map had a free choice between the two. */
static bool has_a_spare_copy(struct matcher *matcher, const struct candidate *candidate,
			     const candidate_vec *others)
{
	struct position at = candidate_declaration(candidate);
	const struct source_body *body = candidate_body(matcher, candidate);

	for (size_t i = 0; i < LESSER(others->count, MOST_COMPARED); i++) {
		const struct candidate *other = others->items[i];
		struct position there = candidate_declaration(other);

		if (there.file != at.file || there.line == at.line ||
		    GREATER(at.line, there.line) - LESSER(at.line, there.line) >=
			    2 * body->lines + 2)
			continue;
		uint32_t line = candidate_line(matcher, other);
		enum line_status status = line == NO_ID
						  ? LINE_UNCHANGED
						  : matcher->query->pairs.lines.items[line].status;

		if ((status == LINE_ADDED || status == LINE_REMOVED) &&
		    candidate_body(matcher, other) &&
		    body_hash(candidate_body(matcher, other), &matcher->renames) ==
			    body_hash(body, &matcher->renames))
			return true;
	}
	return false;
}

static bool is_the_same_function(struct matcher *matcher, const struct candidate *old,
				 const struct candidate *new)
{
	return candidates_are_alike(matcher, old, new) &&
	       !has_a_spare_copy(matcher, old, &matcher->old) &&
	       !has_a_spare_copy(matcher, new, &matcher->new);
}

static uint64_t by_line_in_any_type(struct matcher *matcher, const struct candidate *candidate,
				    bool is_old)
{
	const char *signature = candidate_signature(candidate);

	if (*signature != '<' || !by_line(matcher, candidate, is_old))
		return 0;
	return hash_words(candidate_line(matcher, candidate),
			  hash_arguments_but_self(signature, &matcher->renames));
}

/* Else it may be one `impl<T> Trait for T`, used on another type. */
static bool is_of_a_renamed_type(struct matcher *matcher, const struct candidate *old,
				 const struct candidate *new)
{
	const struct source *was = source_of(matcher, old), *is = source_of(matcher, new);

	return is_the_same_function(matcher, old, new) &&
	       self_type_left_the_text(candidate_signature(old), was->text, is->text) &&
	       self_type_left_the_text(candidate_signature(new), is->text, was->text);
}

/* For a library's templates, whose source need not be at hand. */
static uint64_t by_renamed_signature(struct matcher *matcher, const struct candidate *candidate,
				     UNUSED bool is_old)
{
	const char *signature = candidate_signature(candidate);

	return candidate->numbered ? 0
				   : hash_renamed(signature, signature + strlen(signature),
						  &matcher->renames, 1);
}

static bool differs_by_renamed_arguments(struct matcher *matcher, const struct candidate *old,
					 const struct candidate *new)
{
	const char *was = candidate_signature(old), *is = candidate_signature(new);

	return !same_text(was, is) && names_have_one_scope(was, is) &&
	       !candidates_are_unlike(matcher, old, new);
}

static bool remains(struct matcher *matcher, const struct candidate *candidate)
{
	uint32_t line = candidate_line(matcher, candidate);
	const struct line_pair *pair =
		line == NO_ID ? NULL : &matcher->query->pairs.lines.items[line];

	return pair && pair->status == LINE_UNCHANGED && pair->sides[0] != NO_ID &&
	       pair->sides[matcher->new_side] != NO_ID;
}

bool candidates_both_remain(struct matcher *matcher, const struct candidate *old,
			    const struct candidate *new)
{
	const struct source_file *file = candidate_declaration(new).file;

	if (file && path_is_of_system(file->path))
		return true;
	if (!remains(matcher, old) || !remains(matcher, new))
		return false;
	/* The parameters may have changed on the next line. */
	return candidate_line(matcher, old) != candidate_line(matcher, new) ||
	       !candidate_line_map(matcher, new);
}

/* For what moved to another file, or out of the line map's sight. */
static uint64_t by_body(struct matcher *matcher, const struct candidate *candidate,
			UNUSED bool is_old)
{
	if (candidate->numbered || !candidate->member.entry->function->file ||
	    path_is_of_system(candidate->member.entry->function->file->path) ||
	    remains(matcher, candidate) || !candidate_body_is_telling(matcher, candidate))
		return 0;
	return hash_words(
		body_hash(candidate_body(matcher, candidate), &matcher->renames),
		hash_generic_arguments(candidate_signature(candidate), &matcher->renames));
}

void pair_by_declaration(struct matcher *matcher)
{
	matcher_round(matcher, REASON_NAME, by_line_and_signature, NULL);
	matcher_round(matcher, REASON_DECLARATION, by_line, is_the_same_function);
	matcher_round(matcher, REASON_DECLARATION, by_line_and_parameters, is_the_same_function);
	matcher_round(matcher, REASON_DECLARATION, by_line_in_any_type, is_of_a_renamed_type);
	matcher_round(matcher, REASON_DECLARATION, by_renamed_signature,
		      differs_by_renamed_arguments);
}

void pair_by_body(struct matcher *matcher)
{
	matcher_round(matcher, REASON_CODE, by_body, NULL);
}
