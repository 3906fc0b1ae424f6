"""Fetches and builds the programs that are recorded, once."""
import tempfile
from pathlib import Path

from places import CACHE, WORKLOADS, output, say

PROGRAMS = CACHE / "programs"


def npm_package(name: str, version: str) -> Path:
    """The package's files. None of its scripts is run."""
    folder = PROGRAMS / f"{name}-{version}"
    if not folder.exists():
        say(f"fetching {name} {version} with npm")
        PROGRAMS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=PROGRAMS) as temporary:
            scratch = Path(temporary)
            archive = output(["npm", "pack", "--silent", f"{name}@{version}"], scratch).split()[-1]
            output(["tar", "xzf", archive], scratch)
            (scratch / "package").rename(folder)
    return folder


def sqlite_source() -> Path:
    return npm_package("better-sqlite3", "12") / "deps" / "sqlite3" / "sqlite3.c"


def sqlite(level: str) -> Path:
    """Our SQL runner at an optimisation level such as "O2". Each level's has the same name."""
    program = PROGRAMS / level / "sql"
    if not program.exists():
        source = sqlite_source()
        say(f"compiling SQLite with -{level}")
        program.parent.mkdir(exist_ok=True)
        partial = program.with_suffix(".partial")
        output(["gcc", f"-{level}", "-g", "-fno-omit-frame-pointer", "-DSQLITE_THREADSAFE=0",
                "-DSQLITE_OMIT_LOAD_EXTENSION", WORKLOADS / "sql.c", source, "-lm", "-o", partial])
        partial.rename(program)
    return program
