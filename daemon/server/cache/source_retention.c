#include "server/cache/source_retention.h"

#include <unistd.h>

#include "base/guard.h"
#include "base/job.h"
#include "profile/claims.h"
#include "server/rpc/params.h"
#include "server/work/priority.h"
#include "source/sampled.h"

/* Up to this size it takes a few milliseconds, and then no edit can come first. */
enum {
	SMALL_BINARY = 1 << 20
};

enum {
	PATIENCE_MS = 100
};

struct unkept {
	uint32_t dso;
	const struct binding *binding;
};

struct errand {
	struct pool *pool;
	struct profile *profile;
	struct claims *claims;
	struct source_origin *origin;
	VEC(struct unkept) dsos; /* still to do */
	struct job job;
	struct effort effort;
	LIST_ENTRY(errand) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, errand) errands;
static atomic_size_t errand_count;

/* What was not done is left for the next call. */
static void end_errand(void *argument)
{
	struct errand *errand = argument;

	vec_each (unkept, &errand->dsos)
		claims_note_visit(errand->claims, unkept->dso, NULL);
	profile_unref(errand->profile);
}

static void keep_last(struct errand *errand)
{
	const struct unkept *unkept = vec_last(&errand->dsos);

	sampled_sources_keep(errand->pool, errand->profile, unkept->dso, unkept->binding,
			     errand->origin);
	errand->dsos.count--;
}

static struct error *keep_all(void *argument)
{
	struct errand *errand = argument;

	while (errand->dsos.count)
		keep_last(errand);
	return NULL;
}

static void dismiss(struct errand *errand)
{
	pthread_mutex_lock(&lock);
	LIST_REMOVE(errand, link);
	pthread_mutex_unlock(&lock);
	pool_destroy(errand->pool);
	errand_count--;
}

static void *run_errand(void *argument)
{
	struct errand *errand = argument;

	effort_begin(&errand->effort);
	error_free(job_run(&errand->job, keep_all, errand));
	effort_end(&errand->effort);
	dismiss(errand);
	return NULL;
}

static void start_errand(void *argument)
{
	struct errand *errand = argument;
	pthread_t thread;

	errand->job.owner = &errands;
	errand_count++;
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&errands, errand, link);
	pthread_mutex_unlock(&lock);
	if (pthread_create(&thread, NULL, run_errand, errand) == 0)
		pthread_detach(thread);
	else
		dismiss(errand);
}

static struct error *create_errand(struct call *call, struct profile *profile,
				   struct claims *claims, struct errand **out)
{
	struct pool *pool = pool_create(call->pool);
	struct errand *errand = pool_new(pool, struct errand);
	VEC(const char *) source_map = {0};
	const cJSON *rule;

	*errand = (struct errand){.pool = pool, .profile = profile_ref(profile), .claims = claims};
	pool_defer(pool, end_errand, errand);
	cJSON_ArrayForEach (rule, params_get(call->params, "source_map"))
		vec_push(pool, &source_map, rule->valuestring);
	*out = errand;
	return source_origin_create(
		pool,
		&(struct source_options){NULL, params_string(call->params, "cwd", NULL),
					 source_map.items, source_map.count},
		&errand->origin);
}

static bool is_small(const struct binary *binary)
{
	struct stat status;

	return stat(binary_path(binary), &status) == 0 && status.st_size <= SMALL_BINARY;
}

struct error *keeper_remember(struct call *call, struct profile *profile,
			      const struct symbol_options *options)
{
	struct claims *claims = claims_for(profile, options);
	struct errand *errand = NULL;

	for (uint32_t dso = 0; dso < profile_dso_count(profile); dso++) {
		const struct binding *binding = claims_unvisited(claims, dso);

		if (!binding || !profile->index->dsos[dso].frames.count ||
		    !sampled_sources_may_change(profile_dso(profile, dso), binding))
			continue;
		if (!errand)
			TRY(create_errand(call, profile, claims, &errand));
		vec_push(errand->pool, &errand->dsos, (struct unkept){dso, binding});
		claims_note_visit(claims, dso, binding);
		if (is_small(binding->binary))
			keep_last(errand);
	}
	if (errand && errand->dsos.count) {
		pool_adopt(NULL, errand->pool);
		pool_defer(call->pool, start_errand, errand);
	}
	return NULL;
}

size_t keeper_errand_count(void)
{
	return errand_count;
}

void keeper_cancel(void)
{
	pthread_mutex_lock(&lock);
	for (struct errand *errand = LIST_FIRST(&errands); errand; errand = LIST_NEXT(errand, link))
		errand->job.cancelled = true;
	pthread_mutex_unlock(&lock);
}

bool keeper_give_way(void)
{
	size_t before = errand_count;

	if (!before || (job_current() && job_current()->owner == &errands))
		return false;
	keeper_cancel();
	/* Not for ever: an errand may be waiting for a lock that this thread holds. */
	for (int waited = 0; errand_count && waited < PATIENCE_MS; waited++)
		usleep(1000);
	return errand_count < before;
}
