"""Names with a part that the JVM, V8, Go or rustc makes up."""
import os
import random

import pytest
from support import need, warning_codes
from support.jitdump import Runtime, sampled
from support.named_stacks import program_with
from support.workshop import run
from support.writer import Recording


def table(result):
    return {(row["symbol"], row["match"] == "pooled"):
            tuple(cell["samples"] for cell in row["sides"]) for row in result["rows"]}


@pytest.fixture
def jit_diff(perfq, tmp_path):
    return lambda old, new, *options: table(perfq.json(
        "diff", sampled(tmp_path / "old", old), sampled(tmp_path / "new", new), *options))


@pytest.mark.parametrize("old, new, shown", [
    ("long A$$Lambda$1/0x00007f87e4000a08.go(long)", "long A$$Lambda$1/0x00007f6bfc000c48.go(long)",
     "long A$$Lambda$1.go(long)"),
    ("void A$$Lambda$7/1831932724.run()", "void A$$Lambda$7/99.run()", "void A$$Lambda$7.run()"),
    ("void A$$Lambda/0x00007f87e4000a08.run()", "void A$$Lambda/0x00007f6bfc000a08.run()",
     "void A$$Lambda/0x000a08.run()"),
    ("JS:~hot /a.js:1:13", "JS:*hot /a.js:1:13", "JS:hot /a.js:1:13"),
    ("LazyCompile:*hot /a.js:1:13", "JS:^hot /a.js:1:13", "JS:hot /a.js:1:13"),
    ("JS:sum-3-liftoff", "JS:sum-3-turbofan", "JS:sum-3"),
])
def test_one_function_under_two_names(jit_diff, old, new, shown):
    assert jit_diff({old: 3}, {new: 4}) == {(shown, False): (3, 4)}


@pytest.mark.parametrize("name, old, new", [
    ("void A$$Lambda$%s.run()", 14, 15),
    ("void A.lambda$main$%s(int)", 0, 1),
    ("int jdk.proxy2.$Proxy%s.size()", 11, 9),
    ("Object jdk.internal.reflect.GeneratedMethodAccessor%s.invoke(Object)", 3, 12),
    ("void A$$EnhancerBySpringCGLIB$$%s.save()", "5f2c9a01", "d3e4b687"),
])
def test_a_renumbered_class_is_pooled(jit_diff, name, old, new):
    rows = jit_diff({name % old: 3}, {name % new: 4})
    assert rows == {((name % "*").replace("proxy2", "proxy*"), True): (3, 4)}


def test_shifted_numbers_make_no_false_pair(jit_diff):
    first, second, third = (f"void A$$Lambda${number}.run()" for number in (1, 2, 3))
    assert jit_diff({first: 50, second: 5}, {first: 0, second: 50, third: 5}) == {
        ("void A$$Lambda$*.run()", True): (55, 55)}


def test_lambdas_that_both_runs_have_stay_apart(jit_diff):
    first, second = (f"void A$$Lambda${number}.run()" for number in (1, 2))
    assert jit_diff({first: 9, second: 0}, {first: 0, second: 9}) == {
        (first, False): (9, 0), (second, False): (0, 9)}


@pytest.mark.parametrize("old, new", [
    ("void A$$Lambda$1.run()", "void B$$Lambda$1.run()"),
    ("void A$$Lambda$1.run()", "int A$$Lambda$2.get()"),
    ("void Sha1.update()", "void Sha256.update()"),
    ("JS:parse$1 /a.js:1:1", "JS:parse$2 /a.js:9:1"),
    ("JS: /a.js:1:1", "JS: /a.js:9:1"),
    ("RegExp:^a", "RegExp:a"),
])
def test_what_must_not_pair(jit_diff, old, new):
    assert jit_diff({old: 3}, {new: 4}) == {(old, False): (3, 0), (new, False): (0, 4)}


def test_one_runtime_does_not_make_two_programs_one_build(perfq, workshop, tmp_path):
    runtime = Runtime(tmp_path)
    code = runtime.process.map(workshop.compile("two_callers.c"))
    runtime.process.sample(code["main"], count=9).sample(runtime.load("hot"), count=9)
    data = runtime.write()
    assert not perfq.json("diff", data, data)["verdict"]["same_build"]


def test_the_tiers_of_a_function_are_one_row_but_for_perfs_rule(perfq, tmp_path):
    tiers = {f"JS:{mark}hot /a.js:1:13": count for mark, count in zip("~^+*", (1, 2, 3, 4))}
    data = sampled(tmp_path, {**tiers, "JS:** /a.js:5:1": 7})
    assert table(perfq.json("diff", data, data)) == {
        ("JS:hot /a.js:1:13", False): (10, 10), ("JS:* /a.js:5:1", False): (7, 7)}
    assert len(perfq.json("report", data, "--match", "name")["rows"]) == 5


def record_symbols(workshop, path, counts):
    """Samples a program without debug information: {symbol: samples}."""
    program = program_with(workshop, list(counts))
    recording = Recording()
    process = recording.process(100, "app")
    code = process.map(program.with_name("plain"), name=program)
    for index, count in enumerate(counts.values()):
        process.sample(code[f"f{index}"], count=count)
    return recording.write(path)


def legacy(name, number):
    return f"_ZN3app{len(name)}{name}17h{number ^ 0x0123456789abcdef:016x}E"


@pytest.fixture
def symbol_diff(perfq, workshop, tmp_path):
    def diff(old, new, *options):
        files = [record_symbols(workshop, tmp_path / f"{side}.data", symbols)
                 for side, symbols in enumerate((old, new))]
        return perfq.json("diff", *files, *options)
    return diff


def padded(count):
    """Unsampled functions, which give those after them other constants and so other code."""
    return {f"padding{index}": 0 for index in range(count)}


def test_instances_with_new_hashes_and_new_code_are_pooled(perfq, symbol_diff, tmp_path):
    result = symbol_diff({legacy("sum", 1): 5, legacy("sum", 2): 3},
                         {**padded(9), legacy("sum", 3): 4, legacy("sum", 4): 2})
    assert table(result) == {("app::sum", True): (8, 6)}
    assert "app::sum [pooled]" in perfq.run("diff", tmp_path / "0.data", tmp_path / "1.data").stdout


def test_instances_that_keep_their_hashes_are_not(symbol_diff):
    result = symbol_diff({legacy("sum", 1): 5, legacy("sum", 2): 0},
                         {**padded(9), legacy("sum", 1): 0, legacy("sum", 2): 2})
    assert sorted(tuple(cell["samples"] for cell in row["sides"]) for row in result["rows"]) == [
        (0, 2), (5, 0)]


def test_the_v0_copies_of_an_instance_are_one_function(symbol_diff):
    copy = "_RINvCs1_3app3sum{}ECs{}_4user".format
    result = symbol_diff({copy("h", 2): 1, copy("h", 3): 2, copy("h", 3) + ".warm": 4,
                          copy("m", 2): 9},
                         {**padded(9), copy("h", 4): 6, copy("m", 4): 8})
    assert table(result) == {("app::sum::<u8>", False): (7, 6), ("app::sum::<u32>", False): (9, 8)}


def test_bolts_warm_part_belongs_to_its_static_function(perfq, workshop, tmp_path):
    units = {"app.c": "work", "bolt-pseudo.o": "work.warm", "main.c": "main"}
    for unit, name in units.items():
        (tmp_path / f"{name}.s").write_text(
            f'.file "{unit}"\n.globl main\n.type {name},@function\n{name}: ret\n.size {name},1\n')
    recording = Recording()
    process = recording.process(100, "app")
    code = process.map(workshop.compile(*(tmp_path / f"{name}.s" for name in units.values()),
                                        cc="gcc", flags=["-g0"], output=tmp_path / "app"))
    process.sample(code["work"]).sample(code["work.warm"])
    (row,) = perfq.json("report", recording.write(tmp_path / "perf.data"))["rows"]
    assert row["symbol"] == "work"


@pytest.mark.parametrize("seed", range(8))
def test_auto_leaves_no_more_unpaired_than_name(symbol_diff, seed):
    """No hash is on both sides, so nothing here proves two namesakes different."""
    draw = random.Random(seed)

    def build():
        symbols = [legacy(name, draw.getrandbits(64))
                   for name in "abcdef" for _ in range(draw.randrange(5))]
        draw.shuffle(symbols)
        return {symbol: draw.randrange(4) for symbol in symbols}

    old, new = build(), build()
    auto, name = (symbol_diff(old, new, "--match", mode)["sides"] for mode in ("auto", "name"))
    for side in (0, 1):
        assert auto[side]["unpaired"] <= name[side]["unpaired"]


GO = """package main

var hooks []func(int) int

func main() {
    // MORE
    hooks = append(hooks, func(x int) int { return (x*7919+x>>3)%10007 - FACTOR })
    println(hooks[0](1))
}
"""
INSERTED = "hooks = append(hooks, func(x int) int { println(x); return len(hooks) })"


@pytest.mark.parametrize("factor", ["5", "x*x"])
def test_a_go_closure_below_a_new_one(perfq, workshop, tmp_path, factor):
    files = []
    for more, own, counts in (("", "5", [9]), (INSERTED, factor, [1, 8])):
        def make(folder):
            (folder / "main.go").write_text(GO.replace("// MORE", more).replace("FACTOR", own))
            run(need("go"), "build", "-o", "app", "main.go", cwd=folder,
                env={**os.environ, "GOCACHE": str(workshop.folder / "go-cache")})

        recording = Recording()
        process = recording.process(100, "app")
        code = process.map(workshop.once(("go closures", more, own), make) / "app")
        for number, count in enumerate(counts, 1):
            process.sample(code[f"main.main.func{number}"], count=count)
        files.append(recording.write(tmp_path / f"{len(files)}.data"))
    paired = {("main.main.func2", False): (9, 8), ("main.main.func1", False): (0, 1)}
    # An edited closure pairs only by its line, which Go gives from 1.20 on, in files that pair.
    allowed = [paired] + [{("main.main.func*", True): (9, 9)}] * (factor != "5")
    assert table(perfq.json("diff", *files)) in allowed


def test_shifted_closures_are_pooled_if_their_files_do_not_pair(perfq, workshop, tmp_path):
    """C with Go's names, as Go 1.19 gives its functions no line of declaration."""
    files = []
    for side, bodies in (("old", {"x * 7919 % 10007 - 5": 9}),
                         ("new", {"x ^ x << 9 ^ x >> 2": 1, "x * 7919 % 10007 - x * x": 8})):
        source = tmp_path / side / f"{side}.c"
        source.parent.mkdir()
        source.write_text("".join(f"int CLOSURE{number}(int x) {{ return {body}; }}\n"
                                  for number, body in enumerate(bodies, 1)))
        assembly = workshop.compile(source, flags=["-S", "-fPIC"], output=source.with_suffix(".s"))
        assembly.write_text(assembly.read_text().replace("CLOSURE", "main.main.func"))
        program = workshop.compile(assembly, cc="gcc", flags=["-shared"],
                                   output=source.with_name("app"))
        recording = Recording()
        process = recording.process(100, "app")
        code = process.map(program)
        for number, count in enumerate(bodies.values(), 1):
            process.sample(code[f"main.main.func{number}"], count=count)
        files.append(recording.write(tmp_path / f"{side}.data"))
    assert table(perfq.json("diff", *files)) == {("main.main.func*", True): (9, 9)}


def test_too_many_lookalikes_to_compare_is_said(perfq, workshop, tmp_path):
    files = []
    for side in "fg":
        source = tmp_path / f"{side}.c"
        source.write_text("int main(void) { return 0; }\n" + "".join(
            f"int to_{side}{i}(int x) {{ return x + {i}; }}\n"
            f"int {side}{i}(int x) {{ return to_{side}{i}(x) + 1; }}\n" for i in range(300)))
        (tmp_path / side).mkdir()
        recording = Recording()
        process = recording.process(100, "app")
        code = process.map(workshop.compile(
            source, flags=["-O0", "-g0", f"-Wl,--build-id=0x{ord(side):08x}"],
            output=tmp_path / side / "app"))
        for i in range(300):
            process.sample(code[f"{side}{i}"])
        files.append(recording.write(tmp_path / f"{side}.data"))
    assert "pairing-limit" in warning_codes(perfq.json("diff", *files))
