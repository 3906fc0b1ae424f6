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
	static const uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
					   0x66, 0x67, 0xf0, 0xf2, 0xf3};
	size_t count = 0;

	while (count < LESSER(size, LONGEST) && memchr(prefixes, bytes[count], sizeof(prefixes)))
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
