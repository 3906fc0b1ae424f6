/* Hash tables that find a sample's group (index.h) while an index is being made. */
#pragma once

#include "base/interner.h"

/* What identifies a group, apart from its stack. */
struct setting {
	uint32_t event, task, cpu, cut;
};

/* One small table for each setting: a task's samples come together, so its table stays cached. */
struct group_tables {
	struct interner settings;
	VEC(struct idmap) by_setting;
	struct setting last;
	uint32_t last_id;
};

/* Start with {.settings = interner_in(pool)}. The table lasts until the next call. */
struct idmap *group_table_of(struct group_tables *tables, struct setting setting);
