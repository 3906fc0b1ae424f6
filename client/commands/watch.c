/* The command `watch`: a diff, printed again whenever a recording is finished or replaced. */
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "client/base/memory.h"
#include "client/cli/sides.h"
#include "client/commands/diff.h"
#include "client/rpc/connection.h"
#include "client/rpc/rpc.h"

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

static void show_diff(void *invocation)
{
	diff_show(invocation);
}

/* An error ends only this diff. */
static void show_once(const struct invocation *invocation, const cJSON *all)
{
	struct invocation copy = *invocation;

	/* The diff adds to the parameters, in an arena that the invocation outlives. */
	copy.params = cJSON_Duplicate(invocation->params, true);
	notice_forget();
	const char *failure = all_exist(all) ? fail_catch(show_diff, &copy) : NULL;

	if (failure)
		complain(failure);
}

/*
 * Waits for a reply or a changed recording, and takes all the news that have come. Returns false if
 * the reader of our output has gone.
 */
static bool await_news(struct connection *connection)
{
	for (bool heard = false;;) {
		struct pollfd output = {.fd = STDOUT_FILENO};

		connection_poll(connection, &output, 1, -1);
		if (output.revents)
			return false;
		for (const cJSON *message; (message = connection_receive(connection));) {
			if (message_is_notification(message, KIND_DISCONNECTED))
				fail("the daemon closed the connection: it was killed or stopped, "
				     "or "
				     "it crashed; run the command again to start a new one");
			if (message_id(message))
				rpc_result(message);
			heard |= message_id(message) || message_is_notification(message, "changed");
		}
		if (heard)
			return true;
	}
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

	if (diff_other_command(invocation))
		usage_fail(invocation, "watch does not compare %s", diff_other_command(invocation));
	operands_refuse_pipes(invocation);
	diff_prepare(invocation);
	const cJSON *all = sides_all_files(invocation->params);
	/* The subscription has its own connection, so that no news is missed during a diff. */
	struct connection *connection = connection_create(rpc_socket_option());

	connection_send(connection, "watch", sides_watch_params(invocation->params));
	for (bool is_first = true;; is_first = false) {
		SCRATCH_ARENA();

		if (!await_news(connection))
			break;
		print_banner(&view, is_first);
		if (!output_flush())
			break;
		show_once(invocation, all);
		output_flush();
	}
	connection_destroy(connection);
	return 0;
}

COMMAND(watch, .operands = "[OLD NEW...]", .rank = 110,
	.summary = "Print a fresh diff whenever a recording is finished",
	.details = "Files and options are those of diff. The files need not exist yet.",
	.groups = DIFF_GROUPS, .letters = ALL_DIFF_LETTERS, .run = run_watch);
