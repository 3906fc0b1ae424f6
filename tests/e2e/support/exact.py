"""Recordings that are the same on every run, whatever the machine's load.

Valgrind counts how often each instruction of a program ran, and a seeded draw samples them as
perf would, sampling error included. They have no stacks.
"""
import collections
import random
import tempfile
from pathlib import Path

from . import need
from .workshop import run
from .writer import Recording


def instruction_counts(binary, *args):
    """How often each address of the binary ran."""
    counts = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        # Valgrind cannot read every compiler's debug information, and needs none.
        program, output = Path(folder, "program"), Path(folder, "counts")
        run("strip", "-g", "-o", program, binary)
        run(need("valgrind"), "-q", "--tool=callgrind", "--dump-instr=yes", "--dump-line=no",
            "--compress-pos=no", "--compress-strings=no", f"--callgrind-out-file={output}",
            program, *args)
        inside, previous = False, ""
        for line in output.read_text().splitlines():
            if line.startswith("ob="):
                inside = line == f"ob={program}"
            elif inside and line.startswith("0x") and not previous.startswith("calls="):
                address, count = line.split()
                counts[int(address, 16)] += int(count)
            previous = line
    return counts


def write(path, binary, counts, period, seed=0, scale=1):
    """One sample for each `period` instructions, of a run that takes `scale` times as long."""
    draw = random.Random(f"{path.name} {seed}")
    expected = sum(counts.values()) * scale / period
    addresses = sorted(counts)
    drawn = draw.choices(addresses, [counts[address] for address in addresses],
                         k=round(draw.gauss(expected, expected ** 0.5)))
    recording = Recording()
    process = recording.process(100, Path(binary).name[:15])
    code = process.map(binary)
    for address, count in sorted(collections.Counter(drawn).items()):
        process.sample(code.at(address), period=period, count=count)
    return recording.write(path)


def write_pair(folder, old, new, *args, samples=5000, new_scale=1):
    """`old.data` with about that many samples, and `new.data` at the same rate."""
    counts = [instruction_counts(binary, *args) for binary in (old, new)]
    period = max(1, sum(counts[0].values()) // samples)
    return (write(folder / "old.data", old, counts[0], period),
            write(folder / "new.data", new, counts[1], period, scale=new_scale))
