/* The Model Context Protocol's messages: one JSON object on each line of standard input or output.
 */
#pragma once

#include "client/rpc/json_rpc.h"

/* Its requests name their revision themselves, and it has no `initialize`. */
#define MCP_NEWEST_REVISION "2026-07-28"
#define MCP_META "io.modelcontextprotocol/"

/* This protocol's own error, beside those of json_rpc.h. */
enum {
	MCP_UNSUPPORTED_REVISION = -32022,
};

/* Call it when standard input is readable. False at its end. */
bool mcp_read(void);
/* The next whole message, or NULL. A line that is no JSON object is answered here. */
cJSON *mcp_receive(void);

/* The revision that the request names, or NULL. */
const char *mcp_revision_of(const cJSON *request);
cJSON *mcp_server_info(void);

void mcp_reply(const cJSON *request, cJSON *result);
/* `request` and `data` can be NULL. */
void mcp_refuse(const cJSON *request, int code, const char *message, cJSON *data);
void mcp_notify(const char *method, cJSON *params);
