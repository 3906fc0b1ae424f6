/* Walks a sample's copy of the user stack with call-frame information. x86-64 and arm64. */
#pragma once

#include "symbols/binary.h"

/* What `--call-graph dwarf` saved, in this machine's byte order. */
struct user_snapshot {
	unsigned machine;	  /* EM_X86_64 or EM_AARCH64 */
	uint64_t register_mask;	  /* perf's sample_regs_user */
	const uint8_t *registers; /* 8 unaligned bytes for each bit of the mask */
	const uint8_t *stack;	  /* from the stack pointer up */
	size_t stack_size;
	bool ended_early; /* the copy has less than was asked for */
};

/* Finds the binary behind a run-time address, and that binary's address; NULL if there is none. */
typedef struct binary *unwind_lookup(void *context, uint64_t run_time_address, uint64_t *address);

enum unwind_end {
	UNWIND_COMPLETE,
	UNWIND_STACK_RAN_OUT,  /* the copy was too small */
	UNWIND_NO_RULE,	       /* no binary, or no usable rule, for the last frame */
	UNWIND_PAGE_UNTOUCHED, /* the kernel copies nothing beyond a page that is not in memory */
	UNWIND_OTHER_STACK,    /* the callers are on a stack of their own */
};

/* For one thread at a time: it keeps the rules that it has used, so that they need no lock. */
struct unwinder;

struct unwinder *unwinder_create(struct pool *pool);
/*
 * Says which mappings the next walks have, by any number but 0. Walks with one number are faster,
 * since they share what they have found out about run-time addresses.
 */
void unwinder_use_maps(struct unwinder *unwinder, uint64_t maps);
bool unwinder_supports(unsigned machine);
/*
 * Writes up to `capacity` run-time addresses, innermost first, and returns how many. Each lies
 * within the instruction that was running: a return address has had 1 taken off.
 */
size_t unwinder_walk(struct unwinder *unwinder, const struct user_snapshot *snapshot,
		     unwind_lookup *lookup, void *context, uint64_t *frames, size_t capacity,
		     enum unwind_end *end);

/* The return address of arm64 code at `pc`, if only the link register has it there; else 0. */
uint64_t unwinder_linked_caller(struct unwinder *unwinder, uint64_t pc, uint64_t link_register,
				unwind_lookup *lookup, void *context);
bool unwind_has_linked_caller(struct binary *binary, uint64_t address);
/* Whether a thread that the kernel stopped at this address was making a system call. */
bool unwind_is_in_system_call(struct binary *binary, uint64_t address);

/*
 * Whether a walk by frame pointers that starts at this address skips the caller, because the
 * function has not set up its frame here. False where the call-frame information does not say.
 */
bool unwind_skips_caller(struct binary *binary, uint64_t address);
