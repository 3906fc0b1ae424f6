#include "profile/group_tables.h"

struct idmap *group_table_of(struct group_tables *tables, struct setting setting)
{
	struct pool *pool = tables->settings.by_hash.pool;

	if (!tables->by_setting.count || memcmp(&setting, &tables->last, sizeof(setting)) != 0) {
		tables->last = setting;
		tables->last_id = interner_add(&tables->settings, &setting, sizeof(setting));
	}
	if (tables->last_id == tables->by_setting.count)
		vec_push(pool, &tables->by_setting, (struct idmap){.pool = pool});
	return &tables->by_setting.items[tables->last_id];
}
