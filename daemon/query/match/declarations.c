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

uint32_t candidate_file(const struct courtship *courtship, const struct candidate *candidate)
{
	struct position at = candidate_declaration(candidate);

	return at.file && at.line ? match_file_pair(courtship->query, candidate->side, at.file)
				  : NO_ID;
}

uint32_t candidate_line(struct courtship *courtship, const struct candidate *candidate)
{
	uint32_t file = candidate_file(courtship, candidate);

	if (file == NO_ID || !pairs_lines_are_known(courtship->query, file, courtship->new_side))
		return NO_ID;
	return pairs_line(courtship->query, file, candidate->side,
			  candidate_declaration(candidate).line);
}

const struct line_map *candidate_line_map(struct courtship *courtship,
					  const struct candidate *candidate)
{
	const struct line_map *map = pairs_line_map(
		courtship->query, candidate_file(courtship, candidate), courtship->new_side);

	return map && !line_map_is_identity(map) ? map : NULL;
}

/* NULL without a trusted source. */
static const struct source_text *text_of(struct courtship *courtship,
					 const struct candidate *candidate)
{
	uint32_t file = candidate_file(courtship, candidate);
	const struct source *source =
		file == NO_ID ? NULL : pairs_source(courtship->query, file, candidate->side);

	return source && source->state == SOURCE_TRUSTED ? source->text : NULL;
}

const struct body *candidate_body(struct courtship *courtship, const struct candidate *candidate)
{
	uint32_t known = idmap_get(&courtship->body_ids, (uintptr_t)candidate);

	if (known != NO_ID)
		return courtship->bodies.items[known];
	const struct source_text *text = text_of(courtship, candidate);
	const struct body *body = NULL;

	if (text)
		body = body_read(courtship->scratch, text, candidate_declaration(candidate).line,
				 candidate->numbered
					 ? NO_ID
					 : name_last_word(candidate_signature(candidate)),
				 candidate->numbered);
	idmap_put(&courtship->body_ids, (uintptr_t)candidate, (uint32_t)courtship->bodies.count);
	vec_push(courtship->scratch, &courtship->bodies, body);
	return body;
}

double candidates_likeness(struct courtship *courtship, const struct candidate *old,
			   const struct candidate *new)
{
	const struct body *was = candidate_body(courtship, old),
			  *is = candidate_body(courtship, new);

	return was && is ? body_likeness(courtship->scratch, was, is, &courtship->renames) : -1;
}

bool candidates_are_alike(struct courtship *courtship, const struct candidate *old,
			  const struct candidate *new)
{
	const struct body *was = candidate_body(courtship, old),
			  *is = candidate_body(courtship, new);

	if (!was || !is)
		return false;
	double enough =
		was->weight + is->weight < 2 * (size_t)LONG_BODY ? SHORT_LIKENESS : LONG_LIKENESS;

	if (!old->numbered && names_are_related(candidate_signature(old), candidate_signature(new)))
		enough = SOME_LIKENESS;
	return candidates_likeness(courtship, old, new) >= enough ||
	       (LESSER(was->weight, is->weight) >= TELLING_BODY &&
		body_shape(courtship->scratch, was, &courtship->renames) ==
			body_shape(courtship->scratch, is, &courtship->renames));
}

bool candidates_are_strangers(struct courtship *courtship, const struct candidate *old,
			      const struct candidate *new)
{
	double likeness = candidates_likeness(courtship, old, new);

	return likeness >= 0 && likeness < SOME_LIKENESS &&
	       !candidates_are_alike(courtship, old, new);
}

bool candidate_body_is_telling(struct courtship *courtship, const struct candidate *candidate)
{
	const struct body *body = candidate_body(courtship, candidate);

	return body && body->weight >= TELLING_BODY;
}

static uint64_t by_line_and_signature(struct courtship *courtship,
				      const struct candidate *candidate, UNUSED bool is_old)
{
	uint32_t line = candidate->numbered ? NO_ID : candidate_line(courtship, candidate);

	return line == NO_ID ? 0 : hash_text(candidate_signature(candidate), line);
}

/*
 * The instances of a template share a line and a body, and are different functions. So are the
 * members that a compiler writes for a class.
 */
static uint64_t by_line(struct courtship *courtship, const struct candidate *candidate,
			UNUSED bool is_old)
{
	uint32_t line = candidate->numbered ? NO_ID : candidate_line(courtship, candidate);
	const char *signature = candidate_signature(candidate);

	return line == NO_ID ? 0
			     : hash_words(hash_words(line, hash_kind_of_member(signature)),
					  hash_generic_arguments(signature, &courtship->renames));
}

static uint64_t by_line_and_parameters(struct courtship *courtship,
				       const struct candidate *candidate, bool is_old)
{
	uint64_t line = by_line(courtship, candidate, is_old);

	return line ? hash_text(strchr(candidate_signature(candidate), '('), line) : 0;
}

/* If a copy stands right beside it, the line map had a free choice between the two. */
static bool has_a_spare_copy(struct courtship *courtship, const struct candidate *candidate,
			     const candidate_vec *others)
{
	struct position at = candidate_declaration(candidate);
	const struct body *body = candidate_body(courtship, candidate);

	for (size_t i = 0; i < LESSER(others->count, MOST_COMPARED); i++) {
		const struct candidate *other = others->items[i];
		struct position there = candidate_declaration(other);

		if (there.file != at.file || there.line == at.line ||
		    GREATER(at.line, there.line) - LESSER(at.line, there.line) >=
			    2 * body->lines + 2)
			continue;
		uint32_t line = candidate_line(courtship, other);
		enum line_status status =
			line == NO_ID ? LINE_UNCHANGED
				      : courtship->query->pairs.lines.items[line].status;

		if ((status == LINE_ADDED || status == LINE_REMOVED) &&
		    candidate_body(courtship, other) &&
		    body_hash(candidate_body(courtship, other), &courtship->renames) ==
			    body_hash(body, &courtship->renames))
			return true;
	}
	return false;
}

static bool is_the_same_function(struct courtship *courtship, const struct candidate *old,
				 const struct candidate *new)
{
	return candidates_are_alike(courtship, old, new) &&
	       !has_a_spare_copy(courtship, old, &courtship->old) &&
	       !has_a_spare_copy(courtship, new, &courtship->new);
}

static uint64_t by_line_in_any_type(struct courtship *courtship, const struct candidate *candidate,
				    bool is_old)
{
	const char *signature = candidate_signature(candidate);

	if (*signature != '<' || !by_line(courtship, candidate, is_old))
		return 0;
	return hash_words(candidate_line(courtship, candidate),
			  hash_arguments_but_self(signature, &courtship->renames));
}

/* Else it may be one `impl<T> Trait for T`, used on another type. */
static bool is_of_a_renamed_type(struct courtship *courtship, const struct candidate *old,
				 const struct candidate *new)
{
	const struct source_text *was = text_of(courtship, old), *is = text_of(courtship, new);

	return is_the_same_function(courtship, old, new) &&
	       self_type_left_the_text(candidate_signature(old), was, is) &&
	       self_type_left_the_text(candidate_signature(new), is, was);
}

/* For a library's templates, whose source need not be at hand. */
static uint64_t by_renamed_signature(struct courtship *courtship, const struct candidate *candidate,
				     UNUSED bool is_old)
{
	const char *signature = candidate_signature(candidate);

	return candidate->numbered ? 0
				   : hash_renamed(signature, signature + strlen(signature),
						  &courtship->renames, 1);
}

static bool differs_by_renamed_arguments(struct courtship *courtship, const struct candidate *old,
					 const struct candidate *new)
{
	const char *was = candidate_signature(old), *is = candidate_signature(new);

	return !same_text(was, is) && names_have_one_scope(was, is) &&
	       !candidates_are_strangers(courtship, old, new);
}

static bool lives_on(struct courtship *courtship, const struct candidate *candidate)
{
	uint32_t line = candidate_line(courtship, candidate);
	const struct line_pair *pair =
		line == NO_ID ? NULL : &courtship->query->pairs.lines.items[line];

	return pair && pair->status == LINE_UNCHANGED && pair->sides[0] != NO_ID &&
	       pair->sides[courtship->new_side] != NO_ID;
}

bool candidates_both_live_on(struct courtship *courtship, const struct candidate *old,
			     const struct candidate *new)
{
	const struct source_file *file = candidate_declaration(new).file;

	if (file && path_is_of_system(file->path))
		return true;
	if (!lives_on(courtship, old) || !lives_on(courtship, new))
		return false;
	/* The parameters may have changed on the next line. */
	return candidate_line(courtship, old) != candidate_line(courtship, new) ||
	       !candidate_line_map(courtship, new);
}

/* For what moved to another file, or out of the line map's sight. */
static uint64_t by_body(struct courtship *courtship, const struct candidate *candidate,
			UNUSED bool is_old)
{
	if (candidate->numbered || !candidate->member.entry->function->file ||
	    path_is_of_system(candidate->member.entry->function->file->path) ||
	    lives_on(courtship, candidate) || !candidate_body_is_telling(courtship, candidate))
		return 0;
	return hash_words(
		body_hash(candidate_body(courtship, candidate), &courtship->renames),
		hash_generic_arguments(candidate_signature(candidate), &courtship->renames));
}

void court_by_declaration(struct courtship *courtship)
{
	courtship_round(courtship, REASON_NAME, by_line_and_signature, NULL);
	courtship_round(courtship, REASON_DECLARATION, by_line, is_the_same_function);
	courtship_round(courtship, REASON_DECLARATION, by_line_and_parameters,
			is_the_same_function);
	courtship_round(courtship, REASON_DECLARATION, by_line_in_any_type, is_of_a_renamed_type);
	courtship_round(courtship, REASON_DECLARATION, by_renamed_signature,
			differs_by_renamed_arguments);
}

void court_by_body(struct courtship *courtship)
{
	courtship_round(courtship, REASON_CODE, by_body, NULL);
}
