"""Basic blocks: hand-computed values, traced programs, and perf's own report."""
import json
import re

import pytest

from support import schema, warning_codes
from support.branches import SHIFT, Build
from support.writer import BranchType


@pytest.fixture
def old(tmp_path):
    return Build(tmp_path / "old")


def two_blocks(first, second):
    """Twice through a..c and e..f. The oldest branch is untimed, and so counts for nothing."""
    return [("f", "a", 0), *[("c", "e", first), ("f", "a", second)] * 2]


def figures(row):
    return [block and (block["start_line"], block["end_line"], block["share"], block["cycles"],
                       block["average_cycles"]) for block in row["sides"]]


def test_one_file(perfq, old):
    rows = perfq.json("blocks", old.record(
        (1, [("f", "a", 2), ("c", "e", 10), ("f", "b", 3), ("c", "e", 5)]),
        (7, [("c", "e", 50), ("f", "a", 0)])))["rows"]
    # Both ways to c are one block; the oldest branch counts; a sample that ends untimed does not.
    assert list(map(figures, rows)) == [[(12, 14, 75, 15, 7.5)], [(16, 17, 25, 5, 2.5)]]
    assert [(row["symbol"], row["sides"][0]["count"]) for row in rows] == [("work", 2)] * 2


def test_rule_1_lines_that_only_moved_are_matched(perfq, old, tmp_path):
    new = Build(tmp_path / "new", SHIFT, ("    sink += 10;", "    sink = 0;\n    sink += 10;"))
    rows = perfq.json("blocks", old.record((3, two_blocks(6, 2))),
                      new.record((1, two_blocks(9, 1))))["rows"]
    assert [(row["status"], row["match"]) for row in rows] == [("matched", "line")] * 2
    assert figures(rows[0]) == [(12, 14, 75, 36, 6), (16, 18, 90, 18, 9)]
    assert figures(rows[1]) == [(16, 17, 25, 12, 2), (20, 21, 10, 2, 1)]
    assert [(row["delta"], row["average_change"]) for row in rows] == [(15, 3), (-15, -1)]


@pytest.mark.parametrize("edit, end", [
    (("+= 11;", "+= 11 * sink;"), 17),
    (("/* b */", "/* b */\n    sink ^= 5;"), 18),
    (("sink += 12; /* c */", "sink = sink *\n        3;\n    sink ^= sink >> 4; /* c */"), 19),
], ids=["edited", "added", "rewritten"])
def test_rule_2_any_changed_line_makes_it_changed(perfq, old, tmp_path, edit, end):
    new = Build(tmp_path / "new", SHIFT, edit)
    rows = perfq.json("blocks", old.record((1, two_blocks(6, 2))),
                      new.record((1, two_blocks(8, 2))))["rows"]
    assert [row["status"] for row in rows] == ["changed", "matched"]
    assert figures(rows[0]) == [(12, 14, 75, 12, 6), (15, end, 80, 16, 8)]


def test_blocks_with_the_same_lines_pair_in_order(perfq, old, tmp_path):
    def recording(build, first, second):
        return build.record((1, [("f", "a", 0), ("c", "a", first), (("c", 6), "a", second)]))

    new = Build(tmp_path / "new", ("+= 11;", "+= 11 * sink;"))
    rows = perfq.json("blocks", recording(old, 1, 4), recording(new, 3, 2))["rows"]
    assert [(row["status"], row["average_change"]) for row in rows] == [
        ("changed", -2), ("changed", 2)]


def test_rule_3_without_lines_offsets_decide(perfq, old, tmp_path):
    new = Build(tmp_path / "new", ("+= 1;", "+= sink * sink;"), ("+= 13;", "+= 13 * sink;"))
    rows = perfq.json("blocks", old.strip_lines().record((1, two_blocks(6, 2))),
                      new.strip_lines().record((1, two_blocks(7, 3))))["rows"]
    assert [(row["status"], row.get("match")) for row in rows] == [
        ("matched", "offset"), ("new_only", None), ("old_only", None)]
    assert figures(rows[0]) == [(None, None, 75, 12, 6), (None, None, 70, 14, 7)]
    assert figures(rows[1]) == [None, (None, None, 30, 6, 3)]


def test_rule_3_offsets_decide_when_the_sources_are_gone(perfq, old, tmp_path):
    files = [build.record((1, two_blocks(6, 2))) for build in (old, Build(tmp_path / "new", SHIFT))]
    (old.folder / "app.c").unlink()
    rows = perfq.json("blocks", *files)["rows"]
    assert [(row["status"], row["match"]) for row in rows] == [("matched", "offset")] * 2


def test_blocks_of_a_changed_function_do_not_pair(perfq, old):
    data = old.record((1, [("g", "enter", 0), ("leave", "a", 6), ("c", "e", 2)]))
    rows = perfq.json("blocks", "--changed-func", "leaf", data, data)["rows"]
    assert [(row["symbol"], row["status"], row["reason"]) for row in rows] == [
        ("leaf", "old_only", "changed-func"), ("leaf", "new_only", "changed-func"),
        ("work", "matched", None)]


def test_diff_takes_perfs_options(perfq, old, tmp_path):
    old.record((2, two_blocks(60, 2)), name="../perf.data.old")
    old.record((1, two_blocks(60, 2)), (1, two_blocks(60, 10)), name="../perf.data")
    result = json.loads(perfq.run("diff", "-c", "cycles", "-C", "app", "-b", "--json").stdout)
    assert [row["average_change"] for row in schema.validate("blocks", result)["rows"]] == [4, 0]
    # The differences are 0, 0, 8, 8: their mean is 4, and its standard error 2.31.
    assert "▁▁██ ±57.7%" in perfq.run("diff", "--cycles-hist", "-ccycles", "-s", "symbol").stdout


def test_without_cycles_there_are_counts(perfq, old):
    data = old.record((2, [("f", "a", 0), ("c", "a", 0), ("c", "a", 0), ("c", "e", 0)]))
    result = perfq.json("blocks", data)
    assert "no-cycles" in warning_codes(result) and not result["has_cycles"]
    assert figures(result["rows"][0]) == [(12, 14, 75, None, None)]
    assert result["rows"][0]["sides"][0]["count"] == 6
    assert "no cycle counts" in perfq.run("blocks", data).stdout


def test_recordings_without_branch_history_are_refused(perfq, old):
    assert "perf record -b" in perfq.fails("blocks", old.record_stacks((1, ["if", "a"])))
    calls = old.record((1, two_blocks(1, 1)), branch_type=BranchType.CALL_STACK | BranchType.USER)
    assert "open calls" in perfq.fails("blocks", calls)


def test_filtered_branches_give_no_starts(perfq, old):
    data = old.record((1, two_blocks(6, 2)), branch_type=BranchType.ANY_CALL)
    result = perfq.json("blocks", data)
    assert "filtered-branches" in warning_codes(result)
    assert {row["sides"][0]["start_known"] for row in result["rows"]} == {False}


def assert_as_in_perf(perfq, perf, data):
    report = perf.run("report", "--total-cycles", "--stdio", "-i", data).stdout
    theirs = re.findall(r"([\d.]+)% +\S+ +\S+ +(\d+) +\[\S+:(\d+) -> \S+:(\d+)\]", report)
    blocks = [row["sides"][0] for row in perfq.json("blocks", data)["rows"]]
    assert sorted(theirs) == sorted(
        (f"{block['share']:.2f}", str(int(block["average_cycles"])), str(block["start_line"]),
         str(block["end_line"])) for block in blocks)


def test_one_file_is_as_in_perf(perfq, old, reference_perf):
    assert_as_in_perf(perfq, reference_perf, old.record(
        (3, [("f", "a", 2), ("c", "e", 10), ("f", "b", 3), ("c", "h", 5), ("h", "a", 1)]),
        (7, [("c", "e", 50), ("f", "a", 0)]), (2, two_blocks(9, 4))))


@pytest.mark.parametrize("name", ["flow-edit", "flow-flags"])
def test_a_traced_program_is_as_in_perf(perfq, cases, reference_perf, name):
    assert_as_in_perf(perfq, reference_perf, cases(name).new)


def test_case_flow_shift(perfq, cases):
    rows = perfq.json("blocks", *cases("flow-shift"))["rows"]
    assert {(row["status"], row["average_change"]) for row in rows} == {("matched", 0)}


def test_case_flow_edit(perfq, cases):
    rows = perfq.json("blocks", *cases("flow-edit"))["rows"]
    assert [(row["symbol"], row["status"], row["average_change"]) for row in rows
            if row["status"] != "matched"] == [("scale", "changed", 5)]
