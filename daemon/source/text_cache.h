/* How the rest of source/ makes and holds texts. */
#pragma once

#include "base/file.h"
#include "source/cache.h"
#include "source/text.h"

struct error *text_check_size(const char *name, uint64_t size);
/* Copies the bytes, and caches the text under `key` unless that is NULL. */
struct error *text_from_bytes(struct pool *pool, const char *name, struct source_line bytes,
			      const struct cache_key *key, const struct source_text **out);

struct disk_text {
	const struct source_text *text;
	struct file_identity identity;
};

struct error *text_from_disk(struct pool *pool, const char *path, struct disk_text *out);
/* Frees the error, as the reason why a text is missing. */
const char *error_take_message(struct pool *pool, struct error *error);
/* Makes the text last as long as `holder` too. */
void text_hold(struct pool *holder, const struct source_text *text);
