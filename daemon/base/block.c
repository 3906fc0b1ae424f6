#include "base/block.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/budget.h"
#include "base/guard.h"
#include "base/sanitizer.h"

#define HUGE_PAGE ((size_t)2 << 20)

/* One huge page costs one fault in place of 512, and goes back to the system when it is freed. */
static bool is_mapped(size_t size)
{
	return !SANITIZED && size >= HUGE_PAGE;
}

static size_t mapped_size(size_t size)
{
	return (size + 4095) & ~(size_t)4095;
}

static void charge(size_t size)
{
	struct error *error = budget_charge(size);

	if (error)
		guard_raise(error);
}

static _Noreturn void refused(size_t charged)
{
	budget_release(charged);
	guard_raise(error_new(ERROR_MEMORY, "the system refused %zu KiB of memory", charged >> 10));
}

static void *map_aligned(size_t size)
{
	char *raw = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (raw == MAP_FAILED)
		return NULL;
	size_t lead = -(uintptr_t)raw & (HUGE_PAGE - 1);

	if (lead)
		munmap(raw, lead);
	munmap(raw + lead + size, HUGE_PAGE - lead);
	madvise(raw + lead, size, MADV_HUGEPAGE);
	return raw + lead;
}

static void *remap_aligned(void *block, size_t old_size, size_t new_size)
{
	void *moved = mremap(block, old_size, new_size, 0);

	if (moved != MAP_FAILED)
		return moved;
	void *target = map_aligned(new_size);

	if (!target)
		return NULL;
	moved = mremap(block, old_size, new_size, MREMAP_MAYMOVE | MREMAP_FIXED, target);
	return moved == MAP_FAILED ? NULL : moved;
}

void *block_create(size_t size, bool zeroed)
{
	void *block;

	charge(size);
	if (is_mapped(size))
		block = map_aligned(mapped_size(size));
	else
		block = malloc(size);
	if (!block)
		refused(size);
	/* Not calloc: jemalloc would give the pages back, and each would then fault again. */
	if (zeroed && !is_mapped(size))
		explicit_bzero(block, size);
	return block;
}

void *block_resize(void *block, size_t old_size, size_t new_size)
{
	void *moved;

	if (is_mapped(old_size) != is_mapped(new_size)) {
		moved = block_create(new_size, false);
		memcpy(moved, block, LESSER(old_size, new_size));
		block_destroy(block, old_size);
		return moved;
	}
	size_t gain = new_size > old_size ? new_size - old_size : 0;

	charge(gain);
	if (is_mapped(new_size))
		moved = remap_aligned(block, mapped_size(old_size), mapped_size(new_size));
	else
		moved = realloc(block, new_size);
	if (!moved)
		refused(gain);
	budget_release(old_size + gain - new_size);
	return moved;
}

void block_destroy(void *block, size_t size)
{
	if (is_mapped(size))
		munmap(block, mapped_size(size));
	else
		free(block);
	budget_release(size);
}
