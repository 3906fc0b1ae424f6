"""What pairs across builds and edits, and what must not, on programs of our own."""
import os
import shutil

import pytest
from support import exact, need, wait_until
from support.rows import codes, hot, names, ratio, row_of, significant
from support.workshop import run
from support.writer import Recording

HEAD = "typedef unsigned long word;\n#define KEEP __attribute__((noinline))\n"
SCRAMBLE = """
KEEP word NAME(word x)
{
    for (int i = 0; i < 9000; i++)
        x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9u + i;
    return x;
}
"""
COLLATZ = """
KEEP word NAME(word x)
{
    for (int i = 0; i < 9000; i++)
        x = x & 1 ? 3 * x + 77 : x / 2 + (word)i * 1234567;
    return x;
}
"""
STEADY = SCRAMBLE.replace("NAME", "steady").replace("29", "17")


def function(text, name):
    return text.replace("NAME", name)


def program(*parts, calls):
    body = "".join(f"    x += {name}(x);\n" for name in calls)
    return HEAD + "".join(parts) + (
        f"int main(int argc, char **argv)\n{{\n    word x = argc;\n{body}"
        "    return x == (word)argv;\n}\n")


@pytest.fixture
def pair(tmp_path):
    """Builds two trees of {file: text}, and gives their exact recordings."""
    def build(side, files, command):
        folder = tmp_path / side
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        words = command.split()
        run(need(words[0]), *words[1:], *files, "-o", "app", cwd=folder)
        return folder / "app"

    def make(old, new, cc="gcc -O2 -g", new_cc=None, name="app.c"):
        old, new = ({name: side} if isinstance(side, str) else side for side in (old, new))
        return exact.write_pair(tmp_path, build("old", old, cc), build("new", new, new_cc or cc))

    return make


def test_a_function_that_was_renamed_and_edited_pairs_by_its_declaration(perfq, pair):
    slower = function(SCRAMBLE, "stir").replace("9000", "27000")
    result = perfq.json("diff", *pair(
        program(STEADY, function(SCRAMBLE, "shake"), calls=["steady", "shake"]),
        "// one\n// two\n" + program(STEADY, slower, calls=["steady", "stir"])))
    row = row_of(result, "shake", "stir")
    assert row["match"] == "declaration" and ratio(row) == pytest.approx(3, rel=0.1)


def test_an_unrelated_function_in_the_place_of_a_deleted_one_does_not_pair(perfq, pair):
    result = perfq.json("diff", *pair(
        program(STEADY, function(SCRAMBLE, "shake"), calls=["steady", "shake"]),
        program(STEADY, function(COLLATZ, "hail"), calls=["steady", "hail"])))
    assert row_of(result, "shake", None)["match"] is None
    assert row_of(result, None, "hail")["match"] is None


def test_without_dwarf_a_rename_pairs_by_equal_code(perfq, pair):
    result = perfq.json("diff", *pair(
        program(STEADY, function(SCRAMBLE, "shake"), calls=["steady", "shake"]),
        program(function(SCRAMBLE, "stir"), STEADY, calls=["steady", "stir"]), cc="gcc -O2"))
    assert row_of(result, "shake", "stir")["match"] == "code"


def test_two_candidates_with_equal_code_do_not_pair(perfq, pair):
    result = perfq.json("diff", *pair(
        program(function(SCRAMBLE, "shake"), calls=["shake"]),
        program(function(SCRAMBLE, "left"), function(SCRAMBLE, "right"), calls=["left", "right"]),
        cc="gcc -O2 -fno-ipa-icf"))
    assert {names(row) for row in hot(result)} == {
        ("shake", None), (None, "left"), (None, "right")}


def test_equal_code_is_no_rename_when_both_builds_have_both_functions(perfq, pair):
    both = function(SCRAMBLE, "left"), function(SCRAMBLE, "right")
    result = perfq.json("diff", *pair(
        program(*both, calls=["left"]), program(*both, calls=["right"]),
        cc="gcc -O2 -g -fno-ipa-icf"))
    assert {names(row) for row in hot(result)} == {("left", None), (None, "right")}


def test_pair_outranks_every_rule(perfq, pair):
    files = pair(program(STEADY, function(SCRAMBLE, "shake"), calls=["steady", "shake"]),
                 program(STEADY, function(COLLATZ, "hail"), calls=["steady", "hail"]))
    for mode in ("auto", "name"):
        result = perfq.json("diff", *files, "--match", mode, "--pair", "steady=hail")
        assert row_of(result, "steady", "hail")["match"] == "manual"
        assert row_of(result, None, "steady")["match"] is None
    assert "unknown-symbol" in codes(perfq.json("diff", *files, "--pair", "typo=hail"))
    assert "OLD=NEW" in perfq.fails("diff", *files, "--pair", "shake")


@pytest.mark.parametrize("debug", ["-g", ""])
def test_clones_fold_into_their_function(perfq, pair, debug):
    source = HEAD + (
        "KEEP static word turn(word x, int n, int unused)\n"
        "{ while (n--) x = (x ^ x >> 7) * 0x9e3779b97f4a7c15u; return x; }\n"
        "int main(int argc, char **argv) { return turn(argc, 20000, 1) == (word)argv; }\n")
    files = pair(source, source, cc=f"gcc -O1 {debug}", new_cc=f"gcc -O3 {debug}")
    by_name = perfq.json("report", files[1], "--match", "name")
    assert by_name["rows"][0]["symbol"].startswith("turn.")
    assert row_of(perfq.json("diff", *files), "turn", "turn")["match"] == "clone"


def test_what_both_builds_inline_stays_folded(perfq, pair):
    inner = function(SCRAMBLE, "inner").replace("KEEP", "static inline")
    source = program(inner, "KEEP word outer(word x) { return inner(x) + 1; }\n", calls=["outer"])
    files = pair(source, "\n" + source)
    assert [names(row) for row in hot(perfq.json("diff", *files))] == [("outer", "outer")]
    assert [names(row) for row in hot(perfq.json("diff", *files, "--inline"))] == [
        ("inner", "inner")]


def test_statics_of_files_with_one_name_stay_apart(perfq, pair):
    def tree(called):
        util = function(SCRAMBLE, "helper").replace("KEEP", "KEEP static")
        return {
            "a/util.c": HEAD + util + "word a(word x) { return helper(x) + 1; }\n",
            "b/util.c": HEAD + util.replace("29", "5")
            + "word b(word x) { return helper(x) + 1; }\n",
            "main.c": program("word a(word), b(word);\n", calls=[called])}

    result = perfq.json("diff", *pair(tree("a"), tree("b")))
    assert {names(row) for row in hot(result)} == {("helper", None), (None, "helper")}


def test_thin_lto_pairs_with_the_plain_build(perfq, pair):
    need("ld.lld")
    promoted = function(SCRAMBLE, "helper").replace("KEEP", "KEEP static")
    tree = {
        "lib.c": HEAD + promoted + "word entry(word x) { return helper(x) + 1; }\n"
        + function(COLLATZ, "hail").replace("KEEP", ""),
        "main.c": program("word entry(word), hail(word);\n", calls=["entry", "hail"])}
    files = pair(tree, tree, cc="clang -O2 -g", new_cc="clang -O2 -g -flto=thin -fuse-ld=lld")
    by_name = {row["symbol"] for row in hot(perfq.json("report", files[1], "--match", "name"))}
    assert any(name.startswith("helper.llvm.") for name in by_name) and "hail" not in by_name
    assert {names(row): row["match"] for row in hot(perfq.json("diff", *files))} == {
        ("helper", "helper"): "clone", ("hail", "hail"): "inlined"}


RUST = """
use std::hint::black_box;
#[inline(never)]
fn churn<T: Copy + std::ops::BitXor<Output = T>>(x: T, rounds: u32) -> T {
    (0..rounds).fold(x, |a, _| black_box(a) ^ x)
}
fn main() {
    black_box(churn(1u8, black_box(NARROW)));
    black_box(churn(1u64, black_box(WIDE)));
}
"""


@pytest.mark.parametrize("mangling", ["", "-Csymbol-mangling-version=v0"])
def test_rust_generic_instances_pair_each_with_itself(perfq, pair, mangling):
    result = perfq.json("diff", *pair(
        RUST.replace("NARROW", "100000").replace("WIDE", "300000"),
        RUST.replace("NARROW", "300000").replace("WIDE", "100000"),
        cc=f"rustc -O -g {mangling}", new_cc=f"rustc -O -g -Cmetadata=2 {mangling}", name="app.rs"))
    ratios = {"u64" in row.get("signature", row["symbol"]): ratio(row)
              for row in significant(result)}
    assert ratios == {False: pytest.approx(3, rel=0.15), True: pytest.approx(1 / 3, rel=0.15)}


def test_lines_pair_through_a_renamed_file_and_an_edit(perfq, pair):
    main = program("word shake(word);\n", calls=["shake"])
    text = HEAD + function(SCRAMBLE, "shake")
    edited = ("// moved\n" + text.replace(">> 29", ">> 31")).replace("\n", " \r\n")
    result = perfq.json("diff", "-s", "srcline", *pair(
        {"main.c": main, "mixing.c": text}, {"main.c": main, "src/stirring.c": edited}))
    assert {tuple((os.path.basename(cell["file"]), cell["line"]) for cell in row["sides"]):
            row["match"] for row in hot(result)} == {
        (("mixing.c", 6), ("stirring.c", 7)): "line",
        (("mixing.c", 7), ("stirring.c", 8)): "edited-line"}


def test_two_jit_runs_pair_whatever_their_pids(perfq, tmp_path):
    def record(pid, start, line, samples):
        (tmp_path / f"perf-{pid}.map").write_text(
            f"{start:x} 80 JS:*parse /app/index.js:{line}:9\n{start + 0x80:x} 80 Builtin:Sort\n")
        recording = Recording()
        node = recording.process(pid, "node")
        node.map_range("//anon", start)
        node.sample(start + 8, period=10, count=samples)
        node.sample(start + 0x88, period=10, count=50)
        return recording.write(tmp_path / f"{pid}.data")

    files = record(4_000_001, 0x10000, 12, 100), record(4_000_002, 0x50000, 19, 300)
    result = perfq.json("diff", *files, "--symfs", tmp_path)
    assert {names(row): ratio(row) for row in result["rows"]} == {
        ("JS:parse /app/index.js:12:9", "JS:parse /app/index.js:19:9"): 3,
        ("Builtin:Sort", "Builtin:Sort"): 1}
    by_name = perfq.json("diff", *files, "--symfs", tmp_path, "--match", "name")
    assert [side["unpaired"] for side in by_name["sides"]] == [100, 100]


@pytest.mark.parametrize("old, new, pairs", [
    (["*walk /a/x.js:10:1", "~walk /a/x.js:90:1"], ["*walk /a/x.js:90:1"], False),
    (["*walk /a/x.js:10:1"], ["*walk /a/x.js:95:1", "^walk /a/x.js:15:1"], False),
    (["*walk /a/x.js:10:1", "~walk /a/x.js:10:1"], ["*walk /a/x.js:15:1"], True),
    (["*walk /a/x.js:10:1", "~walk /a/x.js:90:1"], ["*walk /b/x.js:10:1"], True),
    (["* /a/x.js:10:1"], ["* /b/x.js:10:1"], True),
    (["* /a/x.js:10:1"], ["* /a/x.js:15:1"], False)])
def test_a_jit_function_may_move_only_if_it_has_no_namesake(perfq, tmp_path, old, new, pairs):
    """Only the first function of each map has samples."""
    files = []
    for pid, listed in enumerate((old, new), 4_000_001):
        (tmp_path / f"perf-{pid}.map").write_text("".join(
            f"{0x10000 + 0x80 * place:x} 80 JS:{name}\n" for place, name in enumerate(listed)))
        recording = Recording()
        node = recording.process(pid, "node")
        node.sample(node.map_range("//anon", 0x10000).start)
        files.append(recording.write(tmp_path / f"{pid}.data"))
    assert len(perfq.json("diff", *files, "--symfs", tmp_path)["rows"]) == (1 if pairs else 2)


def test_libraries_pair_across_versions_but_not_with_strangers(perfq, tmp_path):
    def record(name, *libraries):
        recording = Recording()
        app = recording.process(100, "app")
        for number, library in enumerate(libraries, 1):
            app.sample(app.map_range(f"/opt/gone/{library}", number << 20).start)
        return recording.write(tmp_path / name)

    result = perfq.json("diff", record("old", "libx.so.1", "libnss_dns.so", "tool"),
                        record("new", "libx.so.2.1", "libnss_files.so", "tool-new"))
    assert {tuple(cell.get("dso") for cell in row["sides"]) for row in result["rows"]} == {
        ("libx.so.1", "libx.so.2.1"), ("tool", "tool-new"),
        ("libnss_dns.so", None), (None, "libnss_files.so")}


class Project:
    """One tree that is edited in place, as in a developer's usual loop."""

    SOURCE = program(STEADY, function(SCRAMBLE, "shake"), calls=["steady", "shake"])

    def __init__(self, folder, padding=0):
        self.folder = folder
        self.padding = f"const char padding[{padding + 1}] = {{1}};\n"

    def build_and_record(self, text):
        (self.folder / "app.c").write_text(text + self.padding)
        run("gcc", "-O2", "-g", "app.c", "-o", "app", cwd=self.folder)
        data, app = self.folder / "perf.data", self.folder / "app"
        if data.exists():
            data.rename(self.folder / "perf.data.old")
        exact.write(data, app, exact.instruction_counts(app), period=50)

    def edit_and_record(self):
        self.build_and_record("// a\n// b\n// c\n" + self.SOURCE.replace("shake", "stir"))

    def cache_binary(self):
        """As perf's build-id cache would."""
        (self.folder / "cache").mkdir()
        shutil.copy2(self.folder / "app", self.folder / "cache")
        return "--old-symfs", self.folder / "cache"


def line_shifts(result):
    return {new["line"] - old["line"] if old["present"] and new["present"] else None
            for old, new in (row["sides"] for row in hot(result))}


@pytest.mark.parametrize("padding", [0, 4 << 20], ids=["small", "large"])
def test_the_edit_in_place_loop_needs_no_option(perfq, tmp_path, padding):
    project = Project(tmp_path, padding)
    project.build_and_record(project.SOURCE)
    perfq.run("report", "--match", "name")
    wait_until(lambda: not perfq.json("status")["background"], "the sources to be kept")
    project.edit_and_record()
    result = perfq.json("diff", "-s", "srcline")
    assert line_shifts(result) == {3} and not result["warnings"]
    assert row_of(perfq.json("diff"), "shake", "stir")["match"] == "declaration"
    assert perfq.json("status")["loads"] == 2


def test_the_old_source_is_found_in_git_or_named_with_before(perfq, tmp_path):
    project = Project(tmp_path)
    project.build_and_record(project.SOURCE)
    git = [need("git"), "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "app.c"], ["commit", "-qm", "Start"]):
        run(*git, *command, cwd=tmp_path)
    cached = project.cache_binary()
    project.edit_and_record()
    found = perfq.json("diff", "-s", "srcline", *cached)
    assert [warning["code"] for warning in found["warnings"]] == ["found-revision"]
    assert line_shifts(found) == {3}
    result = perfq.json("diff", "-s", "srcline", *cached, "--before", "HEAD")
    assert line_shifts(result) == {3} and not result["warnings"]
    assert "no-such" in perfq.fails("diff", "-s", "srcline", *cached, "--before", "no-such")
    assert "no-such" in perfq.fails("diff", *cached, "--before", "no-such")


def test_rows_name_the_file_in_the_folder_that_was_given(perfq, pair, tmp_path):
    files = pair(Project.SOURCE, "\n" + Project.SOURCE)
    (tmp_path / "new" / "app.c").rename(tmp_path / "app.c")
    shutil.move(tmp_path / "old", tmp_path / "kept")
    options = ["--old-symfs", tmp_path / "kept", "--before", "kept", "--after", "."]
    for keys in ("symbol", "srcline"):
        rows = hot(perfq.json("diff", *files, "-s", keys, *options))
        assert {tuple(cell["file"] for cell in row["sides"]) for row in rows} == {
            (str(tmp_path / "kept" / "app.c"), str(tmp_path / "app.c"))}


def test_names_that_fit_nothing_and_runs_of_two_builds_are_pointed_out(perfq, pair):
    old, new = pair(Project.SOURCE, Project.SOURCE.replace("9000", "8000"))
    for option, good in (("-S", "shake"), ("-d", "app")):
        assert not perfq.json("diff", old, new, option, good)["warnings"]
        (warning,) = perfq.json("diff", old, new, option, f"{good},typo")["warnings"]
        assert warning["code"] == "unknown-symbol" and "`typo`" in warning["message"]
    assert codes(perfq.json("diff", old, old, "--vs", new, new)) == {"repeated-run"}
    assert codes(perfq.json("diff", old, new, "--vs", new)) == {"mixed-builds"}
