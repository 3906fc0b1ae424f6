/* How a binary lies in memory: its sections, and the pointers that the loader fills in. */
#pragma once

#include <pthread.h>

#include "base/idmap.h"
#include "base/vec.h"
#include "symbols/code/fingerprint.h"

struct image_section {
	uint64_t start, size;
	const char *name;
	bool is_constant; /* read-only data */
	bool is_code;
};

struct image_slot {
	uint64_t address;
	const char *symbol; /* NULL if it points within the binary, at `target` */
	uint64_t target;
};

typedef VEC(struct image_slot) image_slot_vec;

/* Empty for code with no ELF file. */
struct image {
	bool is_fixed; /* linked for one address: any number in the code may be an address */
	size_t pointer_size;
	VEC(struct image_section) sections;
	/* Both are sorted. The file has nearly all in order, which spares sorting those. */
	image_slot_vec slots, other_slots;
	_Atomic uint64_t *name_hashes; /* by symbol; 0 until it is first called */
	/* The fingerprints so far. The lock also covers the pool of `known_by_symbol`. */
	pthread_mutex_t lock;
	struct idmap known_by_symbol;
	VEC(struct fingerprint) known;
};

/* Kept with the binary. Any thread. */
struct image *image_of(struct binary *binary);
/* NULL if there is none. */
const struct image_section *image_section_at(const struct image *image, uint64_t address);
const struct image_slot *image_slot_at(const struct image *image, uint64_t address);
