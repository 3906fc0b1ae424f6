#include "client/mcp/answers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/files.h"
#include "client/render/progress.h"
#include "client/render/short_json.h"
#include "client/render/text.h"

enum {
	/* Of all patches in one answer together. */
	PATCH_BYTES = 3000,
	OUTPUT_BYTES = 2000
};

static struct patch_file {
	char *path;
	struct patch_file *next;
} * patch_files;

static cJSON *answer_with(const char *sentence, cJSON *data, bool is_error)
{
	cJSON *answer = cJSON_CreateObject(), *block = cJSON_CreateObject();

	json_set_text(block, "type", "text");
	json_set_text(block, "text",
		      text_format("%s\n%s", text_safe(sentence), json_one_line(data)));
	json_append(answer, "content", block);
	json_set(answer, "structuredContent", data);
	cJSON_AddBoolToObject(answer, "isError", is_error);
	return answer;
}

static cJSON *answer_of_error(const cJSON *error)
{
	cJSON *data = cJSON_CreateObject(), *kept = cJSON_Duplicate(error, true);
	const char *output = json_text(error, "output", "");

	if (strlen(output) > OUTPUT_BYTES)
		json_set_text(kept, "output", output + strlen(output) - OUTPUT_BYTES);
	json_set(data, "error", kept);
	return answer_with("There is no answer. `error` says why.", data, true);
}

cJSON *answer_of_mistake(const char *message)
{
	cJSON *error = cJSON_CreateObject();

	json_set_text(error, "kind", "usage");
	json_set_text(error, "message", message);
	return answer_of_error(error);
}

static void move_patch_to_file(cJSON *proof, const char *patch)
{
	const char *folder = getenv("TMPDIR");
	char *path =
		text_format("%s/perfq-XXXXXX.patch", folder && *folder == '/' ? folder : "/tmp");
	int fd = mkostemps(path, (int)strlen(".patch"), O_CLOEXEC);

	/* A long answer is better than one without its patch. */
	if (fd < 0)
		return;
	struct patch_file *file = heap_resize(NULL, sizeof(*file));

	*file = (struct patch_file){heap_text(path), patch_files};
	patch_files = file;
	if (file_write_all(fd, patch, strlen(patch))) {
		json_set_text(proof, "patch_file", path);
		json_remove(proof, "patch");
	}
	close(fd);
}

static void limit_patches(cJSON *value, size_t *room)
{
	const char *patch = json_text(value, "patch", NULL);
	cJSON *child;

	if (patch && strlen(patch) > *room)
		move_patch_to_file(value, patch);
	else if (patch)
		*room -= strlen(patch);
	cJSON_ArrayForEach (child, value)
		limit_patches(child, room);
}

void answers_remove_files(void)
{
	while (patch_files) {
		struct patch_file *file = patch_files;

		patch_files = file->next;
		unlink(file->path);
		free(file->path);
		free(file);
	}
}

cJSON *answer_of_job(const struct mcp_job *job)
{
	if (json_has(job->result, "error"))
		return answer_of_error(json_get(job->result, "error"));
	cJSON *data = job->result ? short_json(job->result, job->limit) : cJSON_CreateObject();
	const char *state = job->result ? "done" : job->has_ended ? "cancelled" : "running";
	const char *sentence = job->has_ended ? "The job was cancelled."
					      : "The job still runs. Call `wait` with its id for "
						"the answer, or `cancel` to end it.";

	json_set_text(data, "job", job->id);
	json_set_text(data, "state", state);
	if (job->result) {
		limit_patches(data, &(size_t){PATCH_BYTES});
		sentence =
			json_text(json_get(data, "verdict"), "summary",
				  "These are the costs, the greatest first. With two sides, each "
				  "entry has the old one and then the new one.");
	} else if (!job->has_ended) {
		json_set_number(data, "seconds", (double)(long)(seconds_now() - job->started));
		json_set_text(data, "last_output", job->last_words);
	}
	return answer_with(sentence, data, false);
}
