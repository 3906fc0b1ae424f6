/* The rounds that pair the functions of one build, from the strongest evidence to the weakest. */
#include <elf.h>

#include "query/match/candidate.h"
#include "symbols/code/fingerprint.h"
#include "symbols/dwarf/symbol_names.h"

/* Shorter code is equal by chance. */
enum {
	FEWEST_TELLING_INSTRUCTIONS = 4
};

/* A renamed function can explain its caller, and that one its own. */
enum {
	MOST_PASSES = 4
};

static const struct function *function_of(const struct candidate *candidate)
{
	return candidate->member.entry->function;
}

static uint64_t by_identity(UNUSED struct matcher *matcher, const struct candidate *candidate,
			    UNUSED bool is_old)
{
	const struct name_entry *entry = candidate->member.entry;

	return entry->function ? (uintptr_t)entry->function : hash_text(entry->name, 0);
}

/* Not for a list of symbols, whose addresses are those of one boot. */
static uint64_t by_address(struct matcher *matcher, const struct candidate *candidate,
			   UNUSED bool is_old)
{
	const struct function_member *member = &candidate->member;

	if (member->entry->symbol == NO_ID || binary_machine(member->binary) == EM_NONE ||
	    !match_is_one_build(member->binary, matcher->new.items[0]->member.binary))
		return 0;
	return hash_words(binary_symbol(member->binary, member->entry->symbol)->start, 0);
}

/* A function's name with the file and unit in which it is; for code that is known by name, that. */
static uint64_t full_name(const struct candidate *candidate, bool with_unit, bool with_path)
{
	const struct function *function = function_of(candidate);
	uint64_t hash = hash_text(candidate_signature(candidate), 0);

	if (function && with_unit)
		hash = hash_text(function->unit, hash);
	return function && with_path ? hash_text(path_in_build_tree(function->file), hash) : hash;
}

static uint64_t by_path(UNUSED struct matcher *matcher, const struct candidate *candidate,
			UNUSED bool is_old)
{
	return candidate->numbered ? 0 : full_name(candidate, true, true);
}

/* Without debug information, only their hashes tell Rust's generic instances apart. */
static uint64_t by_linkage_name(UNUSED struct matcher *matcher, const struct candidate *candidate,
				UNUSED bool is_old)
{
	const struct name_entry *entry = candidate->member.entry;

	if (candidate->numbered || !entry->function || entry->symbol == NO_ID)
		return 0;
	const char *name = binary_symbol(candidate->member.binary, entry->symbol)->linkage_name,
		   *suffix = strstr(name, ".llvm.");

	return hash_bytes(name, suffix ? (size_t)(suffix - name) : strlen(name),
			  full_name(candidate, true, true));
}

static uint64_t by_unit(UNUSED struct matcher *matcher, const struct candidate *candidate,
			UNUSED bool is_old)
{
	return candidate->numbered ? 0 : full_name(candidate, true, false);
}

static uint64_t by_signature(UNUSED struct matcher *matcher, const struct candidate *candidate,
			     UNUSED bool is_old)
{
	return candidate->numbered ? 0 : full_name(candidate, false, false);
}

static uint64_t by_printed_name(UNUSED struct matcher *matcher, const struct candidate *candidate,
				UNUSED bool is_old)
{
	return candidate->numbered ? 0 : hash_text(candidate->member.entry->name, 0);
}

static bool neither_has_twin(const struct candidate *old, const struct candidate *new,
			     enum likeness likeness)
{
	return !has_twin(old, new->member.binary, likeness) &&
	       !has_twin(new, old->member.binary, likeness);
}

static const char *bare_rust_symbol(const struct candidate *candidate)
{
	const struct name_entry *entry = candidate->member.entry;

	if (!entry->function || entry->function->file || entry->symbol == NO_ID)
		return NULL;
	const char *name = binary_symbol(candidate->member.binary, entry->symbol)->linkage_name;

	return name_mangling(name) == MANGLING_RUST_LEGACY ? name : NULL;
}

/* Each side may have sampled another instance of one generic function, though it has both. */
static bool is_one_instance(UNUSED struct matcher *matcher, const struct candidate *old,
			    const struct candidate *new)
{
	const char *was = bare_rust_symbol(old), *is = bare_rust_symbol(new);

	return !was || !is || names_have_one_stem(was, is) ||
	       (!has_symbol_with_stem(new->member.binary, was) &&
		!has_symbol_with_stem(old->member.binary, is));
}

static bool no_twin_in_its_path(UNUSED struct matcher *matcher, const struct candidate *old,
				const struct candidate *new)
{
	return neither_has_twin(old, new, LIKE_IN_PATH_TOO);
}

/* Statics of two files share a name by chance, unless their sources say otherwise. */
static bool may_be_namesakes(const struct candidate *old, const struct candidate *new)
{
	const struct function *was = function_of(old), *is = function_of(new);

	return was && is && was->file && is->file && (was->unit || is->unit) &&
	       old->side != new->side &&
	       !same_text(base_name(was->file->path), base_name(is->file->path));
}

static bool is_one_name(UNUSED struct matcher *matcher, const struct candidate *old,
			const struct candidate *new)
{
	return !may_be_namesakes(old, new) &&
	       neither_has_twin(old, new, LIKE_IN_SIGNATURE_AND_UNIT);
}

static bool is_overloaded(const struct query *query, const struct candidate *first_member)
{
	vec_each (pair, &query->pairs.functions) {
		const struct name_entry *entry = pair->sides[first_member->side].entry;

		if (entry && pair != &query->pairs.functions.items[first_member->pair] &&
		    pair->binary == first_member->binary_pair &&
		    same_text(entry->name, first_member->member.entry->name))
			return true;
	}
	return false;
}

/* Parameters can change, but another overload or generic instance is another function. */
static bool changed_its_parameters(struct matcher *matcher, const struct candidate *old,
				   const struct candidate *new)
{
	const struct function *was = function_of(old), *is = function_of(new);

	if (!is_one_name(matcher, old, new))
		return false;
	if (!was || !is || !was->file != !is->file)
		return true;
	return hash_generic_arguments(was->signature, &matcher->renames) ==
		       hash_generic_arguments(is->signature, &matcher->renames) &&
	       !is_overloaded(matcher->query, old);
}

/* gcc gives a function the line of its name, and clang that of its parameters. */
static bool changed_parameters_in_place(struct matcher *matcher, const struct candidate *old,
					const struct candidate *new)
{
	const struct function *was = function_of(old), *is = function_of(new);

	if (was && is && was->file && is->file &&
	    (GREATER(was->line, is->line) - LESSER(was->line, is->line) > 1 ||
	     hash_kind_of_member(was->signature) != hash_kind_of_member(is->signature)))
		return false;
	return changed_its_parameters(matcher, old, new);
}

static bool changed_parameters_elsewhere(struct matcher *matcher, const struct candidate *old,
					 const struct candidate *new)
{
	return !candidates_both_remain(matcher, old, new) &&
	       changed_its_parameters(matcher, old, new);
}

static bool has_moved(struct matcher *matcher, const struct candidate *old,
		      const struct candidate *new)
{
	return may_be_namesakes(old, new) && !candidates_are_unlike(matcher, old, new);
}

/* Zeros if it has no code, too little, or code that no candidate of the other build can have. */
static struct fingerprint telling_code(const struct candidate *candidate)
{
	struct fingerprint code = {0};

	if (candidate->may_share_code)
		code = fingerprint_symbol(candidate->member.binary,
					  candidate->member.entry->symbol);
	return code.instructions >= FEWEST_TELLING_INSTRUCTIONS ? code : (struct fingerprint){0};
}

uint64_t key_of_code(UNUSED struct matcher *matcher, const struct candidate *candidate,
		     UNUSED bool is_old)
{
	return telling_code(candidate).hash;
}

static uint64_t by_shape(UNUSED struct matcher *matcher, const struct candidate *candidate,
			 UNUSED bool is_old)
{
	return telling_code(candidate).shape;
}

/* A function that the other build still has by name was not renamed, whatever has its code. */
static bool may_pair_by_code(struct matcher *matcher, const struct candidate *old,
			     const struct candidate *new)
{
	return closures_agree(matcher, old, new) &&
	       (old->numbered || new->numbered ||
		same_text(old->member.entry->name, new->member.entry->name) ||
		neither_has_twin(old, new, LIKE_IN_SIGNATURE_AND_UNIT));
}

static double renamed_with_its_callees(struct matcher *matcher, const struct candidate *old,
				       const struct candidate *new)
{
	return may_pair_by_code(matcher, old, new) &&
	       fingerprints_equal_but_for_names(matcher->scratch, old->member.binary,
						old->member.entry->symbol, new->member.binary,
						new->member.entry->symbol);
}

static uint64_t by_code_and_name(struct matcher *matcher, const struct candidate *candidate,
				 bool is_old)
{
	uint64_t code = key_of_code(matcher, candidate, is_old);

	return code ? hash_text(candidate_signature(candidate), code) : 0;
}

static struct idmap full_names_of(struct pool *pool, const candidate_vec *candidates)
{
	struct idmap names = {.pool = pool};

	vec_each (candidate, candidates)
		idmap_get_or_put(&names, full_name(*candidate, true, true), 0);
	return names;
}

/*
 * Only what the other build lacks altogether can have been renamed. If a function of that build
 * with the same full name is still unpaired, several share the name, so it settled nothing.
 */
static bool may_be_renamed(const struct candidate *candidate, const struct candidate *other,
			   const struct idmap *other_names)
{
	if (!function_of(candidate) || candidate->side == other->side ||
	    candidate->member.binary == other->member.binary)
		return false;
	return candidate->numbered ||
	       !has_twin(candidate, other->member.binary, LIKE_IN_SIGNATURE_AND_UNIT) ||
	       idmap_get(other_names, full_name(candidate, true, true)) != NO_ID;
}

/* Returns whether any of them would be a row of its own, and so is worth reading sources for. */
static bool keep_renamable(struct matcher *matcher)
{
	bool *keep = pool_new_array(matcher->scratch, bool,
				    matcher->old.count + matcher->new.count),
	     *flag = keep;
	bool matters =
		matcher->query->request->unfold_inlining || matcher->query->seeks_inlined_functions;
	struct idmap old_names = full_names_of(matcher->scratch, &matcher->old),
		     new_names = full_names_of(matcher->scratch, &matcher->new);

	vec_each (old, &matcher->old)
		*flag++ = may_be_renamed(*old, matcher->new.items[0], &new_names);
	vec_each (new, &matcher->new)
		*flag++ = may_be_renamed(*new, matcher->old.items[0], &old_names);
	for (size_t which = 0; which < 2; which++) {
		candidate_vec *list = which ? &matcher->new : &matcher->old;
		size_t kept = 0;

		vec_each (candidate, list) {
			if (!*keep++)
				continue;
			matters |= !(*candidate)->member.inlined;
			list->items[kept++] = *candidate;
		}
		list->count = kept;
	}
	return matters && matcher->old.count && matcher->new.count;
}

struct declaring_files {
	file_use_vec uses;
	struct idmap seen; /* by file: whether a function of it waits for a partner */
};

static void offer_file(struct declaring_files *files, struct file_use use, bool waits)
{
	if (!use.file)
		return;
	idmap_get_or_put(&files->seen, (uintptr_t)use.file, waits);
	vec_push(files->seen.pool, &files->uses, use);
}

static bool has_one_waiting(const struct declaring_files *files, const struct source_file *file)
{
	return idmap_get(&files->seen, (uintptr_t)file) == true;
}

/* A file that lives on must not look renamed, just because all of its new functions have paired. */
static void offer_counterparts(struct matcher *matcher, struct declaring_files *files)
{
	vec_each (candidate, matcher->whole_build) {
		const struct function *is = function_of(*candidate);

		if (!is || (*candidate)->pair == NO_ID)
			continue;
		const struct function_member *members =
			matcher->query->pairs.functions.items[(*candidate)->pair].sides;

		for (uint32_t side = 0; side < matcher->new_side; side++) {
			const struct function *was =
				members[side].entry ? members[side].entry->function : NULL;

			if (!was ||
			    has_one_waiting(files, was->file) == has_one_waiting(files, is->file))
				continue;
			offer_file(files, (struct file_use){side, members[side].binary, was->file},
				   false);
			offer_file(files,
				   (struct file_use){matcher->new_side, (*candidate)->member.binary,
						     is->file},
				   false);
		}
	}
}

static void pair_declaring_files(struct matcher *matcher)
{
	struct declaring_files files = {.seen.pool = matcher->scratch};

	for (size_t i = 0; i < matcher->old.count + matcher->new.count; i++) {
		const struct candidate *candidate =
			i < matcher->old.count ? matcher->old.items[i]
					       : matcher->new.items[i - matcher->old.count];

		offer_file(&files,
			   (struct file_use){candidate->side, candidate->member.binary,
					     candidate_declaration(candidate).file},
			   true);
	}
	offer_counterparts(matcher, &files);
	match_files(matcher->query, &files.uses);
}

static size_t renames_learnt(const struct matcher *matcher)
{
	return matcher->renames.count + matcher->closures.count;
}

static void pair_renamed_functions(struct matcher *matcher)
{
	pair_declaring_files(matcher);
	mark_candidates_that_may_share_code(matcher);
	matcher_round(matcher, REASON_NAME, by_printed_name, changed_parameters_elsewhere);
	matcher->is_learning = true;
	matcher_round(matcher, REASON_NAME, by_signature, has_moved);
	for (size_t pass = 0, known = SIZE_MAX;
	     pass < MOST_PASSES && known != renames_learnt(matcher); pass++) {
		known = renames_learnt(matcher);
		pair_lambdas_by_source(matcher);
		pair_by_declaration(matcher);
		pair_lambdas_by_code(matcher);
		matcher_round(matcher, REASON_NAME, by_code_and_name, closures_agree);
		matcher_round(matcher, REASON_CODE, key_of_code, may_pair_by_code);
		pair_by_body(matcher);
		matcher_scored_round(matcher, REASON_CODE, by_shape, renamed_with_its_callees);
	}
	pair_lambdas_by_number(matcher);
	matcher->is_learning = false;
}

void matcher_run(struct matcher *matcher)
{
	matcher_round(matcher, REASON_NAME, by_identity, NULL);
	if (matcher->query->request->by_name || !matcher->new.count)
		return;
	matcher->new_side = matcher->new.items[0]->side;
	matcher->renames = matcher->closures = matcher->body_ids =
		(struct idmap){.pool = matcher->scratch};
	matcher_round(matcher, REASON_NAME, by_address, NULL);
	matcher_round(matcher, REASON_NAME, by_path, is_one_instance);
	matcher_round(matcher, REASON_NAME, by_linkage_name, NULL);
	matcher_round(matcher, REASON_NAME, by_unit, no_twin_in_its_path);
	matcher_round(matcher, REASON_NAME, by_signature, is_one_name);
	matcher_round(matcher, REASON_NAME, by_printed_name, changed_parameters_in_place);
	pair_jit_functions(matcher);
	if (matcher->old.count && matcher->new.count &&keep_renamable(matcher))
		pair_renamed_functions(matcher);
}
