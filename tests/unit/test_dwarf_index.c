/* The index gives, for every address, what the debug information gives; and the walk what libdw
 * does. */
#include "tests/unit/built_binary.h"

#include "store/store.h"
#include "symbols/dwarf/index.h"
#include "symbols/dwarf/units.h"

#define C_FILES " -w $P/naming/main.c $P/naming/left/util.c $P/naming/right/util.c -o app"
#define CXX_FILES " $P/naming/shapes.cpp -o app"

static void assert_same_text(const char *a, const char *b)
{
	assert_string_equal(a ? a : "(none)", b ? b : "(none)");
}

static void assert_same_file(const struct source_file *a, const struct source_file *b)
{
	assert_same_text(a ? a->path : NULL, b ? b->path : NULL);
	if (!a || !b)
		return;
	assert_same_text(a->compilation_folder, b->compilation_folder);
	assert_int_equal(a->has_md5, b->has_md5);
	assert_memory_equal(a->md5, b->md5, sizeof(a->md5));
}

/* Each function of the one must stand for just one of the other. */
struct correspondence {
	struct idmap of_dwarf, of_index;
};

static void assert_same_function(struct correspondence *seen, const struct function *a,
				 const struct function *b)
{
	uint32_t fresh = (uint32_t)seen->of_dwarf.count;

	assert_int_equal(idmap_get_or_put(&seen->of_dwarf, (uintptr_t)a, fresh),
			 idmap_get_or_put(&seen->of_index, (uintptr_t)b, fresh));
	assert_same_text(a ? a->name : NULL, b ? b->name : NULL);
	if (!a || !b)
		return;
	assert_same_text(a->signature, b->signature);
	assert_same_text(a->unit, b->unit);
	assert_same_file(a->file, b->file);
	assert_same_file(a->lambda_file, b->lambda_file);
	assert_int_equal(a->line, b->line);
	assert_int_equal(a->lambda_line, b->lambda_line);
}

/* Returns how many inlined calls there are. */
static size_t compare_address(struct correspondence *seen, struct binary *binary,
			      struct dwarf_index *index, uint64_t address)
{
	SCRATCH_POOL(scratch, seen->of_dwarf.pool);
	uint32_t symbol = binary_symbol_at(binary, address);
	location_vec levels = {0};
	struct location outer = dwarf_index_locate(index, address, scratch, &levels);
	struct inline_chain chain;

	if (symbol != NO_ID)
		outer.function = dwarf_index_function_of_symbol(index, symbol);
	if (outer.function || outer.file || levels.count)
		vec_push(scratch, &levels, outer);
	functions_locate(binary, &address, 1, &chain);
	assert_int_equal(chain.depth, levels.count);
	for (size_t i = 0; i < levels.count; i++) {
		assert_same_function(seen, chain.levels[i].function, levels.items[i].function);
		assert_same_file(chain.levels[i].file, levels.items[i].file);
		assert_int_equal(chain.levels[i].line, levels.items[i].line);
	}
	assert_same_text(functions_unit_at(binary, address).name,
			 dwarf_index_unit_at(index, address).name);
	assert_same_text(functions_unit_at(binary, address).producer,
			 dwarf_index_unit_at(index, address).producer);
	return levels.count ? levels.count - 1 : 0;
}

static struct dwarf_index *index_of(struct bench *bench, struct binary *binary)
{
	store_configure(bench->folder, 1 << 30);
	dwarf_index_write(bench->pool, binary);
	struct dwarf_index *index = dwarf_index_read(bench->pool, binary);

	store_configure("", 0);
	return index;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void compare_children(struct die_walk *walk, Dwarf_Die *parent, size_t depth, bool *descend)
{
	die_each_child(child, parent)
	{
		assert_true(die_walk_next(walk, *descend));
		assert_ptr_equal(walk->die.addr, child.addr);
		assert_int_equal(walk->layout->tag, dwarf_tag(&child));
		assert_int_equal(walk->depth, depth);
		/* Any rule will do that leaves some children out. */
		*descend = dwarf_dieoffset(&child) % 4 != 0;
		if (*descend)
			compare_children(walk, &child, depth + 1, descend);
	}
}

static void compare_walks(struct pool *pool, struct binary *binary)
{
	struct units *units = units_open(pool, binary);

	vec_each (unit, &units->list) {
		struct die_walk walk = unit_walk(units, *unit, (*unit)->content);
		bool descend = true;

		compare_children(&walk, &(*unit)->content, 1, &descend);
		assert_false(die_walk_next(&walk, descend));
	}
}

static void check(struct bench *bench, const char *script)
{
	struct binary *binary = build_binary(bench, script);
	struct dwarf_index *index = index_of(bench, binary);
	struct correspondence seen = {{.pool = bench->pool}, {.pool = bench->pool}};
	const struct symbol *last = binary_symbol(binary, binary_symbol_count(binary) - 1);
	size_t inlined = 0, files, indexed_files;

	assert_non_null(index);
	for (uint64_t address = binary_symbol(binary, 0)->start - 8;
	     address < last->start + last->size + 8; address++)
		inlined += compare_address(&seen, binary, index, address);
	assert_true(inlined > 0);
	functions_source_files(bench->pool, binary, &files);
	dwarf_index_files(index, &indexed_files);
	assert_int_equal(files, indexed_files);
	compare_walks(bench->pool, binary);
}

static void gcc_builds_are_indexed(void **state)
{
	need_program("g++");
	check(*state, "gcc -O2 -g" C_FILES);
	check(*state, "gcc -O2 -gdwarf-2" C_FILES);
	check(*state, "gcc -O2 -g -gdwarf64" C_FILES);
	check(*state, "gcc -O2 -g -flto -flto-partition=max" C_FILES);
	check(*state, "gcc -O2 -g" C_FILES "; objcopy --strip-symbol main app");
	check(*state, "g++ -O2 -g -gz" CXX_FILES);
	check(*state, "g++ -O2 -gdwarf-4 -gz=zlib-gnu -fdebug-types-section" CXX_FILES);
}

static void clang_builds_are_indexed(void **state)
{
	need_program("clang++");
	check(*state, "clang -O2 -gline-tables-only" C_FILES);
	check(*state, "clang++ -O2 -g" CXX_FILES);
}

static void entries_that_dwz_moved_are_indexed(void **state)
{
	need_program("dwz");
	check(*state, "gcc -O2 -g" C_FILES "; cp app twin; dwz -m \"$PWD/common\" app twin");
}

static void a_unit_that_outruns_its_section_is_read_as_far_as_it_goes(void **state)
{
	need_program("g++");
	check(*state, "g++ -O2 -g" CXX_FILES "; objcopy --dump-section .debug_info=info app;"
		      "printf '\\177' | dd of=info bs=1 seek=2 conv=notrunc status=none;"
		      "objcopy --update-section .debug_info=info app");
}

static void split_units_are_not_indexed(void **state)
{
	assert_null(index_of(*state, build_binary(*state, "gcc -O2 -g -gsplit-dwarf" C_FILES)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bench_test(gcc_builds_are_indexed),
		bench_test(clang_builds_are_indexed),
		bench_test(entries_that_dwz_moved_are_indexed),
		bench_test(a_unit_that_outruns_its_section_is_read_as_far_as_it_goes),
		bench_test(split_units_are_not_indexed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
