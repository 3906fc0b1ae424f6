/* A JIT names a function with its place, as in `JS:parse /app/index.js:120:17`. Edits move that. */
#include "query/match/candidate.h"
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

	return name.place ? hash_text(name.place, hash_jit_name(name)) : 0;
}

static uint64_t by_name_without_place(UNUSED struct matcher *matcher,
				      const struct candidate *candidate, UNUSED bool is_old)
{
	struct jit_name name = name_of(candidate);

	if (!name.place || name.function == name.space || !is_word_byte(name.space[-1]))
		return 0;
	return hash_jit_name(name);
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
