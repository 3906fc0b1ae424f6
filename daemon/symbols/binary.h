/*
 * One body of code and its symbol table: an ELF file, a kernel, a module, the vdso or a JIT map.
 * All processes and profiles that ran the same code share one. Any thread may use it. What it
 * returns lives as long as it does.
 *
 * An "address" here is the binary's own: the link-time address for ELF. See claim.h.
 */
#pragma once

#include "base/build_id.h"
#include "base/pool.h"

struct binary;
struct jitdump;

struct symbol {
	uint64_t start, size;
	const char *linkage_name; /* as in the symbol table */
	const char *unit;	  /* for a local symbol, its STT_FILE name; else NULL */
	bool is_contested;	  /* in a JIT map: another function had some of its addresses */
};

/* Where the code was read from; if that was the store, where it had been. */
const char *binary_path(const struct binary *binary);
/* The same, but the store's copy if that was read. */
const char *binary_read_from(const struct binary *binary);
/* A text that tells this build from others, and is the same after a restart. */
const char *binary_identity(struct pool *pool, const struct binary *binary);
const struct build_id *binary_build_id(const struct binary *binary);
/* The file's mtime when it was first read; 0 if it has none. */
int64_t binary_mtime_ns(const struct binary *binary);
/* EM_X86_64, EM_AARCH64, ...; EM_NONE where there is no code to read. */
unsigned binary_machine(const struct binary *binary);
/* Whether Go's linker made it. */
bool binary_is_go(const struct binary *binary);
/* NULL unless it was read from one. */
const struct jitdump *binary_jitdump(struct binary *binary);

/* The table is read on first use. Its symbols are sorted and do not overlap. */
uint32_t binary_symbol_count(struct binary *binary);
const struct symbol *binary_symbol(struct binary *binary, uint32_t index);
/* The index of the symbol that holds the address, or NO_ID. */
uint32_t binary_symbol_at(struct binary *binary, uint64_t address);
/* The name that perf prints: demangled, with no parameters. Made on first use. */
const char *binary_symbol_name(struct binary *binary, uint32_t index);
/* The data object that holds the address, or NULL. */
const struct symbol *binary_object_at(struct binary *binary, uint64_t address);
/* The bytes that are loaded at the address, or NULL if they are not all at hand. */
const uint8_t *binary_bytes(struct binary *binary, uint64_t address, size_t size);

/* What other modules derive from a binary and keep with it. */
enum binary_part {
	BINARY_PART_FUNCTIONS,
	BINARY_PART_UNPLACED,
	BINARY_PART_UNWIND_RULES,
	BINARY_PART_FINGERPRINTS,
	BINARY_PART_SOURCES,
	BINARY_PART_LISTINGS,
	BINARY_PART_SKETCHES,
	BINARY_PART_STEMS,
	BINARY_PART_JIT_NAMES,
	BINARY_PART_JIT_SOURCES,
	BINARY_PART_COUNT
};

/*
 * The part, made by `create` on first use in a pool of its own, which goes with the binary. If
 * `create` unwinds, the next caller tries again. A part that grows later needs its own lock.
 */
void *binary_part(struct binary *binary, enum binary_part part,
		  void *(*create)(struct binary *binary, struct pool *pool));
