#include "symbols/jit/jitdump_scopes.h"

#include "symbols/jit/jit_names.h"

/* No compiler inlines so deeply, and this bounds the work for a damaged dump. */
enum {
	DEEPEST_INLINING = 256
};

static const char *take_text(struct cursor *record)
{
	const uint8_t *end = memchr(record->at, '\0', cursor_left(record));

	return end ? (const char *)cursor_take(record, (uint64_t)(end + 1 - record->at), 1) : "";
}

/* A damaged record still takes its number, so that later methods keep theirs. */
void jit_method_read(struct jit_line_reader *reader, struct cursor record)
{
	struct function *method = pool_new(reader->pool, struct function);

	method->line = cursor_u32(&record);
	method->name = method->signature = jit_function_name(reader->pool, take_text(&record));

	const char *path = take_text(&record);

	if (*path && method->line)
		method->file = jit_file_called(reader, path);
	vec_push(reader->pool, &reader->dump->methods, method);
}

void jit_scopes_read(struct jit_line_reader *reader, struct jit_piece *piece, struct cursor record)
{
	struct jitdump *dump = reader->dump;
	uint32_t method = cursor_u32(&record), scope_count = cursor_u32(&record),
		 range_count = cursor_u32(&record);
	struct cursor scopes = cursor_split(&record, scope_count * sizeof(struct jitdump_scope));
	struct cursor ranges = cursor_split(&record, range_count * sizeof(struct jitdump_range));

	if (record.overrun || method >= dump->methods.count)
		return;
	piece->method = dump->methods.items[method];
	piece->scopes = scopes;
	piece->ranges = ranges;
}

/* The scope of the first range that ends after the offset. */
static uint32_t scope_at(struct cursor ranges, uint64_t offset)
{
	size_t count = cursor_left(&ranges) / sizeof(struct jitdump_range), low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (load_u32(ranges.at + middle * sizeof(struct jitdump_range), ranges.swapped) <=
		    offset)
			low = middle + 1;
		else
			high = middle;
	}
	cursor_take(&ranges, low * 2 + 1, sizeof(uint32_t));
	return low < count ? cursor_u32(&ranges) : JITDUMP_NO_SCOPE;
}

struct inline_chain jit_scopes_locate(struct pool *pool, const struct jitdump *dump,
				      const struct jit_piece *piece, uint64_t offset)
{
	VEC(struct location) levels = {0};

	for (uint32_t id = scope_at(piece->ranges, offset);
	     id != JITDUMP_NO_SCOPE && levels.count < DEEPEST_INLINING;) {
		struct cursor scope = piece->scopes;

		cursor_take(&scope, id, sizeof(struct jitdump_scope));

		uint32_t number = cursor_u32(&scope), line = cursor_u32(&scope);

		id = cursor_u32(&scope);
		if (scope.overrun || number >= dump->methods.count)
			return (struct inline_chain){0};
		const struct function *method = dump->methods.items[number];

		vec_push(pool, &levels,
			 (struct location){method, line ? method->file : NULL, line});
	}
	return (struct inline_chain){levels.items, (uint32_t)levels.count};
}
