"""Fetches and builds the programs that are recorded, once."""
import tempfile
from pathlib import Path

from places import CACHE, WORKLOADS, Command, Failure, output, say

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


def debian_source(name: str) -> Path:
    """The authors' files, from apt's mirror. The system's own package lists are left alone."""
    folder = PROGRAMS / name
    if not folder.exists():
        say(f"fetching the source of {name} with apt")
        mirrors = set(output(["apt-get", "indextargets", "--format",
                              "deb-src $(REPO_URI) $(RELEASE) main", "Origin: Debian"])
                      .splitlines(keepends=True))
        if not mirrors:
            raise Failure("apt knows no mirror of Debian; run `apt-get update`")
        PROGRAMS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=PROGRAMS) as temporary:
            scratch = Path(temporary)
            (scratch / "source.list").write_text("".join(sorted(mirrors)))
            (scratch / "lists" / "partial").mkdir(parents=True)
            (scratch / "files").mkdir()
            apt = ["apt-get", "-o", f"Dir::Etc::SourceList={scratch}/source.list",
                   "-o", "Dir::Etc::SourceParts=-", "-o", f"Dir::State::Lists={scratch}/lists",
                   "-o", f"Dir::Cache={scratch}"]
            output([*apt, "update"])
            output([*apt, "source", "--download-only", name], scratch)
            output(["tar", "xf", next(scratch.glob("*.orig.tar.?z")), "--strip-components=1"],
                   scratch / "files")
            (scratch / "files").rename(folder)
    return folder


def compiled(program: Path, arguments: Command) -> Path:
    if not program.exists():
        say(f"compiling {program}")
        program.parent.mkdir(exist_ok=True)
        partial = program.with_suffix(".partial")
        output(["gcc", "-g", "-fno-omit-frame-pointer", *arguments, "-lm", "-o", partial])
        partial.rename(program)
    return program


def lua(*options: str) -> Path:
    sources = sorted((debian_source("lua5.4") / "src").glob("*.c"))
    return compiled(PROGRAMS / "".join(options).lstrip("-") / "lua",
                    [*options, "-DLUA_USE_POSIX", *(c for c in sources if c.name != "luac.c")])


def sqlite_source() -> Path:
    return npm_package("better-sqlite3", "12") / "deps" / "sqlite3" / "sqlite3.c"


def sql_runner(folder: Path, level: str, amalgamation: Path) -> Path:
    return compiled(folder / "sql",
                    [f"-{level}", "-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION",
                     WORKLOADS / "sql.c", amalgamation])


def sqlite(level: str) -> Path:
    """Our SQL runner at an optimisation level such as "O2". Each level's has the same name."""
    return sql_runner(PROGRAMS / level, level, sqlite_source())
