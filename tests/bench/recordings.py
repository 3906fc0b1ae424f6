"""Records real programs into the cache, once. Delete a file there to have it recorded again.

Workloads run for a set CPU time, so that a file has about as many samples on any machine.
"""
import filecmp
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import programs
from places import CACHE, ISOLATED, ROOT, WORKLOADS, Command, Failure, output, say

NEW, OLD = "new", "old"
LEVELS = {OLD: "O1", NEW: "O2"}
TYPESCRIPT = {OLD: "5.8", NEW: "5.9"}


class Pair(NamedTuple):
    old: Path
    new: Path


# The pairs that this run has asked for, by name.
used: dict[str, Pair] = {}


def record(path: Path, rate: int, options: Command, command: Command,
           cwd: Path | None = None) -> None:
    """`rate` is samples for each second of CPU time. Only a whole file gets the name `path`."""
    partial = path.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    output(["perf", "record", "-N", "-e", "cpu-clock", "-F", str(rate), "-o", partial, *options,
            "--", *command], cwd, ISOLATED)
    partial.rename(path)


def sql_command(side: str, seconds: int) -> Command:
    return [programs.sqlite(LEVELS[side]), WORKLOADS / "shop.sql", str(seconds)]


def record_native(path: Path, side: str) -> None:
    record(path, 50_000, ["-g"], sql_command(side, 36))


def record_compressed(path: Path, side: str) -> None:
    record(path, 50_000, ["-g", "-z"], sql_command(side, 40))


def record_levels(path: Path, side: str) -> None:
    program = programs.sqlite("O2" if side == OLD else "O3")
    record(path, 50_000, ["-g"], [program, WORKLOADS / "shop.sql", "12"])


def record_lua(path: Path, side: str) -> None:
    program = programs.lua("-O2") if side == OLD else programs.lua("-O3", "-flto")
    record(path, 50_000, ["-g"], [program, WORKLOADS / "orders.lua", "12"])


def record_jit(path: Path, side: str) -> None:
    compiler = programs.npm_package("typescript", TYPESCRIPT[side])
    text = programs.npm_package("typescript", TYPESCRIPT[NEW]) / "lib" / "_tsc.js"
    with tempfile.TemporaryDirectory() as scratch:
        # node leaves a log where it runs, and the shell's pid becomes node's.
        record(path, 40_000, ["-g"],
               ["sh", "-c", 'echo $$ >pid && exec "$@"', "sh", "node", "--perf-basic-prof",
                "--max-old-space-size=4096", WORKLOADS / "compile.js", compiler, text, "42"],
               Path(scratch))
        shutil.copy(f"/tmp/perf-{Path(scratch, 'pid').read_text().strip()}.map", path.parent)


def record_build(path: Path, side: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        output([ROOT / "configure", f"CFLAGS=-{LEVELS[side]}"], Path(scratch))
        record(path, 15_000, ["-g"], ["make", "-j4"], Path(scratch))


def record_dwarf(path: Path, side: str) -> None:
    record(path, 4_000, ["--call-graph", "dwarf"],
           [sys.executable, WORKLOADS / "library.py", "12", "2" if side == NEW else "0"])


RECORDERS: dict[str, Callable[[Path, str], None]] = {
    "native": record_native,
    "z": record_compressed,
    "levels": record_levels,
    "lua": record_lua,
    "jit": record_jit,
    "build": record_build,
    "dwarf": record_dwarf,
}


def restore_jit_maps(folder: Path) -> None:
    """Every reader looks for them in /tmp, which does not last."""
    for kept in folder.glob("perf-*.map"):
        wanted = Path("/tmp", kept.name)
        if not wanted.exists():
            with kept.open("rb") as source, wanted.open("xb") as copy:
                shutil.copyfileobj(source, copy)
        elif not filecmp.cmp(kept, wanted, shallow=False):
            raise Failure(f"{wanted} is another process's: remove it, or {folder}")


def pair(name: str, recorder: Callable[[Path, str], None] | None = None) -> Pair:
    folder = CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    files = Pair(folder / "old.data", folder / "new.data")
    for side, path in zip((OLD, NEW), files):
        if not path.exists():
            say(f"recording {path}")
            (recorder or RECORDERS[name])(path, side)
    restore_jit_maps(folder)
    used[name] = files
    return files
