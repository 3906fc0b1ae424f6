#include "profile/stack_walker.h"

enum {
	LOOKUP_CACHE_SIZE = 8192
};

struct cached_lookup {
	uint64_t run_time_address, address;
	struct binary *binary;
	struct span span;
	uint32_t pid;
	bool is_mapped;
};

struct stack_walker {
	const struct deep_plan *plan;
	struct unwinder *unwinder;
	uint32_t pid, moment; /* of the sample that is being unwound */
	struct cached_lookup lookups[LOOKUP_CACHE_SIZE];
};

struct stack_walker *stack_walker_create(struct pool *pool, const struct deep_plan *plan)
{
	struct stack_walker *walker = pool_new(pool, struct stack_walker);

	walker->plan = plan;
	walker->unwinder = unwinder_create(pool);
	return walker;
}

static const struct cached_lookup *find(struct stack_walker *walker, uint64_t run_time_address)
{
	const struct deep_plan *plan = walker->plan;
	struct cached_lookup *cached =
		&walker->lookups[(run_time_address ^ run_time_address >> 13) % LOOKUP_CACHE_SIZE];

	if (cached->run_time_address != run_time_address || cached->pid != walker->pid ||
	    !span_has(cached->span, walker->moment)) {
		struct cached_lookup found = {run_time_address, .span = SPAN_ALWAYS,
					      .pid = walker->pid};
		struct code_place place =
			history_place(plan->history, walker->pid, MODE_USER, run_time_address,
				      walker->moment, &found.span);

		found.is_mapped = place.dso != DSO_UNKNOWN;
		found.binary = plan->locate(plan->context, place, &found.address);
		*cached = found;
	}
	return cached;
}

static struct binary *look_up(void *walker, uint64_t run_time_address, uint64_t *address)
{
	const struct cached_lookup *found = find(walker, run_time_address);

	*address = found->address;
	return found->binary;
}

void stack_walker_enter(struct stack_walker *walker, uint32_t pid, struct instant when)
{
	walker->pid = pid;
	walker->moment = history_moment(walker->plan->history, when);
}

void stack_walker_unwind(struct stack_walker *walker, const struct header *header,
			 const struct sample *sample, struct instant when, struct chain *chain)
{
	stack_walker_enter(walker, sample->pid, when);
	unwinder_use_maps(walker->unwinder, pack_ids(walker->moment + 1, walker->pid));
	chain_unwind(chain, header, sample, walker->unwinder, look_up, walker);
}

bool stack_walker_is_mapped(struct stack_walker *walker, uint64_t run_time_address)
{
	return find(walker, run_time_address)->is_mapped;
}
