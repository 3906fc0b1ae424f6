/*
 * One unit's part of .debug_line. We read it ourselves, because libdw gives no checksums, runs the
 * whole program to name one file, and sorts the rows of dropped code in among the others.
 */
#pragma once

#include "symbols/dwarf/debug_file.h"
#include "symbols/dwarf/range_map.h"

struct line_file {
	const char *name; /* NULL for a number that is not in use */
	uint64_t folder;
	const uint8_t *md5; /* 16 bytes, or NULL */
};

struct line_header {
	VEC(struct line_file) folders, files; /* by their numbers; folder 0 is the unit's own */
	struct cursor program;
	const uint8_t *operand_counts;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
};

struct line_table_row {
	uint32_t file, line;
};

/* A row from which the line program can be run on. */
struct line_mark {
	struct line_table_row row;
	const uint8_t *after; /* in the program */
};

/* All rows would take more memory than the program does, so only some are marked. */
struct line_table {
	const struct line_header *header;
	VEC(uint64_t) addresses; /* of the marks */
	VEC(struct line_mark) marks;
	id_vec sequence_starts; /* each sequence's first mark, and then the number of marks */
	struct range_map sequences;
};

/* A damaged header gives no files and an empty program. */
struct line_header line_header_read(struct pool *pool, const struct debug_file *file,
				    uint64_t offset);
/* The path, without `.` and `..`; NULL if there is no such file. */
const char *line_header_path(struct pool *pool, const struct line_header *header, uint64_t number,
			     const char *compilation_folder);

/*
 * Marks one row in `spacing`, and keeps `header`. Does not use libdw, so several can run at once.
 */
struct line_table *line_table_read(struct pool *pool, const struct debug_file *file,
				   const struct line_header *header, size_t spacing);

typedef void line_visitor(void *context, struct line_table_row row, uint64_t column);

/* Gives every row that the compiler wrote, those of dropped code too. It builds no table. */
void line_table_visit(const struct line_header *header, line_visitor *visit, void *context);
/* False if no row covers the address. */
bool line_table_find(const struct line_table *table, uint64_t address, struct line_table_row *out);
