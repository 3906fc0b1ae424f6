#include "symbols/code/arm64_references.h"

#include "base/idmap.h"
#include "base/job.h"
#include "symbols/code/instruction_text.h"

enum {
	REGISTERS = 31,
	NO_REGISTER = REGISTERS,
	/* Sets of registers. gcc keeps values in any other that it knows a callee to leave alone.
	 */
	ARGUMENTS = 0x1ff,
	RESULTS = 0x3,
	LINK_REGISTER = 1 << 30,
	EVERY_REGISTER = 0x7fffffff,
	/* Compiled code settles in three or four. */
	MOST_SWEEPS = 16,
};

enum action {
	ACTION_OTHER,
	ACTION_PAGE,	/* adrp */
	ACTION_ADDRESS, /* adr */
	ACTION_COPY,
	ACTION_ADD,    /* the source plus a constant */
	ACTION_ACCESS, /* of memory, at the source plus a constant */
	ACTION_NOTHING,
};

/* What an instruction does to the registers. */
struct effect {
	enum action action;
	uint8_t source, destination;
	bool is_pair, goes_on, jumps_by_register;
	bool takes_only_pages;	/* a plain access or sum can take any address */
	uint32_t reads, writes; /* `reads` is without a source that the action follows */
	uint32_t branch;	/* the index of an instruction, or NO_ID */
	uint32_t text_from, text_to;
	uint64_t constant;
};

/* Sets of registers, and the values of those that are `known`. */
struct known_values {
	uint32_t known, pages;
	uint32_t doubtful; /* known on some paths alone */
	uint64_t values[REGISTERS];
};

struct flow_step {
	struct effect effect;
	bool is_branched_to;
	struct known_values *by_branches; /* NULL until a branch brings one */
};

struct value_flow {
	struct pool *pool;
	decoded_vec *instructions;
	struct flow_step *steps;
	bool changed;
	/* Sets of addresses: those that others are made of, and those that have any other use. */
	struct idmap bases, used;
};

static uint8_t register_at(const char *text, const char **end)
{
	char *after;

	if ((*text != 'x' && *text != 'w') || !isdigit((unsigned char)text[1]))
		return NO_REGISTER;
	unsigned long number = strtoul(text + 1, &after, 10);

	*end = after;
	return (uint8_t)LESSER(number, NO_REGISTER);
}

static uint32_t bit_of(uint8_t number)
{
	return 1U << number & EVERY_REGISTER;
}

static uint32_t registers_in(const char *from, const char *to)
{
	uint32_t set = 0;

	for (const char *at = from, *end; at < to; at++)
		if (at[-1] == ' ' || at[-1] == '[')
			set |= bit_of(register_at(at, &end));
	return set;
}

static uint32_t access_size(const char *text)
{
	static const char widths[] = "bhsdq";
	const char *operands = after_word(text), *suffix = text + strcspn(text, " ") - 1;
	const char *width = *operands ? strchr(widths, *operands) : NULL;

	if (width)
		return 1U << (width - widths);
	return *suffix == 'b' ? 1 : *suffix == 'h' ? 2 : *suffix != 'w' && *operands == 'x' ? 8 : 4;
}

/* `at` is a register; then come `, #constant` or nothing, and then just `rest`. */
static bool read_sum(struct effect *effect, const char *text, const char *at, const char *rest)
{
	const char *from = at;
	uint8_t source = register_at(at, &from);
	char *to = (char *)from;
	uint64_t constant = starts_with(from, ", #") ? strtoull(from + 3, &to, 0) : 0;

	if (source == NO_REGISTER || *at != 'x' || strcmp(to, rest) != 0)
		return false;
	effect->source = source;
	effect->constant = constant;
	effect->text_from = (uint32_t)(from - text);
	effect->text_to = (uint32_t)(to - text);
	return true;
}

static void read_memory_operand(struct effect *effect, const char *text, const char *memory)
{
	const char *operands = after_word(text), *end;
	bool loads = starts_with(text, "ld");

	effect->is_pair = is_one_of(text, "ldp stp ldpsw ldnp stnp ");
	effect->takes_only_pages =
		!effect->is_pair && !starts_with(text + 2, "r") && !starts_with(text + 2, "ur");
	effect->writes = loads ? registers_in(operands, memory) : 0;
	effect->reads = loads ? 0 : registers_in(operands, memory);
	if (read_sum(effect, text, memory + 1, "]")) {
		effect->action = ACTION_ACCESS;
		return;
	}
	effect->reads |= registers_in(memory, strchr(memory, '\0'));
	if (!ends_with(memory, "]"))
		effect->writes |= bit_of(register_at(memory + 1, &end));
}

static void read_branch(struct effect *effect, const decoded_vec *all, struct decoded *instruction)
{
	const char *text = instruction->text;

	instruction->is_call = starts_with(text, "bl");
	effect->jumps_by_register = starts_with(text, "br");
	effect->goes_on =
		!effect->jumps_by_register && !starts_with(text, "b ") && !starts_with(text, "ret");
	effect->writes = instruction->is_call ? RESULTS | LINK_REGISTER : 0;
	if (add_last_operand(instruction, REFERENCE_BRANCH) && !instruction->is_call) {
		uint64_t target = instruction->references->target;
		uint64_t index = (target - all->items->address) / 4;

		if (index < all->count && all->items[index].address == target)
			effect->branch = (uint32_t)index;
	}
	if (effect->branch == NO_ID)
		effect->reads |= starts_with(text, "ret") ? RESULTS : ARGUMENTS;
}

static void read_computation(struct effect *effect, struct decoded *instruction)
{
	const char *text = instruction->text, *operands = after_word(text);
	const char *second = after_word(operands), *end;

	effect->destination = register_at(operands, &end);
	effect->writes = bit_of(effect->destination);
	if (is_one_of(text, "adr adrp ")) {
		effect->action = text[3] == 'p' ? ACTION_PAGE : ACTION_ADDRESS;
		if (add_last_operand(instruction,
				     text[3] == 'p' ? REFERENCE_BASE : REFERENCE_ADDRESS))
			effect->constant = instruction->references->target;
		else
			effect->action = ACTION_OTHER;
	} else if (is_one_of(text, "ldr ldrsw ")) {
		add_last_operand(instruction, REFERENCE_ACCESS);
	} else if (is_one_of(text, "mov add sub ") && effect->writes &&
		   read_sum(effect, text, second, "")) {
		effect->action = *text == 'm' ? ACTION_COPY : ACTION_ADD;
		effect->constant = *text == 's' ? -effect->constant : effect->constant;
	} else {
		effect->reads = registers_in(starts_with(text, "movk") ? operands : second,
					     strchr(text, '\0'));
		return;
	}
	effect->reads = 0;
}

/* It also adds the references that need no register. */
static struct effect read_effect(const decoded_vec *all, struct decoded *instruction)
{
	const char *text = instruction->text, *operands = after_word(text);
	const char *bracket = strstr(text, " [");
	struct effect effect = {.source = NO_REGISTER,
				.destination = NO_REGISTER,
				.goes_on = true,
				.reads = *operands ? registers_in(operands, strchr(text, '\0')) : 0,
				.branch = NO_ID};

	if (*text == '.')
		effect.reads = EVERY_REGISTER;
	else if (is_one_of(text, "nop "))
		effect.action = ACTION_NOTHING;
	else if (starts_with(text, "b.") || starts_with(text, "bl") || starts_with(text, "ret") ||
		 is_one_of(text, "b br braa brab braaz brabz cbz cbnz tbz tbnz "))
		read_branch(&effect, all, instruction);
	else if (bracket)
		read_memory_operand(&effect, text, bracket + 1);
	else if (*operands && !is_one_of(text, "cmp cmn tst ccmp ccmn "))
		read_computation(&effect, instruction);
	instruction->access_size = *operands ? access_size(text) : 0;
	return effect;
}

/* Code that completes a page has that page on every path, so doubt does not matter there. */
static bool follows_source(const struct known_values *state, const struct effect *effect)
{
	uint32_t addresses = effect->takes_only_pages ? 0 : ~state->doubtful;

	return state->known & bit_of(effect->source) & (state->pages | addresses);
}

static void apply(struct known_values *state, const struct effect *effect)
{
	bool is_fresh = effect->action == ACTION_PAGE || effect->action == ACTION_ADDRESS;
	bool is_page = effect->action == ACTION_PAGE ||
		       (effect->action == ACTION_COPY && state->pages & bit_of(effect->source));
	bool is_known =
		effect->destination != NO_REGISTER && (is_fresh || follows_source(state, effect));

	state->known &= ~effect->writes;
	state->pages &= ~effect->writes;
	state->doubtful &= ~effect->writes;
	if (!is_known)
		return;
	state->values[effect->destination] =
		effect->constant + (is_fresh ? 0 : state->values[effect->source]);
	state->known |= effect->writes;
	state->pages |= is_page ? effect->writes : 0;
}

static void mark_as_used(struct value_flow *flow, const struct known_values *state,
			 uint32_t registers)
{
	for (uint32_t set = registers & state->known & ~state->pages; set; set &= set - 1)
		idmap_put(&flow->used, state->values[__builtin_ctz(set)], 0);
}

/* Where two paths meet. Says whether `state` changed. Of two values, it keeps its own. */
static bool join(struct value_flow *flow, struct known_values *state,
		 const struct known_values *other)
{
	uint32_t gained = other->known & ~state->known, doubtful = state->doubtful;

	state->doubtful |= other->doubtful | (state->known ^ other->known);
	for (uint32_t set = other->known; set; set &= set - 1) {
		int number = __builtin_ctz(set);
		uint32_t bit = 1U << number;

		if (gained & bit) {
			state->values[number] = other->values[number];
		} else if (state->values[number] != other->values[number]) {
			state->doubtful |= bit;
			mark_as_used(flow, other, bit);
		}
	}
	state->known |= gained;
	state->pages |= other->pages & gained;
	return gained || state->doubtful != doubtful;
}

static void follow_branch(struct value_flow *flow, const struct known_values *state,
			  struct flow_step *target)
{
	if (target->by_branches) {
		flow->changed |= join(flow, target->by_branches, state);
		return;
	}
	target->by_branches = pool_copy(flow->pool, state, sizeof(*state));
	flow->changed = true;
}

static void add_references(struct value_flow *flow, const struct known_values *state,
			   const struct effect *effect, struct decoded *instruction)
{
	mark_as_used(flow, state, effect->reads);
	if (!follows_source(state, effect)) {
		mark_as_used(flow, state, bit_of(effect->source));
		return;
	}
	if (effect->action == ACTION_COPY)
		return;
	uint64_t base = state->values[effect->source], target = base + effect->constant;
	const char *to = instruction->text + effect->text_to;

	if (!(state->pages & bit_of(effect->source)))
		idmap_put(&flow->bases, base, 0);
	add_reference(instruction,
		      effect->action == ACTION_ADD ? REFERENCE_ADDRESS : REFERENCE_ACCESS, target,
		      instruction->text + effect->text_from, to);
	if (effect->is_pair)
		add_reference(instruction, REFERENCE_ACCESS, target + instruction->access_size, to,
			      to);
}

/*
 * Goes through the code in address order. Code that no branch names is a case of the last switch,
 * or where an exception lands.
 */
static void sweep(struct value_flow *flow, bool is_last)
{
	struct known_values state = {0}, at_switch;
	bool is_reached = true, has_switch = false;

	for (size_t i = 0; i < flow->instructions->count; i++) {
		const struct flow_step *step = &flow->steps[i];
		const struct effect *effect = &step->effect;

		job_poll_at(i);
		if (step->by_branches) {
			struct known_values from_above = state;

			state = *step->by_branches;
			if (is_reached)
				join(flow, &state, &from_above);
		} else if (!is_reached) {
			if (effect->action == ACTION_NOTHING || (step->is_branched_to && !is_last))
				continue;
			state = has_switch ? at_switch : state;
		}
		if (is_last)
			add_references(flow, &state, effect, &flow->instructions->items[i]);
		apply(&state, effect);
		if (effect->branch != NO_ID && !is_last)
			follow_branch(flow, &state, &flow->steps[effect->branch]);
		if (effect->jumps_by_register) {
			at_switch = state;
			has_switch = true;
		}
		is_reached = effect->goes_on;
	}
}

/* An address that only serves to make others says nothing of the variable that lies there. */
static void mark_anchors(const struct value_flow *flow)
{
	vec_each (instruction, flow->instructions) {
		struct reference *first = instruction->references;

		if (instruction->reference_count && first->kind == REFERENCE_ADDRESS &&
		    idmap_get(&flow->bases, first->target) != NO_ID &&
		    idmap_get(&flow->used, first->target) == NO_ID)
			first->kind = REFERENCE_BASE;
	}
}

void arm64_references_find(struct pool *pool, decoded_vec *instructions)
{
	SCRATCH_POOL(scratch, pool);
	struct value_flow flow = {scratch,
				  instructions,
				  pool_new_array(scratch, struct flow_step, instructions->count),
				  .changed = true,
				  .bases.pool = scratch,
				  .used.pool = scratch};

	for (size_t i = 0; i < instructions->count; i++) {
		struct effect effect = read_effect(instructions, &instructions->items[i]);

		job_poll_at(i);
		flow.steps[i].effect = effect;
		if (effect.branch != NO_ID)
			flow.steps[effect.branch].is_branched_to = true;
	}
	for (int sweeps = 0; flow.changed && sweeps < MOST_SWEEPS; sweeps++) {
		flow.changed = false;
		sweep(&flow, false);
	}
	sweep(&flow, true);
	mark_anchors(&flow);
}
