#include "client/mcp/messages.h"

#include <errno.h>
#include <unistd.h>

#include "client/base/byte_queue.h"
#include "client/base/memory.h"
#include "client/io/files.h"
#include "config.h"

#define READ_BYTES ((size_t)64 << 10)
#define LONGEST_LINE ((size_t)1 << 20)

static struct byte_queue input;
/* The rest of a line that was too long is passed over. */
static bool is_in_long_line;

bool mcp_read(void)
{
	ssize_t got = read(STDIN_FILENO, byte_queue_reserve(&input, READ_BYTES), READ_BYTES);

	input.length += (size_t)GREATER(got, 0);
	return got > 0 || (got < 0 && (errno == EINTR || errno == EAGAIN));
}

/* NULL if no whole line has come. */
static const char *take_line(void)
{
	const char *start = byte_queue_front(&input);
	const char *end = input.length ? memchr(start, '\n', input.length) : NULL;
	size_t length = end ? (size_t)(end - start) : input.length;

	if (length > LONGEST_LINE && !is_in_long_line) {
		mcp_refuse(NULL, JSON_RPC_INVALID_REQUEST, "a message has at most 1 MiB", NULL);
		is_in_long_line = true;
	}
	if (!end && !is_in_long_line)
		return NULL;
	const char *line = is_in_long_line ? "" : text_copy(start, length);

	byte_queue_drop(&input, length + (end != NULL));
	is_in_long_line &= !end;
	return end ? line : NULL;
}

/* cJSON would end a text there, and a command would then run without its last words. */
static bool has_escaped_nul(const char *line)
{
	for (const char *at = line; (at = strchr(at, '\\')) && at[1]; at += 2)
		if (starts_with(at, "\\u0000"))
			return true;
	return false;
}

cJSON *mcp_receive(void)
{
	for (const char *line; (line = take_line());) {
		if (!line[strspn(line, " \t\r")])
			continue;
		cJSON *message = json_parse(line);

		if (!message)
			mcp_refuse(NULL, JSON_RPC_PARSE_ERROR, "the line is not JSON", NULL);
		else if (!cJSON_IsObject(message))
			mcp_refuse(NULL, JSON_RPC_INVALID_REQUEST, "a message must be one object",
				   NULL);
		else if (has_escaped_nul(line) && json_has(message, "id"))
			mcp_refuse(message, JSON_RPC_INVALID_PARAMS, "a text has a NUL character",
				   NULL);
		else
			return message;
	}
	return NULL;
}

const char *mcp_revision_of(const cJSON *request)
{
	return json_text(json_get(json_get(request, "params"), "_meta"), MCP_META "protocolVersion",
			 NULL);
}

cJSON *mcp_server_info(void)
{
	cJSON *info = cJSON_CreateObject();

	json_set_text(info, "name", PACKAGE_NAME);
	json_set_text(info, "version", PACKAGE_VERSION);
	return info;
}

/* If the client has gone, the end of standard input soon says so. */
static void send_line(const char *message)
{
	const char *line = text_format("%s\n", message);

	file_write_all(STDOUT_FILENO, line, strlen(line));
}

void mcp_reply(const cJSON *request, cJSON *result)
{
	if (same_text(mcp_revision_of(request), MCP_NEWEST_REVISION)) {
		json_set_text(result, "resultType", "complete");
		json_set(cJSON_AddObjectToObject(result, "_meta"), MCP_META "serverInfo",
			 mcp_server_info());
	}
	send_line(json_rpc_result(json_get(request, "id"), result));
}

void mcp_refuse(const cJSON *request, int code, const char *message, cJSON *data)
{
	send_line(json_rpc_error(json_get(request, "id"), code, message, data));
}

void mcp_notify(const char *method, cJSON *params)
{
	send_line(json_rpc_notification(method, params));
}
