"""Socket activation, readiness, the journal's format, and the units."""
import os
import re
import shutil
import socket
import subprocess

from support import TIMEOUT, need, paths, wait_until
from support.serving import small_recording


def test_activation_and_readiness(cold_perfq, tmp_path):
    perfq = cold_perfq
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, perfq.log.open("w") as log:
        manager.settimeout(TIMEOUT)
        manager.bind(str(perfq.folder / "notify"))
        journal = os.fstat(log.fileno())
        settings = {**perfq.env, "NOTIFY_SOCKET": perfq.folder / "notify",
                    "JOURNAL_STREAM": f"{journal.st_dev}:{journal.st_ino}"}
        passed = [f"--setenv={name}={value}" for name, value in settings.items()
                  if re.search("^(NOTIFY_|JOURNAL_|HOME$|PERFQ_)|SAN_OPTIONS", name)]
        perfq.daemon = subprocess.Popen(
            [need("systemd-socket-activate"), "--listen", perfq.socket, *passed, paths.DAEMON],
            stderr=log, env={**perfq.env, "SYSTEMD_LOG_LEVEL": "err"})
        wait_until(perfq.listening)
        assert manager.recv(100) == b"READY=1"
        perfq.run("load", small_recording(tmp_path / "two\nlines\x1b"))
        status = perfq.call("status")
        assert (status["pid"], status["socket"]) == (perfq.daemon.pid, str(perfq.socket))
        perfq.run("stop")
        assert manager.recv(100) == b"STOPPING=1"
    assert perfq.daemon.wait(TIMEOUT) == 0
    assert perfq.socket.exists(), "the socket is the service manager's"
    lines = perfq.log.read_text().splitlines()
    assert [line.split()[0] for line in lines] == ["<6>version", "<6>loaded", "<6>stopping:"]
    assert "two?lines?" in lines[1]


def test_the_units_pass_verification(tmp_path):
    template = (paths.SOURCE / "systemd" / "perfqd.service.in").read_text()
    (tmp_path / "perfqd.service").write_text(template.replace("@bindir@", str(paths.BUILD)))
    shutil.copy(paths.SOURCE / "systemd" / "perfqd.socket", tmp_path)
    done = subprocess.run(
        [need("systemd-analyze"), "--user", "--man=no", "verify", *tmp_path.glob("perfqd.*")],
        env={"XDG_RUNTIME_DIR": str(tmp_path), "HOME": str(tmp_path)}, capture_output=True,
        text=True, timeout=TIMEOUT)
    assert done.returncode == 0 and "perfqd" not in done.stderr, done.stderr
