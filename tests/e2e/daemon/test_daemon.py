"""The daemon's life: starting, its lock and socket, other users, and stopping."""
import contextlib
import fcntl
import json
import os
import pwd
import resource
import shutil
import signal
import socket
import stat
from pathlib import Path

import pytest

from support import TIMEOUT, paths, wait_until
from support.serving import kind_of, request_line, run_daemon, small_recording

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be a second user")


def lock_is_held(perfq):
    with open(f"{perfq.socket}.lock") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_sixteen_clients_from_cold_share_one_daemon_and_one_load(cold_perfq, tmp_path):
    data = small_recording(tmp_path / "perf.data")
    clients = [cold_perfq.popen("load", "--json", data) for _ in range(16)]
    for client in clients:
        output, errors = client.communicate(timeout=TIMEOUT)
        assert client.returncode == 0, errors
        assert json.loads(output)["profiles"][0]["samples"] == 3
    assert cold_perfq.call("status")["loads"] == 1
    log = Path(f"{cold_perfq.socket}.log").read_text()
    assert (log.count("listening"), log.count("loaded")) == (1, 1)


def test_a_detached_daemon_keeps_nothing_of_its_caller(cold_perfq, tmp_path):
    with open(tmp_path / "inherited", "w") as inherited:
        assert run_daemon(cold_perfq, "--detach", pass_fds=[inherited.fileno()]).returncode == 0
    pid = cold_perfq.call("hello")["pid"]
    assert os.readlink(f"/proc/{pid}/cwd") == "/"
    assert os.getsid(pid) == pid
    assert tmp_path / "inherited" not in map(Path.resolve, Path(f"/proc/{pid}/fd").iterdir())


def test_a_second_daemon_leaves_the_first_alone(perfq):
    second = run_daemon(perfq)
    assert second.returncode == 2 and "already running" in second.stderr
    assert run_daemon(perfq, "--detach").returncode == 0
    assert perfq.call("hello")["pid"] == perfq.daemon.pid


def test_the_socket_of_a_killed_daemon_is_replaced(perfq):
    killed = perfq.daemon.pid
    perfq.kill()
    assert perfq.socket.exists()
    assert run_daemon(perfq, "--detach").returncode == 0
    assert perfq.call("hello")["pid"] != killed


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_cleanly(perfq, number):
    idle, deaf = perfq.connect(), perfq.connect()
    idle.call("hello")
    if number == signal.SIGTERM:
        deaf.send_raw(request_line("hello") * 10_000)
    perfq.daemon.send_signal(number)
    assert perfq.daemon.wait(TIMEOUT) == 0
    assert idle.receive() is None
    assert not perfq.socket.exists() and not lock_is_held(perfq)


def test_shutdown_answers_what_is_in_flight_and_refuses_what_follows(perfq, tmp_path):
    data = small_recording(tmp_path / "perf.data")
    connection = perfq.connect()
    connection.send_raw(request_line("load", 1, files=[data]) + request_line("shutdown", 2)
                        + request_line("status", 3))
    earlier = connection.reply(1)
    assert "result" in earlier or kind_of(earlier) == "shutting-down"
    assert connection.reply(2)["result"]["pid"] == perfq.daemon.pid
    assert kind_of(connection.reply(3)) == "shutting-down"
    assert perfq.daemon.wait(TIMEOUT) == 0
    assert not perfq.socket.exists()


def test_an_idle_daemon_exits(cold_perfq):
    started = run_daemon(cold_perfq, "--detach", env={"PERFQ_IDLE_TIMEOUT": "50ms"})
    assert started.returncode == 0
    wait_until(lambda: not lock_is_held(cold_perfq))
    assert not cold_perfq.socket.exists()
    assert "stopping: idle" in Path(f"{cold_perfq.socket}.log").read_text()


def test_a_removed_socket_comes_back_and_a_removed_folder_ends_the_daemon(perfq):
    perfq.socket.unlink()
    wait_until(perfq.listening)
    assert perfq.call("hello")["pid"] == perfq.daemon.pid
    os.unlink(f"{perfq.socket}.lock")
    perfq.socket.unlink()
    assert perfq.daemon.wait(TIMEOUT) == 0


def test_the_default_socket_is_private(cold_perfq):
    cold_perfq.socket = cold_perfq.folder / "perfq" / "socket"
    cold_perfq.env.update(PERFQ_SOCKET="", XDG_RUNTIME_DIR=str(cold_perfq.folder))
    assert run_daemon(cold_perfq, "--detach", umask=0).returncode == 0
    assert cold_perfq.call("status")["socket"] == str(cold_perfq.socket)
    assert stat.S_IMODE(cold_perfq.socket.stat().st_mode) == 0o600
    assert stat.S_IMODE(cold_perfq.socket.parent.stat().st_mode) == 0o700


def test_a_bad_start_says_why_and_destroys_nothing(cold_perfq):
    precious, public = cold_perfq.folder / "notes", cold_perfq.folder / "public"
    precious.write_text("mine")
    public.mkdir()
    public.chmod(0o777)
    for options, words in [
        (["--socket", precious], "not a socket"),
        (["--socket", public / "socket"], "other users can write"),
        (["--socket", cold_perfq.folder / ("x" * 108)], "at most 107"),
        (["--socket", cold_perfq.folder / "a" / "b" / "socket"], "cannot create"),
        (["--max-memory", "4X"], "--max-memory must be a size"),
        (["--max-memory", "512"], "at least 1M"),
        (["--idle-timeout", "-1"], "--idle-timeout must be a time"),
        (["--threads"], "--threads needs a value"),
        (["--sockets"], "unknown option '--sockets'"),
        (["extra"], "unexpected argument 'extra'"),
    ]:
        done = run_daemon(cold_perfq, "--detach", *options)
        assert done.returncode == 2 and words in done.stderr, done
    assert precious.read_text() == "mine"


def test_help_and_version(perfq):
    assert "--max-memory" in run_daemon(perfq, "--help").stdout
    assert run_daemon(perfq, "--version").stdout == f"perfqd {perfq.call('hello')['version']}\n"


def test_a_flag_outranks_its_variable(cold_perfq):
    cold_perfq.env["PERFQ_MAX_MEMORY"] = "1.5G"
    for options, budget in [([], 1536 << 20), (["--max-memory=64MiB"], 64 << 20)]:
        cold_perfq.start(*options)
        assert cold_perfq.call("status")["memory"]["budget"] == budget
        cold_perfq.stop()


def test_without_descriptors_clients_are_told_and_later_served(cold_perfq):
    cold_perfq.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    crowd = [cold_perfq.connect() for _ in range(40)]
    assert "file descriptors" in crowd[-1].receive()["error"]["message"]
    assert crowd[0].call("status")["clients"] < 32
    for connection in crowd[1:]:
        connection.close()
    wait_until(lambda: crowd[0].call("status")["clients"] == 1)
    assert cold_perfq.call("hello")["pid"] == cold_perfq.daemon.pid


def test_the_limit_on_clients_is_named(perfq):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most < 2048:
        pytest.skip("needs 2048 descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    first = perfq.connect()
    wait_until(lambda: first.call("status")["clients"] == 1)
    crowd = [perfq.connect() for _ in range(1024)]
    assert "1024 clients" in crowd[-1].receive()["error"]["message"]
    assert crowd[-2].call("status")["clients"] == 1024


@contextlib.contextmanager
def as_nobody():
    os.seteuid(pwd.getpwnam("nobody").pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)


@needs_root
def test_another_user_is_refused_even_if_the_mode_lets_them_in(perfq):
    perfq.folder.chmod(0o755)
    with as_nobody(), pytest.raises(PermissionError):
        perfq.connect()
    perfq.socket.chmod(0o666)
    with as_nobody():
        stranger = perfq.connect()
    assert kind_of(stranger.receive()) == "permission-denied"
    assert stranger.receive() is None


@needs_root
@pytest.mark.parametrize("name", [".", "socket", "socket.lock"])
def test_what_another_user_owns_is_not_used(cold_perfq, name):
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(cold_perfq.socket))
    (cold_perfq.folder / "socket.lock").touch()
    shutil.chown(cold_perfq.folder / name, "nobody")
    done = run_daemon(cold_perfq)
    assert done.returncode == 2 and "user" in done.stderr
    assert "user" in cold_perfq.fails("load", paths.SOURCE / "examples" / "old.data")
