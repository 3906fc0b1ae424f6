"""Many clients ask one daemon at once, while its files are replaced, evicted and unloaded.

Every answer must equal one that a single client got, and memory and descriptors must end flat.
"""
import argparse
import json
import os
import random
import re
import shutil
import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
# The tests' support has no type annotations.
support, specimens, harness = map(import_module, ("support", "support.specimens", "support.client"))

ROUNDS = 5
VERSIONS = {"live.data": ("new.data", "again.data"),
            "live-branches.data": ("new-branches.data", "again-branches.data")}
STEADY = ("old.data", "old/wordcount", "new/wordcount", "old/wordcount.c", "new/wordcount.c")
SNAPSHOT = re.compile(rb'"snapshot":"[^"]*"')
BALLAST_SAMPLES, BYTES_OF_SAMPLE = 50_000, 12
RESIDENT_SLACK = 16 << 20


def line_of(method: str, params: Any, number: int | None = 1) -> bytes:
    request = {"jsonrpc": "2.0", "method": method, "params": params}
    return json.dumps({**request, "id": number} if number else request).encode() + b"\n"


def replace(source: Path, target: Path) -> None:
    shutil.copyfile(source, f"{target}.next")
    os.replace(f"{target}.next", target)


class Client:
    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.socket.settimeout(support.TIMEOUT)
        self.replies = self.socket.makefile("rb")

    def ask(self, lines: bytes) -> bytes:
        self.socket.sendall(lines)
        return SNAPSHOT.sub(b"", self.replies.readline())

    def close(self) -> None:
        self.replies.close()
        self.socket.close()


@dataclass
class Level:
    """What an idle daemon holds once everything is unloaded."""

    charged: int  # but for `sources`
    sources: int  # their cache outlives the recordings, and has its own bound
    resident: int
    descriptors: int


class Soak:
    def __init__(self, perfq: Any, folder: Path) -> None:
        self.perfq, self.folder = perfq, specimens.lay_out(folder)
        shutil.copyfile(folder / "old.data", folder / "again.data")
        shutil.copyfile(folder / "old-branches.data", folder / "again-branches.data")
        self.questions = [line_of(*query) for query in specimens.queries(folder, *VERSIONS)]
        self.answers: dict[bytes, set[bytes]] = {question: set() for question in self.questions}
        self.replacements = 0
        self._learn_answers()
        self.ballast = self._write_ballast()

    def _write_ballast(self) -> list[bytes]:
        """Requests to load files that together overfill the budget."""
        budget = self.perfq.call("status")["memory"]["budget"]
        first = specimens.repeated(self.folder / "ballast", BALLAST_SAMPLES)
        return [line_of("load", {"files": [str(shutil.copyfile(first, f"{first}{number}"))]})
                for number in range(2 * budget // (BALLAST_SAMPLES * BYTES_OF_SAMPLE))]

    def _learn_answers(self) -> None:
        client = Client(self.perfq.socket)
        for version in 1, 0:
            for name, versions in VERSIONS.items():
                replace(self.folder / versions[version], self.folder / name)
            for question in self.questions:
                answer = client.ask(question)
                assert version or b'"result":' in answer, (question, answer)
                self.answers[question].add(answer)
        client.close()

    def _replace_files(self, done: threading.Event) -> None:
        dice = random.Random(self.replacements)
        while not done.wait(0.02):
            name = dice.choice([*VERSIONS, *VERSIONS, *STEADY])
            replace(self.folder / dice.choice(VERSIONS.get(name, (name,))), self.folder / name)
            self.replacements += 1

    def _judge(self, question: bytes, answer: bytes, may_be_cancelled: bool) -> str:
        if answer in self.answers[question]:
            return "equal"
        if may_be_cancelled and b'"kind":"cancelled"' in answer:
            return "cancelled"
        raise AssertionError(f"{question!r}\ngot {answer!r}\nnot {self.answers[question]!r}")

    def _be_client(self, seed: int, requests: int) -> Counter[str]:
        dice, client = random.Random(seed), Client(self.perfq.socket)
        outcomes: Counter[str] = Counter()
        for _ in range(requests):
            question, roll = dice.choice(self.questions), dice.random()
            if roll < 0.01:
                client.socket.sendall(question + question[:40])
                client.close()
                client = Client(self.perfq.socket)
                outcomes["hung up"] += 1
            elif roll < 0.05:
                chore = (line_of("unload", {}) if roll < 0.011 else
                         line_of("status", {}) if roll < 0.02 else dice.choice(self.ballast))
                answer = client.ask(chore)
                assert b'"result":' in answer, (chore, answer)
                outcomes["load, unload or status"] += 1
            else:
                cancel = line_of("cancel", {"id": 1}, None) if roll < 0.1 else b""
                outcomes[self._judge(question, client.ask(question + cancel), bool(cancel))] += 1
        client.close()
        return outcomes

    def crowd(self, seeds: range, requests: int) -> Counter[str]:
        """One client for each seed, with that many requests each."""
        done = threading.Event()
        with ThreadPoolExecutor(len(seeds) + 1) as threads:
            replacer = threads.submit(self._replace_files, done)
            try:
                outcomes = list(threads.map(lambda seed: self._be_client(seed, requests), seeds))
            finally:
                done.set()
            replacer.result()
        return sum(outcomes, Counter())

    def level(self) -> Level:
        with self.perfq.connect() as connection:
            def emptied() -> Any:
                connection.call("unload")
                status = connection.call("status")
                memory = status["memory"]
                busy = status["clients"] > 1 or status["background"] or memory["binaries"]
                return not busy and not status["profiles"] and memory

            support.wait_until(emptied, "an empty daemon")
            memory = support.wait_until(emptied, "an empty daemon")
            return Level(memory["used"] - memory["sources"], memory["sources"], memory["resident"],
                         len(os.listdir(f"/proc/{self.perfq.daemon.pid}/fd")))


def run(perfq: Any, folder: Path, clients: int, requests: int) -> list[Level]:
    """Returns the level after each round."""
    soak, levels = Soak(perfq, folder), []
    outcomes: Counter[str] = Counter()
    began = time.monotonic()
    for number in range(ROUNDS):
        outcomes += soak.crowd(range(number * clients, (number + 1) * clients),
                               requests // clients // ROUNDS)
        levels.append(soak.level())
        print(f"{outcomes.total()} requests, {time.monotonic() - began:.0f} s: {levels[-1]}",
              flush=True)
    print(dict(outcomes), f"{soak.replacements} files replaced,",
          perfq.call("status")["loads"], "loads,",
          evictions := perfq.log.read_text().count("evicted "), "evictions")
    assert evictions, "the budget was never spent"
    assert outcomes["equal"] > 0.8 * requests
    assert levels[-1].descriptors <= levels[0].descriptors, "descriptors leak"
    # `sources` leaves out the few bytes that head each of its entries.
    assert levels[-1].charged <= levels[0].charged + levels[-1].sources / 16, "memory leaks"
    return levels


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    parser.add_argument("--clients", type=int, default=100)
    parser.add_argument("--requests", type=int, default=200_000)
    parser.add_argument("--max-memory", default="32M")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, harness.Perfq() as perfq:
        perfq.start("--max-memory", options.max_memory)
        levels = run(perfq, Path(folder), options.clients, options.requests)
    assert levels[-1].resident <= levels[0].resident + RESIDENT_SLACK, "resident memory grows"


if __name__ == "__main__":
    main()
