"""Functions that look alike and are not, and the reverse. Each case is checked both ways round."""
import re
import subprocess

import pytest
from support import need
from support.workshop import run
from support.writer import Recording

HEAD = "typedef unsigned long word;\n#define KEEP __attribute__((noinline))\n"
SCRAMBLE = "x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9u + i;"
COLLATZ = "x = x & 1 ? 3 * x + 77 : x / 2 + (word)i * 1234567;"
MODULO = "x += (x << 7) % 1000003 - i;"
SQUARE = "x = ~x * x + 5;"
RUN = "template <class F> KEEP word run(F f, word x) { return f(x) + 1; }\n"


def function(name, statement, prefix="", parameter="word"):
    return (f"\n{prefix} KEEP word {name}({parameter} y)\n{{\n    word x = y;\n"
            f"    for (int i = 0; i < 9000; i++)\n        {statement}\n    return x;\n}}\n")


def main(*calls, first=""):
    body = "".join(f"    x += {call}{'' if '(' in call else '(x)'};\n" for call in calls)
    return (f"\nint main(int argc, char **argv)\n{{\n    word x = argc;\n{first}{body}"
            "    return x == (word)argv;\n}\n")


def closure(statement, space=" "):
    return (f"[](word x) KEEP {{{space}for (int i = 0; i < 9000; i++){space}{statement}{space}"
            f"return x;{space}}}")


def runs(*statements):
    return RUN + main(*("run(%s, x)" % closure(statement, "\n") for statement in statements))


def record(folder, files, command):
    """Samples the start of every function but main, without running the program."""
    compiler, *flags = command.split()
    if isinstance(files, str):
        files = {"app.cc" if "++" in compiler else "app.c": files}
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(HEAD + text)
    run(need(compiler), *flags, *files, "-o", "app", cwd=folder)
    recording = Recording()
    process = recording.process(100, "app")
    code = process.map(folder / "app")
    table = subprocess.check_output([need("nm"), "-S", folder / "app"], text=True)
    for start, name in re.findall(r"^(\w+) \w+ [tTW] (\S+)$", table, re.MULTILINE):
        if name not in ("main", "_start"):
            process.sample(code.at(int(start, 16)), period=10, count=20)
    return recording.write(folder / "perf.data")


def short_name(cell):
    """`run#2` for a template that takes the second lambda, `#2` for that lambda itself."""
    if not cell["present"]:
        return None
    counter = re.search(r"#(\d)|\$_(\d)", cell["symbol"])
    if not counter:
        return cell["symbol"]
    number = counter[1] or int(counter[2]) + 1
    return f"{'run' if cell['symbol'].startswith('run') else ''}#{number}"


@pytest.fixture
def pairs(perfq, tmp_path):
    """The pairs between two programs, as sorted (old, new, reason)."""
    def find(old, new, cc="gcc -O2 -g", new_cc=None):
        files = record(tmp_path / "old", old, cc), record(tmp_path / "new", new, new_cc or cc)
        forward, backward = (
            sorted((*map(short_name, row["sides"][::way]), row["match"])
                   for row in perfq.json("diff", *files[::way])["rows"] if row["match"])
            for way in (1, -1))
        assert forward == backward
        return forward

    return find


def without_reasons(found):
    return [pair[:2] for pair in found]


def test_short_functions_that_share_only_their_loop_do_not_pair(pairs):
    assert not pairs(function("reduce", MODULO) + main("reduce"),
                     function("square", SQUARE) + main("square"))


def test_short_functions_that_walk_one_array_do_not_pair(pairs):
    def source(name, statement):
        return (f"KEEP word {name}(char **data, word length)\n{{\n    word h = 0;\n"
                f"    for (word i = 0; i < length; i++)\n        {statement}\n    return h;\n}}\n"
                + main(f"{name}(argv, x)"))

    assert not pairs(source("total", "h += data[i][0];"),
                     source("largest", "if (data[i][0] > h) h = data[i][0];"))


def test_a_rename_pairs_although_a_statement_was_added(pairs):
    assert pairs(function("shake", SCRAMBLE) + main("shake"),
                 function("stir", f"{{ {SCRAMBLE} {MODULO} }}") + main("stir")) == [
        ("shake", "stir", "declaration")]


def test_a_rename_pairs_although_its_variables_were_renamed_too(pairs):
    renamed = re.sub(r"\bx\b", "state", function("stir", SCRAMBLE))
    assert pairs(function("shake", SCRAMBLE) + main("shake"),
                 re.sub(r"\bi\b", "round", renamed) + main("stir"), new_cc="gcc -O0 -g") == [
        ("shake", "stir", "declaration")]


def test_a_function_from_a_macro_is_not_judged_by_the_body_below_it(pairs):
    def source(name, statement):
        return ("#define DEFINE(f, s) KEEP word f(word x) { for (int i = 0; i < 99; i++) s "
                f"return x; }}\nDEFINE({name}, {statement})\n"
                + function("steady", SCRAMBLE) + main(name, "steady"))

    assert pairs(source("reduce", MODULO), source("square", SQUARE)) == [
        ("steady", "steady", "name")]


def call_chain(prefix, innermost):
    """`a` and `b` call each other, so that neither can be paired first."""
    return ("#include <stdlib.h>\nword NAME_b(word);\n"
            f"KEEP word NAME_c(word x) {{ return (word){innermost}((char *)x) * 77 + x; }}\n"
            "KEEP word NAME_a(word x) { return x < 9 ? x : NAME_b(x / 3) * 5 + x; }\n"
            "KEEP word NAME_b(word x) { return NAME_a(x - 1) ^ NAME_c(x); }\n"
            + main("NAME_a")).replace("NAME", prefix)


@pytest.mark.parametrize("build_id, reason", [("none", "code"), ("0x1234abcd", "address")])
def test_functions_renamed_together_pair_without_debug_information(pairs, build_id, reason):
    """A rename alone can leave the build-id as it was."""
    assert pairs(call_chain("old", "getenv"), call_chain("new", "getenv"),
                 f"gcc -O2 -Wl,--build-id={build_id}") == [
        (f"old_{letter}", f"new_{letter}", reason) for letter in "abc"]


def test_equal_code_that_ends_in_another_library_call_does_not_pair(pairs):
    assert not pairs(call_chain("old", "getenv"), call_chain("new", "mkdtemp"), "gcc -O2")


def test_a_renamed_function_pairs_although_its_callees_were_renamed_too(pairs):
    def source(caller, one, other):
        return (function(one, SCRAMBLE) + function(other, COLLATZ) + f"\nKEEP word {caller}(word x)"
                f"\n{{\n    return {one}(x) * {other}(x + 1);\n}}\n" + main(caller))

    found = pairs(source("both", "shake_bits", "long_walk"), source("two", "stir", "hail"))
    assert without_reasons(found) == [
        ("both", "two"), ("long_walk", "hail"), ("shake_bits", "stir")]


def test_two_copies_in_the_place_of_one_function_do_not_pair(pairs):
    assert not pairs(
        function("shake", SCRAMBLE) + main("shake"),
        function("left", SCRAMBLE) + function("right", SCRAMBLE) + main("left", "right"),
        cc="gcc -O2 -g -fno-ipa-icf")


def test_a_renamed_function_is_found_in_another_file_by_its_source(pairs):
    rest = function("walk", COLLATZ) + function("reduce", MODULO)
    found = pairs({"app.c": function("shake", SCRAMBLE) + rest + main("shake", "walk")},
                  {"app.c": "word stir(word);\n" + rest + main("stir", "walk"),
                   "mix.c": function("stir", SCRAMBLE)}, new_cc="gcc -O0 -g")
    assert ("shake", "stir", "code") in found


@pytest.mark.parametrize("statement, paired", [(SCRAMBLE, True), (COLLATZ, False)])
def test_a_static_of_another_file_pairs_only_if_it_moved_there(pairs, statement, paired):
    def tree(home, text):
        files = {f"{name}.c": (text if name == home else "#define helper(x) x\n")
                 + f"word {name}(word x) {{ return helper(x) + 1; }}\n" for name in "ab"}
        return {**files, "main.c": "word a(word), b(word);\n" + main("a", "b")}

    found = pairs(tree("a", function("helper", SCRAMBLE, "static")),
                  tree("b", function("helper", statement, "static")), cc="gcc -O1 -g")
    assert (("helper", "helper", "name") in found) == paired


def test_a_new_overload_does_not_pair_with_a_deleted_one(pairs):
    def source(statement, parameter):
        return (function("work", SCRAMBLE, parameter="int")
                + function("work", statement, parameter=parameter)
                + main("work(argc)", f"work(({parameter})x)"))

    assert len(pairs(source(COLLATZ, "double"), source(MODULO, "char"), cc="g++ -O2 -g")) == 1


def test_a_function_pairs_across_a_change_of_its_parameters(pairs):
    assert without_reasons(pairs(function("work", COLLATZ, parameter="int") + main("work"),
                                 function("work", MODULO) + main("work"), cc="g++ -O2 -g")) == [
        ("work", "work")]


def test_different_instances_of_a_template_do_not_pair(pairs):
    template = function("work", SCRAMBLE, "template <class T>", "T")
    assert not pairs(template + main("work<char>"), template + main("work<double>"),
                     cc="g++ -O2 -g")


def test_a_renamed_class_takes_its_methods_and_instances_along(pairs):
    def source(name):
        return (f"struct {name} {{" + function("get", SCRAMBLE) + "};\n"
                "template <class T> KEEP word use(word x) { return T().get(x) + 1; }\n"
                + main(f"use<{name}>"))

    assert pairs(source("Bag"), source("Table"), cc="g++ -O0 -g", new_cc="g++ -O1 -g") == [
        ("Bag::get", "Table::get", "declaration"), ("use<Bag>", "use<Table>", "declaration")]


@pytest.mark.parametrize("cc", ["g++ -O0 -g", "clang++ -O2 -g"])
def test_two_lambdas_on_one_line_keep_their_order(pairs, cc):
    two = f"    auto a = {closure(SCRAMBLE)}; auto b = {closure(COLLATZ)};\n"
    assert pairs(main("a", "b", first=two),
                 main("a", "b", "c", first=f"    auto c = {closure(MODULO)};\n" + two), cc) == [
        ("#1", "#2", "declaration"), ("#2", "#3", "declaration")]


def test_an_edited_lambda_does_not_pair_with_a_deleted_one_that_began_alike(pairs):
    found = pairs(runs(MODULO, SCRAMBLE), runs(SCRAMBLE).replace("9000", "27000"), "g++ -O2 -g")
    assert without_reasons(found) == [("#2", "#1"), ("run#2", "run#1")]


def test_another_lambda_on_the_line_of_a_deleted_one_does_not_pair(pairs):
    assert not pairs(main("a", first=f"    auto a = {closure(SCRAMBLE)};\n"),
                     main("b", first=f"    auto b = {closure(COLLATZ)};\n"), "g++ -O2 -g")


def test_without_dwarf_a_template_follows_the_lambda_that_it_takes(pairs):
    assert pairs(runs(SCRAMBLE, COLLATZ), runs(MODULO, SCRAMBLE, COLLATZ), "g++ -O2") == [
        ("#1", "#2", "code"), ("#2", "#3", "code"),
        ("run#1", "run#2", "code"), ("run#2", "run#3", "code")]


def test_lambdas_pair_between_gcc_and_clang(pairs):
    source = runs(SCRAMBLE, COLLATZ)
    assert without_reasons(pairs(source, source, "g++ -O2 -g", "clang++ -O2 -g")) == [
        (name, name) for name in ("#1", "#2", "run#1", "run#2")]


@pytest.mark.parametrize("new_cc", ["g++ -O2 -g", "g++ -O1 -g"])
def test_lambdas_and_their_templates_follow_a_renamed_class(pairs, new_cc):
    def source(name):
        return (f"struct {name} {{\n    word y;\n{function('mix', SCRAMBLE)}}};\n"
                f"template <class F> KEEP word run(F f, {name} o) {{ return f(o) * 3 + o.y; }}\n"
                + main(f"run([]({name} o) KEEP {{ return o.mix(o.y) + 7; }}, {name}{{x}})",
                       f"run([]({name} o) KEEP {{ return o.y / 77; }}, {name}{{x}})"))

    assert without_reasons(pairs(source("Order"), source("Sale"), "g++ -O2 -g", new_cc)) == [
        ("#1", "#1"), ("#2", "#2"), ("Order::mix", "Sale::mix"), ("run#1", "run#1"),
        ("run#2", "run#2")]


def test_instances_that_differ_only_after_many_arguments_do_not_pair(pairs):
    def source(last):
        return ("template <class... T> KEEP word sum(word x) { return x * (sizeof(T) + ...); }\n"
                + main(f"sum<{'int, ' * 40}{last}>(x)"))

    assert not pairs(source("char"), source("double"), "g++ -std=c++17 -O2 -g")


def overloads(called, space=""):
    """Only the one that is called has any code."""
    return (space + function("work", SCRAMBLE, "inline", "int") +
            function("work", COLLATZ, "inline", "char *").replace("= y", "= (word)y") +
            main(called))


@pytest.mark.parametrize("space", ["", "\n" * 9], ids=["in place", "moved"])
def test_two_overloads_that_both_sources_have_do_not_pair(pairs, space):
    assert not pairs(overloads("work(argc)"), overloads("work(*argv)", space), "g++ -O2 -g")


def test_a_function_pairs_although_it_moved_and_its_parameters_changed(pairs):
    assert pairs(function("work", SCRAMBLE, parameter="int") + main("work"),
                 "\n" * 9 + function("work", COLLATZ) + main("work"), "g++ -O2 -g") == [
        ("work", "work", "name")]


def test_instances_for_a_type_and_for_its_pointer_do_not_pair(pairs):
    def source(argument):
        return ("template <class T> KEEP word scale(word x) { return x * sizeof(T) + 1; }\n"
                + main(f"scale<{argument}>(x)"))

    assert not pairs(source("short"), source("short *"), "g++ -O2 -g")


@pytest.mark.parametrize("template, call", [
    ("struct Scale { template <class T> KEEP word operator()(T x) { return x * sizeof(T); } };",
     "Scale()((TYPE)x)"),
    ("template <class T> inline __attribute__((always_inline)) word scale(word x)\n"
     "{ return [](word y) KEEP { return y * sizeof(T) + 1; }(x); }", "scale<TYPE>(x)")],
    ids=["call operator", "lambda"])
def test_what_is_called_inside_two_instances_does_not_pair(pairs, template, call):
    old, new = (template + main(call.replace("TYPE", name)) for name in ("short", "long"))
    assert not pairs(old, new, "g++ -O2 -g")
