"""What binutils says of a binary."""
import re
from dataclasses import dataclass

from . import need
from .workshop import run


@dataclass(frozen=True)
class Segment:
    offset: int
    address: int
    size: int


class Elf:
    """`symbols` maps the names of functions, as they are mangled, to (address, size)."""

    def __init__(self, path):
        text = run(need("readelf"), "-W", "--file-header", "--segments", "--notes", "--syms", path)
        build_id = re.search(r"Build ID: ([0-9a-f]+)", text)
        code = re.search(r"LOAD +(\S+) (\S+) \S+ (\S+) \S+ .{2}E ", text)
        self.relocatable = bool(re.search(r"Type: +DYN", text))
        self.build_id = bytes.fromhex(build_id[1]) if build_id else None
        self.code = Segment(*(int(number, 16) for number in code.groups()))
        self.symbols = {
            name: (int(address, 16), int(size, 0)) for address, size, name in re.findall(
                r"\d+: ([0-9a-f]+) +(\S+) I?FUNC +\S+ +\S+ +\d+ (\S+)", text)}
