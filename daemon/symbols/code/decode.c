#include "symbols/code/decode.h"

#include <capstone.h>
#include <elf.h>
#include <inttypes.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/guard.h"
#include "base/job.h"
#include "base/lock.h"
#include "symbols/code/image.h"
#include "symbols/code/objdump.h"
#include "symbols/code/references.h"
#include "symbols/code/x86_length.h"

#if CS_API_MAJOR >= 6
#define CS_ARCH_ARM64 CS_ARCH_AARCH64
#endif

struct engine {
	csh handle;
	cs_insn *instruction; /* NULL if capstone lacks the machine */
};

static bool is_x86(const struct code *code)
{
	return code->machine == EM_X86_64 || code->machine == EM_386;
}

/* Nearly every ARM instruction has the condition "always" in its top bits; Thumb has no such. */
static bool is_thumb(const struct code *code)
{
	size_t always = 0;

	for (size_t i = 3; i < code->size; i += 4)
		always += code->bytes[i] >> 4 == 0xe;
	return code->address % 4 || code->size % 4 || always * 2 < code->size / 4;
}

static bool open_handle(const struct code *code, csh *handle)
{
	switch (code->machine) {
	case EM_X86_64:
		return cs_open(CS_ARCH_X86, CS_MODE_64, handle) == CS_ERR_OK;
	case EM_386:
		return cs_open(CS_ARCH_X86, CS_MODE_32, handle) == CS_ERR_OK;
	case EM_AARCH64:
		return cs_open(CS_ARCH_ARM64, CS_MODE_ARM, handle) == CS_ERR_OK;
	case EM_ARM:
		return cs_open(CS_ARCH_ARM, is_thumb(code) ? CS_MODE_THUMB : CS_MODE_ARM, handle) ==
		       CS_ERR_OK;
	default:
		return false;
	}
}

static void close_engine(void *argument)
{
	struct engine *engine = argument;

	if (engine->instruction)
		cs_free(engine->instruction, 1);
	cs_close(&engine->handle);
}

static struct engine *open_engine(struct pool *pool, const struct code *code)
{
	struct engine *engine = pool_new(pool, struct engine);

	if (!open_handle(code, &engine->handle))
		return engine;
	if (is_x86(code)) {
		cs_option(engine->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
		cs_option(engine->handle, CS_OPT_DETAIL, CS_OPT_ON);
	}
	engine->instruction = cs_malloc(engine->handle);
	pool_defer(pool, close_engine, engine);
	return engine;
}

static uint32_t x86_access_size(const cs_x86 *detail)
{
	for (size_t i = 0; i < detail->op_count; i++)
		if (detail->operands[i].type == X86_OP_MEM)
			return detail->operands[i].size;
	return 0;
}

static const char *text_of(struct pool *pool, const cs_insn *instruction)
{
	char text[sizeof(instruction->mnemonic) + sizeof(instruction->op_str)];
	char *end = stpcpy(text, instruction->mnemonic);

	if (*instruction->op_str)
		stpcpy(stpcpy(end, " "), instruction->op_str);
	return pool_strdup(pool, text);
}

static bool decode_one(struct pool *pool, const struct engine *engine, struct code rest,
		       struct decoded *out)
{
	cs_insn *found = engine->instruction;

	/* capstone gets the operands of some AVX-512 instructions wrong, and others not at all. */
	if (!found || (rest.machine == EM_X86_64 && x86_is_evex(rest.bytes, rest.size)) ||
	    !cs_disasm_iter(engine->handle, &rest.bytes, &rest.size, &rest.address, found))
		return false;
	*out = (struct decoded){
		.address = found->address,
		.size = found->size,
		.access_size = is_x86(&rest) ? x86_access_size(&found->detail->x86) : 0,
		.text = text_of(pool, found),
	};
	return true;
}

/* How far to step over an unknown instruction, so that the next is read from its start. */
static size_t unknown_size(const struct code *rest, bool thumb)
{
	if (is_x86(rest))
		return x86_layout_of(rest->bytes, rest->size).length;
	if (rest->machine == EM_RISCV)
		return (rest->bytes[0] & 3) == 3 ? 4 : 2;
	if (rest->machine == EM_S390)
		return rest->bytes[0] < 0x40 ? 2 : rest->bytes[0] < 0xc0 ? 4 : 6;
	return thumb && rest->size > 1 && rest->bytes[1] < 0xe8 ? 2 : 4;
}

/* An operand relative to %rip becomes a reference, so that it does not count where it points. */
static struct decoded raw_bytes(struct pool *pool, const struct code *rest, size_t size)
{
	struct buffer text = {.pool = pool};
	struct decoded raw = {.address = rest->address, .size = (uint32_t)size};
	struct x86_layout layout = rest->machine == EM_X86_64 ? x86_layout_of(rest->bytes, size)
							      : (struct x86_layout){0};
	size_t at = layout.displacement_at;
	struct reference *reference = raw.references;

	for (size_t i = 0; i < size; i++) {
		if (i == at)
			reference->text_from = (uint32_t)text.count;
		buffer_printf(&text, "%s0x%02x", i ? ", " : ".byte ", rest->bytes[i]);
		if (i == at + 3)
			reference->text_to = (uint32_t)text.count;
	}
	if (at && layout.length == size) {
		reference->kind = REFERENCE_ACCESS;
		reference->target =
			rest->address + size + (uint64_t)(int32_t)load_u32(rest->bytes + at, false);
		raw.reference_count = 1;
		raw.access_size = layout.access_size;
	}
	raw.text = buffer_text(&text);
	return raw;
}

static struct decoded decode_any(struct pool *pool, const struct engine *engine, struct code rest,
				 bool thumb)
{
	struct decoded one;

	if (!decode_one(pool, engine, rest, &one))
		one = raw_bytes(pool, &rest, LESSER(unknown_size(&rest, thumb), rest.size));
	one.bytes = rest.bytes;
	return one;
}

/* A direct branch without prefixes. The text is the same for each size of its distance. */
static bool read_x86_branch(const struct code *rest, struct x86_step step, struct decoded *out)
{
	static const char *const conditional[] = {"jo",	 "jno", "jb",  "jae", "je", "jne",
						  "jbe", "ja",	"js",  "jns", "jp", "jnp",
						  "jl",	 "jge", "jle", "jg"};
	const uint8_t *end = rest->bytes + step.length;
	bool is_conditional = step.kind == X86_CONDITIONAL_JUMP, is_short = step.length == 2;

	if ((!is_conditional && step.kind != X86_CALL && step.kind != X86_JUMP) ||
	    (!is_short && *rest->bytes != 0x0f && (*rest->bytes & 0xfe) != 0xe8))
		return false;
	int64_t distance = is_short ? (int8_t)end[-1] : (int32_t)load_u32(end - 4, false);

	out->text = is_conditional	    ? conditional[rest->bytes[!is_short] & 15]
		    : step.kind == X86_CALL ? "call"
					    : "jmp";
	out->references[out->reference_count++] = (struct reference){
		REFERENCE_BRANCH, rest->address + step.length + (uint64_t)distance,
		(uint32_t)strlen(out->text), (uint32_t)strlen(out->text)};
	return true;
}

/* Gives a text to the rows from `first` to `end` that were only measured. */
static void decode_rows(struct pool *pool, const struct engine *engine, struct decoded *first,
			const struct decoded *end)
{
	for (struct decoded *row = first; row < end; row++) {
		struct code code = {EM_X86_64, row->address, row->bytes, .size = row->size};
		struct decoded whole = *row->text ? *row : decode_any(pool, engine, code, false);

		if (whole.size == row->size)
			*row = whole;
	}
}

/*
 * capstone takes twenty times as long as measuring does. So it gets only what can hold an address,
 * and the neighbours that say what is at one: the length of a string, or the bound of a switch.
 */
static void skim_x86(struct pool *pool, const struct engine *engine, const struct code *code,
		     decoded_vec *out)
{
	enum {
		AFTER_ADDRESS = 4,
		BEFORE_SWITCH = 24
	};
	size_t wanted = 0;

	vec_reserve(pool, out, code->size / 3);
	for (struct code rest = *code; rest.size;) {
		struct x86_step step = x86_step_over(rest.bytes, rest.size);
		struct decoded one = {rest.address, (uint32_t)step.length, .text = "", rest.bytes};
		bool is_whole = step.length && step.length <= rest.size;
		bool is_plain = step.kind == X86_OTHER || step.kind == X86_WITH_MEMORY;

		job_poll_at(out->count);
		if (!is_whole || !(is_plain ? code->is_relocatable && !wanted
					    : read_x86_branch(&rest, step, &one)))
			one = decode_any(pool, engine, rest, false);
		if (step.kind == X86_RELATIVE && starts_with(one.text, "lea"))
			wanted = AFTER_ADDRESS;
		else if (wanted && step.kind != X86_MAY_BE_PADDING)
			wanted--;
		vec_push(pool, out, one);
		if (step.kind == X86_INDIRECT_JUMP)
			decode_rows(pool, engine,
				    vec_last(out) - LESSER(out->count - 1, BEFORE_SWITCH),
				    vec_last(out));
		rest.address += one.size;
		rest.bytes += one.size;
		rest.size -= one.size;
	}
}

/* capstone builds and sorts global tables on first use, with no lock of its own. */
static pthread_mutex_t tables_lock = PTHREAD_MUTEX_INITIALIZER;

/* One instruction in each syntax makes all the tables of x86, which then needs no lock. */
static void make_x86_tables(void)
{
	static const uint8_t add_to_al[] = {0x04, 0x01};
	static const size_t syntaxes[] = {CS_OPT_SYNTAX_INTEL, CS_OPT_SYNTAX_ATT};
	csh handle;

	short_lock(&tables_lock);
	if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle) == CS_ERR_OK) {
		cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
		for (size_t i = 0; i < COUNT_OF(syntaxes); i++) {
			cs_insn *found = NULL;

			cs_option(handle, CS_OPT_SYNTAX, syntaxes[i]);
			size_t count =
				cs_disasm(handle, add_to_al, sizeof(add_to_al), 0, 1, &found);

			cs_free(found, count);
		}
		cs_close(&handle);
	}
	short_unlock(&tables_lock);
}

/* Says whether capstone knew every instruction. */
static bool decode_with_capstone(struct pool *pool, const struct code *code, bool skims,
				 decoded_vec *out)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	SCRATCH_POOL(scratch, pool);
	bool complete = true, thumb = code->machine == EM_ARM && is_thumb(code);

	if (is_x86(code))
		pthread_once(&once, make_x86_tables);
	else
		guard_lock(&tables_lock);
	const struct engine *engine = open_engine(scratch, code);

	if (skims) {
		skim_x86(pool, engine, code, out);
		return true;
	}
	for (struct code rest = *code; rest.size;) {
		struct decoded one = decode_any(pool, engine, rest, thumb);

		job_poll_at(out->count);
		complete &= !starts_with(one.text, ".byte ");
		vec_push(pool, out, one);
		rest.address += one.size;
		rest.bytes += one.size;
		rest.size -= one.size;
	}
	if (!is_x86(code))
		guard_unlock(&tables_lock);
	return complete;
}

decoded_vec decode_code(struct pool *pool, const struct code *code, enum decode_purpose purpose)
{
	decoded_vec ours = {0}, theirs = {0};
	bool has_capstone = is_x86(code) || code->machine == EM_AARCH64 || code->machine == EM_ARM;

	if (purpose == DECODE_TO_COMPARE && !has_capstone)
		return objdump_decode(pool, code, &theirs) ? theirs : ours;
	if (decode_with_capstone(pool, code,
				 purpose == DECODE_TO_COMPARE && code->machine == EM_X86_64,
				 &ours) ||
	    purpose == DECODE_TO_COMPARE)
		return ours;
	return objdump_decode(pool, code, &theirs) ? theirs : ours;
}

struct error *decode_symbol(struct pool *pool, struct binary *binary, uint32_t symbol,
			    enum decode_purpose purpose, decoded_vec *out)
{
	const struct symbol *entry = binary_symbol(binary, symbol);
	struct code code = {binary_machine(binary), entry->start, NULL, entry->size,
			    !image_of(binary)->is_fixed};

	if (entry->size > MAX_SYMBOL_BYTES)
		return error_new(
			ERROR_LIMIT,
			"%s has %" PRIu64 " bytes of code; at most %d MiB are disassembled",
			binary_symbol_name(binary, symbol), entry->size, MAX_SYMBOL_BYTES >> 20);
	if (code.machine != EM_NONE && code.size)
		code.bytes = binary_bytes(binary, code.address, code.size);
	if (!code.bytes)
		return error_new(ERROR_NOT_FOUND,
				 "%s names %s, but its machine code cannot be read from there",
				 binary_path(binary), binary_symbol_name(binary, symbol));
	*out = decode_code(pool, &code, purpose);
	references_find(pool, binary, out);
	return NULL;
}
