/*
 * The JIT maps and jitdumps that a sealed recording carries in one note. Each is three
 * little-endian u64 (its mtime, and the sizes of the next two), its path, and its bytes as a zstd
 * frame.
 */
#pragma once

#include "symbols/symbol_list.h"

struct archived_file {
	struct text packed; /* empty if the archive lacks the file */
	int64_t mtime_ns;
};

/* A jitdump is added without its machine code. */
void jit_archive_add(struct buffer *archive, const char *path, int64_t mtime_ns, struct text bytes);
struct archived_file jit_archive_find(struct text archive, const char *path);
/* Empty if the file is damaged. */
struct text jit_archive_unpack(struct pool *pool, struct archived_file file);
