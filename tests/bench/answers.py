"""Compares our answers with perf's, period by period. Each check returns what differs."""
import itertools
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import ours
import peers
from places import ISOLATED, Command, Failure, output
from recordings import Pair

SEPARATOR = "\x1f"
UNNAMED = re.compile(r"|0x[0-9a-f]+|0+|[0-9a-f]{16}|.*@plt|\.plt|__vdso_.*")
PERF_DEPTH = 127
Periods = Counter[Hashable]


class Differences(NamedTuple):
    """`rows` has the largest first. `share` is the percentage of the total that they move."""

    rows: list[str]
    share: float


def _perf(program: str, *args: str | Path) -> list[str]:
    return output(peers.capped([program, *args]), env=ISOLATED).split("\n")


def _cells(lines: list[str]) -> Iterator[list[str]]:
    for line in lines:
        if SEPARATOR in line and not line.startswith("#"):
            yield [cell.strip(" ") for cell in line.split(SEPARATOR)]


@cache
def _doubtful_names(folder: Path) -> frozenset[str]:
    """JIT functions that shared an address with another. A map has no times to tell them apart."""
    names: set[str] = set()
    for path in folder.glob("perf-*.map"):
        lines = [line.split(" ", 2) for line in path.read_text(errors="replace").splitlines()]
        covering: list[tuple[int, str]] = []
        for start, size, name in sorted((int(at, 16), int(n, 16), text) for at, n, text in lines):
            covering = [entry for entry in covering if entry[0] > start] + [(start + size, name)]
            if len(covering) > 1:
                names.update(name.strip() for _, name in covering)
    return frozenset(names)


def _function(text: str | None, doubtful: frozenset[str]) -> str | None:
    """A name that both programs would give. perf labels code that has no name with an address.

    It also misnames some PLT stubs and misses others, and names only part of the vdso.
    """
    name = re.sub(r"^\[.\] ", "", text or "").strip()
    if name == "_dl_start_user":  # Where ld.so's first call returns to; the call is in _start.
        return "_start"
    return None if name in doubtful or UNNAMED.fullmatch(name) else name


def _differences(theirs: Periods, mine: Periods) -> Differences:
    if not theirs.total():
        raise Failure("perf's answer is empty, so there is nothing to check against")
    keys = [key for key in theirs.keys() | mine.keys() if theirs[key] != mine[key]]
    keys.sort(key=lambda key: (-abs(theirs[key] - mine[key]), str(key)))
    return Differences([f"{key}: perf {theirs[key]}, perfq {mine[key]}" for key in keys],
                       50 * sum(abs(theirs[key] - mine[key]) for key in keys) / theirs.total())


@cache
def functions(files: Pair) -> Differences:
    """The period of each function on each side of a diff."""
    theirs, mine, doubtful = Periods(), Periods(), _doubtful_names(files.new.parent)
    for _, old, _, new, dso, symbol in _cells(_perf(peers.SYSTEM_PERF, "diff", "-p", "-t",
                                                    SEPARATOR, *files)):
        for side, period in enumerate((old, new)):
            theirs[side, dso, _function(symbol, doubtful)] += int(period or 0)
    for row in ours.ask("diff", "--match", "name", *files)["rows"]:
        name = _function(row["symbol"], doubtful)
        for side, cell in enumerate(row["sides"]):
            mine[side, row["dso"] or "[unknown]", name] += cell["period"]
    return _differences(theirs, mine)


def _stack(names: Sequence[str | None], depth: int) -> Hashable:
    """The innermost frames, less the nameless outer ones, where perf keeps junk that we drop."""
    return tuple(itertools.dropwhile(lambda name: name is None, names[-depth:]))


def _our_paths(recording: Path, depth: int, selection: Command) -> Periods:
    nodes = ours.ask("callchains", recording, "--match", "name", "--percent-limit", "0",
                     "--max-stack", str(PERF_DEPTH), *selection)["nodes"]
    paths: list[tuple[str | None, ...]] = []
    periods, doubtful = Periods(), _doubtful_names(recording.parent)
    for node in nodes:
        above = () if node["parent"] is None else paths[node["parent"]]
        paths.append((*above, _function(node["symbol"], doubtful)))
        periods[_stack(paths[-1], depth)] += node["sides"][0]["self_period"]
    return periods


@cache
def call_paths(recording: Path, depth: int, *selection: str) -> Differences:
    """The period of each stack, by the names of its functions."""
    theirs, doubtful = Periods(), _doubtful_names(recording.parent)
    for line in _perf(peers.SYSTEM_PERF, "report", "-i", recording, "--stdio", "--no-children",
                      "--no-inline", "-s", "dso", "-g", "folded,0,callee,function,period",
                      "--max-stack", str(depth), *selection):
        if folded := re.fullmatch(r"(\d+) (.*)", line):
            names = [_function(frame, doubtful) for frame in reversed(folded[2].split(";"))]
            theirs[_stack(names, depth)] += int(folded[1])
    return _differences(theirs, _our_paths(recording, depth, selection))


def _line(dso: str | None, file: str, line: int) -> Hashable:
    """addr2line, which perf asks, can name the wrong file in the system's libraries."""
    return (dso, Path(file).name if dso == "sql" else "", line) if line else None


def source_lines(recording: Path) -> Differences:
    """The period of each line. Code without lines, which perf labels by function, is one row."""
    theirs, mine = Periods(), Periods()
    for period, dso, place in _cells(_perf(
            peers.CONDA_PERF, "report", "-i", recording, "--stdio", "--no-children", "-g", "none",
            "-s", "dso,srcline", "-F", "period,dso,srcline", "-w", "20,200,200", "-t", SEPARATOR)):
        file, _, line = place.rpartition(":")
        theirs[_line(dso, file, int(line) if line.isdigit() else 0)] += int(period)
    for row in ours.ask("report", recording, "--match", "name", "-s", "dso,srcline")["rows"]:
        mine[_line(row["dso"], row["file"], row["line"])] += row["sides"][0]["period"]
    return _differences(theirs, mine)
