"""Every text is checked against the binary, whatever its time says."""
import os
import shutil

import pytest

from support import need, paths, warning_codes
from support.elf import Elf
from support.edited_project import MAIN, Project, shifted
from support.workshop import run
from support.writer import Recording

COMPILERS = {"gcc": ("gcc", []), "clang": ("clang", []), "clang-4": ("clang", ["-gdwarf-4"]),
             "lto": ("gcc", ["-flto"]), "split": ("gcc", ["-gsplit-dwarf"])}
COMMANDS = ["diff", "diff -s srcline", "annotate -s work", "lines --source app.c"]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "tree", git=False)


def stale(result):
    return " ".join(warning["message"] for warning in result["warnings"]
                    if warning["code"] == "stale-source")


@pytest.mark.parametrize("cc, flags", COMPILERS.values(), ids=COMPILERS)
def test_a_wrong_place_warns_in_every_command(perfq, project, tmp_path, cc, flags):
    old = project.build("old", cc, flags)
    project.edit(shifted(2))
    new = project.build("new", cc, flags)
    for name, text in ("right", MAIN), ("wrong", shifted(1)):
        (tmp_path / name / "src").mkdir(parents=True)
        (tmp_path / name / "src/app.c").write_text(text)
    for command in map(str.split, COMMANDS):
        assert not perfq.json(*command, old, new, "--before", "right")["warnings"]
        assert "wrong/src/app.c" in stale(perfq.json(*command, old, new, "--before", "wrong"))


@pytest.mark.parametrize("command", COMMANDS[1:])
def test_a_lost_old_text_warns_in_every_command(perfq, project, command):
    old = project.build("old")
    project.edit(shifted(2))
    assert "--before" in stale(perfq.json(*command.split(), old, project.build("new")))


@pytest.mark.parametrize("text, is_stale", [
    (MAIN, False), (MAIN.replace("\n", "\r\n"), False), ("\ufeff" + MAIN, False),
    (MAIN.replace("Adds up", "Sums") + "/* The end. */\n", False),
    (shifted(1), True), (MAIN.replace("/* Adds up. */\n", ""), True),
    (MAIN.replace("i < count", "i + 100 < count"), True), (MAIN.replace("work", "toil"), True),
    (MAIN[:MAIN.index("int main")], True), ("", True),
], ids=["touched", "crlf", "bom", "comments", "down", "up", "in a line", "renamed", "cut", "empty"])
def test_a_newer_text_is_stale_only_if_it_does_not_fit(perfq, project, text, is_stale):
    recording = project.build("old")
    project.edit(text)
    assert bool(stale(perfq.json("annotate", recording, "-s", "work"))) == is_stale


def test_a_copy_of_the_binary_does_not_vouch_for_a_text(perfq, project, tmp_path):
    recording = project.build("old")
    project.edit(shifted(1))
    project.touch(tmp_path / "old/app")
    assert "does not declare" in stale(perfq.json("annotate", recording, "-s", "work"))


def test_a_shift_of_a_text_with_no_empty_line_is_told(perfq, project, tmp_path):
    dense = "int x;\nint main(int n, char **v) { x += n; /* hot */\n return !v; }\n"
    project.edit(dense)
    recording = project.build("old")
    project.edit(dense.replace("int x;", "int x;\nint y;"))
    project.touch(tmp_path / "old/app")
    assert "does not declare `main`" in stale(perfq.json("annotate", recording, "-s", "main"))


def test_an_edit_that_moves_nothing_is_admitted(perfq, project):
    old = project.build("old")
    project.edit(MAIN.replace("* 3", "* 7"))
    result = perfq.json("diff", old, project.build("new"), "-s", "srcline")
    assert "between the two builds" in stale(result)


def test_a_build_of_preprocessed_text_is_not_stale(perfq, project):
    project.edit(MAIN.replace("sink * 3 + LIMIT", "LIMIT   +   sink   *   3"))
    recording = project.build("old", flags=["-save-temps"])
    for options in [], ["--before", project.root]:
        assert not perfq.json("annotate", recording, "-s", "work", *options)["warnings"]


MACROS = """#define GETTER(name, value) int get_##name(void) { return value; }
#define NUMBERED(line) NUMBERED_AT(line)
#define NUMBERED_AT(line) int numbered_##line
#define plain prefixed_plain
GETTER(a, 1)
GETTER(b, 2)
NUMBERED(__LINE__)(void) { return 3; }
NUMBERED(__LINE__)(void) { return 4; }
/* A comment. */ int plain(void) { return get_a() + /* \u00e9\u00e9 */ get_b(); }
int (*table[])(void) = {
    numbered_7,
    numbered_8,
};
"""


def test_what_macros_declare_is_not_stale(perfq, project):
    project.edit(MACROS + MAIN)
    recording = project.build("old")
    project.touch(project.source)
    assert not perfq.json("annotate", recording, "-s", "work")["warnings"]


NUMBERED = """\
volatile int total;

void sync_init_0(void) {
    total += 0;
}

void sync_init_1(void) {
    total += 1;
}

int main(void) { return 0; }
"""


@pytest.mark.parametrize("heading, name", [('#line 5 "app.c"\n', b"sync_init_"),
                                           ("", b"sync.init.")],
                         ids=["a generator that miscounts its lines", "names as Go numbers them"])
def test_the_compiled_text_is_not_stale(perfq, tmp_path, heading, name):
    (source := tmp_path / "app.c").write_text(heading + NUMBERED)
    binary = tmp_path / "app"
    run(need("gcc"), "-g", "app.c", "-o", binary, cwd=tmp_path)
    binary.write_bytes(binary.read_bytes().replace(b"sync_init_", name))
    recording = Recording()
    task = recording.process(10, "app")
    task.sample(task.map(binary)[f"{name.decode()}0"])
    result = perfq.json("lines", recording.write(tmp_path / "perf.data"), "--source", source)
    assert result["rows"] and not stale(result)


@pytest.mark.parametrize("name, cc, flags", [
    ("shapes.cpp", "g++", []), ("shapes.cpp", "clang++", ["-gdwarf-4"]),
    ("generics.rs", "rustc", [])])
def test_other_languages(perfq, workshop, tmp_path, name, cc, flags):
    text = (paths.PROGRAMS / "naming" / name).read_text()
    (source := tmp_path / name).write_text(text)
    shutil.copy(paths.PROGRAMS / "naming/shared.h", tmp_path)
    binary = workshop.compile(source, cc=cc, flags=flags, output=tmp_path / "app")
    os.utime(binary, (1e9, 1e9))
    recording = Recording()
    task = recording.process(10, "app")
    code = task.map(binary)
    for symbol in Elf(binary).symbols:
        task.sample(code[symbol])
    ask = "lines", recording.write(tmp_path / "perf.data"), "--source", source
    result = perfq.json(*ask)
    assert result["rows"] and not result["warnings"]
    source.write_text(text.replace("\n", "\n\n", 1))
    assert warning_codes(perfq.json(*ask)) == {"stale-source"}


def test_data_that_an_amalgamation_adds_after_its_last_part_is_no_misfit(perfq, project, tmp_path):
    data = "\n\nconst char image[] = {1};\n\nconst char *start = image;\n"
    project.edit(f'#line 1 "src/part.c"\n{MAIN}{data}')
    project.edit(MAIN, "src/part.c")
    binary = tmp_path / "app"
    run(need("gcc"), "-g", "src/app.c", "-o", binary, cwd=project.root)
    recording = Recording()
    task = recording.process(10, "app")
    task.sample(task.map(binary)["work"])
    ask = "report", "-s", "srcline", recording.write(tmp_path / "perf.data"), "--before"
    assert not perfq.json(*ask, project.root)["warnings"]
    (tmp_path / "cut/src").mkdir(parents=True)
    (tmp_path / "cut/src/part.c").write_text(MAIN[:MAIN.index("int main")])
    assert "cut/src/part.c" in stale(perfq.json(*ask, tmp_path / "cut"))


@pytest.mark.parametrize("added, is_stale", [("", False), ("\n\n", True)])
def test_the_main_that_rustc_writes_for_tests_is_not_sought(perfq, workshop, tmp_path, added,
                                                            is_stale):
    text = '//! Tests.\n\n#[test]\nfn adds() {\n    println!("{}", 1 + 1);\n}\n'
    (source := tmp_path / "suite.rs").write_text(text)
    binary = workshop.compile(source, cc="rustc", flags=["--test"], output=tmp_path / "app")
    os.utime(binary, (1e9, 1e9))
    source.write_text(added + text)
    recording = Recording()
    task = recording.process(10, "app")
    code = task.map(binary)
    for symbol in Elf(binary).symbols:
        if "suite" in symbol:
            task.sample(code[symbol])
    result = perfq.json("lines", recording.write(tmp_path / "perf.data"), "--source", source)
    assert bool(stale(result)) == is_stale
