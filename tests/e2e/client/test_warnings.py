"""Warnings are few enough to be read, and none that can change the answer is dropped."""
import os
import shutil
import subprocess

import pytest

from support import paths, wait_until, warning_codes
from support.annotated import TEXT, Build
from support.scripted import Scripted, table
from support.writer import Recording


def lossy(workshop, path, lost):
    recording = Recording()
    app = recording.process(1, "app")
    app.sample(app.map(workshop.compile(paths.PROGRAMS / "annotated.c"))["main"], count=1000)
    app.lose_samples(lost)
    return recording.write(path)


def test_a_tiny_loss_is_kept_for_verbose_and_json(perfq, workshop, tmp_path):
    data = lossy(workshop, tmp_path / "perf.data", 1)
    assert perfq.run("report", data).stderr == ""
    assert "lost 1 samples" in perfq.run("report", data, "-v").stderr
    (warning,) = perfq.json("report", data)["warnings"]
    assert warning["minor"] and warning["share"] == pytest.approx(0.1, abs=0.001)


def test_the_gravest_of_a_kind_speaks_for_it(perfq, workshop, tmp_path):
    runs = [lossy(workshop, tmp_path / f"{lost}.data", lost) for lost in (1, 250, 30)]
    (line,) = perfq.run("report", *runs).stderr.splitlines()
    assert "lost 250 " in line and "(2 more with -v; affects up to 20.0% of a recording)" in line
    assert len(perfq.run("report", *runs, "-v").stderr.splitlines()) == 3


def test_a_stale_source_comes_with_the_share_of_its_samples(perfq, workshop, tmp_path):
    old, new = (Build(workshop, tmp_path / name, text)
                for name, text in (("old", TEXT), ("new", "\n" + TEXT)))
    old.source.write_text("\n" * 7 + TEXT)
    ask = "diff", old.record(), new.record(), "-s", "srcline"
    assert "stale-source" in warning_codes(perfq.json(*ask))
    assert "(affects up to 100.0% of a recording) [stale-source]" in perfq.run(*ask).stderr


def test_unknown_kinds_are_shown_with_all_that_they_say(cold_perfq):
    with Scripted(cold_perfq) as daemon:
        daemon.script = table([], warnings=[
            {"code": code, "message": message}
            for code, message in (("novel", "one"), ("other", "two"), ("novel", "three"))])
        assert cold_perfq.run("diff").stderr.splitlines() == [
            "perfq: warning: one. Also: three [novel]", "perfq: warning: two [other]"]


def test_an_older_daemon_is_pointed_out(cold_perfq, tmp_path):
    program = shutil.copy(paths.DAEMON, tmp_path / "perfqd")
    with open(program, "ab") as file:
        file.write(b"another build")
    os.utime(program, (1e9, 1e9))
    cold_perfq.daemon = subprocess.Popen([program, "--socket", cold_perfq.socket],
                                         env=cold_perfq.env, stderr=subprocess.DEVNULL)
    wait_until(cold_perfq.listening)
    assert "'perfq stop' [old-daemon]" in cold_perfq.run("status").stderr
    cold_perfq.stop()
    assert cold_perfq.run("status").stderr == ""
