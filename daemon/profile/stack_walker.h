/* Unwinds the samples of one recording, with the maps that each process had at the time. */
#pragma once

#include "profile/chain.h"

/* What unwinding needs: the first pass's history, and a way to find binaries. */
struct deep_plan {
	const struct history *history;
	struct binary *(*locate)(void *context, struct code_place place, uint64_t *address);
	void *context;
};

/* For one thread at a time. */
struct stack_walker;

struct stack_walker *stack_walker_create(struct pool *pool, const struct deep_plan *plan);
/* chain_unwind(), for a sample that was taken at `when`. */
void stack_walker_unwind(struct stack_walker *walker, const struct header *header,
			 const struct sample *sample, struct instant when, struct chain *chain);
/* Turns to the maps that a process had at `when`, as unwinding one of its samples does. */
void stack_walker_enter(struct stack_walker *walker, uint32_t pid, struct instant when);
/* Whether anything is mapped at a user address, in the maps that were last turned to. */
bool stack_walker_is_mapped(struct stack_walker *walker, uint64_t run_time_address);
