#include "symbols/jit/jitdump.h"

#include "base/cursor.h"
#include "base/job.h"
#include "symbols/jit/jitdump_scopes.h"

/* V8 fills the header's padding with this. */
#define V8_PADDING 0xdeadbeefU

enum {
	LOAD_FIELDS_SIZE = 40, /* before the name */
	FLAG_CPU_COUNTER = 1,
};

struct jitdump_reader {
	struct pool *pool;
	struct jitdump *dump;
	struct jit_line_reader lines;
	struct cursor pending_lines,
		pending_scopes; /* they come before the load that they describe */
	struct idmap piece_of_number;
};

bool jitdump_has_header(struct text bytes)
{
	const uint8_t *magic = (const uint8_t *)bytes.at;

	return text_size(bytes) >= JITDUMP_HEADER_SIZE &&
	       (load_u32(magic, false) == JITDUMP_MAGIC || load_u32(magic, true) == JITDUMP_MAGIC);
}

static void add_piece(struct jitdump_reader *reader, struct jit_piece piece)
{
	uint32_t id = (uint32_t)reader->dump->pieces.count;

	vec_push(reader->pool, &reader->dump->pieces, piece);
	idmap_put(&reader->piece_of_number, piece.number, id);
	idmap_put(&reader->dump->piece_of_name, (uintptr_t)piece.name, id);
}

static void read_load(struct jitdump_reader *reader, uint64_t time, struct cursor body)
{
	struct jit_piece piece = {time, .first_line = reader->dump->lines.count};
	struct cursor lines = reader->pending_lines, scopes = reader->pending_scopes;

	reader->pending_lines = reader->pending_scopes = (struct cursor){0};
	cursor_take(&body, 2, 8); /* pid and tid, and the address once more */
	piece.start = cursor_u64(&body);
	piece.size = cursor_u64(&body);
	piece.number = cursor_u64(&body);
	piece.name = (const char *)body.at;
	if (body.overrun || !piece.size || piece.size > UINT32_MAX ||
	    !memchr(body.at, '\0', cursor_left(&body)) || !*piece.name)
		return;
	jit_lines_read(&reader->lines, &piece, lines);
	piece.line_count = reader->dump->lines.count - piece.first_line;
	if (scopes.at)
		jit_scopes_read(&reader->lines, &piece, scopes);
	add_piece(reader, piece);
}

static void read_move(struct jitdump_reader *reader, uint64_t time, struct cursor body)
{
	cursor_take(&body, 3, 8); /* pid and tid, the new address, and the old */

	uint64_t start = cursor_u64(&body);

	cursor_u64(&body); /* size */

	uint32_t moved = idmap_get(&reader->piece_of_number, cursor_u64(&body));

	if (body.overrun || moved >= reader->dump->pieces.count)
		return;
	struct jit_piece piece = reader->dump->pieces.items[moved];

	piece.time = time;
	piece.start = start;
	piece.name = pool_strdup(reader->pool, piece.name);
	add_piece(reader, piece);
}

struct dump_record {
	uint32_t type;
	uint64_t time;
	struct cursor body;
};

/* What follows the header, in the dump's byte order. */
static struct cursor records_of(struct text bytes)
{
	struct cursor file = cursor_over(bytes.at, text_size(bytes), false);

	file.swapped = cursor_u32(&file) != JITDUMP_MAGIC;
	cursor_u32(&file); /* version */

	uint32_t header_size = cursor_u32(&file);

	cursor_take(&file, GREATER(header_size, JITDUMP_HEADER_SIZE) - 3 * sizeof(uint32_t), 1);
	return file;
}

static bool take_record(struct cursor *file, struct dump_record *record)
{
	record->type = cursor_u32(file);

	uint32_t size = cursor_u32(file);

	record->time = cursor_u64(file);
	if (size < JITDUMP_RECORD_HEADER_SIZE)
		return false;
	record->body = cursor_split(file, size - JITDUMP_RECORD_HEADER_SIZE);
	return !file->overrun;
}

static void read_records(struct jitdump_reader *reader, struct cursor file)
{
	struct dump_record record;

	for (size_t step = 0; take_record(&file, &record); step++) {
		job_poll_at(step);
		if (record.type == JITDUMP_LOAD)
			read_load(reader, record.time, record.body);
		else if (record.type == JITDUMP_MOVE)
			read_move(reader, record.time, record.body);
		else if (record.type == JITDUMP_LINES)
			reader->pending_lines = record.body;
		else if (record.type == JITDUMP_METHOD)
			jit_method_read(&reader->lines, record.body);
		else if (record.type == JITDUMP_SCOPES)
			reader->pending_scopes = record.body;
	}
}

static struct symbol_table make_table(struct pool *pool, const struct jitdump *dump)
{
	SCRATCH_POOL(scratch, pool);
	listed_symbol_vec list = {0};

	vec_each (piece, &dump->pieces) {
		struct listed_symbol listed = {.symbol = {.start = piece->start,
							  .size = piece->size,
							  .linkage_name = piece->name}};

		vec_push(scratch, &list, listed);
		listed.symbol.start = jit_tagged(piece->start, piece->number);
		vec_push(scratch, &list, listed);
	}
	return symbol_table_of_layers(pool, &list);
}

struct jitdump *jitdump_parse(struct pool *pool, struct text bytes)
{
	SCRATCH_POOL(scratch, pool);
	struct jitdump *dump = pool_new(pool, struct jitdump);
	struct cursor records = records_of(bytes);
	struct cursor file = cursor_over(bytes.at, text_size(bytes), records.swapped);

	cursor_take(&file, 4, 4); /* magic, version, size and machine */

	bool is_v8 = cursor_u32(&file) == V8_PADDING;
	struct jitdump_reader reader = {pool, dump, jit_line_reader_in(pool, scratch, dump, is_v8),
					.piece_of_number.pool = scratch};

	cursor_take(&file, 3, 4); /* pid, and a time by a clock that runtimes disagree on */
	dump->is_timed = !(cursor_u64(&file) & FLAG_CPU_COUNTER);
	dump->piece_of_name.pool = pool;
	read_records(&reader, records);
	dump->table = make_table(pool, dump);
	return dump;
}

const struct jit_piece *jitdump_piece(const struct jitdump *dump, const struct symbol *symbol)
{
	return &dump->pieces
			.items[idmap_get(&dump->piece_of_name, (uintptr_t)symbol->linkage_name)];
}

struct inline_chain jitdump_locate(struct pool *pool, const struct jitdump *dump,
				   const struct symbol *symbol, uint64_t address)
{
	const struct jit_piece *piece = jitdump_piece(dump, symbol);
	uint64_t offset = jit_untagged(address - piece->start) + dump->line_bias;

	if (piece->method)
		return jit_scopes_locate(pool, dump, piece, offset);
	if (!piece->line_count)
		return (struct inline_chain){0};
	/* The code before the first line is the function's prologue, and goes with that line. */
	const struct jit_line *line = &dump->lines.items[piece->first_line];

	for (size_t count = piece->line_count; count > 1; count -= count / 2)
		line += line[count / 2].offset <= offset ? count / 2 : 0;

	struct location level = {.file = line->file, .line = line->file ? line->line : 0};

	return (struct inline_chain){pool_copy(pool, &level, sizeof(level)), 1};
}

void jitdump_copy_without_code(struct text bytes, struct buffer *out)
{
	struct cursor file = records_of(bytes);
	struct dump_record record;

	buffer_add(out, bytes.at, (size_t)((const char *)file.at - bytes.at));
	while (take_record(&file, &record)) {
		struct cursor rest = record.body;
		const uint8_t *name_end =
			record.type == JITDUMP_LOAD && cursor_take(&rest, 1, LOAD_FIELDS_SIZE)
				? memchr(rest.at, '\0', cursor_left(&rest))
				: NULL;
		const uint8_t *start = record.body.at - JITDUMP_RECORD_HEADER_SIZE;
		uint32_t size = (uint32_t)((name_end ? name_end + 1 : record.body.end) - start);
		uint32_t written = file.swapped ? __builtin_bswap32(size) : size;

		buffer_add(out, start, size);
		memcpy(out->items + out->count - size + sizeof(record.type), &written,
		       sizeof(written));
	}
}
