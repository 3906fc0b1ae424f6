"""What a recording needs is still there after a restart, and on another machine."""
import os
import shutil
import stat

import pytest

from support import need, paths, row_of, wait_until
from support.branches import SHIFT
from support.edited import LINE_A, EditedProject, hot_line, losses, stored_paths
from support.serving import loaded_paths, run_daemon
from support.workshop import run
from support.writer import Recording

IDS = pytest.mark.parametrize("build_id", ["sha1", "none"])


def default_store(perfq):
    return perfq.home / ".cache/perfq/store"


def git(folder, *words):
    return run(need("git"), "-c", "user.name=Test", "-c", "user.email=test@example.org", *words,
               cwd=folder)


@IDS
@pytest.mark.parametrize("ask", ["report", "load"])
def test_record_ask_stop_edit_rebuild_record_ask(cold_perfq, tmp_path, build_id, ask):
    project = EditedProject(tmp_path / "app", flags=["-g", f"-Wl,--build-id={build_id}"])
    old = project.record("old.data")
    cold_perfq.run(ask, old)
    cold_perfq.run("stop")
    project.rebuild(SHIFT)
    result = cold_perfq.json("diff", old, project.record("new.data"), "-s", "srcline")
    (row,) = result["rows"]
    assert [cell["line"] for cell in row["sides"]] == [project.lines["a"], project.lines["a"] + 3]
    assert not losses(result)


@pytest.mark.parametrize("in_git", [False, True])
def test_explain_finds_an_edited_macro_after_a_restart(cold_perfq, tmp_path, in_git):
    """The debug information does not name the header, which has only a macro."""
    header = tmp_path / "step.h"
    header.write_text("/* Tuning. */\n#define STEP 10\n")
    project = EditedProject(tmp_path / "app", ("+= 10", "+= STEP"),
                            ('"bump.h"', '"bump.h"\n#include "../step.h"'))
    if in_git:
        git(tmp_path, "init", "-q")
        git(tmp_path, "add", "step.h", "app/app.c", "app/bump.h")
        git(tmp_path, "commit", "-qm", "first")
    old = project.record("old.data", 1000)
    cold_perfq.run("report", old)
    cold_perfq.run("stop")
    header.write_text("/* Tuning. */\n\n#define STEP 99\n")
    project.rebuild(SHIFT)
    result = cold_perfq.json("explain", old, project.record("new.data", 5000))
    cause = result["causes"][0]
    assert (cause["kind"], cause["file"], cause["line"]) == ("definition", str(header), 3)
    assert not losses(result)


def test_a_large_binary_is_stored_before_the_daemon_stops(cold_perfq, tmp_path):
    project = EditedProject(tmp_path / "app")
    os.truncate(project.binary, 8 << 20)
    data = project.record("perf.data")
    cold_perfq.run("report", data)
    cold_perfq.run("stop")
    shutil.rmtree(project.folder)
    assert hot_line(cold_perfq, data) == (LINE_A, set())


def test_unsampled_sources_are_kept_and_the_system_s_files_are_not(perfq, workshop, tmp_path):
    project = EditedProject(tmp_path / "app", ("volatile", "#include <stdio.h>\nFILE *f; volatile"))
    recording = Recording()
    task = recording.process(100, "app")
    task.sample(task.map(project.binary).at(project.address("a")))
    task.sample(task.map(os.path.realpath("/bin/cat")).start)
    data = recording.write(tmp_path / "perf.data")
    perfq.run("report", data)
    assert stored_paths(perfq) == ["app", "app.c", "bump.h"]
    perfq.run("store", "--add", data)
    assert "cat" in stored_paths(perfq)


@IDS
def test_a_recording_and_its_store_are_a_baseline_elsewhere(cold_perfq, tmp_path, build_id):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    flags = ["-g", f"-Wl,--build-id={build_id}", f"-ffile-prefix-map={first}/app=."]
    project = EditedProject(first / "app", flags=flags)
    cold_perfq.run("load", project.record("old.data"), cwd=project.folder,
                   env={"PERFQ_STORE": "../store"})
    cold_perfq.run("stop")
    shutil.rmtree(project.folder)
    shutil.copytree(first, second, copy_function=shutil.copyfile)
    shutil.rmtree(first)
    later = EditedProject(second / "app", SHIFT, flags=["-g", f"-ffile-prefix-map={second}/app=."])
    cold_perfq.env["PERFQ_STORE"] = str(second / "store")
    result = cold_perfq.json("diff", second / "old.data", later.record("new.data"), "-s", "srcline",
                             cwd=later.folder)
    assert [[cell["line"] for cell in row["sides"]] for row in result["rows"]] == [
        [project.lines["a"], later.lines["a"]]]
    assert not losses(result)
    assert not default_store(cold_perfq).exists()


def test_a_store_of_version_1_opens(cold_perfq, tmp_path):
    copy = shutil.copytree(paths.SOURCE / "tests/data/store", tmp_path / "copy",
                           copy_function=shutil.copyfile)
    cold_perfq.start("--store", copy)
    assert hot_line(cold_perfq, copy / "with-id.data") == (LINE_A, set())
    assert hot_line(cold_perfq, copy / "without-id.data") == (LINE_A, set())
    result = cold_perfq.json("report", copy / "jit.data")
    assert ([row["symbol"] for row in result["rows"]], losses(result)) == (["compiled"], set())


@pytest.mark.parametrize("split", ["objcopy", "dwo", "dwp"])
def test_debug_files_are_kept(perfq, tmp_path, split):
    project = EditedProject(tmp_path / "app", flags=["-gdwarf-4"] + ["-gsplit-dwarf"] * (
        split != "objcopy"))
    if split == "objcopy":
        for step in ["--only-keep-debug", "app", "app.debug"], ["--strip-all", "app"]:
            run(need("objcopy"), *step, cwd=project.folder)
    if split == "dwp":
        run(need("llvm-dwp"), "-e", "app", "-o", "app.dwp", cwd=project.folder)
        (project.folder / "app.dwo").unlink()
    data = project.record("perf.data")
    perfq.run("load", data)
    perfq.stop()
    shutil.rmtree(project.folder)
    assert hot_line(perfq, data, "--inline") == (LINE_A, set())


def test_an_evicted_recording_gets_its_files_back(perfq, tmp_path):
    project = EditedProject(tmp_path / "app")
    data = project.record("perf.data")
    perfq.run("load", data)
    shutil.rmtree(project.folder)
    perfq.run("unload")
    assert hot_line(perfq, data) == (LINE_A, set())
    (binary,) = perfq.json("info", data)["binaries"]
    assert binary["found"].startswith(str(default_store(perfq)))


class TestInGit:
    @pytest.fixture
    def project(self, tmp_path):
        project = EditedProject(tmp_path / "app")
        git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote")
        for step in ("init -q -b main", "add app.c bump.h", "commit -qm first",
                     f"remote add origin {tmp_path}/remote"):
            git(project.folder, *step.split())
        return project

    def test_a_commit_that_is_only_local_is_not_safe(self, perfq, project):
        perfq.run("load", project.record("perf.data"))
        assert stored_paths(perfq) == ["app", "app.c", "bump.h"]

    def test_a_pushed_text_is_only_named(self, perfq, project):
        git(project.folder, "push", "-qu", "origin", "main")
        project.rebuild(("77", "78"))
        data = project.record("perf.data")
        perfq.run("load", data)
        assert (stored_paths(perfq), stored_paths(perfq, True)) == (["app", "bump.h"], ["app.c"])
        perfq.stop()
        project.rebuild(("sink += 10", "sink += 99"))
        git(project.folder, "commit", "-qam", "second")
        assert hot_line(perfq, data) == (LINE_A, set())

    def test_a_clone_that_lacks_the_commit_is_told_which_to_fetch(self, perfq, project):
        git(project.folder, "push", "-qu", "origin", "main")
        commit = git(project.folder, "rev-parse", "HEAD").strip()
        data = project.record("perf.data")
        perfq.run("load", data)
        perfq.stop()
        project.rebuild(("sink += 10", "sink += 99"))
        os.utime(project.folder / "app.c", (1, 1))
        shutil.rmtree(project.folder / ".git")
        assert f"git fetch origin {commit}" in perfq.run("annotate", data, "--symbol=work").stderr

    def test_add_copies_pushed_texts_too(self, perfq, project):
        git(project.folder, "push", "-qu", "origin", "main")
        data = project.record("perf.data")
        perfq.run("load", data)
        perfq.run("store", "--add", data)
        perfq.stop()
        shutil.rmtree(project.folder)
        assert hot_line(perfq, data) == (LINE_A, set())


def test_the_least_recently_used_goes(cold_perfq, tmp_path):
    cold_perfq.start("--max-store", "1M")
    recordings = []
    for name in "abcd":
        project = EditedProject(tmp_path / name)
        os.truncate(project.binary, 250 << 10)
        recordings.append(project.record(f"{name}.data"))
    for number in 0, 1, 2, 0, 3:
        cold_perfq.run("unload")
        cold_perfq.run("load", recordings[number])
    store = cold_perfq.json("store")
    assert [os.path.relpath(entry["path"], tmp_path) for entry in store["entries"]
            if entry["kind"] == "binary"] == ["d/app", "a/app", "c/app"]
    on_disk = sum(path.stat().st_size for path in default_store(cold_perfq).glob("v1/*/*"))
    assert on_disk <= store["bytes"] <= store["limit"] == 1 << 20


def test_the_store_is_private_shown_and_cleared(perfq, tmp_path):
    store, data = default_store(perfq), EditedProject(tmp_path / "app").record("perf.data")
    assert "Nothing is kept" in perfq.run("store").stdout
    (store / "v1").mkdir(0o755, parents=True)
    perfq.run("report", data)
    assert {stat.S_IMODE(path.stat().st_mode) for path in store.glob("v1/**/*")} == {0o600, 0o700}
    assert stat.S_IMODE((store / "v1").stat().st_mode) == 0o700
    for part in "entries", "contents":
        (store / "v1" / part / "notes").write_text("the user's own")
    shown = perfq.run("store").stdout
    assert str(store) in shown and "binary" in shown and "app/app" in shown
    assert perfq.json("store", "--clear")["entries"] == loaded_paths(perfq) == []
    assert sorted(path.name for path in store.rglob("*") if path.is_file()) == [
        "lock", "notes", "notes"]
    assert row_of(perfq.json("report", data), symbol="work")
    assert "app" in stored_paths(perfq)


def test_there_may_be_no_store(cold_perfq, tmp_path):
    cold_perfq.env["PERFQ_STORE"] = "none"
    data = EditedProject(tmp_path / "app").record("perf.data")
    assert hot_line(cold_perfq, data) == (LINE_A, set())
    assert cold_perfq.json("store")["folder"] is None
    assert "has no store" in cold_perfq.fails("store", "--add", data)
    assert not list(cold_perfq.home.iterdir()) and not (tmp_path / "none").exists()


def test_the_place_and_the_limit_are_options(cold_perfq, tmp_path):
    assert "--max-store must be a size" in run_daemon(cold_perfq, "--max-store", "much").stderr
    store = cold_perfq.json("store", env={"XDG_CACHE_HOME": str(tmp_path), "PERFQ_MAX_STORE": "3G"})
    assert (store["folder"], store["limit"]) == (str(tmp_path / "perfq/store"), 3 << 30)


@pytest.mark.parametrize("command", ["load", "info", "report"])
def test_relative_sources_are_sought_in_the_working_folder(perfq, tmp_path, command):
    project = EditedProject(tmp_path / "app", flags=["-g", f"-ffile-prefix-map={tmp_path}/app=."])
    project.binary = project.binary.rename(perfq.home / "app")
    perfq.run(command, project.record("perf.data"), cwd=project.folder)
    assert stored_paths(perfq) == ["app", "app.c", "bump.h"]


def put_in_place(path, text, mtime_ns):
    """As `cp -p` does, and at a time that the file system can tell from the build's."""
    built = (path.parent / "app").stat().st_mtime_ns

    def copy():
        path.write_text(text)
        os.utime(path, ns=(mtime_ns, mtime_ns))
        return path.stat().st_ctime_ns > built
    wait_until(copy)


@pytest.mark.parametrize("edit", [("+= 10", "+= 11"), SHIFT], ids=["same-lines", "shifted"])
@pytest.mark.parametrize("backup_comes", ["first", "second"])
def test_a_backup_with_an_old_time_does_not_stand_for_the_source(cold_perfq, tmp_path, edit,
                                                                 backup_comes):
    project = EditedProject(tmp_path / "app")
    data, source = project.record("perf.data"), project.folder / "app.c"
    compiled = source.read_text(), source.stat().st_mtime_ns
    backup = compiled[0].replace(*edit), compiled[1] - 10**12
    for version in (backup, compiled) if backup_comes == "first" else (compiled, backup):
        put_in_place(source, *version)
        answer = hot_line(cold_perfq, data)
        cold_perfq.run("stop")
    assert answer == (LINE_A, set())
    shutil.rmtree(project.folder)
    assert hot_line(cold_perfq, data) == (LINE_A, set())
