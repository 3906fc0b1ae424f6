#include "server/cache/source_retention.h"

#include <sys/queue.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/guard.h"
#include "base/job.h"
#include "base/lock.h"
#include "profile/claims.h"
#include "server/process/log.h"
#include "server/work/oom_retry.h"
#include "server/work/priority.h"
#include "source/kept.h"
#include "source/sampled.h"
#include "store/store.h"
#include "symbols/cached_tables.h"
#include "symbols/jit/jit_sources.h"

/* Up to this size it takes a few milliseconds, and then no edit can come first. */
enum {
	SMALL_BINARY = 1 << 20
};

enum {
	MEMORY_FOR_A_COPY = 4 << 20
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
	atomic_bool is_caching; /* all that is left to write can be made again */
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
}

struct retention_step {
	const struct retention_job *retention;
	struct unkept unkept;
	bool everything;
};

static struct error *keep_sampled_sources(void *argument)
{
	const struct retention_step *step = argument;
	const struct retention_job *retention = step->retention;

	sampled_sources_keep(retention->pool, retention->profile, step->unkept.dso,
			     step->unkept.binding, retention->origin);
	kept_store(retention->pool, step->unkept.binding->binary, step->everything);
	return NULL;
}

static struct error *keep_binary(void *argument)
{
	const struct retention_step *step = argument;

	claims_store(step->retention->pool, step->retention->claims, step->unkept.dso,
		     step->unkept.binding, step->everything);
	return NULL;
}

/* Sources are saved first, as users edit them before they rebuild. */
static void keep_dso(const struct retention_job *retention, struct unkept unkept, bool everything)
{
	struct retention_step step = {retention, unkept, everything};
	struct binary *binary = unkept.binding->binary;
	bool has_sources = sampled_sources_may_change(profile_dso(retention->profile, unkept.dso),
						      unkept.binding);
	/* A runtime names few files, and all of them ran, so none comes first. */
	struct error *of_sources = has_sources && !binary_is_jit(binary)
					   ? guard_run(keep_sampled_sources, &step)
					   : NULL;

	/*
	 * Its debug information may not fit in memory, but to copy a binary takes very little. A
	 * query can hold all of the budget meanwhile.
	 */
	budget_allow_overdraft(MEMORY_FOR_A_COPY);
	struct error *of_binary = guard_run(keep_binary, &step);

	budget_allow_overdraft(0);
	if (of_binary)
		error_free(of_sources);
	if (of_binary || of_sources)
		guard_raise(of_binary ? of_binary : of_sources);
	if (has_sources) {
		unsampled_sources_keep(retention->pool, binary, retention->origin);
		kept_store(retention->pool, binary, everything);
	}
}

static struct error *keep_last(void *argument)
{
	struct retention_job *retention = argument;

	keep_dso(retention, *vec_last(&retention->dsos), false);
	retention->dsos.count--;
	return NULL;
}

/* A binary that fails is told of, is left for the next call, and does not hold up the others. */
static struct error *keep_rest(void *argument)
{
	struct retention_job *retention = argument;

	while (retention->dsos.count) {
		struct error *error = guard_run(keep_last, retention);

		if (!error)
			continue;
		uint32_t dso = retention->dsos.items[--retention->dsos.count].dso;

		claims_note_visit(retention->claims, dso, NULL);
		error = error_wrap(error, "the store has not kept all of %s and its sources",
				   profile_dso(retention->profile, dso)->code.path);
		log_line(LOG_WARNING, "%s", error->message);
		store_complain(error);
	}
	return NULL;
}

/* NULL if none of the profile's binaries has tables to write. */
static struct binary *due_binary(const struct retention_job *retention)
{
	for (uint32_t dso = 0; dso < profile_dso_count(retention->profile); dso++) {
		const struct binding *binding = claims_latest(retention->claims, dso);

		if (binding && binding->binary && cached_tables_are_due(binding->binary))
			return binding->binary;
	}
	return NULL;
}

static struct error *fill_cache(void *argument)
{
	struct retention_job *retention = argument;

	retention->is_caching = true;
	for (struct binary *binary; (binary = due_binary(retention));)
		cached_tables_write(retention->pool, binary);
	return NULL;
}

static void dismiss(struct retention_job *retention)
{
	short_lock(&lock);
	LIST_REMOVE(retention, link);
	short_unlock(&lock);
	pool_destroy(retention->pool);
	oom_retry_end_background();
	retention_count--;
}

static void *run_retention(void *argument)
{
	struct retention_job *retention = argument;

	effort_begin(&retention->effort);
	error_free(job_run(&retention->job, keep_rest, retention));
	error_free(job_run(&retention->job, fill_cache, retention));
	effort_end(&retention->effort);
	dismiss(retention);
	return NULL;
}

static void start_retention(void *argument)
{
	struct retention_job *retention = argument;
	pthread_t thread;

	if (!retention->dsos.count && !due_binary(retention)) {
		pool_destroy(retention->pool);
		return;
	}
	retention_count++;
	oom_retry_begin_background();
	short_lock(&lock);
	LIST_INSERT_HEAD(&retentions, retention, link);
	short_unlock(&lock);
	if (pthread_create(&thread, NULL, run_retention, retention) == 0) {
		pthread_detach(thread);
		return;
	}
	store_complain(error_new(
		ERROR_LIMIT,
		"the store has not kept the files of %s: no thread could be started for that",
		profile_recording(retention->profile)->path));
	dismiss(retention);
}

static struct retention_job *create_retention(struct pool *parent, struct profile *profile,
					      struct claims *claims)
{
	struct pool *pool = pool_create(parent);
	struct retention_job *retention = pool_new(pool, struct retention_job);

	*retention = (struct retention_job){.pool = pool, .profile = profile, .claims = claims};
	shared_hold(pool, profile_shared(profile));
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

	if (!code)
		return text_size(symbol_list_text(binary_source(binary)->list)) <= SMALL_BINARY;
	return (stamp_belongs_to_system(&code->stamp, code->path)) ||
	       (stat(binary_read_from(binary), &status) == 0 && status.st_size <= SMALL_BINARY);
}

struct error *source_retention_start(struct pool *pool, struct profile *profile,
				     const struct symbol_options *options,
				     const struct source_options *sources, bool waits)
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
		if (!waits && is_small(binding->binary))
			keep_last(retention);
	}
	if (waits) {
		source_retention_await();
		return retention ? keep_rest(retention) : NULL;
	}
	/* Whether there are tables for the cache is known only once the request has ended. */
	if (!retention)
		retention = create_retention(pool, profile, claims);
	pool_adopt(NULL, retention->pool);
	pool_defer(pool, start_retention, retention);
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
	short_lock(&lock);
	for (struct retention_job *retention = LIST_FIRST(&retentions); retention;
	     retention = LIST_NEXT(retention, link))
		retention->job.cancelled = true;
	short_unlock(&lock);
}

void source_retention_cancel_caching(void)
{
	short_lock(&lock);
	for (struct retention_job *retention = LIST_FIRST(&retentions); retention;
	     retention = LIST_NEXT(retention, link))
		if (retention->is_caching)
			retention->job.cancelled = true;
	short_unlock(&lock);
}
