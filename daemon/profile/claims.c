#include "profile/claims.h"

#include <inttypes.h>

#include "base/guard.h"
#include "base/inputs.h"
#include "base/parallel.h"
#include "perfdata/notes.h"
#include "profile/chain.h"

enum {
	MAX_HELD_IN_ADVANCE = 256
};

struct held_claim {
	_Atomic(struct claim *) claim;
	_Atomic(const struct binding *) binding; /* the last that it gave */
	_Atomic(const struct binding *) visited;
	uint32_t sampled_pid;
};

struct claims {
	struct claims *next;
	struct profile *profile;
	struct pool *pool; /* under the profile's claims_lock */
	struct symbol_options options;
	struct recording_site site;
	struct held_claim *dsos;
};

static bool same_options(const struct symbol_options *a, const struct symbol_options *b)
{
	return same_text(a->symfs, b->symfs) && same_text(a->buildid_dir, b->buildid_dir) &&
	       same_text(a->kallsyms, b->kallsyms) && same_text(a->vmlinux, b->vmlinux);
}

/* Samples are timed to the nanosecond. Without times, a copy counts as another recording. */
static const char *identity_of(struct pool *pool, const struct profile *profile)
{
	const struct file_identity *file = &profile->recording->identity;
	uint64_t last = profile->index->last_time;

	return pool_printf(pool, "%" PRIu64 " %" PRIu64 " %" PRIu64, file->size,
			   profile->index->first_time, last ? last : (uint64_t)file->mtime_ns);
}

static struct text noted(const struct header *header, const char *key)
{
	const struct note *note = header_find_note(header, key);

	return note ? (struct text){note->value, note->value + note->size} : (struct text){0};
}

static struct recording_site site_of(struct pool *pool, const struct profile *profile)
{
	const struct recording *recording = profile->recording;
	const struct header *header = &profile->header;
	struct recording_site site = {
		.hostname = header->hostname,
		.os_release = header->os_release,
		.arch = header->arch,
		.started_ns = header->started_ns,
		.modified_ns = profile->recording->identity.mtime_ns,
		.last_sample_time = profile->index->last_time,
		.identity = identity_of(pool, profile),
		.times_hash = profile->history.times_hash,
		.kallsyms = recording->is_folder
				    ? pool_printf(pool, "%s/kcore_dir/kallsyms", recording->path)
				    : NULL,
		.kept_kallsyms = noted(header, NOTE_KALLSYMS),
		.kept_vdso = noted(header, NOTE_VDSO),
		.kept_runtime_files = noted(header, NOTE_RUNTIME_FILES),
	};

	vec_each (dso, &profile->history.dsos.list)
		if (dso->code.kind == CODE_KERNEL)
			site.kernel_build_id = dso->code.build_id;
	return site;
}

/* The process that mapped a file may have forked and gone. Of the others, the latest is taken. */
static void note_sampled_pids(const struct profile *profile, struct held_claim *dsos)
{
	const struct index *index = profile->index;

	for (size_t event = 0; event < profile->header.recorded_events; event++)
		vec_each (group, &index->flat_events[event].groups)
			dsos[index->frames.items[group->leaf].dso].sampled_pid =
				(uint32_t)index->tasks.items[group->task].pid;
}

struct claims *claims_for(struct profile *profile, const struct symbol_options *options)
{
	guard_lock(&profile->claims_lock);

	struct claims *claims = profile->claims;

	while (claims && !same_options(&claims->options, options))
		claims = claims->next;
	if (!claims) {
		struct pool *pool = pool_create(profile->pool);

		claims = pool_new(pool, struct claims);
		*claims = (struct claims){
			profile->claims,
			profile,
			pool,
			{pool_strdup(pool, options->symfs), pool_strdup(pool, options->buildid_dir),
			 pool_strdup(pool, options->kallsyms), pool_strdup(pool, options->vmlinux)},
			site_of(pool, profile),
			pool_new_array(pool, struct held_claim, profile_dso_count(profile)),
		};
		note_sampled_pids(profile, claims->dsos);
		profile->claims = claims;
	}
	guard_unlock(&profile->claims_lock);
	return claims;
}

struct claim_question {
	struct claims *claims;
	size_t dso;
};

static uint64_t probe_binding(UNUSED struct pool *scratch, const void *subject)
{
	const struct claim_question *question = subject;

	return (uintptr_t)claims_resolve(question->claims, (uint32_t)question->dso);
}

const struct binding *claims_resolve(struct claims *claims, uint32_t dso)
{
	struct profile *profile = claims->profile;
	struct held_claim *held = &claims->dsos[dso];

	if (!held->claim) {
		struct code_description code = profile_dso(profile, dso)->code;

		code.sampled_pid = held->sampled_pid;
		guard_lock(&profile->claims_lock);
		if (!held->claim)
			held->claim = claim_create(pool_create(claims->pool), &code, &claims->site,
						   &claims->options);
		guard_unlock(&profile->claims_lock);
	}
	const struct binding *binding = claim_resolve(held->claim);
	struct claim_question question = {claims, dso};

	held->binding = binding;
	input_note((struct input){probe_binding, &question, sizeof(question)}, (uintptr_t)binding);
	return binding;
}

struct holding {
	struct claims *claims;
	id_vec dsos;
};

static void hold_one(void *context, size_t i)
{
	const struct holding *holding = context;

	claims_resolve(holding->claims, holding->dsos.items[i]);
}

void claims_hold(struct claims *claims)
{
	const struct profile *profile = claims->profile;
	SCRATCH_POOL(scratch, profile->pool);
	struct holding holding = {.claims = claims};
	bool needs_second_pass = profile->left_out_stacks;

	vec_each (event, &profile->header.events)
		needs_second_pass |= chain_needs_unwinding(&profile->header, event) ||
				     event_has_branch_history(event);
	for (uint32_t dso = 0; dso < profile_dso_count(profile); dso++) {
		enum code_kind kind = profile_dso(profile, dso)->code.kind;
		/* Only the second pass will say which files the stacks and branches touch. */
		bool may_be_needed = needs_second_pass && kind == CODE_FILE &&
				     holding.dsos.count < MAX_HELD_IN_ADVANCE;

		if (kind != CODE_NONE && (profile->index->dsos[dso].frames.count || may_be_needed))
			vec_push(scratch, &holding.dsos, dso);
	}
	parallel_each(holding.dsos.count, hold_one, &holding);
}

const struct binding *claims_unvisited(const struct claims *claims, uint32_t dso)
{
	const struct binding *binding = claims->dsos[dso].binding;

	return binding == claims->dsos[dso].visited ? NULL : binding;
}

void claims_note_visit(struct claims *claims, uint32_t dso, const struct binding *binding)
{
	claims->dsos[dso].visited = binding;
}

void claims_store(struct pool *pool, const struct claims *claims, uint32_t dso,
		  const struct binding *binding, bool with_system_files)
{
	claim_store(pool, claims->dsos[dso].claim, binding, with_system_files);
}

const struct binding *claims_latest(const struct claims *claims, uint32_t dso)
{
	return claims->dsos[dso].binding;
}
