"""Rows about the quality of a diff, not its speed."""
from collections.abc import Iterator

import ours
import recordings
from table import Row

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
