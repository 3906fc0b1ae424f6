#include "client/mcp/jobs.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/io/progress.h"

/* Of each tool, so that queries do not push out the comparison that they are about. */
enum {
	KEPT_JOBS = 16
};

static struct mcp_job *newest;

static void note_last_words(void *context, const char *bytes, size_t length)
{
	struct mcp_job *job = context;

	for (size_t i = 0; i < length; i++) {
		if (bytes[i] != '\n' && job->line_is_whole)
			job->last_words_length = 0;
		job->line_is_whole = bytes[i] == '\n';
		if (!job->line_is_whole && job->last_words_length + 1 < sizeof(job->last_words))
			job->last_words[job->last_words_length++] = bytes[i];
	}
	job->last_words[job->last_words_length] = '\0';
}

/* After an upgrade, the link names a file that is gone, and only the link itself still runs. */
static const char *own_program(void)
{
	static char path[PATH_MAX];

	return realpath("/proc/self/exe", path) ? path : "/proc/self/exe";
}

struct mcp_job *job_start(const char *tool, const char *const *words, const char *folder,
			  size_t limit)
{
	static unsigned count;
	struct arena *arena = arena_create();
	IN_ARENA(arena);
	struct mcp_job *job = memory_get(sizeof(*job));
	struct command_line line = {0};

	/* With the pid in it, an id from before a restart names no job of this server. */
	*job = (struct mcp_job){arena,	       text_format("%s-%d-%u", tool, getpid(), ++count),
				tool,	       folder ? text_format("%s", folder) : NULL,
				limit,	       seconds_now(),
				.next = newest};
	command_line_add(&line, own_program());
	command_line_extend(&line, words);
	job->process =
		process_begin(&(struct launch){line.words, folder,
					       .error_reader = {note_last_words, .context = job}},
			      OUTPUT_KEEP);
	newest = job;
	return job;
}

struct mcp_job *job_find(const char *id)
{
	struct mcp_job *job = newest;

	while (job && !same_text(job->id, id))
		job = job->next;
	return job;
}

size_t jobs_running(const char *tool, struct mcp_job **out)
{
	size_t count = 0;

	for (struct mcp_job *job = newest; job; job = job->next) {
		if (job->has_ended || (tool && !same_text(job->tool, tool)))
			continue;
		count++;
		if (out)
			*out = job;
	}
	return count;
}

void job_cancel(struct mcp_job *job)
{
	if (job->has_ended || job->is_cancelled)
		return;
	job->is_cancelled = true;
	if (job->process.pid)
		kill(job->process.pid, SIGTERM);
}

static cJSON *result_of(const struct finished *finished)
{
	cJSON *result = json_parse(finished->output);

	if (cJSON_IsObject(result))
		return result;
	result = cJSON_CreateObject();
	cJSON *error = cJSON_AddObjectToObject(result, "error");

	json_set_text(error, "kind", "failed");
	json_set_text(
		error, "message",
		text_format("perfq %s, and gave no answer", process_ending(finished->status)));
	json_set_text(error, "output", finished->errors);
	return result;
}

void jobs_update(void)
{
	for (struct mcp_job *job = newest; job; job = job->next) {
		if (job->has_ended || !process_poll(&job->process))
			continue;
		IN_ARENA(job->arena);
		struct finished finished = process_finish(&job->process);

		job->result = job->is_cancelled ? NULL : result_of(&finished);
		job->has_ended = true;
	}
}

static bool is_old(const struct mcp_job *job)
{
	size_t later = 0;

	for (const struct mcp_job *other = newest; other != job; other = other->next)
		later += same_text(other->tool, job->tool);
	return job->has_ended && later >= KEPT_JOBS;
}

void jobs_forget_old(void)
{
	for (struct mcp_job **link = &newest; *link;) {
		struct mcp_job *job = *link;

		if (is_old(job)) {
			*link = job->next;
			arena_destroy(job->arena);
		} else {
			link = &job->next;
		}
	}
}

void jobs_end_all(void)
{
	for (struct mcp_job *job = newest; job; job = job->next)
		job_cancel(job);
	while (jobs_running(NULL, NULL))
		jobs_update();
}
