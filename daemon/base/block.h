/* Where pools get their memory: the heap, or for large blocks huge pages. Any thread. */
#pragma once

#include "base/common.h"

/* Each of these charges the budget. A failure unwinds, and leaves the old block as it was. */
void *block_create(size_t size, bool zeroed);
void *block_resize(void *block, size_t old_size, size_t new_size);
void block_destroy(void *block, size_t size);
