#include "server/rpc/progress.h"

#include "base/hash.h"
#include "base/lock.h"
#include "server/process/clock.h"

enum {
	WINDOW_MS = 100
};

/* Once a window for each stage of each file, so that files that load side by side all show. */
static bool is_due(struct progress_throttle *throttle, const struct progress *progress)
{
	uint64_t subject = hash_text(progress->stage, hash_text(progress->path, 0));
	int64_t now = clock_ms();

	short_lock(&throttle->lock);
	if (now - throttle->window_began_ms >= WINDOW_MS) {
		throttle->window_began_ms = now;
		throttle->subject_count = 0;
	}
	bool due = throttle->subject_count < COUNT_OF(throttle->subjects);

	for (size_t i = 0; i < throttle->subject_count; i++)
		due = due && throttle->subjects[i] != subject;
	if (due)
		throttle->subjects[throttle->subject_count++] = subject;
	short_unlock(&throttle->lock);
	return due;
}

struct report {
	const char *id;
	const struct progress *progress;
};

static struct error *write_report(struct json_writer *json, void *context)
{
	const struct report *report = context;

	json_string(json, "method", "progress");
	json_object(json, "params");
	json_raw(json, "id", report->id);
	json_string(json, "stage", report->progress->stage);
	json_string(json, "path", report->progress->path);
	json_uint(json, "done", report->progress->done);
	json_uint(json, "total", report->progress->total);
	json_end_object(json);
	return NULL;
}

struct message progress_message(struct progress_throttle *throttle, const char *id,
				const struct progress *progress)
{
	struct message message = {0};

	if (is_due(throttle, progress))
		error_free(message_compose(write_report, &(struct report){id, progress}, &message));
	return message;
}
