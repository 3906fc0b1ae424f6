"""Streams of hand-made recordings, of traced programs and of the corpus."""
import csv

import pytest

from support import paths, warning_codes
from support.branches import SHIFT, Build
from support.writer import BranchType

SECTIONS = ("matched", "changed", "old_only", "new_only")
LOOP = [("b", "d", 3), ("e", "a", 4)]
CALL = [("g", "enter", 2), ("leave", ("g", 5), 9)]


@pytest.fixture
def old(tmp_path):
    return Build(tmp_path / "old")


@pytest.fixture
def rebuild(tmp_path):
    return lambda *edits, **options: Build(tmp_path / "new", SHIFT, *edits, **options)


def counts(result):
    return tuple(len(result[section]) for section in SECTIONS)


def streams(result, section, side=0):
    return [pair["sides"][side] for pair in result[section]]


def windows(cycle, depth=16):
    """A sample for each place at which a window can cut the cycle."""
    return [(1, (cycle * (depth + 1))[start:start + depth]) for start in range(len(cycle))]


def alone(perfq, build, *samples):
    data = build.record(*samples)
    return streams(perfq.json("streams", data, data), "matched")


def test_a_loop_is_one_stream_wherever_it_was_cut_and_lines_shift(perfq, old, rebuild):
    new = rebuild()
    result = perfq.json("streams", old.record(*windows(LOOP)), new.record(windows(LOOP, 7)[1]))
    assert counts(result) == (1, 0, 0, 0) and result["source"] == "branches"
    for build, stream in zip((old, new), result["matched"][0]["sides"]):
        assert (build.labels(stream), stream["loop"]) == ("a b d e", True)
        assert (stream["share"], stream["cycles"]) == (100, 7)


def test_nested_loops_fold_whatever_their_trip_counts(perfq, old):
    def outer(trips):
        return [("d", "c", 9)] + [("d", "c", 2)] * trips + [("h", "a", 20)]

    [stream] = alone(perfq, old, *windows(outer(1) + outer(4) + outer(2)))
    assert (old.labels(stream), stream["loop"], stream["cycles"]) == ("a d c h", True, 29)


def test_a_loop_longer_than_half_the_window_folds(perfq, old):
    cycle = [("a", "b", 1), ("c", "d", 2), ("e", "f", 3), *CALL, ("h", "a", 4)]
    [stream] = alone(perfq, old, *windows(cycle, 7))
    assert (stream["loop"], stream["cycles"], stream["samples"]) == (True, 21, 6)


def test_a_loop_on_one_line_is_one_frame(perfq, old):
    [stream] = alone(perfq, old, (1, [(("c", 6), "c", 5)] * 16))
    assert (old.labels(stream), stream["loop"], stream["cycles"]) == ("c", True, 5)


def test_two_calls_of_one_function_are_no_loop(perfq, old):
    def call(line):
        return [(line, "enter", 1), ("enter", "body", 1), ("leave", (line, 5), 1)]

    [stream] = alone(perfq, old, (1, (call("a") + call("c"))[1:-1]))
    assert (old.labels(stream), stream["loop"]) == ("enter body leave a c enter body", False)


def test_two_calls_on_one_line_are_one_pass(perfq, old):
    cycle = [*CALL, (("g", 6), "enter", 2), ("leave", ("g", 11), 9), ("h", "a", 1)]
    [stream] = alone(perfq, old, *windows(cycle))
    assert stream["cycles"] == 23


@pytest.mark.parametrize("line", ["a", "b", "c"])
def test_a_branch_within_a_line_breaks_no_match(perfq, old, rebuild, line):
    longer = [((line, 1), (line, 6), 2), (("c", 9), "a", 5)]
    result = perfq.json("streams", old.record(*windows([("c", "a", 5)])),
                        rebuild().record(*windows(longer)))
    assert counts(result) == (1, 0, 0, 0)
    assert [stream["cycles"] for stream in result["matched"][0]["sides"]] == [5, 7]


def test_paths_with_a_common_part_stay_whole_and_trimming_comes_last(perfq, old, rebuild):
    first, second, third = ([("a", "b", 1), ("c", end, 2)] for end in "def")
    files = (old.record((9, first), (1, second)),
             rebuild().record((1, first), (6, second), (3, third)))
    result = perfq.json("streams", "--top", 1, *files)
    assert counts(result) == (1, 0, 0, 1) and result["sections"]["matched"]["count"] == 2
    assert [stream["share"] for stream in result["matched"][0]["sides"]] == [90, 10]
    assert old.labels(streams(result, "matched")[0]) == "a b c d"
    assert counts(perfq.json("streams", "--percent-limit", 50, *files)) == (2, 0, 0, 0)
    assert counts(perfq.json("diff", "--stream", "-b", *files)) == (2, 0, 0, 0)


@pytest.mark.parametrize("edit, frames", [
    (("+= 10;", "+= 90;"), "a* c e g"),
    (("+= 11;", "+= 91;"), "a* c* e g"),
    (("    sink += 11; /* b */\n", ""), "a* c* e g"),
    (("/* b */", "/* b */\n    sink ^= 5;"), "a* c* e g"),
    (("+= 77;", "+= 78;"), "a c e* g*"),
    (("+= 13;", "+= 93;"), "a c e g"),
    (("/* b */", "/* b */\n    /* A comment. */"), "a c e g"),
], ids=["frame", "between", "removed", "added", "inlined", "skipped", "comment"])
def test_an_edit_changes_the_streams_that_run_it(perfq, old, rebuild, edit, frames):
    new, samples = rebuild(edit), windows([("c", "e", 3), ("g", "a", 4)])
    result = perfq.json("streams", old.record(*samples), new.record(*samples))
    section = "changed" if "*" in frames else "matched"
    assert sum(counts(result)) == 1
    assert new.labels(streams(result, section, 1)[0]) == frames


def test_lines_between_a_blocks_ends_that_it_does_not_run_change_nothing(perfq, old, rebuild):
    samples = windows([("if", "else", 3), ("for$", "if", 4)])
    new = rebuild(("+= 20;", "+= 90;"))
    assert counts(perfq.json("streams", old.record(*samples), new.record(*samples))) == (1, 0, 0, 0)


@pytest.mark.parametrize("edit, old_branch, new_branch, frames", [
    (("sink += 12; /* c */", "sink = 7; /* c */\n    sink *= sink; /* more */"), "c", "more",
     "a more* e g"),
    (("+= 11;", "+= 91;"), "c", "d", "a* d* e g"),
], ids=["onto an added line", "beside an edit"])
def test_a_branch_that_an_edit_moved_still_pairs(perfq, old, rebuild, edit, old_branch, new_branch,
                                                 frames):
    new = rebuild(edit)
    result = perfq.json("streams", old.record(*windows([(old_branch, "e", 3), ("g", "a", 4)])),
                        new.record(*windows([(new_branch, "e", 3), ("g", "a", 4)])))
    assert counts(result) == (0, 1, 0, 0)
    assert new.labels(streams(result, "changed", 1)[0]) == frames


def test_another_way_to_a_branch_does_not_share_its_marks(perfq, old, rebuild):
    new = rebuild(("+= 11;", "+= 91;"))
    samples = windows([("e", "g", 1), ("h", "d", 1), ("e", "f", 1), ("h", "a", 1), ("e", "g", 1),
                       ("h", "c", 1)])
    result = perfq.json("streams", old.record(*samples), new.record(*samples))
    assert new.labels(streams(result, "changed", 1)[0]) == "a* e* g h c e g h d e f h"


def test_a_line_that_moved_into_a_stream_changes_it(perfq, old, rebuild):
    line = "    sink += 17; /* h */\n"
    new = rebuild((line, ""), ("    sink += 11;", line + "    sink += 11;"))
    samples = windows([("c", "a", 3)]) + windows([("f", "d", 3)])
    result = perfq.json("streams", old.record(*samples), new.record(*samples))
    assert counts(result) == (1, 1, 0, 0)
    assert new.labels(streams(result, "changed", 1)[0]) == "a* c*"


def test_the_summary_splits_the_change_by_cycles(perfq, old, rebuild):
    def recording(build, count, cycles):
        return build.record((count, [("e", "a", 4), ("b", "d", cycles), ("e", "a", 4)]))

    files = recording(old, 10, 4), recording(rebuild(("+= 11;", "+= 91;")), 20, 12)
    summary = perfq.json("streams", *files)["summary"]
    assert summary["changed"] == {"old": 500, "new": 1500, "change": 1000}
    assert summary["unchanged"] == {"old": 500, "new": 500, "change": 0}
    text = perfq.run("diff", "--stream", *files).stdout
    assert "Changed: 1 stream" in text and "*  work app.c:16" in text and "+1,000" in text


def test_without_sources_nothing_is_called_unchanged(perfq, old, rebuild):
    files = old.record(*windows(LOOP)), rebuild().record(*windows(LOOP))
    (old.folder / "app.c").unlink()
    result = perfq.json("streams", *files)
    assert "missing-source" in warning_codes(result)
    assert [result["summary"][code]["old"] for code in ("unchecked", "unchanged")] == [200, 0]


def test_without_lines_on_one_side_frames_compare_by_offset(perfq, old, rebuild):
    samples = windows(LOOP)
    result = perfq.json("streams", old.strip_lines().record(*samples), rebuild().record(*samples))
    assert counts(result) == (1, 0, 0, 0) and "compared-by-offset" in warning_codes(result)
    frames = streams(result, "matched", 1)[0]["frames"]
    assert int(frames[1]["offset"], 16) - int(frames[0]["offset"], 16) == (
        old.address("b") - old.address("a"))


def test_absent_binaries_compare_by_offset_and_say_so(perfq, old, rebuild):
    new = rebuild(("+= 13;", "+= 93;"))
    files = old.record(*windows(LOOP)), new.record(*windows(LOOP))
    old.binary.unlink()
    new.binary.unlink()
    result = perfq.json("streams", "--detect-changed", *files)
    assert counts(result) == (1, 0, 0, 0) and result["summary"]["unchecked"]["new"] == 200
    assert {"compared-by-offset", "missing-code"} <= warning_codes(result)
    assert "compared-by-offset" not in warning_codes(perfq.json("streams", files[0], files[0]))


def test_sources_come_from_before_and_after(perfq, old, rebuild, tmp_path):
    new = rebuild(("+= 10;", "+= 90;"))
    files = old.record(*windows(LOOP)), new.record(*windows(LOOP))
    for build, name in (old, "before"), (new, "after"):
        (tmp_path / name).mkdir()
        for source in "app.c", "bump.h":
            (build.folder / source).rename(tmp_path / name / source)
    result = perfq.json("streams", "--before", "before", "--after", "after", *files)
    assert counts(result) == (0, 1, 0, 0) and not result["warnings"]


def test_a_side_may_have_several_runs(perfq, old):
    first = old.record((1, LOOP * 4), name="first.data")
    second = old.record((3, [("b", "d", 7), ("e", "a", 4)] * 4))
    [pair] = perfq.json("streams", first, second, "--vs", first)["matched"]
    assert [(side["samples"], side["period"], side["cycles"]) for side in pair["sides"]] == [
        (4, 200, 10), (1, 100, 7)]


@pytest.mark.parametrize("option", [["--changed-func", "leaf"], ["--detect-changed"]])
def test_streams_through_a_changed_function_do_not_pair(perfq, old, rebuild, option):
    samples = windows(LOOP) + windows([*CALL, ("h", "g", 1)])
    new = rebuild(("void leaf", "__attribute__((stack_protect)) void leaf"),
                  flags=["-g", "-fstack-protector-explicit"])
    result = perfq.json("streams", *option, old.record(*samples), new.record(*samples))
    assert counts(result) == (1, 0, 1, 1) and not result["warnings"]
    assert result["old_only"][0]["reason"] == result["new_only"][0]["reason"] == "changed-func"
    assert [function["symbol"] for function in result["changed_functions"]] == ["leaf"]


def test_a_changed_function_may_be_inlined_between_branches_or_unknown(perfq, old):
    data = old.record(*windows(LOOP), *windows([("h", "f", 1)]))
    result = perfq.json("streams", "--changed-func", "bump", "--changed-func", "nope", data, data)
    assert counts(result) == (1, 0, 1, 1)
    [warning] = result["warnings"]
    assert warning["code"] == "unknown-function" and "nope" in warning["message"]


def test_filters_choose_streams(perfq, old):
    data = old.record(*windows(LOOP), *windows([*CALL, ("h", "g", 1)]))
    for option, share in [("--focus", 60), ("--ignore", 40), ("-S", 60)]:
        result = perfq.json("streams", option, "leaf", data, data)
        assert [stream["share"] for stream in streams(result, "matched")] == [share]


def test_without_cycles_there_are_counts(perfq, old):
    data = old.record((3, [("e", "a", 0)] * 4))
    result = perfq.json("streams", data, data)
    assert streams(result, "matched")[0]["cycles"] is None and "no-cycles" in warning_codes(result)
    assert "3 samples, loop" in perfq.run("streams", data, data).stdout


def test_call_stacks_stand_in_for_branches(perfq, old, rebuild):
    new = rebuild(("+= 2;", "+= 3;"))
    samples = [(1, ["if", "a", "body"]), (2, ["if", "a", "a", "a", "body"]),
               (1, ["if", "a", "leave"])]
    result = perfq.json("streams", old.record_stacks(*samples), new.record_stacks(*samples))
    assert result["source"] == "callchains" and counts(result) == (1, 1, 0, 0)
    [stream] = streams(result, "matched")
    assert (old.labels(stream), stream["share"], stream["cycles"]) == ("if a body", 75, None)
    assert new.labels(streams(result, "changed", 1)[0]) == "if a leave*"


def test_open_calls_are_not_taken_for_history(perfq, old):
    data = old.record((1, [("if", "a", 1), ("b", "enter", 1)]),
                      branch_type=BranchType.CALL_STACK | BranchType.USER)
    assert perfq.json("streams", data, data)["source"] == "callchains"


def test_a_recording_with_no_stacks_of_either_kind_is_refused(perfq, old):
    data = old.record((1, LOOP)), old.record_stacks((1, ["a"]))
    message = perfq.fails("streams", *data)
    assert "perf record -b" in message and "perf record -g" in message


def test_csv_has_a_row_for_each_frame(perfq, old):
    data = old.record(*windows(LOOP))
    rows = csv.DictReader(perfq.run("streams", "--format=csv", data, data).stdout.splitlines())
    assert [(row["side"], int(row["line"]), row["cycles"]) for row in rows] == [
        (side, old.lines[label], "7") for side in ("old", "new") for label in "abde"]


def touches_scale(stream):
    return any(frame["symbol"] == "scale" for frame in stream["frames"])


def test_case_flow_shift(perfq, cases):
    result = perfq.json("streams", *cases("flow-shift"))
    assert counts(result)[0] >= 2 and counts(result)[1:] == (0, 0, 0)
    for pair in result["matched"]:
        assert pair["sides"][0]["cycles"] == pair["sides"][1]["cycles"]


def test_case_flow_edit(perfq, cases):
    result = perfq.json("streams", *cases("flow-edit"))
    assert counts(result)[2:] == (0, 0)
    assert {touches_scale(stream) for stream in streams(result, "changed")} == {True}
    assert all(stream["frames"][-1]["symbol"] == "scale" or not touches_scale(stream)
               for stream in streams(result, "matched"))
    assert [stream["cycles"] for stream in result["changed"][0]["sides"]] == [21, 26]


def test_count_tells_a_pager_when_all_sections_end(perfq, cases):
    sides = [{"files": [str(data)]} for data in cases("flow-edit")]
    whole = perfq.call("streams", sides=sides)
    assert perfq.call("streams", sides=sides, limit=1)["count"] == max(counts(whole)) == 2
    assert perfq.call("streams", sides=sides, top=1)["count"] == 1


def test_case_flow_flags(perfq, cases):
    case = cases("flow-flags")
    assert min(perfq.json("streams", *case)["sections"]["matched"]["shares"]) > 99
    named = streams(perfq.json("streams", "--changed-func", "scale", *case), "matched")
    assert named and not any(map(touches_scale, named))
    detected = perfq.json("streams", "--detect-changed", *case)
    assert counts(detected)[:2] == (0, 0) and len(detected["changed_functions"]) == 5


def branch_files():
    manifest = paths.SHARED / "corpus" / "MANIFEST.tsv"
    if not manifest.exists():
        return [pytest.param(None, marks=pytest.mark.skip(f"needs {manifest}"))]
    rows = [line.split("\t") for line in manifest.read_text().splitlines()]
    return [row[0] for row in rows
            if {"lbr", "lbr-callstack", "etm-branch-stack"} & set(row[7].split(","))]


@pytest.mark.parametrize("name", branch_files())
def test_every_branch_file_of_the_corpus_gives_streams(perfq, name):
    data = paths.SHARED / "corpus" / name
    result = perfq.json("streams", "--top", 3, data, data)
    assert result["source"] == ("callchains" if "vector_static" in name else "branches")
    assert result["matched"] and result["sections"]["matched"]["shares"] == pytest.approx([100] * 2)
    assert len(max(streams(result, "matched"), key=lambda s: len(s["frames"]))["frames"]) > 1
