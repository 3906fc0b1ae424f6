/* What the replies of `annotate` and `lines` share. */
#pragma once

#include "query/annotate/line_rows.h"
#include "server/methods/query_reply.h"

struct cost_reply {
	struct json_writer *json;
	const struct ledger *ledger;
	struct family family;
	bool compares_inclusive; /* in `change` and its like */
	bool shortens_empty_cells;
};

/* `sides`, `other_events`, `snapshot`, `stacks`, `noise`, and the account's cells as `total`. */
void cost_reply_summary(const struct cost_reply *reply, uint32_t total);
/* A list of cells. With a `line`, each has its side's own file and number. */
void cost_reply_cells(const struct cost_reply *reply, const char *key, uint32_t account,
		      uint32_t line);
/* The members of a line's row. */
void cost_reply_line(const struct cost_reply *reply, const struct line_row *row, bool with_text);

/* Reads the parameter `order`. */
enum line_order line_order_named(const char *name);
