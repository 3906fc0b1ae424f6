#include "profile/contents.h"

#include "base/guard.h"
#include "import/import.h"
#include "profile/claims.h"
#include "profile/imported.h"
#include "profile/merge.h"
#include "profile/names.h"

/* Stacks are most of a load's time and memory. Below this size, that is too little to put off. */
enum {
	LARGE_RECORDING = 8 << 20
};

struct load {
	struct recording *recording;
	const struct symbol_options *options;
	struct pool *pool;
	struct profile *profile;
};

static struct error *build_index(struct profile *profile, const char *symfs)
{
	SCRATCH_POOL(scratch, profile->pool);
	const struct recording *recording = profile->recording;
	struct collection collection;

	TRY(header_read(profile->pool, recording, &profile->header));
	profile->events.items = profile->header.events.items;
	profile->events.count = profile->header.events.count;
	profile->recorded_events = profile->header.recorded_events;
	profile->started_ns = profile->header.started_ns;
	profile->left_out_stacks =
		recording->stacks_can_wait && recording->identity.size >= LARGE_RECORDING;
	TRY(collect_records(scratch, recording, &profile->header,
			    (struct pass_kind){.skips_stacks = profile->left_out_stacks},
			    &collection));
	profile->tally = collection.tally;
	profile->outcome = collection.outcome;
	history_init(&profile->history, profile->pool);
	collect_history(scratch, &collection, symfs, &profile->history);
	profile->index = merge_shards(profile->pool, &collection, &profile->history);
	return NULL;
}

static struct error *load_guarded(void *argument)
{
	struct load *load = argument;

	load->pool = pool_create(NULL);
	pool_adopt(load->pool, load->recording->pool);
	load->profile = pool_new(load->pool, struct profile);
	*load->profile = (struct profile){.pool = load->pool,
					  .recording = load->recording,
					  .claims_lock = PTHREAD_MUTEX_INITIALIZER,
					  .deep_lock = PTHREAD_MUTEX_INITIALIZER};
	TRY(import_applies(load->recording) ? imported_fill(load->profile)
					    : build_index(load->profile, load->options->symfs));
	names_prepare(load->profile->index, profile_dso_count(load->profile));
	claims_hold(claims_for(load->profile, load->options));
	return NULL;
}

struct error *profile_load(struct pool *holder, struct recording *recording,
			   const struct symbol_options *options, struct profile **out)
{
	struct load load = {.recording = recording, .options = options};
	struct error *error = guard_run(load_guarded, &load);

	if (error) {
		pool_destroy(load.pool ? load.pool : recording->pool);
		return error;
	}
	struct hold hold = shared_init(&load.profile->shared, load.pool, NULL);

	hold_give(holder, &hold);
	*out = load.profile;
	return NULL;
}

struct shared *profile_shared(struct profile *profile)
{
	return &profile->shared;
}

const struct recording *profile_recording(const struct profile *profile)
{
	return profile->recording;
}

uint64_t profile_sample_count(const struct profile *profile)
{
	return profile->imported_from ? profile->index->events->count
				      : profile->tally.sample_records;
}

bool profile_is_complete(const struct profile *profile)
{
	return profile->header.state == HEADER_WHOLE && !profile->outcome.damaged &&
	       !profile->tally.damaged_records;
}

size_t profile_bytes(const struct profile *profile)
{
	return pool_bytes(profile->pool);
}
