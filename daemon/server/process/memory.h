/* What the system and the allocator say of this process's memory. */
#pragma once

#include "base/common.h"

struct allocator_usage {
	size_t allocated, active, resident, retained;
};

/* Half of what the machine, or the process's control group, has. */
size_t memory_default_budget(void);
size_t memory_resident(void);
/* False in a build without jemalloc. */
bool memory_allocator_usage(struct allocator_usage *out);
/* Gives freed memory back to the system. */
void memory_purge(void);
