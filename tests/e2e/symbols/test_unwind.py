"""Stacks that are unwound from `--call-graph dwarf` recordings agree with `perf script`."""
from collections import Counter

import pytest

from support import warning_codes
from support.report import is_stub_or_nameless

DWARF = ["--call-graph", "dwarf"]
NO_FRAME_POINTERS = ["-fomit-frame-pointer"]
C_PROGRAM = ["naming/main.c", "naming/left/util.c", "naming/right/util.c"]


def folded(perfq, recording):
    """Sample counts by stack, outermost frame first."""
    text = perfq.run("export", recording, "--format", "folded", "--match", "name").stdout
    stacks = Counter()
    for line in text.splitlines():
        stack, count = line.rsplit(" ", 1)
        stacks[tuple(stack.split(";"))] += int(count)
    return stacks


def comparable(names):
    """Each program has its own words for code with no name, and its own choice among aliases."""
    return tuple("?" if is_stub_or_nameless(name) or name.startswith("[") else
                 name.split("@")[0].replace(";", ":").removeprefix("__GI_").lstrip("_")
                 for name in names)


def assert_stacks_as_perf(perfq, perf, recording):
    expected = Counter(comparable(frame.symbol for frame in reversed(sample.frames))
                       for sample in perf.script(recording))
    found = Counter()
    for stack, count in folded(perfq, recording).items():
        found[comparable(stack)] += count
    assert found.total() == expected.total() > 100
    assert (found & expected).total() >= 0.99 * expected.total(), (found - expected,
                                                                   expected - found)


@pytest.mark.parametrize("sources, flags, arguments", [
    (C_PROGRAM, NO_FRAME_POINTERS, []),
    (C_PROGRAM, NO_FRAME_POINTERS, ["fork"]),
    (["naming/shapes.cpp"], NO_FRAME_POINTERS, []),
    (["naming/generics.rs"], ["-Cforce-frame-pointers=no"], []),
], ids=["c", "forked", "c++", "rust"])
def test_stacks_agree_with_perf(perfq, system_perf, workshop, sources, flags, arguments):
    app = workshop.compile(*sources, flags=flags)
    assert_stacks_as_perf(perfq, system_perf, workshop.record(app, *arguments, options=DWARF))


def test_odd_frames_are_unwound_to_the_start(perfq, workshop):
    app = workshop.compile("stack_shapes.c", flags=NO_FRAME_POINTERS)
    stacks = folded(perfq, workshop.record(app, options=DWARF))
    whole = [stack for stack in stacks if "_start" in stack or "in_thread" in stack[1:]]
    assert sum(stacks[stack] for stack in whole) >= 0.98 * stacks.total()
    for caller, callee in [("interrupted", "on_signal"), ("realigned", "spin"),
                           ("called_back", "compare"), ("main", "in_vdso"),
                           ("in_thread", "recurse")]:
        assert any(caller in stack and callee in stack[stack.index(caller):] for stack in whole)


def test_only_stacks_that_outgrow_the_copy_count_as_cut(perfq, workshop):
    def warnings(*arguments):
        app = workshop.compile("stack_shapes.c", flags=NO_FRAME_POINTERS)
        recording = workshop.record(app, *arguments, options=DWARF)
        # A stray sample in the start-up or exit code, which has no unwind rules, is cut too.
        return warning_codes(perfq.json("report", recording, "--children", "--focus", "^recurse"))

    assert "cut-stacks" in warnings("deep")
    assert "cut-stacks" not in warnings()


def test_clang_and_lld_give_whole_stacks(perfq, cases):
    for recording in cases("clang-lld"):
        stacks = folded(perfq, recording)
        whole = sum(count for stack, count in stacks.items() if {"_start", "main"} <= set(stack))
        assert whole >= 0.99 * stacks.total()
