"""`perfq compare`: what it runs, in which order and where, and what it leaves behind."""
import os
import shutil
import signal
from pathlib import Path

import pytest

from support import TIMEOUT, schema, wait_until
from support.project import BUILD, EDITED_LINE, MORE_WORK, SLEEP, Project
from support.workshop import run

WORK = "i=0; while [ $i -lt 5000 ]; do i=$((i+1)); done"


def compare(perfq, *options, build=BUILD, command=("./app",), status=0):
    return perfq.run("compare", "--max-runs", "1", "--no-prove", "--build", build, *options, "--",
                     *command, status=status)


def answer(done):
    return schema.validate("explain", schema.parse(done.stdout))


def place(result):
    return Path(result["causes"][0]["file"]), result["causes"][0]["line"]


def test_an_uncommitted_edit_is_named_in_the_users_file_also_later(perfq, project):
    (project.folder / "made.in").write_text("static inline int made(void) { return 0; }\n")
    project.commit("Generate a header")
    project.edit(MORE_WORK + " result += made();")
    result = answer(perfq.run(
        "compare", "--json", "--fail-above", "20", "-o", project.temp, "--before", "HEAD",
        "--build", f"cp made.in made.h && {BUILD} -include made.h", "--", "./app", status=1))
    assert place(result) == (project.folder / "app.c", EDITED_LINE)
    assert result["verdict"]["in_turn"]
    assert not [warning for warning in result["warnings"] if "source" in warning["code"]]
    perfq.stop()
    project.edit("")
    later = perfq.json("explain", *project.temp.glob("old-*"), "--vs", *project.temp.glob("new-*"))
    assert "12000000" in later["causes"][0]["added"][0]


def test_the_same_daemon_still_has_the_old_text_once_the_tree_is_gone(perfq, project):
    project.edit(MORE_WORK)
    project.commit("Do more")
    project.edit(MORE_WORK.replace("12000000", "72000000"))
    compare(perfq, "-o", project.temp, "--before", "HEAD", "--max-runs", "2")
    for tree in perfq.home.rglob("work/tree-*"):
        shutil.rmtree(tree)
    lines = perfq.json("lines", project.temp / "old-1.data", "--source", "app.c")
    assert not [warning for warning in lines["warnings"] if "source" in warning["code"]]
    assert any("12000000" in row["text"] for row in lines["rows"])


def test_an_edit_that_waits_is_named_where_waits_have_stacks(perfq, project):
    project.edit(SLEEP)
    guilty = project.commit("Sleep")
    result = answer(perfq.run("compare", "--json", "-o", project.temp, "--before", "HEAD~1",
                              "--after", "HEAD", "--build", BUILD, "--", "./app"))
    assert result["verdict"]["outcome"] == "slower" and result["verdict"]["waited"]
    if "wait-time" not in result["other_events"]:
        pytest.skip("needs the right to sample the kernel, for the stacks of waits")
    assert place(result) == (project.folder / "app.c", EDITED_LINE)
    assert result["causes"][0]["proof"]["status"] == "proven"
    assert result["causes"][0]["commit"] == guilty and result["causes"][0]["waiting"] >= 290e6


def test_a_repository_of_another_user_is_read_if_all_are_trusted(perfq, project):
    if os.geteuid():
        pytest.skip("only root can give a repository to another user")
    project.edit(MORE_WORK)
    guilty = project.commit("Do more")
    run("chown", "-R", "nobody", project.folder)
    (perfq.home / ".gitconfig").write_text("[safe]\ndirectory = *\n")
    result = answer(compare(perfq, "--json", "--before", "HEAD~1", "--max-runs", "4"))
    assert result["causes"][0]["commit"] == guilty


def test_sides_are_warmed_up_and_then_take_turns_in_going_first(perfq, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "new-9.data").write_text("earlier")
    done = perfq.run("compare", "-o", "out", "--max-runs", "3",
                     f"echo noise; printf a >>log; {WORK}", f"printf b >>log; {WORK}")
    # An odd run, or a change of memory, would add runs at the end.
    assert (tmp_path / "log").read_text().startswith("ab" + "abbaab")
    assert "noise\n" not in done.stdout.splitlines(True) and "out/old-*.data" in done.stderr
    assert {path.name for path in (tmp_path / "out").glob("*-[0-9]*")} == {
        "earlier-1", *(f"{side}-{n}.data" for side in ("old", "new") for n in (1, 2, 3))}
    perfq.run("compare", "-o", "out", "--max-runs", "1", WORK, WORK)
    assert (tmp_path / "out" / "earlier-1" / "new-9.data").read_text() == "earlier"
    assert len(list((tmp_path / "out" / "earlier-2").iterdir())) == 6


def test_two_comparisons_do_not_share_a_folder(perfq, tmp_path):
    with perfq.popen("compare", "-o", "out", "touch started; sleep 600", "true") as first:
        wait_until((tmp_path / "started").exists, "the first comparison")
        assert "another comparison" in perfq.fails("compare", "-o", "out", "true", "true")
        first.terminate()


@pytest.mark.parametrize("source", ["file", "pipe"])
def test_every_run_gets_all_of_standard_input(perfq, tmp_path, source):
    (tmp_path / "input").write_text("line\n")
    with (tmp_path / "input").open() as file:
        perfq.run("compare", "--max-runs", "1", *[f"cat >>log; {WORK}"] * 2,
                  **({"stdin": file} if source == "file" else {"input": "line\n"}))
    assert (tmp_path / "log").read_text() == 4 * "line\n"


def test_a_status_that_is_normal_can_be_allowed(perfq):
    commands = [f"{WORK}; exit 1"] * 2
    assert "give --ok-status 1" in perfq.fails("compare", *commands)
    perfq.run("compare", "--max-runs", "1", "--ok-status", "1", *commands)


def test_the_new_side_is_the_working_tree_as_it_is_and_that_is_left_alone(perfq, project):
    for name in "gone", "changed", "staged":
        (project.folder / name).write_text("old\n")
    (project.folder / ".gitignore").write_text("ignored\ninput\n")
    project.commit("Add files")
    hook = project.folder / ".git" / "hooks" / "post-checkout"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    project.build()
    (project.folder / "gone").unlink()
    for name in "changed", "staged", "untracked", "ignored", "input":
        (project.folder / name).write_text("new\n")
    project.git("add", "staged")
    before, seen = project.state(), project.temp / "seen"
    compare(perfq, "--before", "HEAD", build=f"grep -c new * >>{seen}; echo >>{seen}; {BUILD}",
            command=["sh", "-c", 'cat "$0" && ./app', "input"])
    assert [side.split() for side in seen.read_text().split("\n\n")[:2]] == [
        ["app.c:0", "changed:0", "gone:0", "staged:0"],
        ["app.c:0", "changed:1", "staged:1", "untracked:1"]]
    assert project.state() == before


def test_submodules_come_at_each_sides_commit(perfq, project, tmp_path):
    library = Project(tmp_path, "library")
    project.git("submodule", "add", library.folder, "lib")
    project.commit("Use the library")
    (project.folder / "lib" / "app.c").write_text("edited")
    before, seen = project.state(), project.temp / "seen"
    compare(perfq, "--before", "HEAD", build=f"head -c 6 lib/app.c >>{seen}; {BUILD}")
    assert seen.read_text() == "#incluedited" and project.state() == before


@pytest.mark.parametrize("options, messages", [
    ({"build": "echo the linker is sad; exit 3"}, ["the linker is sad", "build of the old side"]),
    ({"build": "true"}, ["made no program ./app"]),
    ({"command": ["sh", "-c", r"printf 'no\033 input' >&2; exit 4"]},
     [r"no\x1b input", "the old command", "status 4"])])
def test_a_failure_stops_it_with_that_output(perfq, project, options, messages):
    project.build()
    before = project.state()
    said = compare(perfq, "--before", "HEAD", status=2, **options).stderr
    assert all(message in said for message in messages), said
    assert project.state() == before and not list(perfq.home.rglob("runs-*"))


def test_a_command_that_fails_only_later_stops_it_too(perfq):
    assert "the new command" in perfq.fails("compare", "-o", "out", WORK, "mkdir once")


@pytest.mark.parametrize("words, message", [
    (["true"], "give two commands"), (["--build", "make", "true"], "needs --before"),
    (["--before", "absent", "--build", "make", "true"], "no revision `absent`"),
    (["--max-runs", "0", "true", "true"], "from 1")])
def test_a_mistake_is_named_before_anything_runs(perfq, project, words, message):
    assert message in perfq.fails("compare", *words)
    assert not list(project.temp.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("stage", ["build", "recording"])
def test_an_interruption_leaves_no_scratch_folder_and_no_process(perfq, project, stage, number):
    note, before = project.temp / "pid", project.state()
    hang = f"setsid sh -c 'trap \"\" TERM; echo $$ >{note}; exec sleep 600' & wait"
    build, command = (hang, ":") if stage == "build" else (":", f"mkdir once || {{ {hang}; }}")
    with perfq.popen("compare", "--before", "HEAD", "--build", build, "--", "sh", "-c",
                     command) as client:
        wait_until(lambda: note.exists() and note.read_text().endswith("\n"), "the command")
        client.send_signal(number)
        assert client.wait(TIMEOUT) == -number
    assert not Path("/proc", note.read_text().strip()).exists()
    assert project.state() == before and not list(perfq.home.rglob("scratch-*"))
