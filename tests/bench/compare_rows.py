"""Rows about `perfq compare`: its false alarms, how many runs it needs, and its time."""
import json
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import ours
import programs
import verdict_runs
from places import WORKLOADS, Failure, output
from table import Row, duration, figure

UNCHANGED_A_REPEAT = 10
FEWEST_UNCHANGED = 40
SLOWED_A_REPEAT = 4
ROUNDS = 5
TIMED_ROUNDS = 5, 35
MOST_TIME_BESIDE_HYPERFINE = 1.2
GATE = 5
GATED_UNCHANGED, GATED_SLOWED = 60, 30
# Of so many equal rounds, the slowed side runs 15% more, and so every function grows alike.
GATED_ROUNDS, SLOWED_ROUNDS = 60, 69
# Lua code that the new side runs as well.
SLOWDOWNS = {
    "a little more work": "for n = 1, 250000 do math.sin(n) end",
    "much more work": "for n = 1, 1000000 do math.sin(n) end",
    "a wait of 50 ms": "os.execute('sleep 0.05')",
}


class Comparison(NamedTuple):
    outcome: str
    runs: int
    old_seconds: float
    new_seconds: float


def _command(more: str, rounds: int = ROUNDS) -> str:
    orders = f"arg = {{0}} for _ = 1, {rounds} do dofile([[{WORKLOADS / 'orders.lua'}]]) end"
    return shlex.join([str(programs.lua("-O2")), "-e", f"{orders} {more}"])


def _compare(more: str) -> Comparison:
    with tempfile.TemporaryDirectory() as folder, ours.new_daemon() as daemon:
        result = daemon.ask("compare", "-o", folder, _command(""), _command(more))
        return Comparison(result["verdict"]["outcome"], len(list(Path(folder).glob("old-*"))),
                          *(side["elapsed"] / 1e9 for side in result["sides"]))


def _runs(comparisons: list[Comparison]) -> str:
    runs = [comparison.runs for comparison in comparisons]
    return f"{median(runs):g} runs a side (at most {max(runs)})"


def unchanged(repeats: int) -> Iterator[Row]:
    """Every comparison has recordings of its own, so they are independent."""
    done = [_compare("") for _ in range(max(repeats * UNCHANGED_A_REPEAT, FEWEST_UNCHANGED))]
    outcomes = [comparison.outcome for comparison in done]
    alarms = outcomes.count("slower") + outcomes.count("faster")
    length = duration(mean(comparison.old_seconds for comparison in done))
    yield Row(f"`compare` of unchanged Lua, {length} a run: slower or faster",
              ours=f"{alarms} of {len(done)}, in {_runs(done)}", ratio=f"{alarms / len(done):.1%}",
              target="at most 5%", met=alarms <= 0.05 * len(done),
              note=f"{outcomes.count('inconclusive')} inconclusive")


def slowed(repeats: int) -> Iterator[Row]:
    for name, more in SLOWDOWNS.items():
        done = [_compare(more) for _ in range(repeats * SLOWED_A_REPEAT)]
        growth = median(comparison.new_seconds / comparison.old_seconds for comparison in done) - 1
        found = sum(comparison.outcome == "slower" for comparison in done)
        yield Row(f"`compare` of Lua with {name}, {growth:+.0%} elapsed: slower",
                  ours=f"{found} of {len(done)}, in {_runs(done)}")


def _wall_times(command: str) -> tuple[float, float, int]:
    """That of `compare`, that of hyperfine with as many runs, and the number of runs a side."""
    with tempfile.TemporaryDirectory() as folder, ours.new_daemon() as daemon:
        start = time.monotonic()
        daemon.ask("compare", "-o", folder, command, command)
        between = time.monotonic()
        runs = len(list(Path(folder).glob("old-*")))
        output(["hyperfine", "--warmup", "1", "--runs", str(runs), command, command])
        return between - start, time.monotonic() - between, runs


def wall_time(repeats: int) -> Iterator[Row]:
    for rounds in TIMED_ROUNDS:
        timed = sorted((_wall_times(_command("", rounds)) for _ in range(repeats)),
                       key=lambda times: times[0] / times[1])
        own, peers, runs = timed[len(timed) // 2]
        yield Row(f"`compare` of two commands, {runs} runs a side of "
                  f"{duration(peers / (2 * runs + 2))}: wall time", "hyperfine, with as many runs",
                  duration(peers), duration(own), f"{figure(own / peers)} times as long",
                  f"at most {MOST_TIME_BESIDE_HYPERFINE}",
                  own <= MOST_TIME_BESIDE_HYPERFINE * peers)


def _gated(rounds: int) -> tuple[int, int, float]:
    """The exit status, the number of runs a side, and the change as a percentage."""
    def command(count: int) -> str:
        return shlex.join([str(programs.lua("-O2")), str(WORKLOADS / "rounds.lua"), str(count)])

    with tempfile.TemporaryDirectory() as folder, ours.new_daemon() as daemon:
        done = subprocess.run([ours.PERFQ, "compare", "--json", "--fail-above", str(GATE), "-o",
                               folder, command(GATED_ROUNDS), command(rounds)], env=daemon.env,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode not in (0, 1, 3):
            raise Failure(done.stderr)
        return (done.returncode, len(list(Path(folder).glob("old-*"))),
                json.loads(done.stdout)["verdict"]["percent"])


def gated(loaded: bool, _repeats: int) -> Iterator[Row]:
    for rounds, count in (GATED_ROUNDS, GATED_UNCHANGED), (SLOWED_ROUNDS, GATED_SLOWED):
        with verdict_runs.competing_load() if loaded else nullcontext():
            statuses, runs, percents = zip(*(_gated(rounds) for _ in range(count)))
        is_slowed = rounds > GATED_ROUNDS
        wrong = statuses.count(0) if is_slowed else count - statuses.count(0)
        what = "with 15% more work: exits 0" if is_slowed else "unchanged: trips or is undecided"
        setting = "loaded" if loaded else "quiet"
        yield Row(f"`compare --fail-above {GATE}` of Lua, {setting}, {what}",
                  ours=f"{wrong} of {count}, in {median(runs):g} runs a side (at most {max(runs)})",
                  target="none" if is_slowed else "at most 5%",
                  met=wrong <= (0 if is_slowed else 0.05 * count),
                  note=f"{statuses.count(1)} tripped, {statuses.count(3)} undecided; "
                       f"the median change is {median(percents):+.1f}%")
