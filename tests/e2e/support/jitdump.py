"""Writes a jitdump by hand, and a recording of the process that logged it.

    runtime = Runtime(tmp_path)
    code = runtime.load("JS:*hot /app.js:1:1", lines=[(0, 3, "/app.js")])
    runtime.process.sample(code + 1)
    data = runtime.write()
"""
import os
import struct

from .writer import Event, Recording

CODE = 0x7f00_0000_0000
SIZE = 0x100
V8_PADDING = 0xdeadbeef


class Runtime:
    """With `v8`, lines are written as node 20 does: 64 bytes too high, and with damaged names."""

    def __init__(self, folder, v8=False, monotonic=True, order="<", flags=0, pid=4_000_000):
        folder.mkdir(exist_ok=True)
        event = Event()
        if monotonic:
            event.flags, event.clock = (*event.flags, "use_clockid"), 1
        self.recording = Recording(event, hostname=os.uname().nodename)
        self.recording.time = 1 << 62
        self.process = self.recording.process(pid, "runtime")
        self.dump, self.v8, self.order, self.count = folder / f"jit-{pid}.dump", v8, order, 0
        self.process.map_range(self.dump, 0x1000)
        self.map_code()
        self.bytes = self._pack("6I2Q", 0x4A695444, 1, 40, 62, V8_PADDING * v8, pid, 0, flags)

    def map_code(self):
        self.process.map_range("//anon", CODE, 1 << 24)

    def _pack(self, form, *values):
        return struct.pack(self.order + form, *values)

    def add(self, kind, body):
        self.recording.time += 1000
        self.bytes += self._pack("IIQ", kind, 16 + len(body), self.recording.time) + body

    def _line(self, start, offset, line, path):
        name = os.fsencode(path)
        if self.v8:
            name = (b"\xf5v\3\0\0\0\0\0X\xdd\x8b[!;XJ" + name[16:])[:len(name)]
        return self._pack("QII", start + offset + 64 * self.v8, line, 0) + name + b"\0"

    def load(self, name, start=None, lines=()):
        """Returns the code's address. `lines` are (offset, line, path)."""
        start = start or CODE + self.count * SIZE
        if lines:
            body = self._pack("QQ", start, len(lines)) + b"".join(
                self._line(start, *line) for line in lines)
            self.add(2, body + bytes(-len(body) % 8))
        self.add(0, self._pack("II4Q", self.process.pid, self.process.pid, start, start, SIZE,
                               self.count) + name.encode() + bytes(1 + SIZE))
        self.count += 1
        return start

    def move(self, number, old, new):
        self.add(1, self._pack("II5Q", self.process.pid, self.process.pid, new, old, new, SIZE,
                               number))

    def write(self):
        self.dump.write_bytes(self.bytes)
        return self.recording.write(self.dump.with_name("perf.data"))


def sampled(folder, counts):
    """A recording of generated functions: {name: samples}, where 0 only lists the function."""
    runtime = Runtime(folder)
    for name, count in counts.items():
        runtime.process.sample(runtime.load(name), count=count)
    return runtime.write()
