"""The before/after pairs of the shared folder. Its cases/README.md gives their answers."""
import sys
from dataclasses import dataclass
from pathlib import Path

from . import need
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
