#include "client/lsp/session.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "client/cli/sides.h"
#include "client/io/files.h"
#include "client/lsp/settings.h"
#include "client/lsp/user_messages.h"
#include "client/rpc/rpc.h"

#define MOST_FUNCTIONS 5000
#define MOST_CHANGED_LINES 200
/* A function with less than this percentage on both sides gets no code lens. */
#define LEAST_FUNCTION_SHARE 0.05
#define UNWATCHED_POLL_MILLISECONDS 500

struct lsp_session session;

static struct arena *arena; /* holds what follows, and session.reason */
static cJSON *params, *watch_params;
static const char *identities;
/* Nobody announced the change that is being loaded, so it may be a recording in progress. */
static bool is_unannounced;

static struct daemon_query subscription;
static bool is_subscribed;

/* A text that changes when one of a query's files does. Sets *absent to a file that is missing. */
static const char *identify_files(const cJSON *query, const char **absent)
{
	const cJSON *all = json_get(sides_all_files(query), "files"), *file;
	struct builder text = {0};

	cJSON_ArrayForEach (file, all) {
		struct stat status = {0};

		if (stat(file->valuestring, &status) != 0 && absent)
			*absent = file->valuestring;
		builder_put(&text,
			    text_format("%s %ju %jd %jd.%ld\n", file->valuestring,
					(uintmax_t)status.st_ino, (intmax_t)status.st_size,
					(intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
	}
	return builder_text(&text);
}

static void unsubscribe(void)
{
	struct connection *connection = daemon_query_connection();

	if (is_subscribed && subscription.result && connection_is_open(connection)) {
		cJSON *which = cJSON_CreateObject();

		json_set_number(which, "subscription",
				json_number(subscription.result, "subscription"));
		connection_send(connection, "unwatch", which);
	}
	daemon_query_clear(&subscription);
	is_subscribed = false;
}

static void subscribe(void)
{
	if (watch_params && !is_subscribed && !daemon_query_is_in_flight(&subscription))
		daemon_query_ask(&subscription, "watch", watch_params);
}

cJSON *session_params(void)
{
	cJSON *copy = cJSON_Duplicate(params, true);

	if (session.context)
		json_set_text(copy, "context", session.context);
	return copy;
}

bool session_compares(void)
{
	return json_count(params, "sides") > 1;
}

static void ask_table(struct daemon_query *query, const cJSON *base, const char *second_key,
		      bool inclusive)
{
	cJSON *table = cJSON_Duplicate(base, true);
	bool by_line = same_text(second_key, "srcline");

	json_append(table, "sort", cJSON_CreateString(by_line ? "symbol" : "dso"));
	json_append(table, "sort", cJSON_CreateString(second_key));
	json_set(table, "children", cJSON_CreateBool(inclusive));
	if (session_compares() && !by_line)
		json_set(table, "significant_first", cJSON_CreateTrue());
	json_set_number(table, "percent_limit", LEAST_FUNCTION_SHARE);
	json_set_number(table, "limit", by_line ? MOST_CHANGED_LINES : MOST_FUNCTIONS);
	daemon_query_ask(query, session_compares() ? "diff" : "report", table);
}

static void enter_state(enum session_state state, const char *reason)
{
	IN_ARENA(arena);

	session.state = state;
	session.reason = reason ? text_format("%s", reason) : NULL;
	session.generation++;
}

void session_refresh(void)
{
	struct arena *earlier = arena;
	const cJSON *earlier_watch = watch_params;
	const char *absent = NULL;

	arena = arena_create();
	struct arena *outer = arena_enter(arena);
	const char *problem = settings_make_params(&params, &watch_params);

	identities = identify_files(params, &absent);
	arena_enter(outer);
	if (!cJSON_Compare(earlier_watch, watch_params, true))
		unsubscribe();
	arena_destroy(earlier);
	daemon_query_clear(&session.functions);
	daemon_query_clear(&session.narrowed_functions);
	daemon_query_clear(&session.inclusive_functions);
	daemon_query_clear(&session.changed_lines);
	daemon_query_clear(&session.causes);
	is_unannounced = false;
	if (problem) {
		user_warn(problem);
		enter_state(SESSION_FAILED, problem);
	} else if (absent) {
		enter_state(SESSION_WAITING, text_format("waiting for %s", path_shown(absent)));
	} else {
		enter_state(SESSION_LOADING, NULL);
		subscribe();
		ask_table(&session.functions, params, "symbol", false);
	}
}

/* With `search`, recordings are also sought elsewhere in the workspace. */
static void refresh_if_changed(bool search)
{
	cJSON *now = params, *unused;

	/* The daemon will announce the end of the recording that is in progress. */
	if (!identities || (is_unannounced && is_subscribed && !search))
		return;
	if (search)
		settings_make_params(&now, &unused);
	if (same_text(identify_files(now, NULL), identities))
		return;
	session_refresh();
	is_unannounced = true;
}

void session_look_again(void)
{
	if (session.state == SESSION_FAILED)
		session_refresh();
	else
		refresh_if_changed(true);
}

void session_check_files(void)
{
	refresh_if_changed(false);
}

void session_narrow(const char *context)
{
	free(session.context);
	session.context = context ? heap_text(context) : NULL;
	session_refresh();
}

static bool looks_unfinished(const cJSON *reply)
{
	const cJSON *warnings = json_get(json_get(reply, "result"), "warnings"), *warning;
	const char *kind = message_error_kind(reply);

	cJSON_ArrayForEach (warning, warnings)
		if (same_text(json_text(warning, "code", NULL), "truncated"))
			return true;
	return same_text(kind, "not-perf-data") || same_text(kind, "corrupt-file") ||
	       same_text(kind, "no-samples") || same_text(kind, "file-changed");
}

static void take_functions(void)
{
	const cJSON *reply = session.functions.reply;

	/* Half a recording would look like a program that has become faster. */
	if (is_unannounced && looks_unfinished(reply)) {
		daemon_query_clear(&session.functions);
		enter_state(SESSION_WAITING, "waiting for the recording to finish");
		return;
	}
	is_unannounced = false;
	user_warn_of_reply(reply);
	if (!session.functions.result) {
		enter_state(SESSION_FAILED, rpc_error_message(reply));
		return;
	}
	enter_state(SESSION_READY, NULL);
	if (session.context)
		ask_table(&session.narrowed_functions, session_params(), "symbol", false);
	ask_table(&session.inclusive_functions, session_params(), "symbol", true);
	if (session_compares()) {
		ask_table(&session.changed_lines, params, "srcline", false);
		daemon_query_ask(&session.causes, "explain", params);
	}
}

void session_update(struct daemon_news news)
{
	if (daemon_query_take_new(&subscription)) {
		is_subscribed = subscription.result != NULL;
		/* A recording may have been finished before the subscription was in force. */
		if (is_subscribed)
			refresh_if_changed(true);
	}
	if (news.disconnected) {
		is_subscribed = false;
		if (subscription.reply)
			daemon_query_clear(&subscription);
	}
	if (news.recording_changed)
		session_refresh();
	else if (!is_subscribed && session.state != SESSION_LOADING)
		refresh_if_changed(false);
	/* A daemon that the user has stopped is not started again until there is a question. */
	if (!subscription.reply && connection_is_open(daemon_query_connection()))
		subscribe();
	if (daemon_query_take_new(&session.functions))
		take_functions();
	if (daemon_query_take_new(&session.causes))
		user_warn_of_reply(session.causes.reply);
}

int session_poll_milliseconds(void)
{
	return is_subscribed || !params ? -1 : UNWATCHED_POLL_MILLISECONDS;
}
