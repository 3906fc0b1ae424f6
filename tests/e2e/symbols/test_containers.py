"""Code that is not at its recorded path on this machine: in a container, or deleted."""
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import need
from support.edited import losses
from support.writer import Recording

SHADOW = "mount --bind image host && exec host/app"


@pytest.fixture
def unshare():
    command = [need("unshare"), "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run([*command, "--pid", "--fork", "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make namespaces")
    return command


@pytest.fixture
def builds(workshop, tmp_path):
    for name in "host", "image":
        (tmp_path / name).mkdir()
        shutil.copy(workshop.compile("contained.c", flags=[f"-DWORK=of_{name}"]),
                    tmp_path / name / "app")


@contextmanager
def running(*command, cwd):
    """The pid of the program, which is the command or its only child."""
    with subprocess.Popen(command, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"ready\n"
        children = Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text().split()
        yield int(children[0]) if children else child.pid


def record_live(path, pid, fill):
    recording = Recording(hostname=os.uname().nodename)
    recording.time = 1 << 62
    fill(recording.process(pid, "app"))
    return recording.write(path)


def hottest(perfq, data, *options):
    result = perfq.json("report", data, "-s", "symbol", *options)
    return result["rows"][0]["symbol"], losses(result)


@pytest.mark.parametrize("build_id_in", ["table", "mmap2", None])
def test_a_live_container_s_binary_is_found_and_kept(perfq, unshare, builds, tmp_path, build_id_in):
    with running(*unshare, "sh", "-c", SHADOW, cwd=tmp_path) as pid:
        data = record_live(tmp_path / "perf.data", pid, lambda task: task.sample(task.map(
            tmp_path / "image/app", name=tmp_path / "host/app",
            build_id_in=build_id_in)["of_image"]))
        assert hottest(perfq, data) == ("of_image", set())
    shutil.rmtree(tmp_path / "image")
    assert hottest(perfq, data) == ("of_image", set())
    perfq.stop()
    assert hottest(perfq, data) == ("of_image", set())


def test_a_deleted_binary_is_read_through_its_process(perfq, builds, tmp_path):
    app = tmp_path / "image/app"
    with running(app, cwd=tmp_path) as pid:
        def fill(task):
            parent = task.recording.process(0x7fffffff, "gone")
            code = parent.map(app, name=f"{app} (deleted)", build_id_in=None)
            parent.fork(pid).sample(code["of_image"])
            (tmp_path / "host/app").rename(app)
        data = record_live(tmp_path / "perf.data", pid, fill)
        assert hottest(perfq, data) == ("of_image", set())
    perfq.stop()
    assert hottest(perfq, data) == ("of_image", set())


def test_a_deleted_library_is_read_through_its_process(perfq, workshop, tmp_path):
    library = workshop.compile("workload.c", flags=["-shared", "-fPIC"], output=tmp_path / "lib.so")
    app = workshop.compile("contained.c", flags=["-Wl,--no-as-needed", library],
                           output=tmp_path / "app")
    with running(app, cwd=tmp_path) as pid:
        if not os.access(next(Path(f"/proc/{pid}/map_files").iterdir()), os.R_OK):
            pytest.skip("needs the right to follow /proc/PID/map_files")
        data = record_live(tmp_path / "perf.data", pid,
                           lambda task: task.sample(task.map(library)["heavy"]))
        library.unlink()
        assert hottest(perfq, data) == ("heavy", set())


def test_a_live_container_s_jit_map_is_found_and_kept(perfq, unshare, builds, tmp_path):
    script = "mount -t tmpfs none /tmp && exec ./app jit"
    with running(*unshare, "--pid", "--fork", "sh", "-c", script, cwd=tmp_path / "image") as pid:
        start = int(Path(f"/proc/{pid}/root/tmp/perf-1.map").read_text().split()[0], 16)
        data = record_live(tmp_path / "perf.data", pid,
                           lambda task: task.sample(task.map_range("//anon", start).start))
        decoy = Path(f"/tmp/perf-{pid}.map")
        decoy.write_text(f"{start:x} 10 of_host\n")
        try:
            assert hottest(perfq, data) == ("generated", set())
        finally:
            decoy.unlink()
    perfq.stop()
    assert hottest(perfq, data) == ("generated", set())


def test_the_host_s_file_is_not_the_container_s(perfq, workshop, unshare, builds, tmp_path):
    """perf lists the build-id of the host's file, and links that file into its cache."""
    if not os.major(tmp_path.stat().st_dev):
        pytest.skip("needs a file system whose devices and inodes are real")
    data = workshop.record(*unshare, "sh", "-c", f"{SHADOW} </dev/null",
                           options=["--buildid-dir", perfq.home / ".debug", "--no-buildid-mmap"],
                           output=tmp_path / "perf.data")
    assert hottest(perfq, data) == (None, {"stale-binary"})
    assert "container" in perfq.run("report", data).stderr
    shutil.copytree(tmp_path / "image", tmp_path / "copy")
    assert hottest(perfq, data, "--symfs", "copy") == ("of_image", {"unverified-binary"})


def test_another_inode_is_a_doubt_if_the_recording_may_be_a_copy(perfq, builds, tmp_path):
    app = tmp_path / "host/app"
    data = record_live(tmp_path / "perf.data", 100, lambda task: task.sample(
        task.map(app, inode=app.stat().st_ino + 1)["of_host"]))
    assert hottest(perfq, data) == ("of_host", {"unverified-binary"})
