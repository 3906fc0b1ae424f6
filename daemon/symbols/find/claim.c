#include "symbols/find/claim.h"

#include "base/guard.h"
#include "base/job.h"
#include "symbols/find/stored.h"

enum {
	/* Every binding is kept, and the map of a runtime that lives on grows without end. */
	MAX_JIT_BINDINGS = 8
};

struct claim {
	struct code_description code;
	struct recording_site site;
	struct symbol_options options;
	_Atomic(const struct binding *) binding;

	pthread_mutex_t lock; /* for all that follows */
	struct pool *pool, *watch_pool;
	watch_list watched;
	uint64_t registry_epoch;
	size_t bindings; /* that have a binary */
	bool settled;	 /* no file that turns up could improve it */
};

struct claim *claim_create(struct pool *pool, const struct code_description *code,
			   const struct recording_site *site, const struct symbol_options *options)
{
	static const struct binding nothing = {.verification = BINARY_VERIFIED};
	struct claim *claim = pool_new(pool, struct claim);

	claim->code = *code;
	if (site)
		claim->site = *site;
	if (options)
		claim->options = *options;

	const char **texts[] = {
		&claim->code.path,	     &claim->code.anchor_symbol, &claim->site.hostname,
		&claim->site.os_release,     &claim->site.arch,		 &claim->options.symfs,
		&claim->options.buildid_dir, &claim->options.kallsyms,	 &claim->options.vmlinux,
		&claim->site.identity,	     &claim->site.kallsyms};

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = pool_strdup(pool, *texts[i]);
	if (!claim->code.path)
		claim->code.path = "";
	if (code->kind == CODE_NONE)
		claim->binding = &nothing;
	else if (code->kind == CODE_DESCRIBED)
		claim->binding = pool_copy(pool, &(struct binding){.binary = code->described},
					   sizeof(struct binding));
	else
		claim->pool = pool_create(pool);
	return claim;
}

/* The path of a file of the binary that was overwritten after the binding was made, or NULL. */
static const char *lost_since_bound(const struct binding *binding)
{
	return binding->binary && !binding->admits_loss ? binary_lost_path(binding->binary) : NULL;
}

static bool is_current(struct claim *claim)
{
	const struct binding *binding = claim->binding;

	if (!binding || lost_since_bound(binding))
		return false;
	if (claim->settled)
		return true;
	/* Another profile may have brought the code along. */
	if (!binding->binary && claim->registry_epoch != registry_epoch())
		return false;
	vec_each (watched, &claim->watched)
		if (!watched_path_is_unchanged(watched))
			return false;
	return true;
}

static bool is_settled(const struct claim *claim)
{
	const struct binding *binding = claim->binding;

	if (claim->code.kind == CODE_JIT)
		return claim->bindings >= MAX_JIT_BINDINGS;
	if (!binding->binary || binding->verification != BINARY_VERIFIED)
		return false;
	const struct binary_source *source = binary_source(binding->binary);

	return source->symbols && source->debug &&
	       (source->alt || !elf_section_named(source->debug, ".gnu_debugaltlink"));
}

/* For a large file, overwritten in place with only a part of it copied, and with no other copy. */
static struct binding make_do(struct search *search, const struct binding *old, const char *lost)
{
	if (!binary_kept_names(old->binary))
		return (struct binding){.verification = search->verification,
					.reason = search->reason};
	search_conclude(search, BINARY_UNVERIFIED,
			"%s was overwritten, and only its names had been kept, so lines, code and "
			"unwound stacks may be missing; put the recorded build back",
			lost);
	return (struct binding){old->binary, search->verification, search->reason,
				true,	     old->shift,	   old->is_known_by_recording};
}

static struct binding run_search(struct search *search, const struct binding *old)
{
	static void (*const finders[])(struct search *) = {
		[CODE_FILE] = find_file,     [CODE_VDSO] = find_vdso,	[CODE_KERNEL] = find_kernel,
		[CODE_MODULE] = find_module, [CODE_JIT] = find_jit_map,
	};
	const char *lost = old && old->binary ? binary_lost_path(old->binary) : NULL;

	search->held = old && old->binary && !lost ? old : NULL;
	search->source.kind = search->code->kind;
	search->verification = BINARY_MISSING;
	finders[search->code->kind](search);
	if (search->source.code || search->source.list)
		return (struct binding){binary_from(search->pool, &search->source),
					search->verification,
					search->reason,
					false,
					search->shift,
					search->is_known_by_recording};
	if (lost)
		return make_do(search, old, lost);
	return search->held ? *search->held
			    : (struct binding){.verification = search->verification,
					       .reason = search->reason};
}

static void publish(struct claim *claim, struct binding found)
{
	const struct binding *old = claim->binding;

	if (old && old->binary == found.binary && old->verification == found.verification &&
	    old->shift == found.shift && same_text(old->reason, found.reason))
		return;
	registry_hold(claim->pool, found.binary);
	found.reason = pool_strdup(claim->pool, found.reason);
	claim->binding = pool_copy(claim->pool, &found, sizeof(found));
	claim->bindings += found.binary != NULL;
}

static void keep_watch(struct claim *claim, struct search *search)
{
	pool_destroy(claim->watch_pool);
	pool_adopt(claim->pool, search->watch_pool);
	claim->watch_pool = search->watch_pool;
	claim->watched = search->watched;
}

struct renewal {
	struct claim *claim;
	struct pool *pool;
};

static struct error *renew(void *argument)
{
	const struct renewal *renewal = argument;
	struct claim *claim = renewal->claim;
	uint64_t epoch = registry_epoch();
	struct search search = {.pool = renewal->pool,
				.watch_pool = pool_create(renewal->pool),
				.code = &claim->code,
				.site = &claim->site,
				.options = &claim->options};
	struct binding found = run_search(&search, claim->binding);

	publish(claim, found);
	keep_watch(claim, &search);
	claim->registry_epoch = epoch;
	claim->settled = is_settled(claim);
	return NULL;
}

const struct binding *claim_resolve(struct claim *claim)
{
	if (claim->code.kind == CODE_NONE || claim->code.kind == CODE_DESCRIBED)
		return claim->binding;
	job_lock(&claim->lock);
	if (!is_current(claim)) {
		struct renewal renewal = {claim, pool_create(claim->pool)};
		struct error *error = guard_run(renew, &renewal);

		pool_destroy(renewal.pool);
		if (error)
			guard_raise(error);
	}
	guard_unlock(&claim->lock);
	return claim->binding;
}

/* A kernel that has names lacks nothing: its debug file is huge, and a module's is not read. */
struct lacking_files binding_lacks(const struct code_description *code,
				   const struct binding *binding)
{
	if (!binding->binary)
		return code->kind == CODE_KERNEL ? (struct lacking_files){.debug = code->build_id}
						 : (struct lacking_files){.code = code->build_id};
	const struct binary_source *source = binary_source(binding->binary);
	struct lacking_files lacking = {0};

	if (code->kind == CODE_FILE && !source->debug)
		lacking.debug = source->build_id;
	else if (code->kind == CODE_FILE && !source->alt)
		find_alt_link(source->debug, &lacking.debug);
	return lacking;
}

void claim_store(struct pool *pool, const struct claim *claim, const struct binding *binding,
		 bool with_system_files)
{
	if (binding->binary && !binding->admits_loss)
		stored_keep(pool, &claim->code, &claim->site, binding, with_system_files);
}

struct error *binding_check(const struct binding *binding)
{
	const char *lost = lost_since_bound(binding);

	return lost ? error_new(ERROR_FILE_CHANGED,
				"%s was overwritten while it was being read; ask again", lost)
		    : NULL;
}

bool binding_address(const struct binding *binding, uint64_t offset, uint64_t *address)
{
	if (!binding->binary)
		return false;
	const struct binary_source *source = binary_source(binding->binary);

	if (source->kind != CODE_FILE && source->kind != CODE_VDSO) {
		*address = offset - binding->shift;
		return true;
	}
	/* By the offset itself: lld starts several segments within one page of the file. */
	for (size_t i = 0; i < source->code->segment_count; i++) {
		const struct elf_segment *segment = &source->code->segments[i];

		if (segment->type == PT_LOAD && offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}
