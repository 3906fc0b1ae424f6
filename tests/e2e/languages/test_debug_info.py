"""`compare` has a release build keep its debug information, and leaves its machine code alone."""
import os
import re
import shutil

import pytest

from support import need, schema
from support.client import Perfq
from support.project import EDITED_LINE, MORE_WORK, SOURCE, Project
from support.workshop import run

MAKEFILE = "CFLAGS = -O2\napp: app.c\n\tgcc $(CFLAGS) -s app.c -o app\n"
RUST = 'fn main() { println!("{}", std::env::args().map(|word| word.len()).sum::<usize>()); }\n'
# Each has its files, its command, and the program that it makes.
BUILDS = {
    "make": ({"Makefile": MAKEFILE}, "make", "app"),
    "clang": ({}, "clang -O2 -Wl,-O1,-s app.c -o app && strip app", "app"),
    "cmake": ({"CMakeLists.txt": "cmake_minimum_required(VERSION 3.17)\nproject(app C)\n"
                                 "add_executable(app app.c)\n"},
              "cmake -B b -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER=/usr/bin/gcc "
              "&& cmake --build b", "b/app"),
    "meson": ({"meson.build": "project('app', 'c')\nexecutable('app', 'app.c')\n"},
              "meson setup --buildtype=release b && ninja -C b", "b/app"),
    # With CFLAGS set, configure would drop its own -O2.
    "autoconf": ({"configure.ac": "AC_INIT([app], [1])\nAC_PROG_CC\n"
                                  "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
                  "Makefile.in": "app: app.c\n\t@CC@ @CFLAGS@ -g0 app.c -o app\n"},
                 "autoconf && ./configure && make", "app"),
    "cargo": ({"Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\n'
                             "[profile.release]\nstrip = true\n", "src/main.rs": RUST},
              "cargo build --offline --release --target-dir t", "t/release/app"),
    "go": ({"main.go": "package main\n\nfunc main() { println(1) }\n"},
           "go build -ldflags='-s -w' -o app main.go", "app"),
}


@pytest.fixture(scope="module")
def environment(tmp_path_factory, workshop):
    """What `compare` adds to the environment of a build."""
    workshop.need_recording()
    project = Project(tmp_path_factory.mktemp("wrappers"))
    project.edit(MORE_WORK)
    with Perfq(cwd=project.folder) as perfq:
        perfq.fails("compare", "--before", "HEAD", "--build", f"env -0 >{project.temp}/env; false",
                    "--", "./app")
        given = dict(entry.split("=", 1)
                     for entry in (project.temp / "env").read_text().split("\0")[:-1])
        yield {name: value for name, value in given.items()
               if "/tools" in value and value != perfq.env.get(name)}


def code_and_sections(folder, files, command, program, environment):
    shutil.rmtree(folder, ignore_errors=True)
    for name, text in {"app.c": SOURCE, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    run("sh", "-c", command, cwd=folder, env={**os.environ, **environment})
    return (run("objdump", "-dz", "-j", ".text", program, cwd=folder),
            run("readelf", "-SW", program, cwd=folder))


def machine_code(listing):
    return re.findall(r"^ *(\w+):\t([0-9a-f ]+)", listing, re.M)


def operations(listing):
    """Without padding, and without the kind of load that rustc adds to `main` for gdb's sake."""
    left_out = r"int3|(?:data16 |cs )*nop|xchg +%ax,%ax|movzbl \S+\(%rip\),%eax"
    return re.findall(rf"^ *\w+:\t[0-9a-f ]+\t(?!{left_out})(\w+)", listing, re.M)


@pytest.mark.parametrize("tool", BUILDS)
def test_a_release_build_gets_lines_and_the_same_code(tool, environment, workshop, tmp_path):
    need(tool)
    go = {"GOCACHE": str(workshop.folder / "go-cache"), "CGO_ENABLED": "0"}
    own_code, own_sections = code_and_sections(tmp_path / "p", *BUILDS[tool], go)
    code, sections = code_and_sections(tmp_path / "p", *BUILDS[tool], {**go, **environment})
    assert "debug_line" not in own_sections and "debug_line" in sections
    essence = operations if tool == "cargo" else machine_code
    assert essence(code) and essence(code) == essence(own_code)


@pytest.fixture
def compare(perfq, workshop, tmp_path):
    workshop.need_recording()
    project = Project(tmp_path)
    (project.folder / "Makefile").write_text(MAKEFILE.replace(" -s", ""))
    project.commit("Add a Makefile")
    project.edit(MORE_WORK)
    return lambda *options: perfq.run(
        "compare", "--json", "--no-prove", "--max-runs", "1", "--before", "HEAD", "--build",
        need("make"), *options, "--", "./app", cwd=project.folder)


def test_the_edit_is_named_though_the_makefile_has_no_g(compare):
    done = compare()
    assert done.stderr.count("with debug information") == 1
    assert schema.parse(done.stdout)["causes"][0]["line"] == EDITED_LINE


def test_a_build_as_it_is_gets_its_setting_and_still_a_function(compare):
    done = compare("--build-as-is")
    assert done.stderr.index("add `-g` to the flags in the Makefile") < done.stderr.index(
        "building the new side")
    assert schema.parse(done.stdout)["causes"][0]["symbol"] == "churn"
