"""Hand-made branch recordings of a real binary, whose lines are known by labels in the source.

    build = Build(tmp_path / "old")
    data = build.record((10, [("b", "a", 7)] * 16))      # 10 samples of a loop from a to b
"""
import re

from . import need
from .workshop import run
from .writer import Branch, Event, Recording

HEADER = """\
static inline __attribute__((always_inline)) void bump(void)
{
    sink += 77;
}
"""
SOURCE = """\
volatile int sink;
#include "bump.h"

void leaf(void)
{ /* enter */
    sink += 1; /* body */
    sink += 2; /* leave */
}

void work(void)
{
    sink += 10; /* a */
    sink += 11; /* b */
    sink += 12; /* c */
    sink += 13; /* d */
    sink += 14; /* e */
    sink += 15; /* f */
    bump();
    sink += 16; /* g */
    sink += 17; /* h */
}

int main(void)
{
    for (int i = 0; i < sink; i++) { /* for */
        if (sink) /* if */
            sink += 20; /* then */
        else
            sink += 21; /* else */
    }
    return 0;
}
"""
SHIFT = ("volatile", "/* More. */\n\n\nvolatile")


def edited(text, edits):
    for old, new in edits:
        text = text.replace(old, new)
    return text


class Build:
    """`edits` are (old text, new text). A place is a label, or (label, bytes further on)."""

    def __init__(self, folder, *edits, flags=("-g",)):
        folder.mkdir()
        self.folder, self.binary = folder, folder / "app"
        source = edited(SOURCE, edits)
        (folder / "app.c").write_text(source)
        (folder / "bump.h").write_text(edited(HEADER, edits))
        self.lines = {label: number for number, text in enumerate(source.splitlines(), 1)
                      for label in re.findall(r"/\* (\w+) \*/", text)}
        run(need("gcc"), "-O0", *flags, "app.c", "-o", "app", cwd=folder)
        table = run(need("readelf"), "--debug-dump=decodedline", self.binary)
        self.addresses = {}
        for line, address in re.findall(r"^app\.c +(\d+) +(0x[0-9a-f]+)", table, re.M):
            self.addresses.setdefault(int(line), []).append(int(address, 16))

    def strip_lines(self):
        run(need("strip"), "--strip-debug", self.binary)
        return self

    def address(self, place):
        """A label's first address; with `$` after it, the start of its last piece of code."""
        label, further = (place, 0) if isinstance(place, str) else place
        return self.addresses[self.lines[label.rstrip("$")]][-label.endswith("$")] + further

    def _write(self, name, event, fill):
        recording = Recording(Event("cycles:u", period=100, **event))
        task = recording.process(100, "app")
        code = task.map(self.binary)
        fill(task, lambda place: code.at(self.address(place)))
        return recording.write(self.folder / name)

    def record(self, *samples, name="perf.data", **event):
        """Each is (how many, branches), and a branch (from, to, cycles), oldest first."""
        def fill(task, at):
            for count, branches in samples:
                task.sample(at(branches[-1][1]), count=count, branches=[
                    Branch(at(source), at(target), cycles)
                    for source, target, cycles in reversed(branches)])
        return self._write(name, event, fill)

    def record_stacks(self, *samples):
        """Each is (how many, places), outermost first."""
        def fill(task, at):
            for count, places in samples:
                callers = [at(place) + 1 for place in reversed(places[:-1])]
                task.sample(at(places[-1]), count=count, callers=callers or None)
        return self._write("stacks.data", {}, fill)

    def labels(self, stream):
        """A stream's frames as one text, with a * on each that changed."""
        names = {line: label for label, line in self.lines.items()}
        return " ".join(names[frame["line"]] + "*" * frame["changed"] for frame in stream["frames"])
