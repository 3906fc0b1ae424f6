"""How ./dev installs packages, against stand-ins for the package tools."""
import shutil
import subprocess

import pytest

from support import TIMEOUT, paths

PACKAGES = """
build       here     command:awk
build       absent   command:absent
test        tester   command:tester
test-extra  exotic   command:exotic
"""
STAND_INS = {
    "dpkg-query": "exit 1",
    "apt-cache": '[[ $2 == exotic ]] || echo "  Candidate: 1.0"',
    "apt-get": 'echo "$*" >>"$PATH/log"; for word in absent tester; do '
               '[[ " $* " != *" $word "* ]] || ln -s awk "$PATH/$word"; done',
    "sudo": '"$@"',
}


@pytest.fixture
def set_up(tmp_path):
    """Runs scripts/setup with nothing on its PATH but `tmp_path`."""
    for tool in ("awk", "bash", "dirname", "env", "ln"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    for name, body in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "packages").write_text(PACKAGES)
    env = {"PATH": tmp_path, "HOME": tmp_path, "PERFQ_PACKAGES": tmp_path / "packages"}
    return lambda command: subprocess.run([paths.SOURCE / "scripts" / "setup", command], env=env,
                                          capture_output=True, text=True, timeout=TIMEOUT)


def test_only_what_the_command_lacks_is_installed_and_only_once(set_up, tmp_path):
    first = set_up("demo")
    assert (first.returncode, first.stderr) == (0, "dev: installing absent\n")
    (tmp_path / "log").unlink()
    again = set_up("demo")
    assert (again.returncode, again.stderr, (tmp_path / "log").exists()) == (0, "", False)


def test_an_extra_that_cannot_be_had_stops_nothing(set_up, tmp_path):
    done = set_up("test")
    assert done.returncode == 0 and (tmp_path / "tester").exists()
    assert "skipped" in done.stderr and done.stderr.endswith("exotic\n")


def test_another_distribution_gets_a_list(set_up, tmp_path):
    (tmp_path / "apt-get").unlink()
    done = set_up("test")
    assert done.returncode == 2 and done.stderr.endswith("(Debian's names): absent tester\n")
