#include "client/lsp/user_messages.h"

#include <ctype.h>

#include "client/base/text.h"
#include "client/lsp/transport.h"
#include "client/rpc/rpc.h"
#include "client/rpc/warnings.h"

enum message_type {
	MESSAGE_WARNING = 2,
	MESSAGE_INFO = 3,
};

static struct seen_warnings {
	struct arena *arena;
	const char **gists;
	size_t count;
} seen;

static void show(enum message_type type, const char *message)
{
	cJSON *params = cJSON_CreateObject();
	struct builder text = {0};

	builder_put(&text, "perfq: ");
	/* VS Code turns [text](command:...) into a link, and names come from recordings. */
	for (const char *at = text_safe(message); *at; at++)
		builder_add(&text, starts_with(at, "](") ? "] " : at,
			    starts_with(at, "](") ? 2 : 1);
	json_set_number(params, "type", type);
	json_set_text(params, "message", builder_text(&text));
	transport_notify("window/showMessage", params);
}

void user_inform(const char *message)
{
	show(MESSAGE_INFO, message);
}

/* A warning comes again with each recording, with slightly different figures. */
static bool is_first_time(const char *message)
{
	struct builder gist = {0};

	for (const char *at = message; *at; at++)
		if (!isdigit((unsigned char)*at) && *at != '.' && *at != ',')
			builder_add(&gist, at, 1);
	for (size_t i = 0; i < seen.count; i++)
		if (same_text(seen.gists[i], builder_text(&gist)))
			return false;
	if (!seen.arena)
		seen.arena = arena_create();
	IN_ARENA(seen.arena);

	*APPEND(seen.gists, seen.count) = text_copy(builder_text(&gist), gist.length);
	return true;
}

void user_warn(const char *message)
{
	if (is_first_time(message))
		show(MESSAGE_WARNING, message);
}

void user_warn_of_reply(const cJSON *reply)
{
	const cJSON *lines = warnings_lines(json_get(reply, "result")), *line;

	if (json_has(reply, "error"))
		user_warn(rpc_error_message(reply));
	cJSON_ArrayForEach (line, lines)
		user_warn(line->valuestring);
}

void user_forget_warnings(void)
{
	arena_destroy(seen.arena);
	seen = (struct seen_warnings){0};
}
