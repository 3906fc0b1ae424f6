#include "symbols/lazy.h"

#include "base/guard.h"
#include "base/job.h"

struct lazy_attempt {
	struct lazy *lazy;
	struct pool *pool;
	lazy_maker *make;
	void *context;
};

static struct error *run_attempt(void *argument)
{
	struct lazy_attempt *attempt = argument;

	attempt->lazy->value = attempt->make(attempt->context, attempt->pool);
	attempt->lazy->made = true;
	return NULL;
}

void lazy_make(struct lazy *lazy, struct pool *parent, lazy_maker *make, void *context)
{
	job_lock(&lazy->lock);
	if (!lazy->made) {
		struct lazy_attempt attempt = {lazy, pool_create(parent), make, context};
		struct error *error = guard_run(run_attempt, &attempt);

		if (error) {
			pool_destroy(attempt.pool);
			guard_raise(error);
		}
	}
	guard_unlock(&lazy->lock);
}
