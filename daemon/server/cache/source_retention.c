#include "server/cache/source_retention.h"

#include <sys/queue.h>
#include <unistd.h>

#include "base/guard.h"
#include "base/job.h"
#include "profile/claims.h"
#include "server/work/priority.h"
#include "source/kept.h"
#include "source/sampled.h"
#include "symbols/binary_source.h"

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

struct retention_job {
	struct pool *pool;
	struct profile *profile;
	struct claims *claims;
	struct source_origin *origin;
	VEC(struct unkept) dsos; /* still to do */
	struct job job;
	struct effort effort;
	LIST_ENTRY(retention_job) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, retention_job) retentions;
static atomic_size_t retention_count;

/* What was not done is left for the next call. */
static void end_retention(void *argument)
{
	struct retention_job *retention = argument;

	vec_each (unkept, &retention->dsos)
		claims_note_visit(retention->claims, unkept->dso, NULL);
	profile_unref(retention->profile);
}

/* The most needed comes first, in case the daemon stops. An edit comes sooner than a rebuild. */
static void keep_dso(const struct retention_job *retention, struct unkept unkept, bool everything)
{
	struct pool *pool = retention->pool;
	struct binary *binary = unkept.binding->binary;
	bool has_sources = sampled_sources_may_change(profile_dso(retention->profile, unkept.dso),
						      unkept.binding);

	if (has_sources) {
		sampled_sources_keep(pool, retention->profile, unkept.dso, unkept.binding,
				     retention->origin);
		kept_store(pool, binary, everything);
	}
	claims_store(pool, retention->claims, unkept.dso, unkept.binding, everything);
	if (has_sources) {
		unsampled_sources_keep(pool, binary, retention->origin);
		kept_store(pool, binary, everything);
	}
}

static void keep_last(struct retention_job *retention)
{
	keep_dso(retention, *vec_last(&retention->dsos), false);
	retention->dsos.count--;
}

static struct error *keep_rest(void *argument)
{
	struct retention_job *retention = argument;

	while (retention->dsos.count)
		keep_last(retention);
	return NULL;
}

static void dismiss(struct retention_job *retention)
{
	pthread_mutex_lock(&lock);
	LIST_REMOVE(retention, link);
	pthread_mutex_unlock(&lock);
	pool_destroy(retention->pool);
	retention_count--;
}

static void *run_retention(void *argument)
{
	struct retention_job *retention = argument;

	effort_begin(&retention->effort);
	error_free(job_run(&retention->job, keep_rest, retention));
	effort_end(&retention->effort);
	dismiss(retention);
	return NULL;
}

static void start_retention(void *argument)
{
	struct retention_job *retention = argument;
	pthread_t thread;

	retention->job.owner = &retentions;
	retention_count++;
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&retentions, retention, link);
	pthread_mutex_unlock(&lock);
	if (pthread_create(&thread, NULL, run_retention, retention) == 0)
		pthread_detach(thread);
	else
		dismiss(retention);
}

static struct retention_job *create_retention(struct pool *parent, struct profile *profile,
					      struct claims *claims)
{
	struct pool *pool = pool_create(parent);
	struct retention_job *retention = pool_new(pool, struct retention_job);

	*retention = (struct retention_job){
		.pool = pool, .profile = profile_ref(profile), .claims = claims};
	pool_defer(pool, end_retention, retention);
	return retention;
}

static bool has_file(const struct dso *dso, const struct binding *binding)
{
	return binding && binding->binary &&
	       (dso->code.kind == CODE_FILE || dso->code.kind == CODE_JIT);
}

/* A system's file counts as small, as there is mostly nothing to do for it. */
static bool is_small(const struct binary *binary)
{
	const struct elf_file *code = binary_source(binary)->code;
	struct stat status;

	return (code && stamp_belongs_to_system(&code->stamp, code->path)) ||
	       (stat(binary_read_from(binary), &status) == 0 && status.st_size <= SMALL_BINARY);
}

struct error *source_retention_start(struct pool *pool, struct profile *profile,
				     const struct symbol_options *options,
				     const struct source_options *sources)
{
	struct claims *claims = claims_for(profile, options);
	struct retention_job *retention = NULL;

	for (uint32_t dso = 0; dso < profile_dso_count(profile); dso++) {
		const struct binding *binding = claims_unvisited(claims, dso);

		if (!has_file(profile_dso(profile, dso), binding))
			continue;
		if (!retention) {
			retention = create_retention(pool, profile, claims);
			TRY(source_origin_create(retention->pool, sources, &retention->origin));
		}
		vec_push(retention->pool, &retention->dsos, (struct unkept){dso, binding});
		claims_note_visit(claims, dso, binding);
		if (is_small(binding->binary))
			keep_last(retention);
	}
	if (retention && retention->dsos.count) {
		pool_adopt(NULL, retention->pool);
		pool_defer(pool, start_retention, retention);
	}
	return NULL;
}

struct error *source_retention_keep_all(struct pool *pool, struct profile *profile,
					const struct symbol_options *options,
					const struct source_options *sources,
					struct warnings *warnings)
{
	struct claims *claims = claims_for(profile, options);
	struct retention_job *retention = create_retention(pool, profile, claims);

	TRY(source_origin_create(retention->pool, sources, &retention->origin));
	claims_hold(claims);
	for (uint32_t dso = 0; dso < profile_dso_count(profile); dso++) {
		const struct binding *binding = claims_latest(claims, dso);

		if (has_file(profile_dso(profile, dso), binding))
			keep_dso(retention, (struct unkept){dso, binding}, true);
		else if (binding && !binding->binary && binding->reason)
			warnings_add(warnings,
				     binding->verification == BINARY_STALE ? "stale-binary"
									   : "missing-binary",
				     "%s", binding->reason);
	}
	return NULL;
}

void source_retention_await(void)
{
	while (retention_count) {
		job_poll();
		usleep(1000);
	}
}

size_t source_retention_job_count(void)
{
	return retention_count;
}

void source_retention_cancel(void)
{
	pthread_mutex_lock(&lock);
	for (struct retention_job *retention = LIST_FIRST(&retentions); retention;
	     retention = LIST_NEXT(retention, link))
		retention->job.cancelled = true;
	pthread_mutex_unlock(&lock);
}

bool source_retention_give_way(void)
{
	size_t before = retention_count;

	if (!before || (job_current() && job_current()->owner == &retentions))
		return false;
	source_retention_cancel();
	/* Not for ever: a retention job may be waiting for a lock that this thread holds. */
	for (int waited = 0; retention_count && waited < PATIENCE_MS; waited++)
		usleep(1000);
	return retention_count < before;
}
