"""Call trees of real recordings: perf's figures, and the warnings of misleading stacks."""
import re
from collections import Counter

import pytest

from support import warning_codes
from support.stacks import assert_adds_up, by_path, chains

DWARF = ["--call-graph", "dwarf,1024"]
# The loader keeps no frames, and may take a notable share of so short a run.
PAST_START_UP = ["--focus", "^leaf$"]
OWN_FUNCTIONS = {"main", "a", "b", "c", "descend", "leaf"}


def recorded(workshop, options, **build):
    return workshop.record(workshop.compile("calls.c", **build), 200, options=options)


def from_main(stack):
    """perf and perfq name and unwind stubs and the C library's code in their own ways."""
    stack = stack[stack.index("main"):] if "main" in stack else []
    return stack if OWN_FUNCTIONS.issuperset(stack) else []


@pytest.mark.parametrize("options", [["-g"], DWARF], ids=["fp", "dwarf"])
@pytest.mark.parametrize("order", ["caller", "callee"])
def test_chains_are_perfs(perfq, system_perf, workshop, options, order):
    recording = recorded(workshop, options)
    step = 1 if order == "caller" else -1

    def tally(pairs):
        counts = Counter()
        for stack, count in pairs:
            counts[";".join(from_main(stack.split(";")[::step]))] += int(count)
        del counts[""]
        # Once a function has popped the frame pointer, perf cannot unwind its callers, though
        # perfq can. `leaf` pops none.
        return {stack: count for stack, count in counts.items()
                if options != DWARF or stack.endswith(";leaf")}

    output = system_perf.run("report", "-f", "-i", recording, "--stdio", "--no-children",
                             "--no-inline", "-g", f"folded,0,{order},count").stdout
    theirs = tally(line[::-1] for line in re.findall(r"^(\d+) (.*)$", output, re.M))
    assert len(theirs) >= 4
    for kind in ("graph", "folded"):
        result = perfq.json("callchains", recording, "--match", "name", "-g", f"{kind},0,{order}")
        assert tally(chains(result)) == theirs
        assert_adds_up(result)


@pytest.mark.parametrize("kind, member", [("graph", "share"), ("fractal", "local_share")])
def test_percentages_are_perfs(perfq, system_perf, workshop, kind, member):
    recording = recorded(workshop, DWARF)
    output = system_perf.run("report", "-f", "-i", recording, "--stdio", "--no-children", "-S",
                             "leaf", "--no-inline", "-g", f"{kind},0,callee").stdout
    theirs = re.findall(r"--([\d.]+)%--(\w+)", output)
    nodes = perfq.json("callchains", recording, "-S", "leaf", "-g", f"{kind},0,callee")["nodes"]
    forks = Counter(node["parent"] for node in nodes)
    ours = [(f"{node['sides'][0][member]:.2f}", node["symbol"])
            for node in nodes if forks[node["parent"]] > 1]
    assert len(theirs) >= 6
    assert sorted(name for _, name in ours) == sorted(name for _, name in theirs)
    assert sorted(float(share) for share, _ in ours) == pytest.approx(
        sorted(float(share) for share, _ in theirs), abs=0.011)


def test_lines_and_addresses_part_call_sites(perfq, workshop):
    ask = "callchains", recorded(workshop, DWARF), "--symbol", "b", "--depth", 1, "-g"
    (whole,) = perfq.json(*ask, "function")["nodes"]
    assert {node["line"] for node in perfq.json(*ask, "srcline,5")["nodes"]
            if "hidden" not in node} == {25, 26}
    sites = perfq.json(*ask, "address,0")["nodes"]
    assert len({node["address"] for node in sites}) == len(sites) >= 2
    assert sum(node["sides"][0]["samples"] for node in sites) == whole["sides"][0]["samples"]


def test_inlined_functions_are_nodes_on_request(perfq, workshop):
    ask = "callchains", recorded(workshop, DWARF), "--symbol"
    assert "c;b" in by_path(perfq.json(*ask, "c"))
    assert by_path(perfq.json(*ask, "c", "--inline"))["c;folded"]["inlined"]
    assert "folded;b;a;leaf" in by_path(perfq.json(*ask, "folded"))


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_missing_caller_is_said_just_when_it_is_so(perfq, workshop, cc):
    def loses_callers(options, flags):
        result = perfq.json("callchains", recorded(workshop, options, cc=cc, flags=flags),
                            "--symbol", "leaf", "--callers", "-g", "5", *PAST_START_UP)
        lost = "leaf;main" in by_path(result)
        assert lost == ("missing-caller" in warning_codes(result))
        return lost

    assert loses_callers(["-g"], ["-momit-leaf-frame-pointer"])
    assert not loses_callers(DWARF, ["-momit-leaf-frame-pointer"])
    # gcc gives a leaf that needs no stack no frame, unless it has a canary to keep there.
    force = ["-fstack-protector-all"] if cc == "gcc" else []
    assert not loses_callers(["-g"], ["-mno-omit-leaf-frame-pointer", *force])


def test_a_small_copy_cuts_stacks(perfq, workshop):
    result = perfq.json("callchains", recorded(workshop, ["--call-graph", "dwarf,16"]))
    assert any(warning["code"] == "cut-stacks" and "dwarf,65528" in warning["message"]
               for warning in result["warnings"])


@pytest.mark.parametrize("command", ["callchains", "report --children", "report --focus a"])
def test_no_stacks(perfq, workshop, command):
    assert "-g" in perfq.fails(*command.split(), recorded(workshop, []))


def test_stacks_of_two_kinds_are_compared_with_a_warning(perfq, workshop):
    files = recorded(workshop, ["-g"]), recorded(workshop, DWARF)
    assert "events-differ" in warning_codes(perfq.json("diff", "--children", *files))
    assert "events-differ" not in warning_codes(perfq.json("diff", *files))
