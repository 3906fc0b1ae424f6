"""Stacks that the kernel cut, at whatever depth."""
import pytest

from support import paths
from support.writer import Event, Recording


@pytest.fixture
def cut_warnings(perfq, workshop, tmp_path):
    def ask(stacks, max_stack=0, flags=()):
        """Each stack is its callers, innermost first: a function's name, or an address."""
        recording = Recording(Event(max_stack=max_stack))
        process = recording.process(100, "app")
        code = process.map(workshop.compile("recursion.c", flags=["-O0", *flags]))
        for stack in stacks:
            process.sample(code["dive"] + 20, callers=[
                code[caller] + 20 if isinstance(caller, str) else caller for caller in stack])
        result = perfq.json("callchains", recording.write(tmp_path / "perf.data"))
        return [each["message"] for each in result["warnings"] if each["code"] == "cut-stacks"]
    return ask


def test_the_recordings_own_limit(cut_warnings):
    assert not cut_warnings([["dive"] * 6], max_stack=8)
    (message,) = cut_warnings([["dive"] * 7, ["main"]], max_stack=8)
    assert "limit of 8 frames" in message and "--call-graph fp,N" in message and "50.0%" in message


@pytest.mark.parametrize("limit", [64, 300])
def test_a_changed_kernel_limit_is_inferred(cut_warnings, limit):
    (message,) = cut_warnings([["dive"] * (limit - 1), ["dive"] * 10 + ["main"]])
    assert f"limit of {limit} frames" in message and "kernel.perf_event_max_stack" in message


def test_whole_stacks_of_any_depth_do_not_warn(cut_warnings):
    assert not cut_warnings([["dive"] * depth + ["main"] for depth in (30, 125, 200)])


def test_a_walk_through_junk_blames_frame_pointers(cut_warnings):
    (message,) = cut_warnings([[0x1234] * 126])
    assert "frame pointers" in message and "max_stack" not in message


def test_a_walk_in_a_circle_blames_frame_pointers(cut_warnings):
    (message,) = cut_warnings([["dive"] * 126], flags=["-fomit-frame-pointer"])
    assert "frame pointers" in message and "max_stack" not in message


def test_samples_in_prologues_are_no_reason_to_warn(perfq):
    """The examples are built with frame pointers, and 1% of new.data lies before one is set."""
    examples = paths.SOURCE / "examples"
    result = perfq.json("callchains", examples / "new.data", "--symfs", examples)
    assert [(each["code"], each["minor"]) for each in result["warnings"]] == [
        ("missing-caller", True)]
