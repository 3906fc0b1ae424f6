/* The command `watch`: a diff, printed again whenever a recording is finished or replaced. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "client/base/memory.h"
#include "client/cli/sides.h"
#include "client/commands/diff.h"
#include "client/rpc/rpc.h"

static cJSON *all_files(const cJSON *params)
{
	const cJSON *sides = json_get(params, "sides"), *side, *file;
	cJSON *all = cJSON_CreateObject();

	cJSON_ArrayForEach (side, sides) {
		const cJSON *files = json_get(side, "files");

		cJSON_ArrayForEach (file, files)
			if (!json_lists(all, "files", file->valuestring))
				json_append(all, "files", cJSON_CreateString(file->valuestring));
	}
	return all;
}

/* perf record begins by renaming X to X.old. A diff at that moment would be of an unfinished X. */
static cJSON *files_to_watch(const cJSON *all)
{
	const cJSON *files = json_get(all, "files"), *file;
	cJSON *watched = cJSON_CreateObject();

	cJSON_ArrayForEach (file, files) {
		const char *path = file->valuestring;

		if (!ends_with(path, ".old") ||
		    !json_lists(all, "files", text_copy(path, strlen(path) - strlen(".old"))))
			json_append(watched, "files", cJSON_CreateString(path));
	}
	return watched;
}

static bool all_exist(const cJSON *all)
{
	const cJSON *files = json_get(all, "files"), *file;

	cJSON_ArrayForEach (file, files) {
		if (access(file->valuestring, F_OK) != 0 && errno == ENOENT) {
			notice("waiting for %s", recording_shown(file->valuestring));
			return false;
		}
	}
	return true;
}

/* In a process of its own, an error ends only this diff, and its memory goes with it. */
static void show_once(struct invocation *invocation, const cJSON *all)
{
	pid_t child = fork();

	if (child < 0)
		fail("cannot start a process: %s", strerror(errno));
	if (child > 0) {
		waitpid(child, NULL, 0);
		return;
	}
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	rpc_disconnect();
	if (all_exist(all))
		diff_show(invocation);
	output_flush();
	exit(0);
}

static void print_banner(const struct view *view, bool is_first)
{
	time_t now = time(NULL);
	struct tm local;
	char clock[16] = "";

	strftime(clock, sizeof(clock), "%T", localtime_r(&now, &local));
	if (!is_first)
		view_gap(view);
	view_note(view, STYLE_ACCENT, "[%s] %s", clock,
		  is_first ? "Watching for new recordings; Ctrl-C ends." : "A recording changed.");
	view_gap(view);
}

static int run_watch(struct invocation *invocation)
{
	struct view view = view_of(invocation);
	bool is_first = true;

	if (diff_other_command(invocation))
		usage_fail(invocation, "watch does not compare %s", diff_other_command(invocation));
	operands_refuse_pipes(invocation);
	diff_prepare(invocation);
	const cJSON *all = all_files(invocation->params);

	rpc_call("watch", files_to_watch(all));
	do {
		print_banner(&view, is_first);
		if (!output_flush())
			break;
		show_once(invocation, all);
		is_first = false;
	} while (rpc_await("changed"));
	return 0;
}

COMMAND(watch, .operands = "[OLD NEW...]", .rank = 110,
	.summary = "Print a fresh diff whenever a recording is finished",
	.details = "Files and options are those of diff. The files need not exist yet.",
	.groups = DIFF_GROUPS, .letters = ALL_DIFF_LETTERS, .run = run_watch);
