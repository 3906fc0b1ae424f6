"""Events and their perf_event_attr."""
from dataclasses import dataclass
from enum import IntFlag

Field = IntFlag("Field", """IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK
    REGS_USER STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP
    DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT""")
ReadFormat = IntFlag("ReadFormat", "TIME_ENABLED TIME_RUNNING ID GROUP LOST")


class BranchType(IntFlag):
    USER = 1 << 0
    KERNEL = 1 << 1
    ANY = 1 << 3
    ANY_CALL = 1 << 4
    CALL_STACK = 1 << 11
    HW_INDEX = 1 << 17
    COUNTERS = 1 << 19


KNOWN_EVENTS = {
    "cycles": (0, 0), "instructions": (0, 1), "cache-misses": (0, 3), "branches": (0, 4),
    "branch-misses": (0, 5), "cpu-clock": (1, 0), "task-clock": (1, 1), "page-faults": (1, 2),
    "context-switches": (1, 3), "dummy": (1, 9), "offcpu-time": (1, 10),
}
ATTR_FLAGS = {
    "inherit": 1, "exclude_user": 4, "exclude_kernel": 5, "exclude_hv": 6, "mmap": 8, "comm": 9,
    "freq": 10, "task": 13, "sample_id_all": 18, "exclude_guest": 20, "exclude_callchain_user": 22,
    "mmap2": 23, "comm_exec": 24, "use_clockid": 25,
    "context_switch": 26, "build_id": 34, "defer_callchain": 38,
    "defer_output": 39,
}


@dataclass(eq=False)
class Event:
    """`Event("cycles:u")`. `fields` gains what its samples turn out to need, such as CALLCHAIN.

    `kind` is the attr's (type, config), for a name that is not in KNOWN_EVENTS. `period` is the
    attr's, and that of a sample that names none. `flags` are keys of ATTR_FLAGS.
    """

    name: str = "cpu-clock"
    fields: int = Field.IDENTIFIER | Field.IP | Field.TID | Field.TIME | Field.CPU | Field.PERIOD
    period: int = 1000
    kind: tuple = None
    flags: tuple = ("sample_id_all", "mmap", "mmap2", "comm", "comm_exec", "task")
    read_format: int = ReadFormat.ID
    branch_type: int = BranchType.ANY | BranchType.USER
    user_registers: int = 0
    interrupt_registers: int = 0
    ids: tuple = ()
    clock: int = 0
    max_stack: int = 0

    def attr(self, pack, size):
        name, _, modifiers = self.name.partition(":")
        event_type, config = self.kind or KNOWN_EVENTS[name]
        flags = {*self.flags, *(("exclude_kernel", "exclude_hv") if "u" in modifiers else ())}
        attr = (
            pack("IIQQQQ", event_type, size, config, self.period, self.fields, self.read_format)
            + pack.bit_fields(*((ATTR_FLAGS[flag], 1, 1) for flag in flags))
            + bytes(24)  # wake-ups, breakpoints and more configuration
            + pack("QQIiQ", self.branch_type if self.fields & Field.BRANCH_STACK else 0,
                   self.user_registers, 8192 if self.fields & Field.STACK_USER else 0,
                   self.clock, self.interrupt_registers)
            + pack("IH", 0, self.max_stack))
        assert not any(attr[size:]), f"{self.name} does not fit an attr of {size} bytes"
        return attr[:size].ljust(size, b"\0")
