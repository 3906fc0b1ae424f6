"""perf's own answers, parsed."""
import os
import re
import subprocess
from dataclasses import dataclass, field

import pytest

from . import TIMEOUT, need, paths

SEPARATOR = "\x1f"
EVENT_HEADING = re.compile(r"# (?:Samples: .* of events?|Event) '(.*)'")
SAMPLE_HEADING = re.compile(r"\s*(.*?)\s+(-?\d+)/(-?\d+)\s+([\d.]+):\s+(\d+)\s+(\S+):(.*)")
FRAME = re.compile(r"\s*([0-9a-f]+) (.*) \((.*)\)")


@dataclass
class Table:
    """One event of `perf report`: `rows` maps the sort keys' values to (samples, period)."""

    event: str
    period: int = 0
    rows: dict = field(default_factory=dict)


@dataclass
class Frame:
    address: int
    symbol: str
    dso: str


@dataclass
class Sample:
    """One sample of `perf script`; `frames` has the innermost first."""

    comm: str
    pid: int
    tid: int
    time: str
    period: int
    event: str
    frames: list


class Perf:
    """One perf program. It sees neither the user's settings nor their build-id cache.

        (table,) = system_perf.report(recording, "dso,symbol", "--symbols", "lookup,parse")
        samples, period = table.rows["app", "lookup"]
        rows = system_perf.diff(old, new, "-c", "ratio")["cpu-clock:u"]
        stacks = [[frame.symbol for frame in s.frames] for s in system_perf.script(recording)]
    """

    def __init__(self, program):
        self.program = program

    def run(self, *args, check=True):
        env = {**os.environ, "PERF_CONFIG": os.devnull, "PERF_BUILDID_DIR": os.devnull,
               "HOME": "/nonexistent", "DEBUGINFOD_URLS": "", "LC_ALL": "C"}
        done = subprocess.run([self.program, *map(str, args)], capture_output=True, env=env,
                              stdin=subprocess.DEVNULL, errors="replace", timeout=TIMEOUT)
        assert not check or done.returncode == 0, f"perf {args} failed:\n{done.stderr}"
        return done

    def report(self, recording, sort, *options):
        """A `Table` of self cost for each event with samples.

        Values are text, as perf prints them, but a symbol or dso with no name is None.
        perf drops the column of a filter that has one value, so give two: `--comms app,absent`.
        """
        keys = sort.split(",")
        output = self.run("report", "-f", "-i", recording, "--stdio", "--no-children", "-g", "none",
                          "--no-group", "--no-branch-stack", "-t", SEPARATOR,
                          "-w", ",".join(["200"] * (len(keys) + 2)),
                          "-F", f"sample,period,{sort}", "-s", sort, *options).stdout
        tables = []
        for line in output.split("\n"):
            if heading := EVENT_HEADING.match(line):
                tables.append(Table(heading[1]))
            elif line.startswith("# Event count"):
                tables[-1].period = int(line.split()[-1])
            elif SEPARATOR in line and not line.startswith("#"):
                samples, period, *values = _cells(line)[:2 + len(keys)]
                key = tuple(_key_value(*pair) for pair in zip(keys, values, strict=True))
                before = tables[-1].rows.get(key, (0, 0))
                tables[-1].rows[key] = (before[0] + int(samples), before[1] + int(period))
        return [table for table in tables if table.rows]

    def diff(self, *args):
        """For each event, perf's rows in order, each a dict of text by column title."""
        output = self.run("diff", "-f", "-t", SEPARATOR, *args).stdout
        events, titles, rows = {}, [], []
        for line in output.split("\n"):
            if heading := EVENT_HEADING.match(line):
                rows = events.setdefault(heading[1], [])
            elif line.startswith("#") and SEPARATOR in line:
                titles = _cells(line[1:])
            elif SEPARATOR in line:
                rows.append({title: _key_value(title.lower(), value)
                             for title, value in zip(titles, _cells(line), strict=True)})
        return events

    def script(self, recording, *options):
        """Every `Sample`. Inlined functions are left out unless `options` has --inline."""
        output = self.run("script", "-f", "-i", recording, "--ns", "--no-inline", "-F",
                          "comm,pid,tid,time,period,event,ip,sym,dso", *options).stdout
        samples = []
        for line in output.split("\n"):
            if not line.startswith("\t") and (heading := SAMPLE_HEADING.match(line)):
                comm, pid, tid, time, period, event, line = heading.groups()
                samples.append(Sample(comm, int(pid), int(tid), time, int(period), event, []))
            if frame := FRAME.fullmatch(line):
                symbol = None if frame[2] == "[unknown]" else frame[2]
                samples[-1].frames.append(Frame(int(frame[1], 16), symbol, frame[3]))
        return samples


def _cells(line):
    return [cell.strip(" ") for cell in line.split(SEPARATOR)]


def _key_value(key, text):
    if key in ("dso", "shared object") and text == "[unknown]":
        return None
    if key not in ("symbol", "sym"):
        return text
    name = re.sub(r"^\[.\] ", "", text)
    return None if re.fullmatch(r"(0x)?[0-9a-f]{16}|0x[0-9a-f]+", name) else name


def installed():
    return Perf(need("perf"))


def reference():
    program = paths.PEERS / "bin" / "perf"
    if not program.exists():
        pytest.skip(f"needs perf 6.3 as {program}: ./dev test installs it if micromamba is there")
    return Perf(program)
