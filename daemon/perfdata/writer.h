/*
 * Writes a perf.data file, in this machine's byte order, with the events and features of a spool
 * (spool.h). Events that copied stacks are described as having unwound call chains instead.
 */
#pragma once

#include "base/buffer.h"
#include "perfdata/header.h"

struct file_writer;

/* Writes all the bytes to a descriptor. */
struct error *writer_put(int fd, const void *bytes, size_t size);
void writer_set_record_header(void *record, uint32_t type, uint16_t misc, size_t size);

/* `fd` must be an empty regular file. The records are then written to it with writer_put(). */
struct error *writer_begin(struct pool *pool, const struct recording *spool, int fd,
			   struct file_writer **out);
/* Replaces the command line that perf has recorded. NULL ends `words`. */
void writer_set_command(struct file_writer *writer, const char *const *words);
void writer_set_sample_times(struct file_writer *writer, uint64_t first, uint64_t last);
void writer_add_build_id(struct file_writer *writer, const char *path, const struct build_id *id);
void writer_add_note(struct file_writer *writer, const char *key, const void *value, size_t size);
/* Writes all that follows the records, and then the header. */
struct error *writer_finish(struct file_writer *writer);
