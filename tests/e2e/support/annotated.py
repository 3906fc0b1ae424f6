"""A build of annotated.c, and recordings of it whose every figure is known."""
import re

from . import need, paths
from .workshop import run
from .writer import Recording

TEXT = (paths.PROGRAMS / "annotated.c").read_text()

# Each is a stack of named lines, innermost first, and its number of samples.
USUAL = [
    (["leaf", "middle-calls", "main-middle"], 5),
    (["leaf", "other-calls", "main-other"], 2),
    (["store", "middle-calls", "main-middle"], 3),
    (["middle-own", "main-middle"], 7),
    (["descend-own", "recurses", "recurses", "recurses", "main-descend"], 11),
]
PERIOD = 1000


def two_callers(under_middle=100):
    """Stacks in which `leaf` has two callers: 1,000 samples by default, of 1 us each."""
    return [(["leaf", "middle-calls", "main-middle"], under_middle),
            (["leaf", "other-calls", "main-other"], 100),
            (["middle-own", "main-middle"], 400),
            (["descend-own", "main-descend"], 400)]


def line_named(name, text=TEXT):
    (number,) = [i for i, line in enumerate(text.split("\n"), 1) if f"/* {name} */" in line]
    return number


def costs(rows, side=0):
    """{line: (self, inclusive)} in samples, of the rows that the side has."""
    cells = [(row["line"], row["sides"][side]) for row in rows]
    assert all(cell["period"] == cell["samples"] * PERIOD for _, cell in cells)
    assert all(cell["children_period"] == cell["children_samples"] * PERIOD for _, cell in cells)
    return {line: (cell["samples"], cell["children_samples"])
            for line, cell in cells if cell["present"]}


def named(figures, text=TEXT):
    return {line_named(name, text): value for name, value in figures.items()}


class Build:
    """`code` maps a line to its instructions as objdump has them: (address, text, next address)."""

    def __init__(self, workshop, folder, text=TEXT, flags=(), cc=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.text, self.source = folder, text, folder / "annotated.c"
        self.source.write_text(text)
        self.binary = workshop.compile(self.source, flags=flags, cc=cc, output=folder / "app")
        listing = run(need("objdump"), "-d", "--no-show-raw-insn", self.binary)
        found = re.findall(r"^ +([0-9a-f]+):\t(.*)", listing, re.MULTILINE)
        places = run(need("addr2line"), "-e", self.binary, *(at for at, _ in found)).splitlines()
        self.code = {}
        for (at, words), (after, _), place in zip(found, found[1:], places):
            if line := re.search(r"annotated\.c:(\d+)", place):
                self.code.setdefault(int(line[1]), []).append((int(at, 16), words, int(after, 16)))

    def instruction(self, name):
        """The call of a named line, or else its first instruction."""
        code = self.code[line_named(name, self.text)]
        return next((each for each in code if re.match("call|bl\t", each[1])), code[0])

    def record(self, stacks=USUAL, with_stacks=True, name="perf.data"):
        recording = Recording()
        task = recording.process(10, "app")
        mapping = task.map(self.binary)
        for (leaf, *callers), count in stacks:
            returns = [mapping.at(self.instruction(caller)[2]) for caller in callers]
            task.sample(mapping.at(self.instruction(leaf)[0]), PERIOD, count,
                        callers=returns if with_stacks else None)
        return recording.write(self.folder / name)


def record_extra_call(workshop, folder):
    """A build in which `middle` calls `leaf` once more, with perf.data.old and perf.data."""
    text = TEXT.replace("\tsink = 2;", "\tleaf(x + 1); /* extra-call */\n\tsink = 2;")
    old, new = Build(workshop, folder / "old"), Build(workshop, folder / "new", text)
    old.record(two_callers()).rename(new.folder / "perf.data.old")
    new.record([*two_callers(), (["leaf", "extra-call", "main-middle"], 600)])
    return new
