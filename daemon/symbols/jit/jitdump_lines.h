/* The line records of a jitdump. For jitdump.c alone. */
#pragma once

#include "base/cursor.h"
#include "base/interner.h"
#include "symbols/jit/jitdump.h"

struct jit_line_reader {
	struct pool *pool, *scratch;
	struct jitdump *dump;
	bool is_v8;
	struct interner paths;		/* of the dump's files */
	struct idmap script_of_remains; /* V8's scripts, by what is left of a damaged name */
	/* The lines and columns of unoptimised code: a set of them with their script, and a map to
	 * it. */
	struct idmap known_positions, script_of_position;
};

struct jit_line_reader jit_line_reader_in(struct pool *pool, struct pool *scratch,
					  struct jitdump *dump, bool is_v8);
const struct source_file *jit_file_called(struct jit_line_reader *reader, const char *path);
/* Appends the piece's lines to the dump's, by offset. Call it for a piece without a record too. */
void jit_lines_read(struct jit_line_reader *reader, const struct jit_piece *piece,
		    struct cursor record);
