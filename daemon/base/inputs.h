/*
 * A record of what some work has learnt from outside: files, git references, and whatever else can
 * change while the daemon runs. As long as each of them gives the same answer, so would the work.
 *
 * The functions here add to the record of the current job, from any of its threads. Without a
 * record they only answer. source/ and query/ look at the file system through them alone, and
 * scripts/check-layers checks that.
 */
#pragma once

#include <sys/stat.h>

#include "base/pool.h"

struct inputs;

struct inputs *inputs_create(struct pool *pool);
/* Makes this the record of the current job, and returns the one that it had. Either can be NULL. */
struct inputs *inputs_record_in(struct inputs *inputs);
/* False if the work saw something that no later look can confirm. */
bool inputs_are_trusted(const struct inputs *inputs);
/* Asks every question of a finished record again. Any thread. */
bool inputs_are_unchanged(struct pool *scratch, const struct inputs *inputs);

/* Asks a question again, and returns the answer or a hash of it. `subject` ends in a zero byte. */
typedef uint64_t input_probe(struct pool *scratch, const void *subject);

struct input {
	input_probe *probe;
	const void *subject; /* it is copied, and must have no padding */
	size_t size;
};

/* Notes the answer that the work got. Two answers to one question make the record untrusted. */
void input_note(struct input input, uint64_t answer);
/* For a change that the work makes itself, and that would not alter its result. */
void input_note_own_change(struct input input, uint64_t old_answer, uint64_t new_answer);
/* For a failure that may pass by itself, such as a shortage of descriptors. */
void inputs_distrust(void);

/* stat(), as the look that comes before a file is read or a folder is listed. Sets errno. */
bool input_stat(const char *path, struct stat *out);
/* The S_IFMT bits of what the path leads to; 0 if nothing. Sets errno. */
mode_t input_file_type(const char *path);
/* realpath(); NULL if it fails. */
const char *input_real_path(struct pool *pool, const char *path);

/* Whether the file changed so lately that another change might leave its times as they are. */
bool changed_just_now(const struct stat *status);
