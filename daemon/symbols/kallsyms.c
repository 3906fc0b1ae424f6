#include "symbols/kallsyms.h"

#include <inttypes.h>

#include "base/job.h"

enum {
	USUAL_LINE_SIZE = 40
};

struct kallsyms_line {
	uint64_t address;
	char type;
	struct text name, module;
};

/* Skips what is not a symbol, and symbols whose address is hidden. */
static bool take_entry(struct text *text, struct kallsyms_line *entry)
{
	for (struct text line; text_take_line(text, '\n', &line);) {
		if (!text_take_hex(&line, &entry->address) || !entry->address)
			continue;
		struct text type = text_take_word(&line);

		entry->name = text_take_word(&line);
		entry->module = text_take_word(&line);
		/* Names with a dollar are Arm's mapping symbols. */
		if (text_size(type) == 1 && text_size(entry->name) && *entry->name.at != '$') {
			entry->type = *type.at;
			return true;
		}
	}
	return false;
}

static bool is_code(const struct kallsyms_line *entry)
{
	return entry->type == 't' || entry->type == 'T' || entry->type == 'w' || entry->type == 'W';
}

struct symbol_table kallsyms_parse(struct pool *pool, struct text text, const char *module)
{
	SCRATCH_POOL(scratch, pool);
	listed_symbol_vec list = {0};
	struct kallsyms_line entry;

	if (!module[0])
		vec_reserve(scratch, &list, text_size(text) / USUAL_LINE_SIZE);
	for (size_t step = 0; take_entry(&text, &entry); step++) {
		job_poll_at(step);
		if (!text_equals(entry.module, module))
			continue;
		struct listed_symbol listed = {.symbol.start = entry.address};

		if (is_code(&entry))
			listed.symbol.linkage_name =
				pool_strndup(pool, entry.name.at, text_size(entry.name));
		vec_push(scratch, &list, listed);
	}
	return symbol_table_of_aliases(pool, &list);
}

bool kallsyms_shows_addresses(struct text text)
{
	struct kallsyms_line entry;

	return take_entry(&text, &entry);
}

uint64_t kallsyms_address_of(struct text text, const char *name)
{
	for (struct kallsyms_line entry; take_entry(&text, &entry);)
		if (text_equals(entry.name, name) && !text_size(entry.module))
			return entry.address;
	return 0;
}

uint64_t kallsyms_start_of(struct text text, const char *module)
{
	const char *first = memmem(text.at, text_size(text), module, strlen(module));
	const char *before = first ? memrchr(text.at, '\n', (size_t)(first - text.at)) : NULL;
	uint64_t start = 0;

	text.at = before ? before : text.at;
	for (struct kallsyms_line entry; first && take_entry(&text, &entry);)
		if (is_code(&entry) && text_equals(entry.module, module) &&
		    (!start || entry.address < start))
			start = entry.address;
	return start;
}

/* The symbols that begin above one of the wanted addresses, and at or below the next. */
struct gap {
	uint64_t lowest, highest;
};

static size_t count_below(const uint64_t *addresses, size_t count, uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (addresses[middle] < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

struct text kallsyms_excerpt(struct pool *pool, struct text text, const uint64_t *addresses,
			     size_t count)
{
	SCRATCH_POOL(scratch, pool);
	struct gap *gaps = pool_new_array(scratch, struct gap, count + 1);
	VEC(struct kallsyms_line) candidates = {0};
	struct buffer excerpt = {.pool = pool};

	for (struct kallsyms_line entry; take_entry(&text, &entry);) {
		struct gap *gap = &gaps[count_below(addresses, count, entry.address)];

		gap->lowest = gap->lowest ? LESSER(gap->lowest, entry.address) : entry.address;
		gap->highest = GREATER(gap->highest, entry.address);
		if (entry.address == gap->lowest || entry.address == gap->highest)
			vec_push(scratch, &candidates, entry);
	}
	vec_each (entry, &candidates) {
		struct gap gap = gaps[count_below(addresses, count, entry->address)];

		if (entry->address == gap.lowest || entry->address == gap.highest)
			buffer_printf(&excerpt, "%" PRIx64 " %c %.*s\t%.*s\n", entry->address,
				      entry->type, (int)text_size(entry->name), entry->name.at,
				      (int)text_size(entry->module), entry->module.at);
	}
	const char *start = buffer_text(&excerpt);

	return (struct text){start, start + excerpt.count};
}
