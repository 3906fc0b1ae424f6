"""perf's own answers, parsed."""
import os
import re
import subprocess
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pytest

from . import TIMEOUT, need, paths
from .workshop import run

SEPARATOR = "\x1f"
EVENT_HEADING = re.compile(r"# (?:Samples: .* of events?|Event) '(.*)'")
SAMPLE_HEADING = re.compile(r"\s*(.*?)\s+(-?\d+)/(-?\d+)\s+([\d.]+):\s+(\d+)\s+(\S+):(.*)")
FRAME = re.compile(r"\s*([0-9a-f]+) (.*) \((.*)\)")
CODE_MAPPING = re.compile(r"PERF_RECORD_MMAP2 \S+ \[(\w+)\((\w+)\) @ (\w+).*\]: r.x. (.*)")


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

    @cached_property
    def version(self):
        return tuple(map(int, re.findall(r"\d+", run(self.program, "--version"))[:2]))

    @cached_property
    def lacks_libiberty(self):
        """Such a perf, as Debian 13's, demangles with the C++ library. That keeps parameters,
        garbles some of Rust's names, and takes the C function `b` for the type `bool`."""
        return b"__cxa_demangle" in Path(self.program).read_bytes()

    def run(self, *args, check=True):
        """`report` and `script` print names as libiberty demangles them, however perf was built."""
        if args[0] not in ("report", "script") or not self.lacks_libiberty:
            return self._run(args, check)
        done = self._run((args[0], "--no-demangle", *args[1:]), check)
        done.stdout = run(need("c++filt"), "--no-params", "--no-verbose", input=done.stdout)
        return done

    def _run(self, args, check):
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
        # perf cuts a name to its column, and a mangled name that is cut cannot be demangled.
        width = "1000" if self.lacks_libiberty else "200"
        output = self.run("report", "-f", "-i", recording, "--stdio", "--no-children", "-g", "none",
                          "--no-group", "--no-branch-stack", "-t", SEPARATOR,
                          "-w", ",".join([width] * (len(keys) + 2)),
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

    def file_offsets(self, recording, dso):
        """Where each sample in the binary of that name was taken, as an offset in its file."""
        output = self.run("script", "-f", "-i", recording, "--show-mmap-events", "-F", "pid").stdout
        mappings = [[int(number, 16) for number in numbers]
                    for *numbers, path in CODE_MAPPING.findall(output)
                    if os.path.basename(path) == dso]
        # Call chains have offsets in perf 6.1 and addresses in 6.12. Without them, both agree.
        tops = [sample.frames[0] for sample in self.script(recording, "--hide-call-graph")]
        return [next(top.address - start + offset for start, size, offset in mappings
                     if start <= top.address < start + size)
                for top in tops if os.path.basename(top.dso) == dso]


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
