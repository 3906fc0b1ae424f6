"""Whatever befalls the store costs a warning, and never a wrong answer."""
import errno
import itertools
import os
import shutil
import signal

import pytest

from support import TIMEOUT
from support.client import Perfq
from support.edited import LINE_A, EditedProject, hot_line, stored_paths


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
