"""`perfq annotate`: one function's lines and instructions, for all calls or some."""
import csv
import random
import re
from collections import Counter

import pytest

from support import need, warning_codes
from support.annotated import TEXT, Build, costs, line_named, named, two_callers
from support.elf import Elf
from support.workshop import run
from support.writer import Recording


@pytest.fixture
def build(workshop, tmp_path):
    return Build(workshop, tmp_path / "old")


def annotate(perfq, build, symbol, *options):
    return perfq.json("annotate", build.record(), "--symbol", symbol, *options)


def by_address(result, side=0):
    return costs([{**row, "line": int(row["address"], 16)} for row in result["instructions"]], side)


def test_a_call_carries_its_callees(perfq, build):
    result = annotate(perfq, build, "middle")
    expected = {"middle-calls": (0, 8), "middle-own": (7, 7)}
    assert costs(result["lines"]) == named(expected)
    assert by_address(result) == {build.instruction(name)[0]: expected[name] for name in expected}
    first = line_named("middle-calls") - 2
    assert [row["text"] for row in result["lines"]] == TEXT.split("\n")[first - 1:first + 4]


def test_inlined_lines_and_the_cold_part_belong_to_the_function(perfq, build):
    result = annotate(perfq, build, "leaf")
    assert costs(result["lines"]) == named({"leaf": (7, 7), "inlines": (0, 3), "store": (3, 3)})
    assert [row["line"] for row in result["lines"] if row.get("inlined")] == [line_named("store")]
    assert [piece["symbol"] for piece in result["pieces"]] == ["leaf", "leaf.cold"]
    assert any("abort" in row["text"] for row in result["instructions"])


def test_a_function_that_is_only_inlined(perfq, build):
    result = annotate(perfq, build, "store", "--context", "middle;leaf")
    assert costs(result["lines"]) == named({"store": (3, 3)})
    assert [(piece["symbol"], piece["host"]) for piece in result["pieces"]] == [("leaf", True)]
    assert {row["line"] for row in result["instructions"]} == {line_named("store")}


@pytest.mark.parametrize("context, expected", [
    ("", {"recurses": (0, 11), "descend-own": (11, 11)}),
    ("main", {"recurses": (0, 11)}),
    ("^main;descend;descend;descend", {"descend-own": (11, 11)}),
    ("middle", {}),
])
def test_recursion(perfq, build, context, expected):
    result = annotate(perfq, build, "descend", *(["--context", context] if context else []))
    assert costs(result["lines"]) == named(expected)


def test_a_sample_on_a_recursive_call_counts_once(perfq, build):
    recording = build.record([(["recurses", "recurses", "main-descend"], 4)])
    result = perfq.json("annotate", recording, "-s", "descend")
    assert by_address(result) == {build.instruction("recurses")[0]: (4, 4)}


@pytest.mark.parametrize("seed", range(4))
def test_contexts_add_up_to_the_plain_annotation(perfq, build, seed):
    """Under recursion a sample lies in several contexts, so then only self cost adds up."""
    chance, recursive = random.Random(seed), seed % 2
    calls = {"other": "other-calls", "descend": "recurses", "main": "main-other",
             **({"middle": "middle-calls"} if recursive else {})}

    def stack():
        inner = chance.choice([["middle-own"], ["middle-calls"], ["leaf", "middle-calls"]])
        return inner + chance.choices(list(calls.values()), k=chance.randrange(5))

    recording = build.record([(stack(), chance.randrange(1, 9)) for _ in range(60)])

    def figures(*options):
        result = perfq.json("annotate", recording, "-s", "middle", *options)
        return Counter({(kind, key, which): pair[which] for which in range(2 - recursive)
                        for kind, table in enumerate([costs(result["lines"]), by_address(result)])
                        for key, pair in table.items()})

    parts = [figures("--context", context) for context in ["^", *calls]]
    assert all(+part for part in parts)
    assert sum(parts, Counter()) == +figures()


def test_two_builds_pair_by_line_and_keep_their_instructions(perfq, workshop, build, tmp_path):
    text = "\n\n\n" + TEXT.replace("sink = 2;", "sink = 2 * x;")
    new = Build(workshop, tmp_path / "new", text)
    sides = build.record(), new.record([(["middle-own"], 70)])
    result = perfq.json("annotate", *sides, "-s", "middle")
    assert costs(result["lines"]) == named({"middle-calls": (0, 8), "middle-own": (7, 7)}, text)
    assert costs(result["lines"], 1) == named({"middle-own": (70, 70)}, text)
    assert [piece["in_sides"] for piece in result["pieces"]] == [[0], [1]]
    assert by_address(result, 1) == {new.instruction("middle-own")[0]: (70, 70)}
    shown = perfq.run("annotate", *sides, "-s", "middle").stdout
    assert re.search(r"was +sink = 2;.*\n.* edited +sink = 2 \* x;", shown)


def test_two_runs_of_one_build_share_their_instructions(perfq, build):
    result = perfq.json("annotate", build.record(), build.record(name="b.data"), "-s", "middle")
    assert [piece["in_sides"] for piece in result["pieces"]] == [[0, 1]]
    assert by_address(result, 0) == by_address(result, 1) != {}


def test_without_source(perfq, build):
    build.source.unlink()
    result = annotate(perfq, build, "middle")
    assert costs(result["lines"]) == named({"middle-calls": (0, 8), "middle-own": (7, 7)})
    assert "missing-source" in warning_codes(result)


@pytest.mark.parametrize("strip, symbol, warning, samples", [
    ("--strip-debug", "middle", "no-lines", 7), ("--strip-all", "[app]", "missing-code", 28)])
def test_stripped_code(perfq, build, strip, symbol, warning, samples):
    run(need("strip"), strip, build.binary)
    result = annotate(perfq, build, symbol)
    assert costs(result["lines"])[None][0] == samples and warning in warning_codes(result)
    address = build.instruction("middle-own")[0]
    assert by_address(result)[address] == (7, 7)
    assert hex(address) in perfq.run("annotate", build.record(), "-s", symbol).stdout


def test_jit_code_has_addresses_alone(perfq, tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp" / "perf-4190001.map").write_text("7000000 100 hot_loop\n")
    recording = Recording()
    task = recording.process(4190001, "node")
    task.map_range("//anon", 0x7000000)
    task.sample(0x7000020, 1000, 2).sample(0x7000010, 1000, 3)
    result = perfq.json("annotate", recording.write(tmp_path / "perf.data"), "-s", "hot_loop",
                        "--symfs", tmp_path)
    assert list(by_address(result).items()) == [(0x7000010, (3, 3)), (0x7000020, (2, 2))]
    assert "missing-code" in warning_codes(result)


def test_avx512_routines_of_the_c_library(perfq, workshop, tmp_path):
    app = workshop.compile("annotated.c", flags=["-static"], name="static")
    if "__strlen_evex" not in Elf(app).symbols:
        pytest.skip("needs glibc for x86-64")
    listing = run(need("objdump"), "--disassemble=__strlen_evex", "--no-show-raw-insn", app)
    theirs = {int(at, 16): word for at, word in re.findall(r" ([0-9a-f]+):\t(\S+)", listing)}
    masked = next(at for at, word in theirs.items() if word == "kmovd")
    recording = Recording()
    task = recording.process(10, "app")
    task.sample(task.map(app).at(masked), 1000, 2)
    result = perfq.json("annotate", recording.write(tmp_path / "perf.data"), "-s", "__strlen_evex")
    ours = {int(row["address"], 16): row["text"] for row in result["instructions"]}
    assert ours.keys() == theirs.keys() and ours[masked].startswith("kmovd")
    assert by_address(result) == {masked: (2, 2)}


def test_names_that_do_not_say_which(perfq, cases):
    recording = cases("statics").new
    assert "helper@other.c" in perfq.fails("annotate", recording, "-s", "helper")
    assert "`lookup`" in perfq.fails("annotate", recording, "-s", "looku")
    result = perfq.json("annotate", recording, "-s", "helper@other.c")
    assert len(result["pieces"]) == 1 and result["lines"][0]["file"].endswith("other.c")


def test_formats(perfq, build):
    def show(*options):
        return perfq.run("annotate", build.record(), "-s", "leaf", *options).stdout

    assert "/* cold */" in show("--all") and "/* cold */" not in show("--around", 0)
    assert [line.split(": ")[0] for line in show("--format", "quickfix").splitlines()] == [
        f"old/annotated.c:{line_named(name)}" for name in ("leaf", "store", "inlines")]
    for options in [], ["--no-source"]:
        table = list(csv.DictReader(show("--format", "csv", *options).splitlines()))
        assert sum(int(row["samples"]) for row in table) == 10
        assert ("address" in table[0]) == bool(options)
    assert "| Children | Self |" in show("--format", "markdown")


@pytest.mark.parametrize("context, word", [("reader", "decode"), ("writer", "encode")])
def test_case_callers(perfq, cases, context, word):
    result = perfq.json("annotate", *cases("callers"), "-s", "codec", "--context", context)
    (hot,) = [row for row in result["lines"]
              if row["sides"][0]["present"] and re.search(r"/\* ..code \*/", row["text"])]
    assert f"/* {word} */" in hot["text"]
    assert (hot["sides"][1]["delta"] > 0) == (context == "reader")


def test_a_long_comparison_is_shortened_to_the_lines_around_its_changes(perfq, workshop, tmp_path):
    text = TEXT.replace("\tsink = 2;", "\tsink = 3;\n" * 20 + "\tsink = 2;")
    build = Build(workshop, tmp_path / "app", text)
    files = [build.record(two_callers(count), name=f"{count}.data") for count in (100, 900)]
    params = {"sides": [{"files": [file]} for file in files], "symbol": "middle"}
    whole = perfq.call("annotate", params)
    rows = len(whole["lines"]) + whole["count"]
    assert perfq.call("annotate", params, shorten_above=rows) == whole

    short = perfq.call("annotate", params, shorten_above=rows - 1)
    (changed,) = [number for number, row in enumerate(whole["lines"])
                  if row["sides"][1]["children_significant"]]
    assert short["lines"] == whole["lines"][max(changed - 2, 0):changed + 3]
    assert short["instructions"] == []
    assert short["shortened"] == {"largest_children_period": 900_000}
    unchanged = {**params, "sides": params["sides"][:1] * 2}
    assert "shortened" not in perfq.call("annotate", unchanged, shorten_above=0)


def test_only_cells_without_samples_are_made_short(perfq, build):
    params = {"sides": [{"files": [build.record()]}], "symbol": "middle"}
    whole = perfq.call("annotate", params)["instructions"]
    short = perfq.call("annotate", params, short_empty_cells=True)["instructions"]
    empty = [{"present": False, "samples": 0, "period": 0, "share": 0}]
    assert short != whole
    assert short == [row if row["sides"][0]["present"] else {**row, "sides": empty}
                     for row in whole]
