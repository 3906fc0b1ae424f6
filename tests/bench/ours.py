"""Runs the perfq that was built, each time with a daemon of its own."""
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from places import BUILD, ISOLATED, Command, output
from timing import timed

PERFQ = BUILD / "perfq"
Json = Any
GATE_UNDECIDED = 3


class Memory(NamedTuple):
    """In bytes, mapped pages included."""

    resident: int
    peak: int


class Cost(NamedTuple):
    seconds: float
    peak: float


class Daemon:
    """It starts with the first command, as it does for a user."""

    def __init__(self, env: dict[str, str]) -> None:
        self.env = env

    def time(self, *args: str | Path) -> float:
        return timed([PERFQ, *args], self.env, statuses=(0, GATE_UNDECIDED))

    def ask(self, *args: str | Path) -> Json:
        return json.loads(output([PERFQ, *args, "--json"], env=self.env))

    def call(self, method: str, params: Json) -> Json:
        return json.loads(output([PERFQ, "call", method, json.dumps(params)], env=self.env))

    def memory(self) -> Memory:
        lines = Path(f"/proc/{self.ask('status')['pid']}/status").read_text().splitlines()
        fields = dict(line.split(":", 1) for line in lines)
        return Memory(*(int(fields[name].split()[0]) * 1024 for name in ("VmRSS", "VmHWM")))


@contextmanager
def new_daemon(threads: int | None = None, store: str | None = None) -> Iterator[Daemon]:
    """Without `store`, it has an empty one."""
    with tempfile.TemporaryDirectory(prefix="perfq-bench.") as folder:
        env = {**ISOLATED, "PERFQ_SOCKET": f"{folder}/socket",
               "PERFQ_STORE": store or f"{folder}/store"}
        if threads:
            env["PERFQ_THREADS"] = str(threads)
        try:
            yield Daemon(env)
        finally:
            output([PERFQ, "stop"], env=env)


def ask(*args: str | Path) -> Json:
    with new_daemon() as daemon:
        return daemon.ask(*args)


def cold(repeats: int, *commands: Command, store: str | None = None) -> Cost:
    """The median cost of running the commands in turn on a new daemon, its start included."""
    costs = []
    for _ in range(repeats):
        with new_daemon(store=store) as daemon:
            seconds = sum(daemon.time(*command) for command in commands)
            costs.append(Cost(seconds, daemon.memory().peak))
    return Cost(median(cost.seconds for cost in costs), median(cost.peak for cost in costs))
