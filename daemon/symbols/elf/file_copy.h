/*
 * A private copy of a file, filled in as its parts are wanted. Bytes that it has handed out never
 * change or fault, and all are of the file as it was when it was opened. Any thread.
 */
#pragma once

#include "base/file.h"

struct snapshot;

/* Copies nothing yet. It takes a descriptor of its own, and keeps `path`. */
struct snapshot *snapshot_of_file(struct pool *pool, const struct file *file, const char *path);
struct snapshot *snapshot_of_bytes(struct pool *pool, const void *bytes, size_t size);
/* Zeros, to be filled in through snapshot_room(). */
struct snapshot *snapshot_blank(struct pool *pool, uint64_t size);
/* Charges a part of a blank snapshot to the budget, and returns it for writing. */
uint8_t *snapshot_room(struct snapshot *snapshot, uint64_t offset, uint64_t size);

uint64_t snapshot_size(const struct snapshot *snapshot);
/*
 * NULL if the range is outside the file, or was not copied before the file changed. The first call
 * to notice such a change unwinds with `file-changed` instead, so that no answer is silently short.
 */
const uint8_t *snapshot_bytes(struct snapshot *snapshot, uint64_t offset, uint64_t size);
/* Whether the file is still as it was opened, under whatever name. */
bool snapshot_file_is_unchanged(const struct snapshot *snapshot);
/* Whether the file has changed with some of it not yet copied. */
bool snapshot_is_lost(struct snapshot *snapshot);
/* Maps the snapshot over reserved pages, copy on write. What is not yet copied must not be read. */
void snapshot_map_at(const struct snapshot *snapshot, void *address);

/* The memory that all snapshots hold. */
size_t snapshot_total_bytes(void);
