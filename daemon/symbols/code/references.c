#include "symbols/code/references.h"

#include <ctype.h>
#include <elf.h>

#include "symbols/code/arm64_references.h"
#include "symbols/code/image.h"
#include "symbols/code/instruction_text.h"

enum {
	I386_REGISTERS = 7
};

struct reference_finder {
	struct binary *binary;
	const struct image *image;
	unsigned machine;
	/*
	 * What each register holds of an address, or 0: on i386, the place of the code or its GOT.
	 * They are followed in address order, which suits what compilers write.
	 */
	uint64_t bases[I386_REGISTERS];
	uint64_t returning_to; /* on i386, just after a call that fetches the program counter */
};

const char *instruction_mnemonic(const struct decoded *instruction)
{
	const char *text = instruction->text;

	/* This runs several times for each instruction, and most fail on their first letter. */
	while (strchr("abcdlnr", *text) &&
	       is_one_of(text, "bnd notrack lock addr32 data16 cs ds rex.W ") && *after_word(text))
		text = after_word(text);
	return text;
}

/* NULL unless the text begins with a general register of i386. */
static uint64_t *i386_base(struct reference_finder *finder, const char *text)
{
	static const char *const names[] = {"%eax", "%ecx", "%edx", "%ebx", "%ebp", "%esi", "%edi"};

	for (size_t i = 0; finder->machine == EM_386 && i < COUNT_OF(names); i++)
		if (starts_with(text, names[i]))
			return &finder->bases[i];
	return NULL;
}

static bool may_be_address(const struct reference_finder *finder, uint64_t value)
{
	if (!finder->image->is_fixed)
		return false;
	const struct image_section *section = image_section_at(finder->image, value);

	if (!section)
		return binary_object_at(finder->binary, value - 1) != NULL;
	uint32_t symbol = section->is_code ? binary_symbol_at(finder->binary, value) : NO_ID;

	return symbol == NO_ID || binary_symbol(finder->binary, symbol)->start == value;
}

/* The text from `from` to `to` is a number, which can be an immediate or a displacement. */
static void add_x86_number(struct reference_finder *finder, struct decoded *instruction,
			   uint64_t value, const char *from, const char *to)
{
	const char *mnemonic = instruction_mnemonic(instruction);
	bool immediate = from[-1] == '$', indexed = *to == '(' && to[strcspn(to, ",)")] == ',';
	enum reference_kind kind = immediate || indexed || starts_with(mnemonic, "lea")
					   ? REFERENCE_ADDRESS
					   : REFERENCE_ACCESS;
	const uint64_t *base = *to == '(' ? i386_base(finder, to + 1) : NULL;
	bool takes_addresses = starts_with(mnemonic, "mov") || starts_with(mnemonic, "push") ||
			       starts_with(mnemonic, "cmp") || starts_with(mnemonic, "add") ||
			       starts_with(mnemonic, "sub");

	if (starts_with(to, "(%rip)"))
		add_reference(instruction, kind, instruction->address + instruction->size + value,
			      from, to);
	else if (base && *base)
		add_reference(instruction, kind, (uint32_t)(*base + value), from, to);
	else if (from[-1] != ':' && (!immediate || takes_addresses) &&
		 may_be_address(finder, value))
		add_reference(instruction, *to == '(' ? REFERENCE_ADDRESS : kind, value, from, to);
}

/* Position-independent i386 code gets its own address by a call, and adds the way to its GOT. */
static void follow_i386_bases(struct reference_finder *finder, struct decoded *instruction)
{
	const char *mnemonic = instruction_mnemonic(instruction), *operands = after_word(mnemonic);
	const char *last = strrchr(operands, '%');
	uint64_t *written = last && !strchr(last, ')') ? i386_base(finder, last) : NULL;
	uint64_t here = finder->returning_to;

	finder->returning_to = starts_with(mnemonic, "pop") ? here : 0;
	if (!written || starts_with(mnemonic, "push") || starts_with(mnemonic, "pop"))
		return;
	if (here && starts_with(mnemonic, "add") && *operands == '$') {
		char *end;
		uint32_t sum = (uint32_t)(here + strtoull(operands + 1, &end, 0));
		const struct image_section *section = image_section_at(finder->image, sum);

		*written = section && starts_with(section->name, ".got") ? sum : 0;
		if (*written)
			add_reference(instruction, REFERENCE_BASE, sum, operands, end);
		return;
	}
	const uint64_t *copied = starts_with(mnemonic, "mov") ? i386_base(finder, operands) : NULL;

	*written = copied ? *copied : 0;
}

static void find_in_x86(struct reference_finder *finder, struct decoded *instruction)
{
	const char *mnemonic = instruction_mnemonic(instruction);

	instruction->is_call = starts_with(mnemonic, "call");
	if (instruction->is_call)
		finder->returning_to = instruction->address + instruction->size;
	if ((instruction->is_call || *mnemonic == 'j' || starts_with(mnemonic, "loop") ||
	     starts_with(mnemonic, "xbegin")) &&
	    !strchr(mnemonic, '*') && add_last_operand(instruction, REFERENCE_BRANCH))
		return;
	if (*mnemonic == '.' || starts_with(mnemonic, "nop"))
		return;
	for (const char *at = after_word(mnemonic); *at; at++) {
		char *end;

		if (!strchr(" $*,:", at[-1]) ||
		    !(isdigit((unsigned char)*at) || *at == '-' || starts_with(at, "(%rip)")))
			continue;
		uint64_t value = strtoull(at, &end, 0);

		add_x86_number(finder, instruction, value, at, end);
	}
	if (finder->machine == EM_386 && !instruction->is_call)
		follow_i386_bases(finder, instruction);
}

/* ARM, RISC-V, POWER and s390: only branches are understood. */
static void find_in_others(const struct reference_finder *finder, struct decoded *instruction)
{
	const char *text = instruction->text;
	bool links = is_one_of(text, "bl blx bctrl jal jalr brasl basr ");

	instruction->is_call = links && !(finder->machine == EM_RISCV && strstr(text, " zero,"));
	if (finder->machine == EM_ARM ? !strchr(text, ',') || starts_with(text, "cb")
				      : !!strstr(text, "0x"))
		if ((*text == 'b' || *text == 'j' || starts_with(text, "cb")) &&
		    !is_one_of(text, "bkpt bseti bclri binvi bexti "))
			add_last_operand(instruction, REFERENCE_BRANCH);
}

void references_find(struct pool *pool, struct binary *binary, decoded_vec *instructions)
{
	struct reference_finder finder = {
		.binary = binary, .image = image_of(binary), .machine = binary_machine(binary)};

	if (finder.machine == EM_AARCH64) {
		arm64_references_find(pool, instructions);
		return;
	}
	vec_each (instruction, instructions) {
		if (!*instruction->text || instruction->reference_count)
			continue;
		if (finder.machine == EM_X86_64 || finder.machine == EM_386)
			find_in_x86(&finder, instruction);
		else
			find_in_others(&finder, instruction);
	}
}
