/* What an address in a function's code stands for, in terms that hold for any link. */
#pragma once

#include "symbols/code/decode.h"
#include "symbols/code/image.h"

typedef VEC(struct callee) callee_vec;

struct subject {
	struct pool *pool;
	struct binary *binary;
	const struct image *image;
	uint32_t index; /* of the symbol */
	const struct symbol *symbol;
	decoded_vec instructions; /* without padding */
	struct idmap objects;	  /* the starts of the data objects that it mentions */
	uint64_t got;		  /* on i386, the base of its data, if it has one */
	callee_vec *callees;
};

/* Another function's name is left out of the hash, and added to the subject's callees. */
uint64_t target_hash(const struct subject *subject, const struct decoded *instruction,
		     const struct reference *reference);
