"""Writes the profiles of other tools, and reads pprof's own tables."""
import json
import os
import re
import struct

from . import need
from .workshop import run

CPU = [("samples", "count"), ("cpu", "nanoseconds")]
PERIOD = 10_000_000


def varint(number):
    number &= (1 << 64) - 1
    low = number & 0x7f
    return bytes([low]) if number < 0x80 else bytes([low | 0x80]) + varint(number >> 7)


def message(*fields):
    """Each field is its number, and a number or bytes."""
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int)
                    else varint(number << 3 | 2) + varint(len(value)) + value
                    for number, value in fields)


class Pprof:
    """A frame is `name`, or `name file line`. A list of them is one location, innermost first."""

    def __init__(self, types=CPU, seconds=0.0, period=(CPU[1], PERIOD), packed=True, id_step=1):
        self.strings, self.functions, self.locations = {"": 0}, {}, {}
        self.packed, self.id_step = packed, id_step
        self.fields = [(1, self.value_type(*each)) for each in types]
        self.fields += [(10, int(seconds * 1e9)), (11, self.value_type(*period[0])),
                        (12, period[1]), (3, message((1, 1), (5, self.string("/srv/shop"))))]

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def value_type(self, name, unit):
        return message((1, self.string(name)), (2, self.string(unit)))

    def line(self, frame):
        name, file, line = (*frame.split(), "", 0)[:3]
        if (name, file) not in self.functions:
            number = self.functions[name, file] = (len(self.functions) + 1) * self.id_step
            self.fields.append((5, message((1, number), (2, self.string(name)),
                                           (3, self.string(name)), (4, self.string(file)))))
        return message((1, self.functions[name, file]), (2, int(line)))

    def location(self, frame):
        levels = tuple(frame) if isinstance(frame, list) else (frame,)
        if levels not in self.locations:
            number = self.locations[levels] = (len(self.locations) + 1) * self.id_step
            lines = [(4, self.line(level)) for level in levels]
            self.fields.append((4, message((1, number), (2, 1), *lines)))
        return self.locations[levels]

    def repeated(self, field, numbers):
        if self.packed:
            return [(field, b"".join(map(varint, numbers)))]
        return [(field, number) for number in numbers]

    def add(self, stack, *values, **labels):
        """`stack` is outermost first."""
        locations = [self.location(frame) for frame in reversed(stack)]
        pairs = [(3, message((1, self.string(key)),
                             (3, value) if isinstance(value, int) else (2, self.string(value))))
                 for key, value in labels.items()]
        self.fields.append((2, message(*self.repeated(1, locations), *self.repeated(2, values),
                                       *pairs)))
        return self

    def sample(self, stack, count, **labels):
        return self.add(stack, count, count * PERIOD, **labels)

    def bytes(self):
        return message(*self.fields, *((6, text.encode()) for text in self.strings))

    def write(self, path):
        path.write_bytes(self.bytes())
        return path


def v8_node(number, name, url="", line=-1, **more):
    return {"id": number, **more, "callFrame": {"functionName": name, "url": url,
                                                "lineNumber": line, "columnNumber": 0}}


def cpuprofile(**changes):
    """`work` takes 4 ms in two lines, `(idle)` 3 ms and the collector 1 ms."""
    url = "file:///srv/my%20app/main.js"
    return json.dumps({
        "nodes": [v8_node(1, "(root)", children=[2, 4, 5]), v8_node(2, "", url, 0, children=[3]),
                  v8_node(3, "work", url, 9, positionTicks=[{"line": 11, "ticks": 3},
                                                            {"line": 12, "ticks": 1}]),
                  v8_node(4, "(idle)"), v8_node(5, "(garbage collector)")],
        "startTime": 1_000_000, "endTime": 1_009_000, "samples": [3, 3, 3, 3, 4, 5],
        "timeDeltas": [1000, 2000, -1000, 2000, 1000, 3000], **changes})


def gperftools(layout, stacks, maps):
    """`layout` is struct's, such as <Q. `stacks` has the count of each tuple of addresses."""
    words = [0, 3, 0, PERIOD // 1000, 0]
    for stack, count in [*stacks.items(), ((0,), 0)]:
        words += [count, len(stack), *stack]
    return b"".join(struct.pack(layout, word) for word in words) + maps.encode()


def go(*args, **options):
    return run(need("go"), *args, env={**os.environ, "GOTOOLCHAIN": "local", "GOFLAGS": ""},
               **options)


def pprof_top(path, sample_type, unit):
    """{function: (own, with callees)} by `go tool pprof`. `unit` is ns, B or nothing."""
    text = go("tool", "pprof", "-top", "-nodefraction=0", "-symbolize=none",
              f"-sample_index={sample_type}", *([f"-unit={unit}"] if unit else []), path)
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*?)(?: \(\S*inline\))?$", text,
                      re.M)
    return {name: (int(own), int(inclusive)) for own, inclusive, name in rows}
