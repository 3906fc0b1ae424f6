/* The cost of the old and the new lines of each `changed_run`, which the protocol calls a hunk. */
#pragma once

#include "query/annotate/ledger.h"
#include "query/judge/judge.h"

struct hunk_cost {
	uint32_t account;
	uint32_t file;
	/* On the last side. A hunk that only removes has the line before it as both. */
	uint32_t first_line, last_line;
};

struct hunk_costs {
	struct ledger *ledger;
	VEC(struct hunk_cost) list;
	struct idmap of_place, of_line;
};

struct hunk_costs hunk_costs_for(struct ledger *ledger);
/* The place in `list` of a line pair's hunk, which is added on first use; NO_ID if it has none. */
uint32_t hunk_costs_of_line(struct hunk_costs *hunks, uint32_t line);
/* Places in `list`: the significant changes first, and then by the size of the change. */
id_vec hunk_costs_rank(const struct hunk_costs *hunks, const struct family *family);
