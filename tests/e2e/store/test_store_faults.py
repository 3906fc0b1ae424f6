"""Whatever befalls the store costs a warning, and never a wrong answer."""
import contextlib
import errno
import fcntl
import itertools
import os
import pathlib
import select
import shutil
import signal
import subprocess

import pytest

from support import TIMEOUT, wait_until
from support.client import Perfq
from support.edited import LINE_A, EditedProject, hot_line, stored_paths
from support.writer import Recording


@pytest.fixture
def project(tmp_path):
    return EditedProject(tmp_path / "app")


def start_on_failing_disk(perfq, workshop, at, error=None, options=()):
    shim = workshop.compile("failing_disk.c", flags=["-shared", "-fPIC"])
    perfq.start(*options, preload=shim, env={
        "FAILING_DISK_AT": str(at), **({"FAILING_DISK_ERROR": str(error)} if error else {})})


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("damage", [flip_a_byte, lambda path: os.truncate(path, 40)],
                         ids=["flipped", "cut"])
def test_each_damaged_file_is_noticed_and_later_replaced(cold_perfq, project, tmp_path, damage):
    data, away = project.record("perf.data"), tmp_path / "away"
    cold_perfq.run("load", data)
    files = sorted(cold_perfq.home.glob(".cache/perfq/store/v1/*/*"))
    assert len(files) == 5
    for path in files:
        is_header = b"sink += 77" in path.read_bytes()
        cold_perfq.run("unload")
        damage(path)
        project.folder.rename(away)
        text, warnings = hot_line(cold_perfq, data)
        assert text == (LINE_A if is_header else None) and "store-failed" in warnings
        away.rename(project.folder)
        cold_perfq.run("unload")
        assert hot_line(cold_perfq, data)[0] == LINE_A
        assert sorted(cold_perfq.home.glob(".cache/perfq/store/v1/*/*")) == files


@pytest.mark.parametrize("error, at", [(errno.EROFS, 1), (errno.ENOSPC, 10)])
def test_a_disk_that_takes_nothing(cold_perfq, workshop, project, error, at):
    start_on_failing_disk(cold_perfq, workshop, at, error)
    data = project.record("perf.data")
    assert os.strerror(error) in cold_perfq.run("report", data).stderr
    shutil.rmtree(project.folder)
    assert hot_line(cold_perfq, data) == (LINE_A, set())
    assert stored_paths(cold_perfq) == []


def test_a_store_that_cannot_be_written_is_still_read(cold_perfq, workshop, project):
    data = project.record("perf.data")
    cold_perfq.run("load", data)
    cold_perfq.stop()
    shutil.rmtree(project.folder)
    start_on_failing_disk(cold_perfq, workshop, 1, errno.EROFS)
    assert hot_line(cold_perfq, data) == (LINE_A, set())


def test_a_binary_that_is_too_large_says_so(cold_perfq, project):
    cold_perfq.start("--max-store", "64K")
    os.truncate(project.binary, 100 << 10)
    assert "PERFQ_MAX_STORE" in cold_perfq.run("report", project.record("perf.data")).stderr


def test_a_kill_at_each_step_of_a_write_leaves_a_store_that_opens(cold_perfq, workshop, tmp_path):
    """The store is full, so that the write also has to remove an earlier binary."""
    store, full, away = cold_perfq.home / ".cache/perfq/store", tmp_path / "full", tmp_path / "away"
    limit = ("--max-store", "64K")
    earlier, project = EditedProject(tmp_path / "old"), EditedProject(tmp_path / "app", ("77", "7"))
    for binary in earlier.binary, project.binary:
        os.truncate(binary, 24 << 10)
    data, third = project.record("perf.data"), EditedProject(tmp_path / "third").record("3.data")
    cold_perfq.start(*limit)
    cold_perfq.call("load", files=[earlier.record("old.data")])
    cold_perfq.stop()
    store.rename(full)
    outcomes = set()
    for step in itertools.count(1):
        shutil.rmtree(store, ignore_errors=True)
        shutil.copytree(full, store)
        start_on_failing_disk(cold_perfq, workshop, step, options=limit)
        connection = cold_perfq.connect()
        connection.send("load", files=[data])
        if connection.receive():
            break
        assert cold_perfq.daemon.wait(TIMEOUT) == -signal.SIGKILL
        cold_perfq.kill()
        cold_perfq.start(*limit)
        project.folder.rename(away)
        text, warnings = hot_line(cold_perfq, data)
        outcomes.add((text, *warnings))
        away.rename(project.folder)
        assert hot_line(cold_perfq, data) == (LINE_A, set())
        cold_perfq.call("load", files=[third])
        listed = cold_perfq.call("store")
        assert listed["bytes"] <= 64 << 10 and not listed["warnings"]
        cold_perfq.stop()
    assert step > 15 and outcomes == {(None, "missing-binary"), (LINE_A,)}


def test_two_daemons_share_a_store(perfq, tmp_path):
    projects = [EditedProject(tmp_path / str(number)) for number in range(6)]
    recordings = [project.record(f"{project.folder.name}.data") for project in projects]
    with Perfq(cwd=tmp_path) as other:
        other.start("--store", perfq.home / ".cache/perfq/store")
        connections = [perfq.connect(), other.connect()]
        sent = [(connection, connection.send("load", files=[data]))
                for number, data in enumerate(recordings)
                for connection in (connections if number < 2 else [connections[number % 2]])]
        assert all(connection.reply(number)["result"]["warnings"] == []
                   for connection, number in sent)
        for project in projects:
            shutil.rmtree(project.folder)
        for daemon in perfq, other:
            daemon.call("unload")
            assert all(hot_line(daemon, data) == (LINE_A, set()) for data in recordings)


@contextlib.contextmanager
def holding_the_lock(perfq):
    """As another daemon that is writing to the store."""
    folder = perfq.home / ".cache/perfq/store/v1"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def awaits_the_lock(perfq):
    for link in pathlib.Path(f"/proc/{perfq.daemon.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if os.readlink(link).endswith("/store/v1/lock"):
                return True
    return False


def test_two_writers_of_one_entry_lose_nothing(perfq, project, tmp_path):
    """Each daemon finds only one of the two sources, and both have read the entry before either
    writes it."""
    recording, sources = Recording(), ["app.c", "bump.h"]
    task = recording.process(1, "app")
    code = task.map(project.binary)
    for address in range(project.address("a"), project.address("g")):
        task.sample(code.at(address))
    data = recording.write(tmp_path / "perf.data")
    for name in sources:
        (project.folder / name).rename(tmp_path / name)
    with Perfq(cwd=tmp_path) as other:
        other.start("--store", perfq.home / ".cache/perfq/store")
        sent = []
        with holding_the_lock(perfq):
            for daemon, name in zip((perfq, other), sources, strict=True):
                (tmp_path / name).rename(project.folder / name)
                connection = daemon.connect()
                sent.append((connection, connection.send("load", files=[data])))
                wait_until(lambda daemon=daemon: awaits_the_lock(daemon))
                (project.folder / name).unlink()
        assert all("result" in connection.reply(number) for connection, number in sent)
    assert stored_paths(perfq) == ["app", *sources]


def test_a_stop_waits_for_a_slow_store(perfq, project):
    os.truncate(project.binary, 8 << 20)
    data = project.record("perf.data")
    with holding_the_lock(perfq):
        perfq.call("load", files=[data])
        wait_until(lambda: awaits_the_lock(perfq))
        perfq.call("shutdown")
        with pytest.raises(subprocess.TimeoutExpired):
            perfq.daemon.wait(3.5)
    assert perfq.daemon.wait(TIMEOUT) == 0
    perfq.kill()
    perfq.start()
    shutil.rmtree(project.folder)
    assert hot_line(perfq, data) == (LINE_A, set())


def test_want_of_memory_cancels_no_save(cold_perfq, project, tmp_path):
    os.truncate(project.binary, 8 << 20)
    data, large = project.record("perf.data"), Recording()
    task = large.process(1, "large")
    for address in range(4096, 4096 + 60_000):
        task.sample(address)
    large = large.write(tmp_path / "large.data")
    cold_perfq.start("--max-memory", "4M")
    with holding_the_lock(cold_perfq):
        cold_perfq.call("load", files=[data])
        wait_until(lambda: awaits_the_lock(cold_perfq))
        connection = cold_perfq.connect()
        number = connection.send("report", sides=[{"files": [large]}])
        # The report does not fit, so it waits for the memory that the save holds.
        assert not select.select([connection.socket], [], [], 0.5)[0]
    assert connection.reply(number)["error"]["data"]["kind"] == "out-of-memory"
    assert "app" in stored_paths(cold_perfq)


def test_a_load_that_waits_has_kept_all_when_it_replies(perfq, project):
    os.truncate(project.binary, 64 << 20)
    data = project.record("perf.data")
    assert perfq.call("load", files=[data], wait=True)["warnings"] == []
    perfq.kill()
    shutil.rmtree(project.folder)
    perfq.start()
    assert hot_line(perfq, data) == (LINE_A, set())
