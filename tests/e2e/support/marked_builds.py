"""Two builds of a small program, and recordings of them whose stacks are given by source line."""
import re

from .workshop import run
from .writer import Recording

PERIOD = 250_000
LIBRARY = "libc"
# Work that no edit touches, so that the runs have rows to agree on.
STEADY = "".join(f"int steady{n}(int x) {{ return x * {n + 3}; }} /*@steady{n}*/\n"
                 for n in range(6))


class Build:
    """`files` is {name: text}. A line with the comment /*@name*/ can be a frame of a stack."""

    def __init__(self, workshop, folder, files, flags=()):
        self.folder, self.files = folder, {**files, "steady.c": STEADY}
        for name, text in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        units = [folder / name for name in self.files if not name.endswith(".h")]
        self.program = workshop.compile(*units, flags=["-O0", f"-I{folder}/include", *flags],
                                        output=folder.with_name(f"{folder.name}-app"))
        table = run("objdump", "--dwarf=decodedline", "--wide", self.program)
        self.addresses = {}
        for name, line, address in re.findall(r"^(\S+) +(\d+) +(0x\w+)", table, re.M):
            self.addresses.setdefault((name.rsplit("/")[-1], int(line)), int(address, 16))

    def place(self, mark):
        """The file and the line that have the mark."""
        return next((name, number) for name, text in self.files.items()
                    for number, line in enumerate(text.split("\n"), 1) if f"/*@{mark}*/" in line)

    def address_of(self, mark):
        name, line = self.place(mark)
        return self.addresses[name.rsplit("/")[-1], line]

    def record(self, stacks, with_callers=True, speeds=(1, 1.2, 0.9), steady=300, **mapping):
        """`stacks` is {"outer;inner": samples}. The frame LIBRARY is code without a source."""
        paths = []
        for number, speed in enumerate(speeds):
            recording = Recording()
            app = recording.process(100, "app")
            code = app.map(self.program, **mapping)
            library = app.map_range("/usr/lib/libgone.so", 1 << 40)
            for stack, count in {**{f"steady{n}": steady for n in range(6)}, **stacks}.items():
                *callers, sampled = (
                    library.start if mark == LIBRARY else code.at(self.address_of(mark))
                    for mark in stack.split(";"))
                app.sample(sampled, PERIOD, round(count * speed),
                           [address + 1 for address in callers[::-1]] if with_callers else None)
            path = self.folder.with_name(f"{self.folder.name}-{number}.data")
            paths.append(recording.write(path))
        return paths
