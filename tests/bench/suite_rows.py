"""Rows about `perfq compare` on a suite of 20 benchmarks: its false alarms, and its time."""
import random
import shlex
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import ours
import programs
from places import WORKLOADS, output
from table import Row, duration, figure

UNCHANGED_A_REPEAT = 2
SLOWED_A_REPEAT = 1
PLAIN_RUNS_A_SIDE = 10
SHUFFLES = 25
LOOKS = 4, 8, 20
SLOWED = "Sort/4096"


class Comparison(NamedTuple):
    flagged: dict[str, str]
    inconclusive: int
    seconds: float
    shuffled_alarms: int


def _suite() -> list[str]:
    program = programs.compiled(programs.PROGRAMS / "suite" / "suite",
                                ["-O2", WORKLOADS / "suite.cc", "-lbenchmark", "-lstdc++"])
    return [str(program), "--benchmark_min_time=0.1"]


def _flagged(result: ours.Json) -> dict[str, str]:
    return {benchmark["name"]: benchmark["outcome"] for benchmark in result["benchmarks"]
            if benchmark["outcome"] in ("slower", "faster")}


def _shuffle_alarms(daemon: ours.Daemon, folder: Path, seed: int) -> bool:
    """Gives the two runs of each turn to the sides at random, and takes the looks of `compare`."""
    chance, runs = random.Random(seed), len(list(folder.glob("old-*.data")))
    turns = [chance.sample([f"{folder}/old-{run}.data", f"{folder}/new-{run}.data"], 2)
             for run in range(1, runs + 1)]
    return any(_flagged(daemon.call("diff", {
        "sides": [{"files": files} for files in zip(*turns[:look])], "looks": len(LOOKS),
        "limit": 0})) for look in LOOKS if look <= runs)


def _compare(new_variables: str) -> Comparison:
    command = shlex.join(_suite())
    with tempfile.TemporaryDirectory() as folder, ours.new_daemon() as daemon:
        start = time.monotonic()
        result = daemon.ask("compare", "-o", folder, command, f"{new_variables} {command}")
        seconds = time.monotonic() - start
        alarms = 0 if new_variables else sum(
            _shuffle_alarms(daemon, Path(folder), seed) for seed in range(SHUFFLES))
    unsure = sum(benchmark["outcome"] == "inconclusive" for benchmark in result["benchmarks"])
    return Comparison(_flagged(result), unsure, seconds, alarms)


def unchanged(repeats: int) -> Iterator[Row]:
    done = [_compare("") for _ in range(repeats * UNCHANGED_A_REPEAT)]
    alarms = sum(bool(comparison.flagged) for comparison in done)
    unsure = median(comparison.inconclusive for comparison in done)
    yield Row("`compare` of an unchanged suite of 20 benchmarks: any is slower or faster",
              ours=f"{alarms} of {len(done)}", ratio=f"{alarms / len(done):.1%}",
              target="at most 5%", met=alarms <= 0.05 * len(done),
              note=f"a median of {unsure:g} benchmarks inconclusive")
    alarms, trials = sum(comparison.shuffled_alarms for comparison in done), SHUFFLES * len(done)
    yield Row("The same recordings, with the two runs of each turn given to the sides at random",
              ours=f"{alarms} of {trials}", ratio=f"{alarms / trials:.1%}", target="at most 5%",
              met=alarms <= 0.05 * trials)
    start = time.monotonic()
    for _ in range(2 * PLAIN_RUNS_A_SIDE):
        output(_suite())
    plain = time.monotonic() - start
    seconds = median(comparison.seconds for comparison in done)
    yield Row("The time of that comparison", f"the suite, {PLAIN_RUNS_A_SIDE} times a side",
              duration(plain), duration(seconds), f"{figure(plain / seconds)}x")


def slowed(repeats: int) -> Iterator[Row]:
    done = [_compare("SLOWED=1") for _ in range(repeats * SLOWED_A_REPEAT)]
    found = sum(comparison.flagged.get(SLOWED) == "slower" for comparison in done)
    others = sum(bool(comparison.flagged.keys() - {SLOWED}) for comparison in done)
    yield Row("`compare` of that suite with 10% more work in one benchmark: it is slower",
              ours=f"{found} of {len(done)}", note=f"another was flagged in {others}")
