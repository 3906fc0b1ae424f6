"""A cold diff of two large pprof files, beside pprof's own."""
import gzip
import importlib
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import ours
from places import CACHE, ISOLATED, ROOT, Failure, output, say
from table import Row, duration, figure, megabytes
from timing import read_into_page_cache, timed

sys.path.insert(0, str(ROOT / "tests/e2e"))
foreign: Any = importlib.import_module("support.foreign")

SIZE = 50_000_000
FUNCTIONS, CALLS_IN_EACH = 20_000, 4
TARGET = 3


def _call_site(function: int, call: int) -> str:
    part, place = divmod(function, 40)
    return f"shop/part{part}.Step{function} /src/part{part}.go {place * 9 + call + 1}"


def _write_profile(path: Path, seed: int) -> None:
    """Like one that is merged from a fleet: distinct stacks, through one large call graph."""
    graph, walks = random.Random(0), random.Random(seed)
    profile = foreign.Pprof(seconds=3600)
    callees = [[graph.randrange(FUNCTIONS) for _ in range(CALLS_IN_EACH)] for _ in range(FUNCTIONS)]
    ids = [[foreign.varint(profile.location(_call_site(number, call)))
            for call in range(CALLS_IN_EACH)] for number in range(FUNCTIONS)]
    contents = bytearray(profile.bytes())
    while len(contents) < SIZE:
        function, stack = 0, []
        for call in walks.choices(range(CALLS_IN_EACH), [27, 3, 1, 1], k=walks.randint(8, 50)):
            stack.append(ids[function][call])
            function = callees[function][call]
        count = min(int(walks.paretovariate(1.5)), 1000)
        values = foreign.varint(count) + foreign.varint(count * foreign.PERIOD)
        sample = foreign.message((1, b"".join(reversed(stack))), (2, values))
        contents += foreign.message((2, sample))
    path.write_bytes(gzip.compress(contents, 6))


def _profiles() -> list[Path]:
    folder = CACHE / "pprof"
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / "old.pprof", folder / "new.pprof"]
    for seed, path in enumerate(files, 1):
        if not path.exists():
            say(f"writing {path}")
            _write_profile(folder / "draft", seed)
            (folder / "draft").rename(path)
    return files


def _check_first_row(files: list[Path], table: str) -> None:
    change, *_, name = table.splitlines()[-1].split()
    row, = ours.ask("diff", *files, "--symbols", name)["rows"]
    if row["sides"][1]["change"] != int(change.removesuffix("ns")):
        raise Failure(f"{name} changed by {change} for pprof, and by {row['sides'][1]['change']}")


def pprof_diff(repeats: int) -> Iterator[Row]:
    old, new = files = _profiles()
    read_into_page_cache(*files)
    command = ["go", "tool", "pprof", "-top", "-nodecount=1", "-nodefraction=0", "-unit=ns",
               "-symbolize=none", f"-diff_base={old}", str(new)]
    _check_first_row(files, output(command, env=ISOLATED))
    theirs = median(timed(command, ISOLATED) for _ in range(min(repeats, 3)))
    cost = ours.cold(repeats, ["diff", old, new])
    yield Row(f"Cold `diff` of two pprof files, each {megabytes(SIZE)} unpacked",
              "`go tool pprof -top -diff_base`", duration(theirs),
              f"{duration(cost.seconds)}, {megabytes(cost.peak)}",
              f"{figure(theirs / cost.seconds)}x", f"{TARGET}x", theirs / cost.seconds >= TARGET)
