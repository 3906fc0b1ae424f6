"""Records the runs that the verdict is tried on: real programs, unchanged and slowed down.

Each program is built once, with a loop of adjustable length at the top of one of its functions.
"""
import os
import random
import re
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import ours
import programs
import recordings
from places import CACHE, ROOT, WORKLOADS, Command, Failure, say

FOLDER = CACHE / "verdict"
# Each program does a fixed amount of work, in about 0.6 s and so 2,500 samples.
RATE = 4000
ROUNDS = 12
GAINS = (5, 3)
TEXT_BYTES = 800_000
# In hundredths of a turn for each call. The asm keeps the loop from being optimised away.
DELAY = """{ extern unsigned long delay_step, delay_owed;
for (delay_owed += delay_step; delay_owed >= 100; delay_owed -= 100) {
unsigned long spin = delay_owed;
for (int turn = 0; turn < 16; turn++) { spin *= spin + 3; __asm__ volatile("" : "+r"(spin)); } } }
"""


class Program(NamedTuple):
    command: Command
    function: str  # the one that is slowed down


class Runs(NamedTuple):
    """In the order recorded. Each slowed run directly follows an unchanged one."""

    function: str
    unchanged: list[Path]
    slowed: dict[int, list[tuple[Path, Path]]]  # by gain: that unchanged run, and the slowed one


def _build(name: str, sources: list[Path], patched: Path, function: str, *options: str) -> Path:
    text, count = re.subn(rf"^(\w[\w *]* {function} ?\([^;{{}}]*\)\s*\{{)", rf"\1{DELAY}",
                          patched.read_text(), count=1, flags=re.MULTILINE)
    if not count:
        raise Failure(f"{patched} does not define {function}")
    copy = programs.PROGRAMS / "delayed" / f"{name}-{patched.name}"
    copy.parent.mkdir(exist_ok=True)
    copy.write_text(text)
    return programs.compiled(copy.with_name(name),
                             ["-O2", "-w", f"-I{patched.parent}", *options, copy,
                              WORKLOADS / "delay.c", *(c for c in sources if c != patched)])


def _sqlite() -> Program:
    function = "sqlite3BtreeIndexMoveto"
    binary = _build("sql", [WORKLOADS / "sql.c"], programs.sqlite_source(), function,
                    "-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION")
    return Program(["sh", "-c", '"$@" && "$@" && "$@" && "$@"', "sh", binary,
                    WORKLOADS / "shop.sql", "0"], function)


def _lua() -> Program:
    folder, function = programs.debian_source("lua5.4") / "src", "luaH_resize"
    sources = sorted(c for c in folder.glob("*.c") if c.name != "luac.c")
    binary = _build("lua", sources, folder / "ltable.c", function, "-DLUA_USE_POSIX")
    rounds = f"arg = {{0}} for _ = 1, 18 do dofile [[{WORKLOADS}/orders.lua]] end"
    return Program([binary, "-e", rounds], function)


def _cmark() -> Program:
    folder = programs.npm_package("cmark-gfm", "0.9.0") / "vendor" / "cmark"
    programs_of_its_own = "main", "harness", "cmark-fuzz", "feature_tests"
    sources = [c for c in sorted(folder.glob("[a-z]*.c")) if c.stem not in programs_of_its_own]
    sources.append(WORKLOADS / "markdown.c")
    binary = _build("cmark", sources, folder / "blocks.c", "S_process_line", "-DNDEBUG")
    text = binary.with_suffix(".md")
    if not text.exists():
        manual = b"".join(page.read_bytes() for page in sorted(ROOT.glob("docs/*.md")))
        text.write_bytes((manual * (TEXT_BYTES // len(manual) + 1))[:TEXT_BYTES])
    return Program([binary, text], "S_process_line")


PROGRAMS: dict[str, Callable[[], Program]] = {"SQLite": _sqlite, "Lua": _lua, "cmark": _cmark}


def _record(path: Path, program: Program, delay: int) -> None:
    recordings.record(path, RATE, [], ["env", f"DELAY={delay}", *program.command])


def gain(old: list[Path], new: list[Path], function: str) -> float:
    """What the function gained, as a percentage of the old total, if the rest stayed the same."""
    rows = ours.ask("diff", *old, "--vs", *new, "--match", "name")["rows"]
    before, after = (cell["share"] for row in rows if row["symbol"] == function
                     for cell in row["sides"])
    return float(100 * (after - before) / (100 - after))


def _delays(folder: Path, program: Program) -> dict[int, int]:
    """The delay for each gain. Short loops cost more for each turn, so each is tried in turn."""
    def tried(delay: int, count: int) -> list[Path]:
        paths = [folder / f"trial-{delay}-{number}.data" for number in range(count)]
        for path in paths:
            _record(path, program, delay)
        return paths

    plain, delay, delays = tried(0, 5), 100.0, {}
    for wanted, count in (30, 1), (30, 1), *((size, runs) for size in GAINS for runs in (2, 4)):
        delay *= wanted / max(gain(plain, tried(round(delay), count), program.function), 1)
        delays[wanted] = round(delay)
    return delays


@contextmanager
def competing_load() -> Iterator[None]:
    """One process for each core, which compress for up to 3 s and then rest for up to 3 s."""
    done, chance = threading.Event(), random.Random(1)

    def come_and_go() -> None:
        while not done.wait(chance.uniform(0.3, 3)):
            rivals = [subprocess.Popen(["xz", "-9", "-c", "/dev/urandom"],
                                       stdout=subprocess.DEVNULL) for _ in os.sched_getaffinity(0)]
            done.wait(chance.uniform(0.3, 3))
            for rival in rivals:
                rival.kill()
                rival.wait()

    thread = threading.Thread(target=come_and_go)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def runs(name: str, loaded: bool) -> Runs:
    folder = FOLDER / f"{name}-{'loaded' if loaded else 'quiet'}"
    program = PROGRAMS[name]()
    order = [(size, folder / f"{number:02}-{size}-old.data", folder / f"{number:02}-{size}.data")
             for number in range(ROUNDS) for size in GAINS]
    if not order[-1][2].exists():
        say(f"recording {2 * len(order)} runs in {folder}")
        folder.mkdir(parents=True, exist_ok=True)
        delays = _delays(folder, program)
        with competing_load() if loaded else nullcontext():
            for size, old, new in order:
                _record(old, program, 0)
                _record(new, program, delays[size])
    return Runs(program.function, [old for _, old, _ in order],
                {wanted: [(old, new) for size, old, new in order if size == wanted]
                 for wanted in GAINS})
