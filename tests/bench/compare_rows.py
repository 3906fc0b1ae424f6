"""Rows about `perfq compare`: its false alarms, and how many runs it needs."""
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import ours
import programs
from places import WORKLOADS
from table import Row, duration

UNCHANGED_A_REPEAT = 10
FEWEST_UNCHANGED = 40
SLOWED_A_REPEAT = 4
ROUNDS = 5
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


def _command(more: str) -> str:
    orders = f"arg = {{0}} for _ = 1, {ROUNDS} do dofile([[{WORKLOADS / 'orders.lua'}]]) end"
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
