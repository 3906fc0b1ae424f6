"""Rows that ask a daemon which has the files already."""
import itertools
import random
import re
import subprocess
from collections.abc import Callable, Iterator
from statistics import median

import ours
import peers
import programs
import recordings
import verdict_runs
from cold_rows import warm_pair
from places import Command, Failure
from table import Row, duration, figure, speed_row
from timing import percentile_99

QUERIES_A_REPEAT = 60
Questions = Callable[[ours.Daemon, recordings.Pair], Iterator[Command]]


def _same_diff(_: ours.Daemon, files: recordings.Pair) -> Iterator[Command]:
    return itertools.repeat(["diff", *files])


def _new_time_ranges(_: ours.Daemon, files: recordings.Pair) -> Iterator[Command]:
    ranges = list(itertools.combinations(range(101), 2))
    random.Random(1).shuffle(ranges)
    return (["diff", *files, "--time", f"{start}%-{stop}%"] for start, stop in ranges)


def _new_names(daemon: ours.Daemon, files: recordings.Pair) -> Iterator[Command]:
    """Filters on stacks and on rows, by the hottest functions first."""
    rows = daemon.ask("report", files.new, "-s", "symbol", "--children")["rows"]
    names = [row["symbol"] for row in rows if re.fullmatch(r"\w+", row["symbol"] or "")]
    for name in dict.fromkeys(names):
        yield ["diff", *files, "--focus", f"^{name}$"]
        yield ["diff", *files, "--ignore", f"^{name}$"]
        yield ["diff", *files, "--symbols", name]


def _lines(_: ours.Daemon, files: recordings.Pair) -> Iterator[Command]:
    return itertools.repeat(["lines", *files, "--source", programs.sqlite_source()])


def _explain(_: ours.Daemon, files: recordings.Pair) -> Iterator[Command]:
    return itertools.repeat(["explain", *files])


def _new_contexts(daemon: ours.Daemon, files: recordings.Pair) -> Iterator[Command]:
    """SQLite's functions, each under one of its callers; the hottest calls first."""
    nodes = daemon.ask("callchains", *files, "--percent-limit", "0.005")["nodes"]
    calls = [(node["symbol"], nodes[node["parent"]]["symbol"])
             for node in sorted(nodes, key=lambda node: -float(node["sides"][1]["period"]))
             if node["parent"] is not None and node.get("dso") == "sql"]
    for symbol, caller in dict.fromkeys(calls):
        if symbol and caller:
            yield ["annotate", *files, "--symbol", symbol, "--context", caller]


def _ask_in_turn(questions: Questions, files: recordings.Pair, count: int) -> list[float]:
    """The first question warms the daemon, and does not count."""
    with ours.new_daemon() as daemon:
        commands = list(itertools.islice(questions(daemon, files), count + 1))
        return [daemon.time(*command) for command in commands][1:]


def diff(repeats: int) -> Iterator[Row]:
    files = warm_pair("native")
    seconds = _ask_in_turn(_same_diff, files, repeats * QUERIES_A_REPEAT)
    rows = ours.ask("diff", *files)["rows"]
    in_kernel = sum(row["dso"] == "[kernel.kallsyms]" for row in rows)
    yield speed_row(f"Repeated `diff`, native, {len(rows):,} rows, {in_kernel} in the kernel",
                    peers.perf_diff(repeats, files), "diff", median(seconds), 300)


TAILS: dict[str, tuple[str, Questions]] = {
    "time": ("`diff` with a new `--time`", _new_time_ranges),
    "filter": ("`diff` with a new `--focus`, `--ignore` or `-S`", _new_names),
    "lines": ("`lines` of all of sqlite3.c", _lines),
    "annotate": ("`annotate` with a new `--context`", _new_contexts),
    "explain": ("`explain`", _explain),
}
MEDIAN_TARGETS = {"time": 150, "filter": 150}


def tail(name: str, repeats: int) -> Iterator[Row]:
    title, questions = TAILS[name]
    files = warm_pair("native")
    seconds = _ask_in_turn(questions, files, repeats * QUERIES_A_REPEAT)
    peer = peers.perf_diff(repeats, files)
    if name in MEDIAN_TARGETS:
        yield speed_row(f"Warm {title}", peer, "diff", median(seconds), MEDIAN_TARGETS[name])
    row = speed_row(f"Warm {title}, 99th percentile of {len(seconds)}", peer, "diff",
                    percentile_99(seconds), 100)
    row.ours += f" (median {duration(median(seconds))})"
    yield row


def _ask_during_load(daemon: ours.Daemon, question: Command, large: recordings.Pair) -> list[float]:
    seconds: list[float] = []
    with subprocess.Popen([ours.PERFQ, "load", large.new], env=daemon.env,
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as load:
        while not seconds or load.poll() is None:
            seconds.append(daemon.time(*question))
    if load.returncode:
        raise Failure(f"perfq load {large.new} failed")
    daemon.time("unload", large.new)
    return seconds


def during_load(repeats: int) -> Iterator[Row]:
    question: Command = ["diff", *verdict_runs.runs("SQLite", loaded=False).unchanged[:2]]
    large = warm_pair("jit")
    busy: list[float] = []
    with ours.new_daemon() as daemon:
        daemon.time(*question)
        while len(busy) < repeats * QUERIES_A_REPEAT:
            busy += _ask_during_load(daemon, question, large)
    with ours.new_daemon() as daemon:
        idle = [daemon.time(*question) for _ in range(len(busy) + 1)][1:]
    ratio = percentile_99(busy) / percentile_99(idle)
    yield Row(f"A small warm `diff` while the JIT file loads, 99th percentile of {len(busy)}",
              "itself, with the daemon idle", duration(percentile_99(idle)),
              duration(percentile_99(busy)), f"{figure(ratio)}x", "at most 5x", ratio <= 5)
