"""Writes recordings of an exact shape, for the rows on scaling and on the verdict."""
import os
import random
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import programs
from places import CACHE, output

COMM, SAMPLE, MMAP2, FINISHED_ROUND = 3, 9, 10, 68
USER, EXEC = 2, 1 << 13
USER_CONTEXT = 2**64 - 512
IP_TID_TIME_CALLCHAIN_PERIOD, SAMPLE_ID_ALL = 0x127, 1 << 18
HEADER_SIZE, ATTR_SIZE = 104, 128
PERIOD, DEPTH, LIBRARIES, SAMPLES_A_ROUND = 250_000, 12, 8, 4096


class Shape(NamedTuple):
    samples: int
    processes: int
    stacks: int


def _record(kind: int, misc: int, body: bytes) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def _text(text: bytes) -> bytes:
    return text + bytes(8 - len(text) % 8)


def _base(pid: int) -> int:
    """Each process has the binary at its own address, as with address randomisation."""
    return 0x5500_0000_0000 + (pid << 26)


def _start(pid: int, time: int, binary: Path) -> Iterator[bytes]:
    trailer = struct.pack("<iiQ", pid, pid, time)
    yield _record(COMM, EXEC, struct.pack("<ii", pid, pid) + _text(b"sql") + trailer)
    maps = [(_base(pid), os.fsencode(binary))]
    maps += [(0x7000_0000_0000 + (n << 26), b"/absent/lib%d.so" % n) for n in range(LIBRARIES)]
    for start, name in maps:
        place = struct.pack("<iiQQQ24xII", pid, pid, start, 1 << 25, 0, 5, 2)
        yield _record(MMAP2, USER, place + _text(name) + trailer)


def _stacks(count: int, binary: Path) -> list[list[int]]:
    """Innermost first. The callers spell the stack's number, so each stack differs."""
    code = [int(line.split()[0], 16) + 1 for line in output(["nm", binary]).splitlines()
            if line[17:19] in ("t ", "T ")]
    chance = random.Random(1)
    return [[chance.choice(code)] + [code[4 * level + (number >> 2 * level) % 4]
                                     for level in range(DEPTH)] for number in range(count)]


def _records(shape: Shape, binary: Path) -> Iterator[bytes]:
    stacks = _stacks(shape.stacks, binary)
    sample = struct.Struct(f"<QiiQQQQ{DEPTH + 1}Q")
    running = None
    for number in range(shape.samples):
        pid, time = 1000 + number * shape.processes // shape.samples, 10**9 + number * PERIOD
        if pid != running:
            running = pid
            yield from _start(pid, time - 1, binary)
        base = _base(pid)
        chain = [base + address for address in stacks[number % shape.stacks]]
        yield _record(SAMPLE, USER, sample.pack(chain[0], pid, pid, time, PERIOD, len(chain) + 1,
                                                USER_CONTEXT, *chain))
        if (number + 1) % SAMPLES_A_ROUND == 0:
            yield _record(FINISHED_ROUND, 0, b"")


def _header(data_size: int) -> bytes:
    cpu_clock = struct.pack("<IIQQQQQ", 1, ATTR_SIZE, 0, PERIOD, IP_TID_TIME_CALLCHAIN_PERIOD, 0,
                            SAMPLE_ID_ALL).ljust(ATTR_SIZE + 16, b"\0")
    return struct.pack("<8s6Q48x", b"PERFILE2", HEADER_SIZE, len(cpu_clock), HEADER_SIZE,
                       len(cpu_clock), HEADER_SIZE + len(cpu_clock), data_size) + cpu_clock


def flat(path: Path, counts: dict[str, int]) -> Path:
    """That many samples in a binary of each name."""
    pid, time, records = 1000, 10**9, []
    for number, (name, count) in enumerate(counts.items(), 1):
        place = struct.pack("<iiQQQ24xII", pid, pid, number << 20, 1 << 12, 0, 5, 2)
        records.append(_record(MMAP2, USER, place + _text(f"/absent/{name}".encode())
                               + struct.pack("<iiQ", pid, pid, 0)))
        records.append(count * _record(SAMPLE, USER, struct.pack("<QiiQQQ", number << 20, pid, pid,
                                                                 time, PERIOD, 0)))
    data = b"".join(records)
    path.write_bytes(_header(len(data)) + data)
    return path


def edited_function(hunks: int) -> list[Path]:
    """Two recordings of a function with that many edits, all sampled. The middle one is slow."""
    folder = CACHE / "synthetic" / f"hunks-{hunks}"
    paths = [folder / side / "perf.data" for side in ("old", "new")]
    for is_new, path in enumerate(paths):
        if path.exists():
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        source = path.with_name("app.c")
        source.write_text("int total, other;\nint main(void)\n{\n" + "".join(
            f"    total += {2 * at + 1} * {'total' if is_new else 'other'};\n"
            f"    other ^= total + {at + 1}; /* This line is the same on both sides. */\n"
            for at in range(hunks)) + "}\n")
        program = programs.compiled(path.with_name("app"), ["-O0", source])
        rows = map(str.split, output(["objdump", "--dwarf=decodedline", program]).splitlines())
        addresses = {int(row[1]): int(row[2], 16) for row in rows
                     if len(row) > 2 and row[0] == "app.c" and row[1].isdigit()}
        sampled = [*addresses.values()] * 2 + [addresses[slow_line(hunks)]] * hunks * is_new
        data = b"".join([*_start(1000, 0, program), *(
            _record(SAMPLE, USER, struct.pack("<QiiQQQQQ", _base(1000) + address, 1000, 1000,
                                              10**9 + number * PERIOD, PERIOD, 2, USER_CONTEXT,
                                              _base(1000) + address))
            for number, address in enumerate(sampled))])
        path.write_bytes(_header(len(data)) + data)
    return paths


def slow_line(hunks: int) -> int:
    return 4 + hunks // 2 * 2


def recording(shape: Shape) -> Path:
    path = CACHE / "synthetic" / f"{shape.samples}-{shape.processes}-{shape.stacks}.data"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        with partial.open("wb") as file:
            start = file.write(_header(0))
            file.writelines(_records(shape, programs.sqlite("O2")))
            size = file.tell() - start
            file.seek(0)
            file.write(_header(size))
        partial.rename(path)
    return path
