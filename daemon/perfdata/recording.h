/* The open files of one recording: a perf.data file, or the folder of `perf record --threads`. */
#pragma once

#include "base/file.h"
#include "base/vec.h"

struct recording_part {
	const char *path;
	struct file file;
};

struct recording {
	struct pool *pool;
	const char *path; /* when it was opened: perf renames its files */
	/* For a folder, that of its header file, with the total size and the latest mtime. */
	struct file_identity identity;
	bool is_folder;
	bool is_spool; /* see spool.h */
	/*
	 * The opener sets this if its query needs no stacks. The first pass over a large file then
	 * skips them, and leaves them to the second (profile/deep.h).
	 */
	bool stacks_can_wait;
	VEC(struct recording_part) parts; /* the first has the header */
};

/* Opens without reading or blocking. The recording goes with `parent`, or when it is closed. */
struct error *recording_open(struct pool *parent, const char *path, struct recording **out);
void recording_close(struct recording *recording);
/* Whether `perf record` has finished it, by its header. True in pipe mode, which cannot tell. */
bool recording_is_finished(const struct recording *recording);
/*
 * Hashes the bytes that ended the file when it was opened. If the hash is the same later, the file
 * has only been appended to.
 */
struct error *recording_mark(const struct recording *recording, uint64_t *out);
/*
 * Fails with `file-changed` if the file was written to since it was opened. With a `mark` from
 * recording_mark(), a file that has only grown passes.
 */
struct error *recording_check_unchanged(const struct recording *recording, const uint64_t *mark);
