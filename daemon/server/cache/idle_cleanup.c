#include "server/cache/idle_cleanup.h"

#include "base/guard.h"
#include "query/memo.h"
#include "server/cache/cache.h"
#include "server/cache/loader.h"
#include "server/process/clock.h"
#include "server/process/memory.h"
#include "server/work/workers.h"

enum {
	QUIET_MS = 500,
	/* Also without a quiet moment, and without any activity: files are deleted at any time. */
	LONGEST_INTERVAL_MS = 60000
};

static bool running;
static int64_t tidied_ms;

static struct error *drop_superseded(void *argument)
{
	struct pool **pool = argument;

	*pool = pool_create(NULL);
	loader_drop_superseded(*pool);
	return NULL;
}

static void tidy(UNUSED struct work_item *task)
{
	struct pool *pool = NULL;

	error_free(guard_run(drop_superseded, &pool));
	pool_destroy(pool);
	memo_drop_idle();
	memory_purge();
}

static void on_tidied(UNUSED struct post *post)
{
	running = false;
}

void idle_cleanup_if_due(int64_t active_ms)
{
	static struct work_item task = {.run = tidy, .done.deliver = on_tidied};
	int64_t now = clock_ms();
	bool has_gone_quiet = active_ms >= tidied_ms && now - active_ms >= QUIET_MS;

	tidied_ms = tidied_ms ? tidied_ms : active_ms;
	if (running || cache_is_loading() ||
	    (!has_gone_quiet && now - tidied_ms < LONGEST_INTERVAL_MS))
		return;
	struct error *error = workers_submit(&task);

	running = !error;
	tidied_ms = now;
	error_free(error);
}

bool idle_cleanup_is_running(void)
{
	return running;
}
