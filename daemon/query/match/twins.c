/* Looks a function up in the whole symbol table of another build. */
#include "query/match/candidate.h"
#include "symbols/namesakes.h"

enum {
	MAX_NAMESAKES = 4096
};

static bool are_twins(const struct function *a, const struct function *b, enum likeness likeness)
{
	return same_text(a->signature, b->signature) && same_text(a->unit, b->unit) &&
	       (likeness != LIKE_IN_PATH_TOO ||
		same_text(path_in_build_tree(a->file), path_in_build_tree(b->file)));
}

bool has_twin(const struct candidate *candidate, struct binary *binary, enum likeness likeness)
{
	const struct name_entry *entry = candidate->member.entry;

	if (!entry->function || !binary)
		return false;
	const struct namesakes *namesakes = namesakes_by_stem(binary);
	const char *name =
		entry->symbol == NO_ID
			? entry->name
			: binary_symbol(candidate->member.binary, entry->symbol)->linkage_name;
	uint32_t symbol = namesakes_first(namesakes, name);

	for (size_t tried = 0; symbol != NO_ID && tried < MAX_NAMESAKES;
	     tried++, symbol = namesakes->next[symbol])
		if (are_twins(entry->function, functions_of_symbol(binary, symbol), likeness))
			return true;
	return false;
}
