/* A JIT names a function with its place, as in `JS:parse /app/index.js:120:17`. Edits move that. */
#include "base/path.h"
#include "query/match/candidate.h"
#include "symbols/jit/jit_sources.h"
#include "symbols/namesakes.h"

enum {
	MAX_NAMESAKES = 4096
};

uint64_t hash_jit_name(struct jit_name name)
{
	const char *file = base_name(name.path);

	return hash_bytes(file, (size_t)(name.place - file),
			  hash_bytes(name.function, (size_t)(name.space - name.function), 0));
}

static struct jit_name name_of(const struct candidate *candidate)
{
	return jit_name_split(candidate->member.entry->function ? NULL
								: candidate->member.entry->name);
}

/* Sampled or not, the map has no other function of that name in that file. */
static bool is_alone(const struct candidate *candidate)
{
	struct binary *binary = candidate->member.binary;

	if (!binary)
		return false;
	const struct namesakes *namesakes = generated_namesakes(binary);
	uint32_t symbol = idmap_get(&namesakes->first, hash_jit_name(name_of(candidate)));

	for (size_t tried = 0; symbol != NO_ID; tried++, symbol = namesakes->next[symbol])
		if (tried == MAX_NAMESAKES ||
		    !same_text(jit_name_split(binary_symbol(binary, symbol)->linkage_name).place,
			       name_of(candidate).place))
			return false;
	return true;
}

static uint64_t by_place_in_any_folder(UNUSED struct matcher *matcher,
				       const struct candidate *candidate, UNUSED bool is_old)
{
	struct jit_name name = name_of(candidate);

	return name.place && *name.place ? hash_text(name.place, hash_jit_name(name)) : 0;
}

static uint64_t by_name_without_place(UNUSED struct matcher *matcher,
				      const struct candidate *candidate, UNUSED bool is_old)
{
	struct jit_name name = name_of(candidate);

	if (!name.place || !*name.place || name.function == name.space ||
	    !is_word_byte(name.space[-1]))
		return 0;
	return hash_jit_name(name);
}

static bool both_are_alone(UNUSED struct matcher *matcher, const struct candidate *old,
			   const struct candidate *new)
{
	return is_alone(old) && is_alone(new);
}

static struct jit_definition definition_of(const struct candidate *candidate)
{
	const struct function_member *member = &candidate->member;

	return name_of(candidate).place && binary_is_jit(member->binary)
		       ? jit_definition_of(member->binary, member->entry->symbol)
		       : (struct jit_definition){0};
}

/* Every file of a build is offered, so that one is not taken for a namesake in another folder. */
static void offer_files(struct pool *pool, const candidate_vec *candidates, file_use_vec *uses)
{
	struct idmap seen = {.pool = pool};

	vec_each (candidate, candidates) {
		struct binary *binary = (*candidate)->member.binary;
		uint32_t fresh = (uint32_t)seen.count;
		size_t count;

		if (!definition_of(*candidate).file ||
		    idmap_get_or_put(&seen, (uintptr_t)binary + (*candidate)->side, fresh) != fresh)
			continue;
		const struct source_file *const *files = jit_source_files(binary, &count);

		for (size_t i = 0; i < count; i++)
			vec_push(pool, uses,
				 (struct file_use){(*candidate)->side, binary, files[i]});
	}
}

static uint64_t by_name_in_file(struct matcher *matcher, const struct candidate *candidate,
				UNUSED bool is_old)
{
	struct jit_definition definition = definition_of(candidate);

	return definition.file
		       ? hash_text(definition.name, match_file_pair(matcher->query, candidate->side,
								    definition.file))
		       : 0;
}

/* Python's functions have no line, and their name is all there is to them. */
static uint64_t by_line_in_file(struct matcher *matcher, const struct candidate *candidate,
				bool is_old)
{
	struct jit_definition definition = definition_of(candidate);
	uint64_t key = by_name_in_file(matcher, candidate, is_old);

	if (!definition.line)
		return key;
	uint32_t file = match_file_pair(matcher->query, candidate->side, definition.file);

	if (path_is_of_system(definition.file->path) ||
	    !pairs_lines_are_known(matcher->query, file, matcher->new_side))
		return 0;
	return hash_words(key, pairs_line(matcher->query, file, candidate->side, definition.line));
}

/* For several functions on one line. */
static uint64_t by_column_in_file(struct matcher *matcher, const struct candidate *candidate,
				  bool is_old)
{
	uint64_t key = by_line_in_file(matcher, candidate, is_old);

	return key ? hash_text(strrchr(name_of(candidate).place, ':'), key) : 0;
}

static bool spans_sides(const struct matcher *matcher)
{
	vec_each (candidate, &matcher->old)
		if (matcher->new.count && (*candidate)->side != matcher->new_side)
			return true;
	return false;
}

void pair_jit_functions(struct matcher *matcher)
{
	SCRATCH_POOL(scratch, matcher->scratch);
	file_use_vec uses = {0};

	if (spans_sides(matcher)) {
		offer_files(scratch, &matcher->old, &uses);
		offer_files(scratch, &matcher->new, &uses);
	}
	if (uses.count) {
		match_files(matcher->query, &uses);
		matcher_round(matcher, REASON_DECLARATION, by_line_in_file, NULL);
		matcher_round(matcher, REASON_DECLARATION, by_column_in_file, NULL);
	}
	matcher_round(matcher, REASON_DECLARATION, by_place_in_any_folder, NULL);
	matcher_round(matcher, REASON_DECLARATION, by_name_without_place, both_are_alone);
}
