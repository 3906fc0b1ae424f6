/*
 * A private copy of a file, filled in as its parts are wanted. Bytes that it has handed out never
 * change or fault, and all are of the file as it was when it was opened. Any thread.
 */
#pragma once

#include "base/file.h"

struct file_copy;

/* Copies nothing yet. It takes a descriptor of its own, and keeps `path`. */
struct file_copy *file_copy_of_file(struct pool *pool, const struct file *file, const char *path);
struct file_copy *file_copy_of_bytes(struct pool *pool, const void *bytes, size_t size);

uint64_t file_copy_size(const struct file_copy *copy);
/*
 * NULL if the range is outside the file, or was not copied before the file changed. The first call
 * to notice such a change unwinds with `file-changed` instead, so that no answer is silently short.
 */
const uint8_t *file_copy_bytes(struct file_copy *copy, uint64_t offset, uint64_t size);
/* Reads a range within the file without adding it to the copy. Can fail with `file-changed`. */
struct error *file_copy_read(struct file_copy *copy, uint64_t offset, size_t size, void *out);
/* Whether the file is still as it was opened, under whatever name. */
bool file_copy_file_is_unchanged(const struct file_copy *copy);
/* Whether the file has changed with some of it not yet copied. */
bool file_copy_is_lost(struct file_copy *copy);
/* Maps the copy over reserved pages, copy on write. What is not yet copied must not be read. */
void file_copy_map_at(const struct file_copy *copy, void *address);

/* The memory that all copies hold. */
size_t file_copy_total_bytes(void);
