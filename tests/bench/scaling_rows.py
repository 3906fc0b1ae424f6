"""Rows that compare perfq with itself: on ten times the input, and on more threads."""
from collections.abc import Iterator

import ours
import recordings
import synthetic
from places import Command, Failure
from synthetic import Shape
from table import Row, duration, figure, megabytes
from timing import read_into_page_cache

# More processes or stacks bring their own samples, so that no fixed part flatters the ratio.
GROWTH = {
    "samples": (Shape(300_000, 10, 1000), Shape(3_000_000, 10, 1000)),
    "processes": (Shape(60_000, 3000, 1000), Shape(600_000, 30_000, 1000)),
    "stacks": (Shape(150_000, 10, 150_000), Shape(1_500_000, 10, 1_500_000)),
}
HUNKS = (2000, 20_000)
THREADS = (1, 2, 4)


def _cost(shape: Shape, repeats: int) -> ours.Cost:
    path = synthetic.recording(shape)
    read_into_page_cache(path)
    rows = ours.ask("report", path, "-s", "pid")["rows"]
    found = sum(row["sides"][0]["samples"] for row in rows), len(rows)
    if found != (shape.samples, shape.processes):
        raise Failure(f"{path} is {shape}, but perfq finds {found}")
    return ours.cold(repeats, ["report", path], ["callchains", path])


def _growth_row(title: str, count: int, small: ours.Cost, large: ours.Cost) -> Row:
    time, memory = large.seconds / small.seconds, large.peak / small.peak
    return Row(title, f"itself, {count // 10:,}",
               f"{duration(small.seconds)}, {megabytes(small.peak)}",
               f"{duration(large.seconds)}, {megabytes(large.peak)}",
               f"{figure(time)}x, {figure(memory)}x", "at most 12x", max(time, memory) <= 12)


def ten_times(what: str, repeats: int) -> Iterator[Row]:
    small, large = (_cost(shape, repeats) for shape in GROWTH[what])
    count = getattr(GROWTH[what][1], what)
    yield _growth_row(f"Cold `report` and `callchains`, {count:,} {what}", count, small, large)


def _explain_cost(hunks: int, repeats: int) -> ours.Cost:
    paths = synthetic.edited_function(hunks)
    lines = [cause["line"] for cause in ours.ask("explain", *paths)["causes"]]
    if lines != [synthetic.slow_line(hunks)]:
        raise Failure(f"among {hunks} edits, `explain` blames the lines {lines}")
    return ours.cold(repeats, ["explain", *paths])


def ten_times_the_edits(repeats: int) -> Iterator[Row]:
    small, large = (_explain_cost(hunks, repeats) for hunks in HUNKS)
    yield _growth_row(f"Cold `explain`, {HUNKS[1]:,} edits in one function", HUNKS[1], small, large)


def _answers(threads: int, commands: list[Command]) -> list[ours.Json]:
    with ours.new_daemon(threads) as daemon:
        return [{**daemon.ask(*command), "snapshot": None} for command in commands]


def any_threads(_: int) -> Iterator[Row]:
    unequal, count = [], 0
    for workload in recordings.RECORDERS:
        files = recordings.pair(workload)
        commands: list[Command] = [["diff", *files],
                                   ["callchains", *files, "--percent-limit", "0.02"]]
        first, *others = (_answers(threads, commands) for threads in THREADS)
        count += len(commands)
        unequal += [f"{command[0]} of {workload}" for number, command in enumerate(commands)
                    if any(other[number] != first[number] for other in others)]
    yield Row("`diff` and `callchains` of every pair, on 2 and 4 threads", "itself, on 1",
              ours=f"{count - len(unequal)} of {count} equal", target="all equal", met=not unequal,
              note=", ".join(unequal), failed=bool(unequal))
