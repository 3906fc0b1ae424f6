"""What the build and the repository show: code that was not compiled, moves, flags and packages."""
import pytest
from support.marked_builds import Build
from support.workshop import run

WORK = """int work(int n)
{
    int sum = n * 3; /*@start*/
    for (int i = 0; i < ROUNDS; i++) /*@loop*/
        sum += i * n; /*@sum*/
    return sum;
}
"""
SLOW_WORK = WORK.replace("sum += i * n;", "sum += i * n / (sum + 7);")
MAIN = """int work(int n);
int main(int argc, char **argv)
{
    return work(argc); /*@main*/
}
"""
ROUNDS = "#define ROUNDS 5\n"
FILES = {"app.c": MAIN, "work.c": ROUNDS + WORK}
OLD, NEW = {"main;start": 100, "main;sum": 200}, {"main;start": 100, "main;sum": 1000}


class History:
    """A commit for each of `trees`, with its number as the subject. Both ends are built."""

    def __init__(self, perfq, workshop, folder, trees, new_flags=(), old_flags=()):
        self.perfq, self.folder, self.count, builds = perfq, folder, len(trees), []
        folder.mkdir()
        self.git("init")
        for number, tree in enumerate(trees):
            self.git("rm", "-rq", "--ignore-unmatch", ".")
            for name, text in tree.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text)
            if number in (0, len(trees) - 1):
                code = {name: text for name, text in tree.items()
                        if name.endswith((".c", ".h")) and not name.startswith("unbuilt/")}
                builds.append(Build(workshop, folder, code, new_flags if number else old_flags))
                builds[-1].program = builds[-1].program.rename(folder.with_name(f"app{number}"))
                builds[-1].folder = folder.with_name(f"side{number}")
            self.git("add", "-A")
            self.git("commit", "--allow-empty", "-m", number)
        self.old, self.new = builds

    def git(self, *words):
        run("git", "-C", self.folder, "-c", "user.name=test", "-c", "user.email=test@example.org",
            *words)

    def explain(self, old=OLD, new=NEW):
        self.perfq.cwd = self.folder
        return self.perfq.json("explain", *self.old.record(old), "--vs", *self.new.record(new),
                               "--before", f"HEAD~{self.count - 1}", "--after", "HEAD")

    def told(self, cause):
        """Its kind, file, line and commit."""
        return (cause["kind"], cause["file"].removeprefix(f"{self.folder}/"), cause["line"],
                cause["subject"])


@pytest.fixture
def history(perfq, workshop, tmp_path):
    return lambda *trees, **more: History(perfq, workshop, tmp_path / "repo", trees, **more)


def test_what_made_no_code_is_no_edit(pair):
    files = {"app.c": MAIN, "windows.h": "#define ROUNDS 7\n", "work.c": """#ifdef _WIN32
#include "windows.h"
#elif defined(__APPLE__) && LEVEL > 2
#define ROUNDS 6
#else
#define ROUNDS 5
#endif
struct unused;
int check(int);
""" + WORK.replace("    return", "#ifdef CHECKED\n    check(1);\n#endif\n    return")}
    builds = pair(files, {"ROUNDS 7": "ROUNDS 70", "ROUNDS 6": "ROUNDS 60", "check(1)": "check(2)",
                          "struct unused;\n": "", "int check(int);": "long check(long);"},
                  new_flags=["-fmax-errors=5"])
    result = builds.explain(OLD, NEW)
    assert result["verdict"]["outcome"] == "slower"
    assert (result["causes"], result["quiet_edits"], result["unjudged_edits"]) == ([], 0, 0)


@pytest.mark.parametrize("fault", ["gone", "stripped"])
def test_no_edit_is_invented_where_a_side_has_no_lines(pair, perfq, fault):
    builds = pair(FILES, {"sum += i * n;": "sum += i * n * n;"})
    ask = builds.arguments(OLD, NEW)
    if fault == "gone":
        builds.old.program.unlink()
    else:
        run("objcopy", "--strip-debug", builds.old.program)
    result = perfq.json(*ask)
    assert {cause["kind"] for cause in result["causes"]} <= {"binary"}
    assert (result["quiet_edits"], result["unjudged_edits"]) == (0, 0)


def test_a_function_that_moved_is_blamed_by_its_edit_and_not_by_its_move(history):
    other = "int other(int n)\n{\n    return n + 1;\n}\n"
    before = {"app.c": MAIN, "work.c": ROUNDS + WORK, "other.c": ROUNDS + other}
    repo = history(before, {**before, "work.c": ROUNDS + SLOW_WORK},
                   {**before, "work.c": ROUNDS, "other.c": ROUNDS + other + SLOW_WORK})
    cause, = repo.explain()["causes"]
    assert repo.told(cause) == ("edit", "other.c", 10, "1") and cause["end_line"] == 10
    assert (len(cause["removed"]), len(cause["added"]), cause["strength"]) == (1, 1, "strong")


def test_a_rename_of_the_file_is_not_the_guilty_commit(history):
    repo = history(FILES, {**FILES, "work.c": ROUNDS + SLOW_WORK},
                   {"app.c": MAIN, "job.c": ROUNDS + SLOW_WORK},
                   {"app.c": MAIN, "src/task.c": ROUNDS + SLOW_WORK})
    assert repo.told(repo.explain()["causes"][0]) == ("edit", "src/task.c", 6, "1")


@pytest.mark.parametrize("flag, strength",
                         [("-fstack-protector-all", "strong"), ("-DROUNDS=9", "weak")])
def test_a_flag_has_its_line_and_its_commit(history, flag, strength):
    files = {**FILES, "work.c": f"#ifndef ROUNDS\n{ROUNDS}#endif\n{WORK}",
             "Makefile": "CC = gcc\nCFLAGS = -g\n"}
    flagged = {**files, "Makefile": f"CC = gcc\nCFLAGS = -g {flag}\n"}
    repo = history(files, flagged, flagged, new_flags=[flag])
    cause, = repo.explain()["causes"]
    assert (*repo.told(cause), cause["strength"]) == ("build", "Makefile", 2, "1", strength)


def test_an_edit_of_a_generated_copy_is_the_edit_of_the_tracked_file(perfq, workshop, tmp_path):
    """Each side's copy stays in a folder of its own, as after a build outside the repository."""
    repo = History(perfq, workshop, tmp_path / "repo", [
        {"app.c": "int main(void) { return 0; }\n", "unbuilt/work.c": text}
        for text in (WORK, SLOW_WORK, SLOW_WORK)])
    repo.old, repo.new = (Build(workshop, tmp_path / side, {"all.c": ROUNDS + MAIN + text})
                          for side, text in (("old", WORK), ("new", SLOW_WORK)))
    assert repo.told(repo.explain()["causes"][0]) == ("edit", "unbuilt/work.c", 5, "1")


def test_another_version_of_a_package_is_named(history):
    def tree(version, text):
        return {"app.c": MAIN, f".cargo/registry/src/index/my-work-{version}/lib.c": ROUNDS + text,
                "Cargo.lock": f'[[package]]\nname = "my-work"\nversion = "{version}"\n'}

    repo = history(tree("1.0.2", WORK), tree("1.1.0", SLOW_WORK), tree("1.1.0", SLOW_WORK))
    cause, = repo.explain()["causes"]
    assert (*repo.told(cause), cause["package"]) == ("dependency", "Cargo.lock", 3, "1", "my-work")
    assert "from 1.0.2 to 1.1.0" in cause["evidence"]


def test_a_script_that_differs_is_said_not_to_be_compared(history):
    repo = history({**FILES, "job.lua": "run(1)\n"}, {**FILES, "job.lua": "run(5)\n"})
    remarks = " ".join(repo.explain()["remarks"])
    assert "not compared: job.lua." in remarks and "The code is the same" not in remarks
