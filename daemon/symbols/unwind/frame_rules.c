#include "symbols/unwind/frame_rules.h"

#include <dwarf.h>
#include <gelf.h>

#include "base/guard.h"
#include "base/interner.h"
#include "symbols/binary_elf.h"
#include "symbols/binary_source.h"
#include "symbols/dwarf/debug_file.h"
#include "symbols/unwind/frame_check.h"
#include "symbols/unwind/known_code.h"
#include "symbols/unwind/trampolines.h"

enum {
	/* Roughly what libdw keeps for each function that it has been asked about. */
	LIBDW_BYTES_PER_RULE = 64
};

struct rules {
	struct binary *binary;
	struct pool *pool;
	unsigned machine;
	uint64_t entry;
	Elf *code;
	bool is_go;
	pthread_mutex_t lock; /* for libdw, and for all below */
	Dwarf_CFI *eh_frame, *debug_frame;
	bool opened_debug_frame;
	struct idmap by_address;
	struct interner distinct, lists; /* most addresses share their rule with many others */
};

static void end_cfi(void *cfi)
{
	dwarf_cfi_end(cfi);
}

static void *create_rules(struct binary *binary, struct pool *pool)
{
	struct rules *rules = pool_new(pool, struct rules);
	Elf *elf = binary_open_elf(binary, ELF_ROLE_CODE, pool);
	GElf_Ehdr header;

	*rules = (struct rules){binary,
				pool,
				binary_machine(binary),
				.by_address.pool = pool,
				.distinct = interner_in(pool),
				.lists = interner_in(pool)};
	pthread_mutex_init(&rules->lock, NULL);
	if (elf && gelf_getehdr(elf, &header)) {
		rules->code = elf;
		rules->entry = header.e_entry;
		rules->is_go =
			elf_section_named(binary_source(binary)->code, ".go.buildinfo") != NULL;
		rules->eh_frame = eh_frame_is_modest(pool, elf) ? dwarf_getcfi_elf(elf) : NULL;
		pool_defer(pool, end_cfi, rules->eh_frame);
	}
	return rules;
}

/* NULL if neither section covers the address. The caller frees it. */
static Dwarf_Frame *find_frame(struct rules *rules, uint64_t address)
{
	Dwarf_Frame *frame;

	if (rules->eh_frame && dwarf_cfi_addrframe(rules->eh_frame, address, &frame) == 0)
		return frame;
	if (!rules->opened_debug_frame) {
		rules->debug_frame = debug_file_open_frames(rules->pool, rules->code);
		if (!rules->debug_frame)
			rules->debug_frame = debug_file_open_frames(
				rules->pool,
				binary_open_elf(rules->binary, ELF_ROLE_DEBUG, rules->pool));
		rules->opened_debug_frame = true;
	}
	if (rules->debug_frame && dwarf_cfi_addrframe(rules->debug_frame, address, &frame) == 0)
		return frame;
	return NULL;
}

static bool take_offset(struct recovery *recovery, enum rule_origin origin, uint64_t source,
			uint64_t offset)
{
	recovery->origin = (uint8_t)origin;
	recovery->source = (uint8_t)LESSER(source, REGISTER_COUNT);
	recovery->offset = (int32_t)offset;
	return recovery->offset == (int64_t)offset;
}

/*
 * Turns libdw's operations into a recovery. False if they say nothing usable. An expression stays
 * libdw's, which keeps it unchanged for as long as its handle.
 */
static bool compile(const Dwarf_Op *operations, size_t count, bool is_location,
		    struct recovery *recovery)
{
	if (!count)
		return false;
	bool is_value = operations[count - 1].atom == DW_OP_stack_value;
	uint8_t first = operations[0].atom;

	count -= is_value;
	recovery->in_memory = is_location && !is_value && first != DW_OP_regx;
	if (count == 1 && (first == DW_OP_regx || first == DW_OP_bregx))
		return take_offset(recovery, FROM_REGISTER, operations[0].number,
				   first == DW_OP_bregx ? operations[0].number2 : 0);
	if (first == DW_OP_call_frame_cfa && count == 1)
		return take_offset(recovery, FROM_CFA, 0, 0);
	if (first == DW_OP_call_frame_cfa && count == 2 && operations[1].atom == DW_OP_plus_uconst)
		return take_offset(recovery, FROM_CFA, 0, operations[1].number);
	recovery->operations = operations;
	return take_offset(recovery, FROM_EXPRESSION, 0, count);
}

enum register_state {
	REGISTER_UNDEFINED,
	REGISTER_UNCHANGED,
	REGISTER_RECOVERED,
	REGISTER_UNREADABLE,
};

static enum register_state compile_register(Dwarf_Frame *frame, int number,
					    struct recovery *recovery)
{
	Dwarf_Op room[3], *operations;
	size_t count;

	*recovery = (struct recovery){.target = (uint8_t)number};
	if (dwarf_frame_register(frame, number, room, &operations, &count))
		return REGISTER_UNREADABLE;
	if (!count)
		return operations ? REGISTER_UNDEFINED : REGISTER_UNCHANGED;
	return compile(operations, count, true, recovery) && recovery->operations != room
		       ? REGISTER_RECOVERED
		       : REGISTER_UNREADABLE;
}

/*
 * libdw calls a register undefined if nothing is said of it, even one that a callee must keep
 * (rbx). So that counts as unchanged, except for the return address.
 */
static void compile_frame(Dwarf_Frame *frame, unsigned machine, struct rule_draft *draft)
{
	struct frame_rule *rule = &draft->rule;
	int stack_pointer = machine == EM_AARCH64 ? ARM64_SP : X86_64_SP;
	int last = machine == EM_AARCH64 ? ARM64_SP : X86_64_PC - 1;
	bool is_signal = false;
	int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	enum register_state state = compile_register(frame, column, &rule->return_address);
	Dwarf_Op *operations;
	size_t count;

	if (state == REGISTER_UNDEFINED)
		rule->kind = RULE_OUTERMOST;
	if (state == REGISTER_UNCHANGED && column <= last)
		take_offset(&rule->return_address, FROM_REGISTER, (uint64_t)column, 0);
	else if (state != REGISTER_RECOVERED)
		return;
	if (dwarf_frame_cfa(frame, &operations, &count) ||
	    !compile(operations, count, false, &rule->cfa))
		return;
	rule->kind = is_signal ? RULE_SIGNAL : RULE_CALL;
	for (int number = 0; number <= last; number++) {
		struct recovery *saved = &draft->saved[rule->saved_count];

		if (number != column &&
		    compile_register(frame, number, saved) == REGISTER_RECOVERED &&
		    (number != stack_pointer || saved->origin != FROM_CFA || saved->in_memory))
			rule->saved_count++;
	}
}

static uint32_t make_rule(struct rules *rules, uint64_t address)
{
	struct rule_draft draft = {0};
	struct code_site site = {rules->binary, rules->machine, rules->entry, address,
				 rules->is_go};

	if (!known_code_overrides(&site, &draft)) {
		Dwarf_Frame *frame = find_frame(rules, address);

		if (frame)
			compile_frame(frame, rules->machine, &draft);
		free(frame);
		if (draft.rule.kind == RULE_NONE)
			known_code_fills_in(&site, &draft);
		else
			known_code_corrects(&site, &draft);
	}
	pool_charge(rules->pool, LIBDW_BYTES_PER_RULE);
	draft.rule.saved = interner_get(
		&rules->lists, interner_add(&rules->lists, draft.saved,
					    draft.rule.saved_count * sizeof(draft.saved[0])));
	return interner_add(&rules->distinct, &draft.rule, sizeof(draft.rule));
}

const struct frame_rule *frame_rule_at(struct binary *binary, uint64_t address)
{
	static const struct frame_rule none;
	const struct frame_rule *of_trampoline = trampoline_rule_at(binary, address);
	unsigned machine = binary_machine(binary);

	if (machine != EM_X86_64 && machine != EM_AARCH64)
		return of_trampoline ? of_trampoline : &none;
	struct rules *rules = binary_part(binary, BINARY_PART_UNWIND_RULES, create_rules);

	guard_lock(&rules->lock);
	uint32_t id = idmap_get(&rules->by_address, address);

	if (id == NO_ID) {
		id = make_rule(rules, address);
		idmap_put(&rules->by_address, address, id);
	}
	const struct frame_rule *rule = interner_get(&rules->distinct, id);

	guard_unlock(&rules->lock);
	return rule;
}

bool frame_return_is_planted(struct binary *binary, uint64_t return_address)
{
	struct code_site site = {binary, binary_machine(binary), .address = return_address};

	if (known_code_may_follow_call(&site) ||
	    frame_rule_at(binary, return_address - 1)->kind != RULE_NONE)
		return false;
	uint32_t symbol = binary_symbol_at(binary, return_address);

	return symbol != NO_ID ? binary_symbol(binary, symbol)->start == return_address
			       : frame_rule_at(binary, return_address)->kind != RULE_NONE;
}

const struct recovery *frame_rule_saved(const struct frame_rule *rule, unsigned number)
{
	for (uint32_t i = 0; i < rule->saved_count; i++)
		if (rule->saved[i].target == number)
			return &rule->saved[i];
	return NULL;
}
