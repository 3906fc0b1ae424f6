#include "query/explain/code_change.h"

#include "query/match/match.h"
#include "symbols/code/fingerprint.h"
#include "symbols/code/sketch.h"
#include "symbols/namesakes.h"

typedef uint64_t code_hash(struct binary *binary, uint32_t symbol);

static uint64_t hash_by_sketch(struct binary *binary, uint32_t symbol)
{
	return sketch_symbol(binary, symbol);
}

static uint64_t hash_by_fingerprint(struct binary *binary, uint32_t symbol)
{
	return fingerprint_symbol(binary, symbol).hash;
}

/* The sum over the function's clones and parts; 0 if none has code at hand. */
static uint64_t hash_function(const struct function_member *member, code_hash *hash_of)
{
	const struct namesakes *namesakes = namesakes_by_stem(member->binary);
	const struct name_entry *entry = member->entry;
	const char *name = binary_symbol(member->binary, entry->symbol)->linkage_name;
	uint64_t sum = 0;

	for (uint32_t symbol = namesakes_first(namesakes, name); symbol != NO_ID;
	     symbol = namesakes->next[symbol]) {
		if (entry->function ? functions_of_symbol(member->binary, symbol) != entry->function
				    : symbol != entry->symbol)
			continue;
		sum += hash_of(member->binary, symbol);
	}
	return sum;
}

enum machine_code machine_code_compare(const struct query *query, uint32_t side, uint32_t function)
{
	const struct function_member *sides = query->pairs.functions.items[function].sides;

	return machine_code_of(sides, sides + side);
}

enum machine_code machine_code_of(const struct function_member *old,
				  const struct function_member *new)
{
	if (!old->entry || !new->entry)
		return MACHINE_CODE_INLINED;
	if (!old->binary || !new->binary)
		return MACHINE_CODE_MISSING;
	if (match_is_one_build(old->binary, new->binary) &&
	    old->entry->symbol == new->entry->symbol)
		return MACHINE_CODE_SAME;
	if (old->entry->symbol == NO_ID || new->entry->symbol == NO_ID)
		return MACHINE_CODE_INLINED;

	uint64_t was = hash_function(old, hash_by_sketch), is = hash_function(new, hash_by_sketch);

	if (was && was == is) {
		was = hash_function(old, hash_by_fingerprint);
		is = hash_function(new, hash_by_fingerprint);
	}
	if (!was || !is)
		return MACHINE_CODE_MISSING;
	return was == is ? MACHINE_CODE_SAME : MACHINE_CODE_DIFFERS;
}

struct code_changes *code_changes_create(struct query *query, uint32_t side)
{
	struct code_changes *changes = pool_new(query->pool, struct code_changes);

	changes->edits = (struct edits){.query = query, .side = side};
	return changes;
}

static enum file_state state_of_source(struct edits *edits, const struct function_member *member,
				       uint32_t side)
{
	const struct function *source = member->entry ? member->entry->function : NULL;
	enum line_side line_side = side ? LINE_NEW : LINE_OLD;

	if (!source || !source->file)
		return FILE_UNKNOWN;
	match_files(edits->query,
		    &(file_use_vec){&(struct file_use){side, member->binary, source->file}, 1, 1});

	const struct file_edits *file =
		edits_of_file(edits, match_file_pair(edits->query, side, source->file));

	if (file->state != FILE_EDITED)
		return file->state;

	uint32_t item = source_item_at(file->hunks.items[line_side], source->line);

	if (item == NO_ID)
		return FILE_UNKNOWN;
	vec_each (hunk, &file->hunks.list)
		if (hunk->items[line_side] == item)
			return FILE_EDITED;
	return FILE_SAME;
}

enum code_change code_change_of(struct code_changes *changes, uint32_t function)
{
	struct query *query = changes->edits.query;
	const struct function_pair *pair = &query->pairs.functions.items[function];
	uint32_t side = pair->sides[changes->edits.side].entry ? changes->edits.side : 0;
	const struct function_member *member = &pair->sides[side];

	if (!member->entry || !member->entry->name || !member->binary)
		return CODE_CHANGE_UNKNOWN;
	if (!query->pairs.binaries.items[pair->binary].rebuilt)
		return query->pairs.binaries.items[pair->binary]
				       .sides[side ? 0 : changes->edits.side]
				       .name
			       ? CODE_SAME
			       : CODE_CHANGE_UNKNOWN;

	enum file_state source = state_of_source(&changes->edits, member, side);

	if (source == FILE_EDITED)
		return CODE_EDITED;

	enum machine_code code = machine_code_compare(query, changes->edits.side, function);
	bool inlining_differs =
		pair->sides[0].entry && side && pair->sides[0].inlined != member->inlined;

	if (code == MACHINE_CODE_SAME)
		return CODE_SAME;
	return source == FILE_SAME && (code == MACHINE_CODE_DIFFERS || inlining_differs)
		       ? CODE_RECOMPILED
		       : CODE_CHANGE_UNKNOWN;
}

const char *code_change_name(enum code_change change)
{
	static const char *const names[] = {NULL, "same", "recompiled", "edited"};

	return names[change];
}
