/* Folds the repeats out of a sequence. It knows nothing of what the tokens stand for. */
#pragma once

#include "base/common.h"

struct fold_item {
	uint64_t token;
	uint32_t origin; /* the caller's own */
};

/* Asked before items that were not seen to repeat in full are taken for a pass of a loop. */
struct fold_judge {
	bool (*is_pass)(const void *context, const struct fold_item *items, size_t count);
	const void *context;
};

struct folded {
	size_t count;
	bool is_loop;
};

/* Leaves one copy of all that directly repeats, inner repeats first. Returns the new count. */
size_t fold_repeats(struct fold_item *items, size_t count);
/* Likewise where the first item follows the last. The result is a rotation of one pass. */
size_t fold_cycle(struct fold_item *items, size_t count);
/*
 * Folds a window that was cut out of a longer history. One that ends as it begins becomes its
 * cycle. In any other, a loop that an end of the window cuts is left as one whole pass. `out` has
 * room for `count` items.
 */
struct folded fold_window(const struct fold_item *window, size_t count, struct fold_judge judge,
			  struct fold_item *out);
/* Where the rotation that sorts first begins. */
size_t fold_least_rotation(const uint32_t *ids, size_t count);
