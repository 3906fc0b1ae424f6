"""Where things are, and how the benchmark runs a helper program or gives up."""
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PERFQ_BUILD") or ROOT / "build").resolve()
WORKLOADS = ROOT / "tests" / "bench" / "workloads"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "perfq" / "bench"
PEERS = CACHE.parent / "peers"

# No program sees the user's perf settings or build-id cache, or asks a symbol server.
ISOLATED = {**os.environ, "PERF_CONFIG": os.devnull, "HOME": str(CACHE / "home"),
            "DEBUGINFOD_URLS": "", "LC_ALL": "C", "PERFQ_STORE": "none"}

Command = Sequence[str | Path]


class Failure(Exception):
    """Something that a row needs went wrong. The other rows carry on."""


def say(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def need(program: str) -> str:
    found = shutil.which(program)
    if not found:
        raise Failure(f"{program} is not installed")
    return found


def output(command: Command, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    """What a command prints. It must succeed."""
    need(str(command[0]))
    done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL,
                          capture_output=True, errors="replace")
    if done.returncode:
        raise Failure(f"{' '.join(map(str, command))} failed: {done.stderr.strip()[-500:]}")
    return done.stdout
