/* A JIT names a function with its place, as in `JS:*parse /app/index.js:120:17`, and edits move
 * that. */
#include "query/match/candidate.h"
#include "symbols/namesakes.h"

enum {
	MAX_NAMESAKES = 4096
};

/* All NULL for a name without a place. */
struct jit_name {
	const char *function, *space, *file, *place;
};

static struct jit_name split(const char *name)
{
	const char *space = name ? strrchr(name, ' ') : NULL;

	if (!space)
		return (struct jit_name){0};
	const char *file = base_name(space + 1), *place = file + strlen(file);
	size_t tier = strcspn(name, "*~^+");

	while (place > file && (isdigit((unsigned char)place[-1]) || place[-1] == ':'))
		place--;
	if (*place != ':')
		return (struct jit_name){0};
	/* V8 marks how far it has optimised each copy of a function. */
	return (struct jit_name){name + tier < space ? name + tier + 1 : name, space, file, place};
}

static uint64_t hash_from(const char *start, struct jit_name name)
{
	return hash_bytes(name.file, (size_t)(name.place - name.file),
			  hash_bytes(start, (size_t)(name.space - start), 0));
}

static uint64_t key_of_any_copy(const char *text)
{
	struct jit_name name = split(text);

	return name.place ? hash_from(name.function, name) : 0;
}

static void *create_namesakes(struct binary *binary, struct pool *pool)
{
	return namesakes_create(pool, binary, key_of_any_copy);
}

static struct jit_name name_of(const struct candidate *candidate)
{
	return split(candidate->member.entry->function ? NULL : candidate->member.entry->name);
}

/* Sampled or not, the map has no other function of that name in that file. */
static bool is_alone(const struct candidate *candidate)
{
	struct binary *binary = candidate->member.binary;

	if (!binary)
		return false;
	const struct namesakes *namesakes =
		binary_part(binary, BINARY_PART_JIT_NAMES, create_namesakes);
	uint32_t symbol = namesakes_first(namesakes, candidate->member.entry->name);

	for (size_t tried = 0; symbol != NO_ID; tried++, symbol = namesakes->next[symbol])
		if (tried == MAX_NAMESAKES ||
		    !same_text(split(binary_symbol(binary, symbol)->linkage_name).place,
			       name_of(candidate).place))
			return false;
	return true;
}

static uint64_t by_place_in_any_folder(UNUSED struct matcher *matcher,
				       const struct candidate *candidate, UNUSED bool is_old)
{
	struct jit_name name = name_of(candidate);

	return name.place ? hash_text(name.place, hash_from(candidate->member.entry->name, name))
			  : 0;
}

static uint64_t by_name_without_place(UNUSED struct matcher *matcher,
				      const struct candidate *candidate, UNUSED bool is_old)
{
	struct jit_name name = name_of(candidate);

	if (!name.place || name.function == name.space || !is_word_byte(name.space[-1]))
		return 0;
	return hash_from(candidate->member.entry->name, name);
}

static bool both_are_alone(UNUSED struct matcher *matcher, const struct candidate *old,
			   const struct candidate *new)
{
	return is_alone(old) && is_alone(new);
}

void pair_jit_functions(struct matcher *matcher)
{
	matcher_round(matcher, REASON_DECLARATION, by_place_in_any_folder, NULL);
	matcher_round(matcher, REASON_DECLARATION, by_name_without_place, both_are_alone);
}
