/* Machine code as instructions, and the addresses that they mention. For symbols/code/ alone. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "symbols/binary.h"

enum {
	MAX_SYMBOL_BYTES = 8 << 20
};

enum reference_kind {
	REFERENCE_BRANCH,
	REFERENCE_ACCESS,  /* memory is read or written just there */
	REFERENCE_ADDRESS, /* the address is taken, or is the base of an index */
	REFERENCE_BASE,	   /* a step towards an address that a later instruction completes */
};

struct reference {
	enum reference_kind kind;
	uint64_t target;
	uint32_t text_from, text_to; /* the part of the text that depends on where things lie */
};

struct decoded {
	uint64_t address;
	uint32_t size;
	uint32_t access_size; /* of its memory operand; 0 if unknown */
	const char *text;
	const uint8_t *bytes; /* NULL in what objdump decoded */
	bool is_call;
	uint32_t reference_count;
	struct reference references[2]; /* in the order of the text */
};

typedef VEC(struct decoded) decoded_vec;

struct code {
	unsigned machine;
	uint64_t address;
	const uint8_t *bytes;
	size_t size;
	bool is_relocatable; /* known to hold no absolute address */
};

enum decode_purpose {
	/* objdump, if it is installed, helps with instructions that capstone does not know. */
	DECODE_TO_SHOW,
	/*
	 * Each machine has one decoder, so equal code always gives equal text. For a machine that
	 * only objdump knows, there are no rows if that fails. On x86-64, the text is empty where
	 * it has no bearing on any reference, and such an instruction compares by its bytes.
	 */
	DECODE_TO_COMPARE,
};

/* Covers all the bytes, with `.byte` rows for what cannot be decoded. */
decoded_vec decode_code(struct pool *pool, const struct code *code, enum decode_purpose purpose);
/* Finds the references too. */
struct error *decode_symbol(struct pool *pool, struct binary *binary, uint32_t symbol,
			    enum decode_purpose purpose, decoded_vec *out);
