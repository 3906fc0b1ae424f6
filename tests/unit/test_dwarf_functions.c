/* Which symbols and inlined copies are one function, in programs as compilers really build them. */
#include "tests/unit/built_binary.h"

#include "base/vec.h"
#include "symbols/dwarf/functions.h"

/* Every distinct function of a binary, and how it occurs. */
struct sighting {
	const struct function *function;
	bool inlined, out_of_line;
};

struct census {
	VEC(struct sighting) list;
	VEC(struct location) innermost;
};

static void note(struct pool *pool, struct census *census, const struct function *function,
		 bool inlined)
{
	vec_each (seen, &census->list) {
		if (seen->function == function) {
			seen->inlined |= inlined;
			seen->out_of_line |= !inlined;
			return;
		}
	}
	vec_push(pool, &census->list, (struct sighting){function, inlined, !inlined});
}

/* Of the symbols whose names have `part` in them. */
static struct census census_of(struct pool *pool, struct binary *binary, const char *part)
{
	struct census census = {0};

	for (uint32_t i = 0; i < binary_symbol_count(binary); i++) {
		const struct symbol *symbol = binary_symbol(binary, i);

		for (uint64_t address = symbol->start;
		     strstr(symbol->linkage_name, part) && address < symbol->start + symbol->size;
		     address++) {
			struct inline_chain chain;

			functions_locate(binary, &address, 1, &chain);
			assert_ptr_equal(chain.levels[chain.depth - 1].function,
					 functions_of_symbol(binary, i));
			vec_push(pool, &census.innermost, chain.levels[0]);
			for (uint32_t level = 0; level < chain.depth; level++)
				note(pool, &census, chain.levels[level].function,
				     level + 1 < chain.depth);
		}
	}
	return census;
}

static size_t count_named(const struct census *census, const char *name)
{
	size_t count = 0;

	vec_each (seen, &census->list)
		count += strcmp(seen->function->name, name) == 0;
	return count;
}

static const struct sighting *the_one(const struct census *census, const char *signature)
{
	const struct sighting *found = NULL;

	vec_each (seen, &census->list) {
		if (strcmp(seen->function->signature, signature) == 0) {
			assert_null(found);
			found = seen;
		}
	}
	if (found)
		return found;
	fail_msg("no function %s", signature);
	abort();
}

/* `compile` is a compiler with its options, and `then` runs after the link. */
static struct binary *build_c(struct bench *bench, const char *compile, const char *then)
{
	return build_binary(bench, pool_printf(bench->pool,
					       "for f in main left/util right/util; do "
					       "%s -w -c \"$P/naming/$f.c\" -o ${f%%/*}.o; done; "
					       "%s -w *.o -o app 2>/dev/null; %s",
					       compile, compile, then));
}

static struct census check_c(struct bench *bench, const char *compile, const char *then)
{
	struct census census = census_of(bench->pool, build_c(bench, compile, then), "");
	const struct function *stir = the_one(&census, "stir")->function;
	const struct function *cloned = the_one(&census, "cloned")->function;
	size_t left = 0, right = 0, multiplying = 0;

	assert_true(ends_with(stir->file->path, "/naming/shared.h"));
	assert_int_equal(stir->line, 12);
	assert_string_equal(stir->unit, "shared.h");
	assert_string_equal(cloned->name, "cloned");
	assert_string_equal(cloned->unit, "main.c");
	assert_null(the_one(&census, "main")->function->unit);
	vec_each (seen, &census.list) {
		if (strcmp(seen->function->name, "helper") != 0)
			continue;
		left += ends_with(seen->function->file->path, "/naming/left/util.c");
		right += ends_with(seen->function->file->path, "/naming/right/util.c");
	}
	assert_true(left == 1 && right == 1);
	vec_each (level, &census.innermost)
		multiplying +=
			level->function == stir && level->file == stir->file && level->line == 14;
	assert_true(multiplying > 0);
	return census;
}

static void gcc_builds_give_the_same_functions(void **state)
{
	check_c(*state, "gcc -O0 -g", "");
	check_c(*state, "gcc -O2 -g1", "");
	check_c(*state, "gcc -O2 -gdwarf-4 -gz", "");
	check_c(*state, "gcc -O3 -g -flto -flto-partition=max", "");
	check_c(*state, "gcc -O2 -g -gsplit-dwarf", "");
	check_c(*state, "gcc -O2 -gdwarf-4 -gsplit-dwarf", "");
}

static void clang_builds_give_the_same_functions(void **state)
{
	need_program("clang");
	need_program("ld.lld");
	struct census census = check_c(*state, "clang -O2 -g -fuse-ld=lld -flto=thin", "");

	assert_true(the_one(&census, "stir")->function->file->has_md5);
	check_c(*state, "clang -O2 -g -fuse-ld=lld -flto", "");
	check_c(*state, "clang -O2 -g -gsplit-dwarf -fno-split-dwarf-inlining", "");
	check_c(*state, "clang -O2 -g -gsplit-dwarf=single -fno-split-dwarf-inlining", "");
}

static void a_package_of_split_units_is_read(void **state)
{
	need_program("clang");
	need_program("llvm-dwp");
	check_c(*state, "clang -O2 -g -gsplit-dwarf", "llvm-dwp -e app -o app.dwp; rm *.dwo");
	check_c(*state, "gcc -O2 -gdwarf-4 -gsplit-dwarf", "llvm-dwp -e app -o app.dwp; rm *.dwo");
}

static void entries_that_dwz_moved_are_found(void **state)
{
	need_program("dwz");
	check_c(*state, "gcc -O2 -g", "cp app twin; dwz -m \"$PWD/common\" app twin");
}

static void a_fifo_in_place_of_a_debug_file_is_not_opened(void **state)
{
	struct bench *bench = *state;

	need_program("dwz");
	struct binary *binaries[] = {
		build_c(bench, "gcc -O2 -g -gsplit-dwarf", "rm left.dwo; mkfifo left.dwo app.dwp"),
		build_c(bench, "gcc -O2 -g",
			"cp app twin; dwz -m \"$PWD/common\" app twin; rm common; mkfifo common"),
	};

	for (size_t i = 0; i < COUNT_OF(binaries); i++) {
		struct inline_chain chain;

		functions_locate(binaries[i], &symbol_named(binaries[i], "left")->start, 1, &chain);
		assert_string_equal(chain.levels[0].function->name, "left");
		assert_in_range(chain.levels[0].line, 10, 13);
	}
}

static void dropped_code_lends_its_lines_to_no_other(void **state)
{
	struct census census =
		check_c(*state, "gcc -O2 -g -ffunction-sections -Wl,--gc-sections", "");

	assert_int_equal(count_named(&census, "never_called"), 0);
	vec_each (level, &census.innermost)
		if (level->file && ends_with(level->file->path, "main.c"))
			assert_not_in_range(level->line, 38, 41);
}

static void an_alias_names_the_inlined_copies_too(void **state)
{
	struct census census = check_c(*state, "gcc -O2 -g", "");
	const struct sighting *aliased = the_one(&census, "public_name");

	assert_true(aliased->inlined && aliased->out_of_line);
	assert_int_equal(count_named(&census, "inner_name"), 0);
}

static void symbols_alone_fold_clones_and_keep_statics_apart(void **state)
{
	static const char *const compilers[] = {"gcc -O2", "gcc -O2 -flto -flto-partition=max"};
	struct bench *bench = *state;

	for (size_t i = 0; i < COUNT_OF(compilers); i++) {
		struct binary *binary = build_c(bench, compilers[i], "");
		struct census census = census_of(bench->pool, binary, "");

		assert_false(functions_have_lines(binary));
		assert_int_equal(count_named(&census, "helper"), 2);
		assert_null(the_one(&census, "cloned")->function->file);
	}
}

static void line_tables_alone_join_a_function_and_its_inlined_copy(void **state)
{
	struct bench *bench = *state;

	need_program("clang");
	struct binary *binary = build_binary(
		bench, "echo 'static int f(int x) { return x * x + 7; } int (*volatile p)(int) = f;"
		       "int main(int n, char **v) { return p(f(n)); }' >a.c;"
		       "clang -O2 -gline-tables-only a.c -o app");
	struct census census = census_of(bench->pool, binary, "");

	assert_true(the_one(&census, "f")->inlined && the_one(&census, "f")->out_of_line);
}

static struct census cxx_census(struct bench *bench, const char *compile)
{
	const char *script =
		pool_printf(bench->pool, "%s \"$P/naming/shapes.cpp\" -o app", compile);

	return census_of(bench->pool, build_binary(bench, script), "");
}

static void check_cxx(const struct census *census)
{
	static const char *const signatures[] = {
		"outer::work(int)",
		"outer::work(double)",
		"(anonymous namespace)::counter::counter(unsigned long)",
		"(anonymous namespace)::counter::peek()",
		"(anonymous namespace)::counter::peek() const",
		"scaled<long, 3u, true, (colour)1, char, double>(long, char, double)",
		"scaled<short, 4u, false, (colour)0>(short)",
		"stir(unsigned long)",
	};
	size_t lambda_lines = 0;

	for (size_t i = 0; i < COUNT_OF(signatures); i++)
		assert_non_null(the_one(census, signatures[i])->function->file);
	the_one(census, "(anonymous namespace)::counter::operator<((anonymous namespace)::counter "
			"const&) const");
	assert_int_equal(count_named(census, "outer::work"), 3);
	vec_each (seen, &census->list) {
		if (starts_with(seen->function->name, "apply<")) {
			assert_int_equal(seen->function->line, 71);
			assert_ptr_equal(seen->function->lambda_file, seen->function->file);
			lambda_lines += seen->function->lambda_line;
		}
	}
	assert_int_equal(lambda_lines, 80 + 81);
}

/* Without optimisation all have symbols, whose names come from the demangler and not from us. */
static void an_inlined_cxx_function_is_named_as_its_symbol_would_be(void **state)
{
	need_program("g++");
	struct census plain = cxx_census(*state, "g++ -O0 -g");
	struct census fast = cxx_census(*state, "g++ -O2 -g");
	const struct function *second =
		the_one(&fast, "main::{lambda(unsigned long)#2}::operator()(unsigned long) const")
			->function;
	size_t compared = 0;

	check_cxx(&plain);
	check_cxx(&fast);
	assert_true(second->line == 81 && second->lambda_line == 81);
	vec_each (seen, &fast.list) {
		if (!seen->function->unit || !seen->function->file)
			continue;
		const char *from_symbol =
			the_one(&plain, seen->function->signature)->function->name;

		/* libiberty cannot demangle a name that holds a `requires` expression. */
		if (starts_with(from_symbol, "_Z"))
			continue;
		assert_string_equal(from_symbol, seen->function->name);
		compared += !seen->out_of_line;
	}
	assert_true(compared > 50);
}

static void clang_spells_cxx_functions_as_gcc_does(void **state)
{
	need_program("clang++");
	struct census census = cxx_census(*state, "clang++ -O1 -g");

	check_cxx(&census);
}

static struct census rust_census(struct bench *bench, const char *options)
{
	const char *script =
		pool_printf(bench->pool, "rustc -O %s \"$P/naming/generics.rs\" -o app", options);

	return census_of(bench->pool, build_binary(bench, script), "8generics");
}

static void rust_instances_stay_apart_under_both_manglings(void **state)
{
	static const char *const options[] = {"-g", "-g -Csymbol-mangling-version=v0"};

	need_program("rustc");
	for (size_t i = 0; i < COUNT_OF(options); i++) {
		struct census census = rust_census(*state, options[i]);

		assert_int_equal(the_one(&census, "generics::sum<u8>")->function->line, 9);
		assert_null(the_one(&census, "generics::sum<u32>")->function->unit);
		assert_int_equal(the_one(&census, "generics::main::{closure#1}")->function->line,
				 21);
		assert_int_equal(the_one(&census, "generics::apply<generics::main::{closure#0}>")
					 ->function->lambda_line,
				 20);
	}
	struct census bare = rust_census(*state, "");

	assert_int_equal(count_named(&bare, "generics::sum") +
				 count_named(&bare, "generics::sum::<u8>") +
				 count_named(&bare, "generics::sum::<u32>"),
			 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bench_test(gcc_builds_give_the_same_functions),
		bench_test(clang_builds_give_the_same_functions),
		bench_test(a_package_of_split_units_is_read),
		bench_test(entries_that_dwz_moved_are_found),
		bench_test(a_fifo_in_place_of_a_debug_file_is_not_opened),
		bench_test(dropped_code_lends_its_lines_to_no_other),
		bench_test(an_alias_names_the_inlined_copies_too),
		bench_test(symbols_alone_fold_clones_and_keep_statics_apart),
		bench_test(line_tables_alone_join_a_function_and_its_inlined_copy),
		bench_test(an_inlined_cxx_function_is_named_as_its_symbol_would_be),
		bench_test(clang_spells_cxx_functions_as_gcc_does),
		bench_test(rust_instances_stay_apart_under_both_manglings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
