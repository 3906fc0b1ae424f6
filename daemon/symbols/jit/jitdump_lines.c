/*
 * node 20 writes each entry's file name after it has freed it, so the name's first bytes are the
 * allocator's, zeros among them. Its length and its end are right, and they lead to the script.
 * It also gives code that was inlined from another script the name of the outer function's script.
 * The same line and column in unoptimised code, which has nothing inlined, show the real one.
 */
#include "symbols/jit/jitdump_lines.h"

#include <ctype.h>

#include "base/hash.h"
#include "base/job.h"
#include "symbols/jit/jit_names.h"

enum {
	ENTRY_SIZE = 16, /* before the name */
	DAMAGED_BYTES = 16,
	/* V8 allows for the ELF header that `perf inject` used to put before the code. */
	V8_LINE_BIAS = 64,
	RECORD_ALIGNMENT = 8,
};

#define SEVERAL_SCRIPTS (NO_ID - 1)

struct jit_line_reader jit_line_reader_in(struct pool *pool, struct pool *scratch,
					  struct jitdump *dump, bool is_v8)
{
	dump->line_bias = is_v8 ? V8_LINE_BIAS : 0;
	return (struct jit_line_reader){pool,
					scratch,
					dump,
					is_v8,
					interner_in(scratch),
					.script_of_remains.pool = scratch,
					.known_positions.pool = scratch,
					.script_of_position.pool = scratch};
}

static uint32_t intern_file(struct jit_line_reader *reader, const void *name, size_t length)
{
	uint32_t id = interner_add(&reader->paths, name, length);

	if (id == reader->dump->files.count) {
		struct source_file *file = pool_new(reader->pool, struct source_file);

		file->path = jit_script_path(reader->pool, interner_get(&reader->paths, id));
		vec_push(reader->pool, &reader->dump->files, file);
	}
	return id;
}

const struct source_file *jit_file_called(struct jit_line_reader *reader, const char *path)
{
	uint32_t id = intern_file(reader, path, strlen(path));

	return reader->dump->files.items[id];
}

static uint64_t hash_remains(const uint8_t *name, size_t length)
{
	size_t lost = LESSER(length, DAMAGED_BYTES);

	return hash_bytes(name + lost, length - lost, length);
}

/* Returns the script that a function's name has. Of two with equal remains, the later wins. */
static uint32_t learn_script(struct jit_line_reader *reader, const struct jit_piece *piece)
{
	struct jit_name name = jit_name_split(piece->name);

	if (!name.place)
		return NO_ID;
	size_t length = (size_t)(name.place - name.path);
	uint32_t script = intern_file(reader, name.path, length);

	idmap_put(&reader->script_of_remains, hash_remains((const uint8_t *)name.path, length),
		  script);
	return script;
}

static uint32_t file_called(struct jit_line_reader *reader, const uint8_t *name, size_t length)
{
	uint32_t id = idmap_get(&reader->script_of_remains, hash_remains(name, length));
	bool is_whole = length && (!reader->is_v8 || *name == '/');

	for (size_t i = 0; id == NO_ID && is_whole && i < length; i++)
		is_whole = !iscntrl(name[i]);
	if (id == NO_ID && is_whole)
		id = intern_file(reader, name, length);
	return id;
}

static bool is_entry_at(const struct jit_piece *piece, struct cursor at)
{
	uint64_t offset = cursor_u64(&at) - piece->start;

	return cursor_take(&at, 1, ENTRY_SIZE - sizeof(offset)) &&
	       offset <= piece->size + V8_LINE_BIAS;
}

/*
 * The terminator of the name at the cursor; NULL if there is none. After V8's last name there is no
 * entry to go by, only padding, so there the end that leads to a known script is preferred.
 */
static const uint8_t *end_of_name(const struct jit_line_reader *reader,
				  const struct jit_piece *piece, struct cursor at, bool is_last)
{
	const uint8_t *name = at.at, *before_padding = NULL;

	for (const uint8_t *zero; (zero = memchr(at.at, '\0', cursor_left(&at)));) {
		at.at = zero + 1;
		if (!reader->is_v8 || (!is_last && is_entry_at(piece, at)))
			return zero;
		if (!is_last || cursor_left(&at) >= RECORD_ALIGNMENT)
			continue;
		if (idmap_get(&reader->script_of_remains,
			      hash_remains(name, (size_t)(zero - name))) != NO_ID)
			return zero;
		before_padding = before_padding ? before_padding : zero;
	}
	return before_padding;
}

static bool is_known_position(const struct jit_line_reader *reader, uint32_t file,
			      uint64_t position)
{
	return idmap_get(&reader->known_positions, hash_words(position, file)) != NO_ID;
}

static void learn_position(struct jit_line_reader *reader, uint32_t file, uint64_t position)
{
	idmap_put(&reader->known_positions, hash_words(position, file), 0);
	if (idmap_get_or_put(&reader->script_of_position, position, file) != file)
		idmap_put(&reader->script_of_position, position, SEVERAL_SCRIPTS);
}

/* `previous` is the script of the entry before. The result is no file's id if it is unclear. */
static uint32_t script_in_optimised_code(const struct jit_line_reader *reader, uint32_t named,
					 uint32_t previous, uint64_t position)
{
	uint32_t other = idmap_get(&reader->script_of_position, position);

	if (is_known_position(reader, previous, position))
		return previous;
	if (is_known_position(reader, named, position))
		return named;
	return other == NO_ID && previous == named ? named : other;
}

static int compare_offsets(const void *left, const void *right)
{
	return COMPARE(((const struct jit_line *)left)->offset,
		       ((const struct jit_line *)right)->offset);
}

void jit_lines_read(struct jit_line_reader *reader, const struct jit_piece *piece,
		    struct cursor record)
{
	struct jitdump *dump = reader->dump;
	uint32_t own = reader->is_v8 ? learn_script(reader, piece) : NO_ID, previous = own;

	if (!record.at || cursor_u64(&record) != piece->start)
		return;
	bool is_optimised = own != NO_ID && jit_name_is_optimised(piece->name);
	/* For baseline code, V8 gives the offsets in the bytecode, which say nothing of the code.
	 */
	bool has_code_offsets = !reader->is_v8 || !jit_name_is_baseline(piece->name);

	for (uint64_t left = cursor_u64(&record); left && cursor_left(&record) > ENTRY_SIZE;
	     left--) {
		bool is_inside = is_entry_at(piece, record);
		uint32_t offset = (uint32_t)(cursor_u64(&record) - piece->start);
		uint32_t line = cursor_u32(&record);
		uint64_t position = pack_ids(line, cursor_u32(&record));
		const uint8_t *end = end_of_name(reader, piece, record, left == 1);
		uint32_t file = end && line
					? file_called(reader, record.at, (size_t)(end - record.at))
					: NO_ID;

		job_poll_at(dump->lines.count);
		if (is_optimised && file == own) {
			file = script_in_optimised_code(reader, own, previous, position);
			previous = file < dump->files.count ? file : previous;
		} else if (reader->is_v8 && !is_optimised && file != NO_ID) {
			learn_position(reader, file, position);
		}
		if (is_inside && has_code_offsets)
			vec_push(reader->pool, &dump->lines,
				 (struct jit_line){offset, line,
						   file < dump->files.count
							   ? dump->files.items[file]
							   : NULL});
		/* A version of V8 that adds nothing shows it by a line near the start. */
		if (is_inside && offset < V8_LINE_BIAS)
			dump->line_bias = 0;
		record.at = end ? end + 1 : record.end;
	}
	if (dump->lines.count > piece->first_line)
		qsort(dump->lines.items + piece->first_line, dump->lines.count - piece->first_line,
		      sizeof(struct jit_line), compare_offsets);
}
