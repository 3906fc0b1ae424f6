"""`perfq lines`: the cost of each line, its callers, and edits since the build."""
import csv

import pytest

from support import need, row_of, warning_codes
from support.annotated import TEXT, Build, costs, line_named, named
from support.workshop import run

EXPECTED = {"leaf": (7, 7), "store": (3, 3), "inlines": (0, 3), "middle-calls": (0, 8),
            "middle-own": (7, 7), "other-calls": (0, 2), "main-middle": (0, 15),
            "main-other": (0, 2), "descend-own": (11, 11), "recurses": (0, 11),
            "main-descend": (0, 11)}
EDITED = "/* One. */\n/* Two. */\n" + TEXT.replace("x + 1;", "x + 9;")


@pytest.fixture
def build(workshop, tmp_path):
    return Build(workshop, tmp_path / "old")


def lines(perfq, build, *options, **more):
    return perfq.json("lines", build.record(), "--source", build.source, *options, **more)


def test_inlined_calls_carry_their_callees_and_recursion_counts_once(perfq, build):
    result = lines(perfq, build)
    assert costs(result["rows"]) == named(EXPECTED)
    assert [row["line"] for row in result["rows"]] == sorted(named(EXPECTED))
    assert (result["total"][0]["samples"], result["total"][0]["children_samples"]) == (28, 28)
    assert (result["file"], result["found_by"]) == (str(build.source), "path")


def test_without_stacks_only_inlining_is_inclusive(perfq, build):
    result = perfq.json("lines", build.record(with_stacks=False), "--source", build.source)
    assert costs(result["rows"]) == named({
        name: EXPECTED[name] for name in ("leaf", "store", "inlines", "middle-own", "descend-own")})
    assert not result["stacks"] and not any(row["callers"] for row in result["rows"])


def test_callers_come_hottest_first(perfq, build):
    row = row_of(lines(perfq, build), line=line_named("leaf"))
    assert [(caller["symbol"], caller["sides"][0]["samples"]) for caller in row["callers"]] == [
        ("middle", 5), ("other", 2)]
    row = row_of(lines(perfq, build, "--callers", 1), line=line_named("leaf"))
    assert (len(row["callers"]), row["caller_count"]) == (1, 2)


@pytest.mark.parametrize("options", [[], ["--inline"], ["--context", "main;descend"]])
def test_a_callers_context_selects_just_its_part(perfq, build, options):
    parts = [(row["line"], caller) for row in lines(perfq, build, *options)["rows"]
             for caller in row["callers"]]
    assert parts
    for line, caller in parts:
        narrowed = lines(perfq, build, *options, "--context", caller["context"])
        assert costs(narrowed["rows"])[line] == costs([{"line": line, **caller}])[line]


def test_a_very_deep_stack(perfq, build):
    recording = build.record([(["descend-own", *["recurses"] * 8000, "main-descend"], 2)])
    assert costs(perfq.json("lines", recording, "--source", build.source)["rows"]) == named(
        {"descend-own": (2, 2), "recurses": (0, 2), "main-descend": (0, 2)})


@pytest.mark.parametrize("end", ["\n", "\r\n", " \t\r\n"])
def test_a_buffer_gives_the_numbers(perfq, build, end):
    text = "\n".join(line for line in EDITED.split("\n") if "middle-own" not in line)
    result = lines(perfq, build, "--buffer", "-", input=text.replace("\n", end))
    kept = {name: value for name, value in EXPECTED.items() if name != "middle-own"}
    assert costs(result["rows"]) == {**named(kept, text), None: (7, 7)}
    assert [row["line"] for row in result["rows"] if row["edited"]] == [
        line_named("leaf", text), None]
    assert row_of(result, line=None)["near"] == line_named("middle-calls", text)
    row = row_of(result, line=line_named("leaf", text))
    assert "x + 9" in row["text"] and row["sides"][0]["line"] == line_named("leaf")


def test_a_buffer_that_is_no_text_is_refused(perfq, build):
    assert "NUL" in perfq.fails("lines", build.record(), "--source", build.source, "--buffer", "-",
                                input="int a;\0\nint b;\n")


def test_an_empty_buffer_has_no_lines(perfq, build):
    result = lines(perfq, build, "--buffer", "-", input="")
    assert [row["line"] for row in result["rows"]] == [None] * len(EXPECTED)


def test_the_built_text_outlasts_an_edit(perfq, build):
    command = "lines", build.record(), "--source", build.source
    perfq.json(*command)
    build.source.write_text(EDITED)
    result = perfq.json(*command)
    assert "x + 1" in row_of(result, line=line_named("leaf"))["text"]
    assert "stale-source" not in warning_codes(result)
    assert costs(perfq.json(*command, "--buffer", build.source)["rows"]) == named(EXPECTED, EDITED)


def test_a_text_that_was_never_seen_is_stale_or_missing(perfq, build):
    build.source.unlink()
    assert "missing-source" in warning_codes(lines(perfq, build))
    build.source.write_text(EDITED)
    assert "stale-source" in warning_codes(lines(perfq, build))


@pytest.mark.parametrize("place", ["folder", "revision"])
def test_two_builds_in_one_place(perfq, workshop, build, tmp_path, place):
    old = build.record(name="old.data")
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy" / "annotated.c").write_text(TEXT)
    for command in ("init", "add annotated.c", "-c user.name=a -c user.email=a@b commit -m a"):
        run(need("git"), *command.split(), cwd=build.folder)
    cache = tmp_path / "root" / build.binary.relative_to("/")
    cache.parent.mkdir(parents=True)
    build.binary.rename(cache)
    new = Build(workshop, build.folder, EDITED).record([(["leaf", "other-calls"], 90)])
    result = perfq.json("lines", old, new, "--source", build.source, "--old-symfs",
                        tmp_path / "root", "--before",
                        tmp_path / "copy" if place == "folder" else "HEAD")
    assert costs(result["rows"]) == named(EXPECTED, EDITED)
    row = row_of(result, status="edited")
    assert (row["match"], row["sides"][1]["change"]) == ("edited-line", 83000)
    assert [cell["line"] for cell in row["sides"]] == [line_named("leaf"), line_named("leaf") + 2]


def test_added_and_removed_lines(perfq, workshop, build, tmp_path):
    text = "\n".join(line for line in TEXT.split("\n") if "middle-own" not in line).replace(
        "\treturn puts", "\tputchar(argc * 77); /* fresh */\n\treturn puts")
    new = Build(workshop, tmp_path / "new", text).record([(["fresh"], 4)])
    result = perfq.json("lines", build.record(), new, "--source", "annotated.c")
    assert costs([row_of(result, status="removed")]) == {None: (7, 7)}
    assert costs([row_of(result, status="added")], 1) == named({"fresh": (4, 4)}, text)


def test_children_chooses_what_is_compared(perfq, build):
    sides = build.record(), build.record([(["leaf", "other-calls"], 9)], name="new.data")
    for options, change in ([], 0), (["--children"], 7000):
        result = perfq.json("lines", *sides, "--source", build.source, *options)
        cell = row_of(result, line=line_named("other-calls"))["sides"][1]
        assert (cell["change"], cell["children_change"]) == (change, 7000)


def test_formats(perfq, build):
    def show(*options):
        return perfq.run("lines", build.record(), "--source", build.source, *options).stdout

    assert show("--format", "quickfix").startswith(
        f"old/annotated.c:{line_named('descend-own')}: Children 39.29%, Self 39.29%")
    table = csv.DictReader(show("--format", "csv").splitlines())
    assert {int(row["line"]): (int(row["samples"]), int(row["children_samples"]))
            for row in table} == named(EXPECTED)
    assert "middle 71%, other 29%" in show()
    assert "Showing 1 of 11 rows" in show("--limit", 1) and "descend-own" in show("--limit", 1)


def hot_lines(result):
    return [row for row in result["rows"] if max(cell["share"] for cell in row["sides"]) > 3]


def test_case_shift(perfq, cases):
    case = cases("shift")
    for side in "old", "new":
        rows = hot_lines(perfq.json("lines", *case, "--source", case.root / side / "app.c"))
        assert len(rows) >= 5
        assert {(row["line"] - row["sides"][0]["line"], row["match"]) for row in rows} == {
            (7, "line")}


@pytest.mark.parametrize("name", ["refactor", "clang-lld"])
def test_lookup_is_the_line_that_grew(perfq, cases, name):
    case = cases(name)
    result = perfq.json("lines", *case, "--source", "app.c")
    text = (case.root / "new" / "app.c").read_text()
    loop = text[:text.index("2862933555777941757u")].count("\n")
    old, new = (sum(row["sides"][side]["share"] for row in result["rows"]
                    if row["line"] in (loop, loop + 1)) for side in (0, 1))
    assert new > 1.5 * old > 0
