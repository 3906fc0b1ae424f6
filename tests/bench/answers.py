"""Compares our answers with perf's, period by period. Each check returns what differs."""
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache
from pathlib import Path

import ours
import peers
from places import ISOLATED, Command, Failure, output
from recordings import Pair

SEPARATOR = "\x1f"
ADDRESS = re.compile(r"(0x[0-9a-f]+|0+|[0-9a-f]{16})")
Periods = Counter[Hashable]


def _perf(program: str, *args: str | Path) -> list[str]:
    return output(peers.capped([program, *args]), env=ISOLATED).split("\n")


def _cells(lines: list[str]) -> Iterator[list[str]]:
    for line in lines:
        if SEPARATOR in line and not line.startswith("#"):
            yield [cell.strip(" ") for cell in line.split(SEPARATOR)]


def _function(text: str | None) -> str | None:
    """A name that both programs would give. perf labels code that has no name with an address.

    It also misnames PLT stubs where a library has IFUNCs, and names only part of the vdso.
    """
    name = re.sub(r"^\[.\] ", "", text or "")
    if not name or ADDRESS.fullmatch(name) or name.startswith("__vdso_"):
        return None
    return "@plt" if name.endswith("@plt") else name


def _differences(theirs: Periods, mine: Periods) -> list[str]:
    """The largest first."""
    if not theirs.total():
        raise Failure("perf's answer is empty, so there is nothing to check against")
    keys = [key for key in theirs.keys() | mine.keys() if theirs[key] != mine[key]]
    keys.sort(key=lambda key: (-abs(theirs[key] - mine[key]), str(key)))
    return [f"{key}: perf {theirs[key]}, perfq {mine[key]}, of {theirs.total()}" for key in keys]


@cache
def functions(files: Pair) -> list[str]:
    """The period of each function on each side of a diff."""
    theirs, mine = Periods(), Periods()
    for _, old, _, new, dso, symbol in _cells(_perf(peers.SYSTEM_PERF, "diff", "-p", "-t",
                                                    SEPARATOR, *files)):
        for side, period in enumerate((old, new)):
            theirs[side, dso, _function(symbol)] += int(period or 0)
    for row in ours.ask("diff", "--match", "name", *files)["rows"]:
        for side, cell in enumerate(row["sides"]):
            mine[side, row["dso"] or "[unknown]", _function(row["symbol"])] += cell["period"]
    return _differences(theirs, mine)


def _our_paths(recording: Path, selection: Command) -> Periods:
    nodes = ours.ask("callchains", recording, "--match", "name", "--percent-limit", "0",
                     *selection)["nodes"]
    paths: list[tuple[str | None, ...]] = []
    periods = Periods()
    for node in nodes:
        above = () if node["parent"] is None else paths[node["parent"]]
        paths.append((*above, _function(node["symbol"])))
        periods[paths[-1]] += node["sides"][0]["self_period"]
    return periods


@cache
def call_paths(recording: Path, *selection: str) -> list[str]:
    """The period of each whole stack, by the names of its functions."""
    theirs = Periods()
    for line in _perf(peers.SYSTEM_PERF, "report", "-i", recording, "--stdio", "--no-children",
                      "--no-inline", "-s", "dso", "-g", "folded,0,caller,function,period",
                      *selection):
        if folded := re.fullmatch(r"(\d+) (.*)", line):
            theirs[tuple(map(_function, folded[2].split(";")))] += int(folded[1])
    return _differences(theirs, _our_paths(recording, selection))


def _line(dso: str | None, file: str, line: int) -> Hashable:
    """addr2line, which perf asks, can name the wrong file in the system's libraries."""
    return (dso, Path(file).name if dso == "sql" else "", line) if line else None


def source_lines(recording: Path) -> list[str]:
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
