"""Rows and frames say whether their code was edited, recompiled, or is the same."""
import re

import pytest

from support.annotated import TEXT, Build, two_callers

OLD = TEXT.replace("volatile int sink;", "#define STEP 1\nvolatile int sink;").replace(
    "x + 1; /* leaf */", "x + STEP; /* leaf */")
# `middle` is edited, `leaf` has a changed macro, and `descend` only a new comment.
NEW = (OLD.replace("STEP 1", "STEP 5").replace("sink = 2;", "sink = 2 * x;")
       .replace("\tif (x)\n", "\t/* Not at the bottom yet. */\n\tif (x)\n"))


@pytest.fixture
def old(workshop, tmp_path):
    return Build(workshop, tmp_path / "old", OLD)


@pytest.fixture
def sides(old, workshop, tmp_path):
    tiny = [(["main-other"], 1)]
    return (old.record(two_callers() + tiny),
            Build(workshop, tmp_path / "new", NEW).record(two_callers(900) + tiny))


def test_rows_of_a_diff(perfq, sides):
    assert {row["symbol"]: row["code"] for row in perfq.json("diff", *sides)["rows"]} == {
        "middle": "edited", "leaf": "recompiled", "descend": "same", "main": None}
    shown = perfq.run("diff", *sides).stdout
    assert re.search(r"recompiled +app +leaf\n", shown) and re.search(r"edited +app +middle", shown)
    assert "perfq explain" in shown.splitlines()[-1]
    assert "edited" not in perfq.run("diff", *sides, "--format", "csv").stdout


def test_rows_by_line(perfq, sides):
    rows = perfq.json("diff", *sides, "-s", "srcline", "--children")["rows"]
    codes = {NEW.split("\n")[row["line"] - 1].split()[-2]: row["code"] for row in rows}
    assert [codes[name] for name in ("middle-own", "middle-calls", "leaf", "descend-own")] == [
        "edited", None, "recompiled", "same"]


def test_without_the_old_source_nothing_is_called_edited(perfq, old, sides):
    old.source.unlink()
    codes = {row["symbol"]: row["code"] for row in perfq.json("diff", *sides)["rows"]}
    assert (codes["middle"], codes["leaf"], codes["descend"]) == (None, None, "same")


def test_one_build_has_no_column_and_no_edits_to_explain(perfq, old):
    files = old.record(two_callers()), old.record(two_callers(900), name="slower.data")
    assert {row["code"] for row in perfq.json("diff", *files)["rows"]} == {"same"}
    shown = perfq.run("diff", *files).stdout
    assert "Code" not in shown and "perfq explain" not in shown


def test_callchains_marks_edited_frames(perfq, sides):
    assert re.findall(r"(\w+) \[edited\]", perfq.run("callchains", *sides).stdout) == ["middle"]
