/*
 * jit-PID.dump, in which a runtime logs each piece of code that it generates, with a time and
 * perhaps lines.
 *
 * A runtime reuses addresses, so the table has each piece twice. At its real address, the latest
 * piece wins. At its "tagged" address, which has the piece's number in the top bits, it stands
 * alone. A frame gets the tagged address if the recording shows which piece was there at the time.
 */
#pragma once

#include "base/cursor.h"
#include "base/idmap.h"
#include "proto/jitdump_format.h"
#include "symbols/dwarf/functions.h"
#include "symbols/symbol_list.h"
#include "symbols/symbol_table.h"

#define JIT_TAG_SHIFT 48
#define JITDUMP_MAX_SIZE ((size_t)1 << 30)

struct jit_line {
	uint32_t offset, line;		/* the offset is from the start of the piece */
	const struct source_file *file; /* NULL if its name was damaged */
};

struct jit_piece {
	uint64_t time, start, size;
	uint64_t number; /* the runtime's own, which `perf inject` also puts in its files' names */
	const char *name;
	size_t first_line, line_count;
	/* From perfq's agent for the JVM, or NULL. The cursors are over the arrays of its record.
	 */
	const struct function *method;
	struct cursor scopes, ranges;
};

struct jitdump {
	VEC(struct jit_piece) pieces; /* in the order of the file */
	VEC(struct jit_line) lines;
	VEC(const struct source_file *) files;
	VEC(const struct function *) methods; /* by their number */
	struct symbol_table table;
	struct idmap piece_of_name; /* by the pointer, which no two pieces share */
	uint32_t line_bias;	    /* what the runtime has added to the offset of each line */
	bool is_timed;		    /* its times are those of CLOCK_MONOTONIC */
};

/* Whether the bytes begin with a jitdump's header, in either byte order. */
bool jitdump_has_header(struct text bytes);
/* Reads as far as the records are whole. Names point into `bytes`. */
struct jitdump *jitdump_parse(struct pool *pool, struct text bytes);
/* The piece that a symbol of the table stands for. */
const struct jit_piece *jitdump_piece(const struct jitdump *dump, const struct symbol *symbol);
/* The lines of an address in such a symbol, in `pool`. Empty if the runtime gave none. */
struct inline_chain jitdump_locate(struct pool *pool, const struct jitdump *dump,
				   const struct symbol *symbol, uint64_t address);
/* Appends a copy of the dump without the machine code, which perfq does not read. */
void jitdump_copy_without_code(struct text bytes, struct buffer *out);

static inline uint64_t jit_untagged(uint64_t address)
{
	return address & ((UINT64_C(1) << JIT_TAG_SHIFT) - 1);
}

/* An address that is too high to take a tag stays as it is. */
static inline uint64_t jit_tagged(uint64_t address, uint64_t number)
{
	return address >> JIT_TAG_SHIFT ? address
					: address | (number % UINT16_MAX + 1) << JIT_TAG_SHIFT;
}
