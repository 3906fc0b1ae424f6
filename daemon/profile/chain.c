#include "profile/chain.h"

#include <elf.h>

#include "symbols/unwind/frame_state.h"

static void push(struct chain *chain, uint64_t address, enum address_mode mode)
{
	chain->addresses[chain->depth] = address;
	chain->modes[chain->depth++] = (uint8_t)mode;
}

static void restart(struct chain *chain)
{
	chain->depth = 0;
	chain->cut = STACK_WHOLE;
	chain->deferred = false;
	chain->cookie = 0;
}

/* Returns how many addresses there were. */
static size_t push_words(struct chain *chain, struct words words, bool swapped, bool with_user)
{
	enum address_mode mode = chain->depth ? chain->modes[0] : MODE_USER;
	bool interrupted = true; /* a context's first address is no return address */
	size_t seen = 0;

	for (size_t i = 0; i < words.count; i++) {
		uint64_t word = load_u64(words.bytes + 8 * i, swapped);

		if (word == CHAIN_USER_DEFERRED) {
			chain->deferred = i + 1 < words.count;
			chain->cookie =
				chain->deferred ? load_u64(words.bytes + 8 * (i + 1), swapped) : 0;
			break;
		}
		if (word >= CHAIN_FIRST_MARKER) {
			mode = word == CHAIN_USER     ? MODE_USER
			       : word == CHAIN_KERNEL ? MODE_KERNEL
						      : MODE_FOREIGN;
			interrupted = true;
			continue;
		}
		bool repeats_the_sample = seen++ == 0 && chain->depth && mode == chain->modes[0];

		if (!repeats_the_sample && word && (with_user || mode != MODE_USER))
			push(chain, word - !interrupted, mode);
		interrupted = false;
	}
	return seen;
}

/* The entries are the open calls: the newest one's target, then where each was made. */
static void push_open_calls(struct chain *chain, const struct sample *sample, bool swapped)
{
	if (chain->modes[0] != MODE_USER)
		push(chain, sample_branch(sample, 0, swapped).to, MODE_USER);
	for (size_t i = 0; i < sample->branches.count; i++)
		push(chain, sample_branch(sample, i, swapped).from, MODE_USER);
}

/* An unwound chain ends in as many markers as the number of its `enum stack_cut`. */
static enum stack_cut cut_of_unwound(struct words words, bool swapped)
{
	size_t markers = 0;

	while (markers < LESSER(words.count, STACK_CUT_COUNT - 1) &&
	       load_u64(words.bytes + 8 * (words.count - 1 - markers), swapped) == CHAIN_USER)
		markers++;
	return (enum stack_cut)markers;
}

static void add_word(struct buffer *out, uint64_t word)
{
	buffer_add(out, &word, sizeof(word));
}

void chain_write_unwound(const struct chain *chain, size_t most_bytes, struct buffer *out)
{
	static const uint64_t markers[MODE_COUNT] = {[MODE_USER] = CHAIN_USER,
						     [MODE_KERNEL] = CHAIN_KERNEL,
						     [MODE_FOREIGN] = CHAIN_HYPERVISOR};
	/* The rest is for the count, a last frame with its marker, and the markers of the cut. */
	size_t at = out->count, end = at + most_bytes - 8 * ((size_t)STACK_CUT_COUNT + 3), i;

	add_word(out, 0);
	for (i = 0; i < chain->depth && out->count < end; i++) {
		bool is_caller = i && chain->modes[i] == chain->modes[i - 1];

		if (!is_caller)
			add_word(out, markers[chain->modes[i]]);
		add_word(out, chain->addresses[i] + is_caller);
	}
	for (unsigned cut = i < chain->depth ? STACK_COPY_TOO_SMALL : chain->cut; cut; cut--)
		add_word(out, CHAIN_USER);
	memcpy(out->items + at, &(uint64_t){(out->count - at) / 8 - 1}, 8);
}

void chain_from_sample(struct chain *chain, const struct header *header,
		       const struct sample *sample, uint16_t misc)
{
	const struct event *event = &header->events.items[sample->event];
	enum stack_method method = event_stack_method(event);
	bool open_calls = method == STACKS_LBR && sample->branches.count;
	unsigned mode = misc & MISC_MODE_MASK;

	restart(chain);
	push(chain, sample->ip,
	     mode == MISC_MODE_USER	? MODE_USER
	     : mode == MISC_MODE_KERNEL ? MODE_KERNEL
					: MODE_FOREIGN);

	size_t seen = push_words(chain, sample->chain, header->swapped, !open_calls);

	if (open_calls)
		push_open_calls(chain, sample, header->swapped);
	else if (event->is_unwound)
		chain->cut = cut_of_unwound(sample->chain, header->swapped);
	else if (seen == (event->max_stack ? event->max_stack : USUAL_MAX_STACK))
		chain->cut = STACK_AT_DEPTH_LIMIT;
}

void chain_from_deferred(struct chain *chain, struct words words, bool swapped)
{
	restart(chain);
	push_words(chain, words, swapped, true);
}

#define LINK_REGISTER_BIT ((uint64_t)1 << ARM64_LR)

/* Without the header's word for it, the registers that perf asks for tell the machine. */
static unsigned machine_of(const struct header *header, uint64_t register_mask)
{
	enum {
		X86_R15 = 23
	};

	if (!header->arch && register_mask == LINK_REGISTER_BIT)
		return EM_AARCH64;
	if (!header->arch)
		return register_mask >> ARM64_PC & 1   ? EM_AARCH64
		       : register_mask >> X86_R15 == 1 ? EM_X86_64
						       : EM_NONE;
	if (same_text(header->arch, "x86_64"))
		return EM_X86_64;
	return same_text(header->arch, "aarch64") || same_text(header->arch, "arm64") ? EM_AARCH64
										      : EM_NONE;
}

bool chain_has_link_register(const struct header *header, const struct event *event)
{
	return event->sample_type & SAMPLE_REGS_USER &&
	       event->user_register_mask & LINK_REGISTER_BIT &&
	       event_stack_method(event) == STACKS_FRAME_POINTER &&
	       machine_of(header, event->user_register_mask) == EM_AARCH64;
}

bool chain_needs_unwinding(const struct header *header, const struct event *event)
{
	return (event_stack_method(event) == STACKS_DWARF && !event->is_unwound) ||
	       chain_has_link_register(header, event);
}

/* The kernel's walk skips the caller of a function that has not saved the link register. */
static void insert_linked_caller(struct chain *chain, const struct header *header,
				 const struct sample *sample, struct unwinder *unwinder,
				 unwind_lookup *lookup, void *context)
{
	const uint8_t *first = memchr(chain->modes, MODE_USER, chain->depth);
	uint64_t mask = header->events.items[sample->event].user_register_mask;
	size_t earlier = (size_t)__builtin_popcountll(mask & (LINK_REGISTER_BIT - 1));

	if (!first || !sample->registers.count || !sample->registers_are_64_bit)
		return;
	size_t at = (size_t)(first - chain->modes) + 1, moved = chain->depth - at;
	uint64_t caller = unwinder_linked_caller(
		unwinder, chain->addresses[at - 1],
		load_u64(sample->registers.bytes + 8 * earlier, header->swapped), lookup, context);

	if (!caller)
		return;
	memmove(chain->addresses + at + 1, chain->addresses + at, 8 * moved);
	memmove(chain->modes + at + 1, chain->modes + at, moved);
	chain->addresses[at] = caller - 1;
	chain->modes[at] = MODE_USER;
	chain->depth++;
}

static void walk_stack_copy(struct chain *chain, const struct header *header,
			    const struct sample *sample, struct unwinder *unwinder,
			    unwind_lookup *lookup, void *context)
{
	static const enum stack_cut cuts[] = {[UNWIND_COMPLETE] = STACK_WHOLE,
					      [UNWIND_STACK_RAN_OUT] = STACK_COPY_TOO_SMALL,
					      [UNWIND_NO_RULE] = STACK_WITHOUT_RULE,
					      [UNWIND_PAGE_UNTOUCHED] = STACK_PAGE_UNTOUCHED,
					      [UNWIND_OTHER_STACK] = STACK_CONTINUES_ELSEWHERE};
	uint64_t mask = header->events.items[sample->event].user_register_mask;
	struct user_snapshot snapshot = {machine_of(header, mask), mask,
					 sample->registers.bytes,  sample->stack,
					 sample->stack_size,	   sample->stack_ended_early};
	bool sampled_in_user = chain->modes[0] == MODE_USER;
	enum unwind_end end;

	/* A kernel thread has no user registers. */
	if (!sample->registers.count)
		return;
	if (header->swapped || !sample->registers_are_64_bit ||
	    !unwinder_supports(snapshot.machine)) {
		chain->cut = STACK_WITHOUT_RULE;
		return;
	}
	while (chain->depth && chain->modes[chain->depth - 1] == MODE_USER)
		chain->depth--;

	size_t count =
		unwinder_walk(unwinder, &snapshot, lookup, context, chain->addresses + chain->depth,
			      CHAIN_CAPACITY - chain->depth, &end);

	/*
	 * During execve, the registers are those of a program whose stack is gone, and soon its
	 * code too. No other system call is made without a stack.
	 */
	if (!sampled_in_user && count == 1 && !sample->stack_size) {
		uint64_t address;
		struct binary *binary = lookup(context, chain->addresses[chain->depth], &address);

		if (!binary || unwind_is_in_system_call(binary, address))
			end = UNWIND_COMPLETE;
		count = binary != NULL;
	}
	memset(chain->modes + chain->depth, MODE_USER, count);
	chain->depth += count;
	/* A precise event's address can differ from the registers', and is the one that counts. */
	if (sampled_in_user) {
		chain->addresses[0] = sample->ip;
		chain->depth = GREATER(chain->depth, 1);
	}
	chain->deferred = false;
	chain->cut = cuts[end];
}

void chain_unwind(struct chain *chain, const struct header *header, const struct sample *sample,
		  struct unwinder *unwinder, unwind_lookup *lookup, void *context)
{
	if (event_stack_method(&header->events.items[sample->event]) == STACKS_DWARF)
		walk_stack_copy(chain, header, sample, unwinder, lookup, context);
	else
		insert_linked_caller(chain, header, sample, unwinder, lookup, context);
}
