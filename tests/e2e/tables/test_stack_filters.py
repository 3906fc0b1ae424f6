"""--focus, --ignore, --context and --max-stack."""
import pytest

from support import warning_codes
from support.stacks import STACKS, Stacks, chains


@pytest.fixture
def stacks(workshop, tmp_path):
    return Stacks(workshop, tmp_path)


def samples(result, side=0, member="samples"):
    return {row["symbol"]: row["sides"][side][member] for row in result["rows"]}


@pytest.mark.parametrize("options, expected", [
    ("--focus ^b$", {"leaf": 35, "b": 5}),
    ("--focus ^(a|c)$", {"leaf": 55, "a": 10, "c": 6, "b": 5}),
    ("--ignore ^(a|c)$", {"leaf": 20, "main": 4}),
    ("--focus ^b$ --ignore ^a$", {"leaf": 20, "b": 5}),
    ("--context a", {"leaf": 55}),
    ("--context b;a", {"leaf": 15}),
    ("--context main", {"a": 10, "c": 6}),
    ("--context ^main;a", {"leaf": 40}),
    ("--context ^a", {}),
    ("--context ^", {"main": 4}),
    ("--max-stack 2 --focus main", {"main": 4, "a": 10, "c": 6}),
])
def test_report(perfq, stacks, options, expected):
    assert samples(perfq.json("report", stacks(STACKS), *options.split())) == expected


@pytest.mark.parametrize("options, expected", [
    ("--focus ^c$", {"main;c": 6, "main;c;b": 5}),
    ("--ignore leaf|^c", {"main": 4, "main;a": 10}),
    ("--context b", {"main;b;leaf": 20, "main;b;a;leaf": 15}),
    ("--max-stack 2", {"main": 4, "main;a": 10, "a;leaf": 55, "b;leaf": 20, "main;c": 6, "c;b": 5}),
])
def test_callchains(perfq, stacks, options, expected):
    assert dict(chains(perfq.json("callchains", stacks(STACKS), *options.split()))) == expected


def test_inclusive_rows_under_a_context_are_its_callees(perfq, stacks):
    result = perfq.json("report", stacks(STACKS), "--children", "--context", "main")
    assert samples(result, member="children_samples") == {"a": 50, "b": 35, "c": 11}


def test_a_context_that_overlaps_itself(perfq, stacks):
    recording = stacks({"main;a;a;a;b;leaf": 3, "main;a;b;leaf": 5, "a;a;b;a;a;b;c": 7})
    assert samples(perfq.json("report", recording, "--context", "a;a;b")) == {"leaf": 3, "c": 7}


def test_shares_are_of_the_whole_unless_relative(perfq, stacks):
    ask = "report", stacks(STACKS), "--focus", "^b$"
    assert samples(perfq.json(*ask), member="share")["leaf"] == 35
    assert samples(perfq.json(*ask, "--percentage", "relative"), member="share")["leaf"] == 87.5


def test_two_contexts_of_one_file(perfq, stacks):
    result = perfq.json("diff", stacks(STACKS), "--old-context", "a", "--new-context", "b")
    assert (samples(result, 0), samples(result, 1)) == ({"leaf": 55}, {"leaf": 20})


def test_filters_see_inlined_functions(perfq, workshop):
    recording = workshop.record(workshop.compile("calls.c"), 200,
                                options=["--call-graph", "dwarf,1024"])
    under_c = samples(perfq.json("report", recording, "--focus", "^c$"))["leaf"]
    assert samples(perfq.json("report", recording, "--focus", "folded"))["leaf"] == under_c
    assert samples(perfq.json("report", recording, "--children", "--context", "folded"),
                   member="children_samples")["b"] >= under_c


def test_mistakes(perfq, stacks):
    recording = stacks(STACKS)
    assert "focus" in perfq.fails("report", recording, "--focus", "(")
    assert {"unknown-symbol", "nothing-selected"} <= warning_codes(
        perfq.json("callchains", recording, "--context", "nobody"))


@pytest.mark.parametrize("frames, cut", [(126, False), (127, True)])
def test_the_kernels_depth_limit(perfq, stacks, frames, cut):
    result = perfq.json("callchains", stacks({";".join(["a"] * frames): 1}))
    assert ("cut-stacks" in warning_codes(result)) == cut
