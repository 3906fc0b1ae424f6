/*
 * The texts that a binary was built from. They are kept with it, so that they outlast an edit, and
 * in the store, so that they outlast the daemon. Any thread.
 */
#pragma once

#include "source/text_cache.h"
#include "symbols/dwarf/functions.h"

/* The text of `file`, which is sought at `path`, held by `pool`; NULL if none was kept. */
const struct source_text *kept_find(struct pool *pool, struct binary *binary,
				    const struct source_file *file, const char *path);
/* For a text that has the checksum or predates the build. One that was kept before it stands. */
void kept_add(struct binary *binary, const struct source_file *file, const char *path,
	      const struct disk_text *found);
/* The mtime of a kept text whose file was put there after the build; otherwise 0. */
int64_t kept_unproven_mtime(struct binary *binary, const struct source_file *file,
			    const char *path);
/* Keeps a text instead of the one that was kept, which has turned out to be wrong. */
void kept_replace(struct binary *binary, const struct source_file *file, const char *path,
		  const struct disk_text *found);
/*
 * If the store knows that the file had another text, which is no longer at hand, says so and how
 * to get it; else NULL.
 */
const char *kept_objection(struct pool *pool, struct binary *binary, const struct source_file *file,
			   const struct source_text *text);
/* The bytes of the texts that are kept in memory. */
size_t kept_bytes(struct binary *binary);
/* Adds the texts to the store. Unless `with_pushed`, one that git holds safely is only named. */
void kept_store(struct pool *pool, struct binary *binary, bool with_pushed);
