#include "symbols/unwind/unwind.h"

#include <dwarf.h>

#include "symbols/unwind/known_code.h"

enum {
	CACHE_BITS = 13,
	PLAIN_STEP_BITS = 12,
	/* x86-64 has a function keep so many registers for its caller. */
	MOST_PLAIN_SAVES = 6,
	CACHE_LINE = 64,
	MOST_BYTES_FETCHED = 16 << 10,
	/* A frame pointer further than this above the stack pointer is some other value. */
	MAX_FRAME_SIZE = 1 << 20,
	ARM64_ADDRESS_BITS = 48,
};

struct cached_rule {
	struct binary *binary;
	uint64_t address;
	const struct frame_rule *rule;
	enum {
		PLANTED_UNKNOWN,
		PLANTED_NO,
		PLANTED_YES
	} is_planted; /* of the address after it */
};

/*
 * The rule of nearly every caller on x86-64: the CFA is a register plus an offset, the return
 * address is just below it, and saved registers are below that.
 */
struct plain_step {
	uint64_t return_address, maps;
	int32_t cfa_offset;
	uint8_t cfa_register, save_count;
	uint8_t deepest_slot; /* slots are words, counted down from the CFA */
	uint8_t saved_registers[MOST_PLAIN_SAVES], saved_slots[MOST_PLAIN_SAVES];
};

struct unwinder {
	uint64_t maps;
	struct plain_step plain_steps[1 << PLAIN_STEP_BITS];
	struct cached_rule cache[1 << CACHE_BITS];
};

struct walk {
	struct unwinder *unwinder;
	unwind_lookup *lookup;
	void *context;
	bool arm64;
	unsigned sp, fp, pc; /* register numbers */
	struct frame_state state;
	bool interrupted; /* the pc is an instruction's own address, and not a return address */
	bool sp_is_guess;
	bool copy_ended_early, has_left_stack;
	struct cached_rule *last_rule; /* that rule_for() found */
};

/* DWARF's number for each of perf's; none for the flags and the segments. */
static const uint8_t x86_64_numbers[] = {
	0, 3, 2,  1,  4,  5,  6,  7,  X86_64_PC, [9 ... 15] = REGISTER_COUNT,
	8, 9, 10, 11, 12, 13, 14, 15,
};

struct unwinder *unwinder_create(struct pool *pool)
{
	return pool_new(pool, struct unwinder);
}

void unwinder_use_maps(struct unwinder *unwinder, uint64_t maps)
{
	unwinder->maps = maps;
}

bool unwinder_supports(unsigned machine)
{
	return machine == EM_X86_64 || machine == EM_AARCH64;
}

static void load_snapshot(struct walk *walk, const struct user_snapshot *snapshot)
{
	struct frame_state *state = &walk->state;
	const uint8_t *next = snapshot->registers;

	for (uint64_t mask = snapshot->register_mask; mask; mask &= mask - 1, next += 8) {
		unsigned number = (unsigned)__builtin_ctzll(mask);

		if (!walk->arm64)
			number = number < COUNT_OF(x86_64_numbers) ? x86_64_numbers[number]
								   : REGISTER_COUNT;
		if (number < REGISTER_COUNT)
			frame_set_register(state, number, load_u64(next, false));
	}
	state->stack = snapshot->stack;
	if (frame_register(state, walk->sp, &state->stack_start))
		state->stack_size = snapshot->stack_size;
	/* Each frame says where the next is, so the walk would wait on memory at every step. */
	for (size_t at = 0; at < LESSER(state->stack_size, MOST_BYTES_FETCHED); at += CACHE_LINE)
		__builtin_prefetch(state->stack + at);
}

/* NULL if the address is in no binary. */
static const struct frame_rule *rule_for(struct walk *walk, uint64_t run_time_address)
{
	uint64_t address;
	struct binary *binary = walk->lookup(walk->context, run_time_address, &address);

	if (!binary)
		return NULL;
	struct cached_rule *cached =
		&walk->unwinder->cache[(address ^ (uintptr_t)binary) * 0x9e3779b97f4a7c15U >>
				       (64 - CACHE_BITS)];

	if (cached->binary != binary || cached->address != address)
		*cached = (struct cached_rule){binary, address, frame_rule_at(binary, address),
					       PLANTED_UNKNOWN};
	walk->last_rule = cached;
	return cached->rule;
}

static bool is_planted(struct cached_rule *cached)
{
	if (cached->is_planted == PLANTED_UNKNOWN)
		cached->is_planted = frame_return_is_planted(cached->binary, cached->address + 1)
					     ? PLANTED_YES
					     : PLANTED_NO;
	return cached->is_planted == PLANTED_YES;
}

/*
 * arm64 can sign a return address in the bits that addresses do not use. The recording does not say
 * how many those are, so this tries the sizes that kernels are built with.
 */
static uint64_t without_signature(struct walk *walk, uint64_t address)
{
	static const unsigned sizes[] = {ARM64_ADDRESS_BITS, 47, 42, 39};
	uint64_t widest = address & ~(UINT64_MAX << ARM64_ADDRESS_BITS), ignored;

	if (!walk->arm64)
		return address;
	for (size_t i = 0; i < COUNT_OF(sizes) && !(walk->state.stack_start >> sizes[i]); i++) {
		uint64_t bare = address & ~(UINT64_MAX << sizes[i]);

		if (walk->lookup(walk->context, bare - 1, &ignored))
			return bare;
	}
	return widest;
}

/* The value, or for one in memory its address. */
static inline bool locate(struct frame_state *state, const struct recovery *recovery, uint64_t cfa,
			  uint64_t *value)
{
	if (recovery->origin == FROM_EXPRESSION)
		return frame_evaluate(state, recovery->operations, (size_t)recovery->offset, cfa,
				      value);
	if (recovery->origin == FROM_REGISTER && !frame_register(state, recovery->source, &cfa))
		return false;
	*value = cfa + (uint64_t)(int64_t)recovery->offset;
	return true;
}

static bool find_return_address(struct frame_state *state, const struct frame_rule *rule,
				uint64_t cfa, uint64_t *pc)
{
	return locate(state, &rule->return_address, cfa, pc) &&
	       (!rule->return_address.in_memory || frame_read(state, *pc, pc));
}

static inline bool recover(struct frame_state *state, const struct recovery *recovery, uint64_t cfa,
			   uint64_t *value)
{
	if (!locate(state, recovery, cfa, value))
		return false;
	if (!recovery->in_memory)
		return true;
	/* In an epilogue, a rule can still name the slot that the register was just popped from. */
	if (*value < state->stack_start)
		return frame_register(state, recovery->target, value);
	return frame_read(state, *value, value);
}

static bool find_cfa(struct walk *walk, const struct frame_rule *rule, uint64_t *cfa)
{
	const struct recovery *record = walk->sp_is_guess ? frame_rule_saved(rule, walk->fp) : NULL;

	/* arm64's frame pointer points at its saved copy, which gives the CFA without the sp. */
	if (record && record->origin == FROM_CFA && frame_register(&walk->state, walk->fp, cfa)) {
		*cfa -= (uint64_t)(int64_t)record->offset;
		return true;
	}
	return locate(&walk->state, &rule->cfa, 0, cfa);
}

static void restore_registers(struct walk *walk, const struct frame_rule *rule, uint64_t cfa)
{
	struct frame_state *state = &walk->state;
	uint64_t values[REGISTER_COUNT], found = 0;

	for (uint32_t i = 0; i < rule->saved_count; i++)
		found |= (uint64_t)recover(state, &rule->saved[i], cfa, &values[i]) << i;
	frame_set_register(state, walk->sp, cfa);
	/* A call overwrites the link register. */
	state->known &= ~((uint64_t)1 << ARM64_LR);
	for (uint32_t i = 0; i < rule->saved_count; i++) {
		if (found >> i & 1)
			frame_set_register(state, rule->saved[i].target, values[i]);
		else
			state->known &= ~((uint64_t)1 << rule->saved[i].target);
	}
}

/* Each frame lies above the last, which is what ends every walk. */
static bool has_risen(const struct walk *walk, const struct frame_rule *rule, uint64_t old_sp)
{
	uint64_t sp = walk->state.registers[walk->sp];

	/* A handler can have a stack of its own. */
	if (rule->kind == RULE_SIGNAL)
		return sp > old_sp || sp < walk->state.stack_start;
	return sp > old_sp || (sp == old_sp && walk->interrupted);
}

static bool step_by_rule(struct walk *walk, const struct frame_rule *rule, uint64_t *pc)
{
	uint64_t cfa, old_sp = walk->state.registers[walk->sp];

	if (!find_cfa(walk, rule, &cfa) || !find_return_address(&walk->state, rule, cfa, pc))
		return false;
	restore_registers(walk, rule, cfa);
	if (!has_risen(walk, rule, old_sp))
		return false;
	walk->has_left_stack |=
		rule->kind == RULE_SIGNAL &&
		walk->state.registers[walk->sp] - walk->state.stack_start > walk->state.stack_size;
	/* On another stack, nothing may lead back into the copy. */
	if (walk->state.registers[walk->sp] < walk->state.stack_start)
		walk->state.stack_size = 0;
	walk->interrupted = rule->kind == RULE_SIGNAL;
	walk->sp_is_guess = false;
	*pc = without_signature(walk, *pc);
	return true;
}

/* For code with no rule. The register can hold anything, so what it leads to must make sense. */
static bool step_by_frame_pointer(struct walk *walk, uint64_t *pc)
{
	struct frame_state *state = &walk->state;
	uint64_t fp, callers_fp;

	if (!frame_register(state, walk->fp, &fp) || fp % 8 ||
	    fp - state->registers[walk->sp] > MAX_FRAME_SIZE ||
	    !frame_read(state, fp, &callers_fp) || !frame_read(state, fp + 8, pc))
		return false;
	*pc = without_signature(walk, *pc);
	if (!*pc || (!rule_for(walk, *pc - 1) && callers_fp - fp - 1 > MAX_FRAME_SIZE))
		return false;
	state->known &= ~((uint64_t)1 << ARM64_LR);
	frame_set_register(state, walk->fp, callers_fp);
	frame_set_register(state, walk->sp, fp + 16);
	walk->interrupted = false;
	walk->sp_is_guess = walk->arm64;
	return true;
}

/* Beyond it there is only the C library's start, so a walk that ends here has lost nothing. */
static bool is_in_main(const struct walk *walk, uint64_t run_time_address)
{
	uint64_t address;
	struct binary *binary = walk->lookup(walk->context, run_time_address, &address);
	uint32_t symbol = binary ? binary_symbol_at(binary, address) : NO_ID;

	return symbol != NO_ID && same_text(binary_symbol(binary, symbol)->linkage_name, "main");
}

static enum unwind_end why_stuck(const struct walk *walk, enum rule_kind kind)
{
	if (walk->has_left_stack || kind == RULE_OTHER_STACK)
		return UNWIND_OTHER_STACK;
	if (!walk->state.ran_out)
		return UNWIND_NO_RULE;
	if (!walk->copy_ended_early)
		return UNWIND_STACK_RAN_OUT;
	/* Without a rule, what was taken for a frame pointer may point beyond the whole stack. */
	return kind == RULE_NONE && walk->state.stack_size ? UNWIND_NO_RULE : UNWIND_PAGE_UNTOUCHED;
}

static bool step(struct walk *walk, const struct frame_rule *rule, uint64_t *pc)
{
	if (!rule || rule->kind == RULE_NONE)
		return step_by_frame_pointer(walk, pc);
	return rule->kind != RULE_OTHER_STACK && step_by_rule(walk, rule, pc);
}

static struct plain_step *plain_step_of(struct unwinder *unwinder, uint64_t return_address)
{
	return &unwinder->plain_steps[return_address * 0x9e3779b97f4a7c15U >>
				      (64 - PLAIN_STEP_BITS)];
}

/* 0 unless the value is in a word that a plain step can name. */
static uint8_t slot_of(const struct recovery *recovery)
{
	bool is_plain = recovery->origin == FROM_CFA && recovery->in_memory &&
			recovery->offset < 0 && recovery->offset >= -8 * UINT8_MAX &&
			recovery->offset % 8 == 0;

	return is_plain ? (uint8_t)(-recovery->offset / 8) : 0;
}

static void note_if_plain(const struct walk *walk, uint64_t return_address,
			  const struct frame_rule *rule)
{
	struct plain_step plain = {return_address, walk->unwinder->maps, rule->cfa.offset,
				   rule->cfa.source, .deepest_slot = 1};

	if (walk->arm64 || !plain.maps || rule->cfa.origin != FROM_REGISTER ||
	    rule->cfa.source == X86_64_PC || slot_of(&rule->return_address) != 1 ||
	    rule->saved_count > MOST_PLAIN_SAVES)
		return;
	for (; plain.save_count < rule->saved_count; plain.save_count++) {
		const struct recovery *saved = &rule->saved[plain.save_count];

		if (!slot_of(saved) || saved->target == X86_64_SP)
			return;
		plain.saved_registers[plain.save_count] = saved->target;
		plain.saved_slots[plain.save_count] = slot_of(saved);
		plain.deepest_slot = GREATER(plain.deepest_slot, slot_of(saved));
	}
	*plain_step_of(walk->unwinder, return_address) = plain;
}

/* Does what step_by_rule() would. It changes nothing unless the whole frame is within the copy. */
static inline bool take_plain_step(struct walk *walk, uint64_t *pc)
{
	const struct plain_step *plain = plain_step_of(walk->unwinder, *pc);
	struct frame_state *state = &walk->state;
	uint64_t cfa;

	if (plain->return_address != *pc || plain->maps != walk->unwinder->maps ||
	    walk->interrupted || walk->arm64 || !frame_register(state, plain->cfa_register, &cfa))
		return false;
	cfa += (uint64_t)(int64_t)plain->cfa_offset;
	uint64_t depth = cfa - state->stack_start;

	if (cfa <= state->registers[X86_64_SP] || cfa < state->stack_start ||
	    depth > state->stack_size || depth < 8U * plain->deepest_slot)
		return false;
	const uint8_t *top = state->stack + depth;

	frame_set_register(state, X86_64_SP, cfa);
	for (size_t i = 0; i < plain->save_count; i++)
		frame_set_register(state, plain->saved_registers[i],
				   load_u64(top - 8 * (size_t)plain->saved_slots[i], false));
	*pc = load_u64(top - 8, false);
	return true;
}

static size_t walk_frames(struct walk *walk, uint64_t pc, uint64_t *frames, size_t capacity,
			  enum unwind_end *end)
{
	for (size_t count = 0; count < capacity;) {
		uint64_t address = pc - !walk->interrupted;

		if (take_plain_step(walk, &pc)) {
			frames[count++] = address;
			if (pc)
				continue;
			*end = UNWIND_COMPLETE;
			return count;
		}
		const struct frame_rule *rule = rule_for(walk, address);
		enum rule_kind kind = rule ? rule->kind : RULE_NONE;

		if (rule && !walk->interrupted && is_planted(walk->last_rule)) {
			kind = RULE_OUTERMOST;
			address = pc;
		}
		if (kind == RULE_CALL && !walk->interrupted)
			note_if_plain(walk, pc, rule);
		/* Nothing called a signal's trampoline: its address is its first instruction. */
		frames[count++] = kind == RULE_SIGNAL ? pc : address;
		frame_set_register(&walk->state, walk->pc, pc);
		if (kind != RULE_OUTERMOST && !step(walk, rule, &pc)) {
			*end = is_in_main(walk, address) ? UNWIND_COMPLETE : why_stuck(walk, kind);
			return count;
		}
		if (kind == RULE_OUTERMOST || !pc) {
			*end = UNWIND_COMPLETE;
			return count;
		}
	}
	*end = UNWIND_STACK_RAN_OUT;
	return capacity;
}

size_t unwinder_walk(struct unwinder *unwinder, const struct user_snapshot *snapshot,
		     unwind_lookup *lookup, void *context, uint64_t *frames, size_t capacity,
		     enum unwind_end *end)
{
	bool arm64 = snapshot->machine == EM_AARCH64;
	struct walk walk = {unwinder,
			    lookup,
			    context,
			    arm64,
			    .sp = arm64 ? ARM64_SP : X86_64_SP,
			    .fp = arm64 ? ARM64_FP : X86_64_FP,
			    .pc = arm64 ? ARM64_PC : X86_64_PC,
			    .interrupted = true,
			    .copy_ended_early = snapshot->ended_early};
	uint64_t pc;

	*end = UNWIND_NO_RULE;
	if (!unwinder_supports(snapshot->machine))
		return 0;
	load_snapshot(&walk, snapshot);
	if (!frame_register(&walk.state, walk.pc, &pc))
		return 0;
	return walk_frames(&walk, pc, frames, capacity, end);
}

static bool depends_on_x86_64_fp(const struct recovery *recovery)
{
	if (recovery->origin == FROM_EXPRESSION)
		return recovery->operations[0].atom == DW_OP_breg0 + X86_64_FP;
	return recovery->origin == FROM_REGISTER && recovery->source == X86_64_FP;
}

/* gcc goes on describing an arm64 frame by the sp, so the sign is the saved pair of x29 and x30. */
static bool has_arm64_frame_record(const struct frame_rule *rule)
{
	const struct recovery *fp = frame_rule_saved(rule, ARM64_FP);

	return fp && fp->in_memory && rule->return_address.in_memory &&
	       rule->return_address.offset - 8LL == fp->offset;
}

static bool returns_by_link_register(const struct frame_rule *rule)
{
	const struct recovery *link = &rule->return_address;

	return rule->kind == RULE_CALL && link->origin == FROM_REGISTER && !link->in_memory &&
	       link->source == ARM64_LR;
}

uint64_t unwinder_linked_caller(struct unwinder *unwinder, uint64_t pc, uint64_t link_register,
				unwind_lookup *lookup, void *context)
{
	struct walk walk = {unwinder, lookup, context, .arm64 = true};
	const struct frame_rule *rule = rule_for(&walk, pc);

	return rule && returns_by_link_register(rule) ? without_signature(&walk, link_register) : 0;
}

bool unwind_has_linked_caller(struct binary *binary, uint64_t address)
{
	return returns_by_link_register(frame_rule_at(binary, address));
}

bool unwind_is_in_system_call(struct binary *binary, uint64_t address)
{
	return known_code_follows_system_call(
		&(struct code_site){binary, binary_machine(binary), .address = address});
}

bool unwind_skips_caller(struct binary *binary, uint64_t address)
{
	const struct frame_rule *rule = frame_rule_at(binary, address);

	if (rule->kind != RULE_CALL)
		return false;
	return binary_machine(binary) == EM_AARCH64 ? !has_arm64_frame_record(rule)
						    : !depends_on_x86_64_fp(&rule->cfa);
}
