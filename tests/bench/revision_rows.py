"""The row on finding the revision that was built, far back in a history."""
import random
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import ours
import programs
import recordings
from places import CACHE, ISOLATED, WORKLOADS, Failure, output, say
from table import Row, duration, figure

COMMITS = 5000
FOLDER = CACHE / "history"
REPOSITORY = FOLDER / "lua"
FIRST_COMMIT_TIME = 1_000_000_000


def _history() -> Iterator[bytes]:
    """For git fast-import: Lua's sources, and then commits that each add a line to a few files."""
    sources = sorted((programs.debian_source("lua5.4") / "src").glob("*.[ch]"))
    texts = {path.name: path.read_bytes().split(b"\n") for path in sources if path.name != "luac.c"}
    chance = random.Random(1)
    for number in range(COMMITS):
        yield (b"commit refs/heads/main\ncommitter bench <bench@example.org> %d +0000\ndata 0\n"
               % (FIRST_COMMIT_TIME + 3600 * number))
        # Large files change most often, as in real histories.
        changed = chance.choices(list(texts), list(map(len, texts.values())), k=2)
        for name in changed if number else texts:
            lines = texts[name]
            if number:
                lines.insert(chance.choice([at for at, line in enumerate(lines) if not line]), b"")
            text = b"\n".join(lines)
            yield b"M 644 inline %s\ndata %d\n%s\n" % (name.encode(), len(text), text)


def _git(*args: str) -> str:
    return output(["git", *args], REPOSITORY, ISOLATED).strip()


def _build_and_record(side: str, revision: str) -> None:
    _git("checkout", "--quiet", revision)
    program = programs.compiled(FOLDER / side / "lua",
                                ["-O2", "-DLUA_USE_POSIX", *sorted(REPOSITORY.glob("*.c"))])
    recordings.record(FOLDER / f"{side}.data", 4000, ["-g"],
                      [program, WORKLOADS / "orders.lua", "3"])


def _prepare() -> tuple[Path, Path]:
    if not (FOLDER / "done").exists():
        say(f"making a history of {COMMITS:,} commits")
        shutil.rmtree(FOLDER, ignore_errors=True)
        REPOSITORY.mkdir(parents=True)
        _git("init", "--initial-branch=main")
        subprocess.run(["git", "fast-import", "--quiet"], input=b"".join(_history()),
                       cwd=REPOSITORY, env=ISOLATED, check=True)
        _git("repack", "-adf")
        _build_and_record("old", f"main~{COMMITS - 1}")
        _build_and_record("new", "main")
        # With the reflog there would be nothing to search for.
        _git("reflog", "expire", "--expire=all", "--all")
        (FOLDER / "done").touch()
    return FOLDER / "old.data", FOLDER / "new.data"


def oldest_commit(repeats: int) -> Iterator[Row]:
    diff: list[str | Path] = ["diff", "-s", "srcline", *_prepare()]
    oldest = _git("rev-parse", f"main~{COMMITS - 1}")
    found = ours.ask(*diff)["sides"][0].get("revision")
    if found != oldest:
        raise Failure(f"found the revision {found}, and not {oldest}")
    given, searched = (ours.cold(repeats, command).seconds
                       for command in ([*diff, "--before", oldest], diff))
    search = max(searched - given, 0)
    yield Row(f"Finding the old revision, the oldest of {COMMITS:,} commits, with no reflog",
              "itself, cold `diff -s srcline --before`", duration(given), duration(search),
              f"{figure(search / given)}x", "at most 1x", search <= given)
