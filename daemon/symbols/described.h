/*
 * A binary that is known only by what an imported profile says of it: its functions, and the
 * inline chain of each sampled place. It has no code, and its addresses only number those places.
 */
#pragma once

#include "base/vec.h"
#include "symbols/dwarf/landmarks.h"

/* The address of code that has no name. */
#define DESCRIBED_NOWHERE UINT64_C(0x7fffffff00000000)

struct described_code {
	struct pool *pool; /* owns all of this */
	const char *path;
	struct build_id build_id;
	int64_t profiled_ns; /* wall clock; the build is no later */
	bool is_go;
	/* There is a symbol for each function that is outermost in some chain. */
	VEC(struct symbol) symbols;
	VEC(const struct function *) function_of_symbol;
	VEC(struct inline_chain) chains;
	VEC(const struct source_file *) files;
};

/* It has a pool of its own, which is a child of `parent` until a binary is made of it. */
struct described_code *described_create(struct pool *parent, const char *path,
					struct build_id build_id);
struct source_file *described_add_file(struct described_code *code, const char *path);
/* Returns the index of the symbol. */
uint32_t described_add_symbol(struct described_code *code, const struct function *function);
/* Returns the address of a place in the symbol. The chain's levels must be the pool's. */
uint64_t described_add_place(struct described_code *code, uint32_t symbol,
			     struct inline_chain chain);
void described_finish(struct described_code *code, int64_t profiled_ns);

struct inline_chain described_locate(const struct described_code *code, uint64_t address);
/* The sampled lines of a file of described_add_file(). They can only rule a text out. */
struct landmarks *described_landmarks(const struct source_file *file);

/* The binary takes the code's pool over, and is held until `holder` is destroyed. */
struct binary *binary_from_description(struct pool *holder, const struct described_code *code);
/* NULL unless the binary was made from a description. */
const struct described_code *binary_description(const struct binary *binary);
