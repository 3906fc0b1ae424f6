"""Rows on large binaries and large answers, and the rows of `explain`."""
import tempfile
from collections.abc import Iterator
from pathlib import Path

import large_programs
import ours
import peers
import recordings
import scaling_rows
import synthetic
from cold_rows import warm_pair, with_peaks
from places import Command
from table import Row, duration, figure, megabytes, speed_row
from timing import read_into_page_cache, timed

TITLES = {"rustc": "two versions of rustc, without DWARF",
          "ceph": "two runs of one build of Ceph, with DWARF",
          "jvm": "two versions of OpenJDK, with DWARF",
          "native": "native", "releases": "two releases of SQLite"}
MOST_MEMORY_FOR_JVM = 820e6


def _pair(workload: str) -> recordings.Pair:
    if workload not in large_programs.RECORDERS:
        return warm_pair(workload)
    files = large_programs.pair(workload)
    read_into_page_cache(*files)
    return files


def _beside_perf(work: str, peer: peers.Figure, cost: ours.Cost, target: float,
                 in_no_more_memory: bool) -> Row:
    row = with_peaks(speed_row(work, peer, "diff", cost.seconds, target), peer, cost)
    if in_no_more_memory:
        row.target += ", and no more memory"
        row.met = row.met and cost.peak <= peer.peak
    return row


def diff(workload: str, options: list[str], target: float, in_no_more_memory: bool,
         repeats: int) -> Iterator[Row]:
    """Unlike the text, `--json` has the place of each function, which only DWARF gives."""
    files = _pair(workload)
    peer = peers.perf_diff(repeats, files)
    cost = ours.cold(repeats, ["diff", *options, *files])
    yield _beside_perf(f"Cold `{' '.join(['diff', *options])}`, {TITLES[workload]}", peer, cost,
                       target, in_no_more_memory)


def first_diff_of_jvm(repeats: int) -> Iterator[Row]:
    files = _pair("jvm")
    peer = peers.perf_diff(repeats, files)
    cost = ours.cold(repeats, ["diff", *files])
    row = _beside_perf(f"Cold `diff`, {TITLES['jvm']}", peer, cost, 0.6, False)
    row.target += f", and at most {megabytes(MOST_MEMORY_FOR_JVM)}"
    row.met = row.met and cost.peak <= MOST_MEMORY_FOR_JVM
    yield row


def diff_of_seen_binaries(workload: str, options: list[str], repeats: int) -> Iterator[Row]:
    """An earlier daemon has compared other recordings of the same binaries, with the same store."""
    earlier, files = _pair(workload), large_programs.later_pair(workload)
    read_into_page_cache(*files)
    command: Command = ["diff", *options, *files]
    by_line: Command = ["diff", "--all", "-s", "srcline", *files]
    peer = peers.perf_diff(repeats, files)
    with tempfile.TemporaryDirectory(prefix="perfq-bench.") as store:
        with ours.new_daemon(store=store) as daemon:
            daemon.time("diff", *options, *earlier)
            daemon.time("store")
        cost = ours.cold(repeats, command, store=store)
        with ours.new_daemon(store=store) as daemon:
            answer = daemon.ask(*by_line)
    row = _beside_perf(f"`{' '.join(['diff', *options])}` on a new daemon, of binaries that were "
                       f"seen: {TITLES[workload]}", peer, cost, 3, True)
    if answer != ours.ask(*by_line):
        row.note, row.failed = "the answer differs from that with an empty store", True
    yield row


def _beside_ourselves(workload: str, command: Command, plainer: str, repeats: int) -> Row:
    files = _pair(workload)
    base = ours.cold(repeats, [plainer, *files])
    cost = ours.cold(repeats, [*command, *files])
    ratio = cost.seconds / base.seconds
    return Row(f"Cold `{' '.join(map(str, command))}`, {TITLES[workload]}",
               f"our cold `{plainer}`", f"{duration(base.seconds)}, {megabytes(base.peak)}",
               f"{duration(cost.seconds)}, {megabytes(cost.peak)}", f"{figure(ratio)}x",
               "at most 2x", ratio <= 2)


def changed_streams(repeats: int) -> Iterator[Row]:
    yield _beside_ourselves("rustc", ["streams", "--detect-changed"], "diff", repeats)


def cold_explain(workload: str, repeats: int) -> Iterator[Row]:
    yield _beside_ourselves(workload, ["explain"], "callchains", repeats)


def _export_once(recording: Path) -> ours.Cost:
    """The peak is the client's."""
    with ours.new_daemon() as daemon, tempfile.NamedTemporaryFile("r") as peak:
        seconds = timed(["time", "-f", "%M", "-o", peak.name, ours.PERFQ, "export", recording],
                        daemon.env)
        return ours.Cost(seconds, int(peak.read()) * 1024)


def folded_export(repeats: int) -> Iterator[Row]:
    shapes = scaling_rows.GROWTH["stacks"]
    files = [synthetic.recording(shape) for shape in shapes]
    read_into_page_cache(*files)
    small, large = (sorted(_export_once(path) for _ in range(repeats))[repeats // 2]
                    for path in files)
    time, memory = large.seconds / small.seconds, large.peak / small.peak
    yield Row(f"Cold folded `export`, {shapes[1].stacks:,} stacks; the client's memory",
              f"itself, {shapes[0].stacks:,}",
              f"{duration(small.seconds)}, {megabytes(small.peak)}",
              f"{duration(large.seconds)}, {megabytes(large.peak)}",
              f"{figure(time)}x, {figure(memory)}x", "at most 12x; at most 2x",
              time <= 12 and memory <= 2)
