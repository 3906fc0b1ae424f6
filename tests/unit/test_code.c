/* Disassembly and fingerprints, of programs that the test compiles. */
#include "tests/unit/test_source_support.h"

#include <elf.h>

#include "base/buffer.h"
#include "symbols/code/decode.h"
#include "symbols/code/disassemble.h"
#include "symbols/code/fingerprint.h"
#include "symbols/code/sketch.h"
#include "symbols/code/x86_length.h"

/* SHIFT moves everything, NAME renames, and EDIT changes each function in one small way. */
static const char program[] =
	"#define KEEP __attribute__((noinline, used))\n"
	"#define PICK(a, b) __builtin_choose_expr(EDIT, b, a)\n"
	"int before[1 + SHIFT] = {1}, counter = 1, other = 2, array[100], after[1 + SHIFT];\n"
	"KEEP int show(const char *text) { return counter += *(volatile const char *)text; }\n"
	"#if SHIFT\n"
	"KEEP int filler(double x) { return show(\"filler\") + show(\"more\") + (x > 7.25); }\n"
	"#endif\n"
	"KEEP int left(int x) { return x * other; }\n"
	"KEEP int right(int x) { return x / other; }\n"
	"KEEP __attribute__((cold)) void complain(void) { other++; }\n"
	"KEEP int constant(int x) { return x * PICK(1234, 1236); }\n"
	"KEEP int callee(int x) { return PICK(left, right)(x) + 1; }\n"
	"KEEP int variable(int x) { return x + PICK(counter, other); }\n"
	"KEEP int string(void) { return show(PICK(\"hello, world\", \"hello, worle\")) + 1; }\n"
	"KEEP double real(double x) { return x > 7.25 ? x * PICK(1.234, 1.235) : show(\"\"); }\n"
	"KEEP int table(int x) { static const int t[] = {3, 1, 4, 1, 5, 9, PICK(2, 6)}; return "
	"t[x]; }\n"
	"static const int primes[] = {2, 3, 5, 7, 11}, digits[] = {2, 7, 1, 8, PICK(2, 3)};\n"
	"KEEP int neighbour(int x) { return primes[x] + digits[x]; }\n"
	"KEEP int branches(int x) { if (x) return show(\"a\") + counter;\n"
	"  for (int i = 0; i < other; i++) x += left(PICK(counter, other)); return x; }\n"
	"KEEP void loop(void) { for (int *p = array; p < array + 100; p++) *p = left(PICK(1, 2)); "
	"}\n"
	"KEEP int cases(int x) { switch (x) { case 0: return left(1) + 1; case 1: return left(7) * "
	"3;\n"
	"  case 2: return right(x) - 9; case 3: return right(4) ^ 5; case 4: return left(2) << 2;\n"
	"  case PICK(5, 6): return other; case 7: return counter; } return 0; }\n"
	"KEEP int NAME(int x) { if (x == 77) { complain(); return left(x) + 3; }\n"
	"  return x < 2 ? PICK(1, 2) : NAME(x - 1) ^ left(NAME(x - 2)); }\n"
	"int main(void) { return 0; }\n";

/* `compiler` is a command and up to five options. Skips the test if it cannot build. */
static struct binary *compile(const char *const compiler[6], const char *name, int shift, int edit)
{
	const char *output = pool_printf(pool, "%s-%d-%d", name, shift, edit);

	write_file("program.c", program);
	if (!RUN(compiler[0], "-O2", "program.c", "-o", output,
		 pool_printf(pool, "-DNAME=%s", name), pool_printf(pool, "-DSHIFT=%d", shift),
		 pool_printf(pool, "-DEDIT=%d", edit), compiler[1], compiler[2], compiler[3],
		 compiler[4], compiler[5]))
		skip_for_lack_of(compiler[0]);
	return open_binary(output);
}

static uint32_t symbol_named(struct binary *binary, const char *name)
{
	for (uint32_t i = 0; i < binary_symbol_count(binary); i++)
		if (same_text(binary_symbol(binary, i)->linkage_name, name))
			return i;
	fail_msg("no symbol %s", name);
	return NO_ID;
}

static const char *listing_of(struct binary *binary, const char *name)
{
	uint32_t symbol = symbol_named(binary, name);
	uint64_t next = binary_symbol(binary, symbol)->start;
	struct buffer text = {.pool = pool};
	instruction_vec instructions = {0};

	assert_null(disassemble_symbol(pool, binary, symbol, &instructions));
	vec_each (one, &instructions) {
		assert_int_equal(one->address, next);
		next += one->size;
		buffer_printf(&text, "%s%s\n", one->text, one->is_call ? " CALL" : "");
	}
	assert_int_equal(next - binary_symbol(binary, symbol)->start,
			 binary_symbol(binary, symbol)->size);
	return buffer_text(&text);
}

static void expect_code(struct binary *a, const char *in_a, struct binary *b, const char *in_b,
			bool equal)
{
	struct fingerprint x = fingerprint_symbol(a, symbol_named(a, in_a));
	struct fingerprint y = fingerprint_symbol(b, symbol_named(b, in_b));

	assert_true(x.instructions && y.instructions);
	if ((x.hash == y.hash) != equal)
		fail_msg("%s should be %s:\n%s\n%s", in_a, equal ? "equal" : "different",
			 listing_of(a, in_a), listing_of(b, in_b));
	if (equal)
		assert_int_equal(sketch_symbol(a, symbol_named(a, in_a)),
				 sketch_symbol(b, symbol_named(b, in_b)));
}

static void check_compiler(const char *const compiler[6])
{
	static const char *const names[] = {"constant",	 "callee",  "variable", "string",
					    "real",	 "table",   "loop",	"cases",
					    "neighbour", "branches"};
	struct binary *base = compile(compiler, "walk", 0, 0),
		      *edited = compile(compiler, "walk", 0, 1);
	struct binary *shifted = compile(compiler, "stroll", 3001, 0);

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		expect_code(base, names[i], shifted, names[i], true);
		expect_code(base, names[i], edited, names[i], false);
	}
	expect_code(base, "walk", shifted, "stroll", true);
	expect_code(base, "walk", edited, "walk", false);
	assert_non_null(strstr(listing_of(base, "callee"), " <left> CALL\n"));
	assert_non_null(strstr(listing_of(base, "variable"), " <counter>\n"));
}

#define CROSS(target, mode)                                                       \
	(const char *[6])                                                         \
	{                                                                         \
		"clang", target, "-nostdlib", "-fuse-ld=lld", "-Wl,-e,main", mode \
	}

static void position_independent_code(UNUSED void **state)
{
	check_compiler((const char *[6]){"cc", "-fPIE", "-pie"});
}

static void code_at_a_fixed_address(UNUSED void **state)
{
	check_compiler((const char *[6]){"cc", "-fno-PIE", "-no-pie"});
}

static void code_from_clang(UNUSED void **state)
{
	check_compiler(CROSS("--target=x86_64-linux-gnu", "-pie"));
}

static void code_for_i386(UNUSED void **state)
{
	check_compiler(CROSS("--target=i386-linux-gnu", "-pie"));
}

static void code_for_arm64(UNUSED void **state)
{
	check_compiler(CROSS("--target=aarch64-linux-gnu", "-pie"));
}

/* gcc reaches the variables of a file from one address, which it calls a section anchor. */
static void code_for_arm64_from_gcc(UNUSED void **state)
{
	check_compiler((const char *[6]){"aarch64-linux-gnu-gcc", "-fPIE", "-pie"});
}

static void calls_are_named_in_arm_and_thumb_code(UNUSED void **state)
{
	struct binary *arm =
		compile(CROSS("--target=armv7ve-linux-gnueabihf", "-marm"), "arm", 0, 0);
	struct binary *thumb =
		compile(CROSS("--target=armv7ve-linux-gnueabihf", "-mthumb"), "thumb", 0, 0);

	assert_non_null(strstr(listing_of(arm, "callee"), " <left> CALL\n"));
	assert_non_null(strstr(listing_of(thumb, "callee"), " <left> CALL\n"));
}

static void a_shared_library_reaches_things_through_its_tables(UNUSED void **state)
{
	const char *const compiler[6] = {"cc", "-fPIC", "-shared"};
	struct binary *base = compile(compiler, "walk", 0, 0),
		      *edited = compile(compiler, "walk", 0, 1);
	struct binary *shifted = compile(compiler, "stroll", 3001, 0);

	expect_code(base, "variable", shifted, "variable", true);
	expect_code(base, "variable", edited, "variable", false);
	expect_code(base, "callee", edited, "callee", false);
	expect_code(base, "walk", shifted, "stroll", true);
	assert_non_null(strstr(listing_of(base, "variable"), " <counter@got>\n"));
}

static void padding_does_not_count_but_registers_do(UNUSED void **state)
{
	write_file("a.s",
		   ".macro function name, pad, register\n.type \\name, @function\n"
		   "\\name: xor %eax, %eax\n.nops \\pad\n1: dec \\register\njne 1b\nret\n"
		   ".size \\name, . - \\name\n.endm\n"
		   "function main, 1, %edi\nfunction padded, 23, %edi\nfunction other, 1, %esi\n");
	if (!RUN("cc", "-nostdlib", "-Wl,-e,0", "a.s", "-o", "a"))
		skip();
	struct binary *binary = open_binary("a");

	expect_code(binary, "main", binary, "padded", true);
	expect_code(binary, "main", binary, "other", false);
}

static const char *rows_of(unsigned machine, const char *bytes, size_t size)
{
	decoded_vec rows = decode_code(
		pool,
		&(struct code){machine, 0xffffffff81000000, (const uint8_t *)bytes, .size = size},
		DECODE_TO_SHOW);
	struct buffer text = {.pool = pool};

	vec_each (row, &rows)
		buffer_printf(&text, "%u %.*s;", row->size, (int)strcspn(row->text, " q"),
			      row->text);
	return buffer_text(&text);
}

static const char avx512[] = "\x62\xf3\x7d\x20\x3f\x47\x01\x00\xc5\xfb\x93\xc0\xc3";

static void objdump_decodes_avx512(UNUSED void **state)
{
#ifndef __x86_64__
	skip();
#endif
	assert_string_equal(rows_of(EM_X86_64, avx512, sizeof(avx512) - 1),
			    "8 vpcmpe;4 kmovd;1 ret;");
}

static void without_objdump_unknown_instructions_are_stepped_over(UNUSED void **state)
{
	const char *path = pool_strdup(pool, getenv("PATH") ?: "/usr/bin:/bin");

	setenv("PATH", home, 1);
	const char *x86 = rows_of(EM_X86_64, avx512, sizeof(avx512) - 1);
	const char *cut = rows_of(EM_X86_64, avx512, 3);
	const char *riscv = rows_of(EM_RISCV, "\x13\x05\x15\x00\x82\x80", 6);
	setenv("PATH", path, 1);

	/* Capstone knows the second instruction from version 5. */
	assert_string_equal(x86, strstr(x86, "kmovd") ? "8 .byte;4 kmovd;1 ret;"
						      : "8 .byte;4 .byte;1 ret;");
	assert_string_equal(cut, "3 .byte;");
	assert_string_equal(riscv, "4 .byte;2 .byte;");
}

static struct binary *assemble_avx512(const char *name, int padding, int last_word)
{
	write_file("a.s",
		   pool_printf(pool,
			       ".type main, @function\nmain: vpaddd 1f(%%rip), %%zmm1, %%zmm2\n"
			       "vpbroadcastd 2f(%%rip), %%zmm3\nret\n.size main, . - main\n"
			       ".section .rodata\n.fill %d\n1: .fill 15, 4, 7\n.long %d\n"
			       "2: .long 5, %d\n",
			       padding, last_word, padding));
	if (!RUN("cc", "-nostdlib", "-Wl,-e,0", "a.s", "-o", name))
		skip();
	return open_binary(name);
}

static void a_fingerprint_is_the_same_with_and_without_objdump(UNUSED void **state)
{
	struct binary *first = assemble_avx512("first", 64, 1);
	struct binary *moved = assemble_avx512("moved", 128, 1);
	struct binary *edited = assemble_avx512("edited", 64, 2);
	const char *path = pool_strdup(pool, getenv("PATH") ?: "/usr/bin:/bin");

	setenv("PATH", home, 1);
	fingerprint_symbol(first, symbol_named(first, "main"));
	setenv("PATH", path, 1);
	expect_code(first, "main", moved, "main", true);
	expect_code(first, "main", edited, "main", false);
}

static bool has_references_of(const struct decoded *one, const struct decoded *other)
{
	return one->reference_count == other->reference_count &&
	       (!one->reference_count || (one->references->kind == other->references->kind &&
					  one->references->target == other->references->target));
}

static void check_steps(struct binary *binary, uint32_t symbol)
{
	SCRATCH_POOL(scratch, pool);
	decoded_vec whole = {0}, skimmed = {0};

	error_free(decode_symbol(scratch, binary, symbol, DECODE_TO_SHOW, &whole));
	error_free(decode_symbol(scratch, binary, symbol, DECODE_TO_COMPARE, &skimmed));
	for (size_t i = 0; i < LESSER(whole.count, skimmed.count); i++) {
		const struct decoded *one = &whole.items[i];
		struct x86_step step = x86_step_over(one->bytes, one->size);

		/* capstone cannot be trusted from an instruction that it does not know. */
		if (starts_with(one->text, ".byte"))
			return;
		if (step.length != one->size ||
		    (starts_with(one->text, "nop") && step.kind != X86_MAY_BE_PADDING))
			fail_msg("`%s` has %u bytes, not %zu", one->text, one->size, step.length);
		if (!has_references_of(&skimmed.items[i], one))
			fail_msg("`%s` has other references when it is skimmed", one->text);
	}
	assert_int_equal(whole.count, skimmed.count);
}

/* A static C library brings x87, SSE and AVX code, much of it written by hand. */
static void sketches_step_over_instructions_as_capstone_does(UNUSED void **state)
{
	struct binary *binary = compile((const char *[6]){"gcc", "-static-pie"}, "walk", 0, 0);

	if (binary_machine(binary) != EM_X86_64)
		skip_for_lack_of("x86-64");
	const char *path = pool_strdup(pool, getenv("PATH") ?: "/usr/bin:/bin");

	/* Without objdump, all that is shown is capstone's. */
	setenv("PATH", home, 1);
	for (uint32_t symbol = 0; symbol < binary_symbol_count(binary); symbol++)
		check_steps(binary, symbol);
	setenv("PATH", path, 1);
	assert_int_not_equal(sketch_symbol(binary, symbol_named(binary, "callee")),
			     sketch_symbol(binary, symbol_named(binary, "cases")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_AT_HOME(position_independent_code),
		TEST_AT_HOME(code_at_a_fixed_address),
		TEST_AT_HOME(code_from_clang),
		TEST_AT_HOME(code_for_i386),
		TEST_AT_HOME(code_for_arm64),
		TEST_AT_HOME(code_for_arm64_from_gcc),
		TEST_AT_HOME(calls_are_named_in_arm_and_thumb_code),
		TEST_AT_HOME(a_shared_library_reaches_things_through_its_tables),
		TEST_AT_HOME(padding_does_not_count_but_registers_do),
		TEST_AT_HOME(sketches_step_over_instructions_as_capstone_does),
		TEST_AT_HOME(objdump_decodes_avx512),
		TEST_AT_HOME(without_objdump_unknown_instructions_are_stepped_over),
		TEST_AT_HOME(a_fingerprint_is_the_same_with_and_without_objdump),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
