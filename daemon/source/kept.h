/* The texts that a binary was built from, kept with it so that they outlast an edit. Any thread. */
#pragma once

#include "source/text_cache.h"
#include "symbols/dwarf/functions.h"

/* The text that `file` had at `path`, held by `pool`; NULL if none was kept. */
const struct source_text *kept_find(struct pool *pool, struct binary *binary,
				    const struct source_file *file, const char *path);
void kept_add(struct binary *binary, const struct source_file *file, const char *path,
	      const struct disk_text *found);
