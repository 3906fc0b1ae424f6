#include "symbols/unwind/known_code.h"

#include <dwarf.h>
#include <elf.h>

#include "symbols/elf/plt.h"

enum {
	/* How far an entry point's call can be from its start: with no symbol, and with one. */
	ENTRY_STUB_SIZE = 64,
	ENTRY_FUNCTION_SIZE = 4096,
	/* Where the kernel's signal frame has the registers, from the stack pointer. */
	X86_64_SIGNAL_REGISTERS = 40,
	ARM64_SIGNAL_REGISTERS = 312,
	/* In a lazy x86-64 PLT entry, where it has pushed its number. */
	PLT_PUSH_END = 11,
	PLT_HEADER_PUSH_END = 6,
	PLT_ENTRY_SIZE = 16,
	/* The header of an arm64 PLT pushes x16 and the link register. */
	ARM64_PLT_PUSH_SIZE = 16,
	/* In bytes, without prefixes. */
	X86_64_LONGEST_CALL = 7,
};

/* The two instructions that call rt_sigreturn. */
static const uint8_t x86_64_sigreturn[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
static const uint8_t arm64_sigreturn[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4};
/* stp x16, x30, [sp, #-16]! in the PLT's header; stp x8, x9, [sp, #-208]! in glibc's resolver. */
static const uint8_t arm64_plt_push[] = {0xf0, 0x7b, 0xbf, 0xa9};
static const uint8_t arm64_resolver_push[] = {0xe8, 0x27, 0xb3, 0xa9};
/* DWARF's numbers, in the order of the kernel's struct sigcontext. */
static const uint8_t x86_64_signal_order[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7};

static const struct symbol *symbol_at(const struct code_site *site)
{
	uint32_t index = binary_symbol_at(site->binary, site->address);

	return index == NO_ID ? NULL : binary_symbol(site->binary, index);
}

static bool code_is(const struct code_site *site, uint64_t address, const uint8_t *code,
		    size_t size)
{
	const uint8_t *bytes = binary_bytes(site->binary, address, size);

	return bytes && memcmp(bytes, code, size) == 0;
}

/* A handler "returns" to the first instruction, so it is also looked up one byte before that. */
static bool is_sigreturn(const struct code_site *site)
{
	bool arm64 = site->machine == EM_AARCH64;
	const uint8_t *code = arm64 ? arm64_sigreturn : x86_64_sigreturn;
	size_t size = arm64 ? sizeof(arm64_sigreturn) : sizeof(x86_64_sigreturn);

	return code_is(site, site->address + 1, code, size) ||
	       code_is(site, site->address, code, size) ||
	       code_is(site, site->address - (arm64 ? 4 : 7), code, size);
}

static struct recovery saved_at(unsigned target, int offset)
{
	return (struct recovery){(uint8_t)target, FROM_CFA, .in_memory = true, .offset = offset};
}

static struct recovery register_plus(unsigned source, int offset)
{
	return (struct recovery){
		.origin = FROM_REGISTER, .source = (uint8_t)source, .offset = offset};
}

static void draft_signal_frame(unsigned machine, struct rule_draft *draft)
{
	bool arm64 = machine == EM_AARCH64;
	unsigned count = arm64 ? ARM64_PC : X86_64_PC;

	draft->rule = (struct frame_rule){
		RULE_SIGNAL, count,
		.cfa = arm64 ? register_plus(ARM64_SP, ARM64_SIGNAL_REGISTERS)
			     : register_plus(X86_64_SP, X86_64_SIGNAL_REGISTERS),
		.return_address = saved_at(count, (int)count * 8)};
	for (unsigned i = 0; i < count; i++)
		draft->saved[i] = saved_at(arm64 ? i : x86_64_signal_order[i], (int)i * 8);
}

/* For code that has done nothing since it was called, but perhaps push some bytes. */
static void draft_bare_frame(unsigned machine, int pushed, struct rule_draft *draft)
{
	if (machine == EM_AARCH64)
		draft->rule = (struct frame_rule){RULE_CALL, .cfa = register_plus(ARM64_SP, pushed),
						  .return_address = register_plus(ARM64_LR, 0)};
	else
		draft->rule =
			(struct frame_rule){RULE_CALL, .cfa = register_plus(X86_64_SP, 8 + pushed),
					    .return_address = saved_at(X86_64_PC, -8)};
}

static int pushed_in_plt_stub(unsigned machine, uint64_t offset)
{
	return machine == EM_X86_64 && offset % PLT_ENTRY_SIZE >= PLT_PUSH_END ? 8 : 0;
}

static int pushed_in_plt_header(const struct code_site *site, uint64_t offset)
{
	/* The stub has pushed a word, and the header pushes another. */
	if (site->machine == EM_X86_64)
		return offset >= PLT_HEADER_PUSH_END ? 16 : 8;
	/* The push comes first, or second after a `bti`. */
	return offset && !code_is(site, site->address, arm64_plt_push, sizeof(arm64_plt_push))
		       ? ARM64_PLT_PUSH_SIZE
		       : 0;
}

/*
 * glibc describes nothing right after its clone system call, which parent and child both run. The
 * child has 0 in rax, and with that a return address of 0: it has no caller.
 */
static void draft_clone_frame(struct rule_draft *draft)
{
	static const Dwarf_Op in_parent_only[] = {
		{.atom = DW_OP_call_frame_cfa},
		{.atom = DW_OP_lit8},
		{.atom = DW_OP_minus},
		{.atom = DW_OP_deref},
		{.atom = DW_OP_breg0},
		{.atom = DW_OP_lit0},
		{.atom = DW_OP_ne},
		{.atom = DW_OP_mul},
	};

	draft_bare_frame(EM_X86_64, 0, draft);
	draft->rule.return_address = (struct recovery){.origin = FROM_EXPRESSION,
						       .offset = COUNT_OF(in_parent_only),
						       .operations = in_parent_only};
}

static bool is_after_syscall(const struct code_site *site)
{
	/* syscall, then test %eax or %rax, and two short branches */
	for (uint64_t back = 0; back <= 10; back++)
		if (code_is(site, site->address - back, (const uint8_t[]){0x0f, 0x05}, 2))
			return true;
	return false;
}

static bool is_clone(const char *name)
{
	name += starts_with(name, "__GI_") ? strlen("__GI_") : 0;
	name += strspn(name, "_");
	return strcmp(name, "clone") == 0 || strcmp(name, "clone3") == 0;
}

static bool is_near_entry(const struct code_site *site, uint64_t distance)
{
	return site->entry && site->address - site->entry < distance;
}

/* The second is the rest of the dynamic loader's entry point. */
static bool starts_stacks(const char *name)
{
	return strcmp(name, "_start") == 0 || strcmp(name, "_dl_start_user") == 0;
}

/* An indirect call is 0xff, and a byte whose middle three bits are 2, and up to five more. */
static bool may_end_in_x86_64_call(const uint8_t *end)
{
	for (int length = 2; length <= X86_64_LONGEST_CALL; length++)
		if (end[-length] == 0xff && (end[1 - length] >> 3 & 7) == 2)
			return true;
	return end[-5] == 0xe8;
}

bool known_code_may_follow_call(const struct code_site *site)
{
	const uint8_t *bytes = binary_bytes(site->binary, site->address - X86_64_LONGEST_CALL,
					    X86_64_LONGEST_CALL);

	if (!bytes)
		return true;
	const uint8_t *end = bytes + X86_64_LONGEST_CALL;

	if (site->machine == EM_X86_64)
		return may_end_in_x86_64_call(end);
	uint32_t instruction = load_u32(end - 4, false);

	/* bl, and blr with or without authentication */
	return instruction >> 26 == 0x25 || (instruction & 0xfeff0000) == 0xd63f0000;
}

bool known_code_follows_system_call(const struct code_site *site)
{
	static const uint8_t syscall[] = {0x0f, 0x05}, svc[] = {0x01, 0, 0, 0xd4};

	return site->machine == EM_AARCH64
		       ? code_is(site, site->address - sizeof(svc), svc, sizeof(svc))
		       : code_is(site, site->address - sizeof(syscall), syscall, sizeof(syscall));
}

/*
 * Go's scheduler and collector run on a stack of the thread, whose root is the function that went
 * there. A goroutine goes there too for a call of C or of the vdso, and those do have callers.
 */
static enum rule_kind kind_of_go_function(const char *name)
{
	static const struct {
		const char *name;
		enum rule_kind kind;
	} functions[] = {
		{"runtime.goexit", RULE_OUTERMOST},
		{"runtime.mstart", RULE_OUTERMOST},
		{"runtime.rt0_go", RULE_OUTERMOST},
		{"runtime.mcall", RULE_OUTERMOST},
		{"runtime.morestack", RULE_OUTERMOST},
		{"runtime.systemstack", RULE_OUTERMOST},
		{"runtime.asmcgocall", RULE_OTHER_STACK},
		{"runtime.cgocallback", RULE_OTHER_STACK},
		{"runtime.nanotime1", RULE_OTHER_STACK},
		{"runtime.walltime", RULE_OTHER_STACK},
		{"runtime.vgetrandom1", RULE_OTHER_STACK},
		{"time.now", RULE_OTHER_STACK},
	};

	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		if (!starts_with(name, functions[i].name))
			continue;
		const char *rest = name + strlen(functions[i].name);

		if (!*rest || same_text(rest, ".abi0"))
			return functions[i].kind;
	}
	return RULE_NONE;
}

bool known_code_overrides(const struct code_site *site, struct rule_draft *draft)
{
	/* The entry point of a library can be any function, so the name has to agree. */
	const struct symbol *symbol =
		site->is_go || is_near_entry(site, ENTRY_FUNCTION_SIZE) ? symbol_at(site) : NULL;
	enum rule_kind in_go =
		symbol && site->is_go ? kind_of_go_function(symbol->linkage_name) : RULE_NONE;

	if (symbol && starts_stacks(symbol->linkage_name))
		draft->rule.kind = RULE_OUTERMOST;
	else if (in_go != RULE_NONE)
		draft->rule.kind = in_go;
	else if ((site->machine == EM_AARCH64 || site->is_go) && is_sigreturn(site))
		draft_signal_frame(site->machine, draft);
	return draft->rule.kind != RULE_NONE;
}

/*
 * On arm64, glibc describes its resolver of lazy symbols without the bytes that the PLT has pushed.
 * The sign is a return address above the CFA, and before that is saved, the resolver's own push.
 */
void known_code_corrects(const struct code_site *site, struct rule_draft *draft)
{
	struct frame_rule *rule = &draft->rule;
	const struct recovery *link = &rule->return_address;

	if (site->machine != EM_AARCH64 || rule->cfa.origin != FROM_REGISTER ||
	    rule->cfa.source != ARM64_SP)
		return;
	if (!link->in_memory) {
		if (!rule->cfa.offset && code_is(site, site->address + 4, arm64_resolver_push,
						 sizeof(arm64_resolver_push)))
			draft_bare_frame(EM_AARCH64, ARM64_PLT_PUSH_SIZE, draft);
	} else if (link->origin == FROM_CFA && link->offset == 8 &&
		   rule->cfa.offset < INT32_MAX - ARM64_PLT_PUSH_SIZE) {
		int size = rule->cfa.offset + ARM64_PLT_PUSH_SIZE;

		/* It saves only arguments, which no caller's rule needs. */
		draft_bare_frame(EM_AARCH64, size, draft);
		if (size)
			rule->return_address = saved_at(ARM64_LR, -8);
	}
}

void known_code_fills_in(const struct code_site *site, struct rule_draft *draft)
{
	const struct symbol *symbol = symbol_at(site);
	uint64_t offset = symbol ? site->address - symbol->start : 0;

	if (symbol ? starts_stacks(symbol->linkage_name) : is_near_entry(site, ENTRY_STUB_SIZE))
		draft->rule.kind = RULE_OUTERMOST;
	else if (is_sigreturn(site))
		draft_signal_frame(site->machine, draft);
	else if (symbol && ends_with(symbol->linkage_name, "@plt")) /* lld describes no PLT */
		draft_bare_frame(site->machine, pushed_in_plt_stub(site->machine, offset), draft);
	else if (symbol && same_text(symbol->linkage_name, PLT_HEADER_NAME))
		draft_bare_frame(site->machine, pushed_in_plt_header(site, offset), draft);
	else if (symbol && site->machine == EM_X86_64 && is_clone(symbol->linkage_name) &&
		 is_after_syscall(site))
		draft_clone_frame(draft);
	else if (symbol && !offset)
		draft_bare_frame(site->machine, 0, draft);
}
