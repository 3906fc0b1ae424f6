"""Rows that start a new daemon for each measurement."""
import time
from collections.abc import Iterator
from statistics import median

import answers
import ours
import peers
import recordings
from places import CACHE, say
from table import Row, duration, megabytes, speed_row
from timing import read_into_page_cache

TITLES = {"native": "native", "z": "`-z`", "jit": "JIT", "build": "build", "dwarf": "DWARF stacks"}
# perf runs out of memory on the JIT file's whole call graph, so a slice of it is checked.
CHECKED_PART = {"jit": ("--time", "50%-51%")}
# Where the copy of a deep stack runs out, perf can stop a frame before we do.
# gcc has no frame pointers, so in the build only the sampled function means anything.
CHECKED_DEPTH = {"dwarf": 32, "build": 1}
# The daemon gives freed memory back once it is idle.
IDLE_SECONDS = 3
# In percent. perf misnames a stray sample, such as one past the section of a symbol with no size.
TOLERATED_SHARE = 0.001
# It also cuts long names, and names a caller by the address after the call, not the call's.
TOLERATED_IN_STACKS = 0.1


def warm_pair(workload: str) -> recordings.Pair:
    files = recordings.pair(workload)
    read_into_page_cache(*files)
    return files


def checked(row: Row, name: str, differences: answers.Differences,
            tolerated: float = TOLERATED_SHARE) -> Row:
    """The row shows any difference from perf, and a large one voids its speed."""
    listing = CACHE / f"differences-{name}.txt"
    listing.unlink(missing_ok=True)
    if differences.rows:
        listing.write_text("\n".join(differences.rows) + "\n")
        say(f"answers differ from perf's, as listed in {listing}")
        row.note = f"{len(differences.rows)} rows, {differences.share:.4f}%, differ from perf's"
        row.failed = differences.share > tolerated
    return row


def with_peaks(row: Row, peer: peers.Figure, cost: ours.Cost) -> Row:
    row.ours += f", {megabytes(cost.peak)}"
    if peer.seconds:
        row.theirs += f", {megabytes(peer.peak)}"
    return row


def diff(workload: str, options: list[str], target: float, repeats: int) -> Iterator[Row]:
    files = warm_pair(workload)
    differences = answers.functions(files)
    peer = peers.perf_diff(repeats, files)
    cost = ours.cold(repeats, ["diff", *options, *files])
    work = f"Cold `{' '.join(['diff', *options])}`, {TITLES[workload]}"
    row = with_peaks(speed_row(work, peer, "diff", cost.seconds, target), peer, cost)
    yield checked(row, f"diff-{workload}", differences)


def callchains(workload: str, perf_target: float | None, samply_target: float | None,
               repeats: int) -> Iterator[Row]:
    recording = warm_pair(workload).new
    differences = answers.call_paths(recording, CHECKED_DEPTH.get(workload, answers.PERF_DEPTH),
                                     *CHECKED_PART.get(workload, ()))
    cost = ours.cold(repeats, ["callchains", recording])

    def beside(peer: peers.Figure, command: str, target: float) -> Row:
        row = speed_row(f"Cold `callchains`, {TITLES[workload]}", peer, command, cost.seconds,
                        target)
        return checked(with_peaks(row, peer, cost), f"callchains-{workload}", differences,
                       TOLERATED_IN_STACKS)

    if perf_target:
        yield beside(peers.faster_perf(repeats, "report", "--stdio", "-i", recording),
                     "report --stdio", perf_target)
    if samply_target:
        yield beside(peers.samply_import(repeats, recording), "import", samply_target)


def source_lines(repeats: int) -> Iterator[Row]:
    recording = warm_pair("native").new
    differences = (answers.source_lines(recording) if peers.version(peers.CONDA_PERF)
                   else answers.Differences([], 0))
    peer = peers.measure(repeats, peers.CONDA_PERF, "report", "--stdio", "-s", "srcline",
                         "--no-children", "-g", "none", "-i", recording)
    cost = ours.cold(repeats, ["report", "-s", "srcline", recording])
    row = speed_row("Cold `report -s srcline`, native", peer, "report -s srcline", cost.seconds, 5)
    yield checked(with_peaks(row, peer, cost), "srcline", differences)


def _memory_after_diff(files: recordings.Pair) -> tuple[int, int]:
    with ours.new_daemon() as daemon:
        daemon.time("diff", *files)
        at_once = daemon.memory().resident
        time.sleep(IDLE_SECONDS)
        return at_once, daemon.memory().resident


def resident_memory(workload: str, repeats: int) -> Iterator[Row]:
    files = warm_pair(workload)
    peer = min(peers.both_perfs(repeats, "diff", *files), key=lambda figure: figure.peak)
    runs = [_memory_after_diff(files) for _ in range(min(repeats, 3))]
    at_once, idle = median(run[0] for run in runs), median(run[1] for run in runs)
    row = Row(f"Resident {IDLE_SECONDS} s after a `diff`, {TITLES[workload]}", peer.name,
              ours=f"{megabytes(idle)} ({megabytes(at_once)} at once)", target="at most 33%")
    if peer.peak:
        row.beside += " `diff`, peak"
        row.theirs, row.ratio = megabytes(peer.peak), f"{idle / peer.peak:.0%}"
        row.met = idle <= peer.peak / 3
    yield row


def whole_call_graph(repeats: int) -> Iterator[Row]:
    """The daemon builds and ranks every node, and sends the first page."""
    recording = warm_pair("jit").new
    command = ["callchains", str(recording), "--percent-limit", "0", "--limit", "1000"]
    nodes = ours.ask(*command)["count"]
    cost = ours.cold(min(repeats, 3), [*command, "--json"])
    yield Row(f"Peak memory for the JIT file's whole call graph, {nodes:,} nodes",
              "perf is not run", ours=f"{duration(cost.seconds)}, {megabytes(cost.peak)}",
              target="under 1 GB", met=cost.peak < 1e9)
