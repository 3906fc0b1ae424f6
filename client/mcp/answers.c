#include "client/mcp/answers.h"

#include "client/base/text.h"
#include "client/io/json_print.h"
#include "client/io/progress.h"
#include "client/render/short_json.h"

enum {
	/* Of all patches in one answer together. */
	PATCH_BYTES = 3000,
	OUTPUT_BYTES = 2000
};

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

/* A patch that is too long for an answer is still in the file that `compare` wrote. */
static void limit_patches(cJSON *value, size_t *room)
{
	const char *patch = json_text(value, "patch", NULL);
	cJSON *child;

	if (patch && strlen(patch) > *room && json_has(value, "patch_file"))
		json_remove(value, "patch");
	else if (patch)
		*room -= LESSER(strlen(patch), *room);
	cJSON_ArrayForEach (child, value)
		limit_patches(child, room);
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
