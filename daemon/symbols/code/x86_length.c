#include "symbols/code/x86_length.h"

enum {
	LONGEST = 15,
	ESCAPE = 0x0f,
	EVEX = 0x62,
	EVEX_BROADCAST = 0x10,
	VEX_3 = 0xc4,
	VEX_2 = 0xc5,
	/* Opcode maps, numbered as VEX and EVEX do. */
	MAP_0F = 1,
	MAP_0F38 = 2,
	MAP_0F3A = 3,
};

static size_t count_prefixes(const uint8_t *bytes, size_t size)
{
	static const bool is_prefix[256] = {
		[0x26] = 1, [0x2e] = 1, [0x36] = 1, [0x3e] = 1, [0x64] = 1, [0x65] = 1,
		[0x66] = 1, [0x67] = 1, [0xf0] = 1, [0xf2] = 1, [0xf3] = 1};
	size_t count = 0;

	while (count < LESSER(size, LONGEST) && is_prefix[bytes[count]])
		count++;
	return count;
}

bool x86_is_evex(const uint8_t *bytes, size_t size)
{
	size_t at = count_prefixes(bytes, size);

	return at < size && bytes[at] == EVEX;
}

/* The ModRM byte, and the index byte and displacement that it calls for. */
static size_t operand_length(const uint8_t *modrm)
{
	unsigned mode = modrm[0] >> 6, base = modrm[0] & 7;
	size_t length = 1;

	if (mode == 3)
		return length;
	if (base == 4)
		base = modrm[length++] & 7;
	return length + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static bool has_immediate(unsigned map, uint8_t opcode)
{
	bool listed = (opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
		      (opcode >= 0xc4 && opcode <= 0xc6);

	return map == MAP_0F3A || (map == MAP_0F && listed);
}

/* The broadcast instructions read one element; most others read a whole vector. */
static uint32_t access_size_of(unsigned map, uint8_t opcode, uint32_t vector)
{
	if (map == MAP_0F38 && (opcode & 0xbc) == 0x18)
		return 4U << (opcode & 3);
	return map == MAP_0F38 && (opcode & 0xfe) == 0x78 ? 1U << (opcode & 1) : vector;
}

/* Every extension since SSE has one shape: an escape, an opcode, a ModRM and perhaps one byte. */
struct x86_layout x86_layout_of(const uint8_t *bytes, size_t size)
{
	uint8_t code[2 * LONGEST] = {0};

	memcpy(code, bytes, LESSER(size, LONGEST));

	size_t at = count_prefixes(code, LONGEST);
	unsigned map = MAP_0F;
	uint32_t vector = 16;

	at += (code[at] & 0xf0) == 0x40; /* REX */
	switch (code[at]) {
	case EVEX:
		map = code[at + 1] & 7;
		vector = code[at + 3] & EVEX_BROADCAST ? 4U << (code[at + 2] >> 7)
						       : 16U << (code[at + 3] >> 5 & 3);
		at += 4;
		break;
	case VEX_3:
		map = code[at + 1] & 31;
		vector <<= code[at + 2] >> 2 & 1;
		at += 3;
		break;
	case VEX_2:
		vector <<= code[at + 1] >> 2 & 1;
		at += 2;
		break;
	case ESCAPE:
		map = code[at + 1] == 0x38 ? MAP_0F38 : code[at + 1] == 0x3a ? MAP_0F3A : MAP_0F;
		at += map == MAP_0F ? 1 : 2;
		break;
	default:
		return (struct x86_layout){.length = 1};
	}
	return (struct x86_layout){.length = at + 1 + operand_length(&code[at + 1]) +
					     has_immediate(map, code[at]),
				   .displacement_at = (code[at + 1] & 0xc7) == 5 ? at + 2 : 0,
				   .access_size = access_size_of(map, code[at], vector)};
}

/*
 * What follows each opcode of one byte. `m` is a ModRM. The immediates are `b` for one byte, `w`
 * for two, `e` for three, `d` for four, `z` for the operand's size up to four, `v` for the
 * operand's size, and `a` for an address. `B` and `Z` follow a ModRM; `t` and `T` do so only for
 * `test`.
 * `*` begins a longer opcode, and `x` no instruction.
 */
static const char operands_of_opcode[] = "mmmmbzxxmmmmbzx*"
					 "mmmmbzxxmmmmbzxx"
					 "mmmmbzxxmmmmbzxx"
					 "mmmmbzxxmmmmbzxx"
					 "xxxxxxxxxxxxxxxx"
					 "................"
					 "xx*mxxxxzZbB...."
					 "bbbbbbbbbbbbbbbb"
					 "BZxBmmmmmmmmmmmm"
					 "..........x....."
					 "aaaa....bz......"
					 "bbbbbbbbvvvvvvvv"
					 "BBw.**BZe.w..bx."
					 "mmmmxxx.mmmmmmmm"
					 "bbbbbbbbddxb...."
					 "x.xx..tT......mm";

static enum x86_kind kind_of_operand(uint8_t modrm)
{
	if ((modrm & 0xc7) == 5)
		return X86_RELATIVE;
	return modrm >> 6 == 3 ? X86_OTHER : X86_WITH_MEMORY;
}

static bool is_bare_after_escape(uint8_t opcode)
{
	static const uint8_t others[] = {0x0b, 0x0e, 0x77, 0xa0, 0xa1, 0xa2, 0xa8, 0xa9, 0xaa};

	return (opcode >= 0x05 && opcode <= 0x09) || (opcode & 0xf8) == 0x30 ||
	       (opcode & 0xf8) == 0xc8 || memchr(others, opcode, sizeof(others));
}

static struct x86_step step_over_long_opcode(const uint8_t *code)
{
	bool is_escape = *code == ESCAPE;
	bool has_three_bytes = is_escape && (code[1] == 0x38 || code[1] == 0x3a);
	size_t at = *code == EVEX ? 4 : *code == VEX_3 ? 3 : is_escape && !has_three_bytes ? 1 : 2;
	bool is_first_map = *code == VEX_3 ? (code[1] & 31) == MAP_0F : *code != EVEX;
	uint8_t opcode = code[at];

	if (at == 1 && (opcode & 0xf0) == 0x80)
		return (struct x86_step){6, X86_CONDITIONAL_JUMP};
	if (at == 1 ? is_bare_after_escape(opcode)
		    : opcode == 0x77 && is_first_map && !has_three_bytes)
		return (struct x86_step){at + 1, X86_OTHER};
	if (at > 1)
		return (struct x86_step){x86_layout_of(code, LONGEST).length,
					 kind_of_operand(code[at + 1])};
	bool has_byte = has_immediate(MAP_0F, opcode) || opcode == 0x0f || opcode == 0xa4 ||
			opcode == 0xac || opcode == 0xba;

	return (struct x86_step){2 + operand_length(code + 2) + has_byte,
				 (opcode & 0xf8) == 0x18 ? X86_MAY_BE_PADDING
							 : kind_of_operand(code[2])};
}

static enum x86_kind kind_of_opcode(uint8_t opcode)
{
	if (opcode == 0x90 || opcode == 0xcc)
		return X86_MAY_BE_PADDING;
	if (opcode == 0xe9 || opcode == 0xeb)
		return X86_JUMP;
	if ((opcode & 0xfc) == 0xe0) /* loop and jrcxz */
		return X86_RELATIVE;
	return opcode == 0xe8 ? X86_CALL : opcode >> 4 == 7 ? X86_CONDITIONAL_JUMP : X86_OTHER;
}

/* `operand` is the operand's size, and `code` points at the opcode. */
static size_t immediate_length(const uint8_t *code, size_t operand)
{
	switch (operands_of_opcode[*code]) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'z':
	case 'Z':
		return LESSER(operand, 4);
	case 'v':
		return operand;
	case 't':
		return (code[1] >> 3 & 7) <= 1;
	case 'T':
		return (code[1] >> 3 & 7) <= 1 ? LESSER(operand, 4) : 0;
	default:
		return 0;
	}
}

struct x86_step x86_step_over(const uint8_t *bytes, size_t size)
{
	uint8_t padded[2 * LONGEST + 1];

	if (size < sizeof(padded)) {
		memset(padded, 0, sizeof(padded));
		bytes = memcpy(padded, bytes, size);
	}
	size_t prefixes = operands_of_opcode[*bytes] == 'x' ? count_prefixes(bytes, LONGEST) : 0;
	size_t at = prefixes + ((bytes[prefixes] & 0xf0) == 0x40); /* REX */
	size_t operand = prefixes && memchr(bytes, 0x66, prefixes) ? 2 : 4;
	const uint8_t *code = bytes + at;
	char operands = operands_of_opcode[*code];
	struct x86_step step = {1, kind_of_opcode(*code)};

	if (operands == 'x')
		return (struct x86_step){0};
	if (at > prefixes && bytes[prefixes] & 8)
		operand = 8;
	if (operands == '*')
		step = step_over_long_opcode(code);
	else if (operands == 'a')
		step = (struct x86_step){memchr(bytes, 0x67, prefixes) ? 5 : 9, X86_WITH_MEMORY};
	else if (operands == 'm' || operands == 't' || (operands >= 'A' && operands <= 'Z'))
		step = (struct x86_step){1 + operand_length(code + 1), kind_of_operand(code[1])};
	if (*code == 0xff && (code[1] & 0x30) == 0x20)
		step.kind = X86_INDIRECT_JUMP;
	else if (*code == 0xc7 && code[1] == 0xf8) /* xbegin */
		step.kind = X86_RELATIVE;
	step.length += at + immediate_length(code, operand);
	return step;
}
