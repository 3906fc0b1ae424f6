"""Rows by line show their function and text, and say truly what became of a line."""
import re

import pytest

from support.annotated import PERIOD, TEXT, Build, line_named

STEADY = [(["descend-own", "main-descend"], 400), (["leaf", "other-calls", "main-other"], 400),
          (["store", "other-calls", "main-other"], 400)]
# The work of one line moves into a call, and another line is added.
EDITED = (TEXT.replace("sink = 2; /* middle-own */", "leaf(2); /* middle-own */\n\tsink = 7;")
          .replace("\tsink = 4;", "\tsink += x * x; /* fresh */\n\tsink = 4;"))


@pytest.fixture
def old(workshop, tmp_path):
    return Build(workshop, tmp_path / "old")


@pytest.fixture
def new(workshop, tmp_path):
    return Build(workshop, tmp_path / "new", EDITED)


@pytest.fixture
def moved_into_call(old, new):
    return (old.record([*STEADY, (["middle-own", "main-middle"], 300)]),
            new.record([*STEADY, (["leaf", "middle-own", "main-middle"], 900)]))


def row_of(result, name, text=EDITED):
    (row,) = (row for row in result["rows"] if row["line"] == line_named(name, text))
    return row


def test_a_line_shows_the_function_that_it_stands_in_and_its_text(perfq, old):
    recording = old.record()
    assert row_of(perfq.json("report", recording, "-s", "srcline"), "store", TEXT)[
        "function"] == "store"
    assert re.search(r"annotated.c:\d+ +store +sink = x; /\* store \*/\n",
                     perfq.run("report", recording, "-s", "srcline").stdout)
    assert "sink" not in perfq.run("report", recording, "-s", "srcline", "--format", "csv").stdout


def test_new_means_added_code(perfq, old, new):
    sides = (old.record([*STEADY, (["main-other"], 50)]),
             new.record([*STEADY, (["fresh"], 50), (["main-middle"], 50)]))
    result = perfq.json("diff", *sides, "-s", "srcline")
    assert [row_of(result, name)["status"] for name in ("fresh", "main-middle")] == [
        "added", "unchanged"]
    shown = perfq.run("diff", *sides, "-s", "srcline").stdout
    for name, fate in (("fresh", "new"), ("main-middle", "from 0"), ("main-other", "to 0")):
        assert re.search(rf"s +{fate}  .*/\* {name} \*/", shown), name
    assert re.search(r"from 0 .*main annotated.c",
                     perfq.run("callchains", *sides, "-g", "srcline").stdout)


def test_without_the_old_text_no_line_is_called_added(perfq, old, new):
    sides = old.record(STEADY), new.record([*STEADY, (["fresh"], 50)])
    old.source.unlink()
    assert "status" not in row_of(perfq.json("diff", *sides, "-s", "srcline"), "fresh")


def test_a_fall_that_callees_undo_is_no_win(perfq, old, new, moved_into_call):
    cell = row_of(perfq.json("diff", *moved_into_call, "-s", "srcline"), "middle-own")["sides"][1]
    assert (cell["change"], cell["callees_gain"]) == (-300 * PERIOD, 900 * PERIOD)
    assert re.search(r"-300.0 us .* \+900.0 us .*middle-own",
                     perfq.run("diff", *moved_into_call, "-s", "srcline").stdout)
    for command in (("annotate", "-s", "middle", "--no-asm"), ("lines", "--source", new.source)):
        assert re.search(r"-300.0 us +\+{3,} .*middle-own",
                         perfq.run(*command, *moved_into_call).stdout)
    faster = new.record(STEADY, name="faster.data")
    win = perfq.json("diff", moved_into_call[0], faster, "-s", "srcline")
    assert "callees_gain" not in row_of(win, "middle-own")["sides"][1]


def test_annotate_leads_with_the_hunk_that_matters(perfq, moved_into_call):
    result = perfq.json("annotate", *moved_into_call, "-s", "middle")
    (hunk,) = result["hunks"]
    first = line_named("middle-own", EDITED)
    assert (hunk["line"], hunk["end_line"]) == (first, first + 1)
    assert hunk["sides"][1]["children_change"] == 600 * PERIOD
    assert [row["line"] for row in result["lines"] if "hunk" in row] == [first, first + 1]
    assert re.search(rf"\+600.0 us +annotated.c:{first}-{first + 1} +- sink = 2;.*\n +\+ leaf",
                     perfq.run("annotate", *moved_into_call, "-s", "middle").stdout)
    harmless = perfq.run("annotate", *moved_into_call, "-s", "descend").stdout
    assert "1 edit here showed no change" in harmless


def test_a_removal_is_a_hunk_and_a_long_listing_is_cut_to_it(perfq, workshop, tmp_path):
    filler = "".join(f"\tsink = {100 + i}; /* filler{i} */\n" for i in range(70))
    call = "\tleaf(x);  /* middle-calls */\n"
    long, shorter = TEXT.replace(call, call + filler), TEXT.replace(call, filler)
    spread = [([f"filler{i}"], 5) for i in range(70)]
    sides = (Build(workshop, tmp_path / "old", long).record(
                 [*STEADY, *spread, (["leaf", "middle-calls"], 500)]),
             Build(workshop, tmp_path / "new", shorter).record([*STEADY, *spread]))
    (hunk,) = perfq.json("annotate", *sides, "-s", "middle")["hunks"]
    assert hunk["line"] == hunk["end_line"] == line_named("filler0", shorter) - 1
    shown = perfq.run("annotate", *sides, "-s", "middle").stdout
    assert re.search(r"-500.0 us .* - leaf\(x\);", shown) and "filler40" not in shown
    assert "filler40" in perfq.run("annotate", *sides, "-s", "middle", "--around", "2").stdout
