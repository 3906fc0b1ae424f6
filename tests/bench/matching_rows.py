"""Rows about the quality of a diff, not its speed."""
import random
from collections.abc import Iterator
from pathlib import Path

import ours
import recordings
from places import Failure
from table import Row

RUNS_A_SIDE = 5
DRAWS_A_REPEAT = 100
BUILDS = {
    "native": "SQLite `-O1` against `-O2`",
    "levels": "SQLite `-O2` against `-O3`",
    "lua": "Lua `-O2` against `-O3 -flto`",
}


def _moved_share(daemon: ours.Daemon, files: recordings.Pair, rule: str) -> float:
    """Half the sum of the absolute differences of shares."""
    rows = daemon.ask("diff", "--match", rule, *files)["rows"]
    return float(sum(abs(row["sides"][1]["share"] - row["sides"][0]["share"]) for row in rows) / 2)


def moved_share(_: int) -> Iterator[Row]:
    for workload, builds in BUILDS.items():
        files = recordings.pair(workload)
        with ours.new_daemon() as daemon:
            name, auto = (_moved_share(daemon, files, rule) for rule in ("name", "auto"))
        yield Row(f"Share that appears to move, {builds}", "`--match name`", f"{name:.1f}%",
                  f"{auto:.1f}%", f"{auto / name:.0%}", "at most 55%", auto <= 0.55 * name)
    twice = recordings.Pair(recordings.pair("native").new, recordings.pair("z").new)
    with ours.new_daemon() as daemon:
        yield Row("Share that appears to move, two runs of SQLite `-O2`",
                  ours=f"{_moved_share(daemon, twice, 'auto'):.1f}%")


def _flags_a_row(daemon: ours.Daemon, runs: list[Path]) -> bool:
    result = daemon.ask("diff", *runs[:RUNS_A_SIDE], "--vs", *runs[RUNS_A_SIDE:])
    if result["noise"] != "runs" or not result["rows"]:
        raise Failure("the diff did not judge any row by the spread between runs")
    return any(row["sides"][1]["significant"] for row in result["rows"])


def false_alarms(repeats: int) -> Iterator[Row]:
    """The comparisons share runs. Only those in order of time feel a machine that drifts."""
    runs, size, chance = recordings.unchanged_runs(), 2 * RUNS_A_SIDE, random.Random(1)
    choices = {
        "drawn at random": [chance.sample(runs, size) for _ in range(repeats * DRAWS_A_REPEAT)],
        "in the order recorded": [runs[at:at + size] for at in range(len(runs) - size + 1)],
    }
    with ours.new_daemon() as daemon:
        for how, comparisons in choices.items():
            alarms = sum(_flags_a_row(daemon, comparison) for comparison in comparisons)
            rate = alarms / len(comparisons)
            yield Row(f"False alarms, five against five of {len(runs)} unchanged runs, {how}",
                      ours=f"{alarms} of {len(comparisons)}", ratio=f"{rate:.1%}",
                      target="at most 5%", met=rate <= 0.05)
