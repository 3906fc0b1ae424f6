"""What `perfq record` adds to a run, and how large its file is, beside perf's own stack copies."""
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import ours
from places import Command
from table import Row, duration, figure
from timing import timed

COMMAND = ["sh", "-c", "seq 1500000 | sort -r | gzip | cksum"]


def _cost(command: Command, env: dict[str, str], data: Path, repeats: int) -> tuple[float, str]:
    seconds = median(timed(command, env) for _ in range(repeats))
    return seconds, f"{duration(seconds)}, {figure(os.path.getsize(data) / 1e6)} MB"


def sealed(repeats: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, ours.new_daemon() as daemon:
        data = Path(folder) / "perf.data"
        alone = median(timed(COMMAND, daemon.env) for _ in range(repeats))
        perf: Command = ["perf", "record", "-o", data, "-e", "cpu-clock", "-F", "1999",
                         "--call-graph", "dwarf", "--", *COMMAND]
        their_seconds, theirs = _cost(perf, daemon.env, data, repeats)
        seconds, mine = _cost([ours.PERFQ, "record", "-o", data, "--", *COMMAND], daemon.env, data,
                              repeats)
    yield Row(f"`record` of a pipeline that takes {duration(alone)}; the file",
              "`perf record --call-graph dwarf`", theirs, mine,
              f"{figure(their_seconds / seconds)}x")
