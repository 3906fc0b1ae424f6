#include "perfdata/mapping.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static void unmap(void *argument)
{
	const struct mapping *mapping = argument;

	munmap((void *)mapping->bytes, mapping->size);
}

struct error *mapping_create(struct pool *pool, const struct recording_part *part,
			     struct mapping *out)
{
	struct mapping *mapping = pool_new(pool, struct mapping);

	*mapping = (struct mapping){(const uint8_t *)"", part->file.identity.size};
	if (mapping->size) {
		mapping->bytes =
			mmap(NULL, mapping->size, PROT_READ, MAP_PRIVATE, part->file.fd, 0);
		if (mapping->bytes == MAP_FAILED)
			return error_errno(errno, "cannot map %s", part->path);
		pool_defer(pool, unmap, mapping);
	}
	*out = *mapping;
	return NULL;
}

void mapping_release(const uint8_t *from, const uint8_t *to)
{
	uintptr_t within_page = (uintptr_t)getpagesize() - 1;

	from -= (uintptr_t)from & within_page;
	to -= (uintptr_t)to & within_page;
	if (from < to)
		madvise((void *)from, (size_t)(to - from), MADV_DONTNEED);
}
