"""Times the programs that we compare with, under caps on time and memory."""
import os
import tempfile
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

from places import ISOLATED, PEERS, Command, Failure, output, say
from recordings import Pair
from timing import timed

SYSTEM_PERF, CONDA_PERF, SAMPLY = "perf", str(PEERS / "bin/perf"), str(PEERS / "bin/samply")
MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
MEMORY_CAP = min(12 << 30, MEMORY * 3 // 4)
# A peer is not run again once it has taken this long.
ENOUGH_SECONDS = 10


class Figure(NamedTuple):
    """Medians. For a peer that is absent or gives no answer, 0, and `name` says so."""

    name: str
    seconds: float = 0
    peak: float = 0


@cache
def version(program: str) -> str | None:
    try:
        return output([program, "--version"]).strip().replace(" version", "")
    except Failure:
        return None


def capped(command: Command) -> Command:
    return ["prlimit", f"--data={MEMORY_CAP}", "--core=0", *command]


def _run_once(command: Command) -> tuple[float, int]:
    # A child of ours would inherit this process's peak, so a small program stands between.
    with tempfile.NamedTemporaryFile("r") as peak:
        seconds = timed(capped(["time", "-f", "%M", "-o", peak.name, *command]), ISOLATED)
        return seconds, int(peak.read()) * 1024


@cache
def measure(repeats: int, program: str, *args: str | Path) -> Figure:
    name = version(program)
    if not name:
        return Figure(f"{Path(program).name} is absent")
    runs: list[tuple[float, int]] = []
    try:
        while len(runs) < repeats and sum(seconds for seconds, _ in runs) < ENOUGH_SECONDS:
            runs.append(_run_once([program, *args]))
    except Failure as failure:
        say(str(failure))
        return Figure(f"{name} gave no answer")
    return Figure(name, median(seconds for seconds, _ in runs), median(peak for _, peak in runs))


def both_perfs(repeats: int, *args: str | Path) -> list[Figure]:
    """Those that answered; if neither did, the system's excuse."""
    figures = [measure(repeats, program, *args) for program in (SYSTEM_PERF, CONDA_PERF)]
    return [figure for figure in figures if figure.seconds] or figures[:1]


def faster_perf(repeats: int, *args: str | Path) -> Figure:
    return min(both_perfs(repeats, *args), key=lambda figure: figure.seconds)


def perf_diff(repeats: int, files: Pair) -> Figure:
    return faster_perf(repeats, "diff", *files)


def samply_import(repeats: int, recording: Path) -> Figure:
    with tempfile.TemporaryDirectory(prefix="perfq-bench.") as folder:
        # Not its default of .json.gz, which would add the time to compress.
        return measure(repeats, SAMPLY, "import", "--save-only", "--unstable-presymbolicate",
                       "-o", Path(folder, "profile.json"), recording)
