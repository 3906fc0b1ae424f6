"""What the switches of `perfq record` cost Python, node and the JVM, without perf's own cost."""
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import ours
import programs
import recordings
from places import PEERS, Command, Failure, need, output
from table import Row, duration

SWITCHES = ("PYTHONPERFSUPPORT", "NODE_OPTIONS", "JAVA_TOOL_OPTIONS")
PYTHON = PEERS / "bin" / "python3"
FORMAT_SOURCE = ("import argparse, ast, inspect; tree = ast.parse(inspect.getsource(argparse))\n"
                 "for _ in range(40): ast.unparse(tree)")
ONLY_CALLS = "def f(n): return n if n < 2 else f(n - 1) + f(n - 2)\nf(34)"


def _node() -> Command:
    compiler = programs.npm_package("typescript", recordings.TYPESCRIPT[recordings.NEW])
    return ["node", compiler / "lib" / "tsc.js", "--noEmit", "--lib", "es2020",
            compiler / "lib" / "typescript.d.ts"]


PROGRAMS: dict[str, tuple[str, Callable[[], Command]]] = {
    "python": ("Python's `ast.unparse`", lambda: [PYTHON, "-c", FORMAT_SOURCE]),
    "python-calls": ("Python that only calls", lambda: [PYTHON, "-c", ONLY_CALLS]),
    "node": ("TypeScript on node", _node),
    "java": ("jdeps", lambda: ["jdeps", "-s", "--add-modules", "jdk.compiler"]),
}


def _switches(folder: Path) -> dict[str, str]:
    with ours.new_daemon() as daemon:
        listed = output([ours.PERFQ, "record", "--", "env", "-0"], folder, daemon.env)
    given = dict(entry.split("=", 1) for entry in listed.split("\0")[:-1])
    return {name: given[name] for name in SWITCHES}


def _cpu_seconds(command: Command, folder: Path, switches: dict[str, str]) -> float:
    process = subprocess.Popen(command, cwd=folder, env={**os.environ, **switches},
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    for name in (f"perf-{process.pid}.map", f"jit-{process.pid}.dump"):
        Path("/tmp", name).unlink(missing_ok=True)
    if process.returncode:
        raise Failure(f"{command[0]} failed")
    return float(usage.ru_utime + usage.ru_stime)


def cost(program: str, repeats: int) -> Iterator[Row]:
    title, make_command = PROGRAMS[program]
    command = make_command()
    need(str(command[0]))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        switches = _switches(folder)
        pairs = [(_cpu_seconds(command, folder, {}), _cpu_seconds(command, folder, switches))
                 for _ in range(repeats)]
    plain, switched = (median(pair[side] for pair in pairs) for side in (0, 1))
    yield Row(f"CPU time with the runtime's switches, {title}", "without them", duration(plain),
              duration(switched), f"{median(new / old for old, new in pairs):.2f}x")
