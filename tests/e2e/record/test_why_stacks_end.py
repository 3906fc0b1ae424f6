"""A warning of cut stacks names the true cause, and healthy programs get none."""
import pytest

from support import need
from support.workshop import run

GO_PROGRAM = """\
package main

import "runtime"

var kept [][]*int

func main() {
    for i := 0; i < 20000; i++ {
        kept = append(kept, make([]*int, 100))
        if i%1000 == 0 {
            runtime.GC()
        }
    }
}
"""


@pytest.fixture
def app(workshop):
    return workshop.compile("lost_callers.c", flags=["-fno-stack-clash-protection"])


def warnings_of(perfq, *command):
    """The warnings of cut stacks that affect more than a few stray samples."""
    perfq.run("record", *command)
    return [warning["message"] for warning in perfq.json("callchains")["warnings"]
            if warning["code"] == "cut-stacks" and warning["share"] > 10]


def callers_of(perfq, function):
    folded = perfq.run("export", "--format", "folded").stdout.splitlines()
    stacks = [line.rsplit(" ", 1)[0].split(";") for line in folded]
    return {caller for stack in stacks if function in stack
            for caller in stack[:stack.index(function)]}


@pytest.mark.parametrize("reason", ["fiber", "execve"])
def test_a_stack_that_has_no_more_frames_is_not_cut(perfq, app, reason):
    assert warnings_of(perfq, app, reason) == []


def test_an_unused_buffer_on_the_main_stack_hides_no_caller(perfq, app):
    perfq.run("record", "sh", "-c", '"$0" untouched; true', app)
    assert "main" in callers_of(perfq, "spin")


@pytest.mark.parametrize("reason, cause", [("handler", "on another stack"),
                                           ("untouched-in-thread", "never touched")])
def test_the_cause_is_named_and_its_mend_works(perfq, app, reason, cause):
    (message,) = warnings_of(perfq, app, reason)
    assert cause in message and "record with -g" in message
    assert not {"main", "thread"} & callers_of(perfq, "spin")
    perfq.run("record", "-g", app, reason)
    assert callers_of(perfq, "spin") - {"below_unused_buffer", "on_signal"}


def test_the_largest_copy_is_not_advised_to_one_who_has_it(perfq, app):
    (message,) = warnings_of(perfq, "--call-graph", "dwarf,65528", app, "deep")
    assert "deeper than" in message and "--call-graph" not in message


def test_the_collector_of_go_has_a_root_of_its_own(perfq, tmp_path):
    (tmp_path / "main.go").write_text(GO_PROGRAM)
    run(need("go"), "build", "-o", "app", "main.go", cwd=tmp_path)
    assert warnings_of(perfq, "./app") == []
    assert any(name.startswith("runtime.systemstack")
               for name in callers_of(perfq, "runtime.gcDrain"))
