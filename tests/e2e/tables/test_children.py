"""`--children`: the cost of a function with all that it calls."""
import re

import pytest

from support import row_of
from support.stacks import PERIOD, RECURSIVE, STACKS, Stacks


@pytest.fixture
def stacks(workshop, tmp_path):
    return Stacks(workshop, tmp_path)


def costs(result):
    return [(row["symbol"], row["sides"][0]["children_samples"], row["sides"][0]["samples"])
            for row in result["rows"]]


def test_rows_rank_by_inclusive_cost(perfq, stacks):
    assert costs(perfq.json("report", stacks(STACKS), "--children")) == [
        ("main", 100, 4), ("leaf", 75, 75), ("a", 65, 10), ("b", 40, 5), ("c", 11, 6)]


def test_recursion_counts_once(perfq, stacks):
    recording = stacks(RECURSIVE)
    assert sorted(costs(perfq.json("report", recording, "--children"))) == [
        ("a", 10, 3), ("b", 8, 0), ("c", 10, 10), ("leaf", 7, 7), ("main", 20, 0)]
    (binary,) = perfq.json("report", recording, "--children", "-s", "dso")["rows"]
    assert binary["sides"][0]["children_share"] == 100


def test_a_diff_compares_inclusive_cost(perfq, stacks):
    result = perfq.json("diff", stacks(STACKS), stacks({**STACKS, "main;b;leaf": 50}), "--children")
    assert {row["symbol"]: row["sides"][1]["change"] / PERIOD for row in result["rows"]} == {
        "main": 30, "b": 30, "leaf": 30, "a": 0, "c": 0}


@pytest.mark.parametrize("method", ["fp", "dwarf,1024"])
def test_shares_are_perfs(perfq, system_perf, workshop, method):
    recording = workshop.record(workshop.compile("calls.c"), 200, options=["--call-graph", method])
    output = system_perf.run("report", "-f", "-i", recording, "--stdio", "--children",
                             "--no-inline", "-g", "none", "-s", "symbol").stdout
    theirs = {name: (float(inclusive), float(own)) for inclusive, own, name in re.findall(
        r"([\d.]+)% +([\d.]+)% +\[\.\] (\w+)", output)}
    result = perfq.json("report", recording, "--children", "--match", "name")
    for name in ("main", "b", "c", "descend", "leaf"):
        cell = row_of(result, symbol=name)["sides"][0]
        assert (cell["children_share"], cell["share"]) == pytest.approx(theirs[name], abs=0.006)


def test_the_case_refactor(perfq, cases):
    result = perfq.json("diff", *cases("refactor"), "--children")
    # A busy machine stretches one whole run, so the yardstick is a function that did not change.
    grown, same = (row_of(result, symbol=name)["sides"][1]["ratio"] for name in ("lookup", "fnv1a"))
    assert grown > 2 * same
    assert row_of(result, symbol="mix")["match"] == "inlined"
    assert row_of(result, symbol="fnv1a")["sides"][0]["symbol"] == "checksum"
