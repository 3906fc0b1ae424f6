/* The labels of a pprof file's samples. */
#include <inttypes.h>

#include "base/guard.h"
#include "import/pprof_file.h"

struct pprof_label {
	const char *key, *value;
	const char *text; /* KEY=VALUE, which `value` points into */
};

struct pprof_labels {
	const struct pprof_file *file;
	const char *program;
	struct interner labels, sets; /* of Label messages; of ids of those */
	VEC(struct pprof_label) decoded;
	id_vec set;
};

struct pprof_labels *pprof_labels_create(const struct pprof_file *file, const char *program)
{
	struct pool *scratch = file->builder->scratch;
	struct pprof_labels tasks = {file, pool_strdup(file->builder->pool, program),
				     interner_in(scratch), .sets = interner_in(scratch)};

	return pool_copy(scratch, &tasks, sizeof(tasks));
}

static struct pprof_label decode(const struct pprof_file *file, struct cursor message)
{
	struct pool *pool = file->builder->pool;
	uint64_t fields[LABEL_NUMBER + 1];

	pprof_numbers(file, message, fields, COUNT_OF(fields));
	const char *key = pprof_text(file, fields[LABEL_KEY]);
	const char *value = pprof_text(file, fields[LABEL_TEXT]);

	if (same_text(key, PPROF_BASE_LABEL))
		guard_raise(
			error_new(ERROR_UNSUPPORTED,
				  "%s is the difference of two profiles; name those two instead",
				  file->builder->path));
	key = key ? key : "";
	const char *text =
		value ? pool_printf(pool, "%s=%s", key, value)
		      : pool_printf(pool, "%s=%" PRId64, key, (int64_t)fields[LABEL_NUMBER]);

	return (struct pprof_label){key, text + strlen(key) + 1, text};
}

static bool take_number(const struct pprof_label *label, const char *key, int32_t *out)
{
	char *end;

	if (!same_text(label->key, key))
		return false;
	long number = strtol(label->value, &end, 10);

	if (*end || number != (int32_t)number)
		return false;
	*out = (int32_t)number;
	return true;
}

static bool names_thread(const char *key)
{
	return same_text(key, "thread_name") || same_text(key, "thread name");
}

/* The labels `pid`, `tid` and `comm` are what perf has too, and --pid, --tid and --comms filter. */
static uint32_t add_task(const struct pprof_labels *tasks)
{
	struct import_builder *builder = tasks->file->builder;
	const char **texts = pool_new_array(builder->pool, const char *, tasks->set.count + 1);
	struct import_task task = {.comm = tasks->program, .labels = texts};

	vec_each (id, &tasks->set) {
		const struct pprof_label *label = &tasks->decoded.items[*id];

		*texts++ = label->text;
		if (take_number(label, "pid", &task.pid) || take_number(label, "tid", &task.tid))
			continue;
		if (same_text(label->key, "comm") ||
		    (names_thread(label->key) && task.comm == tasks->program))
			task.comm = label->value;
	}
	return import_task(builder, task);
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

uint32_t pprof_labels_task(struct pprof_labels *tasks, const message_vec *labels)
{
	struct import_builder *builder = tasks->file->builder;

	tasks->set.count = 0;
	vec_reserve(builder->scratch, &tasks->set, labels->count + 1);
	vec_each (message, labels) {
		uint32_t id = interner_add(&tasks->labels, message->at, cursor_left(message));

		if (id == tasks->decoded.count)
			vec_push(builder->scratch, &tasks->decoded, decode(tasks->file, *message));
		vec_push(builder->scratch, &tasks->set, id);
	}
	vec_sort(&tasks->set, compare_ids);
	uint32_t task =
		interner_add(&tasks->sets, tasks->set.items, tasks->set.count * sizeof(uint32_t));

	return task < builder->import->tasks.count ? task : add_task(tasks);
}
