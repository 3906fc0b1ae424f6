"""A recording under construction: its tasks, and the records of what they do."""
import functools
import os
from dataclasses import dataclass

from ..elf import Elf
from . import container
from .events import Event, Field
from .packer import terminated
from .samples import DEFERRED_CONTEXT, KERNEL_CONTEXT, USER_CONTEXT, Values

MMAP, LOST, COMM, EXIT, FORK, SAMPLE, MMAP2, LOST_SAMPLES = 1, 2, 3, 4, 7, 9, 10, 13
THROTTLE, UNTHROTTLE = 5, 6
SWITCH, SWITCH_CPU_WIDE, KSYMBOL, CALLCHAIN_DEFERRED, FINISHED_ROUND = 14, 15, 17, 22, 68
SWITCH_OUT, PREEMPTED = 1 << 13, 1 << 14
KERNEL, USER, EXEC, ALREADY_RUNNING, HAS_BUILD_ID = 1, 2, 1 << 13, 1 << 13, 1 << 14
IS_DATA = 1 << 13
PAGE = 4096
READ_EXECUTE, EXECUTE, PRIVATE = 5, 4, 2


@dataclass
class Mapping:
    """`mapping["main"]` is where a function starts; `mapping.at(a)` where ELF address `a` is."""

    start: int
    size: int
    elf: Elf = None
    bias: int = 0

    def __getitem__(self, symbol):
        return self.at(self.elf.symbols[symbol][0])

    def at(self, address):
        return address + self.bias


class Recording:
    """`Recording("cycles", Event("instructions", period=7), arch="aarch64")`.

    Keywords are the header's texts: hostname, os_release, perf_version, arch and command;
    also cpu_model and cpu_count.
    """

    def __init__(self, *events, **texts):
        self.events = [Event(event) if isinstance(event, str) else event
                       for event in events or [Event()]]
        for index, event in enumerate(self.events):
            event.ids = event.ids or tuple(100 * (index + 1) + cpu for cpu in range(4))
        self.texts = {"hostname": "example", "os_release": "6.1.0", "perf_version": "6.1",
                      "arch": "x86_64", "command": "perf record", **texts}
        self.time = 10**9
        self.build_ids = {}  # path: (id, KERNEL or USER)
        self.records = []  # (part of a folder, function from a Packer to bytes)
        self.part = None  # set it to N, and later records go to data.N of a folder
        self.kernel = Task(self, -1, 0)

    def process(self, pid, comm, **when):
        """A process that starts with an exec."""
        return Task(self, pid, pid).exec(comm, **when)

    def task(self, pid, tid=None):
        """A task that no record announces."""
        return Task(self, pid, pid if tid is None else tid)

    def tick(self, time=None):
        """The time of the next record: the given one, or else a microsecond after the latest."""
        self.time = max(self.time + 1000, time or 0)
        return self.time if time is None else time

    def finish_round(self):
        self.add_record(FINISHED_ROUND)

    def add_record(self, kind, body=b"", misc=0, payload=b""):
        """Any record, with no trailer. `payload` follows it, beyond its size."""
        self.records.append((self.part, lambda pack: pack.record(kind, body, misc) + payload))

    def write(self, path, **form):
        """Writes the file and returns its path. The keywords are those of `container.Form`."""
        return container.write(self, path, container.Form(**form))


class Task:
    """A thread. Each method that adds a record also takes `time`, `cpu` and `event`."""

    def __init__(self, recording, pid, tid):
        self.recording, self.pid, self.tid = recording, pid, tid
        self._free_address = 0x5555_0000_0000 + pid % 4096 * 2**32

    def _values(self, time=None, cpu=0, event=0, **more):
        recording = self.recording
        if not isinstance(event, Event):
            event = recording.events[event]
        return Values(event, event.ids[cpu % len(event.ids)], self.pid, self.tid,
                      recording.tick(time), cpu, **more)

    def _add(self, kind, body, misc=0, **when):
        values = self._values(**when)
        self.recording.records.append((self.recording.part, lambda pack: pack.record(
            kind, body(pack, values) + values.trailer(pack), misc)))
        return self

    def rename(self, comm, misc=0, **when):
        return self._add(COMM, lambda pack, _: pack("ii", self.pid, self.tid) + terminated(comm),
                         misc, **when)

    def exec(self, comm, **when):
        return self.rename(comm, EXEC, **when)

    def fork(self, pid, tid=None, already_running=False, **when):
        child = self.recording.task(pid, tid)
        self._add(FORK, lambda pack, values: pack("iiiiQ", pid, self.pid, child.tid, self.tid,
                                                  values.time),
                  ALREADY_RUNNING if already_running else 0, **when)
        return child

    def thread(self, tid, comm=None, **when):
        thread = self.fork(self.pid, tid, **when)
        return thread.rename(comm, **when) if comm else thread

    def exit(self, **when):
        self._add(EXIT, lambda pack, values: pack("iiiiQ", self.pid, self.pid, self.tid, self.tid,
                                                  values.time), **when)

    def switch(self, out=False, preempted=False, cpu_wide=False, **when):
        """A switch-in, or with `out` a switch-out."""
        first = self.recording.events[0]
        first.flags = (*{*first.flags, "context_switch"},)
        return self._add(SWITCH_CPU_WIDE if cpu_wide else SWITCH, lambda *_: bytes(8 * cpu_wide),
                         SWITCH_OUT * out | PREEMPTED * preempted, **when)

    def map(self, binary, base=None, name=None, build_id_in="table", **options):
        """Maps the code of a real binary, as the loader would, under its path or `name`.

        Its build-id goes in the "table", in the "mmap2" record, or with None nowhere.
        """
        elf = Elf(binary)
        if base is None:
            base = self._free_address if elf.relocatable else 0
            self._free_address += 2**28
        lead = elf.code.address % PAGE
        size = -(-(lead + elf.code.size) // PAGE) * PAGE
        status = os.stat(binary)
        options = {"build_id": elf.build_id, "device": status.st_dev, "inode": status.st_ino,
                   **options}
        mapping = self.map_range(name or binary, base + elf.code.address - lead, size,
                                 elf.code.offset - lead, build_id_in=build_id_in, **options)
        return Mapping(mapping.start, size, elf, base)

    def map_range(self, name, start, size=PAGE, offset=0, build_id=None, build_id_in="table",
                  device=0, inode=0, generation=0, protection=READ_EXECUTE, mmap2=True, **when):
        """Maps anything: a missing file, "//anon", "[vdso]". `recording.kernel` maps the kernel."""
        mode = KERNEL if self is self.recording.kernel else USER
        inline = build_id and build_id_in == "mmap2"
        if build_id and build_id_in == "table":
            self.recording.build_ids[os.fspath(name)] = (build_id, mode)

        def body(pack, _):
            place = pack("iiQQQ", self.pid, self.tid, start, size, offset)
            if not mmap2:
                return place + terminated(name)
            identity = (pack("B3x20s", len(build_id), build_id) if inline else
                        pack("IIQQ", os.major(device), os.minor(device), inode, generation))
            return place + identity + pack("II", protection, PRIVATE) + terminated(name)

        misc = mode | (HAS_BUILD_ID if inline else 0) | (0 if protection & EXECUTE else IS_DATA)
        self._add(MMAP2 if mmap2 else MMAP, body, misc, **when)
        return Mapping(start, size)

    def sample(self, ip, period=None, count=1, callers=None, kernel=False, cookie=None, read=None,
               **more):
        """Adds `count` samples.

        callers    return addresses, innermost first; or give the whole `chain`, markers and all
        cookie     the user part of the chain comes later, from `deferred_callers`
        branches   `Branch`es, newest first
        read       the value of each event's counter, in the order of the recording's events
        registers  {perf's number: value}, with `stack`, the bytes from the stack pointer up
        raw        a tracepoint's bytes
        """
        if callers is not None or cookie is not None:
            more["chain"] = [KERNEL_CONTEXT if kernel else USER_CONTEXT, ip, *(callers or ())]
        if cookie is not None:
            more["chain"] = [*(more["chain"] if kernel else ()), DEFERRED_CONTEXT, cookie]
        if read is not None:
            more["read"] = [(event.ids[more.get("cpu", 0) % len(event.ids)], value)
                            for event, value in zip(self.recording.events, read)]
        if count <= 0:
            return self
        values = self._values(ip=ip, **more)
        values.period = values.event.period if period is None else period
        _widen(values.event, more)
        sampler = functools.cache(values.sampler)

        def encode(time, pack):
            return pack.record(SAMPLE, sampler(pack)(time), KERNEL if kernel else USER)

        times = [values.time, *(self.recording.tick(more.get("time")) for _ in range(count - 1))]
        self.recording.records += [(self.recording.part, functools.partial(encode, time))
                                   for time in times]
        return self

    def deferred_callers(self, cookie, addresses, **when):
        """The user frames, innermost first, of the earlier samples with this cookie."""
        self._add(CALLCHAIN_DEFERRED,
                  lambda pack, _: pack("Q", cookie) + pack.counted_words(addresses), USER, **when)

    def lose_records(self, count, **when):
        self._add(LOST, lambda pack, values: pack("QQ", values.id, count), **when)

    def throttle(self, start, end):
        """The kernel took no samples between these times."""
        for kind, time in (THROTTLE, start), (UNTHROTTLE, end):
            self._add(kind, lambda pack, values: pack("QQQ", values.time, values.id, values.id),
                      time=time)

    def lose_samples(self, count, **when):
        self._add(LOST_SAMPLES, lambda pack, _: pack("Q", count), **when)

    def name_kernel_code(self, name, start, size, **when):
        """Announces a BPF program."""
        self._add(KSYMBOL, lambda pack, _: pack("QIHH", start, size, 1, 0) + terminated(name),
                  **when)


def _widen(event, given):
    needs = {"chain": Field.CALLCHAIN, "branches": Field.BRANCH_STACK, "read": Field.READ,
             "raw": Field.RAW, "registers": Field.REGS_USER, "stack": Field.STACK_USER}
    for name in needs.keys() & given.keys():
        event.fields |= needs[name]
    for number in given.get("registers") or ():
        event.user_registers |= 1 << number
    if DEFERRED_CONTEXT in given.get("chain", ()):
        event.flags = (*{*event.flags, "defer_callchain", "defer_output"},)
