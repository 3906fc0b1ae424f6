#include "base/inputs.h"

#include <errno.h>
#include <limits.h>
#include <time.h>

#include "base/file.h"
#include "base/guard.h"
#include "base/hash.h"
#include "base/idmap.h"
#include "base/job.h"
#include "base/vec.h"

struct noted_input {
	input_probe *probe;
	const void *subject;
	uint64_t answer;
};

struct inputs {
	atomic_bool is_distrusted;
	pthread_mutex_t lock; /* for what follows, until the work is finished */
	struct idmap ids;
	VEC(struct noted_input) list;
};

struct inputs *inputs_create(struct pool *pool)
{
	struct inputs *inputs = pool_new(pool, struct inputs);

	inputs->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	inputs->ids.pool = pool_create(pool);
	return inputs;
}

static struct inputs *current_record(void)
{
	return job_current() ? job_current()->inputs : NULL;
}

struct inputs *inputs_record_in(struct inputs *inputs)
{
	struct inputs *outer = current_record();

	if (job_current())
		job_current()->inputs = inputs;
	return outer;
}

bool inputs_are_trusted(const struct inputs *inputs)
{
	return !inputs->is_distrusted;
}

bool inputs_are_unchanged(struct pool *scratch, const struct inputs *inputs)
{
	vec_each (noted, &inputs->list) {
		job_poll();
		if (noted->probe(scratch, noted->subject) != noted->answer)
			return false;
	}
	return true;
}

void inputs_distrust(void)
{
	if (current_record())
		current_record()->is_distrusted = true;
}

static uint64_t key_of(struct input input)
{
	return hash_bytes(input.subject, input.size, (uintptr_t)input.probe);
}

void input_note(struct input input, uint64_t answer)
{
	struct inputs *inputs = current_record();

	if (!inputs)
		return;
	struct pool *pool = inputs->ids.pool;
	uint64_t key = key_of(input);

	guard_lock(&inputs->lock);
	uint32_t id = idmap_get(&inputs->ids, key);

	if (id == NO_ID) {
		void *subject =
			memcpy(pool_array(pool, input.size + 1, 1), input.subject, input.size);

		vec_push(pool, &inputs->list, (struct noted_input){input.probe, subject, answer});
		idmap_put(&inputs->ids, key, (uint32_t)inputs->list.count - 1);
	} else if (inputs->list.items[id].answer != answer) {
		inputs->is_distrusted = true;
	}
	guard_unlock(&inputs->lock);
}

void input_note_own_change(struct input input, uint64_t old_answer, uint64_t new_answer)
{
	struct inputs *inputs = current_record();

	if (!inputs)
		return;
	guard_lock(&inputs->lock);
	uint32_t id = idmap_get(&inputs->ids, key_of(input));

	if (id != NO_ID && inputs->list.items[id].answer == old_answer)
		inputs->list.items[id].answer = new_answer;
	guard_unlock(&inputs->lock);
}

bool changed_just_now(const struct stat *status)
{
	/* File times come from a clock that ticks at least every 10 ms. */
	const double margin = 0.02;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	double age = difftime(now.tv_sec, status->st_ctim.tv_sec) +
		     (double)(now.tv_nsec - status->st_ctim.tv_nsec) / 1e9;

	return age > -margin && age < margin;
}

/* With ctime, because a tool that rewrites a file can put its mtime back. */
static uint64_t hash_version(const struct stat *status)
{
	struct file_identity identity = file_identity_of(status);

	return hash_bytes(
		&identity, sizeof(identity),
		(uint64_t)nanoseconds_of(status->st_ctim.tv_sec, status->st_ctim.tv_nsec));
}

static uint64_t probe_version(UNUSED struct pool *scratch, const void *path)
{
	struct stat status;

	return stat(path, &status) == 0 ? hash_version(&status) : (uint64_t)errno;
}

bool input_stat(const char *path, struct stat *out)
{
	int failure = stat(path, out) == 0 ? 0 : errno;

	if (!failure && changed_just_now(out))
		inputs_distrust();
	input_note((struct input){probe_version, path, strlen(path)},
		   failure ? (uint64_t)failure : hash_version(out));
	errno = failure;
	return !failure;
}

static uint64_t probe_type(UNUSED struct pool *scratch, const void *path)
{
	struct stat status;

	return stat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

mode_t input_file_type(const char *path)
{
	uint64_t type = probe_type(NULL, path);
	int failure = errno;

	input_note((struct input){probe_type, path, strlen(path)}, type);
	errno = failure;
	return (mode_t)type;
}

static uint64_t probe_real_path(UNUSED struct pool *scratch, const void *path)
{
	char real[PATH_MAX];

	return hash_text(realpath(path, real), 0);
}

const char *input_real_path(struct pool *pool, const char *path)
{
	char real[PATH_MAX];
	const char *found = realpath(path, real);

	input_note((struct input){probe_real_path, path, strlen(path)}, hash_text(found, 0));
	return pool_strdup(pool, found);
}
