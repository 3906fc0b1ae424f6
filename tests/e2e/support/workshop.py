"""Builds and records test programs."""
import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from . import TIMEOUT, need, paths

COMPILERS = {".c": "gcc", ".cpp": "g++", ".cc": "g++", ".rs": "rustc"}
C_FLAGS = ("-O2", "-g", "-fno-omit-frame-pointer", "-pthread")
RUST_FLAGS = ("-O", "-g", "-Cforce-frame-pointers=yes")


def run(*command, **options):
    """The output of a command that must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, errors="replace",
                          **{"timeout": TIMEOUT, **options})
    assert done.returncode == 0, f"{command} ended with {done.returncode}:\n{done.stderr}"
    return done.stdout


class Workshop:
    """What it makes is shared by all tests of a run: pass `output=` for a file to change.

        app = workshop.compile("workload.c")                    # from tests/programs
        app = workshop.compile("a.c", "b.c", cc="clang", flags=["-O1", "-fuse-ld=lld"], name="app")
        data = workshop.record(app, "threads", options=["-g"])
        data = workshop.record(app, options=["-z"], output=tmp_path / "perf.data")
        folder = workshop.once("my-fixture", lambda folder: ...)
    """

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)

    def once(self, key, make):
        """The folder that `make(folder)` filled, in whichever worker first asked for `key`."""
        folder = self.folder / hashlib.sha256(repr(key).encode()).hexdigest()[:12]
        done = folder.with_suffix(".done")
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                make(folder)
                done.touch()
        return folder

    def compile(self, *sources, cc=None, flags=(), name=None, output=None):
        """Builds with -O2 -g and frame pointers; `flags` come later, and so override them."""
        sources = [paths.PROGRAMS / source for source in sources]
        cc = cc or COMPILERS[sources[0].suffix]
        command = [need(cc), *(RUST_FLAGS if cc == "rustc" else C_FLAGS), *sources, *flags]
        if output:
            run(*command, "-o", output)
            return Path(output)
        name = name or sources[0].stem
        key = (command, name, [source.read_bytes() for source in sources])
        return self.once(key, lambda folder: run(*command, "-o", folder / name)) / name

    def record(self, *command, options=(), event="cpu-clock:u", output=None, take=0, cwd=None):
        """Records a command, at 4 kHz unless `options` has -F or -c. Skips where perf cannot.

        Equal calls share one recording: another `take` gives another run. With `event=None`,
        `options` names the events. `options=["-o", "-"]` gives a saved pipe-mode recording.
        The build-id cache is left alone, unless `options` has `--buildid-dir DIR`.
        """
        self.need_recording()
        if output:
            return _record(command, options, event, Path(output), cwd)
        return self.once((command, options, event, take, cwd), lambda folder: _record(
            command, options, event, folder / "perf.data", cwd)) / "perf.data"

    def need_recording(self):
        """Skips the test unless perf can record here."""
        def probe(folder):
            command = [need("perf"), "record", "-N", "-e", "cpu-clock:u", "-o", "data", "true"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True,
                                  timeout=TIMEOUT)
            if done.returncode:
                (folder / "refusal").write_text(" ".join(done.stderr.split())[:200])

        refusal = self.once("can perf record?", probe) / "refusal"
        if refusal.exists():
            pytest.skip(f"perf cannot record here: {refusal.read_text()}")


def _record(command, options, event, output, cwd):
    options = list(map(str, options))
    perf = ["perf", "record", "-N"]
    if "--buildid-dir" in options:
        at = options.index("--buildid-dir")
        perf = ["perf", *options[at:at + 2], "record"]
        del options[at:at + 2]
    if not {"-F", "-c"} & set(options):
        options += ["-F", "4000"]
    perf += ["-q", "--no-bpf-event", *(["-e", event] if event else []), *options]
    settings = {"cwd": cwd or output.parent, "env": {**os.environ, "PERF_CONFIG": os.devnull}}
    if "-o" in options:
        with output.open("wb") as pipe:
            subprocess.run([*perf, "--", *map(str, command)], stdout=pipe, check=True,
                           timeout=TIMEOUT, **settings)
    else:
        run(*perf, "-o", output, "--", *command, **settings)
    return output
