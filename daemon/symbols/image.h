/*
 * A private copy of a file, filled in as its parts are wanted. Bytes that it has handed out never
 * change or fault, and all are of the file as it was when it was opened. Any thread.
 */
#pragma once

#include "base/file.h"

struct image;

/* Copies nothing yet. It takes a descriptor of its own, and keeps `path`. */
struct image *image_of_file(struct pool *pool, const struct file *file, const char *path);
struct image *image_of_bytes(struct pool *pool, const void *bytes, size_t size);
/* Zeros, to be filled in through image_room(). */
struct image *image_blank(struct pool *pool, uint64_t size);
/* Charges a part of a blank image to the budget, and returns it for writing. */
uint8_t *image_room(struct image *image, uint64_t offset, uint64_t size);

uint64_t image_size(const struct image *image);
/*
 * NULL if the range is outside the file, or was not copied before the file changed. The first call
 * to notice such a change unwinds with `file-changed` instead, so that no answer is silently short.
 */
const uint8_t *image_bytes(struct image *image, uint64_t offset, uint64_t size);
/* Whether the file is still as it was opened, under whatever name. */
bool image_file_is_unchanged(const struct image *image);
/* Whether the file has changed with some of it not yet copied. */
bool image_is_lost(struct image *image);
/* Maps the image over reserved pages, copy on write. What is not yet copied must not be read. */
void image_map_at(const struct image *image, void *address);

/* The memory that all images hold. */
size_t image_total_bytes(void);
