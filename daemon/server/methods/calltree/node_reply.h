/* One node of a `callchains` reply. */
#pragma once

#include "query/calltree/handles.h"
#include "query/row_code.h"
#include "server/methods/query_reply.h"

struct node_style {
	const struct family *family;
	struct handles *handles; /* NULL for no ids and contexts */
	struct row_code *code;	 /* NULL for one side */
};

/* Writes the walk's present node. */
void reply_node(struct json_writer *json, const struct tree_walk *walk,
		const struct node_style *style);
