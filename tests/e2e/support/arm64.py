"""Runs an arm64 program under qemu, one instruction at a time, through GDB's remote protocol.

    trace = step_through(program, "traced", perfq.folder)
    trace.dwarf_recording().write(tmp_path / "perf.data")    # a sample for each of trace.steps

The true stack of each step comes from watching calls and returns, and owes nothing to an unwinder.
"""
import re
import socket
import struct
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import TIMEOUT, need, wait_until
from .elf import Elf
from .workshop import run
from .writer import Recording

GCC = "aarch64-linux-gnu-gcc"
FP, LR, SP, PC = 29, 30, 31, 32
STOPPED_BY_TRAP = "05"
MOST_STEPS = 20_000
MOST_READ = 2048
ADDRESS_MASK = 2**48 - 1


class Debugger:
    def __init__(self, connection):
        self._connection = connection

    def ask(self, request):
        self._connection.sendall(f"+${request}#{sum(request.encode()) % 256:02x}".encode())
        reply = b""
        while reply[-3:-2] != b"#":
            part = self._connection.recv(65536)
            assert part, "qemu has gone"
            reply += part
        return reply[reply.index(b"$") + 1:-3].decode()

    def registers(self):
        return struct.unpack_from("<33Q", bytes.fromhex(self.ask("g")))

    def read(self, start, end):
        return b"".join(bytes.fromhex(self.ask(f"m{at:x},{min(MOST_READ, end - at):x}"))
                        for at in range(start, end, MOST_READ))


@dataclass
class Step:
    registers: tuple
    stack: bytes
    callers: list  # innermost first, up to the traced function's; each within its instruction

    @property
    def pc(self):
        return self.registers[PC]

    def frame_pointer_chain(self):
        """The return addresses that the kernel would find."""
        found, at = [], self.registers[FP] - self.registers[SP]
        while 0 <= at <= len(self.stack) - 16:
            fp, return_address = struct.unpack_from("<QQ", self.stack, at)
            found.append(return_address & ADDRESS_MASK)
            at = fp - self.registers[SP]
        return found


@dataclass
class Trace:
    bases: dict  # for the path of each binary, what the loader added to its addresses
    steps: list

    def place(self, address):
        """(file name, address in that file)"""
        base, path = max((base, path) for path, base in self.bases.items() if base <= address)
        return path.name, address - base

    def _recording(self, details):
        recording = Recording(arch="aarch64")
        process = recording.process(100, "stepped")
        for path, base in self.bases.items():
            process.map(path, base)
        for step in self.steps:
            process.sample(step.pc, **details(step))
        return recording

    def dwarf_recording(self):
        return self._recording(lambda step: {
            "chain": [], "registers": dict(enumerate(step.registers)), "stack": step.stack})

    def frame_pointer_recording(self, link_register=True):
        """`perf record -g` asks for the link register since perf 5.17."""
        return self._recording(lambda step: {
            "callers": step.frame_pointer_chain(),
            **({"registers": {LR: step.registers[LR]}} if link_register else {})})


@contextmanager
def _debugged(program, folder):
    loader = Path(run(need(GCC), "-print-file-name=ld-linux-aarch64.so.1").strip()).resolve()
    with (folder / "maps").open("w") as maps, socket.socket(socket.AF_UNIX) as connection:
        # The seed fixes the keys that sign return addresses.
        qemu = subprocess.Popen(
            [need("qemu-aarch64"), "-cpu", "max", "-seed", "1", "-L", loader.parents[1],
             "-g", "qemu-socket", program], cwd=folder, stdout=maps, env={})
        try:
            connection.settimeout(TIMEOUT)
            wait_until(lambda: qemu.poll() is not None
                       or connection.connect_ex(str(folder / "qemu-socket")) == 0, "qemu")
            yield Debugger(connection)
        finally:
            qemu.kill()
            qemu.wait()


def _follow(debugger, entry, stack_end):
    while (now := debugger.registers())[PC] != entry:
        debugger.ask("s")
    steps = []
    # Each has the pc and sp at which it ends, and the address that stands for it in a stack.
    # qemu runs on for an instruction as it enters or leaves a handler, so one of them is None.
    open_frames = [(now[LR], now[SP], now[LR] - 1)]
    while open_frames:
        assert len(steps) < MOST_STEPS, "the traced function does not return"
        steps.append(Step(now, debugger.read(now[SP], stack_end),
                          [shown for _, _, shown in reversed(open_frames)]))
        signal = debugger.ask("s")[1:3]
        before, now = now, debugger.registers()
        if signal != STOPPED_BY_TRAP:
            open_frames.append((None, now[SP], now[PC]))
            debugger.ask(f"vCont;S{signal}")
            now = debugger.registers()
            trampoline = now[LR] & ADDRESS_MASK
            open_frames.append((trampoline, None, trampoline))
        elif now[LR] == before[PC] + 4 != now[PC]:
            open_frames.append((now[LR], now[SP], now[LR] - 1))
        elif open_frames[-1][:2] in [(now[PC], now[SP]), (None, now[SP]), (now[PC], None)]:
            open_frames.pop()
    return steps


def step_through(program, function, folder):
    """The program must print its /proc/self/maps and raise SIGTRAP, before it calls `function`.

    The path of `folder` must be short enough for a socket's address.
    """
    with _debugged(program, folder) as debugger:
        assert debugger.ask("c")[1:3] == STOPPED_BY_TRAP
        maps = (folder / "maps").read_text()
        # In reverse, so that the lowest mapping of a file counts.
        starts = dict(line[::-1] for line in re.findall(r"^(\w+)-.* (/.*)", maps, re.M)[::-1])
        bases = {Path(path): int(start, 16) if Elf(path).relocatable else 0
                 for path, start in starts.items()}
        stack_end = int(re.search(r"-(\w+) .*\[stack\]", maps)[1], 16)
        entry = bases[program] + Elf(program).symbols[function][0]
        return Trace(bases, _follow(debugger, entry, stack_end))
