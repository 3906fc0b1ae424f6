/*
 * The layout of the index, for its writer and its reader. Only the build that wrote a file reads
 * it.
 *
 * A head is followed by the parts, each padded to a multiple of 8 bytes. A text is given by its
 * offset among all texts, and a file or a function by one more than its place. 0 always means none.
 */
#pragma once

#include "store/cache.h"
#include "symbols/binary.h"

enum index_part {
	/* The names of templates are most of an index, so each block of texts is a zstd frame. */
	INDEX_PACKED_TEXTS,
	/* For each block and for the end, as uint64_t: the offset of its first text, and of its
	 * frame. */
	INDEX_TEXT_STARTS,
	INDEX_FRAME_STARTS,
	INDEX_FILES,	       /* struct index_file */
	INDEX_FUNCTIONS,       /* struct index_function */
	INDEX_SYMBOLS,	       /* the function of each, as a uint32_t */
	INDEX_UNITS,	       /* struct index_unit */
	INDEX_STRETCH_STARTS,  /* sorted uint64_t addresses; a stretch ends where the next starts */
	INDEX_STRETCH_OFFSETS, /* for each, a uint32_t offset in INDEX_ROWS; 0 outside all units */
	/*
	 * A stretch is a byte that counts its rows, the place of its unit, and the rows. Numbers
	 * are LEB128. A row holds until the next, and says how it differs from the one before: the
	 * rise of the address above the bits of `enum row_change`, and the change of the line;
	 * then, if they changed, the file and the change of the offset of the innermost call.
	 */
	INDEX_ROWS,
	/*
	 * A call is its function and how many bytes before it its caller begins; if that is not 0,
	 * also the file and the line of the call. One without a caller is an out-of-line copy.
	 */
	INDEX_CALLS,
	INDEX_PART_COUNT
};

enum row_change {
	ROW_CHANGES_FILE = 1,
	ROW_CHANGES_CALL = 2,
	ROW_CHANGE_BITS = 2
};

struct index_head {
	uint32_t sizes[INDEX_PART_COUNT]; /* in bytes, without the padding */
	uint32_t missing_alt;
} __attribute__((aligned(8)));

struct index_file {
	uint32_t path, compilation_folder, has_md5;
	uint8_t md5[16];
};

struct index_function {
	uint32_t name, signature, unit, file, line, lambda_file, lambda_line;
};

struct index_unit {
	uint32_t name, producer;
};

struct index_row {
	uint64_t address;
	uint32_t file, line, call;
};

static inline size_t index_padding(size_t size)
{
	return -size % 8;
}

/* It tells apart all binaries that could get different indexes. */
struct cache_name dwarf_index_name(struct pool *pool, struct binary *binary);
