/* Walks hand-made stacks over the frames of tests/programs/frames_*.s. */
#include "tests/unit/built_binary.h"

#include <elf.h>

#include "symbols/unwind/unwind.h"
#include "tests/unit/seeded.h"

#define STACK 0x7ffffff000U
#define JIT_CODE 0x5000000000U
#define SIGNED(address) ((address) | 0x002a000000000000U)

/* perf's numbers. */
enum {
	RBX = 1,
	RBP = 6,
	RSP = 7,
	RIP = 8,
	X29 = 29,
	LR = 30,
	SP = 31,
	PC = 32,
	STACK_WORDS = 96,
	MAX_FRAMES = 128,
};

struct scene {
	struct binary *binary;
	struct unwinder *unwinder;
	uint64_t registers[PC + 1], stack[STACK_WORDS];
	size_t stack_size;
	uint64_t frames[MAX_FRAMES];
	enum unwind_end end;
};

static struct scene *scene_of(struct bench *bench, const char *target, const char *source,
			      const char *section)
{
	need_program("clang");
	need_program("ld.lld");
	struct scene *scene = pool_new(bench->pool, struct scene);

	scene->binary = build_binary(
		bench,
		pool_printf(bench->pool,
			    "{ echo .cfi_sections %s; cat \"$P/%s\"; } >a.s; clang -g "
			    "--target=%s-linux-gnu -nostdlib -static -fuse-ld=lld a.s -o app",
			    section, source, target));
	scene->unwinder = unwinder_create(bench->pool);
	scene->stack_size = sizeof(scene->stack);
	scene->registers[binary_machine(scene->binary) == EM_AARCH64 ? SP : RSP] = STACK;
	return scene;
}

static uint64_t at(const struct scene *scene, const char *label)
{
	return symbol_named(scene->binary, label)->start;
}

static uint64_t slot(size_t index)
{
	return STACK + 8 * index;
}

static struct binary *look_up(void *binary, uint64_t run_time_address, uint64_t *address)
{
	*address = run_time_address;
	return binary_bytes(binary, run_time_address, 1) ? binary : NULL;
}

/* It walks twice, since the second walk takes the short way through frames that the first has met.
 */
static size_t walk(struct scene *scene)
{
	SCRATCH_POOL(pool, NULL);
	unsigned machine = binary_machine(scene->binary);
	struct user_snapshot snapshot = {
		machine, ((uint64_t)2 << (machine == EM_AARCH64 ? PC : RIP)) - 1,
		(const uint8_t *)scene->registers, pool_copy(pool, scene->stack, scene->stack_size),
		.stack_size = scene->stack_size};

	uint64_t again[MAX_FRAMES];
	enum unwind_end end_again;

	unwinder_use_maps(scene->unwinder, (uintptr_t)scene->binary);
	size_t depth = unwinder_walk(scene->unwinder, &snapshot, look_up, scene->binary,
				     scene->frames, MAX_FRAMES, &scene->end);

	assert_int_equal(unwinder_walk(scene->unwinder, &snapshot, look_up, scene->binary, again,
				       MAX_FRAMES, &end_again),
			 depth);
	assert_memory_equal(again, scene->frames, depth * sizeof(*again));
	assert_int_equal(end_again, scene->end);
	return depth;
}

#define expect_walk(scene, expected_end, ...)                                     \
	({                                                                        \
		const uint64_t expected[] = {__VA_ARGS__};                        \
		assert_int_equal(walk(scene), COUNT_OF(expected));                \
		assert_memory_equal((scene)->frames, expected, sizeof(expected)); \
		assert_int_equal((scene)->end, expected_end);                     \
	})

/* Stacks of code addresses, stack addresses and noise, cut anywhere. */
static void walk_random_stacks(struct scene *scene)
{
	bool arm64 = binary_machine(scene->binary) == EM_AARCH64;
	uint64_t code = at(scene, "_start"), seed = 1;
	size_t deepest = 0;

	for (int round = 0; round < 20000; round++) {
		for (size_t i = 0; i < STACK_WORDS; i++)
			scene->stack[i] = random_below(&seed, 2) ? code + random_below(&seed, 80)
								 : slot(random_below(&seed, 100));
		memcpy(scene->registers, scene->stack + 9, sizeof(scene->registers));
		scene->registers[arm64 ? SP : RSP] = STACK;
		scene->stack_size = random_below(&seed, sizeof(scene->stack));
		size_t depth = walk(scene);

		deepest = GREATER(deepest, depth);
	}
	assert_in_range(deepest, 4, STACK_WORDS);
}

static struct scene *x86_64_scene(struct bench *bench, const char *section)
{
	struct scene *scene = scene_of(bench, "x86_64", "frames_x86_64.s", section);

	scene->stack[1] = at(scene, "in_realigned");
	scene->stack[3] = slot(8);  /* the CFA of `realigned` */
	scene->stack[4] = slot(12); /* and its caller's rbp */
	scene->stack[7] = at(scene, "in_by_rbx");
	scene->stack[10] = at(scene, "in_framed");
	scene->stack[13] = at(scene, "in_start");
	scene->registers[RBP] = slot(4);
	scene->registers[RBX] = slot(10);
	scene->registers[RIP] = at(scene, "late_in_stub");
	return scene;
}

static void x86_64_expressions_lead_to_the_outermost_frame(void **state)
{
	static const char *const sections[] = {".eh_frame", ".debug_frame"};

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		struct scene *scene = x86_64_scene(*state, sections[i]);
		const uint64_t *stack = scene->stack, pc = scene->registers[RIP];

		expect_walk(scene, UNWIND_COMPLETE, pc, stack[1] - 1, stack[7] - 1, stack[10] - 1,
			    stack[13] - 1);
		scene->stack_size = 10 * 8 + 7;
		expect_walk(scene, UNWIND_STACK_RAN_OUT, pc, stack[1] - 1, stack[7] - 1);
		scene->registers[RIP] = at(scene, "endless");
		expect_walk(scene, UNWIND_NO_RULE, at(scene, "endless"));
	}
}

static enum unwind_end end_after_instructions(struct bench *bench, const char *section,
					      const char *instructions)
{
	struct scene *scene = pool_new(bench->pool, struct scene);

	need_program("clang");
	need_program("ld.lld");
	scene->binary = build_binary(
		bench, pool_printf(bench->pool,
				   "echo '.cfi_sections %s; .globl _start; _start: nop; .type "
				   "work, @function; work: .cfi_startproc; .cfi_undefined 16; %s; "
				   "nop; .cfi_endproc' >a.s; clang -g --target=x86_64-linux-gnu "
				   "-nostdlib -static -fuse-ld=lld -Wl,--eh-frame-hdr a.s -o app",
				   section, instructions));
	scene->unwinder = unwinder_create(bench->pool);
	scene->registers[RIP] = at(scene, "work");
	walk(scene);
	return scene->end;
}

static void rules_that_would_take_much_memory_are_not_run(void **state)
{
	static const char *const sections[] = {".eh_frame", ".debug_frame"};
	static const struct {
		const char *instructions;
		bool is_run;
	} cases[] = {
		{".cfi_same_value 1023", true},
		{".cfi_same_value 1024", false},
		{".cfi_register 3, 1000000", false},
		{".cfi_escape 0x10, 0x80, 0x80, 0x40, 1, 0x30", false},
		{".rept 64; .cfi_remember_state; .endr", true},
		{".rept 65; .cfi_remember_state; .endr", false},
		{".rept 99; .cfi_remember_state; .cfi_restore_state; .endr", true},
	};

	for (size_t section = 0; section < COUNT_OF(sections); section++)
		for (size_t i = 0; i < COUNT_OF(cases); i++)
			assert_int_equal(end_after_instructions(*state, sections[section],
								cases[i].instructions) ==
						 UNWIND_COMPLETE,
					 cases[i].is_run);
}

static void x86_64_code_without_rules_is_walked_by_its_frame_pointer(void **state)
{
	struct scene *scene = x86_64_scene(*state, ".eh_frame");

	scene->registers[RIP] = JIT_CODE;
	scene->registers[RBP] = slot(1);
	scene->stack[1] = slot(4);
	scene->stack[2] = JIT_CODE + 9;
	scene->stack[5] = at(scene, "in_framed");
	expect_walk(scene, UNWIND_COMPLETE, JIT_CODE, JIT_CODE + 8, at(scene, "in_framed") - 1,
		    at(scene, "in_start") - 1);
	scene->registers[RBP] = 42;
	expect_walk(scene, UNWIND_NO_RULE, JIT_CODE);
}

static void x86_64_signal_frames_give_the_interrupted_instruction(void **state)
{
	struct scene *scene = x86_64_scene(*state, ".eh_frame");

	scene->registers[RIP] = at(scene, "leaving_framed");
	scene->stack[0] = at(scene, "sigreturn");
	scene->stack[1 + 5 + 15] = slot(40);
	scene->stack[1 + 5 + 16] = at(scene, "framed");
	scene->stack[40] = at(scene, "in_start");
	expect_walk(scene, UNWIND_COMPLETE, at(scene, "leaving_framed"), at(scene, "sigreturn"),
		    at(scene, "framed"), at(scene, "in_start") - 1);
}

static void x86_64_callers_are_skipped_outside_a_frame(void **state)
{
	struct scene *scene = x86_64_scene(*state, ".eh_frame");

	assert_true(unwind_skips_caller(scene->binary, at(scene, "framed")));
	assert_false(unwind_skips_caller(scene->binary, at(scene, "in_framed")));
	assert_true(unwind_skips_caller(scene->binary, at(scene, "leaving_framed")));
	assert_false(unwind_skips_caller(scene->binary, at(scene, "in_realigned")));
	assert_true(unwind_skips_caller(scene->binary, at(scene, "stub")));
	assert_false(unwind_skips_caller(scene->binary, at(scene, "in_start")));
	assert_false(unwind_skips_caller(scene->binary, 1));
}

static struct scene *arm64_scene(struct bench *bench, const char *section)
{
	struct scene *scene = scene_of(bench, "aarch64", "frames_arm64.s", section);

	scene->stack[70] = slot(74);
	scene->stack[71] = SIGNED(at(scene, "in_outer"));
	scene->stack[75] = SIGNED(at(scene, "in_start"));
	scene->registers[X29] = slot(70);
	scene->registers[LR] = at(scene, "in_middle");
	scene->registers[PC] = at(scene, "in_leaf");
	return scene;
}

static void arm64_uses_the_link_register_and_strips_signatures(void **state)
{
	static const char *const sections[] = {".eh_frame", ".debug_frame"};

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		struct scene *scene = arm64_scene(*state, sections[i]);

		for (int narrow = 0; narrow < 2; narrow++) {
			expect_walk(scene, UNWIND_COMPLETE, at(scene, "in_leaf"),
				    at(scene, "in_middle") - 1, at(scene, "in_outer") - 1,
				    at(scene, "in_start") - 1);
			scene->stack[71] |= (uint64_t)0x55 << 39;
		}
		assert_true(unwind_skips_caller(scene->binary, at(scene, "in_leaf")));
		assert_true(unwind_skips_caller(scene->binary, at(scene, "outer")));
		assert_false(unwind_skips_caller(scene->binary, at(scene, "in_outer")));
		assert_false(unwind_skips_caller(scene->binary, at(scene, "in_middle")));
		/* The link register is good for one step only. */
		scene->registers[LR] = at(scene, "in_leaf");
		expect_walk(scene, UNWIND_NO_RULE, at(scene, "in_leaf"), at(scene, "in_leaf") - 1);
	}
}

static void arm64_finds_its_way_back_from_code_without_rules(void **state)
{
	struct scene *scene = arm64_scene(*state, ".eh_frame");

	scene->registers[PC] = JIT_CODE;
	scene->registers[X29] = slot(2);
	scene->stack[2] = slot(74);
	scene->stack[3] = at(scene, "in_outer");
	expect_walk(scene, UNWIND_COMPLETE, JIT_CODE, at(scene, "in_outer") - 1,
		    at(scene, "in_start") - 1);
}

static void arm64_signal_frames_restore_the_link_register(void **state)
{
	struct scene *scene = arm64_scene(*state, ".eh_frame");

	memcpy(&scene->stack[39 + X29],
	       (uint64_t[]){0, at(scene, "in_start"), slot(80), at(scene, "leaf")},
	       4 * sizeof(uint64_t));
	scene->registers[LR] = at(scene, "sigreturn");
	expect_walk(scene, UNWIND_COMPLETE, at(scene, "in_leaf"), at(scene, "sigreturn"),
		    at(scene, "leaf"), at(scene, "in_start") - 1);
}

static void every_walk_ends_within_its_snapshot(void **state)
{
	walk_random_stacks(x86_64_scene(*state, ".eh_frame"));
	walk_random_stacks(arm64_scene(*state, ".eh_frame"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bench_test(x86_64_expressions_lead_to_the_outermost_frame),
		bench_test(rules_that_would_take_much_memory_are_not_run),
		bench_test(x86_64_code_without_rules_is_walked_by_its_frame_pointer),
		bench_test(x86_64_signal_frames_give_the_interrupted_instruction),
		bench_test(x86_64_callers_are_skipped_outside_a_frame),
		bench_test(arm64_uses_the_link_register_and_strips_signatures),
		bench_test(arm64_finds_its_way_back_from_code_without_rules),
		bench_test(arm64_signal_frames_restore_the_link_register),
		bench_test(every_walk_ends_within_its_snapshot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
