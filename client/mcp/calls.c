#include "client/mcp/calls.h"

#include <sys/stat.h>

#include "client/io/progress.h"
#include "client/mcp/answers.h"
#include "client/mcp/messages.h"
#include "client/mcp/tools.h"

#define SECONDS_BETWEEN_PROGRESS 1.0

static struct mcp_call {
	struct arena *arena; /* has the call, and its copy of the request */
	const cJSON *request;
	struct mcp_job *job;
	bool started_job;
	double deadline, last_progress;
	struct mcp_call *next;
} * waiting;

static const char *unknown_job(const char *id)
{
	return text_format("there is no job `%.100s`; a server keeps its latest jobs until it ends",
			   id);
}

/* Returns what stands in the way, or NULL. */
static const char *start_job(const struct mcp_tool *tool, const cJSON *arguments,
			     struct mcp_job **out)
{
	const char *earlier = json_text(arguments, "comparison", NULL);
	struct mcp_job *comparison = earlier ? job_find(earlier) : NULL, *rival = NULL;
	const char *folder = json_text(arguments, "folder", comparison ? comparison->folder : NULL);
	struct stat status;

	if (earlier && !comparison)
		return unknown_job(earlier);
	if (comparison && json_count(comparison->result, "sides") != 2)
		return text_format("the job `%s` has no two sides of recordings: it still runs, "
				   "failed, or was no comparison",
				   earlier);
	if (folder && (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode)))
		return text_format("there is no folder `%.400s`", folder);
	if (tool->runs_commands && jobs_running(tool->name, &rival))
		return text_format(
			"the job `%s` still runs, and two comparisons would disturb each "
			"other's times; call `wait` or `cancel` first",
			rival->id);
	if (jobs_running(NULL, NULL) >= MCP_MAX_RUNNING)
		return text_format("%d jobs are running, which is the limit; wait for one",
				   MCP_MAX_RUNNING);
	*out = job_start(tool->name, tool_words(tool, arguments, comparison), folder,
			 (size_t)json_number(arguments, "limit"));
	return NULL;
}

static const char *find_job(const struct mcp_tool *tool, const cJSON *arguments,
			    struct mcp_job **out)
{
	const char *id = json_text(arguments, "job", "");

	*out = job_find(id);
	if (*out && tool->ends_job)
		job_cancel(*out);
	return *out ? NULL : unknown_job(id);
}

void call_begin(const cJSON *request)
{
	const cJSON *params = json_get(request, "params"),
		    *arguments = json_get(params, "arguments");
	const char *name = json_text(params, "name", "");
	const struct mcp_tool *tool = tool_find(name);
	struct mcp_job *job = NULL;

	if (!tool) {
		mcp_refuse(request, JSON_RPC_INVALID_PARAMS,
			   text_format("there is no tool `%.100s`", name), NULL);
		return;
	}
	const char *mistake = tool_check(tool, arguments);

	if (!mistake)
		mistake = (tool->words ? start_job : find_job)(tool, arguments, &job);
	if (mistake) {
		mcp_reply(request, answer_of_mistake(mistake));
		return;
	}
	double patience = json_has(arguments, "wait_seconds")
				  ? json_number(arguments, "wait_seconds")
				  : MCP_USUAL_WAIT_SECONDS;
	struct arena *arena = arena_create();
	IN_ARENA(arena);
	struct mcp_call *call = memory_get(sizeof(*call));

	*call = (struct mcp_call){arena,
				  cJSON_Duplicate(request, true),
				  job,
				  tool->words != NULL,
				  seconds_now() + patience,
				  seconds_now(),
				  waiting};
	waiting = call;
}

static void forget(struct mcp_call **link)
{
	struct mcp_call *call = *link;

	*link = call->next;
	arena_destroy(call->arena);
}

void call_withdraw(const cJSON *id)
{
	struct mcp_call **link = &waiting;

	while (*link && !cJSON_Compare(json_get((*link)->request, "id"), id, true))
		link = &(*link)->next;
	if (!*link)
		return;
	if ((*link)->started_job)
		job_cancel((*link)->job);
	forget(link);
}

static void tell_progress(struct mcp_call *call)
{
	const cJSON *token =
		json_get(json_get(json_get(call->request, "params"), "_meta"), "progressToken");

	if (!token || seconds_now() < call->last_progress + SECONDS_BETWEEN_PROGRESS)
		return;
	cJSON *params = cJSON_CreateObject();

	call->last_progress = seconds_now();
	json_set(params, "progressToken", cJSON_Duplicate(token, false));
	json_set_number(params, "progress",
			(double)(long)(call->last_progress - call->job->started));
	if (*call->job->last_words)
		json_set_text(params, "message", call->job->last_words);
	mcp_notify("notifications/progress", params);
}

void calls_update(void)
{
	jobs_update();
	for (struct mcp_call **link = &waiting; *link;) {
		struct mcp_call *call = *link;

		if (call->job->has_ended || seconds_now() >= call->deadline) {
			mcp_reply(call->request, answer_of_job(call->job));
			forget(link);
		} else {
			tell_progress(call);
			link = &call->next;
		}
	}
	jobs_forget_old();
}
