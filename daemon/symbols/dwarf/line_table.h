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

struct line_table {
	VEC(uint64_t) addresses;
	VEC(struct line_table_row) rows;
	id_vec sequence_starts; /* each sequence's first row, and then the number of rows */
	struct range_map sequences;
};

/* A damaged header gives no files and an empty program. */
struct line_header line_header_read(struct pool *pool, const struct debug_file *file,
				    uint64_t offset);
/* The path, without `.` and `..`; NULL if there is no such file. */
const char *line_header_path(struct pool *pool, const struct line_header *header, uint64_t number,
			     const char *compilation_folder);

/* Does not use libdw, so several can run at once. */
struct line_table *line_table_read(struct pool *pool, const struct debug_file *file,
				   const struct line_header *header);

typedef void line_visitor(void *context, struct line_table_row row, uint64_t column);

/* Gives every row that the compiler wrote, those of dropped code too. It builds no table. */
void line_table_visit(struct pool *scratch, const struct debug_file *file,
		      const struct line_header *header, line_visitor *visit, void *context);
/* NULL if no row covers the address. */
const struct line_table_row *line_table_find(const struct line_table *table, uint64_t address);
