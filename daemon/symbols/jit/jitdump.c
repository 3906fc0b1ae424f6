#include "symbols/jit/jitdump.h"

#include "base/cursor.h"
#include "base/job.h"
#include "symbols/jit/jitdump_lines.h"

#define MAGIC 0x4A695444U
/* V8 fills the header's padding with this. */
#define V8_PADDING 0xdeadbeefU

enum {
	HEADER_SIZE = 40,
	RECORD_HEADER_SIZE = 16,
	FLAG_CPU_COUNTER = 1,
};

enum jitdump_record {
	RECORD_LOAD,
	RECORD_MOVE,
	RECORD_LINES,
};

struct jitdump_reader {
	struct pool *pool;
	struct jitdump *dump;
	struct jit_line_reader lines;
	struct cursor pending_lines; /* they come before the load that they describe */
	struct idmap piece_of_number;
};

bool jitdump_has_header(struct text bytes)
{
	const uint8_t *magic = (const uint8_t *)bytes.at;

	return text_size(bytes) >= HEADER_SIZE &&
	       (load_u32(magic, false) == MAGIC || load_u32(magic, true) == MAGIC);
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
	struct cursor lines = reader->pending_lines;

	reader->pending_lines = (struct cursor){0};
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

static void read_records(struct jitdump_reader *reader, struct cursor file)
{
	for (size_t step = 0;; step++) {
		uint32_t type = cursor_u32(&file), size = cursor_u32(&file);
		uint64_t time = cursor_u64(&file);

		job_poll_at(step);
		if (file.overrun || size < RECORD_HEADER_SIZE)
			return;
		struct cursor body = cursor_split(&file, size - RECORD_HEADER_SIZE);

		if (type == RECORD_LOAD)
			read_load(reader, time, body);
		else if (type == RECORD_MOVE)
			read_move(reader, time, body);
		else if (type == RECORD_LINES)
			reader->pending_lines = body;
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
	struct cursor file = cursor_over(bytes.at, text_size(bytes), false);

	file.swapped = cursor_u32(&file) != MAGIC;
	cursor_u32(&file); /* version */

	uint32_t header_size = cursor_u32(&file);

	cursor_u32(&file); /* machine */

	bool is_v8 = cursor_u32(&file) == V8_PADDING;
	struct jitdump_reader reader = {pool, dump, jit_line_reader_in(pool, scratch, dump, is_v8),
					.piece_of_number.pool = scratch};

	cursor_take(&file, 3, 4); /* pid, and a time by a clock that runtimes disagree on */
	dump->is_timed = !(cursor_u64(&file) & FLAG_CPU_COUNTER);
	dump->piece_of_name.pool = pool;
	cursor_take(&file, GREATER(header_size, HEADER_SIZE) - HEADER_SIZE, 1);
	read_records(&reader, file);
	dump->table = make_table(pool, dump);
	return dump;
}

struct location jitdump_locate(const struct jitdump *dump, const struct symbol *symbol,
			       uint64_t address)
{
	const struct jit_piece *piece =
		&dump->pieces
			 .items[idmap_get(&dump->piece_of_name, (uintptr_t)symbol->linkage_name)];
	uint64_t offset = jit_untagged(address - piece->start) + dump->line_bias;

	if (!piece->line_count)
		return (struct location){0};
	/* The code before the first line is the function's prologue, and goes with that line. */
	const struct jit_line *line = &dump->lines.items[piece->first_line];

	for (size_t count = piece->line_count; count > 1; count -= count / 2)
		line += line[count / 2].offset <= offset ? count / 2 : 0;
	return line->file ? (struct location){.file = line->file, .line = line->line}
			  : (struct location){0};
}
