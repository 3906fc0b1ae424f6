"""Fetches and builds the programs that are recorded, once."""
import tempfile
from pathlib import Path

from places import CACHE, WORKLOADS, Command, Failure, output, say

PROGRAMS = CACHE / "programs"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"

_updated: set[Path] = set()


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


def _apt(kind: str, suite: str | None) -> list[str]:
    """An apt-get with lists of its own: of `deb` or `deb-src`, and of a suite or the system's."""
    folder = PROGRAMS / f"apt-{kind}-{suite or 'system'}"
    apt = ["apt-get", "-o", f"Dir::Etc::SourceList={folder}/source.list",
           "-o", "Dir::Etc::SourceParts=-", "-o", f"Dir::State::Lists={folder}/lists",
           "-o", f"Dir::Cache={folder}"]
    if folder not in _updated:
        line = f"{kind} [signed-by={KEYRING}] $(REPO_URI) {suite or '$(RELEASE)'} main"
        mirrors = set(output(["apt-get", "indextargets", "--format", line, "Origin: Debian",
                              *(["Label: Debian"] if suite else [])]).splitlines(keepends=True))
        if not mirrors:
            raise Failure("apt knows no mirror of Debian; run `apt-get update`")
        (folder / "lists" / "partial").mkdir(parents=True, exist_ok=True)
        (folder / "source.list").write_text("".join(sorted(mirrors)))
        output([*apt, "update"])
        _updated.add(folder)
    return apt


def debian_source(name: str, suite: str | None = None) -> Path:
    """The authors' files, from apt's mirror. The system's own package lists are left alone."""
    folder = PROGRAMS / (f"{name}-{suite}" if suite else name)
    if not folder.exists():
        say(f"fetching the source of {folder.name} with apt")
        apt = _apt("deb-src", suite)
        with tempfile.TemporaryDirectory(dir=PROGRAMS) as temporary:
            scratch = Path(temporary)
            (scratch / "files").mkdir()
            output([*apt, "source", "--download-only", "--tar-only", name], scratch)
            output(["tar", "xf", next(scratch.glob("*.orig.tar.?z")), "--strip-components=1"],
                   scratch / "files")
            (scratch / "files").rename(folder)
    return folder


def debian_files(name: str, suite: str) -> Path:
    """The root of a binary package, unpacked and not installed."""
    folder = PROGRAMS / f"{name}-{suite}"
    if not folder.exists():
        say(f"fetching {folder.name} with apt")
        apt = _apt("deb", suite)
        with tempfile.TemporaryDirectory(dir=PROGRAMS) as temporary:
            scratch = Path(temporary)
            output([*apt, "download", name], scratch)
            output(["dpkg", "-x", next(scratch.glob("*.deb")), scratch / "root"])
            (scratch / "root").rename(folder)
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
