"""Each side of `perfq compare` runs its own code, and the user's files stay as they are."""
import os
import re
import shlex
import signal
import socket
from pathlib import Path

import pytest

from support import need, wait_until
from support.client import TIMEOUT
from support.project import Project
from support.workshop import run

# It says which version it is, so that no test depends on a measurement.
PROGRAM = """\
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include "version.h"

int main(void)
{
    FILE *log = chdir(getenv("TMPDIR")) ? NULL : fopen("log", "a");

    while (clock() < CLOCKS_PER_SEC / 40)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return fputs(VERSION " ", log) < 0;
}
"""
BUILD = "cc -g app.c -o app"
BOTH = "old new old new "
FETCH = """\
import socket, sys
print(socket.create_connection(("127.0.0.1", sys.argv[1])).makefile().read())
"""


def say(project, version):
    (project.folder / "version.h").write_text(f'#define VERSION "{version}"\n')


def write(project, files):
    for name, text in files.items():
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / name).write_text(text)


def start(project, files=None):
    """Commits a version that says "old", and edits it to say "new"."""
    write(project, {"app.c": PROGRAM, ".gitignore": "/app\n*.o\n*.so\n", **(files or {})})
    say(project, "old")
    project.commit("Say the version")
    say(project, "new")


@pytest.fixture
def compare(perfq, project):
    """Returns which versions ran, or with a status, the error."""
    log = project.temp / "log"

    def compare(build, *command, status=0, env=None, before="HEAD"):
        log.write_text("")
        done = perfq.run("compare", "--max-runs", "1", "--no-prove", "--before", before,
                         *(["--build", build] if build else []), "--", *command, status=status,
                         env={"PWD": str(perfq.cwd), **(env or {})})
        if status:
            return done.stderr
        # If the peak of memory happens to differ, each side runs once more for its page faults.
        ran = log.read_text()
        if Path(re.search(r"recordings are (.*)/old-", done.stderr)[1], "faults-new.data").exists():
            ran = ran.rsplit(" ", 3)[0] + " "
        return ran
    return compare


def test_variables_and_words_that_name_the_users_tree_name_the_sides(compare, project):
    start(project, {"main.c": "int go(void); int main(void) { return go(); }"})
    build = "cc -g -fPIC -shared -Dmain=go app.c -o libgo.so && cc main.c -L. -lgo -o app"
    run("sh", "-c", build, cwd=project.folder)
    home = str(project.folder)
    env = {"LD_LIBRARY_PATH": home, "PATH": f"{home}:{os.environ['PATH']}"}
    for command in [project.folder / "app"], ["app"], ["env", "-S", "${PWD}/app"]:
        assert compare(build, *command, env=env) == BOTH


def test_an_editable_install_leads_to_each_sides_package(compare, project):
    need("python3")
    module = "import os\nopen(os.environ['TMPDIR'] + '/log', 'a').write('old ')\n"
    start(project, {"src/package.py": module, ".gitignore": "env\n"})
    write(project, {"src/package.py": module.replace("old", "new")})
    run("python3", "-m", "venv", "--without-pip", project.folder / "env")
    packages = next(project.folder.glob("env/lib/*/site-packages"))
    (packages / "__editable__.package.pth").write_text(f"{project.folder}/src\n")
    assert compare(None, "env/bin/python", "-c", "import package") == BOTH


@pytest.mark.parametrize("setting", ["variable", "file"])
def test_a_shared_folder_of_cargo_becomes_each_sides_own(compare, project, setting):
    shared, home = project.temp / "target", project.temp / "cargo"
    home.mkdir()
    (home / "config.toml").write_text(f'[build]\ntarget-dir = "{shared}"\n')
    start(project)
    env = {"CARGO_HOME": str(home)} if setting == "file" else {"CARGO_TARGET_DIR": str(shared)}
    build = 'mkdir "$CARGO_TARGET_DIR" && cc app.c -o "$CARGO_TARGET_DIR/app"'
    assert compare(build, shared / "app", env=env) == BOTH and not shared.exists()


def test_a_committed_program_is_built_anew_or_refused(compare, project):
    need("make")
    start(project, {"Makefile": f"app: app.c\n\t{BUILD}\n"})
    project.build()
    project.git("add", "-f", "app")
    project.git("commit", "-m", "Commit the program")
    assert compare("make", "./app") == BOTH
    assert "as it is committed" in compare(None, "./app", status=2)


def test_code_that_is_not_the_sides_own_is_refused(compare, project):
    home, elsewhere = shlex.quote(str(project.folder)), project.temp / "app"
    start(project, {"run": f"{home}/app", "make": f"cc {home}/app.c -o app",
                    "call": f". {home}/script", "script": "./app"})
    write(project, {"script": "./app; :"})
    project.build()
    assert "in your own tree" in compare(BUILD, "sh", "run", status=2)
    assert "your own copy" in compare(BUILD, "sh", "call", status=2)
    assert "built from your tree" in compare("sh make", "./app", status=2)
    beside = "sh", "-c", f"cat app.c; {elsewhere}"
    assert "each build overwrites" in compare(f"cc app.c -o {elsewhere}", *beside, status=2)
    assert "opened no file" in compare(BUILD, elsewhere, status=2)
    assert "not the app that each has built" in compare(BUILD, *beside, status=2)


def test_hostile_but_ordinary_builds_change_nothing_of_the_users(compare, project, tmp_path):
    library, disk = Project(tmp_path, "library"), tmp_path / "disk"
    for name in "build/results", "input", "data/table":
        (disk / name).parent.mkdir(parents=True, exist_ok=True)
        (disk / name).write_text("precious")
    project.git("submodule", "add", library.folder, "lib")
    (project.folder / "data").symlink_to(disk / "data")
    (project.folder / "itself").symlink_to(project.folder / "app.c")
    start(project)
    for name in "build", "input":
        (project.folder / name).symlink_to(disk / name)
    before = project.state()
    build = ("git submodule update --init && git describe --always --dirty && git tag mine && "
             f"git config my.key 1 && git gc -q && mkdir -p build && rm -f build/* && {BUILD} && "
             "echo >>itself && rm data/table && chmod -R a-w .")
    assert compare(build, "sh", "-c", "chmod u+w input && echo >input && ./app") == BOTH
    assert project.state() == before
    assert [path.read_text() for path in disk.rglob("*") if path.is_file()] == 3 * ["precious"]


def test_a_submodule_that_has_moved_is_where_each_side_has_it(compare, project, tmp_path):
    project.git("submodule", "add", Project(tmp_path, "library").folder, "lib")
    start(project)
    project.git("mv", "lib", "moved")
    assert compare(f"ls */app.c >>$TMPDIR/log; {BUILD}", "./app").split() == [
        "lib/app.c", "old", "moved/app.c", "new", "old", "new"]


def test_a_build_of_cmake_among_the_sources_is_not_copied(compare, project):
    start(project, {"CMakeLists.txt": ""})
    write(project, {"CMakeCache.txt": "", "Makefile": "", "CMakeFiles/flags": "", "added.c": ""})
    assert compare(f"test ! -e Makefile -a ! -e CMakeFiles -a ! -e CMakeCache.txt && {BUILD}",
                   "./app") == BOTH


def test_a_repository_of_sha_256_is_compared(compare, project):
    run("rm", "-rf", project.folder / ".git")
    project.git("init", "--object-format=sha256")
    start(project)
    assert compare(f"git describe --always && {BUILD}", "./app") == BOTH


MAKEFILE = """\
app: first.o app.o
\tcc $^ -o $@
%.o: %.c
\techo $< >>$(TMPDIR)/log.built; cc -c $<; sleep 0.05
"""


def test_a_kept_tree_redoes_what_could_depend_on_an_edit_and_no_more(perfq, compare, project):
    need("make")
    # A change in any folder that a variable names would have the tree built from nothing.
    perfq.env = {"PATH": "/usr/bin:/bin", **{
        name: value for name, value in perfq.env.items()
        if name in ("HOME", "TMPDIR", "PERFQ_SOCKET") or name.endswith("SAN_OPTIONS")}}
    start(project, {"Makefile": MAKEFILE, "first.c": "int first;"})
    built = project.temp / "log.built"

    def builds(version, **options):
        built.write_text("")
        say(project, version)
        assert compare("make", "./app", **options) == BOTH.replace("new", version)
        return built.read_text().split()
    assert builds("new") == ["first.c", "app.c"] * 2
    assert builds("new") == []
    assert builds("now") == ["app.c"]
    assert builds("now", env={"CFLAGS": "-O1"}) == ["first.c", "app.c"] * 2


def test_a_kept_tree_is_built_anew_when_a_file_outside_changes(compare, project):
    outside = project.temp / "include" / "more.h"
    outside.parent.mkdir()
    outside.write_text("")
    start(project)
    build = f"mkdir made && {BUILD} -I{outside.parent} -include more.h"
    assert compare(build, "./app") == BOTH
    say(project, "now")
    assert compare(build, "./app") == BOTH.replace("new", "now")
    outside.write_text('#include <stdio.h>\n#define fputs(text, file) fputs("other ", file)\n')
    assert compare(build, "./app") == 4 * "other "


def test_the_store_shows_trees_and_recordings_and_clears_them(perfq, compare, project):
    start(project)
    compare(f"{BUILD} && mkdir locked && touch locked/file && chmod -R a-w locked", "./app")
    kept = perfq.json("store")["comparisons"]
    assert sorted(entry["kind"] for entry in kept) == ["recordings", "tree", "tree"]
    assert all(entry["bytes"] > 0 and entry["title"] == str(project.folder) for entry in kept)
    assert perfq.json("store", "--clear")["comparisons"] == []
    assert not any(Path(entry["path"]).exists() for entry in kept)


def test_trees_go_when_the_store_is_full(perfq, compare, project):
    perfq.stop()
    perfq.start(env={"PERFQ_MAX_STORE": "8M"})
    start(project)
    compare(f"{BUILD} && head -c 5000000 /dev/urandom >large", "./app")
    kinds = sorted(entry["kind"] for entry in perfq.json("store")["comparisons"])
    assert kinds == ["recordings", "tree"]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def test_the_next_comparison_sweeps_up_after_one_that_was_killed(perfq, compare, project):
    start(project)
    note = project.temp / "pid"
    with perfq.popen("compare", "--before", "HEAD", "--build",
                     f"echo $$ $PPID >{note}; exec sleep 600", "--", "./app") as client:
        wait_until(lambda: note.exists() and note.read_text().endswith("\n"), "the build")
        client.send_signal(signal.SIGKILL)
    build, worker = note.read_text().split()
    wait_until(lambda: has_ended(worker), "the end of the comparison")
    assert list(perfq.home.rglob("scratch-*"))
    assert compare(BUILD, "./app") == BOTH
    assert has_ended(build) and not list(perfq.home.rglob("scratch-*"))


def test_a_build_that_downloads_is_not_kept(perfq, project):
    """The server answers once perfq has said that it saw the connection."""
    need("python3")
    start(project, {"app.c": PROGRAM.replace("VERSION", "DOWNLOADED"), "fetch.py": FETCH})
    errors, log = project.temp / "errors", project.temp / "log"
    with socket.create_server(("127.0.0.1", 0)) as server:
        build = f"python3 fetch.py {server.getsockname()[1]} >>version.h && {BUILD}"
        server.settimeout(TIMEOUT)
        for version in "first", "second":
            log.write_text("")
            with errors.open("w") as stream:
                client = perfq.popen("compare", "--max-runs", "1", "--no-prove", "--before",
                                     "HEAD", "--build", build, "--", "./app", stderr=stream)
            for side in "old", "new":
                with server.accept()[0] as connection:
                    wait_until(lambda: "uses the network" in
                               errors.read_text().partition(f"building the {side}")[2])
                    connection.sendall(f'#define DOWNLOADED "{version}"\n'.encode())
            client.communicate()
            assert set(log.read_text().split()) == {version}
