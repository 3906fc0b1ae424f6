/* The records in which perfq's agent for the JVM says what was inlined. For jitdump.c alone. */
#pragma once

#include "base/cursor.h"
#include "symbols/jit/jitdump_lines.h"

void jit_method_read(struct jit_line_reader *reader, struct cursor record);
/* Gives the piece its method and its ranges. A record that is not whole and sound gives neither. */
void jit_scopes_read(struct jit_line_reader *reader, struct jit_piece *piece, struct cursor record);
/* The inline chain at an offset in a piece that has a method. Its levels are `pool`'s. */
struct inline_chain jit_scopes_locate(struct pool *pool, const struct jitdump *dump,
				      const struct jit_piece *piece, uint64_t offset);
