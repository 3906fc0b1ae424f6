"""Measures perfq beside perf and samply, and prints a Markdown table.

The first run records the workloads, which takes several minutes. The exit status is 1 if a row
cannot be measured or an answer is wrong. A missed target only shows in the table.
"""
import argparse
import fnmatch
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import browse_rows
import causes_rows
import cold_rows
import editor_rows
import compare_rows
import import_rows
import language_rows
import large_rows
import matching_rows
import peers
import proof_rows
import record_rows
import recordings
import revision_rows
import runtime_rows
import scaling_rows
import suite_rows
import table
import verdict_rows
import verdict_runs
import warm_rows
from places import CACHE, Failure, say

BY_NAME = ["--match", "name"]
# Each takes the number of repeats. The numbers are targets: how many times faster than the peer.
ROWS: dict[str, Callable[[int], Iterator[table.Row]]] = {
    "diff-native": partial(cold_rows.diff, "native", BY_NAME, 10),
    "diff-build": partial(cold_rows.diff, "build", BY_NAME, 8),
    "diff-z": partial(cold_rows.diff, "z", BY_NAME, 3),
    "diff-jit": partial(cold_rows.diff, "jit", BY_NAME, 3),
    "diff-dwarf": partial(cold_rows.diff, "dwarf", BY_NAME, 3),
    # With a gate, the judge always unwinds the stacks to see whether a row's growth only moved.
    "diff-dwarf-gate": partial(cold_rows.diff, "dwarf", [*BY_NAME, "--fail-above", "1000"], 3),
    "diff-auto": partial(cold_rows.diff, "native", [], 7),
    "diff-rustc": partial(large_rows.diff, "rustc", [], 7, False),
    "diff-ceph": partial(large_rows.diff, "ceph", [], 2, True),
    "diff-ceph-json": partial(large_rows.diff, "ceph", ["--json"], 1, False),
    "diff-jvm": large_rows.first_diff_of_jvm,
    "seen-ceph-json": partial(large_rows.diff_of_seen_binaries, "ceph", ["--json"]),
    "seen-jvm": partial(large_rows.diff_of_seen_binaries, "jvm", []),
    "diff-pprof": import_rows.pprof_diff,
    "streams-rustc": large_rows.changed_streams,
    "explain-native": partial(large_rows.cold_explain, "native"),
    "explain-releases": partial(large_rows.cold_explain, "releases"),
    "callchains-native": partial(cold_rows.callchains, "native", 35, 10),
    "callchains-z": partial(cold_rows.callchains, "z", 25, None),
    "callchains-build": partial(cold_rows.callchains, "build", 30, None),
    "callchains-jit": partial(cold_rows.callchains, "jit", None, 8),
    "callchains-dwarf": partial(cold_rows.callchains, "dwarf", None, 1.2),
    "srcline": cold_rows.source_lines,
    "warm-diff": warm_rows.diff,
    **{f"warm-{name}": partial(warm_rows.tail, name) for name in warm_rows.TAILS},
    "warm-during-load": warm_rows.during_load,
    "browse": browse_rows.keys,
    "editor": editor_rows.edit_to_hints,
    "memory-native": partial(cold_rows.resident_memory, "native"),
    "memory-jit": partial(cold_rows.resident_memory, "jit"),
    "memory-graph": cold_rows.whole_call_graph,
    **{f"scale-{what}": partial(scaling_rows.ten_times, what) for what in scaling_rows.GROWTH},
    "scale-edits": scaling_rows.ten_times_the_edits,
    "scale-export": large_rows.folded_export,
    "record": record_rows.sealed,
    "revision": revision_rows.oldest_commit,
    "threads": scaling_rows.any_threads,
    **{f"unpaired-{language}": partial(language_rows.unpaired, language)
       for language in language_rows.PROGRAMS},
    **{f"switches-{program}": partial(runtime_rows.cost, program)
       for program in runtime_rows.PROGRAMS},
    "moved-share": matching_rows.moved_share,
    **{f"verdict-{name.lower()}": partial(verdict_rows.verdict, name)
       for name in verdict_runs.PROGRAMS},
    "compare-unchanged": compare_rows.unchanged,
    "compare-slowed": compare_rows.slowed,
    "compare-time": compare_rows.wall_time,
    "gate-quiet": partial(compare_rows.gated, False),
    "gate-loaded": partial(compare_rows.gated, True),
    "suite-unchanged": suite_rows.unchanged,
    "suite-slowed": suite_rows.slowed,
    "causes-tuning": partial(causes_rows.generated, False),
    "causes-held-out": partial(causes_rows.generated, True),
    "causes-further": causes_rows.further,
    "causes-proof-tuning": partial(proof_rows.generated, False),
    "causes-proof-held-out": partial(proof_rows.generated, True),
    "causes-proof-further": proof_rows.further,
}


def parse_arguments() -> tuple[list[str], int]:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__,
        epilog=f"Rows: {' '.join(ROWS)}. Delete a folder of {CACHE} to have it recorded again.")
    parser.add_argument("rows", nargs="*", metavar="ROW", default=["*"],
                        help="a row's name, its first word, or a pattern such as '*-jit'")
    parser.add_argument("-r", "--repeats", type=int, default=5, metavar="N",
                        help="runs for each median (5); a peer that has taken "
                             f"{peers.ENOUGH_SECONDS} s is not run again")
    parser.add_argument("--cases", type=Path, action="append", default=[], metavar="FOLDER",
                        help="further cases for the row causes-further, as docs/explain.md "
                             "describes them")
    arguments = parser.parse_args()
    causes_rows.further_folders += arguments.cases
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    chosen = []
    for word in arguments.rows:
        chosen += (fnmatch.filter(ROWS, word) or fnmatch.filter(ROWS, f"{word}-*")
                   or parser.error(f"no row is called {word}; --help lists them"))
    return list(dict.fromkeys(chosen)), arguments.repeats


def measure(name: str, repeats: int) -> Iterator[table.Row]:
    try:
        yield from ROWS[name](repeats)
    except Failure as failure:
        yield table.Row(name, note=str(failure), failed=True)


def main() -> int:
    names, repeats = parse_arguments()
    machine = table.machine()
    rows = []
    for name in names:
        for row in measure(name, repeats):
            say(f"{name}: {row}")
            rows.append(row)
    print(table.HEADING, *rows, sep="\n")
    print(f"\nMedians of {repeats}, or of fewer once a peer has taken {peers.ENOUGH_SECONDS} s."
          f" A size after a time is peak resident memory.\n{machine}")
    if recordings.used:
        print("", table.recordings_table(recordings.used), sep="\n")
    return int(any(row.failed for row in rows))


if __name__ == "__main__":
    sys.exit(main())
