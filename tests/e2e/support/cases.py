"""The before/after pairs of the shared folder. Its cases/README.md gives their answers."""
import importlib.machinery
import sys
import types
from dataclasses import dataclass
from pathlib import Path

from . import exact, need
from .workshop import run


@dataclass(frozen=True)
class Case:
    """`perfq.json("diff", *case)`. Sources and binaries are in `root/old` and `root/new`."""

    root: Path

    @property
    def old(self):
        return self.root / "old.data"

    @property
    def new(self):
        return self.root / "new.data"

    def __iter__(self):
        return iter((self.old, self.new))


class Cases:
    def __init__(self, shared, workshop):
        self._script = shared / "cases" / "record"
        self._workshop = workshop

    def __call__(self, name, take=0):
        """Records the case once in a run; another `take` records it again. Do not change it."""
        if name == "clang-lld":
            need("clang")
            need("ld.lld")
        if not name.startswith("flow-"):
            self._workshop.need_recording()
        folder = self._workshop.once(
            ("case", name, take), lambda folder: run(sys.executable, self._script, folder, name))
        return Case(folder / name)


def fixed_cases(shared, workshop):
    """A function that builds a case's two programs, and gives their exact recordings."""
    script = types.ModuleType("cases")
    script.__file__ = str(shared / "cases" / "record")
    importlib.machinery.SourceFileLoader("cases", script.__file__).exec_module(script)
    build = script.run
    script.run = lambda command, cwd: command.startswith("perf ") or build(command, cwd)

    def make(case, folder):
        script.make(case, folder / "built")
        exact.write_pair(folder, folder / "built/old/app", folder / "built/new" / case.new_name, 10,
                         new_scale=(case.new_rounds or case.rounds) / case.rounds)

    def recordings(name):
        folder = workshop.once(("fixed", name), lambda folder: make(script.CASES[name], folder))
        return folder / "old.data", folder / "new.data"

    return recordings
