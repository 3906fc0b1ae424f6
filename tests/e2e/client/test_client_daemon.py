"""The client with the real daemon: starting and stopping it, pipes, and `watch`."""
import fcntl
import json
import os
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from support import TIMEOUT, paths, wait_until

EXAMPLES = paths.SOURCE / "examples"
OLD, NEW = EXAMPLES / "old.data", EXAMPLES / "new.data"
NOBODY = 65534


def lock_of(perfq):
    return open(f"{perfq.socket}.lock", "a")


def test_stop_starts_nothing_and_returns_with_the_lock_free(cold_perfq):
    assert "No daemon" in cold_perfq.run("stop").stdout
    assert not cold_perfq.socket.exists()
    cold_perfq.run("status")
    cold_perfq.run("stop")
    with lock_of(cold_perfq) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_the_client_outwaits_a_daemon_that_is_leaving(cold_perfq, tmp_path):
    """The first perfqd that it starts finds the lock held, and leaves."""
    shutil.copy(paths.CLIENT, tmp_path)
    starter = tmp_path / "perfqd"
    starter.write_text(f'#!/bin/sh\n"{paths.DAEMON}" "$@" && touch "{tmp_path}/tried"\n')
    starter.chmod(0o755)
    with lock_of(cold_perfq) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        client = subprocess.Popen([tmp_path / "perfq", "status"], env=cold_perfq.env,
                                  stdout=subprocess.DEVNULL)
        wait_until((tmp_path / "tried").exists)
    assert client.wait(TIMEOUT) == 0


def test_why_the_daemon_cannot_start_is_passed_on(cold_perfq):
    Path(f"{cold_perfq.socket}.lock").mkdir()
    message = cold_perfq.fails("status")
    assert "cannot start the daemon" in message and "socket.lock" in message


def test_the_daemon_keeps_none_of_the_clients_descriptors(cold_perfq):
    reader, writer = os.pipe2(os.O_NONBLOCK)
    cold_perfq.run("status", pass_fds=[writer])
    os.close(writer)
    assert os.read(reader, 1) == b""
    os.close(reader)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give files away")
@pytest.mark.parametrize("what", ["socket", "folder"])
def test_what_another_user_owns_is_refused(perfq, what):
    path = getattr(perfq, what)
    os.chown(path, NOBODY, -1)
    messages = [perfq.run(command, status=None) for command in ("status", "stop")]
    os.chown(path, 0, -1)
    assert all(done.returncode == 2 and "another user" in done.stderr for done in messages)


def test_standard_input_is_read_and_leaves_nothing_behind(perfq, tmp_path):
    expected = perfq.json("info", NEW)["samples"]
    done = perfq.run("info", "-", "--json", input=NEW.read_bytes(), text=False,
                     env={"TMPDIR": str(tmp_path)})
    assert json.loads(done.stdout)["samples"] == expected > 0
    assert not list(tmp_path.iterdir())
    assert [profile["path"] for profile in perfq.json("status")["profiles"]] == [str(NEW)]


def test_an_interrupted_copy_is_private_and_removed(cold_perfq, tmp_path):
    client = cold_perfq.popen("report", "-", stdin=subprocess.PIPE, env={"TMPDIR": str(tmp_path)})
    [copy] = wait_until(lambda: list(tmp_path.glob("*/stdin")))
    assert copy.stat().st_mode & 0o077 == copy.parent.stat().st_mode & 0o077 == 0
    client.terminate()
    assert client.wait(TIMEOUT) == -signal.SIGTERM
    client.communicate()
    assert not list(tmp_path.iterdir())


def test_load_status_and_unload(perfq):
    assert str(OLD) in perfq.run("load", OLD, NEW).stdout
    assert perfq.run("unload", OLD).stdout == f"Unloaded {OLD}\n"
    status = perfq.run("status").stdout
    assert str(NEW) in status and str(OLD) not in status and f"pid {perfq.daemon.pid}" in status


def put(source, path):
    shutil.copy(source, path.with_name("draft"))
    path.with_name("draft").rename(path)


def test_watch_prints_each_diff_and_tells_of_a_lost_daemon(perfq, tmp_path):
    shutil.copy(OLD, tmp_path / "old")
    client = perfq.popen("watch", "old", "new", "--json", "--match=name")
    watchdog = threading.Timer(TIMEOUT, client.kill)
    watchdog.start()
    try:
        assert "waiting for new" in client.stderr.readline()
        for source in NEW, OLD:
            put(source, tmp_path / "new")
            wanted = perfq.json("info", source)["samples"]
            assert any(json.loads(line)["sides"][1]["samples"] == wanted for line in client.stdout)
        perfq.kill()
        assert "closed the connection" in client.communicate()[1]
        assert client.returncode == 2
    finally:
        watchdog.cancel()
        client.kill()


def test_watch_ends_when_its_reader_does(perfq):
    client = perfq.popen("watch", OLD, NEW)
    assert "Watching" in client.stdout.readline()
    client.stdout.close()
    assert client.wait(TIMEOUT) == 0
    client.stderr.close()
