/* The rounds that pair the functions of one build, from the strongest evidence to the weakest. */
#include <ctype.h>

#include "base/hash.h"
#include "query/match/candidate.h"
#include "symbols/code/fingerprint.h"

/* Shorter code is equal by chance. */
enum {
	FEWEST_TELLING_INSTRUCTIONS = 4
};

static const struct function *function_of(const struct candidate *candidate)
{
	return candidate->member.entry->function;
}

static uint64_t hash_words(uint64_t a, uint64_t b)
{
	return hash_bytes(&a, sizeof(a), b);
}

static uint64_t by_identity(UNUSED struct courtship *courtship, const struct candidate *candidate,
			    UNUSED bool is_old)
{
	const struct entry *entry = candidate->member.entry;

	return entry->function ? (uintptr_t)entry->function : hash_text(entry->name, 0);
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

static uint64_t by_path(UNUSED struct courtship *courtship, const struct candidate *candidate,
			UNUSED bool is_old)
{
	return candidate->numbered ? 0 : full_name(candidate, true, true);
}

/* Without debug information, only their hashes tell Rust's generic instances apart. */
static uint64_t by_linkage_name(UNUSED struct courtship *courtship,
				const struct candidate *candidate, UNUSED bool is_old)
{
	const struct entry *entry = candidate->member.entry;

	if (candidate->numbered || !entry->function || entry->symbol == NO_ID)
		return 0;
	const char *name = binary_symbol(candidate->member.binary, entry->symbol)->linkage_name,
		   *suffix = strstr(name, ".llvm.");

	return hash_bytes(name, suffix ? (size_t)(suffix - name) : strlen(name),
			  full_name(candidate, true, true));
}

static uint64_t by_unit(UNUSED struct courtship *courtship, const struct candidate *candidate,
			UNUSED bool is_old)
{
	return candidate->numbered ? 0 : full_name(candidate, true, false);
}

static uint64_t by_signature(UNUSED struct courtship *courtship, const struct candidate *candidate,
			     UNUSED bool is_old)
{
	return candidate->numbered ? 0 : full_name(candidate, false, false);
}

static uint64_t by_printed_name(UNUSED struct courtship *courtship,
				const struct candidate *candidate, UNUSED bool is_old)
{
	return candidate->numbered ? 0 : hash_text(candidate->member.entry->name, 0);
}

/* A JIT names a function with its place, as in `JS:*parse /app/index.js:120:17`, and edits move
 * that. */
static uint64_t by_name_without_place(UNUSED struct courtship *courtship,
				      const struct candidate *candidate, UNUSED bool is_old)
{
	const char *name = candidate->member.entry->name, *space = name ? strrchr(name, ' ') : NULL;

	if (function_of(candidate) || !space || !isalnum((unsigned char)space[-(space > name)]))
		return 0;
	const char *file = base_name(space + 1), *end = file + strlen(file);

	while (end > file && (isdigit((unsigned char)end[-1]) || end[-1] == ':'))
		end--;
	return *end == ':' ? hash_bytes(file, (size_t)(end - file),
					hash_bytes(name, (size_t)(space - name), 0))
			   : 0;
}

static bool neither_has_twin(const struct candidate *old, const struct candidate *new,
			     enum likeness likeness)
{
	return !has_twin(old, new->member.binary, likeness) &&
	       !has_twin(new, old->member.binary, likeness);
}

static bool no_twin_in_its_path(UNUSED struct courtship *courtship, const struct candidate *old,
				const struct candidate *new)
{
	return neither_has_twin(old, new, LIKE_IN_PATH_TOO);
}

static bool no_twin(UNUSED struct courtship *courtship, const struct candidate *old,
		    const struct candidate *new)
{
	return neither_has_twin(old, new, LIKE_IN_SIGNATURE_AND_UNIT);
}

static struct position declaration_of(const struct candidate *candidate)
{
	const struct function *function = function_of(candidate);

	if (!function)
		return (struct position){0};
	return function->lambda_file
		       ? (struct position){function->lambda_file, function->lambda_line}
		       : (struct position){function->file, function->line};
}

/* NO_ID unless a trusted line map, or one and the same text, says where it is on the other side. */
static uint32_t declared_line(struct courtship *courtship, const struct candidate *candidate)
{
	struct query *query = courtship->query;
	struct position at = declaration_of(candidate);
	uint32_t new_side = courtship->new.items[0]->side;

	if (!at.file || !at.line)
		return NO_ID;
	uint32_t file = match_file_pair(query, candidate->side, at.file);

	if (!pairs_lines_are_known(query, file, new_side))
		return NO_ID;
	return pairs_line(query, file, candidate->side, at.line);
}

static uint64_t by_line(struct courtship *courtship, const struct candidate *candidate,
			UNUSED bool is_old)
{
	uint32_t line = declared_line(courtship, candidate);

	return line == NO_ID ? 0 : hash_words(line, 0);
}

static uint64_t by_line_and_signature(struct courtship *courtship,
				      const struct candidate *candidate, bool is_old)
{
	uint64_t line = by_line(courtship, candidate, is_old);

	return line ? hash_text(candidate_signature(candidate), line) : 0;
}

static uint64_t by_line_without_counters(struct courtship *courtship,
					 const struct candidate *candidate, bool is_old)
{
	uint64_t line = by_line(courtship, candidate, is_old);

	return line && candidate->numbered
		       ? hash_words(line, hash_without_counters(candidate_signature(candidate)))
		       : 0;
}

/* The instances of a renamed template share a line, and differ in what follows their name. */
static uint64_t by_line_and_arguments(struct courtship *courtship,
				      const struct candidate *candidate, bool is_old)
{
	uint64_t line = by_line(courtship, candidate, is_old);
	const char *arguments = line ? strpbrk(candidate_signature(candidate), "<(") : NULL;

	return arguments ? hash_words(line, hash_without_counters(arguments)) : 0;
}

static bool has_the_same_body(struct courtship *courtship, const struct candidate *old,
			      const struct candidate *new)
{
	struct query *query = courtship->query;
	struct position was = declaration_of(old), is = declaration_of(new);
	uint32_t file = match_file_pair(query, new->side, is.file);
	const struct source *old_source = pairs_source(query, file, old->side),
			    *new_source = pairs_source(query, file, new->side);

	if (old->numbered != new->numbered)
		return false;
	return old_source->text && new_source->text &&
	       bodies_are_alike(courtship->scratch, old_source->text, was.line, new_source->text,
				is.line);
}

/* A line that was rewritten may hold another lambda than before. */
static bool is_the_same_lambda(struct courtship *courtship, const struct candidate *old,
			       const struct candidate *new)
{
	struct query *query = courtship->query;
	struct position at = declaration_of(new);
	const struct line_map *map =
		pairs_line_map(query, match_file_pair(query, new->side, at.file), new->side);

	return !map || !line_map_follow(map, LINE_NEW, at.line).rewritten ||
	       has_the_same_body(courtship, old, new);
}

static uint64_t by_code(UNUSED struct courtship *courtship, const struct candidate *candidate,
			UNUSED bool is_old)
{
	const struct entry *entry = candidate->member.entry;

	if (!entry->function || entry->symbol == NO_ID)
		return 0;
	struct fingerprint code = fingerprint_symbol(candidate->member.binary, entry->symbol);

	return code.instructions >= FEWEST_TELLING_INSTRUCTIONS ? code.hash : 0;
}

static uint64_t by_code_and_name(struct courtship *courtship, const struct candidate *candidate,
				 bool is_old)
{
	uint64_t code = by_code(courtship, candidate, is_old);

	return code ? hash_text(candidate_signature(candidate), code) : 0;
}

/* The last resort for a numbered name, unless the line map shows that its lambda lives on
 * elsewhere. */
static uint64_t by_numbered_name(struct courtship *courtship, const struct candidate *candidate,
				 UNUSED bool is_old)
{
	uint32_t line = candidate->numbered ? declared_line(courtship, candidate) : NO_ID;

	if (!candidate->numbered ||
	    (line != NO_ID && courtship->query->pairs.lines.items[line].status == LINE_UNCHANGED))
		return 0;
	return full_name(candidate, true, false);
}

static bool is_undisputed(struct courtship *courtship, const struct candidate *old,
			  const struct candidate *new)
{
	uint32_t was = declared_line(courtship, old), is = declared_line(courtship, new);

	return was == NO_ID || is == NO_ID ||
	       (match_file_pair(courtship->query, old->side, declaration_of(old).file) ==
			match_file_pair(courtship->query, new->side, declaration_of(new).file) &&
		has_the_same_body(courtship, old, new));
}

/* Several functions have its name in its file, so that the name settled nothing. */
static bool shares_its_name(const struct courtship *courtship, const struct candidate *candidate,
			    bool is_old)
{
	enum {
		MOST_COMPARED = 1024
	};
	const candidate_vec *others = is_old ? &courtship->new : &courtship->old;

	for (size_t i = 0; i < LESSER(others->count, MOST_COMPARED); i++)
		if (same_text(candidate_signature(others->items[i]),
			      candidate_signature(candidate)) &&
		    full_name(others->items[i], true, true) == full_name(candidate, true, true))
			return true;
	return false;
}

/* Only what the other build lacks altogether can have been renamed. */
static bool may_be_renamed(struct courtship *courtship, const struct candidate *candidate,
			   bool is_old)
{
	const struct candidate *other = is_old ? courtship->new.items[0] : courtship->old.items[0];

	if (!function_of(candidate) || candidate->side == other->side ||
	    candidate->member.binary == other->member.binary)
		return false;
	return candidate->numbered ||
	       !has_twin(candidate, other->member.binary, LIKE_IN_SIGNATURE_AND_UNIT) ||
	       shares_its_name(courtship, candidate, is_old);
}

/* Returns whether any of them would be a row of its own, and so is worth reading sources for. */
static bool keep_renamable(struct courtship *courtship)
{
	bool *keep = pool_new_array(courtship->scratch, bool,
				    courtship->old.count + courtship->new.count),
	     *flag = keep;
	bool matters = courtship->query->request->unfold_inlining;

	vec_each (old, &courtship->old)
		*flag++ = may_be_renamed(courtship, *old, true);
	vec_each (new, &courtship->new)
		*flag++ = may_be_renamed(courtship, *new, false);
	for (size_t which = 0; which < 2; which++) {
		candidate_vec *list = which ? &courtship->new : &courtship->old;
		size_t kept = 0;

		vec_each (candidate, list) {
			if (!*keep++)
				continue;
			matters |= !(*candidate)->member.inlined;
			list->items[kept++] = *candidate;
		}
		list->count = kept;
	}
	return matters && courtship->old.count && courtship->new.count;
}

static void pair_declaring_files(struct courtship *courtship)
{
	file_use_vec uses = {0};

	for (size_t i = 0; i < courtship->old.count + courtship->new.count; i++) {
		const struct candidate *candidate =
			i < courtship->old.count ? courtship->old.items[i]
						 : courtship->new.items[i - courtship->old.count];

		if (declaration_of(candidate).file)
			vec_push(courtship->scratch, &uses,
				 (struct file_use){candidate->side, candidate->member.binary,
						   declaration_of(candidate).file});
	}
	match_files(courtship->query, &uses);
}

void courtship_run(struct courtship *courtship)
{
	courtship_round(courtship, REASON_NAME, by_identity, NULL);
	if (courtship->query->request->by_name)
		return;
	courtship_round(courtship, REASON_NAME, by_path, NULL);
	courtship_round(courtship, REASON_NAME, by_linkage_name, NULL);
	courtship_round(courtship, REASON_NAME, by_unit, no_twin_in_its_path);
	courtship_round(courtship, REASON_NAME, by_signature, no_twin);
	courtship_round(courtship, REASON_NAME, by_printed_name, no_twin);
	courtship_round(courtship, REASON_DECLARATION, by_name_without_place, NULL);
	if (!courtship->old.count || !courtship->new.count || !keep_renamable(courtship))
		return;
	pair_declaring_files(courtship);
	courtship_round(courtship, REASON_NAME, by_line_and_signature, NULL);
	courtship_round(courtship, REASON_DECLARATION, by_line_without_counters,
			is_the_same_lambda);
	courtship_round(courtship, REASON_DECLARATION, by_line, has_the_same_body);
	courtship_round(courtship, REASON_DECLARATION, by_line_and_arguments, has_the_same_body);
	courtship_round(courtship, REASON_NAME, by_code_and_name, NULL);
	courtship_round(courtship, REASON_CODE, by_code, NULL);
	courtship_round(courtship, REASON_NAME, by_numbered_name, is_undisputed);
}
