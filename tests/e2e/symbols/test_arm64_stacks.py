"""The stack at every instruction of a run of compiled arm64 code, against the true one."""
import itertools
from collections import Counter
from pathlib import Path

import pytest

from support.arm64 import GCC, LR, step_through
from support.elf import Elf
from support.stacks import chains
from support.writer import Recording
from support.writer.samples import KERNEL_CONTEXT, USER_CONTEXT

NO_FRAME_POINTERS = "-fomit-frame-pointer"
SIGNED = "-mbranch-protection=standard"
# To bind symbols lazily takes most of a run's instructions, so only one build does.
BOUND = "-Wl,-z,now"
GCC_BUILDS = {
    "frame-pointers": [SIGNED, BOUND],
    "lazy-binding": [NO_FRAME_POINTERS],
    "debug-frame": [NO_FRAME_POINTERS, SIGNED, BOUND, "-fno-asynchronous-unwind-tables",
                    "-fno-unwind-tables"],
    "static": [NO_FRAME_POINTERS, "-static"],
}
LEAVES = ["leaf", "leaf_with_stack", "tail_call", "compare"]
KERNEL_ADDRESS = 0xffff_8000_0801_0000


class Run:
    """A build of stepped.c and its trace. A stack is ((file name, address), ...) from the leaf."""

    def __init__(self, perfq, workshop, flags, cc=GCC):
        self.perfq, self._numbers = perfq, itertools.count()
        program = workshop.compile("stepped.c", cc=cc, flags=flags)
        self.symbols = Elf(program).symbols
        self.trace = step_through(program, "traced", perfq.folder)
        self.true = Counter(tuple(map(self.trace.place, [step.pc, *step.callers]))
                            for step in self.trace.steps)
        self.in_main = self.trace.place(self.trace.steps[0].callers[-1])

    def is_in(self, frame, *functions):
        return frame[0] == "stepped" and any(
            0 <= frame[1] - start < size for start, size in map(self.symbols.get, functions))

    def found(self, recording):
        """The counts of perfq's stacks, up to main, and the frames at which they end."""
        path = recording.write(self.perfq.cwd / f"{next(self._numbers)}.data")
        result = self.perfq.json("callchains", path, "-g", "folded,0,callee,address", "--no-inline")
        paths, stacks, roots = [], Counter(), set()
        for node in result["nodes"]:
            frame = Path(node["dso"]).name, int(node.get("address", "0"), 16)
            inner = () if node["parent"] is None else paths[node["parent"]]
            paths.append(inner if self.in_main in inner else (*inner, frame))
            if samples := node["sides"][0]["self_samples"]:
                stacks[paths[-1]] += samples
                roots.add(node["symbol"])
        return stacks, roots


@pytest.mark.parametrize("build", GCC_BUILDS)
def test_gccs_code_is_unwound_exactly(perfq, workshop, build):
    run = Run(perfq, workshop, GCC_BUILDS[build])
    for function in [*LEAVES, "recurse", "large_frame", "realigned", "on_signal"]:
        assert any(run.is_in(stack[0], function) for stack in run.true)
    assert run.found(run.trace.dwarf_recording()) == (run.true, {"_start"})


def test_clangs_code_is_unwound_from_its_calls(perfq, workshop):
    """clang 14 describes a frame only as it is between the prologue and the epilogue."""
    run = Run(perfq, workshop, ["--target=aarch64-linux-gnu", "-fuse-ld=lld", NO_FRAME_POINTERS,
                                SIGNED, BOUND], cc="clang")
    found, _ = run.found(run.trace.dwarf_recording())
    described = {stack: count for stack, count in run.true.items()
                 if stack[0][0] != "stepped" or run.is_in(stack[0], "leaf", "compare")}
    assert len(described) > 100
    assert {stack: found[stack] for stack in described} == described


def test_the_link_register_gives_frame_pointers_the_caller_of_a_leaf(perfq, workshop):
    run = Run(perfq, workshop, [*GCC_BUILDS["frame-pointers"], "-DWITHOUT_SIGNAL"])
    in_leaves = {stack: count for stack, count in run.true.items() if run.is_in(stack[0], *LEAVES)}
    found, _ = run.found(run.trace.frame_pointer_recording())
    assert {stack: found[stack] for stack in in_leaves} == in_leaves
    # Between saving the frame pointer and setting it, the caller is still lost.
    without_caller = {(stack[0], *stack[2:]) for stack in run.true}
    in_callers = {stack for stack in found
                  if run.is_in(stack[0], "recurse", "large_frame", "realigned", "called_back")}
    assert in_callers and in_callers <= run.true.keys() | without_caller

    found, _ = run.found(run.trace.frame_pointer_recording(link_register=False))
    assert not found.keys() & in_leaves.keys()


class TestWrittenChains:
    @pytest.fixture
    def ask(self, perfq, workshop, tmp_path):
        """The stacks and warnings for samples of (chain of names, name in the link register)."""
        program = workshop.compile("calls.c", cc=GCC)

        def ask(*samples, in_kernel=False):
            recording = Recording(arch="aarch64")
            app = recording.process(100, "calls")
            code = app.map(program)
            for (sampled, *callers), link in samples:
                chain = [USER_CONTEXT, code[sampled], *(code[name] + 24 for name in callers)]
                if in_kernel:
                    chain = [KERNEL_CONTEXT, KERNEL_ADDRESS, *chain]
                app.sample(chain[1], chain=chain, kernel=in_kernel,
                           registers={LR: code[link] + 24})
            result = perfq.json("callchains", recording.write(tmp_path / "perf.data"),
                                "-g", "folded,0,caller", "--no-inline")
            return [path for path, _ in chains(result)], result["warnings"]
        return ask

    def test_a_restored_caller_is_not_warned_of(self, ask):
        assert ask((["leaf", "main"], "a")) == (["main;a;leaf"], [])

    def test_the_caller_is_restored_under_the_kernel(self, ask):
        (stack,), _ = ask((["leaf", "main"], "a"), in_kernel=True)
        assert stack.startswith("main;a;leaf;")

    @pytest.mark.parametrize("limit", [127, 64])
    def test_a_restored_caller_does_not_hide_the_depth_limit(self, ask, limit):
        deep = ["leaf", *["descend"] * (limit - 1)]
        _, (warning,) = ask((deep, "descend"))
        assert warning["code"] == "cut-stacks"
        assert f"limit of {limit} frames" in warning["message"]
