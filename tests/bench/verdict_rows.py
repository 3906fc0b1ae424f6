"""Rows about the verdict: how often it raises a false alarm, and how often it finds a slowdown.

The comparisons of a row are drawn at random from one set of runs, and so are not independent.
"""
import random
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import ours
import synthetic
import verdict_runs
from table import Row

DRAWS_A_REPEAT = 40
HOTTEST = 10
GATE = 2
# By runs a side: the most that may flag a row, and that may trip the gate.
MOST_ALARMS = {1: (0.05, 0.10), 3: (0.05, 0.05), 5: (0.05, 0.05)}
# By runs a side and gain: the least that must be found.
LEAST_FOUND = {(1, 5): None, (3, 5): 0.9, (5, 5): 0.95, (5, 3): 0.85}

Sides = tuple[list[Path], list[Path]]


def _diff(daemon: ours.Daemon, sides: Sides) -> ours.Json:
    return daemon.call("diff", {"sides": [{"files": list(map(str, files))} for files in sides],
                                "fail_above": GATE})


def _grew(result: ours.Json, name: str) -> bool:
    return any(name in (row["symbol"], row["dso"]) and cell["significant"]
               and cell["judged_change"] > 0
               for row in result["rows"] for cell in row["sides"][1:])


def _alarms(daemon: ours.Daemon, runs: list[Path], count: int, draws: int,
            chance: random.Random) -> tuple[float, float]:
    drawn = (chance.sample(runs, 2 * count) for _ in range(draws))
    results = [_diff(daemon, (files[:count], files[count:])) for files in drawn]
    return (sum(any(row["sides"][1]["significant"] for row in result["rows"])
                for result in results) / draws,
            sum(result["gate"]["tripped"] for result in results) / draws)


def _injector(daemon: ours.Daemon, runs: list[Path],
              folder: Path) -> tuple[list[str], Callable[[Path, str, int], Path]]:
    """The hottest rows, and a way to copy a run with one of them grown. A row is a binary there."""
    numbers: dict[tuple[str, str], str] = {}
    counts = {run: {numbers.setdefault((row["dso"], row["symbol"]), f"row{len(numbers)}"):
                    row["sides"][0]["samples"]
                    for row in daemon.ask("report", run, "-s", "dso,symbol")["rows"]}
              for run in runs}
    sums: dict[str, int] = {name: sum(own.get(name, 0) for own in counts.values())
                            for name in numbers.values()}

    @cache
    def copy(run: Path, name: str, gain: int) -> Path:
        own = dict(counts[run])
        if gain:
            own[name] = round(own.get(name, 0) * (1 + gain / 100 * sum(sums.values()) / sums[name]))
        return synthetic.flat(folder / f"{run.stem}-{name}-{gain}.data", own)

    return sorted(sums, key=lambda name: -sums[name])[:HOTTEST], copy


def _rows(program: str, loaded: bool, draws: int, folder: Path) -> Iterator[Row]:
    runs, chance = verdict_runs.runs(program, loaded), random.Random(1)
    setting = f"{program}, {'loaded' if loaded else 'quiet'}"
    with ours.new_daemon() as daemon:
        for count, (most_flagged, most_tripped) in MOST_ALARMS.items():
            flagged, tripped = _alarms(daemon, runs.unchanged, count, draws, chance)
            yield Row(f"{setting}, {count} a side: unchanged code flags a row; trips the gate",
                      ours=f"{flagged:.1%}; {tripped:.1%}",
                      target=f"at most {most_flagged:.0%}; {most_tripped:.0%}",
                      met=flagged <= most_flagged and tripped <= most_tripped)
        hottest, copy = _injector(daemon, runs.unchanged, folder)
        for (count, gain), least in LEAST_FOUND.items():
            pairs, real, injected = runs.slowed[gain], 0, 0
            for _ in range(draws):
                old, new = zip(*chance.sample(pairs, count))
                real += _grew(_diff(daemon, (list(old), list(new))), runs.function)
                files, name = chance.sample(runs.unchanged, 2 * count), chance.choice(hottest)
                injected += _grew(_diff(daemon, ([copy(run, "", 0) for run in files[:count]],
                                                 [copy(run, name, gain) for run in files[count:]])),
                                  name)
            actual = verdict_runs.gain([old for old, _ in pairs], [new for _, new in pairs],
                                       runs.function)
            yield Row(f"{setting}, {count} a side: a gain of {gain}% is found, real; injected",
                      ours=f"{real / draws:.1%}; {injected / draws:.1%}",
                      target=f"at least {least:.0%}" if least else "",
                      met=min(real, injected) / draws >= least if least else None,
                      note=f"the real gain is {actual:.1f}%")


def verdict(program: str, repeats: int) -> Iterator[Row]:
    for loaded in False, True:
        with tempfile.TemporaryDirectory(prefix="perfq-bench.") as folder:
            yield from _rows(program, loaded, repeats * DRAWS_A_REPEAT, Path(folder))
